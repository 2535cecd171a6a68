"""Frames come back from their packets whatever the network does, on a clock that the tests set."""

import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from edgerad import Chip, Pulses, Radar
from edgerad.images.chips.wire import chip_packets
from edgerad.pulses.vita.assembly import Assembler
from edgerad.pulses.vita.profile import PulsePacker

START_S = 1_700_000_000.25
RADAR = Radar(1000, 9.39e9, "HH", 2000, 15, 128.5, START_S)


class Run:
    """A front-end's run: its samples, and its packets as (time, datagram)."""

    def __init__(self, pulses=600, cells=8, dtype="i2", radar=RADAR, at_s=0, number=1, fresh=False):
        self.iq = np.random.default_rng(number).uniform(1, 127, (pulses, cells, 2)).astype(dtype)
        self.packer = PulsePacker(radar, cells, dtype, fresh=fresh)
        self.packer.number = number
        self.sent = []
        for pulse, packets in enumerate(self.packer.by_pulse(Pulses(self.iq, 0, radar))):
            context = self.packer.context(pulse) if pulse % 100 == 0 else []
            self.sent += [(at_s + pulse / radar.prf_hz, packet) for packet in context + packets]

    def stray(self, pulse):
        return self.packer.packets(Pulses(np.zeros_like(self.iq[:1]), pulse, RADAR))[0]


def feed(assembler, datagrams, now_s):
    data = np.full((len(datagrams), 1504), 0xEE, np.uint8)
    for row, datagram in zip(data, datagrams, strict=True):
        row[: len(datagram)] = np.frombuffer(datagram, np.uint8)
    frames = assembler.feed(data, np.array([len(datagram) for datagram in datagrams], int), now_s)
    data[:] = 0
    return frames


def receive(sent, batch_s=0.004):
    """The frames and the counts, when what arrives is fed every `batch_s`."""
    assembler, frames, sent = Assembler(), [], sorted(sent, key=lambda item: item[0])
    ticks = np.arange(0, sent[-1][0] + 2 * batch_s, batch_s)
    edges = np.searchsorted([time_s for time_s, _ in sent], ticks)
    for now_s, (first, stop) in zip(ticks[1:], pairwise(edges), strict=True):
        frames += feed(assembler, [datagram for _, datagram in sent[first:stop]], now_s)
    frames += assembler.flush()
    assert not assembler.pending
    return frames, +assembler.counts


def laid_out(blocks, shape):
    """The blocks of one stream in one array, with zero for what is lost or missing."""
    iq = np.zeros(shape, blocks[0].iq.dtype)
    assert all(a.stop_pulse <= b.first_pulse and a.radar is b.radar for a, b in pairwise(blocks))
    for block in blocks:
        iq[block.first_pulse : block.stop_pulse] = block.iq
        assert np.array_equal(
            ~block.iq.any(2), np.zeros(block.iq.shape[:2]) if block.lost is None else block.lost
        )
    return iq


def is_data(datagram):
    return datagram[0] == 0x18


def test_a_bearing_that_jitters_before_the_stream_is_believed_loses_no_pulse():
    before, after = Run(number=1), Run(radar=replace(RADAR, azimuth_deg=128.51), number=2)
    sent = [item for item in before.sent if item[0] < 0.1] + [item for item in after.sent if item[0] >= 0.1]
    frames, counts = receive(sent, batch_s=0.15)
    assert counts.keys() == {"packets"}
    assert np.array_equal(laid_out(frames, before.iq.shape), np.r_[before.iq[:100], after.iq[100:]])


@pytest.mark.parametrize("dtype", ["i1", "u1", "<i2", ">i2", "u2", "i4", "u4", "f4", "f8"])
@pytest.mark.parametrize("cells", [1, 13, 723])
def test_every_datatype_comes_back_exactly(dtype, cells):
    run = Run(40, cells, dtype)
    blocks, counts = receive(run.sent)
    assert np.array_equal(laid_out(blocks, run.iq.shape), run.iq)
    assert (blocks[0].iq.dtype, blocks[0].radar) == (run.iq.dtype.newbyteorder("="), RADAR)
    assert counts == {"packets": len(run.sent)}


def test_a_whole_pulse_comes_out_at_once_even_if_its_sender_pauses():
    run, assembler = Run(12, 400), Assembler()
    packets = [packet for _, packet in run.sent]
    assert feed(assembler, packets[:-6], 0)[-1].stop_pulse == 9
    assert feed(assembler, packets[-6:-5], 0) == assembler.flush(0.1) == []
    assert feed(assembler, packets[-5:-4], 0.1)[0].stop_pulse == 10
    assert feed(assembler, packets[-3:], 0.1) == []
    (block,) = assembler.flush(0.36)
    assert (block.first_pulse, block.lost.sum(1).tolist()) == (10, [361, 0])


def test_a_hole_holds_a_running_stream_up_for_the_hold_time():
    run, assembler = Run(60), Assembler(hold_s=0.0195)
    out_ms = {
        block.first_pulse: round(time_s * 1000)
        for time_s, packet in run.sent[:32] + run.sent[33:]
        for block in feed(assembler, [packet], time_s)
    }
    assert (out_ms[29], out_ms[31], out_ms[52]) == (29, 51, 52)


@pytest.mark.parametrize("seed", range(8))
def test_loss_repeats_and_reordering_lose_only_what_was_lost(seed):
    rng = np.random.default_rng(seed)
    run = Run(cells=[8, 800][seed % 2], radar=replace(RADAR, prf_hz=rng.uniform(500, 3000)))
    expected, sent = run.iq.copy(), []
    for time_s, packet in run.sent:
        if is_data(packet) and rng.random() < 0.05 and time_s > 0:
            first_cell = int.from_bytes(packet[6:8])
            expected[round(time_s * run.packer.setup.radar.prf_hz), first_cell : first_cell + 361] = 0
        else:
            sent += [(time_s + rng.uniform(0, 0.01) * (rng.random() < 0.2), packet)] * rng.choice(
                [1, 1, 1, 2]
            )
    blocks, counts = receive(sent, batch_s=rng.uniform(0.001, 0.008))
    assert np.array_equal(laid_out(blocks, run.iq.shape), expected)
    assert counts["lost_samples"] == (expected[: blocks[-1].stop_pulse, :, 0] == 0).sum()
    assert counts["late"] == sum(is_data(p) for _, p in sent) - len({p for _, p in sent if is_data(p)})


def test_data_waits_for_a_lost_first_context():
    run = Run()
    blocks, _ = receive(run.sent[2:])
    assert np.array_equal(laid_out(blocks, run.iq.shape), run.iq)
    assert receive([item for item in run.sent if is_data(item[1])]) == (
        [],
        {"packets": 600, "no_context": 600},
    )


def test_a_late_joiner_keeps_the_front_ends_numbers_and_counts_no_loss():
    blocks, counts = receive(Run().sent[253:])
    assert (blocks[0].first_pulse, counts["lost_samples"]) == (247, 0)


def test_a_stall_is_a_gap():
    run = Run(1500)
    blocks, counts = receive([item for item in run.sent if not 0.2495 < item[0] < 1.2495])
    run.iq[250:1250] = 0
    assert np.array_equal(laid_out(blocks, run.iq.shape), run.iq)
    assert (counts["lost_samples"], counts["restarts"]) == (8000, 0)


@pytest.mark.parametrize("pulse", [-5000, 3, 215, 260, 450, 10**6, 10**12])
def test_a_stray_timestamp_changes_nothing(pulse):
    run = Run()
    blocks, _ = receive([*run.sent, *[(0.2, run.stray(pulse))] * 20])
    assert np.array_equal(laid_out(blocks, run.iq.shape), run.iq)


@pytest.mark.parametrize("number", [1, 2])
def test_a_stray_context_changes_nothing(number):
    run, other = Run(), Run(1, 3, radar=Radar(77, start_utc_s=5), number=number)
    strays = [(time_s, packet) for time_s in (0.11, 0.12) for _, packet in other.sent]
    blocks, counts = receive(run.sent + strays)
    assert np.array_equal(laid_out(blocks, run.iq.shape), run.iq)
    assert (blocks[0].radar, counts["restarts"]) == (RADAR, 0)


def test_a_second_front_end_does_not_take_over_a_stream_that_is_running():
    run = Run(1000)
    blocks, counts = receive(run.sent + Run(700, at_s=0.1, number=2).sent)
    assert np.array_equal(laid_out(blocks, run.iq.shape), run.iq)
    assert counts["stray"] == 700


def test_a_burst_of_old_packets_at_the_end_is_not_a_new_stream():
    run = Run()
    blocks, counts = receive(run.sent + [(1.0, packet) for _, packet in run.sent[-150:]])
    assert np.array_equal(laid_out(blocks, run.iq.shape), run.iq)
    assert counts["restarts"] == 0


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("pause_s", [0, 0.4])
def test_a_restart_with_the_same_settings_is_a_gap(number, pause_s):
    first = Run()
    second = Run(radar=replace(RADAR, start_utc_s=START_S + 0.6 + pause_s), at_s=0.6 + pause_s, number=number)
    blocks, counts = receive(first.sent + second.sent)
    expected = np.concatenate([first.iq, np.zeros((round(pause_s * 1000), 8, 2)), second.iq])
    assert np.array_equal(laid_out(blocks, expected.shape), expected)
    assert counts["restarts"] == 1


@pytest.mark.parametrize(
    "change",
    [
        {"cells": 9, "number": 2, "radar": replace(RADAR, start_utc_s=START_S + 1)},
        {"cells": 9, "number": 1, "radar": replace(RADAR, start_utc_s=START_S + 1)},
        {"number": 2, "radar": replace(RADAR, start_utc_s=START_S + 1), "fresh": True},
        {"number": 2, "radar": replace(RADAR, start_utc_s=START_S + 3600)},
        {"number": 1, "radar": replace(RADAR, start_utc_s=0)},
        {"number": 2},
        {"number": 1, "pulses": 500},
    ],
)
def test_other_settings_or_another_clock_start_a_new_stream(change):
    first, second = Run(), Run(at_s=1, **change)
    blocks, _ = receive(first.sent + second.sent)
    later = [block for block in blocks if block.radar is not blocks[0].radar]
    assert np.array_equal(laid_out(blocks[: -len(later)], first.iq.shape), first.iq)
    assert np.array_equal(laid_out(later, second.iq.shape), second.iq)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_chips_come_back_once_and_whole_or_not_at_all(dtype):
    rng = np.random.default_rng(0)
    chips = [Chip(rng.uniform(0, 255, (55, 53 + n)).astype(dtype), 0.2, None) for n in range(3)]
    packets = [chip_packets(chip, START_S + n) for n, chip in enumerate(chips)]
    del packets[1][1]
    sent = [(0.1 * n + rng.uniform(0, 0.05), packet) for n in range(3) for packet in packets[n] * 2]
    frames, counts = receive(sent)
    assert [(f.utc_s, f.pixel_spacing_m, f.depression_deg) for f in frames] == [
        (START_S + n, 0.2, None) for n in (0, 2)
    ]
    assert all(
        np.array_equal(frame.pixels, chip.pixels) for frame, chip in zip(frames, chips[::2], strict=True)
    )
    assert counts["lost_chips"] == 1


def test_malformed_and_unknown_packets_are_counted():
    run = Run()
    data, context = run.sent[5][1], run.sent[1][1]
    malformed = [
        b"",
        data[:27],
        data[:-4],
        data + b"\0",
        data[:20] + b"\xff" * 8 + data[28:],
        context[:-1] + b"?",
    ]
    malformed.append(data[:6] + b"\0\3" + data[8:])
    unknown = [b"\x68" + data[1:], data[:8] + b"\0\1\2\3" + data[12:]]
    blocks, counts = receive(run.sent + [(0.1, packet) for packet in malformed + unknown])
    assert np.array_equal(laid_out(blocks, run.iq.shape), run.iq)
    assert (counts["malformed"], counts["unknown"]) == (len(malformed), len(unknown))


@pytest.mark.parametrize("seed", range(4))
def test_damaged_packets_neither_derail_the_stream_nor_take_much_memory(seed):
    rng, run = np.random.default_rng(seed), Run(cells=[8, 800][seed % 2])
    chip = chip_packets(Chip(np.ones((40, 40), np.float32)), 0)
    damaged = []
    for time_s, packet in run.sent[20:] + [(rng.uniform(0, 0.6), packet) for packet in chip * 50]:
        changed = bytearray(packet)
        changed[rng.integers(min(len(packet), 56))] = rng.integers(256)
        damaged.append((time_s, bytes(changed)))
    tracemalloc.start()
    frames, _ = receive(damaged + run.sent)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    iq = laid_out([frame for frame in frames if isinstance(frame, Pulses)], (620, *run.iq.shape[1:]))
    # UDP's checksum, not this profile, guards the samples: a damaged copy may stand in for a true packet.
    assert iq[:600].any(2).all()
    assert (iq[:600] == run.iq).mean() > 0.97
    assert peak < 10e6


@pytest.mark.parametrize("step_s", [0.5, 2, 3600, 3600.0005])
def test_a_stream_goes_on_after_its_clock_steps_back(step_s):
    before, after = (
        Run(),
        Run(radar=replace(RADAR, start_utc_s=START_S + 0.6 - step_s), at_s=0.6, pulses=1500),
    )
    context = before.packer.context()
    blocks, counts = receive(before.sent + [(t, p if p[0] == 0x18 else context[1]) for t, p in after.sent])
    assert np.array_equal(blocks[-1].iq[-1], after.iq[-1])
    last_s = blocks[-1].radar.start_utc_s + blocks[-1].stop_pulse / 1000
    assert last_s == pytest.approx(START_S + 2.1 - step_s, abs=1e-3)
    assert sum(len(block.iq) for block in blocks) == 2100 - counts["late"] >= 2050
