// The Doppler spectrum of the chosen cell.

import { Plot, colour, speed } from "../plot.js";

const SPEED_OF_LIGHT_M_S = 299792458;
const STEP_DB = 10;
let shown = [0, 0]; // the scale moves only when the spectrum leaves it, or fills too little of it

// Positive Doppler is a closing target, whose range rate is negative.
const metresPerCycle = (radar) => (radar.carrier_hz === null ? null : -SPEED_OF_LIGHT_M_S / radar.carrier_hz / 2);

/** Where the spectrum shows a range rate, since Doppler wraps; null where that is unknown. */
function shownAt(radar, rate) {
  if (rate === null || radar.carrier_hz === null) return null;
  const span = -metresPerCycle(radar) * radar.prf_hz;
  return rate - span * Math.round(rate / span);
}

/** Which place and track the spectrum is of, in words. */
export function spectrumOf(radar, place, track) {
  if (!track) return place;
  const at = shownAt(radar, track.range_rate_m_s);
  const wraps = at !== null && Math.abs(at - track.range_rate_m_s) > 1e-6;
  return `Track ${track.track}, ${place}${wraps ? `: ${speed(track.range_rate_m_s)} wraps to ${speed(at)}` : ""}`;
}

export function drawSpectrum(canvas, { radar, spectrum: { db } }) {
  const [low, high] = [Math.min(...db), Math.max(...db)];
  if (low < shown[0] || high > shown[1] || shown[1] - shown[0] > high - low + 4 * STEP_DB) {
    shown = [STEP_DB * Math.floor(low / STEP_DB), STEP_DB * (Math.floor(high / STEP_DB) + 1)];
  }
  const perHz = metresPerCycle(radar) ?? 1;
  const edge = Math.abs((perHz * radar.prf_hz) / 2);
  const plot = new Plot(canvas, [-edge, edge], shown);
  const title = perHz === 1 ? "Doppler (Hz)" : "range rate (m/s)";
  plot.axes(`${title}, wrapping at ±${Number(edge.toPrecision(3))}`, (value) => `${value} dB`);

  const points = [...db, db[0]].map((level, bin) => [(bin / db.length - 0.5) * radar.prf_hz * perHz, level]);
  const fill = plot.pen.createLinearGradient(0, plot.top, 0, plot.bottom);
  fill.addColorStop(0, `${colour("accent")}77`);
  fill.addColorStop(1, `${colour("accent")}08`);
  plot.trace([[points[0][0], shown[0]], ...points, [points.at(-1)[0], shown[0]]]);
  Object.assign(plot.pen, { fillStyle: fill }).fill();
  plot.trace(points);
  plot.stroke(colour("accent"), 1.6);
}
