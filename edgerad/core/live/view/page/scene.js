// The latest scene, with a frame round each target, and a list of them.

import { element } from "./panels.js";

let shown = "";

const metres = (target) => (target.length_m === null ? "–" : `${Math.round(target.length_m)} × ${Math.round(target.width_m)} m`);
const where = ({ latitude_deg: latitude, longitude_deg: longitude, left, top, right, bottom }) =>
  latitude === null
    ? `pixel ${Math.round((left + right) / 2)}, ${Math.round((top + bottom) / 2)}`
    : `${latitude.toFixed(4)}, ${longitude.toFixed(4)}`;

function frame(target, { rows, columns }) {
  const box = document.createElement("span");
  const share = (pixels, side) => `${(100 * pixels) / side}%`;
  Object.assign(box.style, {
    left: share(target.left, columns),
    top: share(target.top, rows),
    width: share(target.right - target.left, columns),
    height: share(target.bottom - target.top, rows),
  });
  box.classList.toggle("unknown", target.label === null);
  box.title = `${target.label ?? "unknown"} ${target.score.toFixed(2)}`;
  return box;
}

function row(target, box) {
  const line = document.createElement("tr");
  const heading = target.heading_deg === null ? "–" : `${Math.round(target.heading_deg)}°`;
  for (const text of [target.label ?? "unknown", target.score.toFixed(2), where(target), metres(target), heading]) {
    line.insertCell().textContent = text;
  }
  for (const event of ["pointerenter", "pointerleave"]) {
    line.addEventListener(event, () => box.classList.toggle("chosen", event === "pointerenter"));
  }
  return line;
}

/** The picture and its frames change together, once both have come. `id` names the scene, or is empty. */
export async function showScene(id) {
  if (id === shown) return;
  shown = id;
  try {
    const scene = id && (await (await fetch(`scenes/${id}.json`)).json());
    const picture = Object.assign(new Image(), { alt: "The latest scene" });
    if (scene) await Object.assign(picture, { src: `scenes/${id}.jpg` }).decode();
    if (id !== shown) return;
    const boxes = scene ? scene.targets.map((target) => frame(target, scene)) : [];
    element("scene-picture").replaceChildren(...(scene ? [picture, ...boxes] : []));
    element("scene-picture").style.setProperty("--aspect", scene ? scene.columns / scene.rows : 1);
    element("targets").replaceChildren(...boxes.map((box, n) => row(scene.targets[n], box)));
    element("scene-name").textContent = scene ? `${scene.name} · ${scene.columns} × ${scene.rows}` : "none yet";
    element("target-count").textContent = scene ? (boxes.length < scene.count ? `the surest ${boxes.length} of ` : "") + scene.count : "";
  } catch {
    if (id === shown) shown = "";
  }
}
