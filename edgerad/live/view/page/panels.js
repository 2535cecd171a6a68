// The parts of the page that are text. All of it goes in as text, never as markup.

import { signed } from "./plot.js";

export const element = (id) => document.getElementById(id);

const MOST_CHIPS = 12;
const STATE_NAMES = { ok: "live", waiting: "waiting for the radar", silent: "stream stopped", lost: "no connection" };
const whole = (number) => Math.round(number).toLocaleString("en");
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
  document.body.classList.toggle("stopped", ["silent", "lost", "refused"].includes(state));
  document.title = fault ? `edgerad: ${element("state").textContent}` : "edgerad";
}

export function showHealth({ status, task, pfa, radar }) {
  const count = (number, name) => number > 0 && `${whole(number)} ${name}`;
  const stream = radar ? ` · ${whole(radar.cells)} cells at ${whole(radar.prf_hz)} Hz` : "";
  element("source").textContent = status.input + stream;
  tile("model", status.model, `up ${duration(status.uptime_s)}`, count(status.swaps, "swapped"), count(status.swaps_refused, "refused"));
  tile("load", `${Math.round(100 * status.load)}% of a core`, `backlog ${whole(1000 * status.backlog_s)} ms`);

  const [lost, kept] = task === "sea" ? [status.lost_samples, status.pulses * status.cells] : [status.lost_chips, status.chips];
  const trouble = [count(status.shed_blocks, "blocks shed"), count(status.malformed, "malformed"), count(status.dropped_records, "records dropped")];
  tile("losses", lost ? percent(lost / (lost + kept)) : "none on the link", count(status.packets, "packets"), ...trouble);

  element("rate-name").textContent = task === "sea" ? "Alarm rate, last minute" : "Chips";
  if (task === "sea") tile("rate", status.alarm_rate === null ? "–" : percent(status.alarm_rate), "targets included", pfa && `clutter aim ${percent(pfa)}`);
  else tile("rate", whole(status.chips), "classified");
}

/** Open tracks first, the newest at the top. Rows are reused, so that a slow tap still lands. */
export function showTracks(tracks, followed) {
  const ended = (event) => event.event === "end";
  const latest = [...tracks.values()].map((events) => events.at(-1));
  latest.sort((one, other) => ended(one) - ended(other) || other.track - one.track);
  const table = element("tracks");
  while (table.rows.length > latest.length) table.deleteRow(-1);
  latest.forEach((event, n) => {
    const row = table.rows[n] ?? table.insertRow();
    const texts = [
      event.track,
      event.range_m === null ? `cell ${event.cell}` : `${whole(event.range_m)} m`,
      event.range_rate_m_s === null ? "–" : `${signed((Number(event.range_rate_m_s.toFixed(1)) + 0).toFixed(1))} m/s`,
      ended(event) ? "ended" : duration(event.age_s),
    ];
    texts.forEach((text, column) => ((row.cells[column] ?? row.insertCell()).textContent = text));
    row.dataset.track = event.track;
    row.className = ended(event) ? "ended" : event.track === followed ? "chosen" : "";
  });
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
