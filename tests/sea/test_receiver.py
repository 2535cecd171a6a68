import numpy as np

from edgerad_sea.receiver import dc_offset, median_over_cells, recent_mean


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
    offsets = dc_offset(windows, np.ones((8, 5), bool), 3, {})
    np.testing.assert_allclose(offsets[[0, 3, 6, 7]], [3 - 2j, 3 - 2j, 7j, 7j], atol=1e-5)
