// Asks the board for what is new, a few times a second. A page that is slow or hidden simply asks less.

import { addChips, element, showHealth, showState, showTracks } from "./panels.js";
import { LONGEST_S, decodeRow, drawPicture } from "./picture.js";
import { drawSpectrum } from "./spectrum.js";

const POLL_MS = 250;
const PATIENCE_MS = 5000;

const newScene = (stream) => ({ stream, row: 0, event: 0, chip: 0, rows: [], tracks: new Map(), followed: null });
let scene = { ...newScene(""), cell: -1 };
let cellAt = null;
let chipsShown = Promise.resolve();

function take(news) {
  if (news.stream !== scene.stream) {
    scene = { ...newScene(news.stream), cell: scene.cell };
    element("chips").replaceChildren();
  }
  const { radar, spectrum, rows = [], events = [], chips } = news;
  Object.assign(scene, { radar, spectrum });
  scene.row = rows.at(-1)?.id ?? scene.row;
  scene.event = events.at(-1)?.id ?? scene.event;
  scene.chip = chips.at(-1)?.id ?? scene.chip;
  scene.rows.push(...rows.map(decodeRow));
  for (const event of events) scene.tracks.set(event.track, [...(scene.tracks.get(event.track) ?? []), event]);
  if (radar && !(scene.cell >= 0 && scene.cell < radar.cells)) scene.cell = Math.floor(radar.cells / 2);
  forgetThePast();
  follow();
  chipsShown = chipsShown.then(() => addChips(chips, news.stream));
}

function forgetThePast() {
  const oldestS = (scene.rows.at(-1)?.to_s ?? 0) - LONGEST_S;
  scene.rows = scene.rows.filter((row) => row.to_s > oldestS);
  for (const [number, events] of scene.tracks) {
    const recent = events.filter((event) => event.time_s > oldestS);
    if (recent.length) scene.tracks.set(number, recent);
    else scene.tracks.delete(number);
  }
}

/** Keeps the spectrum on one track for as long as it lasts, and then moves to the newest. */
function follow() {
  const open = [...scene.tracks.values()].map((events) => events.at(-1)).filter((event) => event.event !== "end");
  const event = open.find(({ track }) => track === scene.followed) ?? open.at(-1);
  scene.followed = element("follow").checked && event ? event.track : null;
  if (scene.followed !== null) scene.cell = event.cell;
}

function choose(cell) {
  if (!scene.radar || !Number.isInteger(cell)) return;
  element("follow").checked = false;
  scene.cell = Math.max(0, Math.min(cell, scene.radar.cells - 1));
  follow();
  draw();
}

function draw() {
  if (element("sea").hidden || !scene.rows.length) return;
  const picture = drawPicture(element("picture"), scene);
  cellAt = picture.cellAt;
  element("echo-key").textContent = `echo, ${Math.round(picture.spanDb)} dB`;
  if (scene.spectrum) drawSpectrum(element("spectrum"), scene);
  if (document.activeElement !== element("cell")) element("cell").value = scene.cell;
  element("cell").max = scene.radar.cells - 1;
  showTracks(scene.tracks, scene.followed);
}

async function ask() {
  const { stream, row, event, chip, cell } = scene;
  try {
    const query = new URLSearchParams({ stream, row, event, chip, cell });
    return await (await fetch(`news?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) })).json();
  } catch {
    return null;
  }
}

async function poll() {
  const news = await ask();
  setTimeout(poll, news && !document.hidden ? POLL_MS : 4 * POLL_MS);
  if (!news) return showState("lost", "edgerad has stopped or cannot be reached, so this picture is old. Trying again.");
  for (const task of ["sea", "sar"]) element(task).hidden = news.task !== task;
  showState(news.status.state, news.status.fault);
  showHealth(news);
  take(news);
  if (!document.hidden) draw();
}

element("picture").addEventListener("click", (click) => choose(cellAt?.(click.offsetX)));
element("cell").addEventListener("input", (typing) => choose(typing.target.valueAsNumber));
element("tracks").addEventListener("click", (click) => {
  scene.followed = Number(click.target.closest("tr").dataset.track);
  element("follow").checked = true;
});
addEventListener("resize", draw);
poll();
