// The panel for a stream of pulses: the range-time picture, one cell's spectrum, the tracks and the alarms.

import { clear } from "../plot.js";
import { element, percent, whole } from "../text.js";
import { addPanel, isConnected } from "../view.js";
import { showAlarms } from "./alarms.js";
import { LONGEST_S, cellOf, decodeRow, drawPicture, rangeOf } from "./picture.js";
import { drawSpectrum, spectrumOf } from "./spectrum.js";
import { place, showTracks } from "./tracks.js";

const sea = { stream: "", row: 0, event: 0, rows: [], tracks: new Map(), followed: null, cell: -1, zones: [], alarms: [] };
let cellAt = null;

/** A new stream has a new picture. Tracks last for as long as the runtime does. */
function take({ stream, radar, spectrum, zones, alarms, rows = [], events = [], clock_s, status, pfa }) {
  if (stream !== sea.stream) Object.assign(sea, { stream, row: 0, rows: [] });
  Object.assign(sea, { radar, spectrum, zones, alarms });
  sea.row = rows.at(-1)?.id ?? sea.row;
  sea.event = events.at(-1)?.id ?? sea.event;
  sea.rows.push(...rows.map(decodeRow));
  for (const event of events) sea.tracks.set(event.track, [...(sea.tracks.get(event.track) ?? []), event]);
  if (radar && !(sea.cell >= 0 && sea.cell < radar.cells)) sea.cell = Math.floor(radar.cells / 2);
  forgetThePast(clock_s);
  follow();
  return {
    stream: radar && `${whole(radar.cells)} cells at ${whole(radar.prf_hz)} Hz`,
    name: "Detection rate, last minute",
    value: status.alarm_rate === null ? "–" : percent(status.alarm_rate),
    notes: ["targets included", pfa && `asked of clutter: ${percent(pfa)}`],
  };
}

function forgetThePast(clockS) {
  const oldestS = (sea.rows.at(-1)?.to_s ?? 0) - LONGEST_S;
  sea.rows = sea.rows.filter((row) => row.to_s > oldestS);
  for (const [number, events] of sea.tracks) {
    const recent = events.filter((event) => event.clock_s > clockS - LONGEST_S);
    if (recent.length) sea.tracks.set(number, recent);
    else sea.tracks.delete(number);
  }
}

const within = (cell) => Math.max(0, Math.min(cell, sea.radar.cells - 1));

/** Keeps the spectrum on one track for as long as it lasts, and then moves to the newest. */
function follow() {
  const open = [...sea.tracks.values()].map((events) => events.at(-1)).filter((event) => event.event !== "end");
  const event = open.find(({ track }) => track === sea.followed) ?? open.at(-1);
  sea.followed = element("follow").checked && event ? event.track : null;
  if (sea.followed === null) return;
  const sinceS = (sea.rows.at(-1)?.to_s ?? event.time_s) - event.time_s; // a track reports only once a second
  const rangeNow = event.range_m + (event.range_rate_m_s ?? 0) * sinceS;
  sea.cell = within(event.range_m === null ? event.cell : cellOf(sea.radar, rangeNow));
}

function choose(cell) {
  if (sea.radar && Number.isInteger(cell)) {
    element("follow").checked = false;
    sea.cell = within(cell);
    follow();
  }
  draw();
}

function showRange(cell) {
  element("range").value = sea.radar ? Number(rangeOf(sea.radar, cell).toFixed(2)) : "";
}

function draw() {
  const { radar, rows, spectrum, tracks, followed } = sea;
  showTracks(tracks, followed, isConnected());
  showAlarms(sea.alarms, sea.zones);
  if (rows.length) {
    const picture = drawPicture(element("picture"), sea);
    cellAt = picture.cellAt;
    element("echo-key").textContent = `echo, ${Math.round(picture.spanDb)} dB`;
  } else clear(element("picture"));
  const inMetres = radar?.range_step_m !== null;
  const shown = spectrum && place(rangeOf(radar, spectrum.cell), inMetres);
  element("spectrum-of").textContent = spectrum ? spectrumOf(radar, shown, tracks.get(followed)?.at(-1)) : "";
  if (spectrum) drawSpectrum(element("spectrum"), sea);
  else clear(element("spectrum"));
  element("range-unit").textContent = inMetres ? "m" : "(cell)";
  if (radar) Object.assign(element("range"), { min: rangeOf(radar, 0), step: radar.range_step_m ?? 1 });
  const cell = followed !== null && spectrum ? spectrum.cell : sea.cell; // a track's next cell is not shown yet
  if (document.activeElement !== element("range")) showRange(cell);
}

element("picture").addEventListener("click", (click) => choose(cellAt?.(click.offsetX)));
element("range").addEventListener("change", ({ target }) => {
  choose(sea.radar && cellOf(sea.radar, target.valueAsNumber));
  showRange(sea.cell);
});
element("tracks").addEventListener("click", (click) => {
  const row = click.target.closest("tr");
  if (row.classList.contains("ended")) return;
  sea.followed = Number(row.dataset.track);
  element("follow").checked = true;
  follow();
  draw();
});

addPanel("pulses", {
  known: () => ({ stream: sea.stream, row: sea.row, event: sea.event, cell: sea.cell }),
  forget: () => Object.assign(sea, { event: 0, tracks: new Map(), followed: null }),
  take,
  draw,
});
