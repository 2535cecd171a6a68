"""`edgerad sim` and `edgerad demo`, through the real command line, sockets and runtime."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import edgerad
from edgerad.live import RunSettings, Runtime
from edgerad_sim.sar import VEHICLES
from edgerad_sim.sea import CONDITIONS, Target, sea_capture


def live_records(cli, tmp_path, model, *words):
    """What a runtime makes of what `edgerad sim WORDS` sends it."""
    path = tmp_path / "live.jsonl"
    sinks = [{"name": "jsonl", "path": str(path), "all": True, "records": ["window", "chip"]}]
    with Runtime(RunSettings(model=model, source="udp://127.0.0.1:0", sinks=sinks, control=False)) as runtime:
        assert cli("sim", *words, "--to", runtime.source).status == 0
    return [json.loads(line) for line in path.read_text().splitlines()]


def columns(records, *names):
    return [[record[name] for name in names] for record in records]


def test_a_written_capture_has_the_scenes_samples_and_labels(cli, tmp_path):
    words = "--condition rain --cells 6 --seconds 2 --prf 500 --seed 3 --target 2,-5,0,0.5,1.5"
    assert cli("sim", "sea", "-o", tmp_path / "new" / "a.b", *words.split()).status == 0
    written = edgerad.open_capture(tmp_path / "new" / "a.b.sigmf-meta")
    scene = replace(CONDITIONS["rain"], cells=6, prf_hz=500, targets=(Target(2, -5, 0, 0.5, 1.5),))
    assert np.array_equal(written.read_rows(0, 1000), sea_capture(scene, 2, 3).read_rows(0, 1000))
    assert (written.radar, written.spans) == (scene.radar, [edgerad.Span("target", 2, 250, 500)])


def test_a_written_folder_has_labelled_chips(cli, tmp_path):
    assert cli("sim", "sar", "-o", tmp_path / "chips", "--per-class", 2, "--size", 64).status == 0
    for listing in (tmp_path / "chips", tmp_path / "chips" / "truth.csv"):
        entries = edgerad.find_chips(listing, labelled=True)
        assert sorted(entry.label for entry in entries) == sorted([*VEHICLES] * 2)
        assert edgerad.open_chip(entries[0].path).pixels.shape == (64, 64)


@pytest.mark.parametrize("words", [("sea", "--seconds", 1), ("sar", "--per-class", 1)])
def test_nothing_on_disk_is_replaced(cli, tmp_path, words):
    assert cli("sim", *words, "-o", tmp_path / "out").status == 0
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    again = cli("sim", *words, "-o", tmp_path / "out", "--seed", 1)
    assert (again.status, again.err.count("\n")) == (1, 1)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("sea", "either -o"),
        ("sea -o x --condition choppy", "choose from: calm"),
        ("sea -o x --target 64", "0 to 63"),
        ("sea -o x --target buoy", "is no target"),
        ("sea -o x --target 3,0,0,5,2", "last second"),
        ("sea -o x --cells 0", "number of cells"),
        ("sea -o x --prf nan", "PRF"),
        ("sea -o x --seconds -1", "--seconds"),
        ("sea -o x --drop 0.1", "use --to"),
        ("sea -o x --seconds 1e9 --cells 16384", "ask for less"),
        ("sea --to tcp://127.0.0.1:1", "is no address"),
        ("sea --to udp://127.0.0.1:0 --speed 0", "speed"),
        ("sea --to udp://127.0.0.1:0 --stall-every 1", "--outage"),
        ("sar -o x --depression 0", "depression"),
        ("replay missing.sigmf-meta --to udp://127.0.0.1:0", "missing.sigmf-meta"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    result = cli("sim", *words.split())
    assert result.status
    assert (cause in result.err, result.err.count("\n"), list(tmp_path.iterdir())) == (True, 1, [])


def test_the_help_names_every_condition(cli):
    assert all(name in cli("sim", "sea", "--help").out for name in CONDITIONS)


@pytest.mark.parametrize("datatype", ["ci16_le", "cu8", "cf32_be", "cf64_le"])
def test_a_replay_gives_the_scores_of_the_file(cli, tmp_path, datatype):
    scene = replace(CONDITIONS["clipping"], cells=12, targets=(Target(4),))
    iq = sea_capture(scene, 2.1).read_rows(0, 2100) + 128
    capture = edgerad.Capture.from_array(
        iq / 3 if "f" in datatype else iq, replace(scene.radar, start_utc_s=1e9 + 0.1)
    )
    path = edgerad.write_capture(capture, tmp_path / "a", datatype)
    live = live_records(cli, tmp_path, "sea", "replay", path, "--speed", 8, "--repeat", 0.05)
    offline = list(edgerad.infer("sea", path, everything=True))
    exact = "pulse", "cell", "range_m", "utc_s", "detected", "fault"
    assert columns(live, *exact) == columns(offline, *exact)
    scores = [np.array(columns(records, "score"), float) for records in (live, offline)]
    assert np.isfinite(scores[1]).any()
    np.testing.assert_allclose(*scores, rtol=1e-4, atol=1e-4)


def test_replayed_chips_get_the_answers_of_their_files(cli, tmp_path):
    cli("sim", "sar", "-o", tmp_path / "chips", "--per-class", 1)
    listing = tmp_path / "chips" / "truth.csv"
    live = live_records(cli, tmp_path, "sar-demo", "replay", listing, "--rate", 50)
    assert columns(live, "label", "best") == columns(edgerad.infer("sar-demo", listing), "label", "best")


@pytest.mark.parametrize(
    ("task", "least_percent"),
    [("sea", {"Floating": 75, "Approaching": 75, "Ship": 75}), ("sar", {"Vehicles": 85, "Others": 50})],
)
def test_the_demo_finds_the_truth_and_leaves_nothing_behind(tmp_path, task, least_percent):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "ORT_"))}
    environment |= {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-m", "edgerad", "demo", task, "--speed", "8"]
    shown = subprocess.check_output(command, env=environment, cwd=tmp_path, text=True)
    for heading, least in least_percent.items():
        assert float(re.search(rf"^{heading}.*\((.*)%\)", shown, re.MULTILINE)[1]) >= least
    assert ("ALARM gate" in shown) == (task == "sea")
    assert list(tmp_path.iterdir()) == []
