"""The sender's packets, through its faults, into the real assembler on a clock that the tests set."""

from dataclasses import replace

import numpy as np
import pytest

from edgerad import Capture, Radar, Segment, Span
from edgerad.live import Assembler
from edgerad_sim.link import Link
from edgerad_sim.sender import Burst, pulse_bursts, with_faults

IQ = np.random.default_rng(0).integers(1, 100, (2000, 3, 2), np.int16)
CAPTURE = Capture.from_array(IQ, Radar(1000, start_utc_s=1e9))


def received(capture, link):
    """The samples that arrive, zero where none did, and the assembler's counts."""
    assembler, blocks = Assembler(), []
    for time_s, packets in with_faults(pulse_bursts(capture, link), link):
        data = np.frombuffer(b"".join(packet.ljust(112) for packet in packets), np.uint8).reshape(-1, 112)
        blocks += assembler.feed(data, np.array([*map(len, packets)], int), time_s)
    iq = np.zeros((capture.stop_pulse, 3, 2), np.int16)
    for block in blocks + assembler.flush():
        assert block.radar == capture.radar
        iq[block.first_pulse : block.stop_pulse] = block.iq
    return iq, assembler.counts


def test_faults_come_at_their_rates_and_time_runs_forwards():
    bursts = [Burst(number / 1000, [number.to_bytes(4)]) for number in range(20_000)]

    def numbers(**faults):
        sent = list(with_faults(bursts, Link(**faults)))
        assert np.diff([burst.time_s for burst in sent]).min() >= 0
        return np.array([int.from_bytes(packet) for burst in sent for packet in burst.packets])

    assert len(numbers(drop=0.1)) == pytest.approx(18_000, abs=150)
    assert len(numbers(repeat=0.1)) == pytest.approx(22_000, abs=150)
    shuffled = numbers(reorder=0.1)
    assert np.array_equal(np.sort(shuffled), np.arange(20_000))
    assert 0.06 < (np.diff(shuffled) < 0).mean() < 0.1
    assert np.array_equal(shuffled, numbers(reorder=0.1))


def test_repeats_and_reordering_cost_nothing():
    iq, counts = received(CAPTURE, Link(repeat=0.2, reorder=0.2))
    assert np.array_equal(iq, IQ)
    assert counts["late"] > 300


@pytest.mark.parametrize(("fault", "restarts"), [("stall_every", 0), ("restart_every", 2)])
def test_time_stays_right_across_an_outage(fault, restarts):
    iq, counts = received(CAPTURE, Link(**{fault: 0.75}, outage=0.1995))
    expected = IQ.copy()
    expected[750:950] = expected[1500:1700] = 0
    assert np.array_equal(iq, expected)
    assert counts["restarts"] == restarts


def test_a_captures_own_gaps_and_losses_are_kept():
    capture = replace(
        CAPTURE, segments=[Segment(0, 40, 100), Segment(100, 300, 100)], spans=[Span("lost", 0, 50, 2, 3)]
    )
    expected = np.concatenate([0 * IQ[:40], IQ[:100], 0 * IQ[:160], IQ[100:200]])
    expected[50:52] = 0
    assert np.array_equal(received(capture, Link())[0], expected)
