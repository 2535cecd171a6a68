"""Tracks as NMEA 0183 sentences: TLL for a position, TTM for a range and a bearing. Alarms are ALR."""

import re
from dataclasses import dataclass, field
from functools import reduce
from operator import xor

from edgerad.core import option
from edgerad.pulses.sinks import plotter
from edgerad.pulses.sinks.plotter import NAUTICAL_MILE_M, PlotterSink, Record

TARGET_NUMBERS = 100
FORGOTTEN_AFTER_S = 60.0  # an end event can be lost to a full queue, and its number must come free


@dataclass(kw_only=True)
class NmeaSink(PlotterSink):
    """Tracked-target sentences for a chart plotter, which can show 100 targets at once."""

    name, default_port = "nmea", 10110

    relative: bool = option(
        False, "Send TTM, which a plotter measures from its own ship, even with a known site"
    )

    _targets: dict[int, tuple[int, float]] = field(default_factory=dict, init=False)  # track: number, time

    def carries(self, kind: str) -> bool:
        return kind == "alarm" or super().carries(kind)

    def alarm_message(self, alarm: Record) -> bytes:
        """Its number is the track's last three digits. A sentence has 82 characters, and reserves some."""
        words = re.sub(r"[^\w .()-]", "_", f"{alarm['zone'][:40]} T{alarm['track']}", flags=re.ASCII)
        condition = "A" if alarm["event"] == "raised" else "V"
        return sentence("RAALR", _utc(alarm), f"{alarm['track'] % 1000:03d}", condition, "V", words)

    def track_message(self, event: Record) -> bytes:
        (range_m, bearing_deg), rate_m_s = plotter.place_of(event), event["range_rate_m_s"]
        if (number := self._target_number(event)) is None:
            return b""
        utc, name = _utc(event), f"T{event['track']}"
        status = "L" if event["event"] == "end" else "Q" if rate_m_s is None else "T"
        if event["latitude_deg"] is not None and not self.relative:
            latitude = _coordinate(event["latitude_deg"], 2, "NS")
            longitude = _coordinate(event["longitude_deg"], 3, "EW")
            return sentence("RATLL", f"{number:02d}", *latitude, *longitude, name, utc, status, "")
        place = f"{range_m / NAUTICAL_MILE_M:.3f}", *_true_angle(bearing_deg)
        knots = "" if rate_m_s is None else f"{abs(rate_m_s) * 3600 / NAUTICAL_MILE_M:.1f}"
        closest = "", ""  # the closest point of approach and its time need the motion across the beam
        motion = knots, *_true_angle(plotter.course_deg(event)), *closest
        return sentence("RATTM", f"{number:02d}", *place, *motion, "N", name, status, "", utc, "A")

    def _target_number(self, event: Record) -> int | None:
        """The track's last two digits or, if another track shows under those, the next that are free."""
        track, time_s = event["track"], event["time_s"]
        if track in self._targets:
            number = self._targets.pop(track)[0]
        else:
            self._targets = {
                other: held
                for other, held in self._targets.items()
                if abs(time_s - held[1]) < FORGOTTEN_AFTER_S
            }
            free = set(range(TARGET_NUMBERS)) - {held[0] for held in self._targets.values()}
            if not free:
                return None
            number = min(free, key=lambda candidate: (candidate - track) % TARGET_NUMBERS)
        if event["event"] != "end":
            self._targets[track] = number, time_s
        return number


def sentence(*fields: str) -> bytes:
    body = ",".join(fields).encode("ascii")
    return b"$%s*%02X\r\n" % (body, reduce(xor, body))


def _utc(record: Record) -> str:
    minutes, hundredths = divmod(plotter.ticks_since_midnight(record, 100), 6000)
    return f"{minutes // 60:02d}{minutes % 60:02d}{hundredths / 100:05.2f}"


def _true_angle(degrees: float | None) -> tuple[str, str]:
    return ("", "") if degrees is None else (f"{round(degrees, 1) % 360:.1f}", "T")


def _coordinate(degrees: float, digits: int, hemispheres: str) -> tuple[str, str]:
    """Whole degrees and then minutes, to 0.2 m."""
    whole, parts = divmod(round(abs(degrees) * 600_000), 600_000)
    return f"{whole:0{digits}d}{parts / 10_000:07.4f}", hemispheres[degrees < 0]
