"""Spreads work over cores or a Dask cluster. Results, messages and errors come back in the order given."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from edgerad.errors import EdgeradError, needs_extra
from edgerad.progress import hidden

log = logging.getLogger("edgerad")
T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Workers:
    """`jobs` local processes, or the workers of the Dask scheduler at an address. They share our files."""

    jobs: int = 1
    scheduler: str | None = None

    @property
    def parallel(self) -> bool:
        return self.jobs > 1 or self.scheduler is not None

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        if not self.parallel or (len(items) < 2 and self.scheduler is None):
            yield from map(function, items)
            return
        with ExitStack() as stack:
            with needs_extra("dask" if self.scheduler else "train", "spreading work"):
                import joblib

                backend = self._cluster(stack) if self.scheduler else "loky"
            run = joblib.Parallel(-1 if self.scheduler else self.jobs, backend, return_as="generator")
            for result, messages in run(joblib.delayed(_task)(function, item, Path.cwd()) for item in items):
                for level, message in messages:
                    log.log(level, "%s", message)
                if isinstance(result, _Raised):
                    raise result.error
                yield result

    def chain(self, function: Callable[[T], Iterable[R]], items: Sequence[T]) -> Iterator[R]:
        """What `function` yields for each item. In one process it streams; a worker sends an item's whole."""
        if not self.parallel or (len(items) < 2 and self.scheduler is None):
            for item in items:
                yield from function(item)
        else:
            for results in self.map(lambda item: list(function(item)), items):
                yield from results

    def _cluster(self, stack: ExitStack) -> str:
        from distributed import Client

        try:
            stack.enter_context(Client(self.scheduler, timeout=10))  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise EdgeradError(
                f"{self.scheduler}: {error}; give a running Dask scheduler's address"
            ) from error
        return "dask"


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


@dataclass(frozen=True)
class _Raised:
    error: EdgeradError


class _Collector(logging.Filter):
    """Holds back the messages of this thread, since a Dask worker runs a task on each of several."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()
        self.messages: list[tuple[int, str]] = []

    def filter(self, record: logging.LogRecord) -> bool:
        if record.thread == self.thread:
            self.messages.append((record.levelno, record.getMessage()))
        return record.thread != self.thread


def _task(function: Callable[[T], R], item: T, folder: Path) -> tuple[Any, list[tuple[int, str]]]:
    if folder.is_dir():
        os.chdir(folder)  # so that relative paths mean, and are printed as, what the user typed
    collector = _Collector()
    log.addFilter(collector)
    hidden.set(True)
    try:
        return function(item), collector.messages
    except EdgeradError as error:
        return _Raised(error), collector.messages
    finally:
        log.removeFilter(collector)
