"""The pictures of raw samples by which a radar is set up: one pulse, the range profile, range and Doppler."""

import textwrap
from typing import Any

import numpy as np

from edgerad.core import Array
from edgerad.pulses.data.capture import Capture
from edgerad.pulses.raw.captures import RawCapture

_DWELL_S, _SHORTEST_DWELL, _LONGEST_DWELL = 0.128, 16, 1024  # a dwell's time, and its limits in pulses
_MOST_DWELLS, _MOST_SAMPLES = 16, 2**22  # that are averaged, from the middle of the capture
_SHOWN_DB = 70  # the top of the colour scale, above the median


def draw_raw(figure: Any, raw: RawCapture) -> None:
    capture, radar = raw.capture, raw.capture.radar
    figure.set_size_inches(11, 9)
    stored, profile, doppler = figure.subplots(3, height_ratios=(2, 2, 4))
    stored.plot(raw.example, linewidth=0.6)
    stored.set(
        title="One pulse, as it is stored", xlabel="value", ylabel="counts", xlim=(0, len(raw.example))
    )
    dwells, ranges_m = _dwells(capture), radar.range_m(np.arange(capture.cell_count))
    for name, echoes in ("all echoes", dwells), ("moving echoes", dwells - dwells.mean(1, keepdims=True)):
        profile.plot(ranges_m, _decibels((np.abs(echoes) ** 2).mean((0, 1))), label=name, linewidth=1)
    edges_m = tuple(radar.range_m(np.array([-0.5, capture.cell_count - 0.5])))
    profile.set(title="Range profile", xlabel="range (m)", ylabel="dB", xlim=edges_m)
    profile.legend()
    length = dwells.shape[1]
    spectra = np.fft.fft(dwells * np.hanning(length + 2)[1:-1, None], axis=1)
    decibels = _decibels(np.fft.fftshift((np.abs(spectra) ** 2).mean(0), 0))
    decibels -= np.median(decibels)
    lowest_hz = -(length // 2 + 0.5) * radar.prf_hz / length
    scale, label = (
        (-radar.wavelength_m / 2, "range rate (m/s)") if radar.wavelength_m else (1, "Doppler (Hz)")
    )
    extent = (*edges_m, scale * lowest_hz, scale * (lowest_hz + radar.prf_hz))
    top = min(max(decibels.max(), 10), _SHOWN_DB)
    image = doppler.imshow(decibels, origin="lower", aspect="auto", extent=extent, vmin=-3, vmax=top)
    doppler.set(title="Range and Doppler", xlabel="range (m)", ylabel=label, ylim=sorted(extent[2:]))
    figure.colorbar(image, ax=doppler, label="dB above the median")
    if raw.findings:
        lines = (textwrap.fill(finding.text, 140) for finding in raw.findings)
        figure.suptitle("\n".join(lines), color="firebrick", fontsize=9, parse_math=False)


def _dwells(capture: Capture) -> Array:
    """Complex (dwell, pulse, cell). A dwell of a radar that sends bursts is one burst."""
    radar, segment = capture.radar, max(capture.segments, key=lambda segment: segment.pulse_count)
    length = radar.burst_pulses or int(np.clip(_DWELL_S * radar.prf_hz, _SHORTEST_DWELL, _LONGEST_DWELL))
    skipped = -segment.first_pulse % length if radar.burst_pulses else 0
    if (whole := (segment.pulse_count - skipped) // length) < 1:
        skipped, whole, length = 0, 1, segment.pulse_count
    count = int(np.clip(_MOST_SAMPLES // (length * capture.cell_count), 1, min(whole, _MOST_DWELLS)))
    first = segment.first_row + skipped + (whole - count) // 2 * length
    iq = capture.read_rows(first, first + count * length).astype(np.float64)
    return np.nan_to_num(iq, posinf=0, neginf=0).view(np.complex128).reshape(count, length, -1)


def _decibels(power: Array) -> Array:
    return 10 * np.log10(power + 1e-12 * power.max() + 1e-300)
