// Asks the board for what is new, a few times a second. A page that is slow or hidden simply asks less.

import { showHealth, showState } from "./health.js";
import { element } from "./text.js";

const POLL_MS = 250;
const PATIENCE_MS = 5000;

const panels = new Map();
let shown = { runtime: "", panel: null };
let connected = false;

export const isConnected = () => connected;

/**
 * A task's panel.js calls this. `known()` says what it has, so that it is sent only what it lacks. `take(news)` returns
 * a summary for the header. `forget()` is called when the runtime has started again, and `draw()`, if any, for each frame.
 */
export const addPanel = (name, panel) => panels.set(name, panel);

const draw = () => panels.get(shown.panel)?.draw?.();

async function ask() {
  try {
    const query = new URLSearchParams(panels.get(shown.panel)?.known());
    return await (await fetch(`news?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) })).json();
  } catch {
    return null;
  }
}

/** This news answers what another panel or runtime had, so the caller asks again. */
function changeTo({ runtime, panel }) {
  if (runtime !== shown.runtime) for (const each of panels.values()) each.forget();
  for (const name of panels.keys()) element(`panel-${name}`).hidden = name !== panel;
  shown = { runtime, panel };
}

async function poll() {
  const news = await ask();
  if (news && (news.runtime !== shown.runtime || news.panel !== shown.panel)) {
    changeTo(news);
    return poll();
  }
  setTimeout(poll, news && !document.hidden ? POLL_MS : 4 * POLL_MS);
  connected = Boolean(news);
  if (news) {
    showState(news.status.state, news.status.fault);
    showHealth(news.status, panels.get(news.panel)?.take(news));
  } else showState("lost", "edgerad has stopped or cannot be reached, so this picture is old. Trying again.");
  if (!news || !document.hidden) draw();
}

addEventListener("resize", draw);
addEventListener("DOMContentLoaded", poll);
