import numpy as np
import pytest

import edgerad
from edgerad_scenes.scaling import Scaling
from harbours import anchorage, picture

AMPLITUDES = anchorage()[0]
PHASES = np.exp(2j * np.pi * np.random.default_rng(0).random(AMPLITUDES.shape))
STORED = {
    "counts": (AMPLITUDES * 400).round().astype(np.uint16),
    "signed counts": (AMPLITUDES * 400).round().astype(np.int16),
    "amplitudes": AMPLITUDES * 30,
    "calibrated amplitudes": AMPLITUDES * 0.1,
    "complex": (AMPLITUDES * 1e-4 * PHASES).astype(np.complex64),
    "calibrated power": (AMPLITUDES * 0.1) ** 2,
    "decibels": 20 * np.log10(AMPLITUDES.astype(float)) - 22,
    "decibels of counts": 20 * np.log10(AMPLITUDES * 150),
    "big-endian decibels": (20 * np.log10(AMPLITUDES) - 22).astype(">f4"),
}


def brightness(pixels, nodata=None, scale=None):
    return Scaling.of(pixels.ravel(), nodata, scale).brightness(pixels)


@pytest.mark.parametrize("kind", STORED)
def test_every_unit_gives_the_same_brightness(kind):
    white = max(12 * np.percentile(AMPLITUDES, 25), np.percentile(AMPLITUDES, 99))
    assert brightness(STORED[kind]) == pytest.approx(np.minimum(AMPLITUDES / white, 1), abs=2e-3)


@pytest.mark.parametrize(("scale", "exponent"), [("power", 2), ("quarter-power", 0.5)])
def test_a_stated_scale_is_believed(scale, exponent):
    stored = (AMPLITUDES * 100) ** exponent
    assert brightness(stored, scale=scale) == pytest.approx(brightness(AMPLITUDES), abs=1e-4)


def test_a_display_picture_is_taken_as_it_is():
    assert np.array_equal((brightness(picture(AMPLITUDES)) * 255).round(), picture(AMPLITUDES))


def test_an_empty_sea_stays_dark():
    assert brightness(AMPLITUDES[:20] * 30).max() < 0.3


@pytest.mark.parametrize(
    ("kind", "fill", "stated"),
    [
        ("decibels", 0, None),
        ("decibels", np.nan, None),
        ("decibels", -np.inf, None),
        ("decibels", -99, -99),
        ("amplitudes", -9999, None),
        ("calibrated power", -3.4e38, None),
        ("complex", np.nan, None),
        ("counts", 0, None),
        ("counts", 65535, 65535),
        ("signed counts", -32768, None),
    ],
)
def test_no_data_is_black_and_changes_nothing_else(kind, fill, stated):
    bordered = np.concatenate([STORED[kind], np.full_like(STORED[kind], fill)])
    inside, border = np.split(brightness(bordered, stated), 2)
    assert np.array_equal(inside, brightness(STORED[kind]))
    assert not border.any()


def test_a_clipped_scene_keeps_its_makers_white():
    clipped = np.minimum(AMPLITUDES, 5)
    assert brightness(20 * np.log10(clipped) - 30) == pytest.approx(clipped / 5, abs=1e-4)


def test_a_dark_picture_in_another_type_is_still_that_picture():
    dark = picture(AMPLITUDES**3 / 10)
    assert brightness(dark.astype(np.uint16) * 257) == pytest.approx(dark / 255, abs=1e-6)


@pytest.mark.parametrize("gain", [1e-3, 0.1, 1e3])
@pytest.mark.parametrize(("scale", "exponent"), [("magnitude", 1), ("power", 2)])
def test_one_look_has_one_scale_for_chips_and_scenes(scale, exponent, gain):
    pixels = gain * np.random.default_rng(0).rayleigh(size=(512, 512)) ** exponent
    assert Scaling.of(pixels.ravel(), None, None).scale == edgerad.likely_scales(pixels)[-1] == scale
