// The panel for SAR images: a gallery of chips, the latest scene, or both.

import { count, element, whole } from "../text.js";
import { addPanel } from "../view.js";
import { addChips } from "./chips.js";
import { showScene } from "./scene.js";

let chip = 0;
let chipsShown = Promise.resolve();

addPanel("images", {
  known: () => ({ chip }),

  forget() {
    chip = 0;
    element("chips").replaceChildren();
  },

  take({ task, status, runtime, scene, chips }) {
    const inScenes = task === "scene" || Boolean(scene);
    element("scene").hidden = !inScenes;
    element("sar").hidden = task === "scene" || (inScenes && !status.chips);
    chip = chips.at(-1)?.id ?? chip;
    chipsShown = chipsShown.then(() => addChips(chips, runtime));
    showScene(scene);
    if (!inScenes) return { name: "Chips", value: whole(status.chips), notes: ["classified"] };
    const notes = [`${whole(status.targets)} targets`, count(status.refused_frames, "files refused")];
    return { name: "Scenes", value: whole(status.scenes), notes };
  },
});
