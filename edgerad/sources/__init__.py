"""Finds inputs on disk, and opens each with the reader that claims it."""

import logging
import stat
from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from edgerad.data.capture import Capture
from edgerad.data.chips import Chip
from edgerad.errors import EdgeradError, InputError, naming, reading
from edgerad.registry import plugins, wrong_task
from edgerad.roles.reader import Reader, ReadOptions, StrayFileError
from edgerad.sources.captures.sigmf import DATA, META
from edgerad.sources.chips.lists import ChipEntry as ChipEntry
from edgerad.sources.chips.lists import is_chip_list, is_list_name, read_list
from edgerad.sources.folders import captures_in, chips_in, files_under
from edgerad.sources.folders import one_spelling as one_spelling

log = logging.getLogger("edgerad")
T = TypeVar("T")

_NO_OPTIONS = ReadOptions()


def find_captures(path: Path) -> list[Path]:
    """The capture at `path`, or those in and below that folder."""
    if not path.is_dir():
        return [path]
    with naming(path):
        files = files_under(path)
        captures = captures_in(path, [file for file in files if reader_for(file, "sea")])
        if not captures:
            raise _unreadable("this folder holds no captures", files, "sea")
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
                raise _unreadable("this folder holds no chips", files, "sar")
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
    return read_file(path, "sea", options)


def open_chip(path: str | Path, options: ReadOptions | None = None) -> Chip:
    """Read a SAR chip in any format that a reader knows."""
    return read_file(path, "sar", options)


def read_file(path: str | Path, task: str, options: ReadOptions | None = None) -> Any:
    """Open a file with the reader that claims it for this task."""
    path, options = path if isinstance(path, Path) else Path(path), options or _NO_OPTIONS
    with reading(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("this is not a regular file; name one")
        if not status.st_size:
            raise InputError("it is empty; copy it again")
        if reader := reader_for(path, task):
            return reader.read(path, options)
        if not (other := reader_for(path)) and is_list_name(path) and is_chip_list(path):
            raise wrong_task("sar", task)
        if not other and options.datatype and (raw := plugins().find("reader", "raw")).task == task:
            return raw.read(path, options)
        raise _unreadable("no reader knows this format", [path], task)


def reader_for(path: Path, task: str | None = None) -> Reader | None:
    """The reader that claims a file for this task, or for any."""
    offers = plugins().offers("reader").values()
    for _, reader in offers:
        if reader.exclusive and reader.claims(path):
            return reader if task in (None, reader.task) else None
    for _, reader in offers:
        if not reader.exclusive and task in (None, reader.task) and reader.claims(path):
            return reader
    return None


def _chip_files(folder: Path, files: list[Path]) -> list[Path]:
    """The files that chip readers claim. Those of a rarer format are opened, in case they are strays."""
    readers = {file: reader.name for file in files if (reader := reader_for(file, "sar"))}
    formats = {file: name + file.suffix.rstrip("0123456789") for file, name in readers.items()}
    usual = dict(Counter(formats.values()).most_common(1))
    strays = {file for file, kind in formats.items() if kind not in usual and _is_stray(file)}
    if strays:
        log.info("%s: left out %d files that hold no chip, such as %s", folder, len(strays), min(strays).name)
    return [file for file in formats if file not in strays]


def _is_stray(path: Path) -> bool:
    try:
        open_chip(path)
    except EdgeradError as error:  # a damaged chip is kept, so that it is reported
        return isinstance(error, StrayFileError)
    return False


def _unreadable(cause: str, files: list[Path], task: str) -> InputError:
    """Why none of these files is input for the task: they are another task's, or of no known format."""
    for reader in filter(None, map(reader_for, files)):
        if reader.task != task:
            return wrong_task(reader.task, task)
    formats = ", ".join(name for name, offer in plugins().offers("reader").items() if offer.item.task == task)
    return InputError(f"{cause}; give one of the formats {formats}, which `edgerad plugins` describes")
