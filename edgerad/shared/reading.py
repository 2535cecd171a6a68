"""Opens a file with the reader that claims it, or says whose file it is."""

import stat
from pathlib import Path
from typing import Any

from edgerad.core import InputError, WrongTaskError, cannot_draw, plugins, reader_for, reading
from edgerad.shared.lists import is_chip_list, is_list_name
from edgerad.shared.read_options import ReadOptions

NO_OPTIONS = ReadOptions()
_CONTENTS = {"sea": "a capture of pulses", "sar": "SAR imagery", "scene": "a SAR scene"}


def read_file(path: str | Path, task: str, options: ReadOptions | None = None) -> Any:
    """Open a file with the reader that claims it for this task."""
    path, options = path if isinstance(path, Path) else Path(path), options or NO_OPTIONS
    with reading(path):
        check_file(path)
        if reader := reader_for(path, task):
            return reader.read(path, options)
        if not (other := reader_for(path)) and is_list_name(path) and is_chip_list(path):
            raise wrong_task("sar", task)
        if not other and options.datatype and (raw := plugins().find("reader", "raw")).task == task:
            return raw.read(path, options)
        if not other and is_list_name(path) and (text := plugins().find("reader", "text")).task == task:
            return text.read(path, options)  # which says what its rows lack
        raise unreadable("no reader knows this format", [path], task)


def check_file(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("this is not a regular file; name one")
    if not status.st_size:
        raise InputError("it is empty; copy it again")


def unreadable(cause: str, files: list[Path], task: str) -> InputError:
    """Why none of these files is input for the task: they are another task's, or of no known format."""
    for reader in filter(None, map(reader_for, files)):
        if reader.task != task:
            return wrong_task(reader.task, task)
    formats = ", ".join(name for name, offer in plugins().offers("reader").items() if offer.item.task == task)
    return InputError(f"{cause}; give one of the formats {formats}, which `edgerad plugins` describes")


def wrong_task(found: str, wanted: str) -> WrongTaskError:
    """The error for a file that holds input for the task `found`, and was given to the task `wanted`."""
    held, needed = (_CONTENTS.get(task) or plugins().task(task).takes for task in (found, wanted))
    needed = "a chip" if (found, wanted) == ("scene", "sar") else needed  # a scene is SAR imagery too
    return WrongTaskError(f"this is {held}, not {needed}; use a {found} model or recipe")


def check_drawable(path: Path) -> None:
    if path.is_dir() or (is_list_name(path) and not reader_for(path)):
        raise cannot_draw(path)
