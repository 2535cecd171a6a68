"""A watched folder judges each scene once, whatever happens to the run, the files or the disk."""

import json
import os
import resource
import shutil
import signal
from contextlib import contextmanager

import pytest

import edgerad
from edgerad import Records
from edgerad.images import watched
from edgerad.images.judged import Judged
from streams import running, until


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(watched, "LOOK_EVERY_S", 0.01)
    monkeypatch.setattr(watched, "SETTLED_S", 0.02)
    monkeypatch.setattr("edgerad.core.live.delivery.RETRY_POLLS", 1)
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def deliver(coast, folder):
    return lambda number, name: shutil.copy(coast / "images" / f"000{number}.tif", folder / name)


def judged(folder, count, query="", **settings):
    """The files of the records of a run that lasts for `count` scenes."""
    with running("cfar", source=f"folder://{folder}{query}", **settings) as runtime:
        until(lambda: runtime.status()["scenes"] == count)
    return sorted({os.path.relpath(record["input"], folder) for record in runtime.collected.of("target")})


@contextmanager
def disk_full_at(size):
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_restart_takes_the_backlog_and_nothing_that_was_moved_or_touched(folder, deliver):
    deliver(0, "old.tif")
    assert judged(folder, 0, "?new") == []
    deliver(1, "backlog.tif")
    assert judged(folder, 1, "?new") == ["backlog.tif"]
    (folder / "done").mkdir()
    (folder / "old.tif").rename(folder / "done" / "renamed.tif")
    (folder / "backlog.tif").touch()
    with (folder / watched.MEMORY_NAME).open("a") as file:
        file.write('["a power c')
    deliver(2, "newest.tif")
    assert judged(folder, 1) == ["newest.tif"]
    deliver(2, "second copy.tif")
    assert judged(folder, 1) == ["second copy.tif"]
    assert len(judged(folder, 4, f"?memory={folder.parent}/other")) == 4


@pytest.mark.parametrize("sink", ["geojson", "jsonl", "csv"])
def test_a_kill_between_the_sinks_and_the_memory_repeats_nothing(folder, deliver, monkeypatch, sink):
    sinks = [{"name": sink, "path": str(path := folder.parent / "out")}]
    deliver(0, "a.tif")
    with monkeypatch.context() as patch:
        patch.setattr(Judged, "add", lambda *_: None)
        judged(folder, 1, "?footprint", sinks=sinks)
    written = {file: file.read_text() for file in path.parent.glob("out*")}
    assert judged(folder, 1, "?footprint", sinks=sinks) == ["a.tif"]
    assert {file: file.read_text() for file in written} == written
    assert all(word in "".join(written.values()) for word in ("footprint", "score"))


@pytest.mark.parametrize("stays_open", [True, False])
def test_a_stalled_copy_is_not_judged(coast, folder, deliver, stays_open):
    content = (coast / "images" / "0000.tif").read_bytes()
    with running("cfar", source=f"folder://{folder}") as runtime:
        with (folder / "stalled.tif").open("wb", buffering=0) as file:
            file.write(content[:200_000] + bytes(len(content) - 200_000) * stays_open)
            file.truncate(len(content))
            if not stays_open:
                file.close()
            deliver(1, "whole.tif")
            until(lambda: runtime.status()["scenes"])
        (folder / "stalled.tif").write_bytes(content)
        until(lambda: runtime.status()["scenes"] == 2)
    expected = edgerad.infer("cfar", folder / "whole.tif", folder / "stalled.tif", everything=True)
    assert runtime.collected.of("target") == [*expected]


def test_a_scene_waits_for_room_on_the_disk(folder, deliver, caplog):
    sinks = [{"name": "geojson", "path": str(path := folder.parent / "ships.geojson")}]
    deliver(0, "a.tif")
    with running("cfar", source=f"folder://{folder}", sinks=sinks) as runtime:
        until(lambda: runtime.status()["scenes"])
        deliver(1, "b.part")
        with disk_full_at(path.stat().st_size + 900):
            (folder / "b.part").rename(folder / "b.tif")
            until(lambda: runtime.status()["sink_errors"] > 1)
            assert runtime.status()["state"] == "degraded"
        until(lambda: runtime.status()["scenes"] == 2)
    features = json.loads(path.read_text())["features"]
    assert [feature["properties"] for feature in features] == [*edgerad.infer("cfar", folder)]
    assert "input waits until it works again" in caplog.text


@pytest.mark.parametrize("name", ["geojson", "jsonl", "csv"])
def test_a_full_disk_leaves_none_of_a_scene(tmp_path, name):
    (sink := edgerad.plugins().create("sink", name, {"path": str(path := tmp_path / "out")})).open()
    place = {"longitude_deg": 1.0, "latitude_deg": 2.0}
    sink.write_whole([Records.from_dicts("target", [place | {"score": 0.5}])])
    before = path.read_bytes()
    scene = [
        Records.from_dicts("target", [place | {"score": 1}]),
        Records.from_dicts("vessel", [place | {"mmsi": 1}] * 99),
    ]
    with disk_full_at(len(before) + 300), pytest.raises(OSError, match="too large"):
        sink.write_whole(scene)
    sink.close()
    assert b"".join(file.read_bytes() for file in tmp_path.iterdir()) == before


@pytest.mark.parametrize("ending", [b"]}", b"]}\n\n", b"]} \r\n\n\n", b',{"type": "Fea', b""])
def test_a_map_stays_valid_however_it_ended(tmp_path, ending):
    (sink := edgerad.plugins().create("sink", "geojson", {"path": str(path := tmp_path / "map")})).open()
    for score in 1, 2:
        sink.write(Records.from_dicts("target", [{"longitude_deg": 1, "latitude_deg": 2, "score": score}]))
        features = json.loads(path.read_text())["features"]
        path.write_bytes(path.read_bytes().removesuffix(b"]}\n") + ending)
    assert [feature["properties"]["score"] for feature in features] == [1, 2]


def test_a_folder_of_refused_files_is_not_well(folder, deliver, caplog):
    (folder / "scenes.tar").touch()
    (folder / "bad.tif").write_text("no image")
    with running("cfar", source=f"folder://{folder}") as runtime:
        until(lambda: runtime.status()["refused_frames"])
        assert runtime.status()["state"] == "refused" and "bad.tif" in runtime.status()["fault"]
        deliver(0, "good.tif")
        until(lambda: runtime.status()["scenes"])
        for count, state in (2, "ok"), (3, "ok"), (4, "refused"):
            (folder / f"bad{count}.tif").write_text("no image")
            until(lambda count=count: runtime.status()["refused_frames"] == count)
            assert runtime.status()["state"] == state
    assert caplog.text.count("passed over scenes.tar") == 1
