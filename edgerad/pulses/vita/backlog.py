"""Keeps the packets that the current stream did not take, as they may begin the next."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from edgerad.pulses.vita.sequencing import MAX_HELD_BYTES

Batch = TypeVar("Batch")

TAKEOVER_S = 0.25  # how long a stream must be silent before another replaces it
BACKLOG_S = 1.5  # how long packets wait for their context, or for a takeover
_MOST_REMEMBERED = 16  # senders, or radar contexts
_BATCH_BYTES = 1024  # the memory of a batch's Python objects


class Backlog(Generic[Batch]):
    """`heard_s` is when the current stream was last heard, or minus infinity if there is none."""

    def __init__(self, hold_s: float) -> None:
        self._hold_s = hold_s
        self._batches: deque[tuple[float, Batch, int]] = deque()  # each with its arrival and its memory
        self._bytes = 0
        self._begun_s = -math.inf  # the first arrival since `heard_s`
        self._tried_s = -math.inf

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[tuple[float, Batch]]:
        return ((arrived_s, batch) for arrived_s, batch, _ in self._batches)

    @property
    def newest(self) -> tuple[float, Batch]:
        return self._batches[-1][:2]

    def add(self, batch: Batch, size: int, arrived_s: float, heard_s: float) -> None:
        self._batches.append((arrived_s, batch, size + _BATCH_BYTES))
        self._bytes += size + _BATCH_BYTES
        if self._begun_s <= heard_s:
            self._begun_s = arrived_s

    def may_take_over(self, now_s: float, heard_s: float) -> bool:
        return bool(self._batches) and now_s >= max(self._tried_s + self._hold_s, heard_s + TAKEOVER_S)

    def has_lasted(self, heard_s: float) -> bool:
        """The stream's own past must keep coming to be a restart, rather than a burst of repeats."""
        return heard_s < self._begun_s <= self.newest[0] - TAKEOVER_S

    def note_try(self, now_s: float) -> None:
        self._tried_s = self.newest[0] if math.isinf(now_s) else now_s

    def clear(self) -> None:
        self._batches.clear()
        self._bytes = 0

    def trim(self, now_s: float, heard_s: float) -> list[Batch]:
        """Drop and return what is too old or too much, and what the stream has outlived."""
        oldest_s, dropped = max(now_s - BACKLOG_S, heard_s - self._hold_s), []
        while self._batches and (self._batches[0][0] < oldest_s or self._bytes > MAX_HELD_BYTES):
            _, batch, size = self._batches.popleft()
            self._bytes -= size
            dropped.append(batch)
        return dropped


def remember(table: dict[Any, Any], key: object, value: object) -> None:
    """Keep what a sender has said, for the latest few only."""
    table.pop(key, None)
    table[key] = value
    if len(table) > _MOST_REMEMBERED:
        del table[next(iter(table))]
