"""Spreads work over cores or a Dask cluster. Results, messages and errors come back in the order given."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from edgerad.core.errors import EdgeradError, log, needs_extra
from edgerad.core.support.progress import hidden

T = TypeVar("T")
R = TypeVar("R")
Messages = list[tuple[int, str]]  # each one's level and text


@dataclass(frozen=True)
class Workers:
    """`jobs` local processes, or the workers of the Dask scheduler at an address. They share our files."""

    jobs: int = 1
    scheduler: str | None = None

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        if not self._worth_spreading(items):
            yield from map(function, items)
            return
        task = partial(_task, function, Path.cwd(), log.getEffectiveLevel())
        for result, error, messages in (self._on_cluster if self.scheduler else self._on_cores)(task, items):
            for level, message in messages:
                log.log(level, "%s", message)
            if error is not None:
                raise error
            yield result

    def chain(self, function: Callable[[T], Iterable[R]], items: Sequence[T]) -> Iterator[R]:
        """What `function` yields for each item. In one process it streams; a worker sends an item's whole."""
        work = (lambda item: list(function(item))) if self._worth_spreading(items) else function
        for results in self.map(work, items):
            yield from results

    def _worth_spreading(self, items: Sequence[T]) -> bool:
        return self.scheduler is not None or (self.jobs > 1 and len(items) > 1)

    def _on_cores(self, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        with needs_extra("train", "--jobs"):
            import joblib
        return joblib.Parallel(self.jobs, return_as="generator")(map(joblib.delayed(task), items))

    def _on_cluster(self, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """Dask runs a task again when its worker dies."""
        with needs_extra("dask", "--scheduler"):
            import distributed
        try:
            with distributed.Client(self.scheduler, timeout=10, set_as_default=False) as client:
                waiting = deque(client.submit(task, item, pure=False) for item in items)
                while waiting:
                    yield waiting.popleft().result()
        except (OSError, ValueError, distributed.KilledWorker) as error:
            raise EdgeradError(
                f"{self.scheduler}: {error}; check the Dask scheduler and its workers"
            ) from error


def keep_freed_memory() -> None:
    """Have glibc keep freed memory, as page faults can double a batch's time. For edgerad's own processes.

    glibc gives freed memory back to the kernel beyond twice the largest block that it has freed so far.
    """
    np.empty(24 * 2**20, np.uint8)


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _task(function: Callable[[T], R], folder: Path, level: int, item: T) -> tuple[Any, Any, Messages]:
    """The result or else the error, and what was logged meanwhile."""
    thread, messages = threading.get_ident(), Messages()

    def hold_back(record: logging.LogRecord) -> bool:
        """Only this thread's messages, since a Dask worker runs a task on each of several."""
        if record.thread == thread:
            messages.append((record.levelno, record.getMessage()))
        return record.thread != thread

    if folder.is_dir():
        os.chdir(folder)  # so that relative paths mean, and are printed as, what the user typed
    log.setLevel(level)
    log.addFilter(hold_back)
    hidden.set(True)
    keep_freed_memory()
    try:
        return function(item), None, messages
    except EdgeradError as error:
        return None, error, messages
    finally:
        log.removeFilter(hold_back)
