"""A tracker, with the events that it has given and nobody has taken yet."""

from collections.abc import Mapping
from typing import Any

from edgerad.data.records import Records
from edgerad.registry import plugins
from edgerad.roles.tracker import Tracker

DEFAULT_TRACKER = "range"


class Tracking:
    """Pipelines that follow each other share one, so that tracks keep their numbers.

    `options` holds an optional `name`, and that tracker's own options.
    """

    def __init__(self, options: Mapping[str, Any]) -> None:
        own = dict(options)
        self.tracker: Tracker = plugins().create("tracker", str(own.pop("name", DEFAULT_TRACKER)), own)
        self._events: list[Records] = []

    def update(self, verdicts: Any) -> None:
        self._events.append(self.tracker.update(verdicts))

    def finish(self) -> None:
        """End the open tracks."""
        self._events.append(self.tracker.finish())

    def take(self, name: str) -> list[Records]:
        """The events since the last call, with `name` as their input."""
        events, self._events = self._events, []
        return [records.with_input(name) for records in events if len(records)]
