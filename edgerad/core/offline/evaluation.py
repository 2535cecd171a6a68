"""A model's results on labelled data. Each task has a subclass that turns them into measures and figures."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from edgerad.core.errors import EdgeradError, log
from edgerad.core.model.loading import Model
from edgerad.core.pipeline.inference import Inference, listed
from edgerad.core.registry import plugins
from edgerad.core.support.tables import Table
from edgerad.core.support.workers import Workers

Outcome = TypeVar("Outcome")
Tallies = Mapping[Hashable, tuple[float, float]]  # successes and trials, for each part of the data

MOST_PANELS = 8  # inputs or models that get maps, matrices, galleries and lists of their own in a report
USUAL_PFA = 0.01  # at which detectors are measured against each other, whatever each was trained for


class Contest(NamedTuple):
    """What candidates are ranked by, on the same data."""

    measure: str  # its heading
    tallies: Sequence[Tallies]  # of each candidate
    note: str = ""


class Evaluation(ABC, Generic[Outcome]):
    """The outcome on each input, and the errors of the inputs that had none."""

    headings: ClassVar[Mapping[str, str]] = {}  # what people read in place of a column's name
    ranked_by: ClassVar[str] = ""  # the heading of the rate that `tallies` counts
    pfa = USUAL_PFA  # for a measure that is taken at a set false-alarm rate

    def __init__(self, model: Model, results: Iterable[Outcome | EdgeradError]) -> None:
        self.model, results = model, list(results)
        self.outcomes = [result for result in results if not isinstance(result, EdgeradError)]
        self.errors = [result for result in results if isinstance(result, EdgeradError)]

    @abstractmethod
    def measure(self) -> dict[str, Table]:
        """The tables of `eval`, under keys that programs can rely on."""

    @classmethod
    @abstractmethod
    def summary(cls, evaluations: Sequence[Self]) -> dict[str, Any]:
        """One row of `compare`, pooled over these."""

    @classmethod
    def figures(cls, evaluations: Mapping[str, Self]) -> Iterator[tuple[str, str, Any]]:
        """The title, note and matplotlib figure of each picture in a report."""
        return iter(())

    def tallies(self) -> Tallies:
        """What `compare` ranks by: successes and trials in each independent part of the data, by its name."""
        return {}

    @classmethod
    def contest(cls, evaluations: Sequence[Self]) -> Contest:
        """In place of `tallies`, where the measure or its data depends on the other candidates."""
        return Contest(cls.ranked_by, [evaluation.tallies() for evaluation in evaluations])

    def inputs(self, given: Sequence[Any]) -> Sequence[Any]:
        """Those of the given inputs that had an outcome, where the task can tell them apart."""
        return given

    @cached_property
    def measures(self) -> dict[str, Table]:
        return self.measure() if self.outcomes else {}

    def tables(self) -> list[Table]:
        """What was measured here, then what the model noted in training."""
        notes = self.model.header["training"]["notes"] if self.outcomes else {}
        noted = [Table(title, rows) for title, rows in notes.get("tables", {}).items()]
        losses = [{"iteration": step, "loss": loss} for step, loss in enumerate(notes.get("loss", ()))]
        measured = [
            replace(table, headings={**self.headings, **table.headings}) for table in self.measures.values()
        ]
        return [*measured, *noted, *[Table("Loss in training", losses)] * bool(losses)]

    def warn_of_training_data(self, name: str) -> None:
        message = "%s: %s was trained on this, so its figures flatter it; test on other data"
        log.warning(message, name, self.model.id)


def evaluate(
    model: Model,
    data: Sequence[Any],
    read_options: Any = None,
    workers: Workers | None = None,
    *,
    noise: bool = True,
    pfa: float | None = None,
) -> Evaluation[Any]:
    """Measure a model on labelled paths, or a task's inputs in memory. `noise` adds a task's slow sweeps.

    A detector is also measured at the false-alarm rate `pfa`: by default that given to `load_model`, or 0.01.
    """
    inference = Inference(model, read_options, workers or Workers())
    evaluation = plugins().task(model.task).part("offline")().evaluate(inference, listed(data), noise)
    evaluation.pfa = pfa or model.decision_options.get("pfa") or USUAL_PFA
    return evaluation
