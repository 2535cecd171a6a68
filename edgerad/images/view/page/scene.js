// The latest scene with a numbered box round each target, a list of them, and a close-up of the one that is picked.

import { element } from "../text.js";

const REACH_PX = 24; // a tap this near a box picks it, as a ship may be two pixels long
const KEYS = { named: "named", unknown: "unknown", dark: "dark: not on AIS", uncovered: "AIS does not cover it" };
const AIS_STATES = { true: "dark", null: "no AIS cover" }; // by a record's `dark`

let shown = { id: "", targets: [] };
let wanted = "";

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const kindOf = (target) => (target.dark ? "dark" : target.dark === null ? "uncovered" : target.label === null ? "unknown" : "named");
const nameOf = (target) => [target.label ?? "unknown", AIS_STATES[target.dark] ?? target.vessel_name ?? target.mmsi].filter(Boolean).join(", ");
const sizeOf = (target) => (target.length_m === null ? "–" : `${Math.round(target.length_m)} × ${Math.round(target.width_m)}\u00a0m`);
const timeOf = (utcS) => (utcS == null ? "time unknown" : `${new Date(1000 * utcS).toISOString().slice(0, 19).replace("T", " ")} UTC`);
const placeOf = ({ latitude_deg: latitude, longitude_deg: longitude, left, top, right, bottom }) =>
  latitude === null
    ? `pixel ${Math.round((left + right) / 2)}, ${Math.round((top + bottom) / 2)}`
    : `${latitude.toFixed(4)}, ${longitude.toFixed(4)}`;

/** The target's box on a picture of these rows and columns of the scene. */
function box(target, { rows, columns, left = 0, top = 0 }) {
  const span = make("span", { className: `box ${kindOf(target)}`, title: `${nameOf(target)} ${target.score.toFixed(2)}` });
  const share = (pixels, side) => `${(100 * pixels) / side}%`;
  span.dataset.number = target.number;
  Object.assign(span.style, {
    left: share(target.left - left, columns),
    top: share(target.top - top, rows),
    width: share(target.right - target.left, columns),
    height: share(target.bottom - target.top, rows),
  });
  return span;
}

function row(target) {
  const line = make("tr", { className: kindOf(target), onclick: () => pick(target) });
  line.insertCell().append(make("button", { type: "button", textContent: target.number, ariaLabel: `Show target ${target.number}` }));
  const heading = target.heading_deg === null ? "–" : `${Math.round(target.heading_deg)}°`;
  for (const text of [nameOf(target), target.score.toFixed(2), placeOf(target), sizeOf(target), heading]) {
    line.insertCell().textContent = text;
  }
  return line;
}

function fill(id, picture, boxes, { rows, columns }) {
  element(id).replaceChildren(picture, ...boxes);
  element(id).style.setProperty("--aspect", columns / rows);
}

function pick(target) {
  for (const other of shown.targets) {
    for (const part of [other.box, other.row]) part.classList.toggle("chosen", other === target);
    other.row.querySelector("button").ariaPressed = other === target;
  }
  element("close-up-panel").hidden = !target;
  if (!target) return;
  const { number, close_up: part } = target;
  const picture = make("img", { src: `images/data/${shown.id}-${number}.png`, alt: `Target ${number}` });
  fill("close-up", picture, [box(target, part)], part);
  element("close-up-name").textContent = `No. ${number}: ${nameOf(target)}`;
  element("close-up-size").textContent = `${part.columns} × ${part.rows} pixels of the scene`;
}

/** Picks the nearest box, and brings its row into the list's view without moving the page. */
function pickNear({ clientX: x, clientY: y }) {
  const distance = ({ box }) => {
    const { left, top, right, bottom } = box.getBoundingClientRect();
    return Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
  };
  const [nearest] = shown.targets.filter((target) => distance(target) < REACH_PX).sort((a, b) => distance(a) - distance(b));
  if (!nearest) return;
  pick(nearest);
  const list = nearest.row.closest(".scroll");
  list.scrollTop = nearest.row.offsetTop - list.clientHeight / 2;
}

function show(id, scene, picture) {
  const targets = (scene?.targets ?? []).map((target, n) => ({ ...target, number: n + 1 }));
  for (const target of targets) Object.assign(target, { box: box(target, scene), row: row(target) });
  shown = { id, targets };
  if (scene) fill("scene-picture", picture, targets.map((target) => target.box), scene);
  else element("scene-picture").replaceChildren();
  element("targets").replaceChildren(...targets.map((target) => target.row));
  const about = scene && [scene.name, timeOf(scene.utc_s), `${scene.columns} × ${scene.rows}`, `judged by ${scene.model}`];
  element("scene-name").textContent = about ? about.join(" · ") : "none yet";
  const some = scene && targets.length < scene.count ? `the surest ${targets.length} of ` : "";
  element("target-count").textContent = scene ? some + scene.count + (scene.dark ? `, ${scene.dark} dark` : "") : "";
  const kinds = Object.keys(KEYS).filter((kind) => targets.some((target) => kindOf(target) === kind));
  element("scene-keys").replaceChildren(...kinds.map((kind) => make("span", { className: `key ${kind}`, textContent: KEYS[kind] })));
  pick(targets.find((target) => target.dark) ?? targets[0]);
}

/** The picture and its boxes change together, once both have come. `id` names the scene, or is empty. */
export async function showScene(id) {
  if (id === wanted) return;
  wanted = id;
  try {
    const scene = id ? await (await fetch(`images/data/${id}.json`)).json() : null;
    const picture = make("img", { alt: "The latest scene" });
    if (scene) await Object.assign(picture, { src: `images/data/${id}.jpg` }).decode();
    if (id === wanted) show(id, scene, picture);
  } catch {
    if (id === wanted) wanted = shown.id;
  }
}

element("scene-picture").addEventListener("click", pickNear);
