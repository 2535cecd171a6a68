"""Files that a release wrote must open, whole, for ever. Add fixtures; never change one.

All were made from simulated data. NAME.jsonl is the output of `infer NAME.onnx INPUT --all --format jsonl`,
as that release gave it.
"""

import json
from pathlib import Path

import pytest

import edgerad

FIRST, SECOND = (Path(__file__).parent / "fixtures" / name for name in ("format-1", "format-1-release-0.2"))
CORNERS = ("left", "top", "right", "bottom")
# One rounding to 8 bits that falls the other way on another processor moves an integer network's scores.
INTEGER_TOLERANCE = 0.04


@pytest.fixture
def replayed(cli, monkeypatch):
    """A model's records today, and those of its release."""

    def replay(model):
        monkeypatch.chdir(model.parent)
        old = [json.loads(line) for line in model.with_suffix(".jsonl").read_text().splitlines()]
        inputs = dict.fromkeys(record["input"] for record in old)
        result = cli("infer", model.name, *inputs, "--all", "--format", "jsonl")
        assert result.status == 0 and old
        return result.records, old

    return replay


@pytest.mark.parametrize(
    "model", [FIRST / "dml-eocsvm.onnx", FIRST / "sar.onnx", FIRST / "svm-ksrc.onnx", SECOND / "cfar.onnx"]
)
def test_a_released_model_gives_its_records(model, replayed):
    for new, old in zip(*replayed(model), strict=True):
        assert {name: new[name] for name in old} == pytest.approx(old, abs=0.005)


def test_a_released_chip_network_gives_its_records_for_chips_and_scenes(replayed):
    for new, old in zip(*replayed(SECOND / "sar.onnx"), strict=True):
        exact = old.keys() - {"label", "best", "confidence", "familiarity"}
        assert {name: new[name] for name in exact} == pytest.approx({n: old[n] for n in exact}, abs=0.005)
        assert new["confidence"] == pytest.approx(old["confidence"], abs=INTEGER_TOLERANCE)
        assert new["best"] == old["best"] or old["confidence"] < 0.5
        assert new["label"] == old["label"] or abs(old["confidence"] - 0.6) < 2 * INTEGER_TOLERANCE


def test_a_released_ship_network_gives_its_boxes(replayed):
    """Of the faintest candidates, rounding decides which are listed."""
    found, expected = (
        [record for record in side if record["score"] > 0.1] for side in replayed(SECOND / "ships.onnx")
    )
    assert len(expected) == 5
    for new, old in zip(found, expected, strict=True):
        assert [new[name] for name in CORNERS] == pytest.approx([old[name] for name in CORNERS], abs=1)
        assert new["score"] == pytest.approx(old["score"], abs=INTEGER_TOLERANCE)
        assert (new["detected"], new["label"], new["model"]) == (old["detected"], old["label"], old["model"])


@pytest.mark.parametrize(
    ("model", "target_cells", "other_cells"),
    [
        (FIRST / "sea.onnx", {3}, {2, 4}),
        (SECOND / "sea.onnx", {5, 6}, {1, 4, 7}),
        (SECOND / "clips" / "model-5bef99bf.onnx", {5, 6}, {1, 4, 7}),
    ],
)
def test_a_released_sea_model_detects_its_target_and_little_else(model, target_cells, other_cells, replayed):
    """Its scores may move. `other_cells` hold a buoy, or what the target spills."""
    found, expected = replayed(model)
    where = ("input", "pulse", "cell", "range_m", "time_s", "utc_s")
    assert [[record[name] for name in where] for record in found] == [
        [record[name] for name in where] for record in expected
    ]
    now, then = (
        {record["pulse"] for record in side if record["detected"] and record["cell"] in target_cells}
        for side in (found, expected)
    )
    assert len(then) >= 10 and len(now & then) >= 0.9 * len(then)
    clutter = [record["detected"] for record in found if record["cell"] not in target_cells | other_cells]
    assert sum(clutter) <= 0.03 * len(clutter)


def test_a_released_site_keeps_its_map():
    model, pier = SECOND / "sea.onnx", SECOND / "pier.sigmf-meta"
    buoy = [record["mapped"] for record in edgerad.infer(model, pier) if record["cell"] == 1]
    assert len(buoy) > 10 and all(buoy)
    began = [event["cell"] for event in edgerad.infer(model, pier, tracker={}) if event["event"] == "new"]
    assert began == [6]


def test_a_released_clip_raises_its_alarm():
    (clip,) = (SECOND / "clips").glob("*.sigmf-meta")
    events = edgerad.infer(clip.with_name("model-5bef99bf.onnx"), clip, tracker={})
    (alarm,) = (event for event in events if event["event"] == "new")
    assert alarm["cell"] == 6 and 7 < alarm["time_s"] < 8.5  # the boat came at 7 s
