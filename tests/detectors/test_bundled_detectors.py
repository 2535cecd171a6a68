import numpy as np
import pytest

import edgerad
from edgerad import Scene
from harbours import anchorage, found_once, picture

pytestmark = pytest.mark.parametrize("model", ["ships", "cfar"])


def records(model, pixels, everything=False, **fields):
    return list(edgerad.infer(model, Scene.from_pixels(pixels, **fields), everything=everything))


@pytest.mark.parametrize(
    "store",
    [picture, lambda a: (a * 90).astype(np.uint16), lambda a: a * 1j, lambda a: 20 * np.log10(a) - 22],
    ids=["picture", "counts", "complex", "decibels"],
)
def test_each_ship_is_one_record_beside_a_border_of_no_data(model, store, cli, tmp_path):
    amplitudes, boxes = anchorage()
    np.save(tmp_path / "scene.npy", np.pad(store(amplitudes), [(0, 70), (0, 90)]))
    assert found_once(cli("infer", model, tmp_path / "scene.npy", "--format", "jsonl").records, boxes)


def test_a_sidelobe_cross_is_no_further_ship(model):
    amplitudes, boxes = anchorage(spacing=150)
    for left, top, right, bottom in boxes.astype(int):
        row, column = (top + bottom) // 2, (left + right) // 2
        amplitudes[row] += 90 / (1 + abs(np.arange(amplitudes.shape[1]) - column))
        amplitudes[:, column] += 90 / (1 + abs(np.arange(amplitudes.shape[0]) - row))
    assert found_once(records(model, amplitudes), boxes)


@pytest.mark.parametrize("shape", [(1, 1), (7, 300), (400, 400)])
@pytest.mark.parametrize("looks", [1, 8])
def test_an_empty_sea_gives_nothing(model, shape, looks):
    assert not records(model, 50 * np.sqrt(np.random.default_rng(0).gamma(looks, 1, shape)))


def test_the_tile_size_changes_no_record(model):
    amplitudes, boxes = anchorage(750, 900, spacing=61)
    whole = records(model, amplitudes, everything=True)
    assert len(whole) >= len(boxes)
    assert records(model, amplitudes, everything=True, tile_side=256) == whole
