"""The packet of edgerad's VITA 49.2 profile, which carries pulses and chips alike."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from edgerad.core import Array, InputError

MAX_DATAGRAM_BYTES = 8972  # a jumbo frame
MIN_MTU, IP_AND_UDP_BYTES = 576, 28
PICOSECONDS = 10**12
HEADER = np.dtype(
    [
        ("flags", ">u2"),  # the packet's type, and in the lowest four bits its count
        ("words", ">u2"),
        ("setup", ">u2"),  # this and the next are VITA's stream identifier
        ("first_cell", ">u2"),
        ("oui", ">u4"),
        ("packet_class", ">u4"),
        ("seconds", ">u4"),
        ("picoseconds", ">u8"),
    ]
)
OUI = 0x006A621E
# A packet's kind is its flags without the count, followed by its class.
PULSE_DATA, SIGNAL_CONTEXT = 0x18E0_0000_0000, 0x49E0_0000_0001
RADAR_CONTEXT, CHIP_DATA = 0x59E0_0000_ED01, 0x38E0_0000_ED02
_ITEM_FORMATS = {"i1": 0, "i2": 0, "i4": 0, "u1": 16, "u2": 16, "u4": 16, "f4": 14, "f8": 15}
# VITA's payload format word: link-efficient packing, the item's format, and twice its bits less one.
REAL_FORMATS = {
    1 << 31 | item << 24 | (8 * int(code[1]) - 1) * 0b1000001: np.dtype(f">{code}")
    for code, item in _ITEM_FORMATS.items()
}
COMPLEX_FORMATS = {word | 1 << 29: dtype for word, dtype in REAL_FORMATS.items()}


def kinds(headers: Array) -> Array:
    """Each packet's kind, or 0 for one of another organisation's."""
    kind = (headers["flags"].astype(np.int64) & 0xFFF0) << 32 | headers["packet_class"]
    return kind * (headers["oui"] == OUI)


def padded(byte_count: Any) -> Any:
    """A length, or an array of them, rounded up to whole words."""
    return (byte_count + 3) // 4 * 4


def format_word(dtype: DTypeLike, formats: dict[int, Any]) -> int:
    """The narrowest format of the wire that holds `dtype` exactly, or else float64."""
    by_size = sorted(formats, key=lambda word: formats[word].itemsize)
    return next(word for word in by_size if np.can_cast(dtype, formats[word]) or word == by_size[-1])


def or_none(value: float) -> float | None:
    return None if math.isnan(value) else value


def or_nan(value: float | None) -> float:
    return math.nan if value is None else value


def payload_bytes(mtu: int) -> int:
    if not MIN_MTU <= mtu <= MAX_DATAGRAM_BYTES + IP_AND_UDP_BYTES:
        raise InputError(f"an MTU of {mtu}; give {MIN_MTU} to {MAX_DATAGRAM_BYTES + IP_AND_UDP_BYTES}")
    return (mtu - IP_AND_UDP_BYTES - HEADER.itemsize) // 4 * 4


def timestamp_of(utc_s: float) -> tuple[int, int]:
    if not 0 <= utc_s < 2**32:
        raise InputError(f"the time {utc_s:.0f} is outside the wire's years, 1970 to 2105; correct it")
    return int(utc_s), int(utc_s % 1 * PICOSECONDS)


def fill_headers(
    headers: Array, kind: int, count: Any, setup: int, times: Any, words: int, first_cell: int = 0
) -> None:
    values = kind >> 32 | count % 16, words, setup, first_cell, OUI, kind & 0xFFFFFFFF, *times
    for name, value in zip(HEADER.names or (), values, strict=True):
        headers[name] = value


def packet_of(kind: int, count: int, setup: int, timestamp: tuple[int, int], payload: bytes) -> bytes:
    header, size = np.zeros(1, HEADER), padded(len(payload))
    fill_headers(header, kind, count, setup, timestamp, (HEADER.itemsize + size) // 4)
    return header.tobytes() + payload.ljust(size, b"\0")
