import numpy as np
import pytest

from edgerad import Chip, UsageError
from edgerad_sklearn.pixels import Pixels

IMAGE = np.arange(1, 49, dtype=np.uint8).reshape(6, 8)
MIDDLE = IMAGE[1:5, 2:6].astype(float)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, MIDDLE / MIDDLE.max()),
        ({"scaling": "none", "divisor": 255}, MIDDLE / 255),
        ({"scaling": "min-max"}, (MIDDLE - MIDDLE.min()) / np.ptp(MIDDLE)),
        ({"scaling": "standard"}, (MIDDLE - MIDDLE.mean()) / MIDDLE.std()),
        ({"scaling": "none", "side": 8}, np.pad(IMAGE, [(1, 1), (0, 0)])),
        ({"scaling": "none", "channels": 2, "mean": (1, 2), "std": (2,)}, [(MIDDLE - 1) / 2, MIDDLE / 2 - 1]),
        ({"scaling": "none", "channels": 3, "channels_last": True}, MIDDLE.repeat(3)),
    ],
)
def test_each_usual_preparation(options, expected):
    (found,) = Pixels(**{"side": 4} | options).extract([Chip(IMAGE)])
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, np.ravel(expected), atol=1e-6)


def test_chips_of_any_size_are_resized_and_a_blank_one_is_not_scored():
    large = Chip(np.kron([[1.0, 0], [0, 0]], np.ones((20, 30))))
    found, blank = Pixels(side=4, fit="resize").extract([large, Chip(0 * IMAGE)]).reshape(2, 4, 4)
    np.testing.assert_array_equal(found.round(), np.kron([[1, 0], [0, 0]], np.ones((2, 2))))
    assert np.isnan(blank).all()


def test_a_mean_for_channels_that_are_not_there_is_refused():
    with pytest.raises(UsageError, match="mean and std"):
        Pixels(mean=(0.5, 0.5, 0.5))
