"""The rule `zone`: one alarm while a track is within a stretch of the beam."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from edgerad import InputError, Records, Rule, UsageError, WindowVerdicts, option
from edgerad_rules.ranges import NO_RANGES, Event, checked_range_m

log = logging.getLogger("edgerad")

# A track has left once it has been outside for this long, and is this far out. Until then it is on the edge.
LEAVING_S, LEAVING_CELLS = 4.0, 2.0
# Within this share of the zone's width it may yet turn back, so there it must stay out for longer.
NEARBY_SHARE, NEARBY_S = 0.25, 30.0
# A track that starts this soon and this near to where one was lost goes on with that one's visit.
LOST_S, SAME_CELLS = 4.0, 6.0
NO_NAMES = "no track comes to it with a name, so it alarms on all; put the rule ais before it"


@dataclass
class _Visit:
    entered_s: float
    inside_s: float  # when the track was last within the ranges
    latest: Event
    raised_by: int | None = None  # the track that its alarm names

    def goes_on_with(self, event: Event, cell_m: float) -> bool:
        latest = self.latest
        expected_m = latest["range_m"] + (latest["range_rate_m_s"] or 0) * (
            event["time_s"] - latest["time_s"]
        )
        return abs(event["range_m"] - expected_m) <= SAME_CELLS * cell_m + (latest.get("length_m") or 0) / 2


@dataclass(kw_only=True)
class Zone(Rule):
    """Raises an alarm when a track is within two ranges, and clears it when the track has left or ended."""

    name, tasks, gives = "zone", ("sea",), ("alarm",)

    range_m: tuple[float, ...] = option((), "The nearest and the farthest range, as [2850, 2950]")
    label: str = option("zone", "What its alarms call it")
    closing_m_s: float | None = option(None, "Alarm only on what closes at least this fast", minimum=0)
    dwell_s: float = option(0.0, "Alarm only on what has stayed this long", minimum=0)
    unnamed: bool = option(False, "Alarm only on tracks that an earlier rule `ais` has not named")

    fault: str | None = field(default=None, init=False)
    _visits: dict[int, _Visit] = field(default_factory=dict, init=False)
    _lost: list[_Visit] = field(default_factory=list, init=False)  # those whose tracks have just ended
    _ranges_m: dict[int, float] = field(default_factory=dict, init=False)  # of each track, at its last event

    def __post_init__(self) -> None:
        super().__post_init__()
        self._near_m, self._far_m = checked_range_m(self.range_m)
        if not self.label.strip():
            raise UsageError('option label is empty; name the zone, as in label = "gate"')

    def takes(self, kind: str) -> bool:
        return kind == "track"

    @property
    def is_waiting(self) -> bool:
        return True  # to clear alarms on time, and to check the radar's ranges while the water is empty

    def apply(self, records: Records, verdicts: WindowVerdicts) -> list[Records]:
        alarms: list[Event] = []
        if cell_m := self._checked_cell_m(records, verdicts):
            for event in records:
                alarms += [*self._given_up(event["time_s"]), *self._follow(event, cell_m)]
        if self._lost:
            grid = verdicts.grid
            alarms += self._given_up(
                (grid.first_pulse + grid.hop * (grid.count - 1)) / grid.radar.pulses_per_s
            )
        return [records, Records.from_dicts("alarm", alarms)] if alarms else [records]

    def finish(self) -> list[Records]:
        if self.fault == NO_RANGES and not self.is_live:
            self.fault = None  # so that the next such input is refused too
        return [Records.from_dicts("alarm", self._given_up(math.inf))]

    def _checked_cell_m(self, records: Records, verdicts: WindowVerdicts) -> float | None:
        """The size of a cell. A zone that the radar cannot see must not pass for a quiet one."""
        radar, fault = verdicts.grid.radar, None
        if radar.range_step_m is None:
            fault = NO_RANGES
        else:
            first_m = radar.range_start_m or 0.0
            last_m = first_m + radar.range_step_m * (verdicts.grid.cell_count - 1)
            if self._far_m < first_m or self._near_m > last_m:
                fault = f"{self.label} lies outside the radar's {first_m:g} to {last_m:g} m; correct range_m"
            elif self.unnamed and ("mmsi" not in records.columns if len(records) else self.fault == NO_NAMES):
                fault = NO_NAMES
        is_news, self.fault = fault not in (None, self.fault), fault
        if is_news and not self.is_live:  # live, it is in the status
            if fault == NO_RANGES:
                raise InputError(f"rule zone: {fault}")
            log.warning("rule zone: %s", fault)
        return radar.range_step_m

    def _given_up(self, time_s: float) -> list[Event]:
        """Clear the alarms of tracks that were not found again. A new stream's time may be earlier."""
        old = [visit for visit in self._lost if not -1e-3 <= time_s - visit.latest["time_s"] <= LOST_S]
        self._lost = [visit for visit in self._lost if visit not in old]
        return [self._alarm("cleared", visit) for visit in old if visit.raised_by is not None]

    def _follow(self, event: Event, cell_m: float) -> Iterator[Event]:
        """The alarm that this event raises or clears, if any."""
        track, time_s, range_m = event["track"], event["time_s"], event["range_m"]
        if event["event"] == "new" and (found := [v for v in self._lost if v.goes_on_with(event, cell_m)]):
            self._visits[track] = found[0]
            self._lost.remove(found[0])
        before_m, self._ranges_m[track] = self._ranges_m.get(track, float(range_m)), range_m
        if visit := self._visits.get(track):
            visit.latest = event
        outside_m = max(self._near_m - range_m, range_m - self._far_m)
        has_crossed = min(before_m, range_m) < self._near_m and max(before_m, range_m) > self._far_m
        if event["event"] == "end":
            del self._ranges_m[track]
            self._lost += [self._visits.pop(track)] if visit else []
        elif outside_m <= 0 or has_crossed:  # a fast boat may cross a narrow zone between two events
            visit = self._visits.setdefault(track, _Visit(time_s, time_s, event))
            visit.inside_s = time_s
            if (
                visit.raised_by is None
                and time_s - visit.entered_s >= self.dwell_s
                and self._is_wanted(event)
            ):
                visit.raised_by = track
                yield self._alarm("raised", visit)
        elif visit and self._has_left(outside_m, time_s - visit.inside_s, cell_m):
            del self._visits[track]
            if visit.raised_by is not None:
                yield self._alarm("cleared", visit)

    def _has_left(self, outside_m: float, outside_s: float, cell_m: float) -> bool:
        is_nearby = outside_m <= NEARBY_SHARE * (self._far_m - self._near_m)
        return outside_m > LEAVING_CELLS * cell_m and outside_s >= (NEARBY_S if is_nearby else LEAVING_S)

    def _is_wanted(self, event: Event) -> bool:
        rate_m_s = event["range_rate_m_s"]
        is_closing = self.closing_m_s is None or (rate_m_s is not None and -rate_m_s >= self.closing_m_s)
        return is_closing and not (self.unnamed and event.get("mmsi"))

    def _alarm(self, change: str, visit: _Visit) -> Event:
        event = visit.latest | {"track": visit.raised_by}
        name = event.get("vessel_name") or event.get("mmsi")
        who = f"track {event['track']}" + f" ({name})" * bool(name)
        if change == "cleared":
            how = "has ended" if event["event"] == "end" else "has left"
            words = f"{who} {how} at {event['range_m']:,.0f} m"
        else:
            words = f"{who} is at {event['range_m']:,.0f} m"
            if abs(rate_m_s := event["range_rate_m_s"] or 0) >= 0.5:
                words += f", {'closing' if rate_m_s < 0 else 'going away'} at {abs(rate_m_s):.1f} m/s"
        lead = {"input": event.get("input"), "event": change, "zone": self.label}
        zone = {"zone_m": [self._near_m, self._far_m], "message": f"{self.label}: {words}"}
        return {**lead, **event, **lead, **zone}
