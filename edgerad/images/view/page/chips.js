// The gallery of the latest chips.

import { element, percent } from "../text.js";

const MOST_CHIPS = 12;

/** A chip goes up once its picture has come, so that no empty frame flashes. */
export async function addChips(chips, runtime) {
  const gallery = element("chips");
  for (const { id, label, best, confidence } of chips) {
    const figure = element("chip").content.firstElementChild.cloneNode(true);
    figure.classList.toggle("unknown", label === null);
    figure.querySelector("img").src = `images/data/${id}.png?${runtime}`;
    figure.querySelector("b").textContent = label ?? "unknown";
    figure.querySelector("span").textContent = label === null ? `${best}?` : percent(confidence);
    figure.querySelector("progress").value = label === null ? 0 : confidence;
    await figure.querySelector("img").decode().catch(() => {});
    gallery.prepend(figure);
    gallery.children[MOST_CHIPS]?.remove();
  }
}
