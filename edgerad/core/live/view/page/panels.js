// The parts of the page that are text. All of it goes in as text, never as markup.

import { speed } from "./plot.js";

export const element = (id) => document.getElementById(id);

const MOST_CHIPS = 12;
const STATE_NAMES = {
  ok: "live",
  waiting: "waiting for a first score",
  silent: "stream stopped",
  blind: "nothing scored",
  lost: "no connection",
};
const whole = (number) => Math.round(number).toLocaleString("en");
const metres = (number) => number.toLocaleString("en", { maximumFractionDigits: number < 100 ? 1 : 0 });
const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;

function duration(seconds) {
  const [size, unit] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit}`;
}

function tile(id, value, ...notes) {
  element(id).textContent = value;
  element(`${id}-note`).textContent = notes.filter(Boolean).join(" · ");
}

export function showState(state, fault) {
  element("state").textContent = STATE_NAMES[state] ?? state;
  if (element("fault").textContent !== (fault ?? "")) element("fault").textContent = fault;
  element("fault").hidden = !fault;
  document.body.className = fault ? "faulted" : state;
  document.body.classList.toggle("stopped", ["silent", "lost", "refused", "blind"].includes(state));
  document.title = fault ? `edgerad: ${element("state").textContent}` : "edgerad";
}

export function showHealth({ status, task, pfa, radar }) {
  const count = (number, name) => number > 0 && `${whole(number)} ${name}`;
  const stream = radar ? ` · ${whole(radar.cells)} cells at ${whole(radar.prf_hz)} Hz` : "";
  element("source").textContent = status.input + stream;
  tile("model", status.model, `up ${duration(status.uptime_s)}`, count(status.swaps, "swapped"), count(status.swaps_refused, "refused"));
  tile("load", `${Math.round(100 * status.load)}% of a core`, `backlog ${whole(1000 * status.backlog_s)} ms`);

  const troubles = { lost_samples: "samples lost", lost_chips: "chips lost", shed_blocks: "blocks shed", malformed: "malformed", dropped_records: "records dropped" };
  const totals = Object.entries(troubles).map(([counter, name]) => count(status[counter], name)).filter(Boolean);
  tile("losses", status.loss_rate ? percent(status.loss_rate) : "none on the link", `in all: ${totals.join(", ") || "none"}`);

  const inScenes = task === "scene" || status.scenes > 0;
  element("rate-name").textContent = task === "sea" ? "Alarm rate, last minute" : inScenes ? "Scenes" : "Chips";
  if (task === "sea") tile("rate", status.alarm_rate === null ? "–" : percent(status.alarm_rate), "targets included", pfa && `asked of clutter: ${percent(pfa)}`);
  else if (inScenes) tile("rate", whole(status.scenes), `${whole(status.targets)} targets`, count(status.refused_frames, "files refused"));
  else tile("rate", whole(status.chips), "classified");
}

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
    row.querySelector("button").ariaPressed = event.track === followed;
    if (table.rows[n] !== row) table.insertBefore(row, table.rows[n] ?? null);
  });
  while (table.rows.length > latest.length) table.deleteRow(-1);
  if (table.contains(focused)) focused.focus({ preventScroll: true });
  const open = latest.filter((event) => !ended(event)).length;
  element("track-count").textContent = connected && latest.length ? `${open} open, ${latest.length - open} ended` : "";
  element("no-tracks").hidden = latest.length > 0;
}

/** A chip goes up once its picture has come, so that no empty frame flashes. */
export async function addChips(chips, stream) {
  const gallery = element("chips");
  for (const { id, label, best, confidence } of chips) {
    const figure = element("chip").content.firstElementChild.cloneNode(true);
    figure.classList.toggle("unknown", label === null);
    figure.querySelector("img").src = `chips/${id}.png?${stream}`;
    figure.querySelector("b").textContent = label ?? "unknown";
    figure.querySelector("span").textContent = label === null ? `${best}?` : percent(confidence);
    figure.querySelector("progress").value = label === null ? 0 : confidence;
    await figure.querySelector("img").decode().catch(() => {});
    gallery.prepend(figure);
    gallery.children[MOST_CHIPS]?.remove();
  }
}
