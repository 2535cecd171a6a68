import csv
import io
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import edgerad
import toys
from edgerad.core.cli.main import build_app
from edgerad.pulses.offline.dataset import open_captures


@pytest.fixture
def good(tmp_path):
    return edgerad.write_capture(toys.capture(1024, target=3, seed=1), tmp_path / "good")


def test_only_detections_are_printed_unless_all_are_asked(cli, toy_model, good):
    everything = cli("infer", toy_model, good, "--format", "jsonl", "--all").records
    assert [(r["pulse"], r["cell"]) for r in everything] == [(128 * w, c) for w in range(8) for c in range(6)]
    detections = cli("infer", toy_model, good, "--format", "jsonl").records
    assert detections == [r for r in everything if r["detected"]] == list(edgerad.infer(toy_model, good))
    assert sum(r["cell"] == 3 for r in detections) == 8


def test_a_bad_input_gets_one_line_and_the_rest_go_on(cli, toy_model, good, tmp_path):
    cut = edgerad.write_capture(toys.capture(1024), tmp_path / "cut")
    os.truncate(cut.with_suffix(".sigmf-data"), 1001)
    result = cli("infer", toy_model, cut, tmp_path / "no\nne", good, "--format", "jsonl")
    assert result.status == 1
    assert result.records == list(edgerad.infer(toy_model, good))
    first, second = result.err.splitlines()
    assert str(cut) in first and "truncated" in first and "no\\nne: No such file" in second


def test_names_stay_text_in_csv(cli, toy_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = edgerad.write_capture(toys.capture(128), '=cmd("a,b")')
    rows = list(csv.DictReader(io.StringIO(cli("infer", toy_model, path, "--format", "csv", "--all").out)))
    assert [row["input"] for row in rows] == [f"'{path}"] * 6


@pytest.mark.parametrize("words", [["--pfa", "7"], ["--set", "nothing=1"], ["--format", "xml"]])
def test_wrong_usage_has_status_2(cli, toy_model, good, words):
    assert cli("infer", toy_model, good, *words)[:2] == (2, "")


def test_help_starts_without_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "edgerad", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in imported
    assert not imported & {"onnxruntime", "onnx", "sklearn", "scipy", "matplotlib", "PIL"}


def test_every_command_has_an_example():
    waiting = [typer.main.get_command(build_app())]
    for command in waiting:
        waiting += getattr(command, "commands", {}).values()
        assert "edgerad " in f"{command.help}{command.epilog}".partition("Example")[2], command.name
    assert len(waiting) > 10


def test_progress_goes_to_a_terminal_and_data_to_the_pipe(good):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "edgerad", "infer", "sea", good.name, "--all", "--format", "jsonl"]
    environment = os.environ | {"TERM": "xterm"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, cwd=good.parent, env=environment)
    shown = os.read(ours, 2**16)
    os.close(ours), os.close(theirs)
    assert len(done.stdout.splitlines()) == 48
    assert b"%" in shown and b"score" not in shown


def test_the_api_gives_the_same_tracks(cli, tmp_path):
    path = tmp_path / "pier.sigmf-meta"
    cli("sim", "sea", "-o", path, "--cells", 16, "--seconds", 12, "--target", "8,0")
    tracks = cli("infer", "sea", path, "--tracks", "--format", "jsonl").records
    assert tracks[0]["event"] == "new" and tracks == list(edgerad.infer("sea", path, tracker={}))


def test_a_carrier_in_gigahertz_is_refused(cli):
    result = cli("infer", "sea", "any.npy", "--carrier", "9.39")
    assert result.status == 2 and "give it in Hz" in result.err


def test_a_recipe_given_as_a_model_is_told_apart(cli):
    assert "`edgerad train dml-eocsvm DATA -o MODEL`" in cli("infer", "dml-eocsvm", "any.npy").err


def test_a_capture_with_no_score_at_all_is_not_passed_in_silence(cli, toy_model, tmp_path, monkeypatch):
    path = edgerad.write_capture(toys.capture(), tmp_path / "c")
    decision = type(edgerad.load_model(toy_model).new_decision())
    decide = decision.decide
    monkeypatch.setattr(
        decision, "decide", lambda self, scores, grid: decide(self, scores * float("nan"), grid)
    )
    assert "fault no_reference left" in cli("infer", toy_model, path).err


def test_a_carrier_past_any_radars_is_refused():
    with pytest.raises(edgerad.InputError, match="no radar has"):
        edgerad.Radar(1000, 9.39e18)


def test_both_files_of_a_pair_are_one_capture(cli, toy_model, good):
    both = good.with_suffix(".sigmf-data"), good
    assert cli("infer", toy_model, *both) == cli("infer", toy_model, good)
    assert len(open_captures(both)) == 1


def test_a_full_disk_is_named(good):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "edgerad", "infer", "sea", good, "--all"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode and "disk is full; free" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("command", [("infer", "sea", "pier.sigmf-meta"), ("run", "sea")])
def test_a_setting_of_an_unknown_table_is_refused(cli, command):
    result = cli(*command, "--set", "traker.name=none")
    assert result.status == 2 and "there is no such table; use decision or tracker" in result.err
