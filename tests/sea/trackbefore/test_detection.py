"""The bundled model, through the whole pipeline."""

from dataclasses import replace

import numpy as np
import pytest

import edgerad
from edgerad_sea.tracking.tracker import RangeTracker
from edgerad_sim.sea import Sea, Target


def test_a_floating_target_below_the_clutter_is_found_held_and_let_go(simulate, judge):
    samples, scene = simulate(40, Target(7, signal_to_clutter_db=-2, start_s=10, end_s=25))
    columns = judge(samples, scene.radar)
    time_s = np.arange(len(columns["score"])) * 0.128
    assert columns["confirmed"][(time_s > 13) & (time_s < 25), 7].mean() > 0.9
    assert not columns["confirmed"][(time_s < 9.8) | (time_s > 29)].any()
    assert np.delete(columns["detected"], 7, axis=1).mean() < 0.02
    assert np.array_equal(columns["detected"], columns["score"] > columns["threshold"])


@pytest.mark.parametrize(("range_rate_m_s", "doppler_m_s"), [(-6, -6), (3, 3), (11, 11 - 15.96)])
def test_a_mover_is_followed_from_cell_to_cell_with_its_doppler(simulate, judge, range_rate_m_s, doppler_m_s):
    samples, scene = simulate(15, Target(12, -5, range_rate_m_s), cells=28)
    columns = judge(samples, scene.radar)
    windows = np.arange(5, len(columns["score"]))
    cells = scene.truth(windows * 128 + 64)[:, 0]
    assert columns["detected"][windows, cells].mean() > 0.95
    assert np.median(columns["doppler_m_s"][windows, cells]) == pytest.approx(doppler_m_s, abs=0.3)
    assert columns["detected"][5:][abs(np.arange(28) - cells[:, None]) > 2].mean() < 0.03


def test_a_mover_makes_one_track(simulate, bundled):
    samples, scene = simulate(20, Target(20, -5, -6, start_s=2), cells=24)
    tracker, capture = RangeTracker(), edgerad.Capture.from_array(samples, scene.radar)
    events = [
        event for verdicts in edgerad.Pipeline(bundled).run(capture) for event in tracker.update(verdicts)
    ]
    assert [event["event"] for event in events].count("new") == 1


def test_targets_that_stay_neither_fade_nor_hide_each_other(simulate, judge):
    levels_db = {1: 30, 3: -3, 8: 10, 9: 5, 13: -3}
    samples, scene = simulate(400, *(Target(cell, level) for cell, level in levels_db.items()))
    last = judge(samples, scene.radar)["detected"][-800:]
    assert last[:, list(levels_db)].mean(axis=0).min() > 0.85
    assert np.delete(last, list(levels_db), axis=1).mean() < 0.02


@pytest.mark.parametrize("pfa", [0.03, 0.003])
def test_the_false_alarm_rate_can_be_changed_at_load_and_holds_as_the_sea_rises(simulate, judge, pfa):
    samples, scene = simulate(150, cells=48, sea=Sea(clutter_to_noise_db=10, rise_db=15))
    columns = judge(samples, scene.radar, edgerad.load_model("sea", pfa=pfa))
    assert pfa / 2 < columns["detected"].mean() < pfa * 2


def test_a_sea_full_of_lines_is_learned_as_sea(simulate, judge):
    samples, scene = simulate(120, cells=32, sea=Sea(spread_m_s=0.12, spike_spread_m_s=0.12))
    columns = judge(samples, scene.radar)
    assert columns["detected"][-400:].mean() < 0.03
    assert columns["confirmed"][-400:].mean() < 0.002


@pytest.mark.parametrize(
    "radar",
    [{"prf_hz": 400.0}, {"prf_hz": 1700.0}, {"prf_hz": 4000.0}, {"carrier_hz": 3e9}, {"range_step_m": 3.0}],
    ids=str,
)
def test_other_radars_are_served(simulate, judge, radar):
    samples, scene = simulate(30, Target(4, 3), **radar)
    detected = judge(samples, scene.radar)["detected"]
    later = detected[len(detected) // 3 :]
    assert later[:, 4].mean() > 0.9
    assert np.delete(later, 4, axis=1).mean() < 0.03


@pytest.mark.parametrize(
    ("carrier_hz", "prf_hz", "burst"),
    [
        (1.3e9, 250, None),
        (9.39e9, 50_000, None),
        (24e9, 6000, None),
        (77e9, 10_000, None),
        (60e9, 10_000, 100),
    ],
)
def test_any_carrier_and_rate_gives_one_track_at_the_right_speed(
    simulate, bundled, carrier_hz, prf_hz, burst
):
    seconds = 25 if prf_hz < 1000 else 8
    samples, scene = simulate(seconds, Target(2, -5, 3, 2), cells=8, carrier_hz=carrier_hz, prf_hz=prf_hz)
    radar = scene.radar
    if burst:
        samples = samples.reshape(-1, 500, 8)[:, :burst].reshape(-1, 8)
        radar = replace(radar, burst_pulses=burst, burst_period_s=0.05)
    capture = edgerad.Capture.from_array(samples, radar)
    assert {event["track"] for event in edgerad.infer(bundled, capture, tracker={})} == {1}
    speeds_m_s = [record["doppler_m_s"] for record in edgerad.infer(bundled, capture) if record["confirmed"]]
    assert np.median(speeds_m_s) == pytest.approx(3, abs=0.3)


def test_bursts_too_short_to_resolve_the_sea_start_no_track_on_its_spikes(simulate, bundled):
    samples, scene = simulate(30, cells=32, carrier_hz=24e9, prf_hz=4000, seed=5)
    radar = replace(scene.radar, burst_pulses=64, burst_period_s=0.05)
    capture = edgerad.Capture.from_array(samples.reshape(-1, 200, 32)[:, :64].reshape(-1, 32), radar)
    assert not list(edgerad.infer(bundled, capture, tracker={}))


def test_without_a_carrier_there_is_no_speed_but_the_same_detections(simulate, judge):
    samples, scene = simulate(8, Target(4, 0, 3))
    columns = judge(samples, edgerad.Radar(1000.0))
    assert np.isnan(columns["doppler_m_s"]).all()
    assert np.mean(columns["detected"] == judge(samples, scene.radar)["detected"]) > 0.99


@pytest.mark.parametrize("cells", [1, 2, 3, 5])
def test_few_cells_are_enough(simulate, judge, cells):
    samples, scene = simulate(60, Target(0, 5, start_s=20), cells=cells)
    detected = judge(samples, scene.radar)["detected"]
    assert detected[170:, 0].mean() > 0.9
    assert detected[:150].mean() < 0.1


@pytest.mark.parametrize(("gain", "offset"), [(1e-9, 0), (1e6, 0), (1, 3000 - 2000j)])
def test_gain_and_offset_change_nothing(simulate, judge, gain, offset):
    samples, scene = simulate(6, Target(4, 0))
    altered = (samples * gain + offset).astype(np.complex64)
    assert judge(altered, scene.radar)["score"] == pytest.approx(
        judge(samples, scene.radar)["score"], abs=0.05
    )


@pytest.mark.parametrize("prf_hz", [1000.0, 2500.0])
@pytest.mark.parametrize("block", [128, 1000])
def test_batching_changes_no_bit(simulate, judge, prf_hz, block):
    samples, scene = simulate(18, Target(3, 5, 2), cells=7, prf_hz=prf_hz)
    samples[:700, :] = np.nan
    samples[5000:5300, 2] = np.nan
    whole, pieces = judge(samples, scene.radar), judge(samples, scene.radar, block=block)
    for name in whole:
        np.testing.assert_array_equal(pieces[name], whole[name], name)


@pytest.mark.parametrize("prf_hz", [1000.0, 2000.0])
def test_a_snapshot_holds_all_the_memory(simulate, judge, bundled, prf_hz):
    samples, scene = simulate(20, Target(3, 5), prf_hz=prf_hz)
    capture, cut = edgerad.Capture.from_array(samples, scene.radar), 128 * 70
    first, second = edgerad.Pipeline(bundled), edgerad.Pipeline(bundled)
    list(first.run(capture.between(0, cut)))
    second.restore(first.snapshot())
    rest = judge.joined(second.run(capture.between(cut, len(samples))))
    for name, column in judge(samples, scene.radar).items():
        np.testing.assert_array_equal(rest[name], column[70:], name)


@pytest.mark.parametrize("prf_hz", [1000.0, 2000.0])
def test_gaps_and_dead_cells_raise_no_alarm_and_lose_no_target(simulate, judge, bundled, prf_hz):
    samples, scene = simulate(24, Target(3, 5), prf_hz=prf_hz)
    samples += 500
    samples[4000:9000, 10] = 0
    capture = edgerad.Capture.from_array(samples, scene.radar)
    parts = [*capture.between(0, 12_000).segments, *capture.between(15_000, len(samples)).segments]
    columns = judge.joined(edgerad.Pipeline(bundled).run(replace(capture, segments=parts)))
    assert np.isnan(columns["score"][95:117]).all()
    assert not np.delete(columns["confirmed"], 3, axis=1).any()
    assert columns["detected"][125:, 3].mean() > 0.95
