import resource
import threading
from dataclasses import replace

import numpy as np
import pytest
import sigmf

import edgerad
import toys
from edgerad.core.live.quota import Quota
from edgerad.live import chip_packets
from edgerad.pulses.live.growing import Recording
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


def test_infer_on_a_clip_gives_the_same_records(cli, tmp_path):
    scene = replace(CONDITIONS["moderate"], cells=16, targets=(Target(8, 5, range_rate_m_s=-4, start_s=3),))
    packets = packets_of(sea_capture(scene, 5, seed=2))
    clips = {"folder": str(tmp_path), "on": "detection", "before_s": 0.5, "after_s": 0}
    with running("sea", pfa=0.002, clips=clips) as runtime:
        feed(runtime, [packet for number, packet in enumerate(packets, 1) if number % 211])
    clip = max(tmp_path.glob("*.sigmf-meta"))
    again = cli("infer", "sea", clip, "--all", "--format", "jsonl").records
    first, last = again[0]["pulse"], again[-1]["pulse"]
    assert first > 0
    assert any(record["detected"] for record in again[-16:])
    live = [record for record in runtime.collected.of("window") if first <= record["pulse"] <= last]
    assert comparable(again, "utc_s") == comparable(live, "utc_s")
    assert again[0]["utc_s"] == pytest.approx(live[0]["utc_s"], abs=2e-6)

    assert "results may differ" in cli("infer", "sea", clip, "--pfa", 0.01).err
    clip.with_suffix(".state.npz").write_bytes(b"PK\x03\x04 cut short")
    result = cli("infer", "sea", clip)
    assert (result.status, "missing or damaged" in result.err) == (1, True)


def test_a_new_track_is_kept_with_its_model_and_the_time_round_it(cli, toy_model, tmp_path):
    iq = np.concatenate([toys.noise(3000, seed=1), toys.noise(2500, target=2)])
    clips = {"folder": str(tmp_path / "clips"), "before_s": 1, "after_s": 0.5}
    with running(toy_model, clips=clips) as runtime:
        feed(runtime, packets_of(edgerad.Capture.from_array(iq, toys.RADAR)))
    clip, alarm = only_capture(tmp_path / "clips"), runtime.collected.of("track")[0]
    assert (
        0 < clip.first_pulse <= 1000 * alarm["time_s"] - 1000 < 1000 * alarm["time_s"] + 500 < clip.stop_pulse
    )
    assert np.array_equal(samples(clip), iq[clip.first_pulse : clip.stop_pulse])
    (kept,) = (tmp_path / "clips").glob("model-*.onnx")
    again = cli("infer", kept, clip.name, "--tracks", "--format", "jsonl").records[0]
    assert comparable([again], "utc_s") == comparable([alarm], "utc_s")


def test_the_oldest_clips_make_room_and_nothing_else_does(toy_model, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    (mine := folder / "alarm-that-i-keep.sigmf-data").write_bytes(bytes(900_000))
    clips = {"folder": str(folder), "on": "detection", "before_s": 0, "after_s": 0, "quota_mb": 1}
    packets = packets_of(toys.capture(4096, target=2))
    with running(toy_model, clips=clips) as runtime:
        for start in range(0, len(packets), 128):
            feed(runtime, packets[start : start + 128])
            until(lambda start=start: runtime.status()["pulses"] >= start)
            until(lambda: all(thread.name != "clip" for thread in threading.enumerate()))
    kept = [edgerad.open_capture(path) for path in sorted(folder.glob("*.sigmf-meta"))]
    assert 0 < len(kept) == len([*folder.glob("*.npz")]) < runtime.status()["clips"]
    assert kept[0].first_pulse > 2000
    assert mine.exists()
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 1_000_000


def test_a_capture_takes_a_label_only_once_its_recorder_is_gone(cli, tmp_path):
    with command("record", tmp_path) as process:
        send(packets_of(toys.capture(300)), process.source)
        until(lambda: sum(path.stat().st_size for path in tmp_path.glob("*-data")) == 300 * 24)
        result = cli("label", only_capture(tmp_path).name, "--target", 2)
        assert (result.status, "still being recorded" in result.err) == (1, True)
    assert cli("label", only_capture(tmp_path).name, "--target", 2).status == 0
    assert [span.label for span in only_capture(tmp_path).spans] == ["target"]
