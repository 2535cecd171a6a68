"""Joins detections into numbered targets along the beam."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgerad import Array, Radar, Records, Tracker, UsageError, WindowGrid, WindowVerdicts, assign, option
from edgerad_sea.tracking.look import LIKE_DB, Looks, Plot
from edgerad_sea.tracking.position import destination
from edgerad_sea.tracking.track import Track

MISSES_A_HIT = 5.0  # a hit makes up for this many, so a track lasts while a fifth of its windows are hits
MISSES_A_STALE_HIT = 0.5  # the same, for one that rests on the detector's memory alone
BLIND_MISS = 0.2  # a window in which the target could not have been seen counts as this share of a miss
PROBATION_S = 2.5  # a track that starts near another is numbered after showing apart from it for this long
COPY_WEIGHT = 0.5  # a window in which it copies a stronger echo takes this share of a window off that time
ESTABLISHED_S = 3.0  # a track that has shown for less is too unsure of its rate to wait behind land or a ship
SKIRT_CELLS = 1.5  # how far past its ends a target still lights cells
TENTATIVE_LIFE_S = 0.5  # how long it outlasts its detections until then
# Costs in the assignment, in units of a squared standard deviation.
NO_PLOT_COST = 40.0  # of leaving a track without a plot
PART_COST = 2.0  # a plot by a long ship is the ship's if it fits another track worse by this much
STALE_COST = 8.0  # of a plot that rests on the detector's memory alone
TENTATIVE_COST = 15.0  # of giving a plot to a track that has no number yet


@dataclass(kw_only=True)
class RangeTracker(Tracker):
    """Follows targets in range and Doppler, and gives new, update and end events.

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
        looks = None
        for window, row in enumerate(detected):
            pulse = grid.first_pulse + window * grid.hop
            if "confirmed" in columns:
                starts = (row & columns["confirmed"][window]).nonzero()[0]
            else:
                starts = self._m_of_n(row, pulse // grid.length)
            if self._tracks or len(starts):
                looks = looks or Looks(verdicts, detected)
                events += self._step(looks, window, pulse / grid.radar.pulses_per_s, starts.tolist())
        self.state["tracks"] = np.array([list(vars(track).values()) for track in self._tracks])
        return Records.from_dicts("track", events)

    def finish(self) -> Records:
        self._unpack()
        events = [self._event("end", track) for track in self._tracks if track.number and self._latest]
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

    def _step(self, looks: Looks, window: int, time_s: float, starts: list[int]) -> Iterator[dict[str, Any]]:
        gates = []
        for track in self._tracks:
            track.life_s -= BLIND_MISS * max(time_s - track.time_s - looks.hop_s, 0.0)
            track.predict(max(time_s, track.time_s), self.manoeuvre_m_s)
            gates.append((track.cell - (gate := track.gate_cells), track.cell + gate))
        plots, nearby = looks.plots(window, gates + [(cell, cell) for cell in starts], self._borders())
        owners = self._follow(looks, window, plots, nearby[: len(gates)])
        for track in list(self._tracks):
            if track.life_s <= 0 or not -1 - track.reach < track.cell < looks.grid.cell_count + track.reach:
                self._tracks.remove(track)
                if track.number:
                    yield self._event("end", track)
            elif not track.number:
                if track.shown_s >= PROBATION_S and not self._succeeds(track, looks):
                    yield self._announce(track)
            elif time_s - track.reported_s > self.update_s - 1e-6:
                track.reported_s = time_s
                yield self._event("update", track)
        for number in dict.fromkeys(found[0] for found in nearby[len(gates) :]):
            plot = plots[number]
            if number not in owners and plot.fresh and not looks.is_copy(plot, plots):
                yield from self._start(looks, time_s, plot)

    def _borders(self) -> list[float]:
        """Just past the ends of established tracks. A hull does not grow, so what lies beyond is another."""
        established = (track for track in self._tracks if track.shown_s >= ESTABLISHED_S)
        return [track.cell + side * (track.reach + SKIRT_CELLS) for track in established for side in (-1, 1)]

    def _follow(self, looks: Looks, window: int, plots: list[Plot], gated: list[list[int]]) -> dict[int, int]:
        """Share out the plots, of which `gated` are near each track. Return each one's track."""
        costs = self._costs(looks, plots, gated)
        owners = assign(costs, NO_PLOT_COST)
        own = {index: plots[number] for number, index in owners.items()}
        hidden, blended = self._meet(plots, gated, owners, looks.hop_s)
        for index, track in enumerate(self._tracks):
            if (plot := own.get(index)) is None:
                if track.shown_s < ESTABLISHED_S:
                    track.life_s -= looks.hop_s
                elif index not in hidden:
                    track.life_s -= looks.hop_s * (1 if looks.sees(window, track.cell) else BLIND_MISS)
                continue
            for number in costs[index]:  # the other parts of a ship whose middle has faded
                part = plots[number]
                alike = plot.fresh and looks.move_as_one(plot, part)
                if number not in owners and alike and track.touches(part):
                    owners[number], plot = index, looks.measure([*plot.detections, *part.detections])
            if plot.fresh and index not in blended:  # a detector's memory tells only where a target was
                track.correct(plot, looks)
            copies = not track.number and looks.is_copy(plot, plots)
            track.shown_s = max(track.shown_s + looks.hop_s * (-COPY_WEIGHT if copies else plot.fresh), 0)
            track.score = plot.score
            longest_s = max(self.coast_s if track.number else TENTATIVE_LIFE_S, looks.hop_s)
            misses = MISSES_A_HIT if plot.fresh else MISSES_A_STALE_HIT
            track.life_s = min(track.life_s + (misses - 1) * looks.hop_s, longest_s)
        return owners

    def _costs(self, looks: Looks, plots: list[Plot], gated: list[list[int]]) -> list[dict[int, float]]:
        """Each track's cost of each plot, but for those that are plainly a part of another target."""
        costs: list[dict[int, float]] = [{} for _ in gated]
        limits = [NO_PLOT_COST] * len(plots)
        for track, numbers, own in zip(self._tracks, gated, costs, strict=True):
            for number in numbers:
                plot = plots[number]
                cost = track.cost(plot, looks) + STALE_COST * (not plot.fresh)
                own[number] = cost + TENTATIVE_COST * (not track.number)
                if track.reach > 1:
                    limits[number] = min(limits[number], own[number] + PART_COST)
        return [{number: cost for number, cost in own.items() if cost < limits[number]} for own in costs]

    def _meet(
        self, plots: list[Plot], gated: list[list[int]], owners: dict[int, int], hop_s: float
    ) -> tuple[set[int], set[int]]:
        """Where a track lies under another's plot, it is hidden there, or the two are on one target.

        Returns the tracks that are hidden, and those whose plot is the blend of two targets.
        """
        hidden, blended = set(), set()
        shown = {index for number, index in owners.items() if plots[number].fresh}
        for index, track in enumerate(self._tracks):
            for number in gated[index]:
                if (owner := owners.get(number, index)) == index or owner not in shown:
                    continue
                if index in shown and not track.touches(self._tracks[owner]):
                    continue
                if not track.number:
                    track.life_s = -math.inf
                elif track.crosses(self._tracks[owner]):
                    hidden.add(index)
                    if math.isnan(plots[number].doppler_m_s):
                        blended.add(owner)
                else:
                    elder, younger = sorted((index, owner), key=lambda k: self._tracks[k].number or math.inf)
                    self._tracks[younger].life_s -= MISSES_A_HIT * hop_s
                    hidden.add(elder)
        return hidden, blended

    def _start(self, looks: Looks, time_s: float, plot: Plot) -> Iterator[dict[str, Any]]:
        """Near another track, only Doppler and a while of watching can tell a target from that one's echo."""
        if any(track.leaks_into(plot) for track in self._tracks):
            return
        has_doppler = not math.isnan(plot.doppler_m_s)
        margin_cells = 1 + has_doppler * looks.part_cells
        crowded = any(track.explains(plot, margin_cells) for track in self._tracks)
        crowded |= has_doppler and any(
            track.may_extend_to(plot) or track.may_leak_into(plot) for track in self._tracks
        )
        touches = any(track.touches(plot) for track in self._tracks)
        if not crowded or (has_doppler and not touches):
            track = Track(time_s, TENTATIVE_LIFE_S, plot.cell, looks.cell_m, looks.span_m_s, score=plot.score)
            track.correct(plot, looks)
            self._tracks.append(track)
            if not crowded:
                yield self._announce(track)

    def _succeeds(self, track: Track, looks: Looks) -> bool:
        """Take over from a like track nearby that has not shown meanwhile: its boat has turned hard."""
        for elder in self._tracks:
            is_lost = elder.number and elder.life_s > 0 and track.time_s - elder.seen_s >= PROBATION_S
            is_like = abs(track.strength_db - elder.strength_db) < LIKE_DB
            if is_lost and is_like and elder.explains(track, looks.part_cells):
                track.number, track.born_s, track.reported_s = elder.number, elder.born_s, elder.reported_s
                track.life_s, elder.number, elder.life_s = self.coast_s, 0, -math.inf
                return True
        return False

    def _announce(self, track: Track) -> dict[str, Any]:
        self.state["count"] = self.state.get("count", np.array(0)) + 1
        track.number, track.life_s = int(self.state["count"]), self.coast_s
        track.born_s = track.reported_s = track.time_s
        return self._event("new", track)

    def _event(self, event: str, track: Track) -> dict[str, Any]:
        assert self._latest is not None
        grid, model = self._latest
        radar, step_m = grid.radar, grid.radar.range_step_m
        cell = min(max(track.cell, 0), grid.cell_count - 1)
        range_m = rate_m_s = None
        measured = track.measurements > 0
        if step_m is not None:
            range_m = round(float(radar.range_m(np.array(cell))), 1)
            if (rate_m_s := track.rate_m_s) is not None:
                rate_m_s = round(rate_m_s, 2) + 0.0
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
            "length_m": round((2 * track.reach + 1) * step_m, 1) if measured and step_m else None,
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
