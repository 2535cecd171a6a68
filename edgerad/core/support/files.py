"""Reading settings, and writing a file so that a failure leaves the old one whole."""

import os
import sys
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from edgerad.core.errors import InputError, UsageError, naming

LARGEST_SETTINGS_BYTES = 2**20


def read_toml(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(LARGEST_SETTINGS_BYTES + 1)
    if len(content) > LARGEST_SETTINGS_BYTES:
        raise InputError("it is too large for a settings file; name the TOML file")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError("it is not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"it is not valid TOML ({error}); correct that line") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a new file that takes `path`'s place once the block has ended well and it is on the disk."""
    check_writable(path)
    target = path.resolve()
    _remove_abandoned_drafts(target.parent)
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with claimed(draft), draft.open("wb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Mark a file as being written, for `is_claimed`, until the block or the process ends."""
    with path.open("ab") as file:
        _lock(file)
        yield


def is_claimed(path: Path) -> bool:
    with path.open("rb") as file:
        return not _lock(file)


def _lock(file: BinaryIO) -> bool:
    """False if another has the lock. Windows has none, but does not let an open file be removed."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, (fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except OSError as error:  # some network file systems refuse every lock
            return not isinstance(error, BlockingIOError)
    return True


@cache
def _remove_abandoned_drafts(folder: Path) -> None:
    """Those that a killed command left. Once for each folder is enough."""
    for draft in folder.glob(".*.*[0-9].part"):
        with suppress(OSError):
            # A live process's draft is unlocked for an instant as it is opened and closed.
            process = draft.suffixes[-2][1:]
            if process.isdecimal() and not (is_claimed(draft) or Path("/proc", process).exists()):
                draft.unlink()


def check_writable(
    path: Path, inputs: Sequence[str | os.PathLike[str]] = (), endings: Sequence[str] = ()
) -> None:
    """Refuse an output path before the long work that would fill it.

    With `endings`, only a file of that kind is replaced: `-o *.mat` must not overwrite a capture.
    """
    with naming(path):
        if path.exists() and not path.is_file():
            raise InputError("this is not a regular file; name a file to write")
        if path.exists():
            if any(os.path.exists(given) and path.samefile(given) for given in inputs):  # noqa: PTH110
                raise InputError("writing here would overwrite an input; choose another output")
            if endings and path.suffix.lower() not in endings and path.stat().st_size:
                raise InputError(
                    f"writing here would overwrite a file that is no {endings[0]}; choose another output"
                )
            if not os.access(path, os.W_OK):
                raise InputError("it is read-only; make it writable or choose another output")
        if not os.access(path.resolve().parent, os.W_OK):
            raise InputError("its folder is missing or read-only; create the folder or choose another")
