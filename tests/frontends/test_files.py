import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import edgerad
from edgerad.pulses.raw.streams import StreamCompressor
from rawdata import (
    CHIRP,
    FMCW,
    beats,
    cells_of,
    chirps,
    compressed,
    describe,
    fmcw_scene,
    front_end,
    noise,
    opened,
    strongest,
)

TI = """% a comment
sensorStop
channelCfg {mask} 3 0
adcCfg {bits} 1
adcbufCfg -1 0 {swap} 1 1
profileCfg 0 77 60 6 40 0 0 30 1 64 2000 0 0 30
chirpCfg 0 0 0 0 0 0 0 1
chirpCfg 1 1 0 0 0 0 0 2
frameCfg 0 1 32 0 20 1 0
"""


def ti_cube(receivers):
    """Counts (frame, chirp, receiver, sample): leakage, and an echo whose bin tells the chirp's turn."""
    turns = np.arange(64) / 64
    echoes = np.exp(2j * np.pi * np.array([[20], [30]] * 32) * turns) + 8 * np.exp(2j * np.pi * 0.6 * turns)
    cube = 100 * echoes[:, None] * np.exp(1j * np.arange(receivers))[:, None] + 3 * noise(
        (5, 64, receivers, 64)
    )
    return cube.round()


def ti_files(folder, receivers=4, lanes=2, swap=0, bits=2):
    cube = ti_cube(receivers)
    parts = np.stack([cube.imag, cube.real] if swap else [cube.real, cube.imag], -1)
    if lanes == 2:
        words = parts.reshape(-1, 2, 2).transpose(0, 2, 1)
    else:
        words = np.pad(parts, [(0, 0), (0, 0), (0, 4 - receivers), (0, 0), (0, 0)]).transpose(0, 1, 3, 4, 2)
    (words.astype(int) % 2 ** (12 + 2 * bits)).astype("<u2").tofile(folder / "adc.bin")
    text = TI.format(mask=2**receivers - 1, swap=swap, bits=bits)
    (folder / "chip.cfg").write_text(text, "utf-8-sig", newline="\r\n")
    return folder / "adc.bin", folder / "chip.cfg"


def test_a_ti_configuration_gives_the_radar(tmp_path):
    radar, slope_hz_us = edgerad.load_radar(ti_files(tmp_path)[1]).radar(), 621 * 48_279.76  # of 30 MHz/us
    assert radar.carrier_hz == pytest.approx(77e9 + slope_hz_us * (6 + 16))
    assert (radar.prf_hz, radar.burst_pulses, radar.burst_period_s) == (5000, 32, 0.02)
    assert radar.range_step_m == pytest.approx(299_792_458 / (2 * slope_hz_us * 32))


@pytest.mark.parametrize(
    "layout",
    [{}, {"lanes": 4}, {"receivers": 2}, {"receivers": 3, "lanes": 4}, {"swap": 1}, {"bits": 0}],
    ids=str,
)
def test_every_ti_layout_gives_the_cells_of_the_same_samples_in_an_array(tmp_path, layout):
    path, _ = ti_files(tmp_path, **layout)
    radar = describe(tmp_path, {"base": "chip.cfg", "transmitter": 1, "receiver": 1})
    cells = cells_of(capture := opened(path, radar))
    assert capture.radar.range_m(np.abs(cells).mean(0).argmax()) == pytest.approx(
        30 * capture.radar.range_step_m
    )
    np.save(tmp_path / "cube.npy", ti_cube(layout.get("receivers", 4)))
    plain = describe(tmp_path, {"base": "chip.cfg", "transmitter": 1, "receiver": 1, "swap_iq": False})
    expected = np.abs(cells_of(opened(tmp_path / "cube.npy", plain))) * (16 if "bits" in layout else 1)
    np.testing.assert_allclose(np.abs(cells), expected, atol=0.05 * expected.min(0).max() / 100)


def test_a_ti_recording_that_was_split_and_stopped_anywhere_is_one_capture(tmp_path):
    path, radar = ti_files(tmp_path)
    content = path.read_bytes()[: 1456 * 200]
    (tmp_path / "a_Raw_0.bin").write_bytes(content[:100_000])
    (tmp_path / "a_Raw_1.bin").write_bytes(content[100_000:])
    np.testing.assert_array_equal(
        cells_of(opened(tmp_path / "a_Raw_0.bin", radar)), cells_of(opened(path, radar))[:128]
    )
    with pytest.raises(edgerad.InputError, match=r"give a_Raw_0\.bin"):
        opened(tmp_path / "a_Raw_1.bin", radar)


def test_a_packet_that_the_ti_recorder_filled_with_zeros_blanks_its_pulse(tmp_path):
    path, radar = ti_files(tmp_path)
    words = np.fromfile(path, "<i2")
    words[728 * 10 : 728 * 11] = 0
    words.tofile(path)
    assert np.flatnonzero(~cells_of(opened(path, radar)).any(1)).tolist() == [7]


def test_an_infineon_folder_needs_no_flag(tmp_path, cli):
    kit = front_end("infineon")
    path, config = kit.write(tmp_path, 0.2), kit.describe(tmp_path)
    (found,) = edgerad.find_captures(tmp_path)
    np.testing.assert_array_equal(cells_of(edgerad.open_capture(found)), cells_of(opened(path, config)))
    assert json.loads(cli("inspect", path.parent, "--json").out)["waveform"] == "infineon"
    assert cli("convert", path, "-o", tmp_path / "cells").status == 0
    assert edgerad.open_capture(tmp_path / "cells").radar == opened(path, config).radar


def save_sigmf(folder, samples, captures=({"core:sample_start": 0},), **fields):
    samples.astype(np.complex64).tofile(folder / "a.sigmf-data")
    header = {"core:datatype": "cf32_le", "core:sample_rate": 128_000} | {
        f"core:{k}": v for k, v in fields.items()
    }
    (folder / "a.sigmf-meta").write_text(
        json.dumps({"global": header, "captures": captures, "annotations": []})
    )
    return folder / "a.sigmf-meta"


def test_the_same_samples_give_the_same_cells_however_they_are_saved(tmp_path):
    from scipy.io import savemat

    samples = fmcw_scene(96).astype(np.complex64)
    expected, bursts = compressed(tmp_path, samples)[1], {"burst_pulses": 32, "burst_period_s": 0.1}
    samples.tofile(tmp_path / "a.cf32")
    samples.astype(">c8").tofile(tmp_path / "a.anything")
    np.save(tmp_path / "pairs.npy", samples[..., None].view(np.float32))
    np.save(tmp_path / "cube.npy", samples.reshape(3, 32, 128))
    savemat(tmp_path / "cube.mat", {"adc": samples.reshape(3, 32, 128).T})
    for name, keys in {
        "a.cf32": {},
        "a.anything": {"datatype": "cf32_be"},
        "pairs.npy": {},
        "cube.npy": bursts,
        "cube.mat": bursts,
        save_sigmf(tmp_path, samples).name: {},
    }.items():
        np.testing.assert_array_equal(cells_of(opened(tmp_path / name, describe(tmp_path, **keys))), expected)
    both = save_sigmf(tmp_path, np.stack([0 * samples + noise(samples.shape), samples], -1), num_channels=2)
    np.testing.assert_array_equal(
        cells_of(opened(both, describe(tmp_path, receivers=2, receiver=1))), expected
    )


def test_unsigned_bytes_give_the_cells_of_their_signed_values(tmp_path):
    samples = 60 * chirps(400, 3) + 3 * noise((256, 256))
    counts = (samples[..., None].view(float) + 127.5).round().astype(np.uint8)
    counts.tofile(tmp_path / "a.cu8")
    expected = compressed(tmp_path, (counts - 127.5).view(complex)[..., 0], CHIRP)[1]
    np.testing.assert_array_equal(cells_of(opened(tmp_path / "a.cu8", describe(tmp_path, CHIRP))), expected)


def test_raw_samples_are_labelled_by_range_whatever_the_gate(cli, tmp_path):
    note = {"core:sample_start": 5, "core:label": "gain changed"}
    path, radar = save_sigmf(tmp_path, fmcw_scene(2000)), describe(tmp_path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"annotations": [note]}))
    assert cli("label", path, "--radar", radar, "--target", "36-37", "--from", 0.5).status == 0
    assert opened(path, radar).radar.range_m(36) == pytest.approx(400)
    assert opened(path, radar).spans == [edgerad.Span("target", 36, 500, 1500, 2)]
    figures = cli("eval", "sea", path, "--radar", radar)
    assert (figures.status, "pd" in figures.out.lower()) == (0, True)
    radar = describe(tmp_path, range_min_m=300)
    assert cli("label", path, "--radar", radar, "--remove", 11, "--to", 1).status == 0
    assert set(opened(path, radar).spans) == {("target", 10, 500, 1500, 1), ("target", 11, 1000, 1000, 1)}
    assert not opened(path, describe(tmp_path, range_max_m=300)).spans
    assert note in json.loads(path.read_text())["annotations"]
    assert cli("convert", path, "--radar", describe(tmp_path), "-o", tmp_path / "cells").status == 0
    assert edgerad.open_capture(tmp_path / "cells").spans == opened(path, radar).spans


def test_a_folder_of_raw_samples_holds_no_later_parts_replicas_or_converted_copies(cli, tmp_path):
    path, radar = ti_files(tmp_path)
    for number in 0, 1:
        (tmp_path / f"a_Raw_{number}.bin").write_bytes(path.read_bytes())
    assert cli("convert", path, "--radar", radar).status == 0
    found = edgerad.find_captures(tmp_path, edgerad.ReadOptions(radar_file=radar))
    assert [each.name for each in found] == ["a_Raw_0.bin", "adc.bin"]
    (folder := tmp_path / "code").mkdir()
    front_end("code").write(folder, 0.3)
    assert cli("infer", "sea", folder, "--radar", front_end("code").describe(folder)).status == 0


def test_receivers_and_the_usual_type_need_no_key(tmp_path):
    samples = fmcw_scene(96).astype(np.complex64)
    expected, both = compressed(tmp_path, samples)[1], np.stack([samples, 1j * samples])
    samples.tofile(tmp_path / "bare")
    np.savetxt(tmp_path / "a.csv", samples.reshape(-1, 1).view(np.float32), delimiter=",")
    np.save(tmp_path / "first.npy", both)
    np.save(tmp_path / "middle.npy", both.swapaxes(0, 1))
    channels = save_sigmf(tmp_path, np.moveaxis(both, 0, -1), num_channels=2)
    for name in "bare", "a.csv", "first.npy", "middle.npy", channels.name:
        np.testing.assert_array_equal(cells_of(opened(tmp_path / name, describe(tmp_path))), expected)


def test_a_wav_header_is_not_taken_for_samples(tmp_path):
    samples = fmcw_scene(96).astype(np.complex64)
    (path := tmp_path / "a.wav").write_bytes(b"RIFF" + bytes(40) + samples.tobytes())
    with pytest.raises(edgerad.InputError, match="--header-bytes"):
        opened(path, describe(tmp_path))
    cells = cells_of(opened(path, describe(tmp_path), header_bytes=44))
    np.testing.assert_array_equal(cells, compressed(tmp_path, samples)[1])


def test_what_changes_late_in_a_file_is_refused(tmp_path):
    samples = fmcw_scene(4000).ravel()
    with pytest.raises(edgerad.InputError, match="I and Q seem swapped"):
        opened(save_sigmf(tmp_path, np.r_[samples[:460_000], samples[460_000:].conj()]), describe(tmp_path))
    tunings = [{"core:sample_start": at, "core:frequency": hz} for at, hz in ((0, 10e9), (460_000, 3e9))]
    with pytest.raises(edgerad.InputError, match="retuned"):
        opened(save_sigmf(tmp_path, samples, tunings), describe(tmp_path))


@pytest.mark.parametrize("changes", [{"duration_s": CHIRP["duration_s"] / 2}, {"bandwidth_hz": 6e6}])
def test_a_chirp_of_another_slope_is_refused(tmp_path, changes):
    with pytest.raises(edgerad.InputError, match=r"about (0\.5|2) times as steep"):
        compressed(tmp_path, 30 * chirps(0) + chirps(400, 3) + noise((256, 256)), CHIRP, **changes)


def test_bursts_that_are_shorter_than_described_are_refused_from_a_file_and_live(tmp_path):
    sea = np.repeat(40 * noise((24, 128)), 32, axis=0)  # which is steady within each burst of 32
    (samples := (fmcw_scene(768) + sea).astype(np.complex64)).tofile(tmp_path / "a.cf32")
    assert opened(tmp_path / "a.cf32", describe(tmp_path, burst_pulses=32, burst_period_s=0.1))
    radar = describe(tmp_path, burst_pulses=64, burst_period_s=0.1)
    with pytest.raises(edgerad.InputError, match="jump at pulse 32 of each burst of 64"):
        opened(tmp_path / "a.cf32", radar)
    stream, rows = edgerad.SampleStream(), samples.view(np.uint8).reshape(16, -1)
    pieces = [edgerad.Samples(row, number * len(row), stream) for number, row in enumerate(rows)]
    frames = list(StreamCompressor(edgerad.load_radar(radar), "test").compressed(pieces))
    assert all("jump at pulse 32" in frame.cause for frame in frames[-8:])


def test_two_receivers_that_are_described_as_four_are_refused(tmp_path):
    path, radar = ti_files(tmp_path, receivers=2)
    np.repeat(np.fromfile(path, "<i2").reshape(-1, 256)[::2], 4, axis=0).tofile(path)  # one transmitter
    radar.write_text(TI.format(mask=15, swap=0, bits=2))
    with pytest.raises(edgerad.InputError, match="repeat every 2 receivers"):
        opened(path, radar)


def test_four_lanes_are_found_for_real_samples_for_any_receivers_and_after_noise(tmp_path):
    path, radar = ti_files(tmp_path, lanes=4)
    words, config = np.fromfile(path, "<i2").reshape(-1, 2, 4), radar.read_text("utf-8-sig")
    expected = cells_of(opened(path, describe(tmp_path, {"base": "chip.cfg", "receiver": 2})))
    (words * [0, 0, 1, 1]).astype("<i2").tofile(path)
    (tmp_path / "upper.txt").write_text(config.replace("channelCfg 15 3 0", "channelCfg 12 3 0 // 2 and 3"))
    np.testing.assert_array_equal(cells_of(opened(path, tmp_path / "upper.txt")), expected)
    words[:, 0].tofile(path)
    (tmp_path / "real.cfg").write_text(config.replace("adcCfg 2 1", "adcCfg 2 0"))
    capture = opened(path, tmp_path / "real.cfg")
    assert np.abs(cells_of(capture)).mean(0).argmax() + 4 == 20
    np.concatenate([(3 * noise(words.shape).real).astype("<i2"), words, words]).tofile(path)
    radar = describe(tmp_path, {"base": "chip.cfg", "receiver": 2})
    np.testing.assert_array_equal(cells_of(opened(path, radar))[-len(expected) :], expected)


def test_a_gap_in_a_sigmf_stream_costs_only_the_pulses_that_it_touches(tmp_path):
    samples = fmcw_scene(300).astype(np.complex64)
    later = {"core:sample_start": 20_000, "core:global_index": 20_300}
    first = {"core:sample_start": 0, "core:global_index": 0, "core:datetime": "2024-01-01T00:00:00Z"}
    capture = opened(
        save_sigmf(tmp_path, np.delete(samples, slice(20_000, 20_300)), [first, later]), describe(tmp_path)
    )
    assert capture.radar.start_utc_s == 1_704_067_200
    np.testing.assert_array_equal(
        cells_of(capture), np.delete(compressed(tmp_path, samples)[1], [156, 157, 158], 0)
    )


@pytest.mark.parametrize("waveform", ["chirp", "fmcw"])
def test_leakage_gives_range_0_and_keeps_it_through_dropped_samples(tmp_path, waveform):
    rate_hz = CHIRP["sample_rate_hz"]
    keys = FMCW if waveform == "fmcw" else CHIRP | {"prf_hz": rate_hz / 256}
    samples = fmcw_scene(6000) if waveform == "fmcw" else 300 * chirps(0) + 20 * chirps(400, 3)
    samples = samples if waveform == "fmcw" else np.tile(samples, (24, 1)) + noise((6144, 256))
    stream = np.delete(samples.ravel()[77:], slice(450_000, 450_333)).astype(np.complex64)
    stream.tofile(tmp_path / "a.cf32")
    with pytest.raises(edgerad.InputError, match='set range_zero = "leakage"'):
        opened(tmp_path / "a.cf32", describe(tmp_path, keys))
    capture = opened(tmp_path / "a.cf32", describe(tmp_path, keys, range_zero="leakage"))
    assert len(capture.segments) == 2
    assert capture.pulse_count > 0.4 * len(samples)
    whole = {row.tobytes() for row in compressed(tmp_path, samples.astype(np.complex64), keys)[1]}
    assert all(row.tobytes() in whole for row in cells_of(capture))


@pytest.mark.parametrize("command", ["infer", "train"])
@pytest.mark.parametrize("kind", ["fmcw", "fmcw-real", "ti", "cube"])
def test_raw_samples_without_a_description_are_refused(cli, tmp_path, command, kind):
    path = tmp_path / "cube.npy" if kind == "cube" else front_end(kind).write(tmp_path, 0.2)
    np.save(tmp_path / "cube.npy", noise((4, 32, 128)))
    result = cli(command, "sea", path, *(["-o", tmp_path / "a.onnx"] if command == "train" else []))
    assert (result.status, result.out) == (1, "")
    assert "--radar" in result.err


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"samples_per_pulse": 125, "prf_hz": 1024, "duration_s": 1 / 1024}, "repeat every 128"),
        ({"samples_per_pulse": 64, "prf_hz": 2000, "duration_s": 5e-4}, "repeat every 128"),
        ({"samples_per_pulse": 256, "prf_hz": 500, "duration_s": 2e-3}, "repeat every 128"),
        ({"sample_rate_hz": 256_000}, "correct sample_rate_hz"),
        ({"swap_iq": True}, "swap_iq = false"),
        ({"datatype": "rf32_le"}, "correct datatype"),
        ({"receivers": 2}, "correct receivers"),
        ({"samples_per_pulse": 200}, "last longer than a pulse"),
        ({"bandwidth_hz": None}, "bandwidth_hz has no default"),
        ({"bandwidth_hz": -1}, "above zero"),
        ({"bandwidth_hz": 15}, "give it in Hz"),
        ({"carrier_hz": 9.4}, "carrier_hz"),
        ({"waveform": "noise"}, "choose from"),
        ({"prf": 1}, "no option 'prf'"),
        ({"range_min_m": 5000}, "no range cell is left"),
        ({"burst_pulses": 64}, "give both"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(cli, tmp_path, changes, cause):
    result = cli("infer", "sea", save_sigmf(tmp_path, fmcw_scene()), "--radar", describe(tmp_path, **changes))
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert cause in result.err


def test_swapped_chirps_wrong_types_and_wrong_antennas_are_refused(tmp_path):
    with pytest.raises(edgerad.InputError, match="swap_iq = true"):
        compressed(tmp_path, 1j * (20 * chirps(400, 3) + noise((256, 256))).conj(), CHIRP)
    path, radar = ti_files(tmp_path)
    with pytest.raises(edgerad.InputError, match="correct datatype"):
        opened(path, describe(tmp_path, datatype="cf32_le"))
    with pytest.raises(edgerad.InputError, match="receivers"):
        opened(path, describe(tmp_path, {"base": "chip.cfg", "receivers": 1}))
    with pytest.raises(edgerad.InputError, match="antennas took turns"):
        compressed(tmp_path, fmcw_scene() * np.exp(0.3j * (np.arange(512) % 2))[:, None])
    path.write_bytes(path.read_bytes()[:60_000])
    with pytest.raises(edgerad.InputError, match="no whole burst"):
        opened(path, radar)


@pytest.mark.parametrize("keys", [FMCW, CHIRP], ids=["fmcw", "chirp"])
def test_a_falling_sweep_is_offered_the_remedy_that_keeps_its_speeds(tmp_path, keys):
    rising = 300 * beats(6) + 20 * beats(400) if keys is FMCW else 20 * chirps(400)
    samples = rising.conj() * (beats(0, 3) if keys is FMCW else beats(0, -3))[:, :1]
    np.save(tmp_path / "a.npy", samples + noise(samples.shape))
    with pytest.raises(edgerad.InputError, match=r'set sweep = "down".* swap_iq = true'):
        opened(tmp_path / "a.npy", describe(tmp_path, keys))
    found = strongest(opened(tmp_path / "a.npy", describe(tmp_path, keys, sweep="down")))
    assert found == pytest.approx((400, 3), abs=0.07)


def test_a_receiver_that_opens_before_the_pulse_is_told_where_range_0_is(tmp_path):
    np.save(tmp_path / "a.npy", 300 * chirps(600) + 10 * chirps(1000, 3) + noise((256, 256)))
    with pytest.raises(edgerad.InputError, match=r"set range_start_m = -600\.0"):
        opened(tmp_path / "a.npy", describe(tmp_path, CHIRP))
    found = strongest(opened(tmp_path / "a.npy", describe(tmp_path, CHIRP, range_start_m=-600.0)))
    assert found == pytest.approx((400, 3), abs=0.07)


@pytest.mark.parametrize("why", ["late gate", "sea before it", "it came later"])
def test_a_strong_fixed_echo_is_not_taken_for_leakage(tmp_path, why):
    samples = 300 * chirps(600) + noise((256, 256))
    sea = noise((256, 50), 1) @ np.vstack([chirps(10 * cell, 0, 1) for cell in range(50)])
    samples += (why == "sea before it") * sea
    samples[:64] -= (why == "it came later") * 300 * chirps(600)[:64]
    start_m = 900.0 * (why == "late gate")
    ranges_m, cells = compressed(tmp_path, samples, CHIRP, range_start_m=start_m)
    assert ranges_m[np.abs(cells[-1]).argmax()] == pytest.approx(start_m + 600)


def test_inspect_draws_and_says_what_looks_wrong(cli, tmp_path):
    samples = 1j * fmcw_scene().conj()
    path = save_sigmf(tmp_path, samples.real.clip(-250, 250) + 1j * samples.imag.clip(-250, 250))
    result = cli("inspect", path, "--radar", describe(tmp_path), "--picture", tmp_path / "a.png")
    assert result.status == 0
    assert "I and Q seem swapped" in " ".join(result.out.split())
    assert "clipped" in result.out
    assert (tmp_path / "a.png").stat().st_size > 10_000
    sound = cli("inspect", save_sigmf(tmp_path, fmcw_scene()), "--radar", describe(tmp_path), "--json")
    assert json.loads(sound.out)["looks_wrong"] == []


WORDS = st.sampled_from(["0", "-1", "1", "3", "0.5", "999999999", "x", ""])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.dictionaries(st.integers(0, 60), WORDS, max_size=3))
def test_no_damage_to_a_ti_configuration_gives_more_than_a_message(tmp_path, damage):
    words = TI.format(mask=15, swap=0, bits=2).replace("\n", " \n ").split(" ")[6:]
    (tmp_path / "a.cfg").write_text(" ".join(damage.get(at, word) for at, word in enumerate(words)))
    try:
        assert edgerad.load_radar(tmp_path / "a.cfg").ranges_m[2] > 0
    except edgerad.InputError as error:
        assert str(error).startswith(str(tmp_path / "a.cfg"))
