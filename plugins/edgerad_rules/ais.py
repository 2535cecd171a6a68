"""The rule `ais`: names a scene's ships and a beam's tracks from AIS, and says which ships are dark."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress, groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgerad import Array, InputError, Records, Rule, Scene, assign, option, parse_address
from edgerad_rules.ais_feed import PORTS, Fleet, LiveFleet, LoggedFleet
from edgerad_rules.ais_files import AisFiles
from edgerad_rules.ais_tracks import NamedTracks
from edgerad_rules.earth import distances_m, moved, places_of
from edgerad_rules.vessels import FASTEST_M_S, Fix, Report, agreeing, reckoned

log = logging.getLogger("edgerad")

RECENT_S = 600.0  # a report this near a scene's time shows that AIS was being received
MOST_ERROR_M = 2000.0  # a reckoning's error widens the gate by this at most
SHIFT_S = 80.0  # with no orbit to say how far, a mover may be shown this long a run from its place
SLOWEST_REPORTS_S = 180.0  # files that begin or end this near a scene's time hold a report of every vessel
REPORTS_EACH_SIDE = 3  # of a scene's time are kept of each vessel, so that a bad one can be outvoted


class Vessel(NamedTuple):
    mmsi: int
    name: str | None
    utc_s: float  # of the row that shows it
    fix: Fix
    shown: Array  # the place at which the image should show it


class Reading(NamedTuple):
    """What the files say of one scene's time."""

    key: object  # that time, and the state of the files
    reports: list[Report]  # by vessel
    names: dict[int, str]
    span_s: tuple[float, float]  # of all that the files hold

    def spans(self, utc_s: float) -> bool:
        return self.span_s[0] - SLOWEST_REPORTS_S <= utc_s <= self.span_s[1] + SLOWEST_REPORTS_S


@dataclass(kw_only=True)
class Ais(Rule):
    """Names ships and tracks from AIS, and says which of a scene's ships are dark."""

    name = "ais"
    tasks = ("scene", "sea")
    gives = ("vessel",)

    path: str | list[str] = option([], "A CSV file or an NMEA log, or a list of them")  # noqa: RUF009
    distance_m: float = option(300.0, "How far a ship may be from where a fresh report puts it", minimum=1)
    window_s: float = option(1800.0, "Use reports this long before and after", minimum=1, maximum=86_400)
    reach_m: float = option(20_000.0, "A ship can be dark only this near a vessel that was heard", minimum=1)
    address: str = option(
        "", "For tracks: a live feed, udp://HOST:PORT to listen or tcp://HOST:PORT to connect"
    )
    silence_s: float = option(
        60.0, "A feed that is silent for longer is a fault, and names nothing", minimum=0.1
    )
    gate_m: float = option(50.0, "How far a track may be from a fresh report", minimum=1, maximum=250)
    beam_deg: float = option(4.0, "The beam's full width", minimum=0, maximum=120)

    _feed: LiveFleet | None = field(default=None, init=False, repr=False)
    _latest: Reading | None = field(default=None, init=False, repr=False)
    _lack: str | None = field(default=None, init=False, repr=False)  # of the latest tracks

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_address(self.address, PORTS)

    @property
    def paths(self) -> list[Path]:
        return [*map(Path, [self.path] if isinstance(self.path, str) else self.path)]

    def takes(self, kind: str) -> bool:
        return (kind in ("target", "track") and bool(self.paths)) or (kind == "track" and bool(self.address))

    def open(self) -> None:
        for path in self.paths:  # its first report shows that it can be read
            next(iter(AisFiles([path], -math.inf, math.inf)), None)
        if self.address and self.is_live:
            self._feed = LiveFleet(self.address, self.silence_s)
        elif self.address and not self.paths:
            log.warning("rule ais: a recording has no live feed, so no track is named; give its log as path")
        fleet = self._feed or (LoggedFleet(self.paths) if self.paths else Fleet())
        self._tracks = NamedTracks(fleet, self.gate_m, self.beam_deg)

    @property
    def fault(self) -> str | None:
        return (self._feed.fault if self._feed else None) or self._lack

    def close(self) -> None:
        if self._feed is not None:
            self._feed.close()

    def apply(self, records: Records, verdicts: Any) -> Iterable[Records]:
        if records.kind != "track":
            return self._on_scene(records, verdicts)
        return [self._on_tracks(records) if len(records) else records]

    def _on_tracks(self, events: Records) -> Records:
        times_s, lack = [time.monotonic()] * len(events) if self._feed else events.columns["utc_s"], None
        if events.columns["latitude_deg"][0] is None:
            lack = "no track has a place to name it by; set tracker.latitude_deg, longitude_deg, bearing_deg"
        elif times_s[0] is None:
            lack = "the recording does not say when it was made, so no track is named; give one that does"
        if lack and lack != self._lack and not self.is_live:  # live, it is in the status
            log.warning("rule ais: %s", lack)
        self._lack = lack
        return self._tracks.named(events, [None] * len(events) if lack else times_s)

    def _on_scene(self, records: Records, verdicts: Any) -> Iterable[Records]:
        scene = verdicts.scene
        places = places_of(records, scene, self.name)
        if scene.start_utc_s is None:
            raise InputError("it does not say when it was taken, which AIS needs; give --time")
        reading = self._read(*sorted(scene.times_s(np.array([0, scene.shape[0]])).tolist()))
        vessels = self._vessels(scene, reading.reports, reading.names)
        detected = np.array(records.columns["detected"], bool)
        found = self._matches(places, detected, vessels, has_orbit=scene.orbit is not None)
        recent = [each for each in vessels if each.fix.age_s <= RECENT_S and reading.spans(each.utc_s)]
        heard = np.reshape([vessel.fix.place for vessel in recent], (-1, 2))
        covered = [(distances_m(heard, place) <= self.reach_m).any() for place in places]
        # `mmsi` is null only for a ship that is dark, so the others do not have that column.
        known = detected & np.array(covered, bool)
        known[[*found]] = True
        if (unknown := (detected & ~known).sum()) or not recent:
            self._warn(scene, reading, unknown)
        own = [found.get(row) for row in np.flatnonzero(known).tolist()]
        yield records.where(known).with_columns(
            dark=[vessel is None for vessel in own],
            **_identities(own),
            ais_distance_m=[
                vessel and round(float(distances_m(place, vessel.shown)), 1)
                for vessel, place in zip(own, places[known], strict=True)
            ],
        )
        if not known.all():
            yield records.where(~known).with_columns(dark=[None] * int((~known).sum()))
        matched = {vessel.mmsi for vessel in found.values()}
        missing = _without_echo(scene, [vessel for vessel in recent if vessel.mmsi not in matched])
        yield missing.with_columns(model=[verdicts.model] * len(missing))

    def _read(self, first_s: float, last_s: float) -> Reading:
        """Scenes of one time, such as the cuts of a product, share a reading while no file changes."""
        stats = [path.stat() for path in self.paths if path.exists()]
        stamps = [(stat.st_size, stat.st_ctime_ns) for stat in stats]
        if self._latest is None or self._latest.key != (first_s, last_s, stamps):
            files = AisFiles(self.paths, first_s - self.window_s, last_s + self.window_s, self.meanwhile)
            reports, names = _gathered(files, first_s, last_s)
            self._latest = Reading((first_s, last_s, stamps), reports, names, files.span_s)
        return self._latest

    def _vessels(self, scene: Scene, reports: list[Report], names: dict[int, str]) -> list[Vessel]:
        """Those in and around the scene, each at the time of its own row."""
        assert scene.locate is not None
        shares = np.array([[0.5, 0.5], [0, 0], [0, 1], [1, 0], [1, 1]])
        middle, *corners = scene.locate(shares * scene.shape[::-1])
        radius_m = distances_m(np.array(corners), middle).max() + self.reach_m + FASTEST_M_S * self.window_s
        places = np.reshape([(report.longitude_deg, report.latitude_deg) for report in reports], (-1, 2))
        nearby = compress(reports, distances_m(places, middle) < radius_m)
        near = [agreeing([*own]) for _, own in groupby(nearby, attrgetter("mmsi"))]
        if not near:
            return []
        rows = np.full(len(near), scene.shape[0] / 2)
        for _ in range(2):  # the time gives the place, and the place the row that gives the time
            times_s = scene.times_s(rows).tolist()
            fixes = [reckoned(own, utc_s) for own, utc_s in zip(near, times_s, strict=True)]
            places = np.array([fix.place for fix in fixes])
            rows = np.nan_to_num(scene.pixels_of(places)[:, 1]).clip(0, scene.shape[0])
        shown = moved(places, scene.shifts_m(places, np.array([fix.velocity_m_s for fix in fixes])))
        numbers = [own[0].mmsi for own in near]
        return [*map(Vessel, numbers, map(names.get, numbers), times_s, fixes, shown)]

    def _matches(
        self, places: Array, detected: Array, vessels: list[Vessel], has_orbit: bool
    ) -> dict[int, Vessel]:
        """The likeliest pairing, one to one, if a vessel's error is Gaussian and its gate is three sigma."""
        costs = []
        for vessel in vessels:
            gate_m = self.distance_m + min(vessel.fix.error_m, MOST_ERROR_M)
            gate_m += 0 if has_orbit else SHIFT_S * math.hypot(*vessel.fix.velocity_m_s)
            shares = distances_m(places, vessel.shown) / gate_m
            rows = np.flatnonzero(detected & (shares <= 1)).tolist()
            costs.append({row: 9 * shares[row] ** 2 + 4 * math.log(gate_m / self.distance_m) for row in rows})
        miss_cost = 1 + max((cost for own in costs for cost in own.values()), default=0)
        return {row: vessels[index] for row, index in assign(costs, miss_cost).items()}

    def _warn(self, scene: Scene, reading: Reading, count: int) -> None:
        assert scene.start_utc_s is not None
        first_s, last_s = reading.span_s
        span = f"is from {_clock(first_s)} to {_clock(last_s)}" if first_s <= last_s else "is empty"
        cause = f"has no vessel within {self.reach_m / 1000:g} km of them at that time"
        log.warning(
            "%s: AIS does not cover %d of its ships, so none of those is called dark; "
            "it was taken at %s, and %s %s",
            *(scene.name, count, _clock(scene.start_utc_s), ", ".join(map(str, self.paths))),
            cause if reading.spans(scene.start_utc_s) else span,
        )


def _gathered(
    reports: Iterable[Report], first_s: float, last_s: float
) -> tuple[list[Report], dict[int, str]]:
    """Each vessel's reports, one a second, in and next to a span, with the nearest first; and its name."""
    kept, names = defaultdict[tuple[int, int], dict[int, Report]](dict), {}
    for report in reports:
        if report.name:
            names[report.mmsi] = report.name
        if report.has_place:
            side = (report.utc_s > last_s) - (report.utc_s < first_s)
            (own := kept[report.mmsi, side]).setdefault(int(report.utc_s), report)
            if side and len(own) > REPORTS_EACH_SIDE:
                del own[max(own) if side > 0 else min(own)]
    every = (report for own in kept.values() for report in own.values())
    return sorted(every, key=lambda report: (report.mmsi, abs(report.utc_s - first_s))), names


def _identities(vessels: Iterable[Vessel | None]) -> dict[str, list[Any]]:
    return {
        "mmsi": [vessel and vessel.mmsi for vessel in vessels],
        "vessel_name": [vessel and vessel.name for vessel in vessels],
        "ais_age_s": [vessel and round(vessel.fix.age_s) for vessel in vessels],
    }


def _without_echo(scene: Scene, vessels: list[Vessel]) -> Records:
    """Of these vessels, those that the part of the scene which holds data should have shown."""
    if vessels:
        inside = scene.searched().covers(scene.pixels_of(np.array([vessel.shown for vessel in vessels])))
        vessels = [*compress(vessels, inside)]
    columns: dict[str, list[Any]] = {
        "input": [scene.name] * len(vessels),
        "label": ["no echo"] * len(vessels),
        "latitude_deg": [round(float(vessel.fix.place[1]), 6) for vessel in vessels],
        "longitude_deg": [round(float(vessel.fix.place[0]), 6) for vessel in vessels],
        "utc_s": [round(vessel.utc_s, 3) for vessel in vessels],
    }
    return Records("vessel", columns | _identities(vessels))


def _clock(utc_s: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(utc_s))
