"""The half of a task that trains and measures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from edgerad.core.data.arrays import Array
from edgerad.core.data.training import Examples, Fitted, TrainingSet
from edgerad.core.errors import ModelError, UsageError
from edgerad.core.model.loading import Model
from edgerad.core.offline.evaluation import Evaluation
from edgerad.core.offline.recipe import Recipe
from edgerad.core.pipeline.inference import Inference
from edgerad.core.registry import plugins
from edgerad.core.roles.decision import Decision

Data = Sequence[Any]  # paths, or a task's inputs in memory, such as (frame, label) pairs
Scoring = Callable[[TrainingSet], Sequence[Examples]]  # the fitted graph's scores of any set

TRAINING_SHARE = 0.7  # of what `compare` is given, when there is no test data


class Split(NamedTuple):
    """Data to train on, and other data to test on."""

    name: str
    train: Data
    test: Data
    read_options: Any = None  # for those of both sides that are still to be opened


class NoSkillError(ModelError):
    """The model is no better than chance."""


@dataclass(frozen=True)
class Skill:
    """How a model did in training, and whether that is better than chance."""

    summary: str  # such as "91.2% of 300 frames right, where chance is 33.3%"
    problem: str = ""  # why it must not be saved, and the remedy


class OfflineTask(ABC):
    """`options` are the task's for "read". Past `gather`, `data` is the `TrainingSet` that it gave."""

    needs_data = True  # False where some classifiers learn nothing

    @abstractmethod
    def gather(self, recipe: Recipe, data: Data, empty: TrainingSet, options: Any) -> TrainingSet:
        """Open every input, check that together they are enough, and fill `empty` with them."""

    @abstractmethod
    def self_check_values(self, recipe: Recipe) -> Array:
        """A small made-up frame for the self-check, so that a model holds none of its owner's samples."""

    @abstractmethod
    def evaluate(self, inference: Inference, data: Data, thorough: bool) -> Evaluation[Any]:
        """Run the model over labelled data. Without `thorough`, leave out what is slow."""

    def folds(self, recipe: Recipe, data: Any) -> Iterator[tuple[TrainingSet, TrainingSet]]:
        """(to fit, held out) for each block of the data, which a decision is calibrated on."""
        return iter(())

    def exported(self, found: Any, /, data: TrainingSet) -> Fitted:
        """What a classifier's `fit` gave in place of a `Fitted`, such as a network, as one."""
        raise ModelError(f"it gave a {type(found).__name__}; return an edgerad.Fitted")

    def skill(
        self, recipe: Recipe, data: Any, decision: Decision[Any], score: Scoring, held_out: Sequence[Examples]
    ) -> Skill | None:
        """How the calibrated model did on the `held_out` scores or, if there are none, on `score(data)`."""
        return None

    def expects(self, recipe: Recipe, data: Any) -> dict[str, Any]:
        """What a model trained on this expects of its input, as JSON values."""
        return {}

    def trained_on(self, data: Any) -> dict[str, Any]:
        """What the model file says of its training data, as JSON values."""
        return {}

    def splits(self, data: Data, test: Data, each: bool, options: Any) -> list[Split]:
        """What `compare` trains and tests on."""
        if each or not test:
            raise UsageError("this task cannot split its data; give --test, and leave out --each")
        return [Split("test", data, test)]

    def made_up_data(self, recipe: Recipe) -> Data:
        """What `check_plugin` trains on when it is given nothing."""
        return ()

    def check_extractor(self, recipe: Recipe, data: Any) -> None:  # noqa: B027
        """For `check_plugin`: raise AssertionError if the features have the wrong shape or type."""

    def check_model(self, model: Model, data: Any) -> None:  # noqa: B027
        """For `check_plugin`: raise AssertionError at the first contract that the trained stages break."""


def offline_half(task: str) -> OfflineTask:
    return plugins().task(task).part("offline")()
