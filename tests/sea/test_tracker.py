import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgerad
import toys
from edgerad import Fault, WindowGrid, WindowVerdicts, assign
from edgerad_sea.tracking.tracker import RangeTracker
from edgerad_sim.sea import CONDITIONS, Target, sea_capture

HOP_S = 0.128


def scene(seconds, *targets, cells=64, pfa=0.01, pd=0.9, seed=0):
    """Detections (window, cell) of targets (first cell, range rate in m/s, from s, until s) in 15 m cells."""
    rng = np.random.default_rng(seed)
    time_s = np.arange(0, seconds, HOP_S)
    detected = rng.random((len(time_s), cells)) < pfa
    for cell, rate_m_s, from_s, until_s in targets:
        path = np.rint(cell + rate_m_s * time_s / 15).astype(int)
        seen = (time_s >= from_s) & (time_s < until_s) & (rng.random(len(time_s)) < pd)
        seen &= (path >= 0) & (path < cells)
        detected[seen, path[seen]] = True
    return detected


def verdicts(detected, first=0, radar=toys.RADAR, faults=None, model="m", hop=128, **columns):
    faults = np.zeros(detected.shape, np.uint8) if faults is None else faults
    grid = WindowGrid(radar, first * hop, 128, hop, faults, np.zeros(detected.shape))
    return WindowVerdicts(
        model, {"score": detected * 1.0, "detected": detected, **columns}, np.empty(0), grid
    )


def events(detected, **options):
    return list(RangeTracker(**options).update(verdicts(detected)))


def kinds(found):
    return [(event["event"], event["track"]) for event in found if event["event"] != "update"]


def test_a_target_is_one_track_from_soon_after_it_comes_until_soon_after_it_goes():
    found = events(scene(40, (20, 0, 5, 25)))
    assert kinds(found) == [("new", 1), ("end", 1)]
    assert 5 < found[0]["time_s"] < 6.5
    assert 27.5 < found[-1]["time_s"] < 30
    assert found[0]["range_rate_m_s"] is None
    assert found[10]["range_m"] == pytest.approx(2300, abs=3)
    assert found[10]["utc_s"] == pytest.approx(1.7e9 + found[10]["time_s"], abs=1e-5)
    assert np.diff([event["time_s"] for event in found[:-1]]) == pytest.approx(1.024)


@pytest.mark.parametrize("rate_m_s", [-20, -9, 0, 3, 12])
def test_range_rate_is_right_past_the_doppler_wrap(rate_m_s):
    found = events(scene(20, (32, rate_m_s, 0, 20)))
    assert kinds(found) == [("new", 1)]
    assert found[-1]["range_rate_m_s"] == pytest.approx(rate_m_s, abs=0.7)
    assert found[-1]["range_m"] == pytest.approx(2480 + rate_m_s * found[-1]["time_s"], abs=8)


def test_false_alarms_start_no_track():
    assert events(scene(600)) == []


def test_neighbouring_cells_are_one_target_and_distant_ones_two():
    found = events(scene(10, (20, 0, 0, 10), (21, 0, 0, 10), (22, 0, 0, 10), (27, 0, 0, 10), pd=1))
    assert {event["track"]: event["cell"] for event in found} == {1: 21, 2: 27}


def test_a_plot_leans_towards_its_stronger_cell():
    detected = scene(10, (20, 0, 0, 10), (21, 0, 0, 10), pd=1, pfa=0)
    score = np.where(np.arange(64) == 21, 4.0, 2.0) * detected
    found = RangeTracker().update(verdicts(detected, score=score, threshold=np.ones_like(score)))
    assert found.columns["range_m"][-1] == pytest.approx(2000 + 15 * 20.75, abs=0.1)


def test_a_boat_that_passes_a_buoy_keeps_its_number():
    found = events(scene(50, (30, 0, 0, 50), (20, 6, 2, 50)))
    assert kinds(found) == [("new", 1), ("new", 2)]
    assert {event["track"]: event["cell"] for event in found} == {1: 30, 2: pytest.approx(40, abs=1)}


def test_the_decisions_confirmation_starts_tracks_and_any_detection_continues_them():
    detected = scene(20, (20, 0, 0, 20), (40, 0, 0, 20), pd=1)
    confirmed = np.zeros_like(detected)
    confirmed[30, 40] = True
    found = list(RangeTracker().update(verdicts(detected, confirmed=confirmed)))
    assert kinds(found) == [("new", 1)]
    assert (found[0]["time_s"], found[-1]["cell"]) == (3.84, 40)
    assert found[-1]["time_s"] > 18


def test_the_wake_of_a_fast_boat_is_no_target_but_a_boat_well_behind_it_is():
    boat, wake, follower = (50, -20, 0, 20), (54, -20, 3, 20), (63, -20, 0, 20)
    for targets, count in [((boat, wake), 1), ((boat, wake, follower), 2)]:
        detected = scene(20, *targets, pfa=0)
        assert max(RangeTracker().update(verdicts(detected, confirmed=detected)).columns["track"]) == count


def test_overlapping_windows_are_not_fresh_evidence():
    burst = scene(20, (20, 0, 2, 4), pd=1, pfa=0)
    assert len(RangeTracker().update(verdicts(burst))) > 0
    assert len(RangeTracker().update(verdicts(burst, hop=16))) == 0


def test_mapped_echoes_start_no_track_and_a_track_coasts_through_them():
    detected = scene(40, (30, 0, 0, 40), (20, 6, 0, 40))
    mapped = np.broadcast_to(abs(np.arange(64) - 30) <= 1, detected.shape)
    found = list(RangeTracker().update(verdicts(detected, mapped=mapped)))
    assert kinds(found) == [("new", 1)]
    assert found[-1]["range_rate_m_s"] == pytest.approx(6, abs=0.5)


def test_a_track_outlasts_a_new_models_warm_up_but_not_a_long_outage():
    tracker, detected = RangeTracker(), scene(10, (20, 0, 0, 10))
    count = len(detected)
    blind = np.full((40, 64), Fault.NO_REFERENCE, np.uint8)
    assert kinds(tracker.update(verdicts(detected))) == [("new", 1)]
    assert kinds(tracker.update(verdicts(blind == 0, count, faults=blind, model="next"))) == []
    after = tracker.update(verdicts(detected, count + 40, model="next"))
    assert (set(after.columns["track"]), set(after.columns["model"])) == ({1}, {"next"})
    assert kinds(tracker.update(verdicts(detected, 5000))) == [("end", 1), ("new", 2)]


def test_a_new_stream_ends_the_tracks_and_numbers_go_on():
    tracker, detected = RangeTracker(), scene(5, (20, 0, 0, 5))
    tracker.update(verdicts(detected))
    other = replace(toys.RADAR, start_utc_s=1.8e9)
    found = [*tracker.finish(), *tracker.update(verdicts(detected[:, :32], radar=other))]
    assert kinds(found) == [("end", 1), ("new", 2)]
    assert found[0]["utc_s"] < 1.8e9 < found[1]["utc_s"]
    assert kinds(tracker.finish()) == [("end", 2)]
    assert kinds(tracker.finish()) == []


@given(st.lists(st.integers(1, 155), unique=True, max_size=8), st.integers(0, 99))
def test_batching_and_snapshots_change_nothing(cuts, seed):
    detected = scene(20, (10, 5, 2, 12), (14, -2, 0, 20), pfa=0.08, seed=seed)
    tracker, found, edges = RangeTracker(), [], [0, *sorted(cuts)]
    for first, part in zip(edges, np.split(detected, edges[1:]), strict=True):
        found += tracker.update(verdicts(part, first))
        snapshot, tracker = tracker.snapshot(), RangeTracker()
        tracker.restore(snapshot)
    assert found == events(detected)


def test_position_agrees_with_vincentys_worked_example():
    # Flinders Peak to Buninyong: 54,972.271 m on 306 degrees 52' 05.37"
    radar = replace(toys.RADAR, range_start_m=54_972.271 - 300)
    tracker = RangeTracker(latitude_deg=-37.9510334, longitude_deg=144.4248679, bearing_deg=306.8681583)
    event = next(iter(tracker.update(verdicts(scene(5, (20, 0, 0, 5), pfa=0), radar=radar))))
    assert (event["latitude_deg"], event["longitude_deg"]) == pytest.approx(
        (-37.652821, 143.926496), abs=2e-5
    )


def test_unknown_geometry_gives_nulls():
    bare = verdicts(scene(5, (20, 0, 0, 5)), radar=edgerad.Radar(1000.0))
    event = next(iter(RangeTracker(latitude_deg=1, longitude_deg=2).update(bare)))
    assert event["cell"] == 20
    assert [event[key] for key in ("range_m", "utc_s", "bearing_deg", "latitude_deg")] == [None] * 4


@pytest.mark.parametrize("options", [{"latitude_deg": 4}, {"confirm_hits": 21}])
def test_bad_options_are_refused(options):
    with pytest.raises(edgerad.UsageError, match=next(iter(options))):
        RangeTracker(**options)


def test_infer_prints_tracks(cli, toy_model, tmp_path):
    path = tmp_path / "pier.sigmf-meta"
    edgerad.write_capture(toys.capture(16_384, target=2), path)
    site = ["--set", "tracker.latitude_deg=44.6", "--set", "tracker.longitude_deg=-63.4"]
    found = cli("infer", toy_model, path, path, "--tracks", "--format", "jsonl", *site).records
    assert kinds(found) == [("new", 1), ("end", 1), ("new", 2), ("end", 2)]
    assert (found[0]["input"], found[0]["cell"], found[0]["bearing_deg"]) == (str(path), 2, 128)
    assert found[0]["latitude_deg"] == pytest.approx(44.5888, abs=1e-4)
    assert cli("infer", toy_model, path, *site).status == 2


# With Doppler: plots made up here, as a detector of 15 m cells at X band and 1 kHz would give them.

SPAN_M_S = 2 * toys.RADAR.max_speed_m_s


def echoes(seconds, *boats, cells=64, sense=1, radar=toys.RADAR, seed=0):
    """Verdicts on boats (first cell, speed in m/s or a function of time, length in cells, level in dB)."""
    rng, time_s = np.random.default_rng(seed), np.arange(0, seconds, HOP_S)
    power, doppler = np.zeros((2, len(time_s), cells))
    for cell, speed, length, level_db in boats:
        speeds = speed(time_s) if callable(speed) else np.full(len(time_s), speed)
        path = cell + np.cumsum(speeds)[:, None] * HOP_S / radar.range_step_m
        own = np.clip((length + 1) / 2 - abs(np.arange(cells) - path), 0, 1) * 10 ** (level_db / 10)
        own *= rng.lognormal(0, 0.3, own.shape)
        measured = sense * speeds[:, None] + rng.normal(0, 0.15, own.shape)
        doppler = np.where(own > power, (measured + SPAN_M_S / 2) % SPAN_M_S - SPAN_M_S / 2, doppler)
        power = np.maximum(power, own)
    detected = power > 1
    strength_db = 10 * np.log10(np.where(detected, power, np.nan))
    return verdicts(detected, radar=radar, confirmed=detected, doppler_m_s=doppler, strength_db=strength_db)


def by_track(found):
    tracks = {}
    for event in found:
        tracks.setdefault(event["track"], []).append(event)
    return list(tracks.values())


def follow(*args, **kwargs):
    return by_track(RangeTracker().update(echoes(*args, **kwargs)))


def rates(track, from_s=0):
    return [event["range_rate_m_s"] for event in track if event["age_s"] >= from_s]


@pytest.mark.parametrize(
    ("speed_m_s", "known_s"), [(0, 0), (1, 0), (-3, 1), (7.9, 2), (-9, 2), (12, 2), (-20, 3), (30, 3)]
)
def test_doppler_gives_the_rate_early_and_never_its_alias(speed_m_s, known_s):
    (track,) = follow(12, (32, speed_m_s, 1, 15))
    assert None not in rates(track, known_s)
    assert all(rate is None or abs(rate - speed_m_s) < 0.4 for rate in rates(track, 1))


def test_a_hard_turn_is_followed_through_the_wrap():
    def speed(time_s):
        return np.interp(time_s, [8, 16], [-14, 10])

    (track,) = follow(24, (40, speed, 1, 15))
    assert rates(track, 3) == pytest.approx([speed(e["time_s"]) for e in track if e["age_s"] >= 3], abs=0.8)


@pytest.mark.parametrize(("level_db", "numbers"), [(15, 1), (35, 2)])
def test_a_boat_that_is_lost_in_a_turn_keeps_its_number_but_gives_it_to_no_ship(level_db, numbers):
    columns = dict(echoes(20, (30, 6, 1, 15)).columns)
    for name, column in echoes(20, (35, -3, 1, level_db)).columns.items():
        columns[name][80:] = column[80:]
    found = RangeTracker(coast_s=5).update(verdicts(**columns))
    assert (len(by_track(found)), [*found][-1]["range_rate_m_s"]) == (numbers, pytest.approx(-3, abs=0.3))


@pytest.mark.parametrize("speed_m_s", [2, -5, 12])
def test_swapped_i_and_q_are_overruled_by_the_range(speed_m_s):
    (track,) = follow(25, (32, speed_m_s, 1, 15), sense=-1)
    assert rates(track, 6) == pytest.approx([speed_m_s] * len(rates(track, 6)), abs=0.8)


def test_a_ship_that_comes_into_view_and_leaves_it_keeps_its_number_and_its_speed():
    (track,) = follow(70, (-10, 6, 18, 30), cells=32, radar=replace(toys.RADAR, range_step_m=5.0))
    assert rates(track, 3) == pytest.approx([6] * len(rates(track, 3)), abs=0.5)
    assert track[-1]["event"] == "end"


@pytest.mark.parametrize("speed_m_s", [-6, -2])
def test_a_buoy_is_kept_while_a_ship_hides_it(speed_m_s):
    buoy, ship = follow(-360 / speed_m_s, (30, 0, 1, 10), (42, speed_m_s, 10, 30))
    assert all(abs(event["cell"] - 30) <= 1 for event in buoy)  # it coasts for up to 80 s
    assert (buoy[-1]["event"], buoy[-1]["cell"]) == ("update", 30)
    assert ship[-1]["cell"] == pytest.approx(18, abs=1)


KIT = replace(toys.RADAR, range_step_m=2.0)


def test_a_boat_close_behind_a_much_brighter_one_at_its_speed_has_its_own_track():
    tracks = follow(10, (10, 2, 1, 40), (15, 2, 1, 15), radar=KIT)
    assert [track[-1]["cell"] for track in tracks] == pytest.approx([19, 24], abs=1)


def test_a_ships_range_sidelobe_starts_no_track():
    assert len(follow(10, (10, 2, 8, 40), (25, 2, 1, 10), radar=KIT)) == 1


def test_like_boats_that_close_in_keep_their_tracks():
    tracks = follow(20, (8, 2.2, 1, 20), (16, 1.8, 1, 20), radar=KIT)
    assert [track[-1]["cell"] for track in tracks] == pytest.approx([30, 34], abs=1)
    assert all(track[-1]["length_m"] < 5 for track in tracks)


def test_a_boat_that_fades_does_not_move_over_to_a_ship_that_appears_beside_it():
    boat, ship = (10, 2, 1, 10), (19, 2, 12, 40)
    alone, both, faded = (echoes(15, *some, radar=KIT).columns for some in ([boat], [boat, ship], [ship]))
    columns = {name: np.concatenate([alone[name][:40], faded[name][40:55], both[name][55:]]) for name in both}
    tracks = by_track(RangeTracker().update(verdicts(radar=KIT, **columns)))
    assert [track[-1]["cell"] for track in tracks] == pytest.approx([24, 33], abs=1)


def test_the_rounded_doppler_of_a_detectors_memory_does_not_pull_the_rate_on_a_burst_radar():
    radar = replace(toys.RADAR, burst_pulses=16, burst_period_s=0.016)
    columns = dict(echoes(10, (20, 3.5, 1, 10), radar=radar).columns)
    stale = np.arange(len(columns["detected"])) % 4 > 0
    columns["strength_db"][stale], columns["doppler_m_s"][stale] = np.nan, 2.3
    [track] = by_track(RangeTracker().update(verdicts(radar=radar, **columns)))
    assert rates(track, 3) == pytest.approx([3.5] * 7, abs=0.4)


def test_a_detectors_memory_does_not_hold_a_track_back_while_its_boat_is_hidden():
    columns = dict(echoes(20, (20, 8, 1, 10)).columns)
    for column in columns.values():
        column[40:70] = column[39]
    columns["strength_db"][40:70] = np.nan
    [track] = by_track(RangeTracker().update(verdicts(**columns)))
    assert [e["range_m"] for e in track] == pytest.approx([2300 + 8 * e["time_s"] for e in track], abs=12)


def test_boats_that_set_out_together_and_part_are_not_one_growing_ship():
    tracks = follow(30, (20, 2, 1, 20), (20.5, 2.8, 1, 20), radar=replace(toys.RADAR, range_step_m=2.0))
    assert sorted(track[-1]["range_rate_m_s"] for track in tracks) == pytest.approx([2, 2.8], abs=0.3)
    assert all(track[-1]["length_m"] < 8 for track in tracks)


def test_a_boat_that_turns_up_beside_a_like_one_does_not_make_it_a_ship():
    both = echoes(20, (20, 2, 1, 20), (25, 2, 1, 20), radar=(radar := replace(toys.RADAR, range_step_m=2.0)))
    columns, alone = dict(both.columns), echoes(20, (20, 2, 1, 20), radar=radar).columns
    for name, column in columns.items():
        column[:50] = alone[name][:50]
    tracks = by_track(RangeTracker().update(verdicts(radar=radar, **columns)))
    assert [track[-1]["length_m"] < 6 for track in tracks] == [True, True]


@pytest.mark.parametrize(("windows", "count"), [(8, 1), (40, 2)])
def test_a_faint_echo_where_a_floats_sidelobes_would_be_must_last_to_start_a_track(windows, count):
    columns = dict(echoes(15, (20, 0, 1, 40), (32, 0, 1, 10)).columns)
    columns["detected"][:50, 30:] = columns["detected"][50 + windows :, 30:] = False
    assert len(by_track(RangeTracker().update(verdicts(**columns)))) == count


@pytest.mark.parametrize(("fresh", "last_event"), [(True, "update"), (False, "end")])
def test_a_detectors_memory_keeps_a_track_less_well_than_an_echo(fresh, last_event):
    columns = dict(echoes(30, (20, 0, 1, 10)).columns)
    windows = np.arange(len(columns["detected"]))
    columns["detected"][(windows > 30) & (windows % 3 > 0)] = False
    columns["strength_db"][30:] += 0 if fresh else np.nan
    [track] = by_track(RangeTracker().update(verdicts(**columns)))
    assert track[-1]["event"] == last_event


def test_a_plugins_infinite_measurements_count_as_unknown():
    detected = scene(5, (20, 0, 0, 5))
    endless = np.full(detected.shape, -np.inf)
    found = RangeTracker().update(verdicts(detected, doppler_m_s=endless, strength_db=endless))
    assert all(event["cell"] == 20 and event["length_m"] is None for event in found)


def test_batching_and_snapshots_change_nothing_with_doppler():
    whole = echoes(20, (10, 5, 1, 10), (14, -2, 3, 20), (19, -2, 1, 10))
    tracker, found = RangeTracker(), []
    for first in range(whole.grid.count):
        columns = {name: column[first : first + 1] for name, column in whole.columns.items()}
        found += tracker.update(verdicts(columns.pop("detected"), first, **columns))
        snapshot, tracker = tracker.snapshot(), RangeTracker()
        tracker.restore(snapshot)
    assert found == list(RangeTracker().update(whole))


@given(st.lists(st.dictionaries(st.integers(0, 3), st.integers(0, 30)), max_size=4))
def test_the_assignment_has_the_least_total_cost(costs):
    def total(plots):
        return sum(20 if plot is None else own[plot] for own, plot in zip(costs, plots, strict=True))

    ways = itertools.product(*([None, *own] for own in costs))
    least = min(total(way) for way in ways if all(way.count(plot) < 2 for plot in range(4)))
    chosen = {track: plot for plot, track in assign(costs, 20).items()}
    assert total([chosen.get(track) for track in range(len(costs))]) == least


# Behind the bundled detector, on a simulated sea.


def watch(seconds, *targets, cells=64, seed=6):
    sea = replace(CONDITIONS["moderate"], cells=cells, targets=targets)
    return by_track(edgerad.infer("sea", sea_capture(sea, seconds, seed), tracker={}))


def test_a_boat_that_passes_a_buoy_does_not_take_its_number():
    buoy, boat = sorted(watch(70, Target(30, 3), Target(42, 0, -5)), key=lambda track: track[0]["cell"])
    assert {event["cell"] for event in buoy} == {30}
    assert (boat[-1]["cell"], boat[-1]["range_rate_m_s"]) == pytest.approx((19, -5), abs=1)


@pytest.mark.parametrize(
    ("length_m", "speed_m_s", "level_db"),
    [(300, 5, 15), (300, -3, 0), (300, 0, 20), (90, 1, 10), (45, 3, 10)],
)
def test_a_ship_is_one_track_of_its_length_and_speed(length_m, speed_m_s, level_db):
    (track,) = watch(20, Target(30, level_db, speed_m_s, length_m=length_m))
    assert rates(track, 4) == pytest.approx([speed_m_s] * len(rates(track, 4)), abs=0.7)
    assert np.median([event["length_m"] for event in track[4:]]) == pytest.approx(length_m, rel=0.12)


@pytest.mark.parametrize("speed_m_s", [5, -12])
def test_six_boats_80_m_apart_at_one_speed_are_six_tracks(speed_m_s):
    tracks = watch(15, *(Target(18 + boat * 80 / 15, 5, speed_m_s) for boat in range(6)))
    assert [track[-1]["range_rate_m_s"] for track in tracks] == pytest.approx([speed_m_s] * 6, abs=0.7)
    assert np.diff(sorted(track[-1]["range_m"] for track in tracks)) == pytest.approx(80, abs=12)


def test_a_boats_rate_is_known_a_second_after_its_track_starts():
    (track,) = watch(6, Target(20, 5, 3), cells=32)
    assert rates(track, 1) == pytest.approx([3] * len(rates(track, 1)), abs=0.7)
