"""A scene's time, its footprint, and where it shows things."""

import numpy as np
import pytest

from edgerad import ReadOptions, Scene, UsageError
from edgerad.images.data.earth import EQUATOR_RADIUS_M
from edgerad.images.scene_files.finding import with_options


def near(longitude, latitude):
    def locate(pixels):
        places = [longitude, latitude] + pixels * [4e-4, -1e-4]
        return (places + 180) % 360 - 180

    return locate


@pytest.mark.parametrize("corner", [(2, 51), (179, 78)])
def test_a_place_leads_back_to_its_pixel(corner):
    scene = Scene("s", (16_000, 25_000), None, locate=near(*corner))
    pixels = np.random.default_rng(0).uniform(-500, 16_500, (50, 2))
    assert scene.pixels_of(scene.locate(pixels)) == pytest.approx(pixels, abs=0.1)
    far = np.array([(corner[0] - 180, -corner[1]), (corner[0], 0), (np.nan, 0)])
    assert np.isnan(scene.pixels_of(far)).all()


def test_a_receding_ship_is_shown_back_along_the_track():
    radar = [[EQUATOR_RADIUS_M + 700e3, -500e3, 0], [0, 0, 7500]]  # to the west, flying north
    fields = {"locate": near(0, 0), "start_utc_s": 0.0, "orbit": lambda t: np.tile(radar, (len(t), 1, 1))}
    shifts_m = Scene("s", (9, 9), None, **fields).shifts_m(np.zeros((2, 2)), np.array([(8, 0), (0, 8)]))
    assert shifts_m == pytest.approx(np.array([(0, -8 * 500e3 / 7500), (0, 0)]))


def test_only_what_holds_data_was_searched():
    pixels = np.zeros((200, 300), np.uint8)
    pixels[64:, 96:] = 1
    searched = Scene.from_pixels(pixels).searched()
    places = np.array([(100, 70), (299, 199), (90, 70), (300, 70), (np.nan, 0)])
    assert searched.covers(places).tolist() == [True, True, False, False, False]
    ((edge,),) = searched.outlines()
    assert set(map(tuple, edge)) == {(96, 64), (300, 64), (300, 200), (96, 200)}


@pytest.mark.parametrize("time", ["2022-06-12T17:33:29", "20220612T173329Z", "2022-06-12 19:33:29+02:00"])
def test_a_given_time_is_in_utc(time):
    scene = with_options(Scene.from_pixels(np.ones((9, 9))), ReadOptions(time=time))
    assert scene.times_s(np.array([0, 8])).tolist() == [1655055209] * 2


@pytest.mark.parametrize("time", ["2022-06-12", "12/06/2022 17:33"])
def test_a_time_that_is_not_plain_is_refused(time):
    with pytest.raises(UsageError, match="give a date and a time"):
        ReadOptions(time=time)
