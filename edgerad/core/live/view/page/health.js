// The header and the tiles, which every task has.

import { count, duration, element, percent, whole } from "./text.js";

const STATE_NAMES = {
  ok: "live",
  waiting: "waiting for a first score",
  silent: "stream stopped",
  blind: "nothing scored",
  deaf: "no echoes",
  lost: "no connection",
};

function tile(id, value, ...notes) {
  element(id).textContent = value;
  element(`${id}-note`).textContent = notes.filter(Boolean).join(" · ");
}

export function showState(state, fault) {
  element("state").textContent = STATE_NAMES[state] ?? state;
  if (element("fault").textContent !== (fault ?? "")) element("fault").textContent = fault;
  element("fault").hidden = !fault;
  document.body.className = fault ? "faulted" : state;
  document.body.classList.toggle("lost", state === "lost");
  document.body.classList.toggle("stopped", ["silent", "lost", "refused", "blind"].includes(state));
  document.title = fault ? `edgerad: ${element("state").textContent}` : "edgerad";
}

/** `summary` is the panel's: a few words on the `stream`, and the last tile's `name`, `value` and `notes`. */
export function showHealth(status, { stream, name = "Frames refused", value = whole(status.refused_frames), notes = [] } = {}) {
  element("source").textContent = [status.unit, status.input, stream].filter(Boolean).join(" · ");
  tile("model", status.model, `up ${duration(status.uptime_s)}`, count(status.swaps, "swapped"), count(status.swaps_refused, "refused"));
  tile("load", `${Math.round(100 * status.load)}% of a core`, `backlog ${whole(1000 * status.backlog_s)} ms`);

  const lost = Object.keys(status).filter((counter) => counter.startsWith("lost_")).map((counter) => [counter, `${counter.slice(5)} lost`]);
  const troubles = { ...Object.fromEntries(lost), shed_blocks: "blocks shed", malformed: "malformed", dropped_records: "records dropped" };
  const totals = Object.entries(troubles).map(([counter, name]) => count(status[counter], name)).filter(Boolean);
  tile("losses", status.loss_rate ? percent(status.loss_rate) : "none on the link", `in all: ${totals.join(", ") || "none"}`);

  element("rate-name").textContent = name;
  tile("rate", value, ...notes);
}
