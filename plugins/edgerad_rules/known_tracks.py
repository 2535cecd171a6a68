"""The part of the rule `known` that holds back the tracks of buoys and moored boats."""

from collections.abc import Callable

from edgerad import Records
from edgerad_rules.ranges import Event

UNDER_WAY_M_S, UNDER_WAY_EVENTS = 2.0, 3  # what is this fast, in this many events in a row, is not moored


class KnownTracks:
    """Only a track that starts at a known thing is held back, so a boat that passes one stays in view.

    It is let through, as a new track, once it leaves the place or gets under way.
    """

    def __init__(self) -> None:
        self._held: dict[int, int] = {}  # for each track, its latest events in a row that were fast

    def sifted(self, events: Records, is_at_known: Callable[[Event], bool]) -> Records:
        names = [self._passed_as(event, is_at_known) for event in events]
        return events.with_columns(event=names).where(names)

    def _passed_as(self, event: Event, is_at_known: Callable[[Event], bool]) -> str | None:
        track, name = event["track"], event["event"]
        if name != "new" and track not in self._held:
            return name
        fast = self._held.pop(track, 0) + 1
        fast *= abs(event["range_rate_m_s"] or 0) >= UNDER_WAY_M_S
        if name == "end":
            return None
        if fast >= UNDER_WAY_EVENTS or not is_at_known(event):
            return "new"
        self._held[track] = fast
        return None
