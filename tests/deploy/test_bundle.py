"""Bundles for this machine, really built and installed. `make test-arm` does the same for aarch64."""

import json
import os
import platform
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import PathDistribution

import pytest

import edgerad
from edgerad.core.deploy.bundle import BOARD_FILES, origin, write_bundle
from edgerad.core.deploy.wheels import Board
from edgerad.live import RunSettings
from edgerad_sim.sea import CONDITIONS, Target, sea_capture
from programs import program
from rawdata import front_end
from streams import packets_of, send, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="boards run Linux")


def install(bundle, root):
    settings = {"ROOT": str(root), "PYTHON": os.path.realpath(sys.executable), "PATH": os.defpath}
    return subprocess.run(["sh", bundle / "install.sh"], env=settings, capture_output=True, text=True)


@contextmanager
def serving(command, root):
    """The unit's command, with what systemd would give it. Yields a way to run the installed command."""
    folders = {"RUNTIME_DIRECTORY": str(root), "STATE_DIRECTORY": str(root)}

    def ask(word):
        line = [command[0], word, "--format", "jsonl", "--control", *root.glob("*.sock")]
        return json.loads(subprocess.run(line, env=folders, capture_output=True).stdout)

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(name := f"\0edgerad-test-{os.getpid()}")
        systemd.settimeout(60)
        service = subprocess.Popen(command, env={"NOTIFY_SOCKET": f"@{name[1:]}", **folders})
        try:
            assert {systemd.recv(999).split()[0] for _ in range(3)} == {b"READY=1", b"WATCHDOG=1"}
            yield ask
        finally:
            service.terminate()
        assert service.wait() == 0


@pytest.fixture
def closed_port():
    """A port of this test's own, at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_bundle_installs_with_no_index_and_serves_as_its_unit_says(tmp_path, closed_port):
    bundle, root = tmp_path / "pier board", tmp_path / "root"
    here = Board(platform.machine(), f"3.{sys.version_info.minor}")
    write_bundle(
        edgerad.load_model("sea"),
        bundle,
        [here],
        ["mqtt", "notify"],
        radar=front_end("code").describe(tmp_path),
    )
    assert list(bundle.glob("wheels/paho_mqtt-*"))
    assert not list(bundle.glob("wheels/scikit*"))

    settings = (bundle / "run.toml").read_text()
    (bundle / "run.toml").write_text(settings.replace(":4991", ":0").replace("/var/lib/edgerad", str(root)))
    done = install(bundle, root)
    assert done.returncode == 0, done.stderr
    assert "sudo journalctl -u edgerad" in done.stdout
    radar = edgerad.load_radar(RunSettings.from_file(root / "etc/edgerad/run.toml").radar)
    assert radar.radar() == edgerad.load_radar(tmp_path / "radar.toml").radar()
    assert radar.replica.parent == root / "etc/edgerad"

    unit = root / "etc/systemd/system/edgerad.service"
    text = unit.read_text().replace("/opt/", f"{root}/opt/").replace("/etc/", f"{root}/etc/")
    unit.write_text(text)
    command = text.partition("ExecStart=")[2].splitlines()[0].split()
    with serving(command, root) as ask:
        assert ask("status")["state"] in ("waiting", "silent")

    # With a damaged model and every commented setting in use, it starts, alarms and draws with no matplotlib.
    assert not list(bundle.glob("wheels/matplotlib*"))
    (root / "etc/edgerad/model.onnx").write_text("cut short")
    (root / "address").write_text(f"json://127.0.0.1:{closed_port}")
    settings = re.sub(r"(?m)^# (?=\[|\w+ = )|^radar = .*", "", (bundle / "run.toml").read_text())
    settings = re.sub(r":(10110|9464)", ":0", settings).replace("2850, 2950", "2000, 2100")
    credential = "/run/credentials/edgerad.service/notify"
    (root / "etc/edgerad/run.toml").write_text(settings.replace(credential, f"{root}/address"))
    with serving(command, root) as ask:
        send(
            packets_of(sea_capture(replace(CONDITIONS["calm"], cells=16, targets=(Target(4, 20),)), 8)),
            ask("status")["input"],
        )
        assert (
            "the last good model runs" in until(lambda: (s := ask("status"))["waiting_alarms"] and s)["fault"]
        )
        assert until(lambda: [*root.glob("clips/alarms/*.png")] and [*root.glob("outbox-notify-*/*")])
    verified = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0
    assert "edgerad" not in verified.stderr

    # Installing again loses neither the board's settings nor its model.
    (root / "etc/edgerad/run.toml").write_text("edited")
    (root / "etc/edgerad/model.onnx").write_text("the site's own")
    assert install(bundle, root).returncode == 0
    assert (root / "etc/edgerad/run.toml").read_text() == "edited"
    assert (root / "etc/edgerad/previous.onnx").read_text() == "the site's own"

    (bundle / "model.onnx").write_text("cut short")
    assert "the bundle is damaged" in install(bundle, root).stderr
    assert (root / "etc/edgerad/model.onnx").read_bytes() == edgerad.load_model("sea").content


def test_the_unit_leaves_little_exposed():
    command = [program("systemd-analyze"), "security", "--offline=true", "--threshold=20"]
    assert subprocess.run([*command, BOARD_FILES / "edgerad.service"], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-o", "."], "exists already"),
        (["-o", "no/folder"], "No such file"),
        (["-o", "new", "--python", "3.10"], "install python3.11 beside it"),
        (["-o", "new", "--extra", "mqt"], "no extra 'mqt'"),
        (["-o", "new", "--with", "plugin"], "no such folder"),
        (["-o", "new", "--with", "."], "pip could not build"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(cli, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    result = cli("bundle", "sea", *words)
    assert result.status
    assert cause in result.err.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_a_model_whose_plugin_cannot_travel_is_refused(cli, toy_model, tmp_path):
    assert "toy is in no installed package" in cli("bundle", toy_model, "-o", tmp_path / "new").err


def test_edgerad_is_never_fetched_by_name(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("edgerad.core.deploy.bundle.origin", lambda _: None)
    assert "give its folder with --with" in cli("bundle", "sea", "-o", tmp_path / "new").err


def test_a_package_from_a_repository_is_built_at_its_commit(tmp_path):
    assert origin(PathDistribution(tmp_path)) is None
    noted = {"url": "file:///radar", "vcs_info": {"vcs": "git", "commit_id": "abc"}, "subdirectory": "plugin"}
    (tmp_path / "direct_url.json").write_text(json.dumps(noted))
    assert origin(PathDistribution(tmp_path)) == "git+file:///radar@abc#subdirectory=plugin"
