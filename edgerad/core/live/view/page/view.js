// Asks the board for what is new, a few times a second. A page that is slow or hidden simply asks less.

import { addChips, element, place, showHealth, showState, showTracks } from "./panels.js";
import { LONGEST_S, cellOf, decodeRow, drawPicture, rangeOf } from "./picture.js";
import { clear } from "./plot.js";
import { showScene } from "./scene.js";
import { drawSpectrum, spectrumOf } from "./spectrum.js";

const POLL_MS = 250;
const PATIENCE_MS = 5000;

const runtimeOf = (stream) => stream.split("-")[0];
const scene = { stream: "", row: 0, event: 0, chip: 0, rows: [], tracks: new Map(), followed: null, cell: -1 };
let cellAt = null;
let typing = false;
let connected = false;
let chipsShown = Promise.resolve();

/** A new stream has a new picture. Tracks and chips last for as long as the runtime does. */
function take(news) {
  if (runtimeOf(news.stream) !== runtimeOf(scene.stream)) {
    Object.assign(scene, { event: 0, chip: 0, tracks: new Map(), followed: null });
    element("chips").replaceChildren();
  }
  if (news.stream !== scene.stream) Object.assign(scene, { stream: news.stream, row: 0, rows: [] });
  const { radar, spectrum, rows = [], events = [], chips } = news;
  Object.assign(scene, { radar, spectrum });
  scene.row = rows.at(-1)?.id ?? scene.row;
  scene.event = events.at(-1)?.id ?? scene.event;
  scene.chip = chips.at(-1)?.id ?? scene.chip;
  scene.rows.push(...rows.map(decodeRow));
  for (const event of events) scene.tracks.set(event.track, [...(scene.tracks.get(event.track) ?? []), event]);
  if (radar && !(scene.cell >= 0 && scene.cell < radar.cells)) scene.cell = Math.floor(radar.cells / 2);
  forgetThePast(news.clock_s);
  follow();
  chipsShown = chipsShown.then(() => addChips(chips, news.stream));
}

function forgetThePast(clockS) {
  const oldestS = (scene.rows.at(-1)?.to_s ?? 0) - LONGEST_S;
  scene.rows = scene.rows.filter((row) => row.to_s > oldestS);
  for (const [number, events] of scene.tracks) {
    const recent = events.filter((event) => event.clock_s > clockS - LONGEST_S);
    if (recent.length) scene.tracks.set(number, recent);
    else scene.tracks.delete(number);
  }
}

const within = (cell) => Math.max(0, Math.min(cell, scene.radar.cells - 1));

/** Keeps the spectrum on one track for as long as it lasts, and then moves to the newest. */
function follow() {
  const open = [...scene.tracks.values()].map((events) => events.at(-1)).filter((event) => event.event !== "end");
  const event = open.find(({ track }) => track === scene.followed) ?? open.at(-1);
  scene.followed = element("follow").checked && event ? event.track : null;
  if (scene.followed === null) return;
  const sinceS = (scene.rows.at(-1)?.to_s ?? event.time_s) - event.time_s; // a track reports only once a second
  const rangeNow = event.range_m + (event.range_rate_m_s ?? 0) * sinceS;
  scene.cell = within(event.range_m === null ? event.cell : cellOf(scene.radar, rangeNow));
}

function choose(cell) {
  if (scene.radar && Number.isInteger(cell)) {
    element("follow").checked = false;
    scene.cell = within(cell);
    follow();
  }
  draw();
}

function draw() {
  if (element("sea").hidden) return;
  const { radar, rows, spectrum, tracks, followed } = scene;
  showTracks(tracks, followed, connected);
  if (rows.length) {
    const picture = drawPicture(element("picture"), scene);
    cellAt = picture.cellAt;
    element("echo-key").textContent = `echo, ${Math.round(picture.spanDb)} dB`;
  } else clear(element("picture"));
  const inMetres = radar?.range_step_m !== null;
  const shown = spectrum && place(rangeOf(radar, spectrum.cell), inMetres);
  element("spectrum-of").textContent = spectrum ? spectrumOf(radar, shown, tracks.get(followed)?.at(-1)) : "";
  if (spectrum) drawSpectrum(element("spectrum"), scene);
  else clear(element("spectrum"));
  element("range-unit").textContent = inMetres ? "m" : "(cell)";
  if (radar) Object.assign(element("range"), { min: rangeOf(radar, 0), step: radar.range_step_m ?? 1 });
  const cell = followed !== null && spectrum ? spectrum.cell : scene.cell; // a track's next cell is not shown yet
  if (!typing) element("range").value = radar ? Number(rangeOf(radar, cell).toFixed(2)) : "";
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
  connected = Boolean(news);
  if (!news) {
    showState("lost", "edgerad has stopped or cannot be reached, so this picture is old. Trying again.");
    return draw();
  }
  for (const task of ["sea", "sar"]) element(task).hidden = news.task !== task;
  element("scene").hidden = news.task !== "scene" && !(news.task === "sar" && news.scene);
  element("sar").hidden ||= Boolean(news.scene) && !news.status.chips;
  showScene(news.scene);
  showState(news.status.state, news.status.fault);
  showHealth(news);
  take(news);
  if (!document.hidden) draw();
}

element("picture").addEventListener("click", (click) => choose(cellAt?.(click.offsetX)));
element("range").addEventListener("input", () => (typing = true));
element("range").addEventListener("blur", () => (typing = false));
element("range").addEventListener("change", ({ target }) => {
  typing = false;
  choose(scene.radar && cellOf(scene.radar, target.valueAsNumber));
});
element("tracks").addEventListener("click", (click) => {
  scene.followed = Number(click.target.closest("tr").dataset.track);
  element("follow").checked = true;
  follow();
  draw();
});
addEventListener("resize", draw);
poll();
