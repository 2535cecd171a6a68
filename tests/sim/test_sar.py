"""Simulated chips have the geometry and statistics of real ones, and classes that can be learned."""

import numpy as np
import pytest

from edgerad_sim.sar import VEHICLES, Sensor, image, sar_chips


def mean_power(label, aspect_deg, sensor, looks=24):
    rng = np.random.default_rng(0)
    return np.mean([image(label, aspect_deg, sensor, rng).pixels ** 2 for _ in range(looks)], axis=0)


def test_a_seed_fixes_the_chips_and_aspects_cover_the_circle():
    looks, again, other = (sar_chips(8, seed, Sensor(size=64), ["tank"]) for seed in (1, 1, 2))
    assert all(np.array_equal(a.chip.pixels, b.chip.pixels) for a, b in zip(looks, again, strict=True))
    assert not np.array_equal(looks[0].chip.pixels, other[0].chip.pixels)
    assert np.diff(sorted(look.aspect_deg for look in looks)).max() < 60
    assert looks[0].chip.pixels.shape == (64, 64)


def test_bare_ground_is_nearly_rayleigh_speckle():
    pixels = sar_chips(1, labels=["ground"])[0].chip.pixels
    assert pixels.std() / pixels.mean() == pytest.approx(np.sqrt(4 / np.pi - 1), abs=0.04)


@pytest.mark.parametrize("depression_deg", [17, 30, 45])
def test_the_shadow_points_up_and_shortens_with_depression(depression_deg):
    column = mean_power("carrier", 90, Sensor(depression_deg))[:, 52:60].mean(1)
    far_edge_m = (63.5 - np.flatnonzero(column < 0.5)[0]) * 0.2
    depression = np.radians(depression_deg)
    assert far_edge_m == pytest.approx((2.8 / 2 + 1.8 / np.tan(depression)) * np.cos(depression), abs=0.4)


def test_aspect_turns_the_vehicle_clockwise():
    rows, columns = np.nonzero(mean_power("carrier", 45, Sensor()) > 4)
    assert np.corrcoef(rows, columns)[0, 1] < -0.5


def test_a_nearest_neighbour_tells_the_classes_apart_but_not_by_their_background():
    train, test = sar_chips(50, 0, Sensor(17, 96)), sar_chips(10, 1, Sensor(15, 96))

    def rate(crop):
        known, asked = (
            np.array(
                [np.log(look.chip.pixels.reshape(24, 4, 24, 4).mean((1, 3))[crop]).ravel() for look in looks]
            )
            for looks in (train, test)
        )
        nearest = ((known**2).sum(1) - 2 * asked @ known.T).argmin(1)
        return np.mean([train[index].label == look.label for index, look in zip(nearest, test, strict=True)])

    assert rate(np.s_[:18, 4:20]) > 0.85
    assert rate(np.s_[-3:, :]) < 2 / len(VEHICLES)
