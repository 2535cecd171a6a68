"""Everything that `edgerad run` can be told, from options or from one TOML file."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from edgerad.core.errors import UsageError, naming
from edgerad.core.live.receiver import new_source
from edgerad.core.pipeline.rules import anchored, rule_kinds
from edgerad.core.registry import plugins
from edgerad.core.roles.source import DEFAULT_SOURCE
from edgerad.core.support.files import read_toml
from edgerad.core.support.options import Configurable, option
from edgerad.core.support.text import withheld


def record_kinds() -> list[str]:
    return [*(task.kind for task in plugins().tasks()), *rule_kinds(), "track", "status"]


@dataclass(kw_only=True)
class Routing(Configurable):
    """The keys of a [[sinks]] table that are the runtime's. The rest are the sink's own options."""

    records: tuple[str, ...] | None = option(None, "The kinds of record that the sink gets")
    all: bool = option(False, "Give the sink every record, not only detections")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not {*(self.records or ())} <= {*record_kinds()}:
            raise UsageError(
                f"option records is {self.records}; give each as one of {str(record_kinds())[1:-1]}"
            )


@dataclass(kw_only=True)
class RunSettings(Configurable):
    """Everything that `edgerad run` can be told. Each field is a key of its TOML file."""

    model: str
    source: str = option(DEFAULT_SOURCE, "The live input, by its scheme and address")
    radar: str | None = option(None, "The description of a radar that gives raw samples")
    pfa: float | None = option(None, "The false-alarm rate to ask for")
    decision: dict[str, Any] = option({}, "Changes to the options of the model's decision")  # noqa: RUF009
    tracker: dict[str, Any] = option({}, "The tracker's name and options")  # noqa: RUF009
    rules: list[dict[str, Any]] = option([], "Each rule's name and options, in order")  # noqa: RUF009
    sinks: list[dict[str, Any]] = option([], "Each sink's name and options")  # noqa: RUF009
    clips: dict[str, Any] = option({}, "Where and when clips of alarms are kept")  # noqa: RUF009
    view: str | bool | None = option(None, "Serve the live view: at this address, or on loopback")
    control: str | bool = option(True, "The socket for commands: a path, the usual place, or none")
    state: str | bool = option(True, "The folder for what outlasts a run: a path, the usual place, or none")
    unit: str | None = option(None, "This unit's name, which its records, topics and metrics carry")
    watch: bool = option(True, "Swap when the model's file is replaced")
    silence_s: float = option(5.0, "Silence for longer than this is a fault", minimum=0.1, maximum=1e6)

    def __post_init__(self) -> None:
        super().__post_init__()
        new_source(self.source)
        if self.unit is not None and not re.fullmatch(r"\w[\w .-]{0,63}", self.unit):
            raise UsageError(f"option unit is {self.unit!r}; give up to 64 letters, digits, spaces, . and -")

    @property
    def state_folder(self) -> Path | None:
        return usual_state_folder() if self.state is True else Path(self.state) if self.state else None

    @property
    def decision_options(self) -> dict[str, Any]:
        return self.decision | ({} if self.pfa is None else {"pfa": self.pfa})

    @classmethod
    def from_file(cls, path: Path, changes: Mapping[str, Any] | None = None) -> Self:
        """Read a TOML file, whose paths are relative to it. `changes` add to its tables and its sinks."""
        with naming(path):
            table = read_toml(path)
            _anchor_paths(table, path.parent)
            changes = changes or {}
            if "model" in changes:
                table["model"] = changes["model"]
            saved = cls.from_options(table)  # checked by itself, so that no change hides its mistakes
            table["rules"] = saved.rules = [anchored(rule, path.parent) for rule in saved.rules]
            for key, value in changes.items():
                old = getattr(saved, key)
                if type(old) is type(value) and isinstance(value, dict | list):
                    value = old | value if isinstance(value, dict) else old + value
                table[key] = value
            return cls.from_options(table)


def usual_state_folder() -> Path:
    """The one that systemd gives a service, or else the user's own."""
    own = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(os.environ.get("STATE_DIRECTORY") or Path(own, "edgerad"))


def split_sink(table: Mapping[str, Any]) -> tuple[Routing, dict[str, Any]]:
    """A [[sinks]] table as its routing and the rest."""
    own = dict(table)
    if not own.get("name"):
        raise UsageError('a sink has no name; give it one, such as name = "jsonl"')
    if isinstance(own.get("records"), str):
        own["records"] = own["records"].split(",")
    with naming(f"sink {withheld(own['name'])}"):
        return Routing.from_options({key: own.pop(key) for key in ("records", "all") if key in own}), own


def _anchor_paths(table: dict[str, Any], folder: Path) -> None:
    sinks = table.get("sinks")
    places = [(table, "control"), (table, "state"), (table, "radar"), (table.get("clips"), "folder")]
    if isinstance(sinks, list):
        keys = "path", "password_file", "ca_file", "address_file"
        places += [(sink, key) for sink in sinks for key in keys]
    if not str(table.get("model")).replace("-", "_").isidentifier():  # a bare name is a bundled model
        places.append((table, "model"))
    for holder, key in places:
        if isinstance(holder, dict) and isinstance(holder.get(key), str) and holder[key] != "-":
            holder[key] = str(folder / os.path.expanduser(holder[key]))  # noqa: PTH111, as Path's may raise
