import numpy as np
import pytest

from edgerad_sea.reference import reference_cells, relative_to_neighbours


@pytest.mark.parametrize("guards", [0, 1, 3, 20])
def test_references_are_distinct_other_cells(guards):
    for count in range(4, 50):
        for cell, references in enumerate(reference_cells(count, 16, guards).T):
            assert 3 <= len(references) == len(set(references) & set(range(count)) - {cell}) <= 16
            if count >= 2 * guards + 4:
                assert np.abs(references - cell).min() > guards


def test_the_references_slide_inwards_at_the_ends():
    table = reference_cells(20, 4, 1)
    assert [sorted(table[:, cell]) for cell in (0, 10, 19)] == [
        [2, 3, 4, 5],
        [7, 8, 12, 13],
        [14, 15, 16, 17],
    ]


def test_a_target_among_the_references_does_not_move_them():
    logs = np.zeros((1, 1, 12), np.float32)
    logs[..., 5] = 9
    found = relative_to_neighbours(logs, np.ones((1, 12), bool), reference_cells(12, 16, 1))
    np.testing.assert_array_equal(found, logs)


def test_too_few_valid_references_give_no_value():
    valid = np.array([[True] * 4, [True, True, True, False]])
    found = relative_to_neighbours(np.ones((1, 2, 4), np.float32), valid, reference_cells(4, 16, 1))
    np.testing.assert_array_equal(found[0], [[0] * 4, [np.nan] * 4])
