"""A vessel's AIS reports, and where they put it at another time."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from edgerad import Array
from edgerad_rules.earth import distances_m, moved, offsets_m

KNOT_M_S = 1852 / 3600
# A reckoned place grows less sure by DRIFT_M_S, and by SWERVE of the distance run.
DRIFT_M_S, SWERVE = 0.3, 0.25
UNKNOWN_SPEED_M_S = 5.0  # how fast it does so for a vessel that does not say how it moves
FASTEST_M_S = 25.0
# Two reports agree if the vessel could have run between them at this much over its speed, and this far more.
SPURT_M_S, SLACK_M = 5.0, 200.0


class Report(NamedTuple):
    """What one message says of a vessel. An unknown number is NaN."""

    mmsi: int
    utc_s: float
    longitude_deg: float = math.nan
    latitude_deg: float = math.nan
    speed_knots: float = math.nan
    course_deg: float = math.nan
    name: str | None = None

    @property
    def has_place(self) -> bool:
        """AIS gives an unknown place as longitude 181 and latitude 91."""
        return abs(self.longitude_deg) <= 180 and abs(self.latitude_deg) <= 90

    @property
    def place(self) -> Array:
        return np.array([self.longitude_deg, self.latitude_deg])

    @property
    def velocity_m_s(self) -> Array | None:
        """East and north. AIS gives an unknown speed as 102.3, and an unknown course as 360."""
        if 0 <= self.speed_knots < 102.2 and 0 <= self.course_deg < 360:
            course = math.radians(self.course_deg)
            return self.speed_knots * KNOT_M_S * np.array([math.sin(course), math.cos(course)])
        return np.zeros(2) if 0 <= self.speed_knots < 0.5 else None  # what lies still has no course


class Fix(NamedTuple):
    place: Array  # longitude, latitude
    velocity_m_s: Array  # east, north
    error_m: float  # how far the reckoning may be out
    age_s: float  # to the nearest report


def agreeing(reports: Sequence[Report]) -> list[Report]:
    """One vessel's reports, less those that it cannot have made: a bad fix, or another with its number.

    The one that disagrees with the most others is dropped, or the last of several, until all agree.
    """
    times_s, *place, knots = np.array([report[1:5] for report in reports]).T
    places, speeds_m_s = np.transpose(place), np.fmin(abs(knots) * KNOT_M_S, FASTEST_M_S) + SPURT_M_S
    reach_m = SLACK_M + abs(times_s - times_s[:, None]) * np.maximum(speeds_m_s, speeds_m_s[:, None])
    disagree, kept = distances_m(places, places[:, None]) > reach_m, [*range(len(reports))]
    while (counts := disagree[kept][:, kept].sum(1)).any():
        del kept[-1 - counts[::-1].argmax()]
    return [reports[index] for index in kept]


def reckoned(reports: Collection[Report], utc_s: float) -> Fix:
    """One vessel at a time, from its reports that have a place, in any order.

    Between two reports it follows a parabola, which suits a steady turn or change of speed. Before the
    first and after the last it keeps its course and speed.
    """
    before = max((r for r in reports if r.utc_s <= utc_s), key=lambda report: report.utc_s, default=None)
    after = min((r for r in reports if r.utc_s > utc_s), key=lambda report: report.utc_s, default=None)
    if before is None or after is None:
        nearest = min(reports, key=lambda report: abs(report.utc_s - utc_s))
        age_s, velocity = abs(utc_s - nearest.utc_s), nearest.velocity_m_s
        if velocity is None:
            return Fix(nearest.place, np.zeros(2), age_s * UNKNOWN_SPEED_M_S, age_s)
        place = moved(nearest.place, velocity * (utc_s - nearest.utc_s))
        return Fix(place, velocity, age_s * (DRIFT_M_S + SWERVE * math.hypot(*velocity)), age_s)
    since_s, until_s = utc_s - before.utc_s, after.utc_s - utc_s
    share = since_s / (since_s + until_s)
    mean = offsets_m(after.place, before.place) / (since_s + until_s)
    first, last = (mean if (own := report.velocity_m_s) is None else own for report in (before, after))
    place = moved(before.place, mean * since_s + (first - last) * share * until_s / 2)
    velocity = first + share * (last - first)
    error_m = share * until_s * (DRIFT_M_S + SWERVE * math.hypot(*velocity))
    return Fix(place, velocity, error_m, min(since_s, until_s))
