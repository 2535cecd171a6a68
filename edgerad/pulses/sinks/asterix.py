"""Tracks and status as ASTERIX category 010, one record to a data block."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass

from edgerad.core import option
from edgerad.pulses.sinks import plotter
from edgerad.pulses.sinks.plotter import NAUTICAL_MILE_M, PlotterSink, Record

CATEGORY = 10
# The data items in the order of their presence flags, seven to a byte.
ITEMS = (10, 0, 20, 140, 41, 40, 42), (200, 202, 161, 170, 60, 220, 245), (250, 300, 90, 91, 270, 550, 310)

TARGET_REPORT, PERIODIC_STATUS = b"\x01", b"\x03"
PRIMARY_RADAR = b"\x60"
SMOOTHED, LAST_REPORT = 0x02, 0x40
RELEASES, NOGO = {"ok": b"\x00", "degraded": b"\x40", "overloaded": b"\x60"}, b"\x80"  # by state
MAX_TRACK_NUMBER = 4095


@dataclass(kw_only=True)
class AsterixSink(PlotterSink):
    """ASTERIX CAT010 target reports, and a status message with each status record."""

    name, default_port = "asterix", 8600

    sac: int = option(0, "The system area code", minimum=0, maximum=255)
    sic: int = option(1, "The system identification code", minimum=0, maximum=255)

    def track_message(self, event: Record) -> bytes:
        range_m, bearing_deg = plotter.place_of(event)
        items = {
            0: TARGET_REPORT,
            20: PRIMARY_RADAR,
            161: struct.pack(">H", (event["track"] - 1) % MAX_TRACK_NUMBER + 1),
            170: bytes([SMOOTHED | (LAST_REPORT if event["event"] == "end" else 0)]),
        }
        if 0 <= round(range_m) < 2**16:
            items[40] = struct.pack(">HH", round(range_m), _angle(bearing_deg, 16))
        if event["latitude_deg"] is not None:
            place = event["latitude_deg"], event["longitude_deg"]
            items[41] = struct.pack(">II", *(_angle(degrees, 32) for degrees in place))
        if (course := plotter.course_deg(event)) is not None:
            speed = round(abs(event["range_rate_m_s"]) / NAUTICAL_MILE_M * 2**14)
            items[200] = struct.pack(">HH", min(speed, 2**16 - 1), _angle(course, 16))
        return self._block(event, items)

    def status_message(self, status: Record) -> bytes:
        return self._block(status, {0: PERIODIC_STATUS, 550: RELEASES.get(status["state"], NOGO)})

    def _block(self, record: Record, items: Mapping[int, bytes]) -> bytes:
        time_of_day = plotter.ticks_since_midnight(record, 128).to_bytes(3)
        return data_block({10: bytes([self.sac, self.sic]), 140: time_of_day, **items})


def data_block(items: Mapping[int, bytes]) -> bytes:
    flags = bytes(sum(0x80 >> bit for bit, item in enumerate(row) if item in items) for row in ITEMS)
    *continued, last = flags.rstrip(b"\0")
    record = bytes([*(flag | 1 for flag in continued), last])
    record += b"".join(items.get(item, b"") for row in ITEMS for item in row)
    return struct.pack(">BH", CATEGORY, 3 + len(record)) + record


def _angle(degrees: float, bits: int) -> int:
    """A share of a turn. Read as signed, it is also the format's latitude and longitude."""
    return round(degrees / 360 * 2**bits) % 2**bits
