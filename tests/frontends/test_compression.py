import numpy as np
import pytest

import edgerad
from edgerad_sim.raw.kinds import KINDS
from rawdata import (
    CHIRP,
    FMCW,
    beats,
    cells_of,
    chirps,
    compressed,
    describe,
    front_end,
    noise,
    opened,
    strongest,
)

WAVEFORMS = pytest.mark.parametrize(("keys", "echo"), [(FMCW, beats), (CHIRP, chirps)], ids=["fmcw", "chirp"])


def decibels(cells):
    power = (np.abs(cells) ** 2).mean(0)
    return 10 * np.log10(power / power.max())


@pytest.mark.parametrize("kind", KINDS)
def test_each_front_end_shows_its_boat_at_its_range_and_speed(kind, tmp_path):
    radar = front_end(kind)
    range_m, speed_m_s = strongest(opened(radar.write(tmp_path, 0.3), radar.describe(tmp_path)))
    assert abs(range_m - radar.scene.range_m(10)) <= radar.scene.range_step_m / 2 + 1e-3
    assert speed_m_s == pytest.approx(2, abs=0.5)


def test_the_untapered_range_fft_is_the_conjugate_of_a_plain_one(tmp_path):
    samples = noise((40, 128))
    ranges_m, cells = compressed(tmp_path, samples, taper="none", range_min_m=500, range_max_m=700)
    np.testing.assert_allclose(ranges_m, np.arange(500, 701, 10))
    np.testing.assert_allclose(cells, np.fft.fft(samples, norm="ortho")[:, 50:71].conj(), atol=1e-5)


def test_the_untapered_matched_filter_is_the_correlation_with_the_pulse(tmp_path):
    samples, pulse = noise((20, 256)), noise((31,), seed=1)
    np.save(tmp_path / "pulse.npy", pulse)
    own = {"waveform": "replica", "replica": "pulse.npy", "duration_s": None, "bandwidth_hz": 2e7}
    _, cells = compressed(tmp_path, samples, CHIRP | own, taper="none", filter="matched", range_start_m=900)
    direct = [np.correlate(row, pulse) / np.linalg.norm(pulse) for row in samples]
    np.testing.assert_allclose(cells, direct, atol=1e-4)


@pytest.mark.parametrize(
    ("taper", "most_db"), [("hamming", -41), ("blackman", -57), ("blackman-harris", -88)]
)
def test_a_ships_sidelobes_are_as_low_as_the_taper(tmp_path, taper, most_db):
    ranges_m, cells = compressed(tmp_path, beats(604, 3), taper=taper, checks=False)
    assert decibels(cells)[abs(ranges_m - 604) > 40].max() < most_db


def test_the_mismatched_filter_removes_a_codes_sidelobes(tmp_path):
    code = np.array([1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1.0])
    np.save(tmp_path / "code.npy", code)
    samples = np.tile(np.roll(np.pad(code, (0, 243)), 100), (16, 1)).astype(complex)
    keys = CHIRP | {"waveform": "replica", "replica": "code.npy", "duration_s": None, "bandwidth_hz": None}
    for changes, (least_db, most_db) in (
        ({"filter": "matched", "taper": "none"}, (-23, -22)),
        ({}, (-999, -60)),
    ):
        ranges_m, cells = compressed(tmp_path, samples, keys | changes)
        assert least_db < decibels(cells)[abs(ranges_m - 1000) > 35].max() < most_db


def test_an_oversampled_code_gives_about_one_cell_for_each_chip(tmp_path):
    code = np.repeat([1, 1, 1, -1, -1, 1, -1.0], 4)
    np.save(tmp_path / "code.npy", code)
    samples = np.tile(np.roll(np.pad(code, (0, 228)), 100), (16, 1)) + 0.01 * noise((16, 256))
    keys = CHIRP | {"waveform": "replica", "replica": "code.npy", "duration_s": None, "bandwidth_hz": None}
    ranges_m, cells = compressed(tmp_path, samples, keys, range_zero="first")
    assert 30 <= round(ranges_m[1] - ranges_m[0]) <= 40
    assert abs(ranges_m[decibels(cells).argmax()] - 1000) <= 20


@pytest.mark.parametrize("form", ["complex", "real", "swapped", "down"])
def test_leakage_70_db_over_the_noise_leaves_no_fixed_echo(tmp_path, form):
    samples = 200 * beats(7.3) * np.exp(1j) + 200 * beats(1.9) + noise((256, 128))
    samples = {"complex": samples, "real": samples.real, "swapped": 1j * samples.conj()}.get(
        form, samples.conj()
    )
    _, cells = compressed(
        tmp_path, samples, swap_iq=form == "swapped", sweep="down" if form == "down" else "up"
    )
    assert (np.abs(cells.mean(0)) < 0.3 * cells.std(0)).all()


def test_removing_leakage_leaves_a_fixed_echo_beside_it(tmp_path):
    alone, beside = (compressed(tmp_path, beats(60) + size * beats(6), checks=False)[1] for size in (0, 100))
    np.testing.assert_allclose(beside, alone, atol=0.01 * np.abs(alone).max())
    assert np.abs(alone[0, 2]) == pytest.approx(0.5 * 128**0.5, rel=0.01)


@WAVEFORMS
@pytest.mark.parametrize("change", [{}, {"swap_iq": True}, {"range_start_m": -100.0}])
def test_a_receding_target_has_a_positive_speed_at_its_own_range(tmp_path, keys, echo, change):
    samples = 10 * echo(400 - change.get("range_start_m", 0), 3)
    samples += noise(samples.shape)
    np.save(tmp_path / "a.npy", 1j * samples.conj() if "swap_iq" in change else samples)
    found = strongest(opened(tmp_path / "a.npy", describe(tmp_path, keys | change)))
    assert found == pytest.approx((400, 3), abs=0.07)


def test_a_falling_sweep_keeps_the_sign_of_doppler(tmp_path):
    turns = 40 * np.arange(128) / 128
    np.save(tmp_path / "a.npy", np.exp(-2j * np.pi * turns) * beats(0, 3) + noise((256, 128)))
    assert strongest(opened(tmp_path / "a.npy", describe(tmp_path, sweep="down"))) == pytest.approx(
        (400, 3), abs=0.07
    )


def test_one_receiver_or_their_sum(tmp_path):
    samples = noise((20, 3, 128))
    each = [compressed(tmp_path, samples, receivers=3, receiver=choice)[1] for choice in (0, 1, 2, "sum")]
    np.testing.assert_array_equal(each[1], compressed(tmp_path, samples[:, 1])[1])
    np.testing.assert_allclose(each[3], sum(each[:3]), atol=1e-5)


@pytest.mark.parametrize("kind", ["fmcw", "fmcw-real", "code", "ti"])
def test_cells_do_not_depend_on_how_many_pulses_come_together(kind, tmp_path):
    capture = opened(front_end(kind).write(tmp_path, 0.2), front_end(kind).describe(tmp_path))
    for step in (1, 37):
        parts = [block.iq for block in capture.between(0, 150).blocks(step)]
        np.testing.assert_array_equal(
            np.concatenate(parts).view(np.complex64)[..., 0], cells_of(capture)[:150]
        )


def test_a_plugin_adds_a_waveform(tmp_path):
    from dataclasses import dataclass

    @dataclass(kw_only=True)
    class Plain(edgerad.Preprocessor):
        name = "plain"
        ranges_m = (0.0, 10.0, 128)

        def compress(self, pulses):
            return pulses.astype(np.float32).reshape(-1, 128, 2)

    class Plugin:
        @edgerad.hookimpl
        def register_preprocessors(self):
            return [Plain]

    edgerad.plugins().register(Plugin(), "plain")
    keys = FMCW | {"waveform": "plain", "bandwidth_hz": None, "duration_s": None}
    np.testing.assert_allclose(compressed(tmp_path, samples := noise((9, 128)), keys)[1], samples, 1e-6)
