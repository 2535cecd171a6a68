"""An alarm's picture: the model's scores in range and time, with the zone and the track. Pillow draws it."""

import io
import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgerad.core import MARK, Array, Records
from edgerad.pulses.data.verdicts import WindowVerdicts
from edgerad.shared.radar import Radar

SHOWN_S, MOST_SCORES = 30.0, 2**21  # the past that is kept ends at either limit
_TRACK_EVENTS = 4_000
_SIZE, _PLOT = (760, 440), (64, 44, 744, 400)  # in pixels; the plot's left, top, right and bottom
_PAGE, _TEXT, _ZONE, _TRACK, _OTHER = "#0a1018", "#e4ecf5", "#ff7b72", "#ff6fae", "#8fa1b7"
_SCORE_COLOURS, _DETECTION = np.array([(7, 13, 26), (18, 58, 99), (31, 127, 150)]), (255, 179, 71)
_LEAST_MARGIN_CELLS = 6

Point = tuple[int, float, float]  # a track's number, time and range


class _Run(NamedTuple):
    """Consecutive windows. The arrays are (window, cell)."""

    first_s: float
    hop_s: float
    scores: Array
    detected: Array


class Sketcher:
    """Keeps the decision's own arrays, so that nothing is computed until there is an alarm."""

    def __init__(self) -> None:
        self._runs: deque[_Run] = deque()
        self._points: deque[Point] = deque(maxlen=_TRACK_EVENTS)
        self._radar: Radar | None = None
        self._size = 0

    def follow(self, batches: Sequence[Any], events: Sequence[Records]) -> None:
        runs = self._runs
        for verdicts in (each for each in batches if isinstance(each, WindowVerdicts)):
            grid, columns = verdicts.grid, verdicts.columns
            first_s = grid.first_pulse / grid.radar.pulses_per_s
            run = _Run(first_s, grid.hop_s, columns["score"], columns["detected"])
            is_next = runs and runs[-1].first_s < run.first_s and runs[-1].scores.shape[1] == grid.cell_count
            if not (is_next and (grid.radar is self._radar or grid.radar == self._radar)):
                runs.clear()
                self._points.clear()
                self._radar, self._size = grid.radar, 0
            while runs and (self._size > MOST_SCORES or runs[0].first_s < run.first_s - SHOWN_S):
                self._size -= runs.popleft().scores.size
            runs.append(run)
            self._size += run.scores.size
        for tracks in (records.columns for records in events if records.kind == "track"):
            self._points += zip(tracks["track"], tracks["time_s"], tracks["range_m"], strict=True)

    def sketch(self, alarm: Mapping[str, Any]) -> Callable[[], bytes] | None:
        """Hold on to what the picture needs, and leave the work to the function that is returned."""
        if not (self._runs and self._radar and self._radar.range_step_m and "zone_m" in alarm):
            return None
        return partial(_drawn, alarm, self._radar, list(self._runs), list(self._points))


def _drawn(alarm: Mapping[str, Any], radar: Radar, runs: list[_Run], points: list[Point]) -> bytes:
    from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

    left, top, right, bottom = _PLOT
    width, height, now_s = right - left, bottom - top, alarm["time_s"]
    first_s, last_s = runs[0].first_s, runs[-1].first_s + runs[-1].hop_s * len(runs[-1].scores)
    paths: dict[int, list[tuple[float, float]]] = {}
    for track, time_s, range_m in points:
        if time_s >= first_s and range_m is not None:
            paths.setdefault(track, []).append((time_s, range_m))
    own = paths.pop(alarm["track"], [(now_s, alarm["range_m"])])
    cells = _cells_round([*alarm["zone_m"], *(range_m for _, range_m in own)], radar, runs[0].scores.shape[1])
    near_m, far_m = radar.range_m(np.array([cells.start, cells.stop]) - 0.5).tolist()
    end_s = last_s + 0.03 * (last_s - first_s)  # leaves room for the alarm's ring

    def place(time_s: float, range_m: float) -> tuple[float, float]:
        return width * (time_s - first_s) / (end_s - first_s), height * (far_m - range_m) / (far_m - near_m)

    colours = _colours(runs, cells, np.linspace(first_s, end_s, width), height)
    plot = Image.fromarray(colours).resize((width, height), Image.Resampling.NEAREST)
    pen, font = ImageDraw.Draw(plot, "RGBA"), ImageFont.load_default(14)
    upper, lower = (place(now_s, range_m)[1] for range_m in reversed(alarm["zone_m"]))
    pen.rectangle((-2, max(upper, -2), width + 2, min(lower, height + 2)), f"{_ZONE}22", _ZONE, 2)
    pen.text((6, max(upper, 0) + 4), alarm["zone"], _ZONE, font, stroke_width=2, stroke_fill=_PAGE)
    for path, colour in (*((other, _OTHER) for other in paths.values()), (own, _TRACK)):
        pen.line([place(*point) for point in path], _PAGE, 7, "curve")
        pen.line([place(*point) for point in path], colour, 3, "curve")
    pen.circle(place(now_s, alarm["range_m"]), 9, outline=_TRACK, width=3)

    (page := Image.new("RGB", _SIZE, _PAGE)).paste(plot, (left, top))
    pen = ImageDraw.Draw(page)
    pen.text((left, top // 2), " ".join(alarm["message"].split()), _TEXT, ImageFont.load_default(18), "lm")
    for range_m in _ticks(near_m, far_m):
        pen.text((left - 5, top + place(now_s, range_m)[1]), f"{range_m:g} m", _OTHER, font, "rm")
    for since_s in _ticks(first_s - now_s, last_s - now_s):
        pen.text((left + place(now_s + since_s, 0)[0], bottom + 4), f"{since_s:g} s", _OTHER, font, "mt")
    legend = "time from the alarm; orange: detections; pink: the track; grey: other tracks"
    pen.text((left + width / 2, _SIZE[1] - 3), legend, _OTHER, font, "md")
    (about := PngImagePlugin.PngInfo()).add_text("Software", MARK)
    page.save(content := io.BytesIO(), "PNG", pnginfo=about, compress_level=3)
    return content.getvalue()


def _cells_round(ranges_m: list[float], radar: Radar, cell_count: int) -> slice:
    cells = (np.array(ranges_m) - (radar.range_start_m or 0)) / (radar.range_step_m or 1)
    margin = max(_LEAST_MARGIN_CELLS, 0.2 * np.ptp(cells))
    return slice(int(max(cells.min() - margin, 0)), int(min(cells.max() + margin + 1, cell_count)))


def _colours(runs: list[_Run], cells: slice, times_s: Array, most_rows: int) -> Array:
    """(range, time, RGB), farthest range first. Where cells outnumber the rows, the highest shows."""
    starts_s = np.concatenate([run.first_s + run.hop_s * np.arange(len(run.scores)) for run in runs])
    windows = np.searchsorted(starts_s, times_s, "right") - 1
    edges = np.arange(0, cells.stop - cells.start, math.ceil((cells.stop - cells.start) / most_rows))
    scores = np.fmax.reduceat(np.concatenate([run.scores[:, cells] for run in runs]), edges, 1)[windows]
    detected = np.logical_or.reduceat(np.concatenate([run.detected[:, cells] for run in runs]), edges, 1)
    known = np.isfinite(scores) & (times_s <= starts_s[windows] + 1.01 * runs[-1].hop_s)[:, None]
    levels = np.quantile(scores[known], (0.05, 0.7, 0.99)) if known.any() else np.arange(3)
    scores = np.where(known, scores, levels[0] - 1)
    colours = np.stack([np.interp(scores, levels, channel) for channel in _SCORE_COLOURS.T], -1)
    colours[detected[windows] & known] = _DETECTION
    return colours.transpose(1, 0, 2)[::-1].astype(np.uint8, order="C")


def _ticks(low: float, high: float) -> list[float]:
    """Three to seven round values."""
    power = 10 ** math.floor(math.log10((high - low) / 3))
    step = next(step for step in (5 * power, 2 * power, power) if high - low >= 3 * step or step == power)
    return [step * number for number in range(math.ceil(low / step), math.floor(high / step) + 1)]
