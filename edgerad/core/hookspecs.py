"""The hooks that a plugin may implement. Each is called once, to discover what the plugin offers."""
# mypy: disable-error-code="empty-body"

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from edgerad.core.roles.classifier import Classifier
from edgerad.core.roles.decision import Decision
from edgerad.core.roles.extractor import Extractor
from edgerad.core.roles.finder import Finder
from edgerad.core.roles.front_end import FrontEnd
from edgerad.core.roles.reader import Reader
from edgerad.core.roles.rule import Rule
from edgerad.core.roles.sink import Sink
from edgerad.core.roles.source import Source
from edgerad.core.roles.task import Task
from edgerad.core.roles.tracker import Tracker

if TYPE_CHECKING:
    import typer

# What each hook `register_ROLEs` must return.
ROLES: dict[str, type] = {
    "source": Source,
    "task": Task,
    "preprocessor": FrontEnd,
    "extractor": Extractor,
    "classifier": Classifier,
    "decision": Decision,
    "finder": Finder,
    "tracker": Tracker,
    "rule": Rule,
    "reader": Reader,
    "sink": Sink,
    "recipe": Path,
    "model": Path,
}
hookspec = pluggy.HookspecMarker("edgerad")
hookimpl = pluggy.HookimplMarker("edgerad")


@hookspec
def register_sources() -> Iterable[type[Source]]:
    """Return classes that read a live input."""


@hookspec
def register_tasks() -> Iterable[type[Task]]:
    """Return classes that each know a kind of frame."""


@hookspec
def register_preprocessors() -> Iterable[type[FrontEnd]]:
    """Return classes that turn a radar's raw samples into frames."""


@hookspec
def register_extractors() -> Iterable[type[Extractor[Any]]]:
    """Return classes that turn frames into features."""


@hookspec
def register_classifiers() -> Iterable[type[Classifier]]:
    """Return classes that learn a graph from features to scores."""


@hookspec
def register_decisions() -> Iterable[type[Decision[Any]]]:
    """Return classes that turn scores into verdicts."""


@hookspec
def register_finders() -> Iterable[type[Finder]]:
    """Return classes that find a model's frames within a larger input."""


@hookspec
def register_trackers() -> Iterable[type[Tracker]]:
    """Return classes that join detections into targets."""


@hookspec
def register_rules() -> Iterable[type[Rule]]:
    """Return classes that drop records, add columns to them or raise alarms."""


@hookspec
def register_readers() -> Iterable[Reader]:
    """Return readers of file formats."""


@hookspec
def register_sinks() -> Iterable[type[Sink]]:
    """Return classes that deliver records."""


@hookspec
def register_recipes() -> Iterable[Path]:
    """Return TOML recipes, which users name by their stems."""


@hookspec
def register_models() -> Iterable[Path]:
    """Return model files, which users name by their stems."""


@hookspec
def register_commands(app: "typer.Typer") -> None:
    """Add commands to the command line."""
