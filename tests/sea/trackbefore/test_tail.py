import numpy as np
import pytest

from edgerad_sea.trackbefore import tail

CHANCES = (0.01, 0.001, 0.0001)


def learned(tally, scale, rounds, rng):
    for _ in range(rounds):
        scores = rng.exponential(scale, (64, 1, 64))
        tail.learn(tally, scores, np.ones(scores.shape, bool), 8.0)


def test_before_any_score_the_levels_are_those_of_calibration_and_its_extrapolation():
    summary = tail.summarise(np.random.default_rng(0).exponential(0.5, 50_000))
    prior = tail.prior_steps(**summary)
    levels = tail.levels_passed_with(CHANCES, np.zeros((2, 1, len(prior))), prior)[:, 0]
    assert levels == pytest.approx(-0.5 * np.log(CHANCES), rel=0.05)


@pytest.mark.parametrize(("before", "after"), [(0.3, 0.6), (0.6, 0.3)])
def test_the_levels_leave_a_wrong_start_and_follow_a_change(before, after):
    rng = np.random.default_rng(0)
    prior = tail.prior_steps(**tail.summarise(rng.exponential(0.15, 5000)))
    tally = np.zeros((2, 1, len(prior)))
    for scale in before, after:
        learned(tally, scale, 450, rng)
        passed = np.exp(-tail.levels_passed_with(CHANCES, tally, prior)[:, 0] / scale)
        assert (np.abs(np.log2(passed / CHANCES)) < 1).all()


def test_scores_that_are_all_alike_give_a_usable_start():
    prior = tail.prior_steps(**tail.summarise(np.zeros(100)))
    assert np.isfinite(tail.levels_passed_with(CHANCES, np.zeros((2, 1, len(prior))), prior)).all()
