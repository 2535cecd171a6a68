"""The part of the rule `ais` that names the tracks along a beam."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from edgerad import Records, assign
from edgerad_rules.ais_feed import Fleet
from edgerad_rules.earth import offsets_m
from edgerad_rules.ranges import Event
from edgerad_rules.vessels import Report, reckoned

MOST_ERROR_M = 150.0  # a vessel whose reckoned place is less sure than this names nothing
RATE_GATE_M_S = 2.0  # by which a track's range rate may differ from its vessel's
KEEPING = 1.0  # the cost, in squared gates, of taking a name from the track that has it
_NEAR_M, _DEGREE_M = 1_000.0, 111_000.0  # no gate reaches past the beam's edge by _NEAR_M


class NamedTracks:
    """A vessel names one track at most, so that a boat beside a ship does not share its name."""

    def __init__(self, fleet: Fleet, gate_m: float, beam_deg: float) -> None:
        self.fleet, self._gate_m, self._half_beam = fleet, gate_m, math.radians(beam_deg) / 2
        self._fits: dict[int, dict[int, tuple[float, float]]] = {}  # by open track and MMSI: cost, distance
        self._named: dict[int, int] = {}  # the MMSI of each track

    def named(self, events: Records, times_s: Sequence[float | None]) -> Records:
        """`times_s` are the events' times on the fleet's clock, or None for those that cannot be named."""
        rows = [self._name(event, time_s) for event, time_s in zip(events, times_s, strict=True)]
        return events.with_columns(**Records.from_dicts("track", rows).columns)

    def _name(self, event: Event, time_s: float | None) -> dict[str, Any]:
        track, fits = event["track"], self._fits
        fits[track] = {} if time_s is None else dict(self._vessels_at(event, time_s))
        if fits[track] or track in self._named:
            costs = [
                {mmsi: cost + KEEPING * (self._named.get(own) != mmsi) for mmsi, (cost, _) in found.items()}
                for own, found in fits.items()
            ]
            tracks = list(fits)
            self._named = {tracks[index]: mmsi for mmsi, index in assign(costs, 4 + KEEPING).items()}
        mmsi = self._named.get(track)
        row: dict[str, Any] = {"mmsi": mmsi, "vessel_name": mmsi and self.fleet.names.get(mmsi)}
        row["ais_distance_m"] = mmsi and round(fits[track][mmsi][1], 1)
        if event["event"] == "end":
            del fits[track]
        return row

    def _vessels_at(self, event: Event, time_s: float) -> Iterator[tuple[int, tuple[float, float]]]:
        """Those that agree with the track in range, in lying within the beam, and in range rate."""
        place, bearing = (event["longitude_deg"], event["latitude_deg"]), math.radians(event["bearing_deg"])
        east, north = math.sin(bearing), math.cos(bearing)
        beam_m, rate_m_s = event["range_m"] * math.tan(self._half_beam), event["range_rate_m_s"]
        for report in _near(self.fleet.at(time_s), place, beam_m + _NEAR_M):
            fix = reckoned([report], time_s)
            x, y = offsets_m(fix.place, np.array(place)).tolist()
            speed_x, speed_y = fix.velocity_m_s.tolist()
            gate_m = self._gate_m + fix.error_m + (event.get("length_m") or 0) / 2
            across_m = x * north - y * east
            along_m = math.hypot(event["range_m"] + x * east + y * north, across_m) - event["range_m"]
            misses = [along_m / gate_m, across_m / (gate_m + beam_m)]
            if rate_m_s is not None and report.velocity_m_s is not None:
                misses.append((speed_x * east + speed_y * north - rate_m_s) / RATE_GATE_M_S)
            if fix.error_m <= MOST_ERROR_M and max(map(abs, misses)) <= 1:
                yield report.mmsi, (sum(miss**2 for miss in misses), math.hypot(x, y))


def _near(reports: list[Report], place: tuple[float, float], reach_m: float) -> list[Report]:
    """A quick first cut, since a harbour has hundreds."""
    north_deg = reach_m / _DEGREE_M
    east_deg = north_deg / max(math.cos(math.radians(place[1])), 0.01)
    return [
        report
        for report in reports
        if abs(report.latitude_deg - place[1]) < north_deg
        and abs(math.remainder(report.longitude_deg - place[0], 360)) < east_deg
    ]
