"""The rule `zone`: one alarm while a track is within a stretch of the beam."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from edgerad import InputError, Records, Rule, UsageError, WindowVerdicts, option
from edgerad_rules.ranges import NO_RANGES, Event, checked_range_m

log = logging.getLogger("edgerad")

# A track has left once it has been outside for this long, and is this far out. Until then it is on the edge.
LEAVING_S, LEAVING_CELLS = 4.0, 2.0


@dataclass
class _Visit:
    entered_s: float
    inside_s: float  # when the track was last within the ranges
    is_raised: bool = False


@dataclass(kw_only=True)
class Zone(Rule):
    """Raises an alarm when a track is within two ranges, and clears it when the track has left or ended."""

    name, tasks, gives = "zone", ("sea",), ("alarm",)

    range_m: tuple[float, ...] = option((), "The nearest and the farthest range, as [2850, 2950]")
    label: str = option("zone", "What its alarms call it")
    closing_m_s: float | None = option(None, "Alarm only on what closes at least this fast", minimum=0)
    dwell_s: float = option(0.0, "Alarm only on what has stayed this long", minimum=0)
    unnamed: bool = option(False, "Alarm only on tracks that an earlier rule `ais` has not named")

    _visits: dict[int, _Visit] = field(default_factory=dict, init=False)
    _ranges_m: dict[int, float] = field(default_factory=dict, init=False)  # of each track, at its last event
    _fault: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._near_m, self._far_m = checked_range_m(self.range_m)
        if not self.label.strip():
            raise UsageError('option label is empty; name the zone, as in label = "gate"')

    def takes(self, kind: str) -> bool:
        return kind == "track"

    @property
    def fault(self) -> str | None:
        return self._fault

    def apply(self, records: Records, verdicts: WindowVerdicts) -> Iterator[Records]:
        yield records
        if len(records) and (step_m := self._cell_m(records, verdicts)):
            alarms = [
                self._alarm(change, event) for event in records for change in self._follow(event, step_m)
            ]
            if alarms:
                yield Records.from_dicts("alarm", alarms)

    def _cell_m(self, records: Records, verdicts: WindowVerdicts) -> float | None:
        """The size of a cell. A zone that the radar cannot see must not pass for a quiet one."""
        radar, fault = verdicts.grid.radar, None
        if radar.range_step_m is None:
            if not self.is_live and "new" in records.columns["event"]:
                raise InputError(f"rule zone: {NO_RANGES}")
            fault = NO_RANGES
        else:
            first_m = radar.range_start_m or 0.0
            last_m = first_m + radar.range_step_m * (verdicts.grid.cell_count - 1)
            if self._far_m < first_m or self._near_m > last_m:
                fault = f"{self.label} lies outside the radar's {first_m:g} to {last_m:g} m; correct range_m"
        if (
            fault and fault != self._fault and radar.range_step_m and not self.is_live
        ):  # live, it is in the status
            log.warning("rule zone: %s", fault)
        self._fault = fault
        return radar.range_step_m

    def _follow(self, event: Event, step_m: float) -> Iterator[str]:
        """Whether this event raises the track's alarm, or clears it."""
        track, time_s, range_m = event["track"], event["time_s"], event["range_m"]
        before_m, self._ranges_m[track] = self._ranges_m.get(track, float(range_m)), range_m
        visit, has_ended = self._visits.get(track), event["event"] == "end"
        outside_m = max(self._near_m - range_m, range_m - self._far_m)
        has_crossed = min(before_m, range_m) < self._near_m and max(before_m, range_m) > self._far_m
        if has_ended:
            del self._ranges_m[track]
        elif outside_m <= 0 or has_crossed:  # a fast boat may cross a narrow zone between two events
            visit = self._visits.setdefault(track, _Visit(time_s, time_s))
            visit.inside_s = time_s
            if not visit.is_raised and time_s - visit.entered_s >= self.dwell_s and self._is_wanted(event):
                visit.is_raised = True
                yield "raised"
            return
        if visit is not None:
            has_left = time_s - visit.inside_s >= LEAVING_S and outside_m > LEAVING_CELLS * step_m
            if (has_ended or has_left) and self._visits.pop(track).is_raised:
                yield "cleared"

    def _is_wanted(self, event: Event) -> bool:
        rate_m_s = event["range_rate_m_s"]
        is_closing = self.closing_m_s is None or (rate_m_s is not None and -rate_m_s >= self.closing_m_s)
        return is_closing and not (self.unnamed and event.get("mmsi"))

    def _alarm(self, change: str, event: Event) -> dict[str, Any]:
        name = event.get("vessel_name") or event.get("mmsi")
        who = f"track {event['track']}" + f" ({name})" * bool(name)
        if change == "cleared":
            words = (
                f"{who} {'has ended' if event['event'] == 'end' else 'has left'} at {event['range_m']:,.0f} m"
            )
        else:
            words = f"{who} is at {event['range_m']:,.0f} m"
            if abs(rate_m_s := event["range_rate_m_s"] or 0) >= 0.5:
                words += f", {'closing' if rate_m_s < 0 else 'going away'} at {abs(rate_m_s):.1f} m/s"
        lead = {"input": event.get("input"), "event": change, "zone": self.label}
        zone = {"zone_m": [self._near_m, self._far_m], "message": f"{self.label}: {words}"}
        return {**lead, **event, **lead, **zone}
