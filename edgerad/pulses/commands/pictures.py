"""A capture's power against range and time, and one cell's spectrum against time, in bounded memory."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgerad.core import Array, InputError, UsageError, progress, reading
from edgerad.pulses.captures.finding import open_capture, open_raw_file, recording_at
from edgerad.pulses.captures.sigmf import document_of
from edgerad.pulses.captures.sigmf_fields import ALARMS, Fields, objects_in
from edgerad.pulses.commands.setting_up import draw_raw
from edgerad.pulses.data.capture import Capture
from edgerad.pulses.windowing.faults import LARGEST_SAMPLE
from edgerad.shared.read_options import ReadOptions
from edgerad.shared.reading import check_drawable

MOST_COLUMNS = 800  # of time; a longer capture is averaged down to this
MOST_OUTLINES = 500  # of labelled targets
DOPPLER_BINS = 128


class Picture(NamedTuple):
    """Power against time, in decibels above its median. NaN stands where there are no samples."""

    title: str
    decibels: Array  # (row, time), lowest row first
    extent: tuple[float, float, float, float]  # the first and last second, then the lower and upper edge
    row_name: str


def range_time(capture: Capture) -> Picture:
    """Each cell's power, without the receiver's offset."""
    length = int(np.clip(capture.pulse_count // MOST_COLUMNS, 1, 16))
    decibels = _averaged(capture, slice(None), length, lambda windows: (np.abs(windows) ** 2).mean(1))
    return Picture("Range and time", decibels, (*_seconds(capture), -0.5, capture.cell_count - 0.5), "cell")


def doppler_time(capture: Capture, cell: int) -> Picture:
    """One cell's Doppler spectrum. Positive frequencies are closing."""
    if not 0 <= cell < capture.cell_count:
        raise UsageError(f"{capture.name}: it has no cell {cell}; choose from 0 to {capture.cell_count - 1}")
    taper = np.hanning((bins := capture.radar.burst_pulses or DOPPLER_BINS) + 1)[:-1]

    def spectrum(windows: Array) -> Array:
        return np.fft.fftshift(np.abs(np.fft.fft(windows[..., 0] * taper)) ** 2, 1)

    decibels = _averaged(capture, slice(cell, cell + 1), bins, spectrum)
    lowest_hz = -capture.radar.prf_hz * (bins // 2 + 0.5) / bins
    extent = (*_seconds(capture), lowest_hz, lowest_hz + capture.radar.prf_hz)
    return Picture(f"Doppler and time, cell {cell}", decibels, extent, "Doppler (Hz)")


def draw(axes: Any, picture: Picture) -> None:
    """Draw on matplotlib axes, with a colour bar."""
    shown = picture.decibels[np.isfinite(picture.decibels)]
    low, high = np.percentile(shown, (2, 99.9)) if shown.size else (0, 1)
    image = axes.imshow(
        picture.decibels,
        origin="lower",
        aspect="auto",
        extent=picture.extent,
        vmin=low,
        vmax=high,
        interpolation="nearest" if len(picture.decibels) < 300 else None,
    )
    axes.set(title=picture.title, xlabel="time (s)", ylabel=picture.row_name)
    axes.yaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    axes.figure.colorbar(image, ax=axes, label="dB above the median")


def draw_file(figure: Any, path: Path, options: ReadOptions, cell: int | None = None) -> None:
    """A capture's two pictures, with its labelled targets outlined. Raw samples have their own."""
    check_drawable(path := recording_at(path))
    raw = open_raw_file(path, options)
    if raw and cell is None:
        return draw_raw(figure, raw)
    capture = raw.capture if raw else open_capture(path, options)
    above, below = figure.subplots(2, sharex=True)
    powers, targets = range_time(capture), [span for span in capture.spans if span.label == "target"]
    with reading(path):
        alarms = objects_in(document_of(path)["global"], ALARMS) if capture.state_path else []
        alarms.sort(key=lambda alarm: not alarm["zone"])  # what a clip was kept for, a zone's alarms first
        if cell is None and alarms:
            cell = int(alarms[0]["cell"])
    if cell is None:
        cell = targets[0].cell if targets else int(np.nansum(powers.decibels, 1).argmax())
    draw(above, powers)
    draw(below, doppler_time(capture, cell))
    above.autoscale(False)
    for span in targets[:MOST_OUTLINES]:
        start_s, length_s = np.divide((span.first_pulse, span.pulse_count), capture.radar.pulses_per_s)
        above.broken_barh([(start_s, length_s)], (span.cell - 0.5, span.cell_count), fc="none", ec="red")
    if step_m := capture.radar.range_step_m:
        start_m = capture.radar.range_start_m or 0.0
        scales = (lambda cells: start_m + step_m * cells, lambda metres: (metres - start_m) / step_m)
        above.secondary_yaxis("right", functions=scales).set_ylabel("range (m)")
    with reading(path):
        for alarm in alarms:
            _mark(above, capture, alarm)


def _mark(axes: Any, capture: Capture, alarm: Fields) -> None:
    """A ring with the alarm's name and, where ranges are known, its zone and its track's course."""
    time_s, cell = float(alarm["time_s"]), int(alarm["cell"])
    if step_m := capture.radar.range_step_m:
        for edge_m in alarm["zone_m"] or ():
            axes.axhline((edge_m - (capture.radar.range_start_m or 0)) / step_m, color="red", linestyle="--")
        times_s = np.array(_seconds(capture))
        axes.plot(times_s, cell + (alarm["range_rate_m_s"] or 0) / step_m * (times_s - time_s), "w:")
    axes.plot(time_s, cell, "o", mfc="none", mec="red", ms=14, mew=2)
    name = ", ".join(filter(None, (alarm["zone"], f"track {alarm['track']}")))
    axes.annotate(name, (time_s, cell), (10, 10), color="white", parse_math=False, textcoords="offset points")


def _seconds(capture: Capture) -> tuple[float, float]:
    return capture.first_pulse / capture.radar.pulses_per_s, capture.stop_pulse / capture.radar.pulses_per_s


def _averaged(capture: Capture, cells: slice, length: int, power: Callable[[Array], Array]) -> Array:
    """(row, time) in decibels: `power`, (window, pulse, cell) -> (window, row), averaged by column."""
    span = capture.stop_pulse - capture.first_pulse
    width = min(MOST_COLUMNS, max(1, span // length))
    sums, counts = None, np.zeros(width)
    for first_pulse, windows in _windows(capture, cells, length):
        middles = first_pulse - capture.first_pulse + length * (np.arange(len(windows)) + 0.5)
        places = (middles * width / span).astype(int)
        columns, starts, sizes = np.unique(places, return_index=True, return_counts=True)
        powers = power(windows)
        sums = np.zeros((width, powers.shape[1]), np.float32) if sums is None else sums
        sums[columns] += np.add.reduceat(powers, starts)
        counts[columns] += sizes
    if sums is None:
        raise InputError(f"{capture.name}: it has no {length} pulses in a row to draw; give a longer capture")
    with np.errstate(all="ignore"):
        decibels = 10 * np.log10(sums.T / counts.astype(np.float32))
    sound = np.isfinite(decibels)
    return np.where(sound, decibels - (np.median(decibels[sound]) if sound.any() else 0), np.nan)


def _windows(capture: Capture, cells: slice, length: int) -> Iterator[tuple[int, Array]]:
    """Each block's first pulse and its whole windows (window, pulse, cell), less the receiver's offset."""
    step = length * max(1, 2**20 // (length * capture.cell_count))
    for block in progress(capture.blocks(step), "Drawing", capture.pulse_count, lambda block: len(block.iq)):
        if count := len(block.iq) // length:
            with np.errstate(all="ignore"):
                iq = np.array(block.iq[: count * length], np.float32, order="C")
                samples = iq.view(np.complex64)[..., 0]
                samples[~(np.abs(samples) < LARGEST_SAMPLE)] = np.nan
            if block.lost is not None:
                samples[block.lost[: len(samples)]] = np.nan
            means = samples.mean(0, np.complex128)
            means = means[np.isfinite(means)]  # the median over cells ignores land and moored targets
            offset = complex(np.median(means.real), np.median(means.imag)) if len(means) else 0
            yield block.first_pulse, (samples[:, cells] - offset).reshape(count, length, -1)
