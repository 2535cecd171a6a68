import os
import signal

import numpy as np
import pytest
from distributed import LocalCluster

import edgerad
import toys
from edgerad import Workers


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Relative paths of captures of unequal length, one with a dead cell, and a missing one among them."""
    monkeypatch.chdir(tmp_path)
    paths = []
    for seed in range(6):
        iq = toys.noise(8192 - 512 * seed, 8, target=seed, seed=seed)
        iq[:, 7] *= seed != 2
        capture = edgerad.Capture.from_array(iq, toys.RADAR, [edgerad.Span("target", seed, 0, len(iq))])
        paths.append(edgerad.write_capture(capture, str(seed)))
    return [*paths[:4], "absent.sigmf-meta", *paths[4:]]


def test_output_does_not_depend_on_jobs(cli, files):
    for command in (["infer", "sea", "--all"], ["eval", "sea"]):
        alone = cli(*command, *files)
        assert alone.status == 1 and len(alone.err.splitlines()) == 2
        assert cli(*command, *files, "--jobs", 2) == alone
    models = [edgerad.train("dml-eocsvm", files[:2], classifier="ocsvm", workers=Workers(n)) for n in (1, 2)]
    assert models[0].content == models[1].content


def test_a_workers_notes_are_shown_too(cli, tmp_path):
    np.savez(tmp_path / "both.npz", HH=toys.noise(512), VV=toys.noise(512))
    command = "infer", "sea", tmp_path / "both.npz", tmp_path / "both.npz", "--prf", 1000, "--jobs", 2
    assert "reading HH" in cli(*command).err


def test_a_cluster_that_loses_a_worker_gives_the_same_records(cli, files, tmp_path):
    capture, flag = edgerad.open_capture(files[1]), tmp_path / "killed"

    def read_and_die_once(first, stop):
        if not flag.exists():
            flag.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return capture.read_rows(first, stop)

    fatal = edgerad.Capture(capture.name, capture.radar, 8, capture.segments, read_and_die_once)
    expected = list(edgerad.infer("sea", *files[:4], everything=True))
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**settings, local_directory=str(tmp_path)) as cluster:
        workers = Workers(scheduler=cluster.scheduler_address)
        found = list(edgerad.infer("sea", files[0], fatal, *files[2:4], everything=True, workers=workers))
        assert flag.exists() and found == expected
        assert (
            cli("infer", "sea", *files, "--scheduler", workers.scheduler)[:2]
            == cli("infer", "sea", *files)[:2]
        )
