"""Windows, as far as it can be imitated here: its name, and none of what Python lacks there."""

import subprocess
import sys

import edgerad
import toys

AS_WINDOWS = """
import asyncio, os, select, signal, socket, sys
import numpy, onnxruntime, orjson, typer  # these are built for Linux

sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp"]))
del socket.AF_UNIX, socket.MSG_DONTWAIT, select.poll, os.getuid, signal.SIGHUP
sys.platform = "win32"
from edgerad.core.cli.main import main

for words in sys.argv[1:]:
    try:
        main(words.split())
    except SystemExit as ended:
        print("status", ended.code or 0, file=sys.stderr)
"""


def test_on_windows_files_work_and_live_commands_are_refused_in_one_line(tmp_path):
    edgerad.write_capture(toys.capture(2048, 12), tmp_path / "pier")
    files = [
        "infer sea pier.sigmf-meta",
        "label pier.sigmf-meta --target 3",
        "convert pier.sigmf-meta -o copy",
    ]
    anywhere = "--source udp://127.0.0.1:0"
    live = [f"run sea {anywhere}", f"record site {anywhere} --seconds 1", "swap sea", "demo --seconds 1"]
    command = [sys.executable, "-c", AS_WINDOWS]
    done = subprocess.run([*command, *files, *live], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    lines = done.stderr.splitlines()
    assert lines.count("status 0") == len(files), done.stderr
    assert all("on Windows use WSL 2" in line for line in lines[-2 * len(live) :: 2]), done.stderr
    assert lines.count("status 1") == len(live)
