"""The rule `zone`, on tracks that are written out second by second, and through `infer`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgerad
import toys
from beams import alarms_of, events, through


def changes(ranges_m, **options):
    return [(alarm["event"], alarm["time_s"]) for alarm in alarms_of(events(ranges_m), **options)]


def test_a_boat_that_passes_raises_once_and_clears_once():
    (raised, cleared) = alarms_of(events(np.arange(2400, 2100, -10)))
    assert (raised["event"], raised["zone"], raised["track"], raised["time_s"]) == ("raised", "gate", 1, 10)
    assert raised["message"] == "gate: track 1 is at 2,300 m, closing at 10.0 m/s"
    assert (cleared["event"], cleared["range_m"]) == ("cleared", 2160)


def test_a_boat_on_the_edge_does_not_chatter():
    wandering = 2300 + 20 * np.sin(np.arange(300) / 9)
    assert changes(wandering) == [("raised", 0), ("cleared", 299)]
    assert changes(wandering, dwell_s=100) == [("raised", 100), ("cleared", 299)]


def test_a_fast_boat_cannot_jump_a_narrow_zone():
    assert changes([2400, 2310, 2190, 2100, 2010])[0] == ("raised", 2)


def test_closing_and_dwell_are_both_required():
    away, back = np.arange(2150, 2290, 5), np.arange(2290, 2150, -5)
    assert changes(away, closing_m_s=2) == changes(back, closing_m_s=6) == changes(back, dwell_s=25) == []
    assert changes([*away, *back], closing_m_s=2)[0] == ("raised", 29)
    assert changes([*away, *back], closing_m_s=2, dwell_s=25)[0] == ("raised", 35)


def test_a_boat_that_returns_raises_again():
    assert [event for event, _ in changes([2250, *[2400] * 9, 2250, 2250])] == ["raised", "cleared"] * 2


def test_a_boat_that_turns_just_outside_a_wide_zone_is_one_visit_unless_it_stays_out():
    wide = {"range_m": [1500, 2300]}
    assert changes([2250, *[2400] * 20, 2250, 2250], **wide) == [("raised", 0), ("cleared", 22)]
    assert changes([2250, *[2400] * 40], **wide) == [("raised", 0), ("cleared", 30)]


def test_a_track_that_breaks_is_one_visit_but_another_boat_is_not():
    first = events(np.arange(2290, 2250, -4))
    again, other = events(np.arange(2246, 2150, -4), 2, first_s=11), events([2250, 2250, 2250], 2, first_s=14)
    assert [(a["event"], a["track"]) for a in alarms_of(first + again)] == [("raised", 1), ("cleared", 1)]
    assert alarms_of(first + again, dwell_s=15)[0]["time_s"] == 15
    assert [alarm["track"] for alarm in alarms_of(first + other)] == [1, 1, 2, 2]


def test_a_lost_tracks_alarm_is_cleared_though_no_other_track_comes(toy_model):
    iq = np.concatenate([toys.noise(2048, target=2), toys.noise(12_000, seed=1)])
    rules = edgerad.core.Rules([{"name": "zone", "range_m": [2020, 2040]}])
    pipeline = edgerad.Pipeline(edgerad.load_model(toy_model, pfa=0), tracking := edgerad.Tracking({}))
    list(pipeline.run(edgerad.Capture.from_array(iq, toys.RADAR)))
    found = [record["event"] for records in rules.on_tracks(tracking, "") for record in records]
    assert (found.count("raised"), found[-1], rules.finish()) == (1, "cleared", [])


@given(st.lists(st.floats(2100, 2400), min_size=2, max_size=60), st.integers(1, 9))
def test_alarms_alternate_and_end_cleared_however_the_events_are_batched(ranges_m, size):
    found = alarms_of(events(ranges_m))
    assert [alarm["event"] for alarm in found] == ["raised", "cleared"] * (len(found) // 2)
    assert found == alarms_of(events(ranges_m), batch=size)


@pytest.fixture
def rules(tmp_path):
    def write(text):
        (tmp_path / "rules.toml").write_text(f'[[rules]]\nname = "zone"\n{text}')
        return "--rules", tmp_path / "rules.toml", "--alarms", "--format", "jsonl"

    return write


def test_infer_prints_alarms_alone(cli, toy_model, rules, tmp_path):
    path = edgerad.write_capture(toys.capture(8192, target=2), tmp_path / "pier")
    found = cli("infer", toy_model, path, path, *rules('label = "gate"\nrange_m = [2020, 2040]')).records
    assert [(a["event"], a["track"]) for a in found] == [
        (e, n) for n in (1, 2) for e in ("raised", "cleared")
    ]
    track = cli("infer", toy_model, path, "--tracks", "--format", "jsonl").records[0]
    assert track.keys() < found[0].keys()
    assert (
        "lies outside the radar's 2000 to 2075 m"
        in cli("infer", toy_model, path, *rules("range_m = [1, 9]")).err
    )
    assert cli("infer", toy_model, path, "--alarms").status == 2


def test_a_zone_that_cannot_work_says_so_while_the_water_is_empty(cli, rules, tmp_path):
    quiet = edgerad.write_capture(toys.capture(2048), tmp_path / "quiet")
    assert cli("infer", "sea", quiet, *rules("range_m = [2.02, 2.04]")).err.count("lies outside") == 1
    bare = edgerad.write_capture(
        edgerad.Capture.from_array(toys.noise(), edgerad.Radar(1000)), tmp_path / "x"
    )
    result = cli("infer", "sea", bare, bare, *rules("range_m = [1, 9]"))
    assert (result.status, result.err.count("states no ranges")) == (1, 2)


def test_an_input_that_gives_no_window_is_not_judged_by_the_radar_before_it(cli, toy_model, rules, tmp_path):
    captures = {
        "bare": edgerad.Capture.from_array(toys.noise(), edgerad.Radar(1000)),
        "short": toys.capture(16),
        "pier": toys.capture(8192, target=2),
    }
    paths = [edgerad.write_capture(capture, tmp_path / name) for name, capture in captures.items()]
    result = cli("infer", toy_model, *paths, *rules("range_m = [2020, 2040]"))
    assert (result.status, result.err.count("states no ranges"), len(result.records)) == (1, 1, 2)


def test_a_rule_that_is_added_at_the_end_acts_or_is_named(cli, toy_model, rules, tmp_path):
    path, place = (
        edgerad.write_capture(toys.capture(8192, target=2), tmp_path / "pier"),
        "range_m = [2020, 2040]",
    )
    result = cli("infer", toy_model, path, *rules(f'{place}\n[[rules]]\nname = "known"\n{place}'))
    assert (result.status, result.records) == (0, [])
    result = cli("infer", toy_model, path, *rules(f"{place}\nunnamed = true"))
    assert (len(result.records), result.err.count("put the rule ais before it")) == (2, 1)


def test_a_radar_without_ranges_is_no_quiet_night(cli, toy_model, rules, tmp_path):
    capture = edgerad.Capture.from_array(toys.noise(target=2), edgerad.Radar(1000))
    result = cli(
        "infer", toy_model, edgerad.write_capture(capture, tmp_path / "x"), *rules("range_m = [1, 9]")
    )
    assert (result.status, "states no ranges" in result.err) == (1, True)
    zone = edgerad.plugins().create("rule", "zone", {"range_m": [1, 9]})
    zone.is_live = True
    assert len(through([zone], events([5, 5]), capture.radar)) == 2
    assert "states no ranges" in zone.fault


@pytest.mark.parametrize(
    "text", ["", "range_m = [9, 1]", "range_m = 5", "range_m = [1, nan]", "range_m = [1, 2]\ndwell = 3"]
)
def test_a_wrong_zone_is_one_line(cli, rules, text):
    result = cli("infer", "sea", "x", *rules(text))
    assert (result.status, result.err.count("\n"), "rules.toml" in result.err) == (2, 1, True)
