import json
import re
import stat
import subprocess
from pathlib import Path

import pytest

import edgerad
import toys
from edgerad.core.live.settings import Routing
from edgerad.core.sinks.status import all_counters, all_gauges
from edgerad.live import RunSettings, Runtime
from edgerad.pulses.live.clips import ClipSettings
from streams import command, comparable, packets_of, running, send, until


@pytest.fixture(autouse=True)
def own_runtime_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("run")
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(folder / "own"))
    monkeypatch.setattr("edgerad.core.live.control.SERVICE_FOLDER", folder / "service")


def test_run_prints_what_infer_prints_and_sigterm_flushes(cli, tmp_path):
    path = edgerad.write_capture(toys.capture(1024, cells=16, target=3), tmp_path / "pier")
    flags = ("--format", "jsonl", "--all", "--pfa", 0.02)
    with (tmp_path / "out").open("w") as out, command("run", "sea", *flags, stdout=out) as process:
        assert cli("swap", "sea").status == 0
        assert cli("sim", "replay", path, "--to", process.source, "--speed", 2).status == 0
        process.terminate()
        assert process.wait(20) == 0
    found = map(json.loads, (tmp_path / "out").read_text().splitlines())
    assert comparable(found) == comparable(cli("infer", "sea", path, *flags).records)


def test_a_blocked_standard_output_stalls_neither_detection_nor_the_exit(tmp_path):
    status = tmp_path / "status.jsonl"
    (tmp_path / "run.toml").write_text('model = "sea"')
    words = (
        "run",
        "--config",
        tmp_path / "run.toml",
        "--format",
        "jsonl",
        "--all",
        "--sink",
        f"jsonl={status},records=status",
    )
    with command(*words, stdout=subprocess.PIPE) as process:
        send(packets_of(toys.capture(1024, cells=128)), process.source)
        process.terminate()
        assert process.wait(20) == 0
        assert "it is blocked" in process.stderr.read()
    last = json.loads(status.read_text().splitlines()[-1])
    assert (last["state"], last["windows"] + last["unscored"]) == ("stopped", 8 * 128)


def test_run_ends_when_its_only_reader_has_gone(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with command("run", "sea", "--records", "status", stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait(20) == 0
        assert "Exception" not in process.stderr.read()


def test_swap_goes_through_a_private_socket(cli, toy_model, tmp_path):
    assert "no `edgerad run` of yours" in cli("swap", toy_model).err
    (tmp_path / "bad.onnx").write_bytes(toy_model.read_bytes()[:-1])
    with running(toy_model, control=True) as runtime:
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (runtime.control.parent, runtime.control)]
        assert modes == [0o700, 0o600]
        refused = cli("swap", tmp_path / "bad.onnx")
        assert (refused.status, "bad.onnx: it is damaged" in refused.err) == (1, True)
        assert cli("swap", toy_model, "--set", "nonsense=1").status == 1
        assert cli("swap", toy_model, "--pfa", 1).status == 0
        with running(toy_model, control=True):
            assert "several runtimes" in cli("swap", toy_model).err
            assert cli("swap", toy_model, "--control", runtime.control).status == 0
        send(packets_of(toys.capture(128)), runtime.source)
        assert all(record["detected"] for record in until(lambda: runtime.collected.of("window")))
    assert not runtime.control.exists()


def test_a_control_path_never_replaces_a_file(cli, toy_model):
    result = cli("run", toy_model, "--source", ":0", "--control", toy_model)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert edgerad.load_model(toy_model).task == "sea"


def test_a_settings_file_is_read_as_it_is_saved_and_options_override_it(tmp_path):
    text = (
        'model = "pier.onnx"\npfa = 0.1\n[clips]\nfolder = "clips"\n[[sinks]]\nname = "csv"\npath = "t.csv"\n'
    )
    (path := tmp_path / "run.toml").write_text(text, "utf-8-sig", newline="\r\n")
    found = RunSettings.from_file(path, {"pfa": 0.2, "clips": {"after_s": 1}, "sinks": [{"name": "jsonl"}]})
    assert (found.model, found.pfa) == (str(tmp_path / "pier.onnx"), 0.2)
    assert found.clips == {"folder": str(tmp_path / "clips"), "after_s": 1}
    assert found.sinks == [{"name": "csv", "path": str(tmp_path / "t.csv")}, {"name": "jsonl"}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "model has no default"),
        ("model = sea", "line 1"),
        ('model = "sea"\nsorce = 1', "no option 'sorce'"),
        ('model = "sea"\nsinks = 3', "option sinks is 3"),
        ('model = "sea"\n[sinks]\nname = "csv"', "give a list"),
        ('model = "sea"\n[[sinks]]\npath = "x"', "has no name"),
        ('model = "sea"\n[[sinks]]\nname = "fax"', "sink 'fax'"),
        ('model = "sea"\n[[sinks]]\nname = "csv"\nrecords = ["tracks"]', "'chip', 'window'"),
        ('model = "sea"\n[tracker]\nmask = 1', "no option 'mask'"),
        ('model = "sea"\n[clips]\nbefore_s = 1', "folder has no default"),
        ('model = "sar-demo"\n[clips]\nfolder = "x"', "no clips of SAR chips"),
    ],
)
def test_a_wrong_setting_is_one_line(cli, tmp_path, text, cause):
    (tmp_path / "run.toml").write_text(text)
    result = cli("run", tmp_path / "run.toml", "--source", ":0")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err
    assert "run.toml" in result.err


def test_the_manual_names_every_setting_and_status_field_and_its_example_runs(tmp_path):
    folder = Path(__file__).parents[2] / "docs" / "reference"
    page = (folder / "live.md").read_text() + (folder / "alarms.md").read_text()
    names = [
        option.name for kind in (RunSettings, ClipSettings, Routing) for option in kind.declared_options()
    ]
    assert [
        name
        for name in (*names, *all_gauges(), *all_counters())
        if not re.search(rf"[`\[.]{name}[`\]]", page)
    ] == []
    (tmp_path / "run.toml").write_text(page.split("```toml")[1].split("```")[0])
    with Runtime(
        RunSettings.from_file(tmp_path / "run.toml", {"model": "sea", "source": ":0", "view": ":0"})
    ):
        assert {"clips", "events.jsonl"} < {path.name for path in tmp_path.iterdir()}
