from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import edgerad
import toys
from edgerad import Capture, InputError, Pipeline, Pulses, Radar, Segment


def records(pipeline, blocks):
    return [r for block in blocks for v in pipeline.push(block) for r in v.records("x", everything=True)]


def faults(model, iq):
    found = list(edgerad.infer(model, Capture.from_array(iq, toys.RADAR), everything=True))
    assert all(r["score"] is None and not r["detected"] for r in found if r["fault"])
    assert all(r["score"] is not None for r in found if not r["fault"])
    return {(r["pulse"], r["cell"]): r["fault"] for r in found if r["fault"]}


@pytest.mark.parametrize(("window", "hop"), [(64, 64), (128, 32), (32, 50)])
def test_any_cutting_gives_the_same_records(toy_recipe, window, hop):
    model = edgerad.train(toy_recipe, [toys.capture()], settings={"window": window, "hop": hop})
    iq = toys.noise(1000, target=1).astype(np.float32)
    iq[700, 3] = np.nan
    lost = np.random.default_rng(0).random((1000, 6)) < 0.002
    lost[300:480] = True
    whole = Pulses(iq, 0, toys.RADAR, lost)
    expected = records(Pipeline(model), [whole])
    assert len(expected) == 6 * ((1000 - window) // hop + 1)

    @settings(suppress_health_check=[HealthCheck.nested_given])
    @given(st.sets(st.integers(1, 999), max_size=20))
    def check(cuts):
        blocks = [whole.between(*edges) for edges in pairwise([0, *sorted(cuts), 1000])]
        arrived = [block for block in blocks if not block.lost.all()]
        assert records(Pipeline(model), arrived) == expected

    check()


def test_a_record_says_where_and_when(toy_model):
    found = list(edgerad.infer(toy_model, toys.capture(256, target=4, seed=5)))
    record = next(r for r in found if (r["pulse"], r["cell"]) == (128, 4))
    assert (record["range_m"], record["time_s"], record["utc_s"]) == (2060, 0.128, 1.7e9 + 0.128)
    assert record["model"] == edgerad.load_model(toy_model).id


@pytest.mark.parametrize(("cells", "pulses"), [(6, 3), (6, 15), (16, 1)])
def test_a_dropout_filled_with_zeros_is_a_fault_in_every_cell(toy_model, cells, pulses):
    iq = np.tile(toys.noise(384), (1, 3, 1))[:, :cells].copy()
    iq[201 : 201 + pulses] = 0
    iq[300, 0] = 0
    assert faults(toy_model, iq) == {(128, cell): "dead" for cell in range(cells)}


def test_sensor_faults_are_stated_and_never_detections(toy_model):
    iq = toys.noise(512).astype(np.float32)
    iq[5, 0, 1], iq[130, 1, 0] = np.nan, np.inf
    iq[128:256, 2] = 0
    iq[496:, 3] = 100
    iq[:128, 4] = np.where(iq[:128, 4] > 100, 255, 0)
    iq[256:384, 5] = 255
    iq[384:, 0, 1] = 100
    assert faults(toy_model, iq) == {
        (0, 0): "not_finite",
        (128, 1): "not_finite",
        (128, 2): "dead",
        (384, 0): "dead",
        (384, 3): "dead",
        (0, 4): "saturated",
        (256, 5): "saturated",
    }


def test_floats_in_the_wrong_byte_order_are_a_fault_not_a_calm_sea(toy_model):
    iq = toys.noise(128).astype(np.float32)
    assert faults(toy_model, 1e-14 * iq) == {}
    assert faults(toy_model, iq.clip(65, 127).byteswap()) == {(0, cell): "dead" for cell in range(6)}


def test_a_quiet_or_lightly_clipped_cell_is_no_fault(toy_model):
    quiet = np.random.default_rng(0).normal(0, 0.7, (4096, 6, 2)).round().astype(np.int8)
    assert faults(toy_model, quiet) == {}
    assert faults(toy_model, toys.noise().clip(85, 115)) == {}


@pytest.mark.parametrize(("missing", "fault"), [(6, None), (7, "lost_pulses")])
def test_a_window_may_lack_five_percent(toy_model, missing, fault):
    whole = Pulses(toys.noise(384), 0, toys.RADAR)
    blocks = [whole.between(0, 150), whole.between(150 + missing, 384)]
    model = edgerad.load_model(toy_model)
    found, clean = records(Pipeline(model), blocks), records(Pipeline(model), [whole])
    assert [r["fault"] for r in found[::6]] == [None, fault, None]
    assert found[6]["lost"] == pytest.approx(missing / 128)
    assert found[12:] == clean[12:]
    if fault is None:
        assert [r["score"] for r in found] == pytest.approx([r["score"] for r in clean], abs=0.3)


def test_a_long_gap_starts_afresh_and_keeps_time(toy_model):
    blocks = [Pulses(toys.noise(256), first, toys.RADAR) for first in (0, 10**12)]
    found = records(Pipeline(edgerad.load_model(toy_model)), blocks)[::6]
    assert [(r["time_s"], r["seen"]) for r in found] == [(0, 1), (0.128, 2), (1e9, 1), (1e9 + 0.128, 2)]


def test_a_snapshot_carries_on_where_it_was_taken(toy_model):
    model, whole = edgerad.load_model(toy_model), Pulses(toys.noise(1024), 0, toys.RADAR)
    first, second = Pipeline(model), Pipeline(model)
    early = records(first, [whole.between(0, 512)])
    second.restore(first.snapshot())
    assert early + records(second, [whole.between(512, 1024)]) == records(Pipeline(model), [whole])


@pytest.mark.parametrize(
    ("capture", "cause"),
    [
        (Capture.from_array(toys.noise(), Radar(2000)), "PRF is 2000 Hz, but the model is for 1000"),
        (toys.capture(cells=1), "2 cells or more"),
        (toys.capture(100), "do not fill one window"),
        (toys.capture().between(50, 200), "do not fill one window"),
        (replace(toys.capture(), segments=[Segment(0, 0, 99), Segment(99, 50_000, 99)]), "do not fill one"),
    ],
)
def test_captures_that_the_model_cannot_judge_are_refused(toy_model, capture, cause):
    with pytest.raises(InputError, match=f"^array: .*{cause}"):
        list(edgerad.infer(toy_model, capture))


def pointed(bearings_deg, pulses=100):
    whole = Pulses(toys.noise(pulses * len(bearings_deg), target=1), 0, toys.RADAR)
    return [
        replace(
            whole.between(pulses * n, pulses * (n + 1)), radar=replace(toys.RADAR, azimuth_deg=bearing % 360)
        )
        for n, bearing in enumerate(bearings_deg)
    ]


@pytest.mark.parametrize(("bearing", "jitter"), [(128, 0.01), (0, 0.2)])
def test_a_bearing_that_jitters_changes_no_record(toy_model, bearing, jitter):
    model, wander = edgerad.load_model(toy_model), np.random.default_rng(0).uniform(-jitter, jitter, 30)
    steady = records(Pipeline(model), pointed([bearing] * 30))
    assert records(Pipeline(model), pointed((bearing + wander).tolist())) == steady != []


@pytest.mark.parametrize("deg_a_second", [0.5, -3, 144])
def test_a_turning_antenna_is_refused(toy_model, deg_a_second):
    with pytest.raises(InputError, match="antenna is turning"):
        records(Pipeline(edgerad.load_model(toy_model)), pointed([deg_a_second * n / 10 for n in range(40)]))


def test_an_antenna_that_is_pointed_elsewhere_ends_its_tracks_and_starts_afresh(toy_model):
    tracking = edgerad.Tracking({})
    found = records(Pipeline(edgerad.load_model(toy_model), tracking), pointed([10] * 32 + [90] * 32))
    assert [r["pulse"] for r in found[::6] if r["seen"] == 1] == [0, 3200]
    events = [(e["event"], e["bearing_deg"]) for batch in tracking.take("x") for e in batch]
    assert [event for event in events if event[0] != "update"] == [("new", 10), ("end", 10), ("new", 90)]
