import json
import socket
import threading
from dataclasses import dataclass, replace

import numpy as np
import pytest

import edgerad
import toys
from edgerad import EdgeradError, ModelError
from edgerad.live import DEFAULT_SOURCE, PulsePacker, chip_packets, udp_address
from edgerad.shared.udp import gather_s
from edgerad_sim.sar import sar_chips
from edgerad_sim.sea import CONDITIONS, Target, sea_capture
from streams import Collector, comparable, feed, packets_of, running, send, until


@pytest.fixture(autouse=True)
def quick_clocks(monkeypatch):
    monkeypatch.setattr("edgerad.core.live.runtime.STATUS_INTERVAL_S", 0.02)
    monkeypatch.setattr("edgerad.core.live.watch.POLL_S", 0.01)


def settled(runtime, pulses):
    until(lambda: runtime.status()["pulses"] >= pulses)


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_stream_gives_the_records_of_its_file(toy_model, monkeypatch, platform):
    capture = toys.capture(1000, cells=400, target=2)
    with running(toy_model) as runtime:
        monkeypatch.setattr("edgerad.shared.datagrams.sys", type("sys", (), {"platform": platform}))
        feed(runtime, packets_of(capture))
    found = runtime.collected.of("window")
    assert comparable(found) == comparable(edgerad.infer(toy_model, capture, everything=True))
    last = runtime.collected.of("status")[-1]
    assert (last["state"], last["pulses"], last["windows"], last["cells"]) == ("stopped", 1000, 2800, 400)
    assert last["detections"] == sum(record["detected"] for record in found)


def test_chips_are_classified_across_a_swap():
    chips = [look.chip for look in sar_chips(1, seed=5)]
    with running("sar-demo") as runtime:
        for number, chip in enumerate(chips):
            feed(runtime, chip_packets(chip, 1.7e9 + number))
            runtime.swap("sar-demo")
    found, expected = runtime.collected.of("chip"), list(edgerad.infer("sar-demo", *chips))
    assert [r["label"] for r in found] == [r["label"] for r in expected]
    assert [r["confidence"] for r in found] == pytest.approx([r["confidence"] for r in expected], abs=1e-4)
    assert [r["utc_s"] for r in found] == [1.7e9 + number for number in range(len(chips))]


def test_a_hundred_swaps_lose_no_window_and_repeat_none(toy_recipe, toy_model, tmp_path):
    other = edgerad.train(toy_recipe, [toys.capture(seed=1)], tmp_path / "other.onnx")
    content = toy_model.read_bytes()
    (tmp_path / "cut.onnx").write_bytes(content[:-100])
    (tmp_path / "flipped.onnx").write_bytes(content[:50] + bytes([content[50] ^ 1]) + content[51:])
    capture, refused = toys.capture(6400), 0
    with running(toy_model) as runtime:
        sender = threading.Thread(target=feed, args=(runtime, packets_of(capture)))
        sender.start()
        for number in range(100):
            settled(runtime, 60 * number)
            try:
                runtime.swap(tmp_path / f"{['toy', 'cut', 'toy', 'other', 'flipped'][number % 5]}.onnx")
            except ModelError:
                refused += 1
        sender.join()
    found = runtime.collected.of("window")
    expected = edgerad.infer(toy_model, capture, everything=True)
    assert comparable(found, "model", "seen", "detected") == comparable(expected, "model", "seen", "detected")
    assert {record["model"] for record in found} == {other.id, edgerad.load_model(toy_model).id}
    assert (refused, runtime.status()["swaps_refused"], runtime.status()["swaps"]) == (40, 40, 60)


def test_a_replaced_file_is_swapped_in_and_a_bad_one_is_not(toy_recipe, toy_model):
    with running(toy_model) as runtime:
        first = runtime.status()["model"]
        toy_model.write_bytes(b"half a download")
        until(lambda: runtime.status()["swaps_refused"])
        assert runtime.status()["model"] == first
        new = edgerad.train(toy_recipe, [toys.capture(seed=1)], toy_model, settings={"window": 64, "hop": 64})
        until(lambda: runtime.status()["swaps"])
        feed(runtime, packets_of(toys.capture(128)))
    assert {(r["pulse"], r["model"]) for r in runtime.collected.of("window")} == {(0, new.id), (64, new.id)}


def test_a_track_keeps_its_number_across_a_swap_and_ends_with_the_stream(toy_recipe, toy_model, tmp_path):
    new = edgerad.train(
        toy_recipe, [toys.capture()], tmp_path / "new.onnx", settings={"window": 64, "hop": 64}
    )
    packets = packets_of(toys.capture(4000, target=2))
    with running(toy_model) as runtime:
        feed(runtime, packets[:2000])
        until(lambda: runtime.collected.of("track"))
        runtime.swap(tmp_path / "new.onnx")
        feed(runtime, packets[2000:])
    events = runtime.collected.of("track")
    assert {(event["track"], event["cell"]) for event in events} == {(1, 2)}
    assert [event["event"] for event in events] == ["new", *["update"] * (len(events) - 2), "end"]
    assert events[0]["model"] != events[-1]["model"] == new.id


def test_one_percent_of_lost_packets_hardly_changes_detection():
    targets = (Target(cell=8, signal_to_clutter_db=5, start_s=2),)
    capture = sea_capture(replace(CONDITIONS["moderate"], cells=48, targets=targets), 8, seed=3)
    packets, kept = packets_of(capture), np.random.default_rng(0).random(11_000) >= 0.01
    with running("sea") as runtime:
        feed(runtime, packets[:10] + [p for p, keep in zip(packets[10:], kept, strict=False) if keep])
    lossy, clean = runtime.collected.of("window"), list(edgerad.infer("sea", capture, everything=True))
    assert [r["time_s"] for r in lossy] == [r["time_s"] for r in clean]
    assert 0.005 < np.mean([r["lost"] for r in lossy]) < 0.015
    hits, alarms = (
        [np.mean([r["detected"] for r in records if chosen(r["cell"])]) for records in (lossy, clean)]
        for chosen in (lambda cell: cell == 8, lambda cell: abs(cell - 8) > 2)
    )
    assert hits[0] >= hits[1] - 0.05 > 0.5
    assert alarms[0] < 2 * max(alarms[1], 0.005)


def test_a_gap_is_no_detection_and_keeps_time(toy_model):
    packets = packets_of(toys.capture(1024, target=2))
    with running(toy_model) as runtime:
        feed(runtime, packets[:-724] + packets[-424:])
    found = [r for r in runtime.collected.of("window") if r["cell"] == 2]
    assert [r["time_s"] for r in found] == pytest.approx(0.128 * np.arange(8))
    assert [r["fault"] for r in found] == [None] * 2 + ["lost_pulses"] * 3 + [None] * 3
    assert all(r["score"] is None and not r["detected"] for r in found[2:5])


def test_malformed_packets_are_counted_and_change_nothing(toy_model):
    capture, rng = toys.capture(512), np.random.default_rng(0)
    good = packets_of(capture)
    bad = [b"", bytes(9_000), good[-1][:-4], good[-1] + bytes(20_000)]
    bad += [rng.bytes(size) for size in rng.integers(1, 1500, len(good) - len(bad))]
    with running(toy_model) as runtime:
        feed(runtime, [packet for pair in zip(good, bad, strict=True) for packet in pair])
    expected = edgerad.infer(toy_model, capture, everything=True)
    assert comparable(runtime.collected.of("window")) == comparable(expected)
    assert runtime.status()["malformed"] == len(bad)


def test_silence_is_a_fault_until_the_radar_returns(toy_model, caplog):
    capture = toys.capture(256)
    with running(toy_model, silence_s=0.2) as runtime:
        for round_ in (1, 2):  # the front-end starts again from pulse 0
            until(lambda: runtime.collected.of("status") and runtime.collected.of("status")[-1]["fault"])
            assert runtime.status()["state"] == "silent"
            feed(runtime, packets_of(capture))
            settled(runtime, 256 * round_)
            until(lambda: runtime.collected.of("status")[-1]["state"] == "ok")
    assert [(r["pulse"], r["seen"]) for r in runtime.collected.of("window")[::6]] == [(0, 1), (128, 2)] * 2
    assert "the radar is silent" in caplog.text


def test_packets_of_another_format_are_told_from_silence(toy_model):
    with running(toy_model, silence_s=0.1) as runtime:
        until(lambda: feed(runtime, [bytes(100)]) or "make no frame" in str(runtime.status()["fault"]))


def test_a_stream_that_the_model_cannot_judge_is_a_fault_that_a_swap_cures(toy_recipe, toy_model, tmp_path):
    capture = edgerad.Capture.from_array(toys.noise(), replace(toys.RADAR, prf_hz=2000))
    edgerad.train(toy_recipe, [capture], tmp_path / "fast.onnx")
    packer = PulsePacker(capture.radar, 6, np.int16)
    with running(toy_model) as runtime:
        feed(runtime, packets_of(capture, 0, 200, packer))
        until(lambda: runtime.status()["state"] == "refused")
        assert "PRF is 2000 Hz" in runtime.status()["fault"]
        settled(runtime, 200)
        runtime.swap(tmp_path / "fast.onnx")
        feed(runtime, packets_of(capture, 200, 512, packer))
    assert [r["pulse"] for r in runtime.collected.of("window")[::6]] == [256, 384]


def test_a_stage_that_raises_starts_afresh(toy_model, monkeypatch):
    extract = toys.Power.extract
    packets = packets_of(toys.capture(512))
    with running(toy_model) as runtime:
        monkeypatch.setattr(toys.Power, "extract", lambda self, frames: 1 / 0)
        feed(runtime, packets[:-300])
        until(lambda: "ZeroDivisionError" in str(runtime.status()["fault"]))
        monkeypatch.setattr(toys.Power, "extract", extract)
        feed(runtime, packets[-300:])
    assert [r["pulse"] for r in runtime.collected.of("window")[::6]] == [256, 384]


def test_overload_sheds_whole_blocks_while_reception_goes_on(toy_model, monkeypatch):
    monkeypatch.setattr("edgerad.core.live.receiver.BACKLOG_BYTES", 40_000)
    free, extract = threading.Event(), toys.Power.extract
    with running(toy_model) as runtime:
        monkeypatch.setattr(toys.Power, "extract", lambda *given: free.wait() and extract(*given))
        packets = packets_of(toys.capture(3072))
        feed(runtime, packets[:-512])
        free.set()
        until(lambda: runtime.status()["state"] == "overloaded")
        feed(runtime, packets[-512:])
    status, found = runtime.status(), runtime.collected.of("window")[::6]
    assert status["shed_pulses"] + status["pulses"] == 3072
    assert status["shed_blocks"] > status["lost_samples"] == 0
    assert [r["pulse"] for r in found] == [*range(0, 3072, 128)]
    assert [found[n]["fault"] for n in (0, 5, -1)] == [None, "lost_pulses", None]


def test_stuck_and_failing_sinks_hold_nothing_up(toy_model, monkeypatch, caplog):
    monkeypatch.setattr("edgerad.core.live.sink_thread.QUEUE_BYTES", 20_000)
    free = threading.Event()

    @dataclass(kw_only=True)
    class Stuck(Collector):
        def write(self, records):
            free.wait()
            super().write(records)

    @dataclass(kw_only=True)
    class Failing(Collector):
        def write(self, records):
            raise OSError("the cable is out")

    with running(toy_model, stuck := Stuck(), Failing()) as runtime:
        feed(runtime, packets_of(toys.capture(4096)))
        until(lambda: len(runtime.collected.of("window")) == 32 * 6)
        free.set()
    assert 0 < len(stuck.of("window")) < 32 * 6
    assert stuck.of("window")[-1] == runtime.collected.of("window")[-1]
    assert runtime.status()["sink_errors"] >= 32
    assert runtime.status()["dropped_records"] > 32 * 6
    assert caplog.text.count("the cable is out") == 1


def test_packets_gather_for_a_tenth_of_a_second_unless_they_would_fill_a_batch_or_the_buffer():
    cases = [(1_000,), (12_000,), (100_000,), (1_000, 1_024, 425_984), (1_000, 9_000, 425_984)]
    assert [gather_s(*case) for case in cases] == pytest.approx([0.1, 0.016, 0.004, 0.069, 0.011], abs=5e-4)


def test_systemd_hears_of_readiness_and_life(toy_model, monkeypatch, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        monkeypatch.chdir(tmp_path)
        systemd.bind("notify")
        systemd.settimeout(20)
        monkeypatch.setenv("NOTIFY_SOCKET", "notify")
        with running(toy_model):
            heard = {systemd.recv(999) for _ in range(4)}
        assert heard == {b"READY=1", b"WATCHDOG=1\nSTATUS=waiting"}
        until(lambda: systemd.recv(999) == b"STOPPING=1")


def test_it_listens_only_where_it_is_told(toy_model):
    assert udp_address(DEFAULT_SOURCE) == udp_address("udp://") == ("127.0.0.1", 4991)
    with running(toy_model, source="udp://:0") as runtime:
        with socket.socket(type=socket.SOCK_DGRAM) as neighbour:  # this fails if it holds every address
            neighbour.bind(("127.0.0.2", udp_address(runtime.source)[1]))
            send([b"x"], runtime.source.replace("0.0.1", "0.0.2"))
        with pytest.raises(EdgeradError, match="cannot listen"), running(toy_model, source=runtime.source):
            pass
    assert runtime.status()["packets"] == 0


def pointed_packets(capture, bearings_deg, renumber):
    """100 pulses at each bearing, announced by a context with the same setup number or a new one."""
    for step, bearing_deg in enumerate(bearings_deg):
        packer = PulsePacker(replace(capture.radar, azimuth_deg=bearing_deg), capture.cell_count, np.int16)
        packer.number = step * renumber
        yield packets_of(capture, 100 * step, 100 * step + 100, packer)


@pytest.mark.parametrize("renumber", [False, True])
def test_jitter_on_the_wire_is_tolerated_and_a_turn_is_a_fault(toy_model, renumber):
    capture = toys.capture(1500)
    bearings_deg = [128, 128.01, 127.98, 128.02, 128.01, *range(130, 150, 2)]
    with running(toy_model) as runtime:
        for packets in pointed_packets(capture, bearings_deg, renumber):
            feed(runtime, packets)
        until(lambda: "antenna is turning" in str(runtime.status()["fault"]))
    assert [(r["pulse"], r["seen"]) for r in runtime.collected.of("window")[::6]] == [
        (0, 1),
        (128, 2),
        (256, 3),
    ]


def test_an_option_lasts_for_the_models_that_have_it(toy_model):
    def options():
        return runtime._hot_swap.model.decision_options

    with running("sea", pfa=0.02) as runtime:
        runtime.swap("sea", confirm_evidence=0.6)
        runtime.swap("sea")
        assert options() == {"pfa": 0.02, "confirm_evidence": 0.6}
        runtime.swap(toy_model)
        runtime.swap("sea")
        assert options() == {"pfa": 0.02}
        with pytest.raises(ModelError, match="no option 'confirm_evidence'"):
            runtime.swap(toy_model, confirm_evidence=0.6)


def test_a_geojson_file_gets_tracks_and_not_every_detection(toy_model, tmp_path):
    with running(toy_model, sinks=[{"name": "geojson", "path": str(tmp_path / "boats.geojson")}]) as runtime:
        feed(runtime, packets_of(toys.capture(3000, target=2)))
    features = json.loads((tmp_path / "boats.geojson").read_text())["features"]
    assert [feature["properties"] for feature in features] == runtime.collected.of("track") != []
