import numpy as np
import pytest

from edgerad import CLUTTER, TARGET, Examples, InputError
from edgerad_sea.threshold import Threshold


def calibrated(scores, pfa, truth=None):
    decision = Threshold(pfa=pfa)
    truth = np.full(scores.shape, CLUTTER) if truth is None else truth
    decision.calibration = decision.calibrate([Examples(scores[..., None], truth)])
    return decision


@pytest.mark.parametrize("pfa", [0.3, 0.01, 0.001, 1e-6])
def test_one_calibration_serves_every_rate(pfa):
    scores = np.random.default_rng(0).exponential(size=(10_000, 10))
    assert calibrated(scores, pfa).level == pytest.approx(-np.log(pfa), rel=0.08)


def test_the_rate_holds_in_the_roughest_stretch():
    scores = np.random.default_rng(0).exponential(size=(3000, 10))
    scores[2000:] *= 2
    assert np.mean(scores[2000:] > calibrated(scores, 0.01).level) == pytest.approx(0.01, rel=0.1)


def test_targets_and_faults_do_not_set_the_threshold():
    scores, truth = np.random.default_rng(0).random((1000, 4)), np.full((1000, 4), CLUTTER)
    scores[:, 0], truth[:, 0], scores[:, 1] = 50, TARGET, np.nan
    assert 0.97 < calibrated(scores, 0.01, truth).level < 1


def test_equal_scores_are_not_detections():
    scores = (np.random.default_rng(0).random((1000, 4)) < 0.2).astype(np.float32)
    assert not calibrated(scores, 0.01).decide(scores[..., None], None)["detected"].any()


def test_too_little_clutter_is_refused():
    with pytest.raises(InputError, match="only 40 windows of clutter"):
        calibrated(np.zeros((10, 4)), 0.01)
