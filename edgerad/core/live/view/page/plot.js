// A canvas with axes, on which the caller draws in its own units.

export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
export const signed = (text) => text.replace("-", "−");
export const speed = (rate) => `${signed((Number(rate.toFixed(1)) + 0).toFixed(1))} m/s`;
export const clear = (canvas) => (canvas.width = 0);

const MARGIN = { left: 42, right: 10, top: 8, bottom: 38 };

/** Round numbers between two ends, about `count` of them. */
function ticks([from, to], count) {
  const [low, high] = [Math.min(from, to), Math.max(from, to)];
  const rough = (high - low) / Math.max(count, 2);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const found = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) found.push(Number((n * step).toPrecision(10)) + 0);
  return found;
}

export class Plot {
  /** Clears the canvas. `across` runs left to right and `upward` bottom to top. */
  constructor(canvas, across, upward) {
    const { clientWidth, clientHeight } = canvas;
    canvas.width = clientWidth * devicePixelRatio;
    canvas.height = clientHeight * devicePixelRatio;
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "11px system-ui, sans-serif";
    this.pen.lineJoin = "round";
    Object.assign(this, { across, upward, left: MARGIN.left, top: MARGIN.top });
    this.width = clientWidth - MARGIN.left - MARGIN.right;
    this.height = clientHeight - MARGIN.top - MARGIN.bottom;
    this.bottom = this.top + this.height;
  }

  x(value) {
    return this.left + (this.width * (value - this.across[0])) / (this.across[1] - this.across[0]);
  }

  y(value) {
    return this.bottom - (this.height * (value - this.upward[0])) / (this.upward[1] - this.upward[0]);
  }

  /** Draws the axes, and keeps what is drawn afterwards inside them. */
  axes(title, labelUpward) {
    const { pen, left, top, width, height, bottom } = this;
    const [line, quiet] = [colour("line"), colour("quiet")];
    const write = (text, x, y, align) => {
      Object.assign(pen, { fillStyle: quiet, textAlign: align, textBaseline: "middle" });
      pen.fillText(signed(text), x, y);
      pen.fillStyle = line;
    };
    for (const value of ticks(this.across, width / 60)) {
      write(value.toLocaleString("en"), Math.min(this.x(value), left + width - 6), bottom + 13, "center");
      pen.fillRect(this.x(value), top, 1, height + 4);
    }
    for (const value of ticks(this.upward, height / 45)) {
      write(labelUpward(value), left - 7, this.y(value), "right");
      pen.fillRect(left - 4, this.y(value), width + 4, 1);
    }
    write(title, left + width / 2, bottom + 30, "center");
    pen.rect(left, top, width, height);
    pen.clip();
  }

  /** Starts a path through [across, upward] points. */
  trace(points) {
    this.pen.beginPath();
    for (const [across, upward] of points) this.pen.lineTo(this.x(across), this.y(upward));
  }

  stroke(strokeStyle, lineWidth) {
    Object.assign(this.pen, { strokeStyle, lineWidth }).stroke();
  }
}
