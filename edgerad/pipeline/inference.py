"""Runs a model over many inputs. A bad input's error takes its place in the results, and the rest go on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from edgerad.data.records import Records
from edgerad.data.scenes import Scene
from edgerad.data.targets import Targets
from edgerad.data.verdicts import Verdicts
from edgerad.errors import EdgeradError, UsageError, naming
from edgerad.model.loading import Model
from edgerad.pipeline.pictures import picture_paths
from edgerad.pipeline.pipeline import Pipeline
from edgerad.pipeline.tracking import Tracking
from edgerad.roles.reader import ReadOptions
from edgerad.sinks.scene_picture import save_picture
from edgerad.sources import pairs_once
from edgerad.support.workers import Workers

Run = Callable[[Pipeline, Any], Iterator[Verdicts]]
Results = Iterator[Records | EdgeradError]


@dataclass(frozen=True)
class Inference:
    """A model, and what is asked of it. With `tracker`, a tracker's options, it gives track events."""

    model: Model
    read_options: ReadOptions = field(default_factory=ReadOptions)
    workers: Workers = field(default_factory=Workers)
    everything: bool = False
    tracker: Mapping[str, Any] | None = None
    pictures: Mapping[str, Path] = field(default_factory=dict)  # where each scene is drawn, by its name
    explain: Path | None = None  # a folder for pictures of what decided each record

    def records(self, inputs: Sequence[Any], picture: Path | None = None) -> Results:
        """Records in the order of `inputs`. Folders and lists stand for what they hold.

        Each scene is drawn with its targets to `picture`, which is a folder if there are several.
        """
        job = self.model.job
        if self.tracker is not None and not job.has_tracks:
            raise UsageError(f"the model {self.model.id} takes {job.takes}, which have no tracks")
        # Masks may be given among the tracker's options, but they act on the model's input.
        if self.tracker and (moved := {k: self.tracker[k] for k in job.input_options if k in self.tracker}):
            model = Model(self.model.content, self.model.decision_options | moved)
            tracker = {key: value for key, value in self.tracker.items() if key not in moved}
            return replace(self, model=model, tracker=tracker).records(inputs, picture)
        if (picture or self.read_options.land) and not job.finds_targets:
            raise UsageError(
                f"--picture and --land are for scenes, but the model {self.model.id} takes {job.takes}"
            )
        if self.explain:
            if not job.explains:
                raise UsageError(f"--explain cannot draw {job.takes}; leave it out")
            with naming(self.explain):
                self.explain.mkdir(parents=True, exist_ok=True)
        items = expanded(inputs, lambda path: job.find(path, self.read_options))
        names = (
            self.name(getattr(item, "path", item)) for item in items if not isinstance(item, EdgeradError)
        )
        return job.infer(replace(self, pictures=picture_paths(picture, [*names])) if picture else self, items)

    def one_by_one(self, items: Sequence[Any], run: Run) -> Results:
        """A new pipeline for each item. Each one's tracks end with it, and their numbers go on."""
        if self.tracker is None:
            return self.workers.chain(partial(self._records, run, None), items)
        return Workers().chain(partial(self._records, run, Tracking(self.tracker)), items)

    def opened(self, item: Any) -> Any:
        """One of the items that `expanded` gave, ready for a pipeline."""
        if isinstance(item, EdgeradError):
            raise item
        if isinstance(item, Path):
            with naming(item):
                return self.model.job.open(item, self.read_options)
        self.model.check_task(item)
        return item

    def name(self, item: Any) -> str:
        """What records and messages call an item."""
        return str(item if isinstance(item, Path) else getattr(item, "name", self.model.job.kind))

    def _records(self, run: Run, tracking: Tracking | None, item: Any) -> Results:
        name = ""
        try:
            opened = item if isinstance(item, Scene) and self.model.job.finds_targets else self.opened(item)
            name = getattr(opened, "name", None) or self.name(item)
            with naming(name):
                for verdicts in run(Pipeline(self.model, tracking), opened):
                    if tracking:
                        yield from tracking.take(name)
                    else:
                        yield verdicts.records(name, everything=self.everything)
                    if isinstance(verdicts, Targets) and name in self.pictures:
                        save_picture(verdicts, self.pictures[name], self.everything)
        except EdgeradError as error:
            yield error
        if tracking:
            tracking.finish()
            yield from tracking.take(name)


def expanded(inputs: Sequence[Any], find: Callable[[Path], Sequence[Any]]) -> list[Any]:
    """The inputs, with each path replaced by what `find` gives for it, or by its error."""
    items: list[Any] = []
    for given in pairs_once(inputs):
        try:
            items += find(Path(given)) if isinstance(given, str | PathLike) else [given]
        except EdgeradError as error:
            items.append(error)
    return items
