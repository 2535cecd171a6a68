"""Each feature against its formula, written directly and in double precision."""

import numpy as np
import pytest
from scipy.stats import entropy

import toys
from edgerad import Windows
from edgerad_sea.paper.entropy import sliding_entropy
from edgerad_sea.paper.extractor import SixFeatures
from edgerad_sea.receiver import dc_offset, window_means
from edgerad_sea.tiles import OFFSET_SPAN_WINDOWS, OFFSET_STRIDE


def windows_of(iq, length=128, hop=128, faults=None):
    count = (len(iq) - length) // hop + 1
    shape = count, iq.shape[1]
    faults = np.zeros(shape, np.uint8) if faults is None else faults
    return Windows(toys.RADAR, 0, length, hop, faults, np.zeros(shape), iq[: (count - 1) * hop + length])


def sliding_entropies(values, width, step):
    starts = range(step - width, len(values), step)
    return np.array([entropy(values[max(start, 0) : start + width], base=2) for start in starts])


def direct_features(pulses, width, step, taper, as_printed=False):
    """(pulse, cell) -> (cell, feature), for few enough cells that all beyond the guards are references."""
    length, cells = pulses.shape
    found = np.empty((cells, 6))
    for cell, series in enumerate(pulses.T):
        amplitude = np.abs(series)
        spectrum = np.abs(np.fft.fft(series * taper))
        peak = spectrum.argmax()
        around = [k for k in range(-length // 2, length // 2) if 5 <= abs(k) * 1000 / length <= 25]
        found[cell] = [
            amplitude.mean(),
            amplitude.max() / np.delete(amplitude, amplitude.argmax()).mean(),
            sliding_entropies(amplitude, width, step).mean(),
            spectrum[peak] / spectrum[(peak + np.array(around)) % length].mean(),
            entropy(spectrum),
            sliding_entropies(spectrum**2, width, step).var(),
        ]
    logs = np.log(found)
    for cell in range(cells):
        others = sorted((c for c in range(cells) if abs(c - cell) > 1), key=lambda c: (abs(c - cell), c))
        if as_printed:
            logs[cell] = found[cell]
            logs[cell, [0, 3, 4]] /= found[others[: cells - 3]][:, [0, 3, 4]].mean(axis=0)
            continue
        references = np.sort(np.log(found[others[: cells - 3]][:, [0, 3, 4]]), axis=0)
        logs[cell, [0, 3, 4]] -= references[1:-1].mean(axis=0)
    return logs


@pytest.mark.parametrize(
    ("length", "width", "step", "used_step", "taper"),
    [(128, 16, 1, 1, "none"), (512, 16, 1, 1, "none"), (128, 32, 8, 8, "hann"), (100, 16, 8, 4, "hann")],
)
def test_every_feature_follows_its_formula(length, width, step, used_step, taper):
    frames = windows_of(toys.noise(length, cells=8, target=3), length)
    pulses = frames.cut(frames.samples)
    offset = dc_offset(window_means(pulses[:, ::OFFSET_STRIDE]), frames.valid, OFFSET_SPAN_WINDOWS, {})
    weights = np.hanning(length + 2)[1:-1] if taper == "hann" else 1
    expected = direct_features(pulses[0].astype(complex) - offset, width, used_step, weights)
    found = SixFeatures(entropy_width=width, entropy_step=step, taper=taper).extract(frames)
    np.testing.assert_allclose(found[0], expected, atol=2e-4)


def test_as_printed_the_features_are_plain_ratios_with_every_sliding_entropy():
    frames = windows_of(toys.noise(128, cells=8, target=3))
    pulses = frames.cut(frames.samples)
    offset = dc_offset(window_means(pulses[:, ::OFFSET_STRIDE]), frames.valid, OFFSET_SPAN_WINDOWS, {})
    expected = direct_features(pulses[0].astype(complex) - offset, 16, 1, 1, as_printed=True)
    found = SixFeatures(as_printed=True, entropy_step=2, time_entropy_step=4).extract(frames)
    np.testing.assert_allclose(found[0], expected, rtol=2e-4)


@pytest.mark.parametrize(("length", "width"), [(128, 8), (17, 64)])
def test_the_sliding_entropy_overhangs_both_ends(length, width):
    for values in np.random.default_rng(0).exponential(size=(2, length)):
        column = values.astype(np.float32)[:, None]
        found = sliding_entropy(column, np.log2(column), width, step=1)[:, 0]
        assert len(found) == length + width - 1
        np.testing.assert_allclose(found, sliding_entropies(values, width, 1), atol=1.3e-4)  # log2's


@pytest.mark.parametrize(("gain", "offset"), [(1e-9, 0), (1e9, -3e11), (1, 20_000), (0.01, -1)])
def test_gain_and_offset_change_nothing(gain, offset):
    iq = toys.noise(1024, target=2)
    changed = (iq * float(gain) + offset).astype(np.float32)
    expected = SixFeatures().extract(windows_of(iq))
    np.testing.assert_allclose(SixFeatures().extract(windows_of(changed)), expected, atol=5e-3)


@pytest.mark.parametrize(
    ("cells", "length", "hop"), [(4, 16, 16), (14, 128, 128), (14, 127, 50), (256, 512, 128), (1001, 128, 64)]
)
def test_batching_changes_no_bit(cells, length, hop):
    frames = windows_of(toys.noise(length + 8 * hop, cells, target=1), length, hop)
    whole, extractor = SixFeatures().extract(frames), SixFeatures()
    parts = [extractor.extract(frames.part(*span)) for span in ((0, 1), (1, 3), (3, 4), (4, 9))]
    assert np.isfinite(whole).all()
    np.testing.assert_array_equal(np.concatenate(parts), whole)


def test_a_faulty_cell_reaches_no_other():
    iq, faults = toys.noise(512, cells=10), np.zeros((4, 10), np.uint8)
    faults[:, 4] = 1
    broken = iq.copy()
    broken[:, 4] = 30_000
    found, expected = (SixFeatures().extract(windows_of(x, faults=faults)) for x in (broken, iq))
    np.testing.assert_array_equal(np.delete(found, 4, axis=1), np.delete(expected, 4, axis=1))


def test_a_target_at_zero_doppler_is_not_taken_for_the_offset():
    iq = toys.noise(2048, cells=8)
    iq[:, 3] += 50
    features = SixFeatures().extract(windows_of(iq))
    for feature in (0, 3):  # RAA and RDPH
        assert features[:, 3, feature].min() > np.delete(features, 3, axis=1)[..., feature].max()
