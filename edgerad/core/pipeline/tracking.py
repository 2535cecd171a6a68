"""A tracker, with the events that it has given and nobody has taken yet."""

from collections.abc import Mapping
from typing import Any

from edgerad.core.data.records import Records
from edgerad.core.registry import plugins
from edgerad.core.roles.tracker import Tracker


def trackers_for(task: str | None) -> list[str]:
    """The installed trackers that serve this task, or all of them."""
    return [name for name, offer in plugins().offers("tracker").items() if task in (None, *offer.item.tasks)]


class Tracking:
    """Pipelines that follow each other share one, so that tracks keep their numbers.

    `options` holds an optional `name`, and that tracker's own options.
    With no name, it is the first tracker that serves `task`.
    """

    def __init__(self, options: Mapping[str, Any], task: str | None = None) -> None:
        own, usual = dict(options), next(iter(trackers_for(task)), "")
        self.tracker: Tracker = plugins().create("tracker", str(own.pop("name", usual)), own)
        self._events: list[tuple[Records, Any]] = []
        self._latest: Any = None

    def update(self, verdicts: Any) -> None:
        self._latest = verdicts
        self._events.append((self.tracker.update(verdicts), verdicts))

    def finish(self) -> None:
        """End the open tracks. The verdicts go with them, as they say nothing of the next input."""
        ended, latest, self._latest = self.tracker.finish(), self._latest, None
        if len(ended) or latest is not None:
            self._events.append((ended, latest))

    def take(self, name: str) -> list[Records]:
        """The events since the last call, with `name` as their input."""
        return [records for records, _ in self.take_with_verdicts(name) if len(records)]

    def take_with_verdicts(self, name: str) -> list[tuple[Records, Any]]:
        """As `take`, but with the empty batches too, and each with the verdicts that the tracker saw last."""
        events, self._events = self._events, []
        return [(records.with_input(name) if len(records) else records, seen) for records, seen in events]
