"""Runs a model over many inputs. A bad input's error takes its place in the results, and the rest go on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from edgerad.core.data.records import Records
from edgerad.core.data.verdicts import Verdicts
from edgerad.core.errors import EdgeradError, UsageError, naming
from edgerad.core.model.loading import Model
from edgerad.core.pipeline.pipeline import Pipeline
from edgerad.core.pipeline.rules import Rules
from edgerad.core.pipeline.tracking import Tracking, trackers_for
from edgerad.core.registry import plugins
from edgerad.core.roles.task import Task, new_options
from edgerad.core.support.workers import Workers

Run = Callable[[Pipeline, Any], Iterator[Verdicts]]
Results = Iterator[Records | EdgeradError]


@dataclass(frozen=True)
class Inference:
    """A model, and what is asked of it. With `tracker`, a tracker's options, it gives track events."""

    model: Model
    read_options: Any = None  # the task's options for "read"; None stands for their defaults
    workers: Workers = field(default_factory=Workers)
    everything: bool = False
    tracker: Mapping[str, Any] | None = None
    options: Any = None  # and those for "infer"
    rules: Rules = field(default_factory=Rules)

    def __post_init__(self) -> None:
        for name, purpose in (("read_options", "read"), ("options", "infer")):
            if getattr(self, name) is None:
                object.__setattr__(self, name, new_options(self._task, purpose))

    @property
    def _task(self) -> Task:
        return plugins().task(self.model.task)

    def records(self, inputs: Sequence[Any]) -> Results:
        """Records in the order of `inputs`. Folders and lists stand for what they hold."""
        task, inference = self._task, self
        if self.tracker is not None:
            if not trackers_for(task.name):
                raise UsageError(f"the model {self.model.id} takes {task.takes}, which have no tracks")
            model, tracker = self.model.with_input_options(self.tracker)
            inference = replace(self, model=model, tracker=tracker)
        self.rules.check(task, ["track"] if self.tracker is not None else task.kinds())
        return task.infer(inference, expanded(inputs, lambda path: task.find(path, self.read_options)))

    def one_by_one(self, items: Sequence[Any], run: Run) -> Results:
        """A new pipeline for each item. Each one's tracks end with it, and their numbers go on."""
        if self.tracker is None:
            return self.workers.chain(partial(self._open_and_judge, run, None), items)
        tracking = Tracking(self.tracker, self.model.task)
        return Workers().chain(partial(self._open_and_judge, run, tracking), items)

    def opened(self, item: Any) -> Any:
        """One of the items that `expanded` gave, ready for a pipeline."""
        if isinstance(item, EdgeradError):
            raise item
        if isinstance(item, Path):
            with naming(item):
                return self._task.open(item, self.read_options)
        self.model.check_task(item)
        return item

    def name(self, item: Any) -> str:
        """What records and messages call an item."""
        return str(item if isinstance(item, Path) else getattr(item, "name", self._task.kind))

    def judge(self, opened: Any, name: str, run: Run, tracking: Tracking | None = None) -> Results:
        """The records of one opened input, which end with its error if it has one."""
        rules = self.rules
        try:
            with naming(name):
                rules = rules.for_input(opened)
                for verdicts in run(Pipeline(self.model, tracking), opened):
                    if tracking:
                        yield from rules.on_tracks(tracking, name)
                    else:
                        records = verdicts.records(name, everything=self.everything)
                        yield from rules.on_verdicts(verdicts, records)
        except EdgeradError as error:
            yield error
        if tracking:
            tracking.finish()
            yield from rules.on_tracks(tracking, name)
        yield from rules.finish()

    def _open_and_judge(self, run: Run, tracking: Tracking | None, item: Any) -> Results:
        try:
            opened = self.opened(item)
        except EdgeradError as error:
            return iter([error])
        return self.judge(opened, getattr(opened, "name", None) or self.name(item), run, tracking)


def listed(data: Any) -> Sequence[Any]:
    """A lone path as a list, and not as one input for each of its letters."""
    return [data] if isinstance(data, str | PathLike) else data


def expanded(inputs: Sequence[Any], find: Callable[[Path], Sequence[Any]]) -> list[Any]:
    """The inputs, with each path replaced by what `find` gives for it, or by its error."""
    items: list[Any] = []
    for given in inputs:
        try:
            items += find(Path(given)) if isinstance(given, str | PathLike) else [given]
        except EdgeradError as error:
            items.append(error)
    return items
