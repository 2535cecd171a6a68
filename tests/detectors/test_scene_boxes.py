import numpy as np
import pytest
from scipy import ndimage

from edgerad import Examples, Scene, box_overlap
from edgerad_scenes import boxes
from edgerad_scenes.cfar import components
from edgerad_scenes.decision import ScoredBoxes


@pytest.mark.parametrize("count", [0, 1, 40, 600])
def test_merging_keeps_what_greedy_suppression_keeps(count, monkeypatch):
    monkeypatch.setattr(boxes, "PAIRS_AT_ONCE", 500)
    random = np.random.default_rng(count)
    corners = random.uniform(0, 90, (count, 2))
    scores = random.uniform(0.1, 1, count)
    given = np.c_[corners, corners + random.uniform(8, 40, (count, 2)), scores, np.zeros(count)]
    kept = []
    for box in given[np.argsort(-scores)]:
        if all(box_overlap(box, other) <= boxes.SAME_TARGET for other in kept):
            kept.append(box)
    assert boxes.merge_duplicates(given)[:, 4] == pytest.approx([box[4] for box in kept])


def test_like_boxes_are_averaged():
    merged = boxes.merge_duplicates(np.array([[0, 0, 20, 10, 0.8, 1], [2, 0, 22, 10, 0.4, 0]]))
    assert merged == pytest.approx(np.array([[102 / 256, 0, 20 + 102 / 256, 10, 0.8, 1]]))


@pytest.mark.parametrize("threshold", [-1, 0.3, 0.45, 0.8, 2])
def test_components_are_those_of_scipy(threshold):
    values = np.random.default_rng(0).random((60, 47))
    labels, _ = ndimage.label(values > threshold)
    expected = [
        (columns.start, rows.start, columns.stop, rows.stop, (labels == n).sum(), values[labels == n].max())
        for n, (rows, columns) in enumerate(ndimage.find_objects(labels), 1)
    ]
    assert sorted(map(tuple, np.column_stack(components(values, threshold)))) == sorted(expected)


def test_the_threshold_lies_between_false_boxes_and_true_ones():
    held_out = Examples(np.repeat([[0.5], [0.8]], 30, 0), np.repeat([0, 1], 30))
    assert ScoredBoxes().calibrate([held_out])["min_score"] == pytest.approx(0.58, abs=0.011)


def test_boxes_are_cut_to_the_scene_and_dropped_on_no_data():
    pixels = np.full((50, 100), -20.0)
    pixels[:, 60:] = 0
    decision = ScoredBoxes(min_score=0.5)
    decision.classes = ["ship"]
    given = np.array([[-5, 40, 9, 55, 0.9, 0], [58, 9, 80, 20, 0.9, 0], [9, 9, 20, 20, 0.3, 3]])
    columns = decision.decide(given, Scene.from_pixels(pixels).tile())
    assert [list(row) for row in zip(*columns.values(), strict=True)] == [
        [0, 40, 9, 50, 0.9, "ship", True],
        [9, 9, 20, 20, 0.3, "class 3", False],
    ]
