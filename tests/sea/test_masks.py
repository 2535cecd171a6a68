import json
from dataclasses import replace

import numpy as np
import pytest

import edgerad
from edgerad.live import RunSettings, Runtime
from edgerad_sim.sea import CONDITIONS, Receiver, SeaSimulator, Target, sea_capture

SCENE = replace(CONDITIONS["moderate"], cells=16, targets=(Target(3, 10), Target(12, 10)))
MASKS = [[2170, 2300]]  # cells 11 to 15


def test_what_a_mask_holds_changes_no_other_cell():
    samples, model = SeaSimulator(SCENE).read(6000), edgerad.load_model("sea", masks_m=MASKS)
    louder = samples * np.where(np.arange(16) >= 11, 30j, 1).astype(np.complex64)
    first, second = (
        list(edgerad.infer(model, edgerad.Capture.from_array(each, SCENE.radar), everything=True))
        for each in (samples, louder)
    )
    assert first == second
    assert {record["cell"] for record in first if record["fault"] == "masked"} == set(range(11, 16))


def test_masks_are_taken_as_the_models_option_or_the_trackers(cli, tmp_path):
    edgerad.write_capture(sea_capture(SCENE, 8), path := tmp_path / "pier.sigmf-meta")
    assert {event["cell"] for event in edgerad.infer("sea", path, tracker={"masks_m": MASKS})} == {3}
    for key in "masks_m", "tracker.masks_m":
        flags = "--set", f"{key}={MASKS}", "--format", "jsonl"
        result = cli("infer", "sea", path, "--tracks", *flags)
        assert ({event["cell"] for event in result.records}, result.err) == ({3}, "")
        (counts,) = (row for row in cli("eval", "sea", path, *flags).records if "unscored" in row)
        assert counts["unscored"] == 5 * 62


def test_masks_change_while_it_runs(cli, tmp_path):
    sinks = [{"name": "jsonl", "path": str(tmp_path / "live.jsonl"), "all": True, "records": ["window"]}]
    settings = RunSettings(
        source="udp://127.0.0.1:0", sinks=sinks, tracker={"masks_m": MASKS}, control=False, model="sea"
    )
    with Runtime(settings) as runtime:
        for masks in [[0, 2010]], [[0, 2010]]:
            cli("sim", "sea", "--to", runtime.source, "--cells", 16, "--seconds", 1, "--speed", 8)
            runtime.wait(0.3)
            runtime.swap("sea", masks_m=masks)
    records = [json.loads(line) for line in (tmp_path / "live.jsonl").read_text().splitlines()]
    first, last = (
        [r["cell"] for r in part if r["fault"] == "masked"] for part in (records[:16], records[-16:])
    )
    assert (first, last) == ([11, 12, 13, 14, 15], [0, 1])


@pytest.mark.parametrize("masks", [[[9, 1]], [1, 9], [[1]]])
def test_bad_masks_are_refused(masks):
    with pytest.raises(edgerad.UsageError, match="masks_m"):
        edgerad.load_model("sea", masks_m=masks)


def test_masks_need_ranges():
    capture = edgerad.Capture.from_array(SeaSimulator(SCENE).read(256), edgerad.Radar(1000.0))
    with pytest.raises(edgerad.InputError, match="ranges are unknown"):
        list(edgerad.infer(edgerad.load_model("sea", masks_m=MASKS), capture))


def test_a_narrow_gap_between_masks_in_a_wide_swath_is_watched_as_well():
    scene = replace(SCENE, cells=1024, targets=(Target(30, 0),), receiver=Receiver(offset_counts=900))
    model = edgerad.load_model("sea", masks_m=[[0, 2340], [2870, 1e5]])
    assert {event["cell"] for event in edgerad.infer(model, sea_capture(scene, 6), tracker={})} == {30}
