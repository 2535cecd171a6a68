"""Joins detections into numbered targets along the beam."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgerad import Array, Radar, Records, Tracker, UsageError, WindowGrid, WindowVerdicts, option
from edgerad_sea.tracking.look import Look, Plot
from edgerad_sea.tracking.position import destination
from edgerad_sea.tracking.track import Track

FIRST_RATE_SPREAD_M_S = 10.0  # the standard deviation of a new track's range rate
WIDEST_GATE_CELLS, WIDEST_GATE_M = 6.0, 5.0  # a plot is looked for within the larger of these
KNOWN_RATE_SPREAD_M_S = 2.0  # a rate that is less certain than this is reported as unknown
MISSES_A_HIT = 5.0  # a hit makes up for this many, so a track lasts while a fifth of its windows are hits
BLIND_MISS = 0.2  # a window in which the target could not have been seen counts as this share of a miss


@dataclass(kw_only=True)
class RangeTracker(Tracker):
    """Follows targets in range, and gives new, update and end events.

    A track starts on a detection that the decision marks `confirmed` or, if the decision has no such
    column, on `confirm_hits` of `confirm_looks`. Any detection continues it, unless it is `mapped`.
    """

    name, tasks = "range", ("sea",)

    confirm_hits: int = option(8, "Detections that start a track, for a model without `confirmed`", minimum=1)
    confirm_looks: int = option(
        20, "The number of window lengths that confirm_hits must lie in", minimum=1, maximum=1000
    )
    coast_s: float = option(3.0, "How long a track outlasts its detections", minimum=0, maximum=3600)
    update_s: float = option(1.0, "The time between a track's update events", minimum=0)
    manoeuvre_m_s: float = option(0.3, "The typical change of range rate in 1 s", minimum=0, maximum=100)
    latitude_deg: float | None = option(None, "The antenna's latitude, WGS 84", minimum=-90, maximum=90)
    longitude_deg: float | None = option(
        None, "The antenna's longitude, east positive", minimum=-180, maximum=180
    )
    height_m: float = option(0.0, "The antenna's height above the sea", minimum=0, maximum=10_000)
    bearing_deg: float | None = option(
        None, "The beam's true bearing; the source's azimuth if not given", minimum=0, maximum=360
    )

    _tracks: list[Track] = field(default_factory=list, init=False, repr=False)  # `state`, unpacked
    _latest: tuple[WindowGrid, str] | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.latitude_deg is None) != (self.longitude_deg is None):
            raise UsageError("latitude_deg and longitude_deg go together; give both")
        if self.confirm_hits > self.confirm_looks:
            raise UsageError("confirm_hits is above confirm_looks, so no track could start; lower it")

    def update(self, verdicts: WindowVerdicts) -> Records:
        grid, columns = verdicts.grid, verdicts.columns
        events: list[dict[str, Any]] = []
        self._latest = grid, verdicts.model
        detected = columns["detected"] & ~columns["mapped"] if "mapped" in columns else columns["detected"]
        self._unpack()
        for window, row in enumerate(detected):
            if "confirmed" in columns:
                starts = np.flatnonzero(row & columns["confirmed"][window])
            else:
                starts = self._m_of_n(row, (grid.first_pulse + window * grid.hop) // grid.length)
            if self._tracks or len(starts):
                events += self._step(Look(verdicts, window, row), starts)
        self.state["tracks"] = np.array([list(vars(track).values()) for track in self._tracks])
        return Records.from_dicts("track", events)

    def finish(self) -> Records:
        self._unpack()
        events = [self._event("end", track) for track in self._tracks] if self._latest else []
        self.state, self._latest = {"count": self.state.get("count", np.array(0))}, None
        return Records.from_dicts("track", events)

    def _unpack(self) -> None:
        self._tracks = [Track(*row) for row in self.state.get("tracks", np.empty(0)).tolist()]

    def _m_of_n(self, detected: Array, look: int) -> Array:
        """The detected cells with enough hits in or beside them. Overlapping windows share one `look`."""
        if "hits" not in self.state:
            self.state["hits"] = np.zeros((self.confirm_looks, len(detected)), bool)
            self.state["looks"] = np.full(self.confirm_looks, -1)
        hits, looks, slot = self.state["hits"], self.state["looks"], look % self.confirm_looks
        if looks[slot] != look:
            looks[slot], hits[slot] = look, detected
            hits[slot, 1:] |= detected[:-1]
            hits[slot, :-1] |= detected[1:]
        for track in self._tracks:  # or the hits that a boat leaves behind would confirm a false alarm
            hits[:, max(round(track.cell) - 1, 0) : round(track.cell) + 2] = False
        cells = np.flatnonzero(detected)
        recent = (looks > look - self.confirm_looks) & (looks <= look)
        return cells[hits[:, cells][recent].sum(0) >= self.confirm_hits]

    def _step(self, look: Look, starts: Array) -> Iterator[dict[str, Any]]:
        self._follow(look)
        explained = np.zeros(look.grid.cell_count, bool)
        for track in list(self._tracks):
            explained[track.explained_cells] = True
            if track.life_s <= 0 or not -1 < track.cell < look.grid.cell_count:
                self._tracks.remove(track)
                yield self._event("end", track)
            elif look.time_s - track.reported_s >= self.update_s:
                track.reported_s = look.time_s
                yield self._event("update", track)
        for plot in dict.fromkeys(map(look.plot_at, starts[~explained[starts]].tolist())):
            if not explained[plot.first : plot.last + 1].any():
                track = self._start(look, plot)
                explained[track.explained_cells] = True
                yield self._event("new", track)

    def _follow(self, look: Look) -> None:
        """Give each track its nearest plot. A shared plot is a hit for the oldest and any crossing it."""
        hop_s = look.grid.hop_s
        claims: dict[Plot, list[Track]] = {}
        for track in self._tracks:
            unseen_s = max(look.time_s - track.time_s - hop_s, 0.0)
            track.predict(max(look.time_s, track.time_s), (self.manoeuvre_m_s / look.cell_m) ** 2)
            track.life_s -= BLIND_MISS * unseen_s + hop_s * (1 if look.sees(track.cell) else BLIND_MISS)
            if plot := look.nearest_plot(track.cell, track.gate_cells):
                claims.setdefault(plot, []).append(track)
        for plot, (oldest, *others) in claims.items():
            crossing = [track for track in others if track.crosses(oldest)]
            echo = look.measure(plot)
            if not crossing:  # the centre of two targets is neither's
                oldest.correct(echo.cell, hop_s)
                oldest.resize(echo.spread, echo.strength_db, hop_s)
            for track in (oldest, *crossing):
                track.score = echo.score
                track.life_s = min(track.life_s + MISSES_A_HIT * hop_s, max(self.coast_s, hop_s))

    def _start(self, look: Look, plot: Plot) -> Track:
        self.state["count"] = self.state.get("count", np.array(0)) + 1
        echo = look.measure(plot)
        track = Track(
            number=int(self.state["count"]),
            born_s=look.time_s,
            time_s=look.time_s,
            reported_s=look.time_s,
            life_s=self.coast_s,
            score=echo.score,
            cell=echo.cell,
            rate_variance=(FIRST_RATE_SPREAD_M_S / look.cell_m) ** 2,
            widest_gate=max(WIDEST_GATE_CELLS, WIDEST_GATE_M / look.cell_m),
        )
        track.resize(echo.spread, echo.strength_db, look.grid.hop_s)
        self._tracks.append(track)
        return track

    def _event(self, event: str, track: Track) -> dict[str, Any]:
        assert self._latest is not None
        grid, model = self._latest
        radar, step_m = grid.radar, grid.radar.range_step_m
        cell = min(max(track.cell, 0), grid.cell_count - 1)
        range_m = rate_m_s = None
        measured = track.measurements > 0
        if step_m is not None:
            range_m = round(float(radar.range_m(np.array(cell))), 1)
            if math.sqrt(track.rate_variance) * step_m <= KNOWN_RATE_SPREAD_M_S:
                rate_m_s = round(track.rate * step_m, 2) + 0.0
        return {
            "event": event,
            "track": int(track.number),
            "time_s": round(track.time_s, 6),
            "utc_s": None if radar.start_utc_s is None else round(radar.start_utc_s + track.time_s, 6),
            "age_s": round(track.time_s - track.born_s, 3),
            "cell": round(cell),
            "range_m": range_m,
            "range_rate_m_s": rate_m_s,
            **self._position(radar, range_m),
            "length_m": round(track.length_cells * step_m, 1) if measured and step_m is not None else None,
            "strength_db": round(track.strength_db, 1) + 0.0 if measured else None,
            "score": float(f"{track.score:.7g}"),
            "model": model,
        }

    def _position(self, radar: Radar, range_m: float | None) -> dict[str, float | None]:
        bearing_deg = radar.azimuth_deg if self.bearing_deg is None else self.bearing_deg
        position = {"bearing_deg": None, "latitude_deg": None, "longitude_deg": None}
        if bearing_deg is None:
            return dict(position)
        if range_m is None or self.latitude_deg is None or self.longitude_deg is None:
            return {**position, "bearing_deg": bearing_deg % 360}
        ground_m = math.sqrt(max(range_m**2 - self.height_m**2, 0.0))
        place = destination(self.latitude_deg, self.longitude_deg, bearing_deg, ground_m)
        return dict(zip(position, (bearing_deg % 360, round(place[0], 6), round(place[1], 6)), strict=True))
