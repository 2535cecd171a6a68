"""Finds inputs on disk, and opens each with the reader that claims it."""

import logging
import stat
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeVar

from edgerad.data.capture import Capture
from edgerad.data.chips import Chip
from edgerad.data.pulses import Task
from edgerad.errors import EdgeradError, InputError, naming
from edgerad.registry import plugins
from edgerad.roles.reader import Reader, ReadOptions, StrayFileError, wrong_task
from edgerad.sources.captures.sigmf import DATA, META
from edgerad.sources.chips.lists import ChipEntry, is_chip_list, is_list_name, read_list
from edgerad.sources.folders import captures_in, chips_in, files_under, one_spelling

__all__ = [
    "ChipEntry",
    "find_captures",
    "find_chips",
    "one_spelling",
    "open_capture",
    "open_chip",
    "pairs_once",
]

log = logging.getLogger("edgerad")
T = TypeVar("T")

_NO_OPTIONS = ReadOptions()
_REMEDIES = {
    "sea": "give SigMF, NetCDF, MATLAB, NumPy or text with I and Q columns, or --datatype for raw I/Q",
    "sar": "give Phoenix, JPEG, PNG, TIFF, NumPy or MATLAB chips",
}


def find_captures(path: Path) -> list[Path]:
    """The capture at `path`, or those in and below that folder."""
    if not path.is_dir():
        return [path]
    with naming(path):
        files = files_under(path)
        captures = captures_in(path, [file for file in files if reader_for(file, "sea")])
        if not captures:
            raise _nothing_in(files, "sea")
    return captures


def pairs_once(inputs: Sequence[T]) -> list[T]:
    """The inputs without a SigMF data file whose metadata is among them, as a shell's `pier.*` gives."""
    paths = [Path(item) if isinstance(item, str | PathLike) else None for item in inputs]
    halves = {path.with_suffix(DATA) for path in paths if path and path.suffix == META}
    return [item for item, path in zip(inputs, paths, strict=True) if not halves or path not in halves]


def find_chips(path: Path, *, labelled: bool = False) -> list[ChipEntry]:
    """The chip at `path`, or those in that folder or CSV list. With `labelled`, each has its class."""
    with naming(path):
        if path.is_dir():
            files = files_under(path)
            entries = chips_in(path, _chip_files(path, files), labelled)
            if not entries:
                raise _nothing_in(files, "sar")
        elif is_list_name(path) and path.is_file() and (is_chip_list(path) or not reader_for(path, "sea")):
            entries = read_list(path, labelled)
        elif labelled:
            open_chip(path)
            raise InputError("one chip has no class; give a folder of class folders, or a CSV list")
        else:
            entries = [ChipEntry(path, None)]
    return entries


def open_capture(path: str | Path, options: ReadOptions | None = None) -> Capture:
    """Open a capture in any format that a reader knows. Its samples are read as they are needed."""
    if not Path(path).exists() and Path(f"{path}{META}").exists():  # a SigMF pair, by its shared name
        path = f"{path}{META}"
    capture = _read(Path(path), "sea", options or _NO_OPTIONS)
    assert isinstance(capture, Capture)
    return capture


def open_chip(path: str | Path) -> Chip:
    """Read a SAR chip in any format that a reader knows."""
    chip = _read(path if isinstance(path, Path) else Path(path), "sar", _NO_OPTIONS)
    assert isinstance(chip, Chip)
    return chip


def reader_for(path: Path, task: Task) -> Reader | None:
    for offer in plugins().offers("reader").values():
        if offer.item.task == task and offer.item.claims(path):
            return offer.item
    return None


def _read(path: Path, task: Task, options: ReadOptions) -> Capture | Chip:
    with naming(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("this is not a regular file; name one")
        if not status.st_size:
            raise InputError("it is empty; copy it again")
        if reader := reader_for(path, task):
            return reader.read(path, options)
        other: Task = "sar" if task == "sea" else "sea"
        if reader_for(path, other) or (task == "sea" and is_list_name(path) and is_chip_list(path)):
            raise wrong_task(other)
        if task == "sea" and options.datatype:
            return plugins().find("reader", "raw").read(path, options)
        raise InputError(f"no reader knows this format; {_REMEDIES[task]}")


def _chip_files(folder: Path, files: list[Path]) -> list[Path]:
    """The files that chip readers claim. Those of a rarer format are opened, in case they are strays."""
    claimed = [(file, reader.name) for file in files if (reader := reader_for(file, "sar"))]
    formats = [name if name == "phoenix" else file.suffix for file, name in claimed]
    usual = max(dict.fromkeys(formats), key=formats.count, default="")
    strays = {
        file for (file, _), kind in zip(claimed, formats, strict=True) if kind != usual and _is_stray(file)
    }
    if strays:
        log.info("%s: left out %d files that hold no chip, such as %s", folder, len(strays), min(strays).name)
    return [file for file, _ in claimed if file not in strays]


def _is_stray(path: Path) -> bool:
    try:
        open_chip(path)
    except EdgeradError as error:  # a damaged chip is kept, so that it is reported
        return isinstance(error, StrayFileError)
    return False


def _nothing_in(files: list[Path], task: Task) -> InputError:
    other: Task = "sar" if task == "sea" else "sea"
    if any(reader_for(file, other) for file in files):
        return wrong_task(other)
    kind = "captures" if task == "sea" else "chips"
    return InputError(f"this folder holds no {kind}; {_REMEDIES[task]}")
