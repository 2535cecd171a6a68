import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edgerad_sea.receiver import (
    dc_offset,
    median_over_cells,
    recent_mean,
    recent_sum,
    steady_echoes,
    window_means,
)


def test_the_median_leaves_out_what_is_not_valid():
    values = np.tile(np.float32([1, 2, 4, 100]), (3, 1))
    valid = np.array([[1, 1, 1, 1], [1, 1, 1, 0], [0, 0, 0, 0]], bool)
    np.testing.assert_array_equal(median_over_cells(values, valid), [3, 2, np.nan])
    np.testing.assert_array_equal(median_over_cells(values[:1], valid[:1]), [3])


def test_the_recent_mean_skips_gaps_and_forgets():
    values = np.float32([np.nan, 2, 4, np.nan, 1e30, 1, 1])[:, None]
    np.testing.assert_allclose(
        recent_mean(values, 2, {}, "key")[:, 0], [0, 2, 3, 4, 1e30, 5e29, 1], rtol=1e-6
    )


def test_the_offset_follows_a_change_in_the_receiver():
    windows = np.full((8, 16, 5), 3 - 2j, np.complex64)
    windows[4:] = 7j
    offsets = dc_offset(window_means(windows), np.ones((8, 5), bool), 3, {})
    np.testing.assert_allclose(offsets[[0, 3, 6, 7]], [3 - 2j, 3 - 2j, 7j, 7j], atol=1e-5)


@given(st.integers(1, 9), st.lists(st.integers(1, 39), unique=True))
def test_recent_sums_equal_the_direct_ones_however_they_are_batched(span, cuts):
    values, state = np.random.default_rng(0).integers(0, 99, (40, 3)), {}
    found = np.concatenate([recent_sum(part, span, state, "key") for part in np.split(values, sorted(cuts))])
    assert np.array_equal(found, [values[max(n + 1 - span, 0) : n + 1].sum(0) for n in range(40)])


def test_an_echo_is_fixed_if_it_keeps_its_phase_however_weak_or_strong():
    rng = np.random.default_rng(0)
    wandering = np.exp(2j * np.pi * rng.random(400))
    zero_hz = np.c_[1e-6 * (1 + 0.5 * wandering), 1e6 * wandering, 2j + wandering].astype(np.complex64)
    steady = steady_echoes(zero_hz, np.ones(zero_hz.shape, bool), 1, {})
    assert (steady.fixed[20:] == [True, False, True]).all()
    assert abs(steady.mean[-1, 2] - 2j) < 0.4
