"""Small raw captures, from direct formulas and from the simulator, for the tests of front-ends."""

import json
from functools import cache

import numpy as np

import edgerad
from edgerad_sim.raw.kinds import named_front_end

LIGHT_M_S = 299_792_458
FMCW = {
    "waveform": "fmcw",
    "carrier_hz": 10e9,
    "prf_hz": 1000,
    "sample_rate_hz": 128_000,
    "samples_per_pulse": 128,
    "bandwidth_hz": LIGHT_M_S / 20,  # 10 m to a bin
    "duration_s": 1e-3,
}
CHIRP = FMCW | {"waveform": "chirp", "sample_rate_hz": LIGHT_M_S / 20, "samples_per_pulse": 256}
CHIRP |= {
    "axes": ["pulse", "sample"],
    "bandwidth_hz": 0.8 * LIGHT_M_S / 20,
    "duration_s": 50 * 20 / LIGHT_M_S,
}


def describe(folder, keys=FMCW, **changes):
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in (keys | changes).items() if value is not None]
    (folder / "radar.toml").write_text("".join(lines))
    return folder / "radar.toml"


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(size=(*shape, 2)).view(complex)[..., 0]


def beats(range_m, speed_m_s=0.0, pulses=256):
    """The FMCW samples of a point, for the radar FMCW."""
    moved_m = speed_m_s * np.arange(pulses)[:, None] / 1000
    return np.exp(2j * np.pi * (range_m / 10 * np.arange(128) / 128 + 2 * moved_m * 10e9 / LIGHT_M_S))


def chirps(range_m, speed_m_s=0.0, pulses=256):
    """The samples of a point, for the radar CHIRP."""
    time = np.arange(256) - range_m / 10
    moved_m = speed_m_s * np.arange(pulses)[:, None] / 1000
    echo = np.exp(1j * np.pi * 0.8 / 50 * (time - 25) ** 2) * (time >= 0) * (time < 50)
    return echo * np.exp(-4j * np.pi * moved_m * 10e9 / LIGHT_M_S)


def fmcw_scene(pulses=512):
    return 300 * beats(6, 0, pulses) + 20 * beats(403, 3, pulses) + noise((pulses, 128))


def opened(path, radar, **options):
    return edgerad.open_capture(path, edgerad.ReadOptions(radar_file=radar, **options))


def cells_of(capture):
    return np.concatenate([block.iq for block in capture.blocks()]).view(np.complex64)[..., 0]


def compressed(folder, samples, keys=FMCW, **changes):
    """The ranges and the complex cells that a file of these samples gives."""
    np.save(folder / "samples.npy", samples)
    capture = opened(folder / "samples.npy", describe(folder, keys, **changes))
    return capture.radar.range_m(np.arange(capture.cell_count)), cells_of(capture)


def strongest(capture):
    """The range and the speed of the strongest line in the first 128 pulses."""
    spectra = np.abs(np.fft.fft(cells_of(capture.between(0, capture.first_pulse + 128)), axis=0))
    line, cell = np.unravel_index(spectra.argmax(), spectra.shape)
    radar = capture.radar
    return radar.range_m(cell), -np.fft.fftfreq(128, 1 / radar.prf_hz)[line] * radar.wavelength_m / 2


@cache
def front_end(kind):
    """With a strong boat in cell 10, which recedes at 2 m/s."""
    return named_front_end(kind, targets=["10,20,2"], cells=24)
