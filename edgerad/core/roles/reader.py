"""The contract for a file format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from edgerad.core.errors import InputError

RADAR_HELP = "The description of a radar that gives raw samples: TOML, or its vendor's settings file."


@dataclass(frozen=True)
class Reader:
    """Opens one format, as what its task's `open` gives. `read` gets the path and the task's options."""

    name: str
    task: str
    description: str
    claims: Callable[[Path], bool]  # a quick guess, from the name or the first bytes
    read: Callable[[Path, Any], Any]
    exclusive: bool = False  # it knows its files by their content, so no other reader is asked about them
    header: Callable[[Path], Mapping[str, Any]] | None = None  # further fields for `edgerad inspect` to show
    folder_levels: str = ""  # a pattern for the folders in its data sets that name no class
    class_spellings: Mapping[str, str] = field(default_factory=dict)  # a class, and a pattern for its aliases
    class_suffixes: str = ""  # a pattern for what may follow those classes in a folder's name
    single: bool = False  # no file holds several inputs, so none is opened just to count them


class StrayFileError(InputError):
    """A file is sound but holds something else, such as a plot or an array of labels."""


class WrongTaskError(StrayFileError):
    """A file is sound, but belongs to another task."""


def named(*suffixes: str) -> Callable[[Path], bool]:
    """A `claims` function for files whose names end in one of these, in either case."""
    return lambda path: path.name.lower().endswith(suffixes)
