// The Doppler spectrum of the chosen cell.

import { Plot, colour } from "./plot.js";

const SPEED_OF_LIGHT_M_S = 299792458;
const STEP_DB = 10;
let shown = [0, 0]; // the scale moves only when the spectrum leaves it, or fills too little of it

export function drawSpectrum(canvas, { radar, spectrum: { db } }) {
  const [low, high] = [Math.min(...db), Math.max(...db)];
  if (low < shown[0] || high > shown[1] || shown[1] - shown[0] > high - low + 4 * STEP_DB) {
    shown = [STEP_DB * Math.floor(low / STEP_DB), STEP_DB * (Math.floor(high / STEP_DB) + 1)];
  }
  // Positive Doppler is a closing target, whose range rate is negative.
  const perHz = radar.carrier_hz === null ? 1 : -SPEED_OF_LIGHT_M_S / radar.carrier_hz / 2;
  const edge = Math.abs((perHz * radar.prf_hz) / 2);
  const plot = new Plot(canvas, [-edge, edge], shown);
  plot.axes(perHz === 1 ? "Doppler (Hz)" : "range rate (m/s)", (value) => `${value} dB`);

  const points = [...db, db[0]].map((level, bin) => [(bin / db.length - 0.5) * radar.prf_hz * perHz, level]);
  const fill = plot.pen.createLinearGradient(0, plot.top, 0, plot.bottom);
  fill.addColorStop(0, `${colour("accent")}77`);
  fill.addColorStop(1, `${colour("accent")}08`);
  plot.trace([[points[0][0], shown[0]], ...points, [points.at(-1)[0], shown[0]]]);
  Object.assign(plot.pen, { fillStyle: fill }).fill();
  plot.trace(points);
  plot.stroke(colour("accent"), 1.6);
}
