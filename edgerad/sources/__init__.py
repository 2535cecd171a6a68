"""Finds inputs on disk, and opens each with the reader that claims it."""

import logging
import stat
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from edgerad.data.capture import Capture
from edgerad.data.chips import Chip, Stack
from edgerad.errors import EdgeradError, InputError, naming, reading
from edgerad.registry import plugins, wrong_task
from edgerad.roles.reader import Reader, ReadOptions, StackError, StrayFileError
from edgerad.sources.captures.sigmf import COLLECTION, DATA, META, recordings_of
from edgerad.sources.captures.twins import captures_in, raw_files_in
from edgerad.sources.chips.classes import one_spelling as one_spelling
from edgerad.sources.chips.lists import ChipEntry as ChipEntry
from edgerad.sources.chips.lists import is_chip_list, is_list_name, read_list
from edgerad.sources.folders import chips_in, files_under
from edgerad.sources.raw.description import description_of, load_radar, recordings_among

if TYPE_CHECKING:
    from edgerad.sources.raw.captures import RawCapture

log = logging.getLogger("edgerad")
T = TypeVar("T")

_NO_OPTIONS = ReadOptions()
_last_stack: dict[object, Stack] = {}  # its chips are opened one by one, and opening it may load it whole


def find_captures(path: Path, options: ReadOptions | None = None) -> list[Path]:
    """The capture at `path`, or those in and below that folder, or those of that SigMF collection."""
    if path.suffix.lower() == COLLECTION:
        with reading(path):
            return recordings_of(path)
    if not path.is_dir():
        return [path]
    with naming(path):
        files = files_under(path)
        readers = {file: reader for file in files if (reader := reader_for(file, "sea"))}
        if description := (options or _NO_OPTIONS).radar_file:
            captures = recordings_among(raw_files_in(readers), description)
        else:
            captures = captures_in(path, readers)
        if not captures:
            raise _unreadable("this folder holds no captures", files, "sea")
    return captures


def pairs_once(inputs: Sequence[T]) -> list[T]:
    """The inputs without a SigMF data file whose metadata is among them, as a shell's `pier.*` gives."""
    paths = [Path(item) if isinstance(item, str | PathLike) else None for item in inputs]
    halves = {path.with_suffix(DATA) for path in paths if path and path.suffix == META}
    return [item for item, path in zip(inputs, paths, strict=True) if not halves or path not in halves]


def find_chips(path: Path, *, labelled: bool = False, options: ReadOptions | None = None) -> list[ChipEntry]:
    """The chip at `path`, or those in that folder, CSV list or stack. With `labelled`, each has its class."""
    with naming(path):
        if path.is_dir():
            files = files_under(path)
            entries = chips_in(
                path, _chip_files(path, files, options), labelled, partial(_unstacked, options=options)
            )
            if not entries:
                raise _unreadable("this folder holds no chips", files, "sar")
        elif is_list_name(path) and path.is_file() and (is_chip_list(path) or not reader_for(path, "sea")):
            entries = read_list(path, labelled)
        else:
            entries = _unstacked(ChipEntry(path, None), options)
            if labelled and entries[0].path == path:
                open_chip(path, options)
                raise InputError("one chip has no class; give a folder of class folders, or a CSV list")
            if labelled and not all(entry.label for entry in entries):
                raise InputError(
                    "its chips lack labels; save them beside the stack, as an array called labels"
                )
    return entries


def open_capture(path: str | Path, options: ReadOptions | None = None) -> Capture:
    """Open a capture in any format that a reader knows. Its samples are read as they are needed."""
    if not Path(path).exists() and Path(f"{path}{META}").exists():  # a SigMF pair, by its shared name
        path = f"{path}{META}"
    if raw := open_raw_file(path, options):
        with naming(path):
            return raw.checked()
    return read_file(path, "sea", options)


def open_raw_file(path: str | Path, options: ReadOptions | None = None) -> "RawCapture | None":
    """Raw samples and what looks wrong in them, if a radar's description is given or lies beside them."""
    path, options = Path(path), options or _NO_OPTIONS
    with reading(path):
        if not (description := options.radar_file or description_of(path)):
            return None
        from edgerad.sources.raw.captures import open_raw

        _check_file(path)
        return open_raw(path, load_radar(description), replace(options, radar_file=description))


def open_chip(path: str | Path | ChipEntry, options: ReadOptions | None = None) -> Chip:
    """Read a SAR chip in any format that a reader knows. Those of a stack are `stack.npz/0` and so on.

    Its geometry is what the file states, or else the columns of the entry's list, or else the options.
    """
    if isinstance(path, ChipEntry):
        chip = _stored_chip(path.path, options).stating(path.geometry)
    else:
        chip = _stored_chip(path if isinstance(path, Path) else Path(path), options)
    return chip.stating(options.geometry()) if options else chip


def _stored_chip(path: Path, options: ReadOptions | None) -> Chip:
    if path.name.isdecimal() and path.parent.is_file():
        stack = _chip_or_stack(path.parent, options)
        if not isinstance(stack, Stack) or int(path.name) >= len(stack.labels):
            raise InputError(f"{path}: {path.parent.name} has no such chip; a stack counts them from 0")
        with reading(path):
            return stack.read(int(path.name))
    if isinstance(chip := read_file(path, "sar", options), Stack):
        raise StackError(f"{path}: it holds {len(chip.labels)} chips; name one, as in {path.name}/0")
    return chip


def _chip_or_stack(path: Path, options: ReadOptions | None) -> Chip | Stack:
    status = path.stat()
    key = path.absolute(), status.st_size, status.st_ctime_ns, options or _NO_OPTIONS
    found = _last_stack.get(key) or read_file(path, "sar", options)
    if isinstance(found, Stack):
        _last_stack.clear()
        _last_stack[key] = found
    return found


def _unstacked(entry: ChipEntry, options: ReadOptions | None) -> list[ChipEntry]:
    """The chips of a stack, or else the entry itself, whose faults are reported when it is opened."""
    if entry.path.suffix.lower() in (".jpg", ".jpeg", ".png"):  # never a stack, so spared a second decoding
        return [entry]
    with suppress(EdgeradError, OSError):
        if isinstance(stack := _chip_or_stack(entry.path, options), Stack):
            return [
                ChipEntry(entry.path / str(n), label or entry.label) for n, label in enumerate(stack.labels)
            ]
    return [entry]


def read_file(path: str | Path, task: str, options: ReadOptions | None = None) -> Any:
    """Open a file with the reader that claims it for this task."""
    path, options = path if isinstance(path, Path) else Path(path), options or _NO_OPTIONS
    with reading(path):
        _check_file(path)
        if reader := reader_for(path, task):
            return reader.read(path, options)
        if not (other := reader_for(path)) and is_list_name(path) and is_chip_list(path):
            raise wrong_task("sar", task)
        if not other and options.datatype and (raw := plugins().find("reader", "raw")).task == task:
            return raw.read(path, options)
        if not other and is_list_name(path) and (text := plugins().find("reader", "text")).task == task:
            return text.read(path, options)  # which says what its rows lack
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


def _check_file(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("this is not a regular file; name one")
    if not status.st_size:
        raise InputError("it is empty; copy it again")


def _chip_files(folder: Path, files: list[Path], options: ReadOptions | None) -> list[Path]:
    """The files that chip readers claim. Those of a rarer format are opened, in case they are strays."""
    readers = {file: reader.name for file in files if (reader := reader_for(file, "sar"))}
    formats = {file: name + file.suffix.rstrip("0123456789") for file, name in readers.items()}
    usual = dict(Counter(formats.values()).most_common(1))
    strays = {file for file, kind in formats.items() if kind not in usual and _is_stray(file, options)}
    if strays:
        log.info("%s: left out %d files that hold no chip, such as %s", folder, len(strays), min(strays).name)
    return [file for file in formats if file not in strays]


def _is_stray(path: Path, options: ReadOptions | None) -> bool:
    try:
        open_chip(path, options)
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
