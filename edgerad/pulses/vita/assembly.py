"""Batches of datagrams back into frames, whatever the network did to them. See docs/reference/wire.md."""

import math
from collections import Counter

import numpy as np

from edgerad.core import Array, Frame, InputError, Refusal, plugins
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.data.samples import RAW_REMEDY
from edgerad.pulses.vita import plain, profile
from edgerad.pulses.vita.backlog import TAKEOVER_S, Backlog, remember
from edgerad.pulses.vita.pulses import Packets, PulseStream
from edgerad.pulses.vita.sequencing import HOLD_S
from edgerad.shared import vita

_PACKET_COUNTS = ("packets", "malformed", "unknown", "late", "stray", "no_context")
COUNTS = (*_PACKET_COUNTS, "lost_samples", "lost_chips", "restarts")
CLOCK_SLACK_S = 5.0  # how far a restarted front-end's clock may run ahead and still be joined on
_PLAIN = f"its packets are plain VITA 49, without edgerad's radar context; {RAW_REMEDY}"


class Assembler:
    """Follows one stream of pulses at a time, and the packets of other tasks, such as chips.

    No packet can make it raise. Blocks of one stream come in order. A block whose radar differs in more
    than its bearing begins a new stream, which has its own pulse numbers.
    """

    def __init__(self, hold_s: float = HOLD_S) -> None:
        self.hold_s = hold_s
        self.counts = Counter(dict.fromkeys(COUNTS, 0))
        collectors = (task.part("packets") for task in plugins().tasks() if "packets" in task.parts)
        self._collectors = {collector.kind: collector(self.counts) for collector in collectors}
        self._stream: PulseStream | None = None
        self._setups: dict[int, profile.Setup] = {}
        self._change_announced: tuple[profile.Setup, tuple[int, int]] | None = None
        self._backlog = Backlog[Packets](hold_s)
        self._has_signal_context = self._has_profile = False
        self._unused = 0  # packets that were unknown or lacked context, at the last look

    @property
    def pending(self) -> bool:
        """Whether anything is waiting, so that `flush` should be called if nothing more arrives."""
        return (
            bool(self._backlog)
            or any(collector.pending for collector in self._collectors.values())
            or bool(self._stream and self._stream.sequencer.pending)
        )

    def feed(self, data: Array, sizes: Array, now_s: float) -> list[Frame]:
        """Take datagrams, one to a row of uint8 `data`, and return the frames that are ready.

        `now_s` is any monotonic clock. Nothing keeps a reference to `data`.
        """
        start = vita.HEADER.itemsize
        headers = data[: len(sizes), :start].copy().view(vita.HEADER)[:, 0]
        sound = (sizes >= start) & (sizes <= data.shape[1]) & (sizes == 4 * headers["words"].astype(int))
        sound &= headers["picoseconds"] < vita.PICOSECONDS
        kinds = vita.kinds(headers)
        is_data = sound & (kinds == vita.PULSE_DATA)
        self.counts["packets"] += len(sizes)
        self.counts["malformed"] += len(sizes) - int(np.count_nonzero(sound))

        frames: list[Frame] = []
        for row in (sound ^ is_data).nonzero()[0].tolist():
            kind = kinds.item(row)
            self._has_profile |= kind in (vita.RADAR_CONTEXT, *self._collectors)
            self._has_signal_context |= data.item(row, 0) >> 4 == plain.CONTEXT
            if collector := self._collectors.get(kind):
                frames += collector.add(headers[row], data[row, start : sizes[row]].tobytes(), now_s)
            elif kind == vita.RADAR_CONTEXT:
                frames += self._take_context(headers[row], data[row, start : sizes[row]].tobytes())
            elif kind != vita.SIGNAL_CONTEXT:
                self.counts["unknown"] += 1
        if is_data.any():
            payloads = data[: len(sizes), start : sizes[is_data].max()]
            self._take_data(Packets(headers, payloads, now_s), is_data)
        return frames + self.flush(now_s)

    def flush(self, now_s: float = math.inf) -> list[Frame]:
        """The frames that have waited long enough by `now_s`; by default, all that can be had."""
        for collector in self._collectors.values():
            collector.expire(now_s)
        frames: list[Frame] = []
        if self._backlog.may_take_over(now_s, self._heard_s):
            frames += self._try_takeover(now_s)
        for packets in self._backlog.trim(now_s, self._heard_s):
            self._count_dropped(packets.headers)
        if self._is_plain():
            frames.append(Refusal(_PLAIN))
        if self._stream:
            frames += self._stream.release(now_s, self.hold_s)
        return frames

    @property
    def _heard_s(self) -> float:
        return self._stream.heard_s if self._stream else -math.inf

    def _is_plain(self) -> bool:
        """Whether packets were just dropped from a sender that gives context but nothing of edgerad's."""
        before, self._unused = self._unused, self.counts["no_context"] + self.counts["unknown"]
        return self._has_signal_context and not self._has_profile and self._unused > before

    def _take_context(self, header: Array, payload: bytes) -> list[Pulses]:
        try:
            setup = profile.Setup.from_bytes(payload)
        except InputError:
            self.counts["malformed"] += 1
            return []
        number = int(header["setup"])
        remember(self._setups, number, setup)
        if self._stream:
            self._stream.turn_to(number, setup)
        if not self._stream or not self._stream.numbers[number]:
            return []

        # A front-end that changes its settings but not its setup number is believed the second time.
        sent = int(header["seconds"]), int(header["picoseconds"])
        before = self._change_announced
        self._change_announced = None if setup == self._stream.setup else (setup, sent)
        if before and self._change_announced and before[0] == setup and before[1] != sent:
            self._stream.numbers[:] = False
            return self._stream.release(math.inf, 0)
        return []

    def _take_data(self, packets: Packets, is_data: Array) -> None:
        if self._stream:
            is_data = is_data & ~self._stream.add(packets, is_data)
        if is_data.any():
            rest = packets.only(is_data)
            self._backlog.add(rest, rest.headers.nbytes + rest.payloads.nbytes, rest.arrived_s, self._heard_s)

    def _try_takeover(self, now_s: float) -> list[Pulses]:
        """Follow whichever stream in the backlog has a context and believable pulses."""
        old, lasting = self._stream, self._backlog.has_lasted(self._heard_s)
        waiting = np.concatenate([packets.headers for _, packets in self._backlog])
        heard = np.unique(waiting["setup"])
        for number, setup in reversed(self._setups.items()):
            if number not in heard or (old and old.numbers[number] and setup == old.setup and not lasting):
                continue
            self._backlog.note_try(now_s)
            new = PulseStream(number, setup, waiting)
            for other, earlier in self._setups.items():  # the antenna may have jittered while they waited
                new.numbers[other] = other in heard and earlier.pointed_at(setup.radar.azimuth_deg) == setup
            taken = [new.add(packets, True) for _, packets in self._backlog]
            if new.heard_s > self._heard_s - TAKEOVER_S:
                return self._switch_to(new, taken)
        return []

    def _switch_to(self, new: PulseStream, taken: list[Array]) -> list[Pulses]:
        old, last = self._stream, []
        if old:
            last = old.release(math.inf, 0)
            new.follow(old, CLOCK_SLACK_S)
            self.counts["restarts"] += 1
        for (_, packets), used in zip(self._backlog, taken, strict=True):
            self._count_dropped(packets.headers[~used])
        self._backlog.clear()
        self._stream, self._change_announced = new, None
        new.sequencer.counts = self.counts
        return last

    def _count_dropped(self, headers: Array) -> None:
        stream = self._stream
        own = int(np.count_nonzero(stream.numbers[headers["setup"]])) if stream else 0
        late = int(np.count_nonzero(stream.fits(headers))) if stream else 0
        known = max(int(np.isin(headers["setup"], list(self._setups)).sum()), own)
        self.counts.update(
            late=late, malformed=own - late, stray=known - own, no_context=len(headers) - known
        )
