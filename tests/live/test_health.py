"""The state follows what was scored and delivered lately, and names the cause."""

import threading
from dataclasses import dataclass

import numpy as np
import pytest

import edgerad
import toys
from edgerad.live import PulsePacker, chip_packets
from streams import Collector, feed, packets_of, running, until


@pytest.fixture(autouse=True)
def quick_clocks(monkeypatch):
    monkeypatch.setattr("edgerad.core.live.runtime.STATUS_INTERVAL_S", 0.02)
    monkeypatch.setattr("edgerad.core.live.health.LATELY_S", 0.5)


def reaches(runtime, state):
    """The fault of the first status record with this state."""
    return until(lambda: [s for s in runtime.collected.of("status") if s["state"] == state])[0]["fault"]


def thinned(packets, share):
    draws = np.random.default_rng(0).random(len(packets))
    return [packet for packet, draw in zip(packets, draws, strict=True) if draw >= share or packet[0] == 0x59]


def test_heavy_loss_is_blindness_until_the_link_recovers(toy_model):
    capture = toys.capture(200_000)
    packer, starts = PulsePacker(capture.radar, 6, np.int16), iter(range(1024, 200_000, 128))
    with running(toy_model) as runtime:
        feed(runtime, thinned(packets_of(capture, 0, 1024, packer), 0.15))
        assert reaches(runtime, "blind").startswith(
            "nothing is scored, as packets are being lost; check the link"
        )
        assert until(lambda: runtime.collected.of("status")[-1]["lost_samples"])
        assert "ok" not in [status["state"] for status in runtime.collected.of("status")]
        assert 0.05 < max(status["loss_rate"] for status in runtime.collected.of("status")) < 0.3
        while runtime.status()["state"] != "ok" or runtime.status()["loss_rate"]:
            feed(runtime, packets_of(capture, (first := next(starts)), first + 128, packer))


def test_a_link_that_loses_nearly_everything_does_not_report_no_loss(toy_model):
    capture = toys.capture(200_000)
    packer, starts = PulsePacker(capture.radar, 6, np.int16), iter(range(256, 200_000, 1000))
    with running(toy_model) as runtime:
        feed(runtime, packets_of(capture, 0, 256, packer))
        while runtime.status()["uptime_s"] < 2 or not runtime.status()["stray"]:
            feed(runtime, thinned(packets_of(capture, (first := next(starts)), first + 1000, packer), 0.95))
        assert max(status["loss_rate"] for status in runtime.collected.of("status")[-3:]) > 0.9


@pytest.mark.parametrize(
    ("cells", "value", "state", "cause"),
    [
        (6, 0, "blind", "zero or never change"),
        (6, np.nan, "blind", "not finite"),
        (2, 0, "degraded", "33% of"),
    ],
)
def test_a_broken_receiver_is_named(toy_model, cells, value, state, cause):
    iq = toys.noise(512).astype(np.float32)
    iq[:, :cells] = value
    with running(toy_model) as runtime:
        feed(runtime, packets_of(edgerad.Capture.from_array(iq, toys.RADAR)))
        assert cause in reaches(runtime, state)


def test_a_stream_that_never_gets_a_score_is_blind(toy_model, monkeypatch):
    monkeypatch.setattr("edgerad.core.live.hot_swap.WARM_UP_S", -1.9)
    with running(toy_model) as runtime:
        feed(runtime, packets_of(toys.capture(100)))
        assert "nothing is scored" in reaches(runtime, "blind")


def test_chips_that_never_come_whole_are_loss_and_not_a_wrong_format(monkeypatch):
    monkeypatch.setattr("edgerad.images.chips.wire.PATIENCE_S", 0.01)
    chip, moments = edgerad.Chip(np.ones((64, 64), np.float32)), iter(range(10**6))
    with running("sea", silence_s=0.2) as runtime:
        until(
            lambda: (
                feed(runtime, chip_packets(chip, next(moments))[1:]) or runtime.status()["state"] == "silent"
            )
        )
        until(
            lambda: (
                feed(runtime, chip_packets(chip, next(moments))[1:]) or "lost" in runtime.status()["fault"]
            )
        )
    assert not [status for status in runtime.collected.of("status") if "format" in str(status["fault"])]


def test_a_sink_that_fails_or_blocks_degrades_the_state_until_it_works(toy_model, monkeypatch):
    monkeypatch.setattr("edgerad.core.live.sink_thread.STUCK_S", 0.5)
    free, broken, packets = threading.Event(), [True], packets_of(toys.capture(256))

    @dataclass(kw_only=True)
    class Shaky(Collector):
        def write(self, records):
            if broken and records.kind == "window":
                raise OSError("the cable is out")
            if not broken:
                free.wait()

    with running(toy_model, Shaky(), silence_s=60) as runtime:
        feed(runtime, packets[:-128])
        assert reaches(runtime, "degraded") == "sink collector: the cable is out"
        free.set(), broken.clear()
        feed(runtime, packets[-128:])
        until(lambda: runtime.status()["state"] == "ok")
        free.clear()
        until(lambda: "is blocked" in str(runtime.status()["fault"]))
        free.set()


def test_clips_that_cannot_be_written_are_a_fault_and_not_counted(toy_model, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    (folder / "mine.bin").write_bytes(bytes(1_000_000))
    with running(toy_model, clips={"folder": str(folder), "on": "detection", "quota_mb": 1}) as runtime:
        feed(runtime, packets_of(toys.capture(512, target=2)))
        assert "quota" in reaches(runtime, "degraded")
    assert runtime.status()["clips"] == 0
