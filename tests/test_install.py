"""The base install, outside the checkout, as a board has it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import edgerad
import toys

ROOT = Path(__file__).parents[1]

# Any use of a socket beyond this machine ends the process.
GUARD = """
import os, sys
def audit(event, arguments):
    address = arguments[1] if event in ("socket.connect", "socket.sendto") else None
    if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1"):
        os._exit(99)
sys.addaudithook(audit)
"""


def run(*words, **settings):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_base_install_runs_both_jobs_and_a_strangers_plugin(tmp_path):
    source, venv, home, guard = (tmp_path / name for name in ("source", "venv", "home", "guard"))
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "dist", "__pycache__", "tests")
    )
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], [*identity, "commit", "-m", "A copy"]):
        run("git", *words, cwd=source)
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python", "install", "--no-compile"]
    run(*pip, "--constraint", ROOT / "constraints.txt", f"git+{source.as_uri()}")
    (packages,) = venv.glob("lib/*/site-packages")
    assert not [name for name in ("scipy", "sklearn", "onnx") if (packages / name).exists()]
    home.mkdir()
    guard.mkdir()
    (guard / "sitecustomize.py").write_text(GUARD)

    def board(*words):
        environment = {"HOME": str(home), "PATH": os.defpath, "PYTHONPATH": str(guard)}
        return run(venv / "bin" / "edgerad", *words, cwd=home, env=environment)

    capture = edgerad.write_capture(toys.capture(8192, 12, target=4), tmp_path / "pier")

    def detections(model):
        return [
            json.loads(line)["cell"]
            for line in board("infer", model, capture, "--format", "jsonl").splitlines()
        ]

    assert detections("sea") == [record["cell"] for record in edgerad.infer("sea", capture)] != []

    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
    run(
        *pip,
        "--no-deps",
        "--force-reinstall",
        *(tmp_path / "dist").glob("*.whl"),
        source / "plugins" / "example",
    )
    assert "target" in board("demo", "--seconds", 6).lower()
    assert board("demo", "sar", "--seconds", 2)

    # The workstation has the same plugin, and the train extra.
    workstation = tmp_path / "workstation"
    workstation.mkdir()
    for installed in packages.glob("edgerad_example*"):
        shutil.copytree(installed, workstation / installed.name)
    script = "import edgerad, edgerad.offline, sys; edgerad.offline.check_plugin('pulse-pair'); "
    script += "edgerad.train('pulse-pair', [sys.argv[1]], sys.argv[2])"
    run(sys.executable, "-c", script, capture, tmp_path / "m.onnx", cwd=workstation)
    assert detections(tmp_path / "m.onnx").count(4) == 64

    with pytest.raises(AssertionError, match=r"^edgerad: [^\n]*pip install '.\[train\]'\n"):
        board("train", "pulse-pair", capture, "-o", tmp_path / "n.onnx")
    assert not list(home.iterdir())
