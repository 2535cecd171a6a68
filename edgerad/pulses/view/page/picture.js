// The range-time picture: echo power, with detections and tracks over it. The newest row is at the top.

import { Plot, colour } from "../plot.js";

export const LONGEST_S = 60;
const SHORTEST_S = 10;
const LINES = 600;
const LAND = 1;
const FAULTY = 2;
const DETECTED = 3;
const ECHO_COLOURS = ["#070d1a", "#123a63", "#1f7f96", "#c4f1e6"];

const shades = (() => {
  const pen = new OffscreenCanvas(256, 1).getContext("2d");
  pen.fillStyle = pen.createLinearGradient(0, 0, 256, 0);
  ECHO_COLOURS.forEach((shade, n) => pen.fillStyle.addColorStop(n / (ECHO_COLOURS.length - 1), shade));
  pen.fillRect(0, 0, 256, 1);
  return new Uint32Array(pen.getImageData(0, 0, 256, 1).data.buffer);
})();

const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

export function decodeRow(row) {
  return { ...row, marks: bytes(row.marks), power: row.power && new Int16Array(bytes(row.power).buffer) };
}

/** Metres where the radar states its geometry, and otherwise the cell's number. */
export function rangeOf(radar, cell) {
  return radar.range_step_m === null ? cell : (radar.range_start_m ?? 0) + radar.range_step_m * cell;
}

export function cellOf(radar, range) {
  return Math.round(radar.range_step_m === null ? range : (range - (radar.range_start_m ?? 0)) / radar.range_step_m);
}

/** The ends of the colour scale in tenths of a decibel, from a sample of the cells that are neither land nor faulty. */
function levels(rows) {
  const sample = [];
  rows.forEach(({ power, marks }, n) => {
    const step = Math.ceil(marks.length / 16);
    for (let column = n % step; power && column < marks.length; column += step) {
      if (![LAND, FAULTY].includes(marks[column])) sample.push(power[column]);
    }
  });
  const sorted = Int16Array.from(sample).sort();
  const at = (share) => sorted[Math.floor(share * (sorted.length - 1))] ?? 0;
  return [at(0.01), Math.max(at(0.999), at(0.01) + 150)];
}

function echoImage(rows, nowS, spanS, [low, high]) {
  const columns = rows[0].marks.length;
  const image = new ImageData(columns, LINES);
  const pixels = new Uint32Array(image.data.buffer).fill(shades[0]);
  const lineOf = (timeS) => Math.min(LINES, Math.round(((nowS - timeS) / spanS) * LINES));
  const shadeOf = (power) => shades[Math.max(0, Math.min(255, Math.round((255 * (power - low)) / (high - low))))];
  for (const { power, from_s, to_s } of rows.filter((row) => row.power)) {
    const line = new Uint32Array(power.length).map((_, column) => shadeOf(power[column]));
    for (let n = lineOf(to_s); n < lineOf(from_s); n++) pixels.set(line, n * columns);
  }
  const canvas = new OffscreenCanvas(columns, LINES);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function drawMarks(plot, rows, nowS, columnWidth, mark, fill, width) {
  plot.pen.fillStyle = fill;
  for (const { marks, from_s, to_s } of rows) {
    const [top, bottom] = [to_s, from_s].map((timeS) => Math.round(plot.y(timeS - nowS)));
    for (let column = marks.indexOf(mark); column >= 0; column = marks.indexOf(mark, column + 1)) {
      plot.pen.fillRect(plot.left + (column + 0.5) * columnWidth - width / 2, top, width, Math.max(bottom - top, 1));
    }
  }
}

function drawZone(plot, { label, range_m }) {
  const { pen } = plot;
  const [left, right] = range_m.map((range) => Math.max(plot.left, Math.min(plot.x(range), plot.left + plot.width)));
  if (left === right) return;
  pen.beginPath();
  pen.rect(left, plot.top, right - left, plot.height);
  pen.fillStyle = `${colour("bad")}1c`;
  pen.fill();
  plot.stroke(colour("bad"), 1.5);
  Object.assign(pen, { fillStyle: colour("bad"), textAlign: "left", font: "bold 12px system-ui, sans-serif" });
  pen.fillText(label, left + 5, plot.top + plot.height - 10);
}

function drawTrack(plot, nowS, events) {
  const { pen } = plot;
  const points = events.map((event) => [event.range_m ?? event.cell, event.time_s - nowS]);
  plot.trace(points);
  plot.stroke(colour("page"), 5);
  plot.stroke(colour("track"), 2.5);
  const label = String(events[0].track);
  const width = Math.max(20, pen.measureText(label).width + 10);
  const [x, y] = [plot.x(points.at(-1)[0]), Math.max(plot.y(points.at(-1)[1]), plot.top + 11)];
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 10, width, 20, 10);
  plot.stroke(colour("page"), 3);
  pen.fillStyle = colour(events.at(-1).event === "end" ? "quiet" : "track");
  pen.fill();
  Object.assign(pen, { fillStyle: colour("page"), textAlign: "center", font: "bold 11px system-ui, sans-serif" });
  pen.fillText(label, x, y + 1);
}

/** Draws it all, and returns the colour scale's span and a function from a pixel to a cell. */
export function drawPicture(canvas, { radar, rows, tracks, cell, stream, zones }) {
  const nowS = rows.at(-1).to_s;
  const spanS = Math.min(LONGEST_S, Math.max(SHORTEST_S, nowS - rows[0].from_s));
  const plot = new Plot(canvas, [rangeOf(radar, -0.5), rangeOf(radar, radar.cells - 0.5)], [-spanS, 0]);
  plot.axes(radar.range_step_m === null ? "range cell" : "range (m)", (value) => (value ? `${value} s` : "now"));

  const scale = levels(rows);
  const columnWidth = (plot.width * radar.pool) / radar.cells;
  const image = echoImage(rows, nowS, spanS, scale);
  plot.pen.drawImage(image, plot.left, plot.top, columnWidth * image.width, plot.height);
  drawMarks(plot, rows, nowS, columnWidth, LAND, colour("land"), columnWidth + 0.5);
  drawMarks(plot, rows, nowS, columnWidth, FAULTY, colour("faulty"), columnWidth + 0.5);
  drawMarks(plot, rows, nowS, columnWidth, DETECTED, colour("detection"), Math.max(1, Math.min(7, 0.6 * columnWidth)));

  if (radar.range_step_m !== null) for (const zone of zones) drawZone(plot, zone);
  plot.pen.setLineDash([3, 5]);
  plot.trace([[rangeOf(radar, cell), -spanS], [rangeOf(radar, cell), 0]]);
  plot.stroke(`${colour("text")}99`, 1);
  plot.pen.setLineDash([]);
  for (const events of tracks.values()) if (stream === events[0].picture) drawTrack(plot, nowS, events);
  return {
    spanDb: (scale[1] - scale[0]) / 10,
    cellAt: (x) => Math.floor(((x - plot.left) / plot.width) * radar.cells),
  };
}
