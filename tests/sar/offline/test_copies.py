import numpy as np
import pytest

from edgerad import Chip
from edgerad_sar.training.copies import Changes, copies
from edgerad_sar.training.decoys import decoys
from edgerad_sar.training.folds import aspect_deg, aspect_folds
from edgerad_sar.training.scenes import bare_grounds


@pytest.fixture
def scene():
    """A vehicle 30 pixels long in range, with 20 pixels of shadow, on even ground."""
    pixels = np.ones((96, 96), np.float32)
    pixels[40:70, 42:56], pixels[20:40, 42:56] = 30, 0
    return pixels


def copied(pixels, depression_deg=None, **changes):
    made = copies([Chip(pixels, depression_deg=depression_deg)] * 16, 2, Changes(**changes), 96, 17, 0)
    images = np.stack([chip.pixels for _, chips in made for chip in chips])
    ((_, (unchanged,)),) = copies([Chip(pixels)], 1, Changes(), 96, 17, 0)
    return images * pixels.max() / unchanged.pixels.max()


@pytest.mark.parametrize(("told_deg", "from_deg"), [(None, 17), (45, 45)])
def test_a_steeper_look_shortens_the_vehicle_in_range_alone(scene, told_deg, from_deg):
    near, far = (
        np.cos(np.pi / 4) / np.cos(np.radians(from_deg)),
        np.sin(np.radians(from_deg)) / np.sin(np.pi / 4),
    )
    wide = np.ones_like(scene)
    wide[44:52, 30:66] = 30
    lengths = [(copied(p, told_deg, depression=1, depressions_deg=(45, 45)) > 8) for p in (scene, wide)]
    assert lengths[0][:, :, 48].sum(1).mean() == pytest.approx(17 * near + 13 * far, abs=1)
    assert lengths[1].any(1).sum(1).mean() == pytest.approx(36, abs=2.5)


def test_a_steeper_look_shortens_the_shadow(scene):
    shadows = (copied(scene, depression=1, depressions_deg=(45, 45))[:, :, 46:52].mean(2) < 0.8).sum(1)
    assert shadows.mean() == pytest.approx(20 * np.sin(np.radians(17)) / np.sin(np.pi / 4), abs=2.5)


def test_new_ground_leaves_the_vehicle_and_its_shadow(scene):
    made = copied(scene, new_ground=1, made_ground=1)
    assert made[:, 46:64, 45:53].mean() == pytest.approx(30, rel=0.03)
    assert made[:, 25:35, 46:52].mean() < 0.4
    assert made[:, :, :20].std((1, 2)).min() > 0.2


def test_new_ground_tells_nothing_of_the_class(scene):
    chips = [Chip(np.where(scene == 1, level, scene)) for level in (0.5, 3)] * 8
    made = list(copies(chips, 20, Changes(new_ground=1), 96, 17, 0))
    levels = np.array([[np.median(chip.pixels) / chip.pixels.max() for chip in some] for _, some in made])
    assert levels.max() / levels.min() == pytest.approx(6, rel=0.2)
    assert levels[:, ::2].mean() == pytest.approx(levels[:, 1::2].mean(), rel=0.2)


@pytest.mark.parametrize("shape", [(64, 64), (55, 200), (96, 96), (129, 128), (300, 300)])
def test_ground_is_taken_from_the_chip_and_not_from_its_padding_or_vehicle(shape):
    pixels = np.random.default_rng(0).uniform(1, 2, shape)
    pixels[shape[0] // 2 - 12 :, shape[1] // 2 - 12 :][:24, :24] = 100
    (ground,) = bare_grounds([Chip(pixels)], 96, np.random.default_rng(0))
    assert ground.shape == (96, 96)
    assert ground.max() / ground.min() == pytest.approx(2, abs=0.02)
    assert np.mean(ground[1:] == ground[:-1]) < 0.01


def test_noise_has_the_asked_power(scene):
    assert np.mean(copied(scene, noise=1, noise_db=(0, 0)) ** 2) == pytest.approx(2 * np.mean(scene**2), 0.03)


@pytest.mark.parametrize(("angle_deg", "expected_deg"), [(0, 0), (30, 30), (-30, 30), (90, 90), (125, 55)])
def test_aspect_is_read_from_the_image(angle_deg, expected_deg):
    down, across = np.mgrid[-48:48, -48:48]
    turned = (down + 1j * across) * np.exp(-1j * np.radians(angle_deg))
    pixels = 1 + 20.0 * ((np.abs(turned.real) < 18) & (np.abs(turned.imag) < 6))
    assert aspect_deg([Chip(pixels)])[0] == pytest.approx(expected_deg, abs=4)


def test_folds_keep_neighbouring_aspects_together_and_every_class_in_training():
    angles, truth = np.random.default_rng(0).uniform(0, 90, 242), np.repeat([0, 1], [240, 2])
    folds = aspect_folds(angles, truth, 4)
    assert np.count_nonzero(np.diff(folds[np.argsort(angles[:240])])) == 11
    assert np.bincount(folds[:240]).tolist() == [60] * 4
    assert folds[240] != folds[241]


def test_a_copy_states_the_depression_that_it_is_seen_from(scene):
    changes = Changes(depression=1, depressions_deg=(40, 40), unstated=0.5)
    stated = [
        chip.depression_deg for _, some in copies([Chip(scene)] * 16, 2, changes, 96, 17, 0) for chip in some
    ]
    assert 8 < stated.count(None) < 24
    assert all(38 <= angle_deg <= 42 for angle_deg in filter(None, stated))


def test_no_decoy_is_a_vehicle_as_it_should_be(scene):
    made = [chip for _, some in decoys([Chip(scene)] * 16, 4, Changes(), 96, 17, 0) for chip in some]
    assert all(abs(np.log(chip.pixel_spacing_m / 0.2)) > 0.15 for chip in made if chip.pixel_spacing_m)
    unscaled = [chip.pixels for chip in made if not chip.pixel_spacing_m]
    assert 10 < len(unscaled) < 32
    assert all(
        pixels[24:36, 46:52].mean() > 0.5 * np.median(pixels) for pixels in unscaled
    )  # no shadow above
