"""A plugin that pip has installed from outside the tree adds a task and live sources."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import edgerad
import toys

RECIPE = """
task = "tones"
extractor.name = "tone-spectrum"
classifier.name = "tone-templates"
decision.name = "tone-loudest"
"""
WITHOUT_BUILT_INS = """
import sys
from importlib.metadata import distribution

import edgerad
from edgerad.core.cli.main import main

for point in distribution("edgerad").entry_points.select(group="edgerad"):
    edgerad.plugins().unregister(point.name)
try:
    main()
finally:
    assert [name for name in sys.modules if name.startswith("edgerad.") and name.endswith("s.task")] == [
        "edgerad.core.roles.task"
    ]
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Starts `edgerad WORDS` in a folder that has the plugin, tones of two pitches and a model of them.

    Every built-in task and plugin is blocked, unless the command names the model `sea`.
    """
    folder = tmp_path_factory.mktemp("outside")
    shutil.copytree(Path(__file__).with_name("outside"), folder / "source")
    pip = [sys.executable, "-m", "pip", "install", "--target", folder / "packages", folder / "source"]
    subprocess.run(pip, check=True, capture_output=True)
    for pitch, step in (("high", 2.0), ("low", 0.5)):
        (folder / "tones" / pitch).mkdir(parents=True)
        for phase in range(3):
            np.savetxt(folder / "tones" / pitch / f"{phase}.txt", np.sin(phase + step * np.arange(64)))
    (folder / "tones.toml").write_text(RECIPE)

    def start(*words):
        program = ["-m", "edgerad"] if "sea" in words else ["-c", WITHOUT_BUILT_INS]
        command = [sys.executable, *program, *map(str, words)]
        environment = os.environ | {"PYTHONPATH": str(folder / "packages")}
        return subprocess.Popen(command, cwd=folder, env=environment, text=True, stdout=-1, stderr=-1)

    ended(start("train", "tones.toml", "tones", "-o", "tones.onnx"))
    return start


def ended(process, status=0):
    out, err = process.communicate(timeout=60)
    assert process.returncode == status, err
    return [json.loads(line) for line in out.splitlines()], err


def test_a_third_task_runs_through_infer_and_eval(installed, tmp_path):
    np.savetxt(tmp_path / "short.txt", np.ones(5))
    records, err = ended(
        installed("infer", "tones.onnx", tmp_path / "short.txt", "tones", "--format", "jsonl"), 1
    )
    assert [record["pitch"] for record in records] == ["high"] * 3 + ["low"] * 3
    assert err == f"edgerad: {tmp_path / 'short.txt'}: it has 5 samples; give 64\n"
    measured = ended(installed("eval", "tones.onnx", "tones", "--format", "jsonl"))
    assert measured == ([{"table": "Pitch", "right": 1.0}], "")


def test_a_third_task_brings_its_own_flags(installed, tmp_path):
    np.savetxt(tmp_path / "titled.txt", np.sin(2.0 * np.arange(64)), header="A tone", comments="")
    (record,), _ = ended(
        installed("infer", "tones.onnx", tmp_path / "titled.txt", "--title-lines", 1, "--format", "jsonl")
    )
    assert record["pitch"] == "high"
    assert "For tones:\n  --title-lines N" in (shown := installed("infer", "--help").communicate()[0])
    assert "--prf" not in shown
    _, err = ended(installed("infer", "sea", "any", "--title-lines", 1), 2)
    assert err == "edgerad: --title-lines is not for captures of pulses; leave it out\n"


def test_a_third_task_runs_live_from_its_own_source(installed):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        source = f"tones://127.0.0.1:{server.getsockname()[1]}"
        process = installed(
            "run", "tones.onnx", "--source", source, "--format", "jsonl", "--records", "tone,status"
        )
        with server.accept()[0] as link, link.makefile("w") as lines:
            np.savetxt(lines, np.sin(np.outer([0.5, 2.0, 0.5], np.arange(64))))
    records, _ = ended(process)
    assert [record["pitch"] for record in records if "pitch" in record] == ["low", "high", "low"]
    assert (records[-1]["state"], records[-1]["tones"], records[-1]["lines"]) == ("stopped", 3, 3)


def test_a_strangers_source_gives_the_records_of_a_file(installed, tmp_path):
    path = edgerad.write_capture(toys.capture(4096, 12, target=4), tmp_path / "pier")
    records, _ = ended(installed("run", "sea", "--source", f"vendor://{path}", "--format", "jsonl"))
    expected = list(edgerad.infer("sea", path))
    assert [(r["pulse"], r["cell"]) for r in records] == [(r["pulse"], r["cell"]) for r in expected] != []
    assert [r["score"] for r in records] == pytest.approx([r["score"] for r in expected], abs=1e-3)


def test_a_source_that_fails_is_one_line(installed):
    _, err = ended(installed("run", "sea", "--source", "vendor://absent"), 1)
    assert len(err.splitlines()) == 1 and "absent" in err
