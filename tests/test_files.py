import subprocess
import sys

import edgerad

STALLED = """
import sys, pathlib, edgerad, edgerad.core.cli.main, edgerad.core.cli.plugins

def stall():
    with edgerad.replacing(pathlib.Path(sys.argv[1])):
        print(flush=True)
        sys.stdin.read()

edgerad.core.cli.plugins.list_plugins = stall
edgerad.core.cli.main.main(["plugins"])
"""


def stalled(path):
    """A command that is in the middle of writing `path`."""
    process = subprocess.Popen([sys.executable, "-c", STALLED, path], stdin=-1, stdout=-1)
    process.stdout.readline()
    return process


def test_no_draft_outlasts_its_command_and_no_other_file_is_touched(tmp_path):
    (tmp_path / ".film.mp4.part").touch()
    with stalled(tmp_path / "a") as killed, stalled(tmp_path / "b") as ended, stalled(tmp_path / "c") as busy:
        killed.kill(), ended.terminate()
        assert (killed.wait(), ended.wait()) == (-9, 143)
        assert len([*tmp_path.iterdir()]) == 3
        with edgerad.replacing(tmp_path / "d"):
            pass
        assert {path.name for path in tmp_path.iterdir()} == {".film.mp4.part", f".c.{busy.pid}.part", "d"}
    assert {path.name for path in tmp_path.iterdir()} == {".film.mp4.part", "c", "d"}
