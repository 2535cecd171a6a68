"""Finds inputs on disk, and opens each with the reader that claims it."""

from pathlib import Path
from typing import NamedTuple

from edgerad.capture import Capture
from edgerad.errors import InputError, naming
from edgerad.frames import Chip, Task
from edgerad.readers import Reader, ReadOptions
from edgerad.registry import plugins


class ChipEntry(NamedTuple):
    path: Path
    label: str | None


def find_captures(path: Path) -> list[Path]:
    """The capture at `path`, or those in that folder."""
    return sorted(path.rglob("*.sigmf-meta")) if path.is_dir() else [path]


def find_chips(path: Path, *, labelled: bool = False) -> list[ChipEntry]:
    """The chip at `path`, or those in that folder or CSV list."""
    if path.suffix != ".csv":
        return [ChipEntry(path, None)]
    import csv

    with path.open() as file:
        return [ChipEntry(path.parent / row["path"], row.get("label")) for row in csv.DictReader(file)]


def open_capture(path: str | Path, options: ReadOptions | None = None) -> Capture:
    capture = _read(Path(path), "sea", options)
    assert isinstance(capture, Capture)
    return capture


def open_chip(path: str | Path) -> Chip:
    chip = _read(Path(path), "sar", None)
    assert isinstance(chip, Chip)
    return chip


def _read(path: Path, task: Task, options: ReadOptions | None) -> Capture | Chip:
    with naming(path):
        for offer in plugins().offers("reader").values():
            reader: Reader = offer.item
            if reader.task == task and reader.claims(path):
                return reader.read(path, options or ReadOptions())
        raise InputError("no reader knows this format; `edgerad plugins` lists the readers")
