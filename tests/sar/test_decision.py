import numpy as np
import pytest
from scipy.special import softmax

from edgerad import Chip, Examples
from edgerad_sar.decision import OpenSet


def draw(count, seed):
    """Three classes' scores, whose true chances are softmax(4 * scores), and a likeness."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 0.6, (count, 3))
    truth = (4 * scores + rng.gumbel(size=scores.shape)).argmax(1)
    return np.c_[scores, rng.normal(1, 0.1, count)], truth


def calibrated(scores, truth, **options):
    decision = OpenSet(**options)
    decision.classes = ["a", "b", "c"]
    decision.calibration = decision.calibrate([Examples(scores, truth)])
    return decision


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_confidence_is_the_true_chance_on_any_scale(scale):
    (scores, truth), (fresh, _) = draw(3000, 0), draw(500, 1)
    found = calibrated(scores * scale, truth, unknown_share=0).decide(fresh * scale, [])["confidence"]
    assert np.abs(found - softmax(4 * fresh[:, :3], 1).max(1)).mean() < 0.015


def test_a_few_easy_chips_give_no_certainty():
    scores = np.eye(3)[[0, 1, 2, 0, 1, 2]]
    assert calibrated(scores, scores.argmax(1)).decide(scores, [])["confidence"] == pytest.approx(7 / 8, 0.01)


@pytest.mark.parametrize("columns", [3, 4])
def test_the_asked_share_is_called_unknown(columns):
    (scores, truth), (fresh, _) = draw(3000, 0), draw(3000, 1)
    found = calibrated(scores[:, :columns], truth, unknown_share=0.1).decide(fresh[:, :columns], [])
    unknown = np.equal(found["label"], None)
    assert unknown.mean() == pytest.approx(0.1, abs=0.02)
    assert (found["label"][~unknown] == found["best"][~unknown]).all()
    assert found["familiarity"][unknown].max() <= 0.1 <= found["familiarity"][~unknown].min()


def test_a_stranger_and_an_empty_chip_keep_a_best_class_but_no_confidence():
    found = calibrated(*draw(500, 0)).decide(np.array([[0, 5, 0, -1], [np.nan] * 4]), [])
    assert found["label"].tolist() == [None, None]
    assert found["best"].tolist() == ["b", "a"]
    assert found["confidence"] == pytest.approx(1 / 3)
    assert found["familiarity"].tolist() == [0, 0]


def test_the_closest_classes_are_listed_in_order():
    scores = np.array([[0.2, 0.0, 0.5, 1.0]])
    found = calibrated(*draw(500, 0), closest=9).decide(scores, [])
    assert [entry["label"] for entry in found["closest"][0]] == ["c", "a", "b"]
    assert found["closest"][0][0]["confidence"] == pytest.approx(found["confidence"][0], abs=1e-4)
    assert "closest" not in calibrated(*draw(500, 0)).decide(scores, [])


def test_a_chip_between_two_classes_gets_neither_label():
    scores, decision = (
        np.array([[0.5, 0.5, -1, 1.2], [1.5, 0, -1, 1.2]]),
        calibrated(*draw(500, 0), min_confidence=0.8),
    )
    assert decision.decide(scores, [])["label"].tolist() == [None, "a"]


def test_a_chip_from_an_untrained_depression_may_look_stranger_and_is_named_less_surely():
    chips = [Chip(np.ones((1, 1)), untrained_deg=angle_deg) for angle_deg in (0, 25, 0, 25)]
    scores = np.array([[1, 0, 0, likeness] for likeness in (0.6, 0.6, 1.2, 1.2)])
    found = calibrated(*draw(500, 0), angle_allowance=1).decide(scores, chips)
    assert found["label"].tolist() == [None, "a", "a", "a"]
    assert found["confidence"][3] < found["confidence"][2]
