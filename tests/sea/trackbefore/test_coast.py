"""The bundled model and the tracker, at their defaults, in what a real coast and a real radar add."""

from dataclasses import replace

import numpy as np
import pytest

import edgerad
from edgerad_sim.sea import (
    CONDITIONS,
    Land,
    Receiver,
    SeaSimulator,
    Spur,
    Target,
    Tremor,
    random_scene,
    sea_capture,
)

BOAT = Target(3, -8, 3, start_s=24)  # so that a detector cannot pass by going deaf
STEADY = {"sway_m_s": 0.01, "steady_share": 1, "fade_db": 0}


def watch(model, scene, seconds, seed=1):
    """The decision's columns, each (window, cell), and each track's last event."""
    tracking, capture = edgerad.Tracking({}), sea_capture(scene, seconds, seed)
    batches = [verdicts.columns for verdicts in edgerad.Pipeline(model, tracking).run(capture)]
    last = {event["track"]: event for events in tracking.take("") for event in events}
    columns = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    return columns, sorted(last.values(), key=lambda event: event["cell"])


def scene_of(condition, *targets, **changes):
    return replace(CONDITIONS[condition], **{"cells": 32, "targets": targets} | changes)


@pytest.mark.parametrize(
    "scene",
    [
        *(scene_of(name, BOAT) for name in ("land", "glassy", "squall", "gain", "offsets", "spur")),
        scene_of("gain", BOAT, land=Land(0.4, 1, 45)),
        scene_of("land", BOAT, land=Land(land_to_noise_db=45), receiver=Receiver(tremor=Tremor())),
        scene_of("moderate", BOAT, receiver=Receiver(spur=Spur(15, -350, 8, 0))),
        scene_of("moderate", BOAT, receiver=Receiver(spur=Spur(30, 350, 0, 10))),
        scene_of("land", BOAT, land=Land(drift_hz=0.2)),
    ],
    ids=[
        "land",
        "glassy",
        "squall",
        "gain",
        "offsets",
        "spur",
        "mostly land",
        "land's sidebands",
        "fast spur",
        "strong spur",
        "drifting land",
    ],
)
def test_only_the_boat_is_tracked_and_alarms_stay_rare(bundled, scene):
    columns, (track,) = watch(bundled, scene, 35)
    assert track["cell"] == 5
    assert track["age_s"] > 6
    assert columns["detected"][:273, 8:].reshape(7, -1).mean(axis=1).max() < 0.08


def test_a_calm_sea_that_is_barely_above_the_noise_starts_no_track(bundled):
    faint = replace(CONDITIONS["glassy"].sea, clutter_to_noise_db=-6, spread_m_s=0.1, texture_db=4.5)
    assert not watch(bundled, scene_of("glassy", sea=faint, cells=64), 90)[1]


def test_land_is_named_and_costs_a_float_offshore_nothing(bundled):
    afloat = Target(19, -8)
    open_sea, coast = (watch(bundled, scene_of(name, afloat), 40)[0] for name in ("moderate", "land"))
    assert coast["detected"][:, 19].mean() > open_sea["detected"][:, 19].mean() - 0.05
    assert np.array_equal(coast["land"][20:].mean(axis=0) > 0.5, np.arange(32) >= 26)


@pytest.mark.parametrize("range_rate_m_s", [-4, -0.8, 1.5])
@pytest.mark.parametrize("level_db", [30, 55])
def test_a_strong_ship_has_its_own_doppler_and_strength(bundled, level_db, range_rate_m_s):
    ship = Target(16, level_db, range_rate_m_s, start_s=2, **STEADY)
    scene = scene_of("moderate", ship, receiver=Receiver(noise_counts=2, bits=16))
    columns, (track,) = watch(bundled, scene, 12)
    windows = np.arange(24, len(columns["score"]))
    at = windows, scene.truth(windows * 128 + 64)[:, 0]
    assert columns["detected"][at].all()
    assert columns["doppler_m_s"][at] == pytest.approx(range_rate_m_s, abs=0.3)
    assert 0 < track["strength_db"] - level_db < 7  # a spiky sea's usual power is well below its mean


def test_a_strong_boat_in_a_hard_turn_is_detected_wherever_the_sea_has_no_echo(bundled):
    sea = SeaSimulator(scene_of("moderate"), 1).read(9000)
    turning_s = np.arange(len(sea)) / 1000 - 5
    # From 3 m/s on through the wrap at 3 m/s², which smears its line over many bins.
    travel_m = 3 * turning_s + 1.5 * turning_s.clip(0) ** 2
    sea[3000:, 16] += (sea.std() * 10 ** (12 / 20) * np.exp(-4j * np.pi * travel_m / 0.032))[3000:]
    capture = edgerad.Capture.from_array(sea, CONDITIONS["moderate"].radar)
    records = [r for r in edgerad.infer(bundled, capture, everything=True) if r["cell"] == 16]
    assert all(record["strength_db"] for record in records if 5 < record["time_s"] < 7.5)


@pytest.mark.parametrize("condition", ["calm", "moderate", "high"])
def test_a_transmitter_that_is_switched_on_late_starts_only_the_boats_track(bundled, judge, condition):
    scene = scene_of(condition, BOAT)
    samples = SeaSimulator(scene, 1).read(34_000)
    spectrum = np.mean(abs(np.fft.fft(samples[:12_800].reshape(100, 128, -1), axis=1)) ** 2, axis=(0, 2))
    noise = np.random.default_rng(0).normal(0, np.sqrt(spectrum.min() / 256), (10_000, 32, 2))
    samples[:10_000] = noise.view(complex)[..., 0] + samples.mean()
    events = edgerad.infer(bundled, edgerad.Capture.from_array(samples, scene.radar), tracker={})
    assert [event["time_s"] > BOAT.start_s for event in events if event["event"] == "new"] == [True]
    whole, pieces = judge(samples, scene.radar), judge(samples, scene.radar, block=300)
    np.testing.assert_array_equal(pieces["score"], whole["score"])


def test_a_weak_detection_where_a_boat_has_just_been_is_not_confirmed(bundled):
    columns, _ = watch(bundled, scene_of("moderate", Target(10, 10, 4, start_s=2, end_s=6)), 12)
    fading = columns["detected"] & (columns["score"] < 4)
    assert columns["confirmed"].any() and fading[:, 10:13].any()
    assert not columns["confirmed"][fading].any()


@pytest.mark.parametrize(("length_m", "step_m"), [(90, 15), (240, 15), (20, 0.75)])
def test_a_long_ship_is_one_track_with_its_length(bundled, length_m, step_m):
    scene = scene_of("moderate", Target(25, 15, 4, 2, length_m=length_m), cells=128, range_step_m=step_m)
    _, (track,) = watch(bundled, scene, 14)
    assert track["length_m"] == pytest.approx(length_m, rel=0.25)


@pytest.mark.parametrize(
    "ship", [Target(20, 35, 4, **STEADY), Target(20, 10), Target(20, 25, -4, 3, length_m=60)]
)
def test_range_sidelobes_start_no_track(bundled, ship):
    assert len(watch(bundled, scene_of("sidelobes", ship, cells=64), 20)[1]) == 1


def test_a_boat_among_a_ships_sidelobes_at_the_same_speed_is_tracked(bundled):
    ship, tender = Target(30, 30, 4, 2), Target(37, -5, 4, 8)
    scene = scene_of("moderate", ship, tender, cells=64, receiver=Receiver(sidelobe_db=-45))
    _, tracks = watch(bundled, scene, 20)
    assert [track["cell"] for track in tracks] == pytest.approx([34.5, 40], abs=1)


def test_a_boat_that_crosses_several_small_cells_in_a_window_is_tracked(bundled):
    _, (track,) = watch(bundled, scene_of("moderate", Target(5, 5, 10, 2), cells=192, range_step_m=0.75), 14)
    assert track["range_rate_m_s"] == pytest.approx(10, abs=1)


@pytest.mark.parametrize(
    ("speed_m_s", "step_m", "level_db"), [(22, 1.5, 12), (-26, 1.5, 12), (-26, 0.75, 20), (30, 3, 12)]
)
def test_a_speedboat_in_fine_cells_is_one_track_at_its_speed(bundled, speed_m_s, step_m, level_db):
    boat = Target(10 if speed_m_s > 0 else 246, level_db, speed_m_s, 2)
    _, (track,) = watch(bundled, scene_of("moderate", boat, cells=256, range_step_m=step_m), 8)
    assert track["range_rate_m_s"] == pytest.approx(speed_m_s, abs=1)
    assert track["age_s"] > 4


def test_a_long_pulses_far_sidelobe_starts_no_track(bundled):
    scene = scene_of("moderate", Target(10, 35, 4, 2), cells=96, receiver=Receiver(noise_counts=2, bits=16))
    samples = SeaSimulator(scene, 1).read(14_000)
    samples[:, 60:] += 10 ** (-28 / 20) * samples[:, :36]
    events = edgerad.infer(bundled, edgerad.Capture.from_array(samples, scene.radar), tracker={})
    assert {event["track"] for event in events} == {1}


def test_a_far_boat_at_a_ships_speed_is_tracked(bundled):
    _, tracks = watch(bundled, scene_of("moderate", Target(10, 30, 4, 2), Target(70, 0, 4, 4), cells=96), 16)
    assert [track["cell"] for track in tracks] == pytest.approx([14, 73], abs=1)


@pytest.mark.parametrize("sea_cells", [18, 38])
def test_the_edge_of_the_sea_starts_no_track(bundled, simulate, sea_cells):
    samples, scene = simulate(30, cells=64)
    silent = replace(scene, sea=replace(scene.sea, clutter_to_noise_db=-60))
    samples[:, sea_cells:] = SeaSimulator(silent).read(len(samples))[:, sea_cells:]
    assert not list(edgerad.infer(bundled, edgerad.Capture.from_array(samples, scene.radar), tracker={}))


@pytest.mark.parametrize("speed_m_s", [1, -2, 3, 5])
def test_a_strong_mover_is_tracked_in_bursts_of_sixteen(bundled, speed_m_s):
    radar = edgerad.Radar(10_000.0, 60e9, None, 0, 0.75, burst_pulses=16, burst_period_s=0.05)
    time_s = (0.05 * np.arange(120)[:, None] + np.arange(16) / radar.prf_hz).reshape(-1, 1)
    range_m = 24 + speed_m_s * (time_s - 3)
    spread = np.maximum(1 - abs(range_m / 0.75 - np.arange(64)), 0)
    samples = 200 * spread * np.exp(-4j * np.pi * range_m / radar.wavelength_m)
    samples += np.random.default_rng(0).normal(size=(*samples.shape, 2)) @ [1, 1j]
    events = list(edgerad.infer(bundled, edgerad.Capture.from_array(samples, radar), tracker={}))
    assert {event["track"] for event in events} == {1}
    assert events[-1]["range_rate_m_s"] == pytest.approx(speed_m_s, abs=0.2)


def test_a_boat_near_the_speed_of_a_smooth_sea_is_tracked_in_short_bursts(bundled):
    radar = edgerad.Radar(10_000.0, 60e9, None, 0, 1.0, burst_pulses=32, burst_period_s=0.05)
    rng, time_s = (
        np.random.default_rng(0),
        0.05 * np.arange(240)[:, None, None] + np.arange(32)[:, None] / 1e4,
    )
    noise, sea = (rng.normal(size=(240, pulses, 64, 2)) @ [1, 1j] for pulses in (32, 1))
    range_m = 20 + 1.7 * time_s
    boat = 36 * np.maximum(1 - abs(range_m - np.arange(64)), 0) ** 0.5
    samples = noise + 3 * sea * np.exp(-4j * np.pi * 0.8 * time_s / radar.wavelength_m)
    samples += boat * np.exp(-4j * np.pi * range_m / radar.wavelength_m)
    events = list(
        edgerad.infer(bundled, edgerad.Capture.from_array(samples.reshape(-1, 64), radar), tracker={})
    )
    assert {event["track"] for event in events} == {1}
    assert events[-1]["range_m"] == pytest.approx(40, abs=1)


@pytest.mark.parametrize("sea_cells", [36, 64])
def test_a_spiky_sea_starts_no_track_in_short_bursts(bundled, simulate, sea_cells):
    samples, scene = simulate(30, cells=64, carrier_hz=24e9, prf_hz=4000, seed=6)
    silent = replace(scene, sea=replace(scene.sea, clutter_to_noise_db=-60))
    samples[:, sea_cells:] = SeaSimulator(silent).read(len(samples))[:, sea_cells:]
    radar = replace(scene.radar, burst_pulses=64, burst_period_s=0.05)
    capture = edgerad.Capture.from_array(samples.reshape(-1, 200, 64)[:, :64].reshape(-1, 64), radar)
    assert not list(edgerad.infer(bundled, capture, tracker={}))


def test_a_weak_boat_that_passes_a_strong_ship_keeps_its_doppler(bundled):
    scene = scene_of("sidelobes", Target(24, 25, 3), Target(34, -5, -3), cells=64)
    columns, _ = watch(bundled, scene, 40)
    ship, boat = scene.truth(np.arange(len(columns["score"])) * 128 + 64).T
    at = np.flatnonzero(abs(ship - boat) > 1), boat[abs(ship - boat) > 1]
    assert columns["detected"][at].mean() > 0.8
    assert np.mean(columns["doppler_m_s"][at][columns["detected"][at]] > 0) < 0.02


def test_drifting_land_starts_no_track_at_a_low_prf(bundled):
    assert not watch(bundled, scene_of("land", land=Land(drift_hz=0.25), carrier_hz=3e9, prf_hz=280), 40)[1]


def test_a_float_among_offsets_is_not_called_land(bundled):
    columns, tracks = watch(bundled, scene_of("offsets", Target(8, 0), Target(20, 0)), 40)
    assert [track["cell"] for track in tracks] == [8, 20]
    assert columns["land"][20:].mean(axis=0).max() < 0.05


def test_few_scenes_drawn_at_random_start_a_track(bundled):
    """One does: a calm sea whose spikes are as narrow as a target."""
    scenes = (random_scene(np.random.default_rng(100 + seed), cells=32, seconds=25) for seed in range(6))
    assert sum(bool(watch(bundled, scene, 25, seed)[1]) for seed, scene in enumerate(scenes)) <= 1


def test_one_cell_of_a_calm_sea_gets_no_verdict_and_the_reason(cli, tmp_path):
    edgerad.write_capture(sea_capture(scene_of("glassy", cells=1), 20), tmp_path / "one.sigmf-meta")
    result = cli("infer", "sea", tmp_path / "one.sigmf-meta", "--all", "--format", "jsonl")
    assert {(record["fault"], record["detected"]) for record in result.records} == {("no_reference", False)}
    assert "too few sound cells" in result.err


def test_a_short_window_with_a_long_hop_is_refused():
    with pytest.raises(edgerad.InputError, match="give a window of 77 or more, or a hop of 48 or less"):
        edgerad.train("sea", [sea_capture(scene_of("moderate"), 10)], settings={"window": 48, "hop": 200})


@pytest.fixture(scope="module")
def site():
    """A model trained where there is land, a buoy that has no label and a float that has one."""
    buoy, labelled = Target(8, 5), Target(16, 5)
    capture = sea_capture(scene_of("land", buoy, labelled), 30)
    spans = [span for span in capture.spans if span.cell == 16]
    return edgerad.train("sea", [replace(capture, spans=spans)], settings={"classifier.examples": 6000})


def test_training_maps_land_and_what_is_moored_but_no_labelled_target(site):
    echoes = site.header["calibration"]["fixed_echoes"]
    assert [(echo["kind"], echo["from_m"], echo["to_m"]) for echo in echoes] == [
        ("fixed", 2390, 2465),
        ("moored", 2120, 2120),
    ]


@pytest.mark.parametrize(
    ("newcomers", "changes", "cells"),
    [
        ((Target(9, 0, start_s=5), Target(16, 5)), {}, [9, 16]),
        ((Target(8, 30, start_s=5),), {}, [8]),
        ((), {}, []),
        ((), {"range_start_m": 2015}, [8]),
    ],
    ids=["beside it", "much stronger", "none", "other ranges"],
)
def test_a_mapped_buoy_starts_no_track_but_a_newcomer_does(site, newcomers, changes, cells):
    _, tracks = watch(site, scene_of("land", Target(8, 5), *newcomers, **changes), 15, seed=2)
    assert [track["cell"] for track in tracks] == cells


def test_the_map_is_not_used_on_another_bearing(site):
    capture = sea_capture(scene_of("land", Target(8, 5)), 10, 2)
    turned = replace(capture, radar=replace(capture.radar, azimuth_deg=90.0))
    assert {event["cell"] for event in edgerad.infer(site, turned, tracker={})} == {8}


def test_another_piers_map_hides_no_boat(site, caplog):
    watch(site, scene_of("land", Target(8, 5)), 12, seed=2)
    assert "map is not used" not in caplog.text
    columns, tracks = watch(site, scene_of("moderate", Target(8, 5)), 12, seed=2)
    assert [track["cell"] for track in tracks] == [8]
    assert not columns["mapped"][-40:].any()
    assert caplog.text.count("only 1 of the 2 echoes on the model's map") == 1
