"""Scaling by the sea round each place, and the bundled network on crowds, fine pixels and empty sea."""

from dataclasses import replace

import numpy as np
import pytest

import edgerad
from edgerad import Scene, SeaLevel
from harbours import anchorage, found_once, picture

AMPLITUDES, BOXES = anchorage()
PHASES = np.exp(2j * np.pi * np.random.default_rng(0).random(AMPLITUDES.shape))
DECIBELS = 20 * np.log10(AMPLITUDES)
STORED = {
    "counts": (AMPLITUDES * 1000).round().astype(np.uint16),
    "amplitudes": AMPLITUDES * 30,
    "complex": (AMPLITUDES * 1e-4 * PHASES).astype(np.complex64),
    "power of a calm sea": 0.002 * AMPLITUDES**2,
    "power of a windy sea": 0.2 * AMPLITUDES**2,
    "power of counts": (40 * AMPLITUDES) ** 2,
    "decibels": (DECIBELS - 22).astype(">f8"),
    "decibels near 0": DECIBELS + 4,
    "decibels of counts": DECIBELS + 44,
}


def brightness(pixels, nodata=None, scale=None):
    return SeaLevel.of(pixels, nodata, scale).brightness(pixels)


def records(pixels, model="ships", everything=False, **fields):
    return list(edgerad.infer(model, Scene.from_pixels(pixels, **fields), everything=everything))


@pytest.mark.parametrize("kind", STORED)
def test_every_unit_gives_a_pixels_height_over_the_sea(kind):
    assert brightness(STORED[kind]) == pytest.approx(brightness(AMPLITUDES), abs=3e-3)
    median, high = np.log(np.percentile(AMPLITUDES[:20], [50, 84]))
    expected = np.minimum(20 / 255 * np.exp(0.36 * (np.log(AMPLITUDES) - median) / (high - median)), 1)
    assert np.median(abs(np.log(brightness(STORED[kind]) / expected))) < 0.15


def test_a_display_picture_is_taken_as_it_is():
    assert np.array_equal((brightness(picture(AMPLITUDES)) * 255).round(), picture(AMPLITUDES))


@pytest.mark.parametrize("width", [9, 50, 300])
@pytest.mark.parametrize(
    ("kind", "fill"), [("counts", 65535), ("power of a windy sea", -99), ("decibels", -99)]
)
def test_a_border_that_is_not_stated_hides_no_ship(kind, fill, width):
    bordered = np.pad(STORED[kind], [(0, 0), (width, 0)], constant_values=fill)
    assert found_once(records(bordered), BOXES + np.tile([width, 0], 2))


def test_hundredths_of_a_decibel_need_no_stated_scale():
    assert found_once(records((100 * (DECIBELS - 30)).astype(np.int16)), BOXES)


def test_a_bright_port_changes_nothing_far_from_it():
    sea = anchorage(640, 320)[0]
    port = 200 * np.random.default_rng(0).lognormal(size=sea.shape).astype(np.float32)
    assert np.array_equal(brightness(np.r_[sea, port])[:384], brightness(sea)[:384])


def test_a_drawing_without_speckle_shows_its_targets():
    assert found_once(records(np.where(AMPLITUDES > 4, 900, 60).astype(np.uint16)), BOXES)


def test_a_crowd_at_anchor_is_found():
    pixels, rows = np.sqrt(np.random.default_rng(0).gamma(4, size=(400, 400))), range(90, 300, 30)
    boxes = np.array([[left, top, left + 18, top + 4] for left in rows for top in rows])
    for left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] *= 12
    assert found_once(records(pixels), boxes)


@pytest.mark.parametrize("spacing_m", [(0.5, 0.5), (1, 3)])
def test_a_boat_and_a_tanker_of_a_fine_scene_are_one_record_each_in_its_own_pixels(spacing_m):
    boxes_m = np.array([[90, 120, 490, 180], [300, 450, 306, 470]])
    boxes = boxes_m / (spacing_m[::-1] * 2)
    pixels = np.random.default_rng(0).rayleigh(50, (int(600 / spacing_m[0]), int(600 / spacing_m[1])))
    for left, top, right, bottom in boxes.astype(int):
        down, across = ((2 * np.arange(n) + 1) / n - 1 for n in (bottom - top, right - left))
        pixels[top:bottom, left:right] *= 1 + 14 * (down[:, None] ** 4 + across**4 < 1.1)  # rounded ends
    found = records(pixels.astype(np.uint16), spacing_m=spacing_m)
    assert found_once(found, boxes)
    assert [record["length_m"] for record in found] == pytest.approx([400, 20], rel=0.2)
    assert records(pixels.astype(np.uint16), spacing_m=spacing_m, tile_side=64) == found


@pytest.mark.parametrize("looks", [1, 4.4])
def test_skipping_empty_sea_changes_no_record_even_of_faint_ships(looks):
    random = np.random.default_rng(0)
    power = random.gamma(looks, size=(1100, 1300)).astype(np.float32)
    for number, decibels in enumerate(np.arange(3, 19) + 4 * (looks == 1)):
        top, left = 250 * np.array(divmod(number, 4)) + random.integers(30, 120, 2)
        power[top : top + random.integers(2, 7), left : left + random.integers(6, 40)] *= 10 ** (
            decibels / 10
        )
    found = records(power)
    assert 6 < len(found) < 16
    assert found == records(power, edgerad.load_model("ships", skip_empty=False))


def test_the_network_sees_little_of_an_open_sea_which_is_read_once_from_top_to_bottom():
    pixels = np.tile(np.sqrt(np.random.default_rng(0).gamma(4.4, size=(500, 500))).astype(np.float32), (6, 4))
    pixels[1500:1506, 700:730] *= 10
    scene, tops = Scene.from_pixels(pixels, tile_side=1024), []
    scene = replace(scene, read=lambda rows, columns: tops.append(rows.start) or pixels[rows, columns])
    tiles = edgerad.Pipeline(edgerad.load_model("ships")).framer.cut([scene])
    assert sum(tile.pixels.size for tile in tiles) < 0.1 * pixels.size
    assert tops == sorted(tops)
