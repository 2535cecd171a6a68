import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from edgerad import Chip
from edgerad_sar.extractor import VehicleImage
from edgerad_sar.locating import locate, windows

pytestmark = pytest.mark.filterwarnings("error")


def image(pixels, **options):
    return VehicleImage(**options).extract([Chip(pixels)])[0]


def oblong(side=128, rows=8, columns=20):
    pixels = np.ones((side, side))
    pixels[side // 2 - rows // 2 :, side // 2 - columns // 2 :][:rows, :columns] = 25
    return pixels


@pytest.mark.parametrize("gain", [1e-200, 1e-3, 7, 1e200])
def test_gain_changes_nothing(unseen, gain):
    pixels = unseen[0][0].pixels.astype(float)
    np.testing.assert_allclose(image(pixels * gain), image(pixels), atol=1e-4)


@pytest.mark.parametrize("dtype", [np.uint16, np.int16, np.int64, np.float16, ">f4"])
def test_the_pixel_type_changes_nothing(unseen, dtype):
    pixels = unseen[0][0].pixels
    pixels = (255 * pixels / pixels.max()).astype(np.uint8)
    np.testing.assert_allclose(image(pixels.astype(dtype)), image(pixels), atol=1e-4)


@pytest.mark.parametrize("side", [54, 64, 96, 193, 1000])
def test_a_vehicle_keeps_its_size_in_a_chip_of_any_size(side):
    np.testing.assert_allclose(image(oblong(side)), image(oblong()), atol=0.06)


def test_a_chip_may_be_cropped_one_way_and_padded_the_other():
    np.testing.assert_allclose(image(oblong()[40:88]), image(oblong()), atol=1e-4)


def test_registration_undoes_a_shift(unseen):
    pixels = unseen[0][0].pixels
    moved = np.roll(pixels, (7, -8), (0, 1))
    assert np.corrcoef(image(moved), image(pixels))[0, 1] > 0.95
    assert np.corrcoef(image(moved, register=False), image(pixels, register=False))[0, 1] < 0.7


def test_the_vehicle_is_found_to_a_fraction_of_a_pixel():
    found = locate(np.sqrt(windows([Chip(np.roll(oblong(), (3, -5), (0, 1)))], 96)))
    np.testing.assert_allclose([found.row[0], found.column[0]], [50.5, 42.5], atol=0.6)


@pytest.mark.parametrize("sigma", [0, 1.5])
def test_without_registration_it_is_a_smoothed_crop(unseen, sigma):
    pixels = unseen[0][0].pixels
    options = {"samples": 32, "step_px": 1, "register": False, "shadow_side_px": 0, "smoothing_px": sigma}
    found = image(pixels, zero_mean=False, **options)
    expected = gaussian_filter(np.sqrt(pixels), sigma)[48:80, 48:80].ravel()
    assert np.corrcoef(found[found > 0], expected[found > 0])[0, 1] > 0.99999


def test_a_shadow_is_measured_against_the_ground_and_not_the_vehicle():
    faint = oblong()
    faint[36:56, 54:74] = 0
    strong = np.where(faint > 1, 100, faint)
    depths = [image(pixels, zero_mean=False).min() for pixels in (faint, strong)]
    assert depths == pytest.approx([-0.8, -0.8], abs=0.01)
    assert image(faint, shadow_weight=0, zero_mean=False).min() == 0


def test_dark_ground_beside_the_vehicle_counts_less_than_its_shadow():
    pixels = oblong()
    pixels[36:56, 34:46] = 0
    assert (
        image(pixels, zero_mean=False).min() > 0.6 * image(pixels, zero_mean=False, shadow_width_px=0).min()
    )


@pytest.mark.parametrize("value", [0, 1, 255, np.nan, np.inf])
def test_a_blank_chip_has_no_features(value):
    assert np.isnan(image(np.full((100, 100), value))).all()
    assert np.isfinite(image(np.full((100, 100), value), min_contrast=0)).all()


def test_a_pixel_that_is_not_finite_counts_as_dark():
    spoilt, dark = oblong(), oblong()
    spoilt[40, 60:62], dark[40, 60:62] = (np.nan, np.inf), 0
    np.testing.assert_array_equal(image(spoilt), image(dark))


def test_batching_changes_nothing(unseen):
    chips = [chip for chip, _ in unseen]
    np.testing.assert_array_equal(VehicleImage().extract(chips), [image(chip.pixels) for chip in chips])


@given(st.integers(1, 140), st.integers(1, 140), st.integers(0, 99))
def test_any_shape_gives_a_row_that_is_all_finite_or_all_missing(height, width, seed):
    row = image(np.random.default_rng(seed).pareto(1, (height, width)))
    assert row.shape == (48 * 48,)
    assert np.isfinite(row).all() or np.isnan(row).all()
