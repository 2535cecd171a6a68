import resource
from dataclasses import replace

import numpy as np
import pytest
import sigmf

import edgerad
import toys
from edgerad.live import chip_packets
from edgerad.live.quota import Quota
from edgerad.live.recording import Recording
from edgerad_sim.sea import CONDITIONS, Target, sea_capture
from streams import command, comparable, feed, packets_of, running, send, until


def only_capture(folder):
    (path,) = folder.glob("*.sigmf-meta")
    return edgerad.open_capture(path)


def samples(capture):
    return np.concatenate([block.iq for block in capture.blocks()])


def test_a_recording_scores_as_the_stream_did_losses_and_all(toy_model, tmp_path):
    packets = packets_of(toys.capture(600, cells=400, target=2))
    del packets[500:504], packets[301], packets[200]
    with command("record", tmp_path / "pier", "--seconds", 0.512) as process, running(toy_model) as runtime:
        feed(runtime, packets)
        send(packets, process.source)
        assert process.wait(20) == 0
    capture = only_capture(tmp_path / "pier")
    assert (capture.pulse_count, len(capture.segments) > 1, len(capture.spans) > 1) == (512, True, True)
    expected = comparable(runtime.collected.of("window"))
    assert comparable(edgerad.infer(toy_model, capture, everything=True)) == expected
    sigmf.sigmffile.fromfile(capture.name).validate()


def test_what_was_written_opens_after_a_kill(tmp_path):
    with command("record", tmp_path) as process:
        send(packets_of(toys.capture(300)), process.source)
        until(lambda: sum(path.stat().st_size for path in tmp_path.glob("*-data")) == 300 * 24)
        process.kill()
    assert np.array_equal(samples(only_capture(tmp_path)), toys.noise(300))


def test_what_was_written_opens_after_the_disk_fills(tmp_path):
    with command("record", tmp_path) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (10_001, 10_001))
        packets = packets_of(toys.capture(800))
        send(packets[:-100] + packets[-90:], process.source)
        assert process.wait(20) == 1
        assert "check the path and its disk" in process.stderr.read()
    assert np.array_equal(samples(only_capture(tmp_path)), toys.noise(800)[: 10_001 // 24])


def test_record_keeps_chips_and_stops_at_its_quota_without_deleting(cli, tmp_path):
    (tmp_path / "mine.bin").write_bytes(bytes(960_000))
    chip = edgerad.Chip(np.random.default_rng(0).random((64, 64), np.float32))
    with command("record", tmp_path, "--quota-mb", 1) as process:
        send([packet for n in range(4) for packet in chip_packets(chip, 1.7e9 + n)], process.source)
        assert process.wait(20) == 0
        assert "quota of 1 MB is used up" in process.stderr.read()
    assert [np.array_equal(edgerad.open_chip(p).pixels, chip.pixels) for p in tmp_path.glob("*.npy")] == [
        True
    ] * 2
    (tmp_path / "more.bin").write_bytes(bytes(10_000))
    assert cli("record", tmp_path, "--quota-mb", 1, "--source", ":0").status == 1
    assert len([*tmp_path.iterdir()]) == 4


def test_a_capture_that_meets_the_quota_is_whole(tmp_path):
    recording = Recording(tmp_path / "x.sigmf-data", Quota(tmp_path, 0.05).reserve)
    with pytest.raises(edgerad.InputError, match="quota"):
        for block in toys.capture().blocks(100):
            recording.add(block)
        recording.close()
    assert np.array_equal(samples(only_capture(tmp_path)), toys.noise()[:2000])
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 50_000


def test_infer_on_a_clip_gives_the_same_alarm(cli, tmp_path):
    scene = replace(CONDITIONS["moderate"], cells=16, targets=(Target(8, signal_to_clutter_db=0, start_s=5),))
    packets = packets_of(sea_capture(scene, 9, seed=2))
    with running("sea", pfa=0.002, clips={"folder": str(tmp_path), "before_s": 2, "after_s": 0.5}) as runtime:
        feed(runtime, [packet for number, packet in enumerate(packets, 1) if number % 211])
    (clip,), alarm = tmp_path.glob("*.sigmf-meta"), runtime.collected.of("track")[0]
    again = cli("infer", "sea", clip, "--all", "--format", "jsonl").records
    first, last = again[0]["time_s"], again[-1]["time_s"]
    assert 0 < first <= alarm["time_s"] - 2 < alarm["time_s"] + 0.3 < last < 8.5
    live = [record for record in runtime.collected.of("window") if first <= record["time_s"] <= last]
    assert comparable(again, "utc_s") == comparable(live, "utc_s")
    assert again[0]["utc_s"] == pytest.approx(live[0]["utc_s"], abs=2e-6)
    (kept,) = tmp_path.glob("model-*.onnx")
    track = cli("infer", kept, clip, "--tracks", "--format", "jsonl").records[0]
    assert (track["time_s"], track["cell"], track["model"]) == (alarm["time_s"], 8, alarm["model"])

    assert "results may differ" in cli("infer", "sea", clip, "--pfa", 0.01).err
    clip.with_suffix(".state.npz").write_bytes(b"PK\x03\x04 cut short")
    result = cli("infer", "sea", clip)
    assert (result.status, "missing or damaged" in result.err) == (1, True)


def test_the_oldest_clips_make_room_and_nothing_else_does(toy_model, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    (mine := folder / "alarm-that-i-keep.sigmf-data").write_bytes(bytes(900_000))
    clips = {"folder": str(folder), "on": "detection", "before_s": 0, "after_s": 0, "quota_mb": 1}
    packets = packets_of(toys.capture(4096, target=2))
    with running(toy_model, clips=clips) as runtime:
        for start in range(0, len(packets), 256):
            feed(runtime, packets[start : start + 256])
    kept = [edgerad.open_capture(path) for path in sorted(folder.glob("*.sigmf-meta"))]
    assert 0 < len(kept) == len([*folder.glob("*.npz")]) < runtime.status()["clips"]
    assert kept[0].first_pulse > 2000
    assert mine.exists()
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 1_000_000
