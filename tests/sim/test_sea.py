"""The simulated sea against the figures measured on the IPIX records, and its promises as a stream."""

from dataclasses import replace

import numpy as np
import pytest

from edgerad_sim.sea import (
    CONDITIONS,
    Interference,
    Land,
    Rain,
    Receiver,
    Scene,
    Sea,
    SeaSimulator,
    Target,
    sea_capture,
)


def autocorrelation(values):
    spectrum = np.fft.fft(values - values.mean(0), 2 * len(values), axis=0)
    lags = np.fft.ifft((abs(spectrum) ** 2).mean(1))[: len(values)]
    return abs(lags) / abs(lags[0])


def doppler_spectrum(samples, length=256):
    windows = samples[: len(samples) // length * length].reshape(-1, length, samples.shape[1])
    power = abs(np.fft.fft(windows * np.hanning(length)[:, None].astype("f4"), axis=1)) ** 2
    return np.fft.fftfreq(length, 1e-3), power.mean((0, 2)) / (np.hanning(length) ** 2).sum()


def describe(counts):
    samples = counts - counts.mean()
    intensity = abs(samples) ** 2
    hz, spectrum = doppler_spectrum(samples)
    noise = np.quantile(spectrum, 0.1)
    clutter = np.maximum(spectrum - noise, 0)
    centre_hz = np.average(hz, weights=clutter)
    texture = intensity[: len(samples) // 100 * 100].reshape(-1, 100, samples.shape[1]).mean(1)
    level = np.log(texture)
    swell = (abs(np.fft.rfft(level - level.mean(0), axis=0)) ** 2).mean(1)
    return {
        "clutter_to_noise_db": 10 * np.log10(clutter.mean() / noise),
        "k_shape": 1 / ((intensity**2).mean() / intensity.mean() ** 2 / 2 - 1),
        "centre_hz": centre_hz,
        "width_hz": np.average((hz - centre_hz) ** 2, weights=clutter) ** 0.5,
        "speckle_ms": np.argmax(autocorrelation(samples[:16384]) < 1 / np.e),
        "texture_s": np.argmax(autocorrelation(texture) < 1 / np.e) / 10,
        "wave_period_s": 1 / np.average(np.fft.rfftfreq(len(level), 0.1), weights=swell**4),
    }


# Measured ranges, widened by the scatter of an estimate from one two-minute record.
HORIZONTAL = {
    "clutter_to_noise_db": (11, 24),
    "k_shape": (0.035, 0.16),
    "centre_hz": (-39, 61),
    "width_hz": (23, 36),
    "speckle_ms": (7, 11),
    "texture_s": (0.3, 1.9),
    "wave_period_s": (7.3, 9.9),
}
VERTICAL = {
    "clutter_to_noise_db": (29, 31),
    "k_shape": (1.3, 2.1),
    "centre_hz": (98, 108),
    "width_hz": (58, 70),
    "speckle_ms": (4, 8),
    "texture_s": (0.9, 1.5),
    "wave_period_s": (6.4, 7.4),
}
IDEAL = Receiver(noise_counts=100, offset_counts=0, phase_error_deg=0, gain_error_db=0, bits=16)
SILENT = Scene(Sea(clutter_to_noise_db=-60), cells=8, receiver=IDEAL)


def read(scene, pulses, seed=0):
    return SeaSimulator(scene, seed).read(pulses)


def power_db(samples, axis=None):
    return 10 * np.log10((abs(samples) ** 2).mean(axis))


def echo_of(target, scene, pulses):
    return read(replace(scene, targets=(target,)), pulses) - read(scene, pulses)


@pytest.mark.parametrize(
    ("name", "measured"),
    [("calm", HORIZONTAL), ("moderate", HORIZONTAL), ("rough", HORIZONTAL), ("high", VERTICAL)],
)
def test_clutter_has_the_measured_statistics(name, measured):
    figures = describe(read(replace(CONDITIONS[name], cells=16), 131072, seed=1))
    print(name, {key: round(float(value), 2) for key, value in figures.items()})
    assert {
        key: figures[key] for key, (low, high) in measured.items() if not low <= figures[key] <= high
    } == {}


def test_samples_do_not_depend_on_how_they_are_read():
    targets = (Target(3, 5), Target(1, 0, 40, start_s=0.7, end_s=4))
    scene = Scene(targets=targets, cells=20, land=Land(), rain=Rain(), interference=Interference())
    whole, simulator = read(scene, 9000), SeaSimulator(scene)
    cuts = np.diff([0, 0, *np.sort(np.random.default_rng(0).integers(0, 9000, 30)), 9000])
    assert np.array_equal(np.concatenate([simulator.read(count) for count in cuts]), whole)
    assert not np.array_equal(read(scene, 9000, seed=1), whole)
    capture = sea_capture(scene, 9)
    for first, stop in (5000, 5100), (100, 300), (300, 9000):
        assert np.array_equal(capture.read_rows(first, stop) @ [1, 1j], whole[first:stop])


@pytest.mark.parametrize(("prf_hz", "carrier_hz"), [(1000, 9.39e9), (400, 3e9), (8000, 35e9)])
def test_a_target_has_its_power_doppler_and_path(prf_hz, carrier_hz):
    scene = Scene(Sea(clutter_to_noise_db=10), (), 8, prf_hz, carrier_hz, range_step_m=5, receiver=IDEAL)
    target = Target(6, -3, range_rate_m_s=-3, sway_m_s=0, steady_share=1, fade_db=0)
    pulses = 8 * prf_hz
    echo = echo_of(target, scene, pulses)
    assert 10 * np.log10((abs(echo) ** 2).sum(1)) == pytest.approx(40 + 10 - 3, abs=0.2)
    doppler_hz = np.angle(np.vdot(echo[:-1], echo[1:])) / (2 * np.pi) * prf_hz
    assert doppler_hz == pytest.approx(2 * 3 * carrier_hz / 299_792_458, rel=1e-3)
    truth = replace(scene, targets=(target,)).truth(np.arange(pulses))[:, 0]
    assert (truth[0], truth[-1]) == (6, 1)
    assert (abs(echo).argmax(1) == truth).mean() > 0.99


def test_a_floating_target_snakes_and_fades_like_the_measured_one():
    echo = echo_of(Target(0, 0), Scene(Sea(clutter_to_noise_db=10), cells=1, receiver=IDEAL), 300_000)[:, 0]
    assert power_db(echo) == pytest.approx(50, abs=1)
    doppler_hz = np.angle((echo[1:] * echo[:-1].conj())[:-49].reshape(-1, 50).sum(1)) / (2 * np.pi) * 1000
    assert doppler_hz.std() == pytest.approx(14, abs=1.5)
    level_db = power_db(echo.reshape(-1, 100), 1)
    assert 12 < np.ptp(np.quantile(level_db, [0.01, 0.99])) / 2 < 17


def test_labels_agree_with_the_truth():
    targets = Target(2.2), Target(9, range_rate_m_s=-37, start_s=0.3), Target(4.5, start_s=1, end_s=2)
    for target in targets:
        scene = replace(SILENT, sea=Sea(clutter_to_noise_db=10), targets=(target,))
        labels = np.full((5000, 8), "", "U8")
        for span in scene.spans(5000):
            labels[span.first_pulse : span.first_pulse + span.pulse_count, span.cell] = span.label
        assert np.array_equal(labels == "target", scene.truth(np.arange(5000)) == np.arange(8))
        assert not echo_of(target, replace(scene, targets=()), 5000)[labels == ""].any()


def test_the_receiver_has_its_offset_imbalance_and_limits():
    counts = read(replace(SILENT, receiver=Receiver(40, 7 - 4j, 5, 0.5)), 50_000)
    assert counts.mean() == pytest.approx(7 - 4j, abs=0.2)
    assert np.degrees(
        np.arcsin(np.corrcoef(counts.real.ravel(), counts.imag.ravel())[0, 1])
    ) == pytest.approx(5, abs=0.3)
    assert 20 * np.log10(counts.imag.std() / counts.real.std()) == pytest.approx(0.5, abs=0.05)
    clipped = read(CONDITIONS["clipping"], 10_000).view(np.float32)
    assert (clipped.min(), clipped.max()) == (-128, 127)
    assert np.array_equal(clipped, clipped.round())


def test_land_and_rain_lie_in_their_cells_at_their_doppler():
    counts = read(replace(SILENT, land=Land(0.75, 1, 30), rain=Rain(0, 0.5, 15, -4)), 30_000)
    hz, rain = doppler_spectrum(counts[:, :4])
    assert hz[rain.argmax()] == pytest.approx(-250, rel=0.3)  # twice the gusts
    assert power_db(counts[:, 4:6]) == pytest.approx(40, abs=0.1)
    assert hz[doppler_spectrum(counts[:, 6:])[1].argmax()] == 0


def test_interference_strikes_single_pulses_across_a_pulse_length():
    struck = abs(read(replace(SILENT, cells=64, interference=Interference()), 20_000)) > 1000
    assert struck.sum(1).max() == 10
    assert struck.mean() == pytest.approx(1237.3e-6, rel=0.1)
    assert not (struck[1:] & struck[:-1]).any()


def test_power_falls_with_range_and_rises_with_time():
    even = Sea(40, texture_db=0, spike_share=0, falloff_exponent=3, rise_db=10, rise_s=1)
    counts = read(Scene(even, cells=8, range_start_m=15, receiver=replace(IDEAL, noise_counts=10)), 40_000)
    assert power_db(counts[1000:], 0) == pytest.approx(70 - 30 * np.log10(np.arange(1, 9)), abs=0.5)
    assert power_db(counts[:100] * np.arange(1, 9) ** 1.5) == pytest.approx(60.5, abs=1.5)
