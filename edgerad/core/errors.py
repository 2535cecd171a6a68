"""The errors that edgerad raises on purpose. Each message is one line: the file, the cause, the remedy."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("edgerad")  # for all that is said without stopping the work


class EdgeradError(Exception):
    """The root of edgerad's errors."""


class InputError(EdgeradError):
    """An input, a list or a recipe cannot be used."""


class ModelError(EdgeradError):
    """A model cannot be loaded, made or saved."""


class UsageError(EdgeradError):
    """A name or an option is wrong."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap imports that only an extra provides, so that a missing one names the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise EdgeradError(
            f"{purpose} needs {error.name}, which is not installed; "
            f"in edgerad's folder, run: pip install '.[{extra}]'"
        ) from error


@contextmanager
def reading(source: object) -> Iterator[None]:
    """As `naming`, around a file's reader. Libraries report a damaged file by errors of any type."""
    with naming(source):
        try:
            yield
        except MemoryError as error:
            raise InputError(
                "memory ran out while it was read; free some, or use a larger machine"
            ) from error
        except ImportError as error:  # as when there is no memory to map a library into
            raise InputError(
                f"its reader could not be loaded ({error}); free memory, or reinstall"
            ) from error
        except Exception as error:
            if isinstance(error, EdgeradError) or getattr(error, "errno", None) not in (None, errno.EINVAL):
                raise
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
            raise InputError(f"it is cut short, damaged or misnamed ({cause}); copy it again") from error


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Begin the message of any edgerad or system error raised inside with `source`, such as a path."""
    try:
        yield
    except OSError as error:
        if isinstance(error, BrokenPipeError):
            raise
        other = f" ({error.filename})" if error.filename and str(error.filename) != str(source) else ""
        raise InputError(
            f"{source}: {error.strerror or error}{other}; check the path and its disk"
        ) from error
    except EdgeradError as error:
        if str(error).startswith(f"{source}:"):
            raise
        raise type(error)(f"{source}: {error}") from error
