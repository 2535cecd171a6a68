"""The fields of any sender's VITA 49 packets: their layout, their context and their samples."""

import struct
from typing import NamedTuple

import numpy as np

from edgerad.core import Array
from edgerad.shared import vita

DATA, DATA_WITH_ID, CONTEXT = 0, 1, 4  # packet types
_GPS = 2  # of the kinds of whole seconds; 1 is UTC and 3 POSIX
_PICOSECONDS, _FREE_RUNNING = 2, 3  # of the kinds of fraction; 1 counts samples
_GPS_EPOCH_UTC_S = 315_964_800 - 18  # less the leap seconds since
# The words of each context field, by its indicator bit from 30 down to the last that is read.
_FIELD_WORDS = dict(zip(range(30, 14, -1), (1, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 1, 1, 2, 1, 2), strict=True))
_CARRIER, _SAMPLE_RATE, _FORMAT = 27, 21, 15
_FURTHER_INDICATORS = 0b1000_1110  # bits that each add a word of indicators before the fields
_LARGEST_TIME = 2**59  # in samples from the epoch, so that a place in bytes fits 64 bits
_EPOCH_STEP_S = 2**16
_DIFI_INDICATORS, _DIFI_FIELD_WORDS = 0x7BB98000, 20  # without the bit that tells of a change
_STAMP_WORDS = 3


class Context(NamedTuple):
    datatype: str | None = None  # None for a format that is not read
    bits: int = 16
    sample_rate_hz: float | None = None
    carrier_hz: float | None = None

    def updated(self, words: Array) -> "Context | None":
        """With the fields of a packet, which may give only those that changed. None if it is cut short."""
        # An older gr-difi sends a timestamp that its header does not declare.
        if len(words) == _STAMP_WORDS + _DIFI_FIELD_WORDS and words[_STAMP_WORDS] % 2**31 == _DIFI_INDICATORS:
            words = words[_STAMP_WORDS:]
        indicators = int(words[0]) if len(words) else 0
        at, fields = 1 + (indicators & _FURTHER_INDICATORS).bit_count(), {}
        for bit, length in _FIELD_WORDS.items():
            if indicators >> bit & 1:
                fields[bit], at = words[at : at + length].tobytes(), at + length
        if at > len(words):
            return None
        context = self
        for name, bit in ("sample_rate_hz", _SAMPLE_RATE), ("carrier_hz", _CARRIER):
            if bit in fields and (hertz := struct.unpack(">q", fields[bit])[0] / 2**20) > 0:
                context = context._replace(**{name: hertz})
        if _FORMAT in fields:
            datatype, bits = _format(int.from_bytes(fields[_FORMAT][:4]))
            context = context._replace(datatype=datatype, bits=bits)
        return context


class Batch(NamedTuple):
    """Data packets whose context is known."""

    times: Array  # in samples at the converter's rate, since the epoch
    counts: Array  # of samples
    payloads: Array


class Layout(NamedTuple):
    """Where a packet's fields begin, in words, as its first word says."""

    kind: int
    seconds_type: int
    fraction_type: int
    seconds: int
    fraction: int
    payload: int
    trailer: int

    @classmethod
    def of(cls, flags: int) -> "Layout":
        kind, seconds_type, fraction_type = flags >> 8, flags >> 2 & 3, flags & 3
        seconds = 1 + (kind != DATA) + 2 * (flags >> 7 & 1)
        fraction = seconds + bool(seconds_type)
        trailer = flags >> 6 & 1 if kind <= DATA_WITH_ID else 0
        payload = fraction + 2 * bool(fraction_type)
        return cls(kind, seconds_type, fraction_type, seconds, fraction, payload, trailer)

    @property
    def has_seconds(self) -> bool:
        return bool(self.seconds_type) and self.fraction_type != _FREE_RUNNING

    def utc_s(self, time_s: float) -> float | None:
        """The POSIX time of one of the sender's, if it has a clock."""
        return time_s + _GPS_EPOCH_UTC_S * (self.seconds_type == _GPS) if self.has_seconds else None


def epoch_of(layout: Layout, rows: Array, rate_hz: float, epoch_s: int) -> int:
    """The second from which samples are counted: `epoch_s`, unless every packet is too far from it."""
    seconds = rows[:, layout.seconds].astype(np.int64) * layout.has_seconds
    if np.abs(seconds - epoch_s).min() * rate_hz < _LARGEST_TIME / 2:
        return epoch_s
    return int(seconds[0]) // _EPOCH_STEP_S * _EPOCH_STEP_S


def batch_of(layout: Layout, rows: Array, bits: int, sample_size: int, rate_hz: float, epoch_s: int) -> Batch:
    """The sound ones of packets (packet, word). Whole seconds are multiplied exactly, as integers."""
    sizes = 4 * ((rows[:, 0] & 0xFFFF).astype(np.int64) - layout.payload - layout.trailer)
    payloads = rows.view(np.uint8)[:, 4 * layout.payload :]
    if bits % 8:
        payloads, sizes = _unpacked(payloads, bits), 2 * (8 * sizes // bits)
    seconds = rows[:, layout.seconds].astype(np.int64) * layout.has_seconds - epoch_s
    fraction = (rows[:, layout.fraction].astype(np.int64) & 2**27 - 1) << 32 | rows[:, layout.fraction + 1]
    if layout.fraction_type == _PICOSECONDS:
        fraction = np.rint(np.minimum(fraction * (rate_hz / vita.PICOSECONDS), 2**53)).astype(np.int64)
    sound = (sizes >= sample_size) & (np.abs(seconds) * rate_hz + fraction < _LARGEST_TIME)
    times = seconds * int(rate_hz) + np.rint(seconds * (rate_hz % 1)).astype(np.int64) + fraction
    return Batch(times[sound], sizes[sound] // sample_size, payloads[sound])


def _format(word: int) -> tuple[str | None, int]:
    """The datatype that samples have once they are unpacked, and their bits on the wire."""
    kind, item, bits, field_bits = word >> 29 & 3, word >> 24 & 31, (word & 63) + 1, (word >> 6 & 63) + 1
    if word >> 31 and bits in (8, 16) and (field_bits < bits or (kind == 1 and field_bits == 2 * bits)):
        field_bits = bits  # gr-difi counts I and Q as one field, and once stated 8 bits for 16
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
