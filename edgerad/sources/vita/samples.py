"""Plain VITA 49 streams of raw samples, as DIFI and software radios send them. See docs/wire.md."""

import math
import struct
from collections import deque
from typing import Any, NamedTuple, TypeVar

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.frames import Frame, Refusal
from edgerad.data.samples import SampleStream, sample_bytes
from edgerad.roles.preprocessor import Preprocessor
from edgerad.sources.backlog import BACKLOG_S
from edgerad.sources.raw.packets import SampleAssembler, SamplePackets
from edgerad.sources.sequencing import MAX_HELD_BYTES
from edgerad.sources.vita import profile
from edgerad.sources.vita.gating import Gate

Value = TypeVar("Value")

_DATA, _DATA_WITH_ID, _CONTEXT = 0, 1, 4  # packet types
_UTC, _GPS, _POSIX = 1, 2, 3  # whole seconds
_SAMPLE_COUNT, _PICOSECONDS, _FREE_RUNNING = 1, 2, 3  # their fractions
_GPS_EPOCH_UTC_S = 315_964_800 - 18  # less the leap seconds since
# The words of each context field, by its indicator bit from 30 down to the last that is read.
_FIELD_WORDS = dict(zip(range(30, 14, -1), (1, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 1, 1, 2, 1, 2), strict=True))
_CARRIER, _SAMPLE_RATE, _FORMAT = 27, 21, 15
_FURTHER_INDICATORS = 0b1000_1110
_MOST_SENDERS = 16
_LARGEST_TIME = 2**59
_MOST_LEARNING_BATCHES, _MOST_MISFITS = 1024, 64
_NO_TIME = "its packets have no fractional timestamp to place them by; turn timestamps on in the sender"
_NO_FORMAT = "its samples are in a format that is not read; send signed integers of 4 to 16 bits, or float32"
_OUT_OF_STEP = "its timestamps do not follow the described pulses; correct prf_hz or burst_period_s"
_CELLS = "it sends range cells in edgerad's profile, not raw samples; leave out --radar"


class _Context(NamedTuple):
    datatype: str | None = None  # None for a format that is not read
    bits: int = 16
    sample_rate_hz: float | None = None
    carrier_hz: float | None = None


class _Batch(NamedTuple):
    """Data packets whose context is known."""

    times: Array  # in samples at the converter's rate, since the sender's second 0
    counts: Array  # of samples
    payloads: Array


class _Layout(NamedTuple):
    """Where a packet's fields begin, in words, as its first word says."""

    kind: int
    seconds_type: int
    fraction_type: int
    seconds: int
    fraction: int
    payload: int
    trailer: int

    @classmethod
    def of(cls, flags: int) -> "_Layout":
        kind, seconds_type, fraction_type = flags >> 8, flags >> 2 & 3, flags & 3
        seconds = 1 + (kind != _DATA) + 2 * (flags >> 7 & 1)
        fraction = seconds + bool(seconds_type)
        trailer = flags >> 6 & 1 if kind <= _DATA_WITH_ID else 0
        return cls(
            kind, seconds_type, fraction_type, seconds, fraction, fraction + 2 * bool(fraction_type), trailer
        )


class VitaSamples(SampleAssembler):
    """Packets are placed by their timestamps, since four bits cannot count losses."""

    counts_from_start, slack_samples = False, 2

    def __init__(self, radar: Preprocessor) -> None:
        super().__init__(radar)
        self._contexts: dict[int, _Context] = {}
        self._gates: dict[object, Gate | list[_Batch]] = {}  # each sender's, or what it will be learnt from
        self._waiting: deque[tuple[float, _Layout, int, Array]] = deque()  # for their context
        self._misfits = 0
        self._refusal: str | None = None

    @property
    def pending(self) -> bool:
        return super().pending or bool(self._waiting)

    def parse(self, data: Array, sizes: Array, now_s: float) -> list[SamplePackets]:
        words = data[:, : (max(int(sizes.max()), 28) + 3) // 4 * 4].view(">u4")
        first = words[:, 0].astype(np.int64)
        sound = (sizes >= 8) & (sizes < data.shape[1]) & (sizes == 4 * (first & 0xFFFF))
        self.counts["malformed"] += len(sizes) - int(np.count_nonzero(sound))
        groups = first >> 20 << 32 | np.where(first >> 28 == _DATA, 0, words[:, 1])
        for group in np.unique(groups[sound])[::-1].tolist():  # context comes first
            layout, stream_id = _Layout.of(group >> 32), group & 0xFFFFFFFF
            rows = words[sound & (groups == group)]
            if layout.kind <= _DATA_WITH_ID:
                self._waiting.append((now_s, layout, stream_id, rows))
            elif layout.kind == _CONTEXT:
                self._take_context(stream_id, rows[-1, layout.payload : rows[-1, 0] & 0xFFFF])
            else:
                self.counts["unknown"] += len(rows)
                if (int(rows[0, 0]) >> 16 & 0xFFF0) << 32 | int(rows[0, 3]) == profile.RADAR_CONTEXT:
                    self._refusal = _CELLS
        return []

    def flush(self, now_s: float = math.inf) -> list[Frame]:
        """A sender that gives no context in time is taken to send the description's type, big-endian."""
        waiting = self._waiting
        while waiting:
            arrived_s, layout, stream_id, rows = waiting[0]
            if stream_id not in self._contexts:
                if now_s < arrived_s + BACKLOG_S and sum(each[3].nbytes for each in waiting) < MAX_HELD_BYTES:
                    if not any(each[2] in self._contexts for each in waiting):
                        break
                    self.counts["no_context"] += len(waiting.popleft()[3])
                    continue
                datatype = (self.radar.datatype or "ci16_be").replace("_le", "_be")
                _remember(self._contexts, stream_id, _Context(datatype, 0))
            waiting.popleft()
            self.take(self._placed(layout, stream_id, rows), arrived_s if math.isinf(now_s) else now_s)
        refusal, self._refusal = self._refusal, None
        frames = super().flush(now_s)
        return [Refusal(refusal)] if refusal and (refusal in (_CELLS, _OUT_OF_STEP) or not frames) else frames

    def _take_context(self, stream_id: int, words: Array) -> None:
        """A packet may give only the fields that have changed."""
        indicators = int(words[0]) if len(words) else 0
        at, fields = 1 + (indicators & _FURTHER_INDICATORS).bit_count(), {}
        for bit, length in _FIELD_WORDS.items():
            if indicators >> bit & 1:
                fields[bit], at = words[at : at + length].tobytes(), at + length
        if at > len(words):
            self.counts["malformed"] += 1
            return
        context = self._contexts.get(stream_id, _Context("ci16_be"))
        for name, bit in ("sample_rate_hz", _SAMPLE_RATE), ("carrier_hz", _CARRIER):
            if bit in fields and (hertz := struct.unpack(">q", fields[bit])[0] / 2**20) > 0:
                context = context._replace(**{name: hertz})
        if _FORMAT in fields:
            datatype, bits = _format(int.from_bytes(fields[_FORMAT][:4]))
            context = context._replace(datatype=datatype, bits=bits)
        _remember(self._contexts, stream_id, context)

    def _placed(self, layout: _Layout, stream_id: int, rows: Array) -> list[SamplePackets]:
        context = self._contexts[stream_id]
        if not (layout.fraction_type and context.datatype):
            self._refusal = _NO_TIME if context.datatype else _NO_FORMAT
            return []
        rate_hz = context.sample_rate_hz or self.radar.sample_rate_hz
        size = sample_bytes(context.datatype) * self.radar.receivers
        batches = [_batch(layout, rows, context.bits, size, rate_hz)]
        self.counts["malformed"] += len(rows) - len(batches[0].times)
        if not len(batches[0].times):
            return []
        sender = stream_id, layout, context
        if isinstance(gate := self._gates.get(sender, []), list):
            batches = [*gate[-_MOST_LEARNING_BATCHES:], *batches]
            times, counts = (np.concatenate([batch[column] for batch in batches]) for column in (0, 1))
            learnt = Gate.learnt(self.radar, times, counts)
            _remember(self._gates, sender, batches if learnt is None else learnt)
            if learnt is None:
                return []
            gate = learnt
        has_time = layout.seconds_type and layout.fraction_type != _FREE_RUNNING
        start_utc_s = gate.origin / rate_hz + _GPS_EPOCH_UTC_S * (layout.seconds_type == _GPS)
        stream = SampleStream(
            context.datatype, context.sample_rate_hz, context.carrier_hz, start_utc_s if has_time else None
        )
        placed = []
        for times, counts, payloads in batches:
            places, fits = gate.stored(times, counts)
            self.counts["stray"] += len(fits) - int(np.count_nonzero(fits))
            self._misfits = 0 if fits.all() else self._misfits + len(fits)
            packets = SamplePackets((sender, gate.origin), stream, places * size, counts * size, payloads)
            placed += [packets.only(fits)] if fits.any() else []
        if self._misfits > _MOST_MISFITS:  # the radar began again, or its description is wrong
            self._gates[sender], self._misfits, self._refusal = [], 0, _OUT_OF_STEP
        return placed


def _batch(layout: _Layout, rows: Array, bits: int, sample_size: int, rate_hz: float) -> _Batch:
    """The sound ones of packets (packet, word). Whole seconds are multiplied exactly, as integers."""
    sizes = 4 * ((rows[:, 0] & 0xFFFF).astype(np.int64) - layout.payload - layout.trailer)
    payloads = rows.view(np.uint8)[:, 4 * layout.payload :]
    if bits % 8:
        payloads, sizes = _unpacked(payloads, bits), 2 * (8 * sizes // bits)
    has_seconds = bool(layout.seconds_type) and layout.fraction_type != _FREE_RUNNING
    seconds = rows[:, layout.seconds].astype(np.int64) * has_seconds
    fraction = (rows[:, layout.fraction].astype(np.int64) & 2**27 - 1) << 32 | rows[:, layout.fraction + 1]
    if layout.fraction_type == _PICOSECONDS:
        fraction = np.rint(np.minimum(fraction * (rate_hz / profile.PICOSECONDS), 2**53)).astype(np.int64)
    sound = (sizes >= sample_size) & (seconds * rate_hz + fraction < _LARGEST_TIME)
    times = seconds * int(rate_hz) + np.rint(seconds * (rate_hz % 1)).astype(np.int64) + fraction
    return _Batch(times[sound], sizes[sound] // sample_size, payloads[sound])


def _format(word: int) -> tuple[str | None, int]:
    """The datatype that samples have once they are unpacked, and their bits on the wire."""
    kind, item, bits, field_bits = word >> 29 & 3, word >> 24 & 31, (word & 63) + 1, (word >> 6 & 63) + 1
    name = {(0, 8): "i8", (0, 32): "i32_be", (14, 32): "f32_be"}.get((item, field_bits))
    if item == 0 and (field_bits == 16 or (4 <= bits == field_bits < 16 and word >> 31)):
        name = name or "i16_be"
    return (f"{'rc'[kind]}{name}" if name and kind < 2 else None), field_bits


def _unpacked(payloads: Array, bits: int) -> Array:
    """Integers that are packed end to end, as the high bits of big-endian int16."""
    starts = np.arange(8 * payloads.shape[1] // bits) * bits
    padded = np.pad(payloads, ((0, 0), (0, 2))).astype(np.uint32)
    three = padded[:, starts // 8] << 16 | padded[:, starts // 8 + 1] << 8 | padded[:, starts // 8 + 2]
    values = (three << (starts % 8).astype(np.uint32)) >> 8 & (0xFFFF << 16 - bits & 0xFFFF)
    return np.ascontiguousarray(values, ">u2").view(np.uint8)


def _remember(table: dict[Any, Value], key: object, value: Value) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > _MOST_SENDERS:
        del table[next(iter(table))]
