"""edgerad's VITA 49.2 profile: the packet layouts, and frames into packets. See docs/reference/wire.md."""

import secrets
import struct
import time
import zlib
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from edgerad.core import Array, InputError
from edgerad.pulses.data.pulses import MAX_CELLS, Pulses
from edgerad.shared import vita
from edgerad.shared.radar import SPEED_OF_LIGHT_M_S, Radar

MAX_PARTS = 512  # packets for one pulse
MAX_PRF_HZ = 1e6


# Version, flags, sample format, cells, cells in a packet, pulse 0's seconds and picoseconds, PRF,
# carrier, range start, range step, azimuth, polarisation. A CRC-32 follows.
RADAR_FIELDS = struct.Struct(">HHIHHIQ5d4s")
VERSION, FRESH_FLAG = 1, 1
# Indicator, reference point, bandwidth, IF, RF, IF offset, level, gain, sample rate, timestamp
# adjustment, calibration time, state, sample format.
SIGNAL_FIELDS = struct.Struct(">II4qIIqqIII4x")


@dataclass(frozen=True)
class Setup:
    """All that a radar context packet says of a stream of pulses."""

    radar: Radar  # without its start time, which `origin` holds exactly
    origin: tuple[int, int]  # POSIX seconds and picoseconds of pulse 0
    sample_format: int
    cell_count: int
    cells_per_packet: int
    fresh: bool  # never to be joined to the stream before it

    def __post_init__(self) -> None:
        if self.radar.prf_hz > MAX_PRF_HZ or self.sample_format not in vita.COMPLEX_FORMATS:
            raise InputError(f"the wire carries complex samples at a PRF of up to {MAX_PRF_HZ:.0f} Hz")
        if not 0 < self.cells_per_packet <= self.cell_count <= MAX_CELLS or self.parts > MAX_PARTS:
            raise InputError(f"the wire carries 1 to {MAX_CELLS} cells, in {MAX_PARTS} packets at most")
        datagram_bytes = vita.HEADER.itemsize + self.part_bytes
        if self.origin[1] >= vita.PICOSECONDS or datagram_bytes > vita.MAX_DATAGRAM_BYTES:
            raise InputError("the time of pulse 0 or the packets' size is out of range")

    @property
    def dtype(self) -> np.dtype[Any]:
        return vita.COMPLEX_FORMATS[self.sample_format]

    @property
    def parts(self) -> int:
        return -(-self.cell_count // self.cells_per_packet)

    @property
    def part_bytes(self) -> int:
        return self.cells_per_packet * 2 * self.dtype.itemsize

    def pointed_at(self, azimuth_deg: float | None) -> Self:
        return replace(self, radar=replace(self.radar, azimuth_deg=azimuth_deg))

    def packet_words(self, first_cells: Array) -> Array:
        """The length of the data packets that start at these cells."""
        cells = np.minimum(self.cell_count - first_cells, self.cells_per_packet)
        return (vita.HEADER.itemsize + vita.padded(cells * 2 * self.dtype.itemsize)) // 4

    def pulses_at(self, seconds: Any, picoseconds: Any) -> Array:
        """The pulse nearest each timestamp."""
        whole_s = np.asarray(seconds, np.int64) - self.origin[0]
        part_s = (np.asarray(picoseconds, np.int64) - self.origin[1]) / vita.PICOSECONDS
        return np.rint((whole_s + part_s) * self.radar.prf_hz).astype(np.int64)

    def to_bytes(self) -> bytes:
        radar = self.radar
        known = radar.prf_hz, radar.carrier_hz, radar.range_start_m, radar.range_step_m, radar.azimuth_deg
        layout = self.sample_format, self.cell_count, self.cells_per_packet
        polarisation = (radar.polarisation or "").encode("ascii", "replace")
        fields = RADAR_FIELDS.pack(
            VERSION, self.fresh * FRESH_FLAG, *layout, *self.origin, *map(vita.or_nan, known), polarisation
        )
        return fields + zlib.crc32(fields).to_bytes(4)

    @classmethod
    @lru_cache(maxsize=4)  # a front-end repeats one context ten times a second
    def from_bytes(cls, payload: bytes) -> Self:
        fields, checksum = payload[:-4], int.from_bytes(payload[-4:])
        if len(fields) != RADAR_FIELDS.size or zlib.crc32(fields) != checksum:
            raise InputError("a radar context packet is damaged")
        version, flags, word, cells, per_packet, seconds, picoseconds, prf_hz, *known, letters = (
            RADAR_FIELDS.unpack(fields)
        )
        if version != VERSION:
            raise InputError(f"a radar context packet has version {version}")
        carrier_hz, start_m, step_m, azimuth_deg = map(vita.or_none, known)
        polarisation = letters.rstrip(b"\0").decode("ascii", "replace") or None
        radar = Radar(prf_hz, carrier_hz, polarisation, start_m, step_m, azimuth_deg)
        return cls(radar, (seconds, picoseconds), word, cells, per_packet, bool(flags & FRESH_FLAG))


class PulsePacker:
    """Packets for one run of a front-end. Pulse 0 is at the radar's start time, or else now."""

    def __init__(
        self, radar: Radar, cell_count: int, dtype: DTypeLike, mtu: int = 1500, *, fresh: bool = False
    ) -> None:
        if radar.burst_pulses:
            raise InputError("the wire's profile of range cells has no bursts; send the raw samples instead")
        word = vita.format_word(dtype, vita.COMPLEX_FORMATS)
        per_packet = min(vita.payload_bytes(mtu) // (2 * vita.COMPLEX_FORMATS[word].itemsize), cell_count)
        origin = vita.timestamp_of(time.time() if radar.start_utc_s is None else radar.start_utc_s)
        self.setup = Setup(replace(radar, start_utc_s=None), origin, word, cell_count, per_packet, fresh)
        self.number = secrets.randbits(16)
        self._contexts_sent = 0

    def context(self, pulse: int = 0) -> list[bytes]:
        """The standard context packet, for VITA's tools, and the radar context, which edgerad needs."""
        radar = self.setup.radar
        rate_hz = SPEED_OF_LIGHT_M_S / (2 * radar.range_step_m) if radar.range_step_m else 0
        rate, carrier = (min(round(hz * 2**20), 2**63 - 1) for hz in (rate_hz, radar.carrier_hz or 0))
        signal = SIGNAL_FIELDS.pack(
            0xFBB98000, 100, rate, 0, carrier, 0, 0, 0, rate, 0, 0, 0, self.setup.sample_format
        )
        (seconds,), (picoseconds,) = self._timestamps(np.array([pulse]))
        count, self._contexts_sent = self._contexts_sent, self._contexts_sent + 1
        return [
            vita.packet_of(kind, count, self.number, (seconds, picoseconds), payload)
            for kind, payload in ((vita.SIGNAL_CONTEXT, signal), (vita.RADAR_CONTEXT, self.setup.to_bytes()))
        ]

    def packets(self, block: Pulses) -> list[bytes]:
        return [packet for pulse in self.by_pulse(block) for packet in pulse]

    def by_pulse(self, block: Pulses) -> list[list[bytes]]:
        """Each pulse's data packets, less any that would hold a lost sample."""
        setup, pulses = self.setup, np.arange(block.first_pulse, block.stop_pulse)
        first_cells = np.arange(0, setup.cell_count, setup.cells_per_packet)
        times = self._timestamps(pulses)
        parts = []
        for first, words in zip(first_cells.tolist(), setup.packet_words(first_cells), strict=True):
            cells = slice(first, first + setup.cells_per_packet)
            iq = block.iq[:, cells]
            packets = np.zeros(len(pulses), _packet_dtype(setup.dtype, iq.shape[1:], 4 * words))
            vita.fill_headers(packets["header"], vita.PULSE_DATA, pulses, self.number, times, words, first)
            packets["samples"] = iq
            parts.append(packets.view(f"V{4 * words}").tolist())
            for row in () if block.lost is None else np.flatnonzero(block.lost[:, cells].any(1)):
                parts[-1][row] = None
        return [list(filter(None, pulse)) for pulse in zip(*parts, strict=True)]

    def _timestamps(self, pulses: Array) -> tuple[Array, Array]:
        whole_s, part_s = np.divmod(pulses / self.setup.radar.prf_hz, 1)
        since = np.rint(part_s * vita.PICOSECONDS).astype(np.int64)
        carry, picoseconds = np.divmod(since + self.setup.origin[1], vita.PICOSECONDS)
        return self.setup.origin[0] + whole_s.astype(np.int64) + carry, picoseconds


def _packet_dtype(sample: np.dtype[Any], shape: tuple[int, ...], size: int) -> np.dtype[Any]:
    return np.dtype(
        {"names": ["header", "samples"], "formats": [vita.HEADER, (sample, shape)], "itemsize": size}
    )
