"""Finds inputs on disk, and opens each with the reader that claims it."""

from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from edgerad.core import (
    EdgeradError,
    InputError,
    StrayFileError,
    files_under,
    log,
    naming,
    reader_for,
    reading,
)
from edgerad.images.chip_files.folders import chips_in
from edgerad.images.chip_files.lists import ChipEntry, read_list
from edgerad.images.data.chips import Chip, Stack
from edgerad.images.scene_files.products import is_product_folder
from edgerad.shared.lists import is_chip_list, is_list_name
from edgerad.shared.read_options import ReadOptions
from edgerad.shared.reading import NO_OPTIONS, read_file, unreadable, wrong_task

_last_stack: dict[object, Stack] = {}  # its chips are opened one by one, and opening it may load it whole


def find_chips(path: Path, *, labelled: bool = False, options: ReadOptions | None = None) -> list[ChipEntry]:
    """The chip at `path`, or those in that folder, CSV list or stack. With `labelled`, each has its class."""
    with naming(path):
        if path.is_dir():
            if is_product_folder(path):
                raise wrong_task("scene", "sar")
            files = files_under(path)
            unstack = partial(_unstacked, options=options)
            entries = chips_in(path, _chip_files(path, files, options), labelled, unstack)
            if not entries:
                raise unreadable("this folder holds no chips", files, "sar")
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


def open_chip(path: str | Path | ChipEntry | Chip, options: ReadOptions | None = None) -> Chip:
    """Read a SAR chip in any format that a reader knows. Those of a stack are `stack.npz/0` and so on.

    Its geometry is what the file states, or else the columns of the entry's list, or else the options.
    """
    if isinstance(path, Chip):
        chip = path
    elif isinstance(path, ChipEntry):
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
        raise InputError(f"{path}: it holds {len(chip.labels)} chips; name one, as in {path.name}/0")
    return chip


def _chip_or_stack(path: Path, options: ReadOptions | None) -> Chip | Stack:
    status = path.stat()
    key = path.absolute(), status.st_size, status.st_ctime_ns, options or NO_OPTIONS
    found = _last_stack.get(key) or read_file(path, "sar", options)
    if isinstance(found, Stack):
        _last_stack.clear()
        _last_stack[key] = found
    return found


def _unstacked(entry: ChipEntry, options: ReadOptions | None) -> list[ChipEntry]:
    """The chips of a stack, or else the entry itself, whose faults are reported when it is opened."""
    with suppress(EdgeradError, OSError):
        if (reader := reader_for(entry.path, "sar")) and reader.single:
            return [entry]
        if isinstance(stack := _chip_or_stack(entry.path, options), Stack):
            return [
                ChipEntry(entry.path / str(n), label or entry.label) for n, label in enumerate(stack.labels)
            ]
    return [entry]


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
