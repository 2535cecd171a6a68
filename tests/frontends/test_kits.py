"""What kits and their tools really write. Each layout is spelt out here, as an oracle."""

import json
import logging

import numpy as np
import pytest

import edgerad
from edgerad.pulses.raw.streams import StreamCompressor
from rawdata import (
    CHIRP,
    FMCW,
    LIGHT_M_S,
    beats,
    cells_of,
    chirps,
    compressed,
    describe,
    fmcw_scene,
    noise,
    opened,
)

CONFIG = """channelCfg {mask} 3 0
adcCfg 2 {complex}
profileCfg 0 77 60 6 70 0 0 30 1 {length} 2000 0 0 30
chirpCfg 0 0 0 0 0 0 0 1
chirpCfg 1 1 0 0 0 0 0 2
frameCfg 0 {last} 32 0 20 1 0
"""


def config(folder, *edits, receivers=4, length=64, turns=1, real=False, more=""):
    text = CONFIG.format(mask=2**receivers - 1, complex=int(not real), length=length, last=turns - 1) + more
    for old, new in edits:
        text = text.replace(old, new)
    (folder / "chip.cfg").write_text(text)
    return folder / "chip.cfg"


def harbour(receivers=4, length=64, turns=1, real=False, sea=1.0, leakage=30.0, frames=8):
    """int16 (chirp, receiver, sample, part). The receivers hear nearly the same, as from straight ahead."""
    count, time = 32 * turns * frames, np.arange(length) / length
    bins = np.arange(4, length // (1 + real) - 4) + 0.4
    waves = (
        np.repeat(noise((frames, len(bins)), 1), 32 * turns, axis=0)
        * np.exp(-0.1j * np.arange(count))[:, None]
    )
    beat = sea * waves @ np.exp(2j * np.pi * bins[:, None] * time) + leakage * np.exp(2j * np.pi * 0.7 * time)
    beat += 2 * np.exp(0.9j * np.arange(count)[:, None] + 2j * np.pi * 11.3 * time)
    cube = beat[:, None] * np.exp(0.1j * np.arange(receivers))[:, None] + 0.5 * noise(
        (count, receivers, length)
    )
    return (200 * cube[..., None].view(float)[..., : 2 - real]).round().astype("<i2")


def sent(cube, lanes):
    """As the card receives it: I I Q Q, or each receiver's I and then each one's Q."""
    if lanes == 2:
        return cube.reshape(-1, 2, cube.shape[-1]).transpose(0, 2, 1).ravel()
    return np.pad(cube, [(0, 0), (0, 4 - cube.shape[1]), (0, 0), (0, 0)]).transpose(0, 2, 3, 1).ravel()


def reordered(words, lanes):
    order = {2: [0, 2, 1, 3], 4: [0, 4, 1, 5, 2, 6, 3, 7]}[lanes]
    return words.reshape(-1, 2 * lanes)[:, order].ravel()


def toggled(words):
    return words.view("<u2") ^ 0x8000


def ti_cells(folder, words, radar, name="adc.bin"):
    words.tofile(folder / name)
    return cells_of(opened(folder / name, radar))


def clean_cells(folder, cube, radar):
    np.save(folder / "cube.npy", cube if cube.shape[-1] == 2 else cube[..., 0])
    axes = ["pulse", "receiver", "sample"]
    return cells_of(opened(folder / "cube.npy", describe(folder, {"base": radar.name, "axes": axes})))


def live(radar, values, size=20_000):
    """The frames that a pipe of these values gives."""
    data, stream = np.ascontiguousarray(values).view(np.uint8).ravel(), edgerad.SampleStream()
    pieces = [edgerad.Samples(data[at : at + size], at, stream) for at in range(0, len(data), size)]
    return list(StreamCompressor(edgerad.load_radar(radar), "test").compressed(pieces))


def live_cells(radar, values, size=20_000):
    return np.concatenate([block.iq for block in live(radar, values, size)]).view(np.complex64)[..., 0]


@pytest.mark.parametrize("is_reordered", [False, True])
@pytest.mark.parametrize("lanes", [2, 4])
@pytest.mark.parametrize(
    ("chip", "scene"),
    [
        ({}, {}),
        ({}, {"sea": 0}),
        ({}, {"leakage": 0}),
        ({}, {"sea": 0, "leakage": 0}),
        ({"receivers": 2}, {"sea": 0, "leakage": 0}),
        ({"receivers": 3, "turns": 2}, {}),
        ({"length": 125, "turns": 2}, {}),
        ({"length": 125, "receivers": 2}, {}),
        ({"length": 125, "receivers": 1, "turns": 2}, {}),
        ({"length": 128, "real": True}, {}),
        ({"length": 128, "real": True, "receivers": 2}, {}),
    ],
    ids=str,
)
def test_each_order_of_the_lanes_gives_the_clean_cells(tmp_path, chip, scene, lanes, is_reordered):
    cube, radar = harbour(**chip, **scene, frames=16), config(tmp_path, **chip)
    words = reordered(sent(cube, lanes), lanes) if is_reordered else sent(cube, lanes)
    expected = clean_cells(tmp_path, cube, radar)
    np.testing.assert_array_equal(ti_cells(tmp_path, words, radar), expected)
    np.testing.assert_array_equal(live_cells(radar, words), expected)


def test_a_live_stream_that_begins_with_noise_finds_its_lanes_later(tmp_path):
    cube, radar = harbour(frames=24), config(tmp_path)
    quiet = (20 * noise(cube.shape).real).astype("<i2")
    cells = live_cells(radar, reordered(sent(np.concatenate([quiet, cube]), 4), 4))
    np.testing.assert_array_equal(cells[-256:], clean_cells(tmp_path, cube, radar)[-256:])


def test_lanes_that_are_wrongly_stated_are_refused_with_the_right_ones(tmp_path):
    words, radar = reordered(sent(harbour(), 4), 4), config(tmp_path)
    with pytest.raises(edgerad.InputError, match="set lanes = 4 and reordered = true"):
        ti_cells(tmp_path, words, describe(tmp_path, {"base": radar.name, "reordered": False}))
    assert len(
        ti_cells(tmp_path, words, describe(tmp_path, {"base": radar.name, "lanes": 4, "reordered": True}))
    )


def test_an_odd_loop_on_two_lanes_is_refused_with_a_remedy_that_works(tmp_path):
    cube, radar = harbour(1, 125, frames=32), config(tmp_path, receivers=1, length=125)
    with pytest.raises(edgerad.InputError, match="record with reorderEnable 1"):
        ti_cells(tmp_path, sent(cube, 2), radar)
    cells = ti_cells(tmp_path, reordered(sent(cube, 2), 2), radar)
    np.testing.assert_array_equal(cells, clean_cells(tmp_path, cube, radar))


@pytest.mark.parametrize(("receivers", "lanes"), [(4, 2), (4, 4), (2, 4)])
def test_offset_binary_gives_the_clean_cells_and_still_shows_a_lost_packet(
    tmp_path, caplog, receivers, lanes
):
    cube, radar = harbour(receivers), config(tmp_path, receivers=receivers)
    words, expected = reordered(sent(cube, lanes), lanes), clean_cells(tmp_path, cube, radar)
    np.testing.assert_array_equal(live_cells(radar, toggled(words)), expected)
    words[728 * 100 : 728 * 101], expected[142:144] = 0, 0
    np.testing.assert_array_equal(ti_cells(tmp_path, toggled(words), radar), expected)
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_quiet_receiver_on_four_lanes_loses_no_chirp_to_chance_zeros(tmp_path):
    cube, radar = harbour(1, sea=0) // 80, config(tmp_path, receivers=1)
    cube[::7, 0, [0, -1]] = 0
    assert ti_cells(tmp_path, sent(cube, 4), radar).any(axis=1).all()


def test_a_ti_recording_that_was_saved_as_one_unsigned_row_gives_the_clean_cells(tmp_path):
    cube, radar = harbour(), config(tmp_path)
    np.save(tmp_path / "row.npy", sent(cube, 2).view("<u2"))
    np.testing.assert_array_equal(
        cells_of(opened(tmp_path / "row.npy", radar)), clean_cells(tmp_path, cube, radar)
    )


@pytest.mark.parametrize("gain", [0.02, 1, 95])
@pytest.mark.parametrize("form", ["signed as unsigned", "offset as signed", "offset", "other byte order"])
def test_integers_are_read_as_they_were_written_at_any_gain(tmp_path, form, gain):
    counts = (
        (gain * (fmcw_scene() + 2 / gain * noise((512, 128), 1))[..., None].view(float)).round().astype("<i2")
    )
    stored = {
        "signed as unsigned": counts.view("<u2"),
        "offset as signed": toggled(counts).view("<i2"),
        "offset": toggled(counts),
        "other byte order": counts.byteswap(),
    }[form]
    np.testing.assert_array_equal(compressed(tmp_path, stored)[1], compressed(tmp_path, counts)[1])


def test_offset_binary_that_never_crosses_zero_gives_the_clean_cells(tmp_path):
    counts = (fmcw_scene() + 900 - 700j)[..., None].view(float).round().astype("<i2")
    stored = toggled(counts).view("<i2")
    np.testing.assert_array_equal(compressed(tmp_path, stored)[1], compressed(tmp_path, counts)[1])


def test_real_signed_counts_in_an_unsigned_array_give_the_clean_cells(tmp_path):
    counts = fmcw_scene().real.round().astype("<i2")
    np.testing.assert_array_equal(
        compressed(tmp_path, counts.view("<u2"))[1], compressed(tmp_path, counts)[1]
    )


@pytest.mark.parametrize("form", ["clipped", "high byte only"])
def test_sound_integers_keep_their_type(tmp_path, form):
    values = fmcw_scene()[..., None].view(float)
    counts = (120 * values).clip(-32768, 32767).round() if form == "clipped" else 256 * (values / 8).round()
    expected = compressed(tmp_path, counts.view(complex)[..., 0])[1]
    np.testing.assert_array_equal(compressed(tmp_path, counts.astype("<i2"))[1], expected)


def test_a_last_frame_that_is_cut_short_is_left_out_with_a_warning(tmp_path, caplog):
    cube, radar = harbour(), config(tmp_path)
    cells = ti_cells(tmp_path, sent(cube, 2)[:-1001], radar)
    assert "last burst is cut short" in caplog.text
    np.testing.assert_array_equal(cells, clean_cells(tmp_path, cube, radar)[:-32])


@pytest.mark.parametrize(("skipped", "sea"), [(728, 0), (728 * 7, 1), (512 * 10, 1)])
def test_a_count_that_does_not_begin_a_frame_suggests_a_reset(tmp_path, skipped, sea):
    frames = live(config(tmp_path), sent(harbour(sea=sea, frames=12), 2)[skipped:])
    assert "reset the DCA1000" in frames[-1].cause


@pytest.mark.parametrize(
    ("start_ghz", "slope", "steps"), [(76, 4.007, 82), (60, 8.241, 227), (77, -1.0, -20)]
)
def test_the_slope_is_truncated_as_the_chip_does(tmp_path, start_ghz, slope, steps):
    radar = config(tmp_path, ("0 77 60 6 70 0 0 30", f"0 {start_ghz} 60 6 70 0 0 {slope}"))
    slope_hz_s = abs(steps) * (48.27976e9 if start_ghz > 70 else 36.20982e9)
    assert edgerad.load_radar(radar).radar().range_step_m == pytest.approx(
        LIGHT_M_S * 2e6 / (128 * slope_hz_s)
    )


@pytest.mark.parametrize(
    ("frame", "more", "timing"),
    [
        ("0 0 32 0 64 20 1 0", "", (1e6 / 130, 32, 0.02)),  # the AWR2944's
        ("0 0 32 0 20 1 0", "bpmCfg -1 0 0 1", (1e6 / 130, 32, 0.02)),
        ("0 0 1 0 2 1 0", "", (500, None, None)),
        ("0 1 1 0 2 1 0", "", (500, None, None)),
        ("0 1 1 0 2 1 0", "chirpCfg 1 1 0 0 0 0 0 1", (500, None, None)),
        ("0 3 16 0 20 1 0", "chirpCfg 2 2 0 0 0 0 0 1\nchirpCfg 3 3 0 0 0 0 0 2", (1e6 / 260, 32, 0.02)),
    ],
)
def test_each_form_of_frame_gives_its_timing(tmp_path, frame, more, timing):
    radar = edgerad.load_radar(config(tmp_path, ("0 0 32 0 20 1 0", frame), more=more)).radar()
    assert (radar.prf_hz, radar.burst_pulses, radar.burst_period_s) == pytest.approx(timing)


def test_frames_of_one_loop_give_a_targets_speed(tmp_path):
    cube, radar = harbour(turns=2, sea=0), config(tmp_path, ("0 0 32 0 20 1 0", "0 1 1 0 0.5 1 0"))
    sent(cube, 2).tofile(tmp_path / "adc.bin")
    capture = opened(tmp_path / "adc.bin", radar)
    assert (capture.radar.prf_hz, capture.radar.burst_pulses, capture.pulse_count) == (2000, None, 256)
    speeds = [
        record["doppler_m_s"]
        for record in edgerad.infer("sea", capture, everything=True)
        if record["cell"] == 7
    ]
    assert speeds[-1] == pytest.approx(1.8 / (4 * np.pi) * 2000 * capture.radar.wavelength_m, rel=0.05)


@pytest.mark.parametrize("line", ["bpmCfg -1 1 0 1", "bpmCfg 1 0 1", "ddmPhaseShiftAntOrder 0 2 3 1"])
def test_phase_coded_mimo_is_refused_by_name(tmp_path, line):
    with pytest.raises(edgerad.InputError, match=f"{line.split()[0]} turns on phase-coded MIMO"):
        edgerad.load_radar(config(tmp_path, more=line))


def studio(folder, **changes):
    profile = {
        "profileId": 0,
        "startFreqConst_GHz": 77.0,
        "idleTimeConst_usec": 60.0,
        "rampEndTime_usec": 70.0,
    }
    profile |= {"adcStartTimeConst_usec": 6.0, "txOutPowerBackoffCode": "0x0", "txPhaseShifter": "0x0"}
    profile |= {"freqSlopeConst_MHz_usec": 29.9817, "txStartTime_usec": 1.0}
    profile |= {"numAdcSamples": 64, "digOutSampleRate": 2000}
    chirp = dict.fromkeys(("chirpStartIdx", "chirpEndIdx", "profileId", "startFreqVar_MHz"), 0)
    chirp |= dict.fromkeys(("freqSlopeVar_KHz_usec", "idleTimeVar_usec", "adcStartTimeVar_usec"), 0.0)
    frame = {
        "chirpStartIdx": 0,
        "chirpEndIdx": 0,
        "numLoops": 32,
        "numFrames": 8,
        "framePeriodicity_msec": 20.0,
    }
    chip = {
        "waveformType": "legacyFrameChirp",
        "rlChanCfg_t": {"rxChannelEn": "0xF"},
        "rlAdcOutCfg_t": {"fmt": {"b2AdcBits": 2, "b2AdcOutFmt": 1}},
        "rlProfiles": [{"rlProfileCfg_t": profile}],
        "rlChirps": [{"rlChirpCfg_t": chirp | {"txEnable": "0x1"}}],
        "rlFrameCfg_t": frame,
    }
    capture = {
        "rlDevDataFmtCfg_t": {"iqSwapSel": 0, "chInterleave": 1},
        "rlDevDataPathCfg_t": {"transferFmtPkt0": "0x1"},
    }
    device = {"rfConfig": chip | changes, "rawDataCaptureConfig": capture}
    (folder / "a.mmwave.json").write_text(json.dumps({"mmWaveDevices": [device]}), "utf-8-sig")
    return folder / "a.mmwave.json"


def test_mmwave_studios_json_gives_what_the_same_cfg_gives(tmp_path):
    assert edgerad.load_radar(studio(tmp_path)) == edgerad.load_radar(config(tmp_path))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rlBpmChirps": [{"rlBpmChirpCfg_t": {"constBpmVal": "0xC"}}]}, "phase-coded MIMO"),
        ({"waveformType": "advancedFrameChirp"}, "sub-frames"),
        ({"rlFrameCfg_t": {}}, "lacks 'chirpStartIdx'; give the settings that mmWave Studio"),
        ({"rlProfiles": 3}, "is not the settings that mmWave Studio"),
    ],
)
def test_what_mmwave_studio_cannot_give_is_named(tmp_path, changes, cause):
    with pytest.raises(edgerad.InputError, match=cause):
        edgerad.load_radar(studio(tmp_path, **changes))


def test_another_json_file_is_blamed_on_no_vendor(tmp_path):
    (tmp_path / "cf.json").write_text('{"DCA1000Config": {}}')
    with pytest.raises(edgerad.InputError, match="no preprocessor knows this JSON"):
        edgerad.load_radar(tmp_path / "cf.json")


@pytest.mark.parametrize("chirps_a_frame", [1, 32])
def test_an_older_infineon_recording_is_read_without_its_logs(cli, tmp_path, chirps_a_frame):
    shape = {
        "lower_frequency_Hz": 60e9,
        "upper_frequency_Hz": 61e9,
        "rx_antennas": [1, 3],
        "tx_antennas": [1],
    }
    shape |= {"num_chirps_per_frame": chirps_a_frame, "num_samples_per_chirp": 64, "mimo_mode": 1}
    shape |= {"chirp_repetition_time_s": 2e-4, "frame_repetition_time_s": 1e-3 * chirps_a_frame}
    (tmp_path / "config.json").write_text(json.dumps({"device_config": {"fmcw_single_shape": shape}}))
    counts = (harbour(real=True)[..., 0] // 8 + 2048).astype("<u2")
    np.save(tmp_path / "radar.npy", counts.reshape(-1, chirps_a_frame, 4, 64).swapaxes(1, 2))
    np.save(tmp_path / "temperature.npy", np.full((8, 1), 31.5))
    for name in "radar_timestamp.csv", "temperature_timestamp.csv":
        np.savetxt(tmp_path / name, 1.6e9 + np.arange(8))
    assert edgerad.find_captures(tmp_path) == [tmp_path / "radar.npy"]
    assert cli("infer", "sea", tmp_path).status == 0
    radar = edgerad.open_capture(tmp_path / "radar.npy").radar
    assert (radar.carrier_hz, radar.range_step_m) == pytest.approx((60.5e9, LIGHT_M_S / 2e9))
    assert (radar.prf_hz, radar.burst_pulses) == ((5000, 32) if chirps_a_frame > 1 else (1000, None))


@pytest.mark.parametrize("offset", [0, 50])
def test_a_lone_far_echo_asks_whether_i_and_q_are_swapped(tmp_path, offset):
    samples = beats(430, 3) + noise((256, 128))
    swapped = 1j * samples.conj() + offset
    assert len(compressed(tmp_path, samples + offset)[1])
    with pytest.raises(
        edgerad.InputError, match=r"at 850 m, or at 430 m .* swap_iq = true or swap_iq = false"
    ):
        compressed(tmp_path, swapped)
    for swap_iq, range_m in (True, 430), (False, 850):
        ranges_m, cells = compressed(tmp_path, swapped, swap_iq=swap_iq)
        assert ranges_m[np.abs(cells).mean(0).argmax()] == pytest.approx(range_m)


@pytest.mark.parametrize("dropped", [5, 37, 120])
@pytest.mark.parametrize("waveform", ["fmcw", "chirp"])
def test_dropped_samples_cost_a_gap_and_give_no_false_pulses_by_default(tmp_path, caplog, waveform, dropped):
    keys = FMCW if waveform == "fmcw" else CHIRP
    samples = fmcw_scene(1024)
    if waveform == "chirp":
        samples = np.tile(300 * chirps(0) + 20 * chirps(400, 3), (4, 1)) + noise((1024, 256))
    samples = samples.astype(np.complex64)
    whole = {row.tobytes() for row in compressed(tmp_path, samples, keys)[1]}
    stream, radar = np.delete(samples, slice(70_001, 70_001 + dropped)), describe(tmp_path, keys)
    for cells, most_false in (
        (ti_cells(tmp_path, stream, radar, "a.cf32"), 0),
        (live_cells(radar, stream, 65_536), 0),
        (live_cells(radar, stream, 1000), 4),  # which are out before they can show it
    ):
        assert len(cells) > 920
        assert sum(row.tobytes() not in whole for row in cells) <= most_false
    assert "samples were dropped" in caplog.text


def pulsed_sea(count):
    """The radar CHIRP's samples of a sea that fills a quarter of its ranges, with no leakage."""
    spectrum = np.exp(-((np.fft.fftfreq(count, 1e-3) / 35) ** 2) / 4)[:, None]
    sea = np.fft.ifft(noise((count, 64), 2) * spectrum / spectrum.std(), axis=0, norm="ortho")
    return 1.5 * sea @ np.concatenate([chirps(10 * cell, 0, 1) for cell in range(20, 84)]) + noise(
        (count, 256)
    )


@pytest.mark.parametrize("dropped", [20, 37, 200])
def test_dropped_samples_with_no_leakage_are_refused_at_once(tmp_path, dropped):
    samples, radar = pulsed_sea(2048).astype(np.complex64), describe(tmp_path, CHIRP)
    assert len(live_cells(radar, samples, 9000)) == len(ti_cells(tmp_path, samples, radar, "a.cf32")) == 2048
    stream = np.delete(samples, slice(256_100, 256_100 + dropped))
    with pytest.raises(edgerad.InputError, match="echoes shifted at once"):
        ti_cells(tmp_path, stream, radar, "a.cf32")
    frames = live(radar, stream, 9000)
    assert 995 < max(frame.stop_pulse for frame in frames if isinstance(frame, edgerad.Pulses)) <= 1005
    assert "echoes shifted at once" in frames[-1].cause


@pytest.mark.parametrize("leakage", [0, 30])
def test_a_lone_ship_that_moves_is_no_shift(tmp_path, caplog, leakage):
    ship = np.concatenate([100 * chirps(range_m, 9, 64) for range_m in range(300, 700, 10)])
    samples = (ship + leakage * chirps(0, 0, 1) + noise(ship.shape)).astype(np.complex64)
    radar = describe(tmp_path, CHIRP)
    assert (
        len(ti_cells(tmp_path, samples, radar, "a.cf32"))
        == len(live_cells(radar, samples, 2**20))
        == len(ship)
    )
    assert not caplog.text
