"""SAR chips into packets, and back together from their pieces. A chip that lacks a piece is dropped."""

import math
import struct
from collections import Counter, deque
from dataclasses import dataclass, field

import numpy as np

from edgerad.core import Array, InputError
from edgerad.images.data.chips import Chip
from edgerad.shared import vita
from edgerad.shared.containers.shapes import MAX_CHIP_SIDE
from edgerad.shared.vita import CHIP_DATA, PICOSECONDS, REAL_FORMATS

MAX_CHIP_BYTES = 2**22
# Piece, pieces, rows, columns, pixel format, pixel spacing, depression.
CHIP_FIELDS = struct.Struct(">4HI2d")
PATIENCE_S = 1.0  # how long a chip waits for its missing pieces
MAX_OPEN_CHIPS = 64
MAX_OPEN_BYTES = 2 * MAX_CHIP_BYTES
MAX_PIECES = 16_384

_Key = tuple[int, int, bytes]  # a chip's seconds, picoseconds and description


@dataclass(frozen=True)
class ReceivedChip(Chip):
    """A chip with the time that its packets carried."""

    utc_s: float | None = None


@dataclass
class _OpenChip:
    opened_s: float
    pieces: dict[int, bytes] = field(default_factory=dict)
    size: int = 0


class ChipCollector:
    """Holds only the bytes that have arrived, never what a packet says is to come."""

    kind = CHIP_DATA

    def __init__(self, counts: Counter[str]) -> None:
        self._counts = counts
        self._open: dict[_Key, _OpenChip] = {}
        self._open_bytes = 0
        self._closed: deque[_Key] = deque(maxlen=MAX_OPEN_CHIPS)

    @property
    def pending(self) -> bool:
        return bool(self._open)

    def add(self, header: Array, payload: bytes, now_s: float) -> list[ReceivedChip]:
        """Take one packet, and return the chip that it completes, if any."""
        if not _is_sound(payload):
            self._counts["malformed"] += 1
            return []
        index, pieces, rows, columns, word, spacing_m, depression_deg = CHIP_FIELDS.unpack_from(payload)
        key = int(header["seconds"]), int(header["picoseconds"]), payload[2 : CHIP_FIELDS.size]
        if key in self._closed or index in self._open.setdefault(key, _OpenChip(now_s)).pieces:
            self._counts["late"] += 1
            return []
        chip = self._open[key]
        chip.pieces[index] = payload[CHIP_FIELDS.size :]
        chip.size += len(payload)
        self._open_bytes += len(payload)
        if len(chip.pieces) < pieces:
            self.expire(now_s)
            return []

        self._close(key)
        data, dtype = b"".join(chip.pieces[index] for index in range(pieces)), REAL_FORMATS[word]
        if len(data) != vita.padded(rows * columns * dtype.itemsize):
            self._counts["lost_chips"] += 1
            return []
        pixels = np.frombuffer(data, dtype, rows * columns).astype(dtype.newbyteorder("="))
        utc_s = key[0] + key[1] / PICOSECONDS
        geometry = vita.or_none(spacing_m), vita.or_none(depression_deg)
        return [ReceivedChip(pixels.reshape(rows, columns), *geometry, utc_s)]

    def expire(self, now_s: float) -> None:
        """Give up on the oldest chips, while they are overdue or too much is open."""
        for key, chip in list(self._open.items()):
            crowded = len(self._open) > MAX_OPEN_CHIPS or self._open_bytes > MAX_OPEN_BYTES
            if not crowded and now_s < chip.opened_s + PATIENCE_S:
                return
            self._close(key)
            self._counts["lost_chips"] += 1

    def _close(self, key: _Key) -> None:
        self._open_bytes -= self._open.pop(key).size
        self._closed.append(key)


def _is_sound(payload: bytes) -> bool:
    if len(payload) <= CHIP_FIELDS.size:
        return False
    index, pieces, rows, columns, word, spacing_m, depression_deg = CHIP_FIELDS.unpack_from(payload)
    return (
        index < pieces <= MAX_PIECES
        and word in REAL_FORMATS
        and max(rows, columns) <= MAX_CHIP_SIDE
        and 0 < rows * columns * REAL_FORMATS[word].itemsize <= MAX_CHIP_BYTES
        and (math.isnan(spacing_m) or 0 < spacing_m < math.inf)
        and (math.isnan(depression_deg) or abs(depression_deg) <= 90)
    )


def chip_packets(chip: Chip, utc_s: float, mtu: int = 1500, first_count: int = 0) -> list[bytes]:
    """A chip's packets. Each describes the whole chip, which its time tells from others."""
    word = vita.format_word(chip.pixels.dtype, REAL_FORMATS)
    pixels = chip.pixels.astype(REAL_FORMATS[word]).tobytes()
    if len(pixels) > MAX_CHIP_BYTES:
        raise InputError(f"a chip of {len(pixels)} bytes; the wire carries {MAX_CHIP_BYTES}, so crop it")
    size = vita.payload_bytes(mtu) - CHIP_FIELDS.size
    pieces = [pixels[start : start + size] for start in range(0, len(pixels), size)]
    geometry = vita.or_nan(chip.pixel_spacing_m), vita.or_nan(chip.depression_deg)
    about, timestamp = (len(pieces), *chip.pixels.shape, word, *geometry), vita.timestamp_of(utc_s)
    return [
        vita.packet_of(CHIP_DATA, first_count + index, 0, timestamp, CHIP_FIELDS.pack(index, *about) + piece)
        for index, piece in enumerate(pieces)
    ]
