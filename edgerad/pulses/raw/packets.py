"""Datagrams of raw samples back into a stream of bytes, whatever the network did to them."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from edgerad.core import Array, Frame
from edgerad.pulses.data.samples import Samples, SampleStream, sample_bytes
from edgerad.pulses.raw.preprocessor import Preprocessor
from edgerad.pulses.vita.backlog import Backlog
from edgerad.pulses.vita.sequencing import HOLD_S, Held, Sequencer

LEAST_RESTART_S = 0.5  # a shorter gap in the timestamps is never taken for a restart


class SamplePackets(NamedTuple):
    """Packets that arrived together from one sender, as its protocol places them."""

    sender: object  # equal for all that may belong to one stream
    stream: SampleStream  # its start time is that of offset 0
    offsets: Array  # in bytes
    sizes: Array
    payloads: Array  # (packet, byte); what lies past a packet's size is arbitrary

    def only(self, chosen: Array) -> Self:
        return self._replace(
            offsets=self.offsets[chosen], sizes=self.sizes[chosen], payloads=self.payloads[chosen]
        )


class SampleAssembler(ABC):
    """Follows one stream at a time. A protocol needs only `parse`, which must not raise."""

    hold_s = HOLD_S
    counts_from_start = True  # offset 0 begins a pulse; if not, the first packet that is heard does
    slack_samples = 0  # how far offsets that come from timestamps may be off

    def __init__(self, radar: Preprocessor) -> None:
        self.radar = radar
        self.counts = Counter(packets=0, malformed=0, late=0, stray=0, lost_samples=0, restarts=0)
        self._stream: _Stream | None = None
        self._backlog = Backlog[SamplePackets](self.hold_s)

    @abstractmethod
    def parse(self, data: Array, sizes: Array, now_s: float) -> list[SamplePackets]:
        """The samples in datagrams, one to a row of uint8 `data`. It counts those that it drops."""

    @property
    def pending(self) -> bool:
        return bool(self._backlog) or bool(self._stream and self._stream.sequencer.pending)

    def feed(self, data: Array, sizes: Array, now_s: float) -> list[Frame]:
        self.counts["packets"] += len(sizes)
        self.take(self.parse(data[: len(sizes)], sizes, now_s), now_s)
        return self.flush(now_s)

    def take(self, batches: list[SamplePackets], now_s: float) -> None:
        for packets in batches:
            rest = ~self._stream.add(packets, now_s) if self._stream else np.ones(len(packets.sizes), bool)
            if rest.any():
                others = packets.only(rest)
                self._backlog.add(others, others.payloads.nbytes, now_s, self._heard_s)

    def flush(self, now_s: float = math.inf) -> list[Frame]:
        """The samples that have waited long enough by `now_s`; by default, all that can be had."""
        frames: list[Frame] = []
        if self._backlog.may_take_over(now_s, self._heard_s):
            frames += self._try_takeover(now_s)
        for packets in self._backlog.trim(now_s, self._heard_s):
            is_own = self._stream and packets.sender == self._stream.sender
            self.counts["late" if is_own else "stray"] += len(packets.sizes)
        if self._stream:
            frames += self._stream.release(now_s, self.hold_s)
        return frames

    @property
    def _heard_s(self) -> float:
        return self._stream.sequencer.heard_s if self._stream else -math.inf

    def _try_takeover(self, now_s: float) -> list[Samples]:
        """Follow the newest sender in the backlog, if it has outlasted the stream and is believable."""
        old, (arrived_s, newest) = self._stream, self._backlog.newest
        is_own = old and newest.sender == old.sender
        if arrived_s <= self._heard_s or (is_own and not self._backlog.has_lasted(self._heard_s)):
            return []
        self._backlog.note_try(now_s)
        new = _Stream(newest, self)
        taken = [new.add(packets, when_s) for when_s, packets in self._backlog]
        if math.isinf(new.sequencer.heard_s):
            return []
        last = old.release(math.inf, 0) if old else []
        self.counts.update(restarts=bool(old), stray=sum(int(np.count_nonzero(~used)) for used in taken))
        self._stream = new
        self._backlog.clear()
        return last


class _Stream:
    def __init__(self, example: SamplePackets, assembler: SampleAssembler) -> None:
        self.sender, self._about, self._counts = example.sender, replace(example.stream), assembler.counts
        radar, step = assembler.radar, int(example.sizes.max())
        self._sample_bytes = sample_bytes(example.stream.datatype or radar.datatype)
        per_pulse = radar.samples_per_pulse * radar.receivers * radar.turns
        self._bytes_per_s = radar.radar().pulses_per_s * per_pulse * self._sample_bytes
        burst_bytes = per_pulse * self._sample_bytes * (radar.burst_pulses or 1)
        self._pattern_bytes = 0 if radar.is_continuous else burst_bytes
        self._slack = min(assembler.slack_samples * self._sample_bytes, step // 4)
        self.sequencer = Sequencer(step, self._bytes_per_s / step, whole=False, slack=self._slack)
        self.sequencer.counts = assembler.counts
        self.sequencer.next = 0 if assembler.counts_from_start else -(2**62)
        self._counts_from_start, self._has_begun = assembler.counts_from_start, False
        self._place = self._offset = 0  # where the last packet ended: by the protocol, and as given out
        self._start_utc_s, self._step = example.stream.start_utc_s, step
        self._odd_packets = 0  # of another size than `step`, as a stream's last one may be

    def add(self, packets: SamplePackets, now_s: float) -> Array:
        """Take the packets that are this stream's and still to come, and return which those are."""
        taken = self.sequencer.is_to_come(packets.offsets) & (packets.sender == self.sender)
        if taken.any():
            own = packets.only(taken)
            self.sequencer.add(own.offsets, own.offsets + own.sizes, own.payloads, now_s)
        return taken

    def release(self, now_s: float, hold_s: float) -> list[Samples]:
        if (going := self.sequencer.release(now_s, hold_s)) is None:
            return []
        if not self._has_begun:
            going = self._begin(going)
        # A packet that overlaps one before it belongs nowhere.
        gaps = going.first - np.maximum.accumulate(np.append(self._place, going.stop[:-1]))
        if (overlaps := gaps < -self._slack).any():
            self._counts["stray"] += int(overlaps.sum())
            going = going.only(~overlaps)
            gaps = going.first - np.append(self._place, going.stop[:-1])[: len(going.first)]
        gaps[gaps <= self._slack] = 0
        sizes, blocks = going.stop - going.first, []
        for start, stop in pairwise(sorted({0, *np.flatnonzero(gaps).tolist(), len(gaps)})):
            rows, own = going.payload[start:stop], sizes[start:stop]
            is_even, gap = (own == own[0]).all(), int(gaps[start])
            if self._is_restart(gap):
                self._counts["restarts"] += 1
                self._start_at(int(going.first[start]))
                gap = self._odd_packets = 0
            self._counts["lost_samples"] += gap // self._sample_bytes
            self._odd_packets += int(np.count_nonzero(own != self._step))
            data = rows[:, : own[0]].ravel() if is_even else rows[np.arange(rows.shape[1]) < own[:, None]]
            blocks.append(Samples(data, self._offset + gap, self._about))
            self._place, self._offset = int(going.stop[stop - 1]), blocks[-1].stop
        return blocks

    def _begin(self, going: Held) -> Held:
        """Start with the first packet that lies near a believed one."""
        early = going.first < going.first[going.believed.argmax()] - 2**16
        self._counts["stray"] += int(early.sum())
        going = going.only(~early)
        self._has_begun = True
        self._start_at(int(going.first[0]))
        return going

    def _is_restart(self, gap: int) -> bool:
        """A link loses whole packets, and a radio overruns for a moment. Any other gap is a new start."""
        if self._counts_from_start or self._pattern_bytes or self._odd_packets > 1:
            return False
        is_whole_packets = (gap + self._slack) % self._step <= 2 * self._slack
        return gap > LEAST_RESTART_S * self._bytes_per_s and not is_whole_packets

    def _start_at(self, place: int) -> None:
        """Offset 0 begins a pulse and a burst. In a stream of every sample, `place` becomes offset 0."""
        self._place = self._offset = place
        if self._counts_from_start:
            return
        self._offset = place % self._pattern_bytes if self._pattern_bytes else 0
        start_utc_s = self._start_utc_s
        if start_utc_s is not None:
            start_utc_s += (place - self._offset) / self._bytes_per_s
        self._about = replace(self._about, start_utc_s=start_utc_s)
