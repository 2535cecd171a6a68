"""What the live view shows, kept small for browsers to ask for. Each task brings a panel.

The detection thread does the same work whether there is no browser, a slow one or many.
"""

import secrets
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from edgerad.core.data.records import Records
from edgerad.core.registry import plugins
from edgerad.core.roles.rule import Rule

Item = dict[str, Any]


class Log:
    """The latest items of one kind, numbered so that a browser can ask for what it lacks."""

    def __init__(self, length: int) -> None:
        self._items: deque[Item] = deque(maxlen=length)
        self.count = 0

    def add(self, item: Item) -> None:
        self.count += 1
        self._items.append(item | {"id": self.count})

    def since(self, number: int) -> list[Item]:
        return [item for item in self._items.copy() if item["id"] > number]


class Panel(ABC):
    """A task's part of the page. The detection thread gives it things, and the server's thread asks."""

    name: ClassVar[str]  # the page finds its files under NAME/
    folder: ClassVar[Path]  # which holds panel.html, panel.css and panel.js

    def begin(self, rules: Sequence[Rule], earlier: Callable[[int], list[Item]]) -> None:  # noqa: B027
        """Take the rules of this run. `earlier(count)` gives the last alarms of the runs before it."""

    @abstractmethod
    def show(self, frame: Any, batches: Sequence[Any]) -> None:
        """Take a frame and its verdicts."""

    def add_records(self, records: Records) -> None:  # noqa: B027
        """Take what is not a verdict, such as track events."""

    @abstractmethod
    def news(self, known: Mapping[str, str]) -> Item:
        """What a browser lacks, given what its panel.js says that it has. ValueError refuses the request."""

    def file(self, name: str) -> bytes | Item | None:
        """What the page fetches as NAME/data/...: a picture, JSON values, or None if it is gone."""
        return None


class Feed:
    """The panel of each task that has one. Tasks that name the same class share it."""

    def __init__(self) -> None:
        self.name = secrets.token_hex(4)  # tells a browser that the runtime has started again
        kinds = {task.name: task.part("panel") for task in plugins().tasks() if "panel" in task.parts}
        self.panels: dict[str, Panel] = {kind.name: kind() for kind in kinds.values()}
        self.of_task = {task: self.panels[kind.name] for task, kind in kinds.items()}

    def show(self, task: str, frame: Any, batches: Sequence[Any]) -> None:
        if panel := self.of_task.get(task):
            panel.show(frame, batches)

    def add_records(self, records: Records) -> None:
        for panel in self.panels.values():
            panel.add_records(records)
