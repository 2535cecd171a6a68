"""A number whose unit or meaning is in doubt is never used without a word."""

import numpy as np
import pytest
from scipy.io import savemat

import edgerad
import saved
from edgerad import ReadOptions

Z = np.random.default_rng(0).normal(size=(600, 4, 2)) @ [1, 1j]
KM = 1.2 + 0.015 * np.arange(4)


def geometry(path, **options):
    radar = edgerad.open_capture(path, ReadOptions(**options)).radar
    return radar.range_start_m, radar.range_step_m


def samples(path, **options):
    return saved.complex_of(saved.samples_of(edgerad.open_capture(path, ReadOptions(1000, **options))))


def test_ranges_that_may_be_in_km_or_only_count_the_cells(tmp_path, refusal):
    savemat(path := tmp_path / "a.mat", {"z": Z, "prf": 1000, "range": KM})
    assert refusal(path).endswith("may be in km, for 15 m, or be in m; give --range-step M")
    assert geometry(path, range_step_m=15) == pytest.approx((1200, 15))
    assert geometry(path, range_step_m=0.015) == pytest.approx((1.2, 0.015))
    for name, ranges in ("range_km", KM), ("range_m", 1000 * KM), ("Range", 1000 * KM):
        savemat(path, {"z": Z, "prf": 1000, name: ranges})
        assert geometry(path) == pytest.approx((1200, 15))
    savemat(path, {"z": Z, "prf": 1000, "range": np.arange(1, 5)})
    assert "may only number the cells" in refusal(path)
    assert geometry(path, range_start_m=300, range_step_m=30) == (300, 30)


def test_a_prf_in_khz_and_a_carrier_in_ghz(tmp_path, refusal, caplog):
    np.savez(path := tmp_path / "a.npz", z=Z, prf=2.5, carrier_hz=9.39)
    assert refusal(path).endswith("give --prf 2500 or 2.5")
    assert edgerad.open_capture(path, ReadOptions(2500)).radar == edgerad.Radar(2500)
    assert "give --carrier" in caplog.text
    assert edgerad.open_capture(path, ReadOptions(2500, 9.39e9)).radar == edgerad.Radar(2500, 9.39e9)


POLAR = {
    "radians": lambda z: [abs(z), np.angle(z)],
    "positive": lambda z: [abs(z), np.angle(z) % (2 * np.pi)],
    "degrees": lambda z: [abs(z), np.angle(z, deg=True)],
    "unwrapped": lambda z: [abs(z), np.unwrap(np.angle(z), axis=0)],
    "phase first": lambda z: [np.angle(z), abs(z)],
}


@pytest.mark.parametrize("form", POLAR)
@pytest.mark.parametrize("name", ["last.npy", "first.npy", "two.npz", "text.txt"])
def test_magnitude_and_phase_are_not_taken_for_i_and_q(tmp_path, refusal, form, name):
    parts, path, options = POLAR[form](Z), tmp_path / name, {"cells": 4}
    if name == "two.npz":
        np.savez(path, a=parts[0], b=parts[1])
        options["variable"] = "a,b"
    elif name == "text.txt":
        np.savetxt(path, np.stack(parts, -1).reshape(-1, 2))
    else:
        np.save(path, np.stack(parts, -1 if name == "last.npy" else 0))
    assert "give --pairs magnitude-phase" in refusal(path, prf_hz=1000, **options)
    np.testing.assert_allclose(samples(path, pairs="magnitude-phase", **options), Z)
    np.testing.assert_allclose(samples(path, pairs="iq", **options), parts[0] + 1j * parts[1])


def test_an_offset_receivers_phase_decibels_and_a_time_column(tmp_path, refusal):
    np.save(path := tmp_path / "a.npy", np.stack(POLAR["radians"](15 * Z + 128 + 128j), -1))
    assert "magnitude and phase" in refusal(path, prf_hz=1000)
    np.save(path, np.stack([20 * np.log10(abs(Z)), np.angle(Z)], -1))
    assert "magnitude and phase" in refusal(path, prf_hz=1000)
    assert "decibels" in refusal(path, prf_hz=1000, pairs="magnitude-phase")
    np.save(path, np.c_[np.arange(600) / 1000, Z[:, 0].real])
    assert "as a time does" in refusal(path, prf_hz=1000)


@pytest.mark.parametrize("z", [Z, Z / 5 + 1.65 + 1.65j, np.pi * Z / abs(Z), 50 * Z + 180 + 180j, 0 * Z])
def test_true_i_and_q_raise_no_doubt(tmp_path, z):
    np.save(tmp_path / "a.npy", np.stack([z.real, z.imag], -1))
    np.testing.assert_array_equal(samples(tmp_path / "a.npy"), z)


def test_a_matrix_with_a_turning_azimuth_is_refused(tmp_path, refusal):
    savemat(tmp_path / "a.mat", {"z": Z, "prf": 1000, "azimuth": np.linspace(10, 50, 600)})
    assert "scanning" in refusal(tmp_path / "a.mat")
