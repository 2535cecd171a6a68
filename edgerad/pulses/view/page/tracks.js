// The table of tracks.

import { speed } from "../plot.js";
import { duration, element } from "../text.js";

const metres = (number) => number.toLocaleString("en", { maximumFractionDigits: number < 100 ? 1 : 0 });
export const place = (range, inMetres) => (inMetres ? `${metres(range)} m` : `cell ${range}`);

function newRow(track) {
  const row = element("track").content.firstElementChild.cloneNode(true);
  row.dataset.track = row.querySelector("button").textContent = track;
  row.querySelector("button").ariaLabel = `Follow track ${track}`;
  return row;
}

/** Open tracks first, the newest at the top. A track keeps its row, so that a slow tap lands and focus stays. */
export function showTracks(tracks, followed, connected) {
  const ended = (event) => event.event === "end";
  const latest = [...tracks.values()].map((events) => events.at(-1));
  latest.sort((one, other) => ended(one) - ended(other) || other.track - one.track);
  const [table, focused] = [element("tracks"), document.activeElement];
  const rows = new Map([...table.rows].map((row) => [Number(row.dataset.track), row]));
  latest.forEach((event, n) => {
    const row = rows.get(event.track) ?? newRow(event.track);
    const texts = [
      place(event.range_m ?? event.cell, event.range_m !== null),
      event.range_rate_m_s === null ? "–" : speed(event.range_rate_m_s),
      event.length_m == null ? "–" : `${metres(event.length_m)} m`,
      ended(event) ? "ended" : connected ? duration(event.age_s) : "unknown",
    ];
    texts.forEach((text, column) => (row.cells[column + 1].textContent = text));
    row.className = ended(event) || !connected ? "ended" : event.track === followed ? "chosen" : "";
    Object.assign(row.querySelector("button"), { ariaPressed: event.track === followed, disabled: ended(event) });
    if (table.rows[n] !== row) table.insertBefore(row, table.rows[n] ?? null);
  });
  while (table.rows.length > latest.length) table.deleteRow(-1);
  if (table.contains(focused)) focused.focus({ preventScroll: true });
  const open = latest.filter((event) => !ended(event)).length;
  element("track-count").textContent = connected && latest.length ? `${open} open, ${latest.length - open} ended` : "";
  element("no-tracks").hidden = latest.length > 0;
}
