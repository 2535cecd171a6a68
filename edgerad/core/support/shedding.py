"""The queue between a thread that must never wait and one that may fall behind."""

import threading
import time
from collections import deque
from typing import Generic, TypeVar

T = TypeVar("T")
_ITEM_BYTES = 1_024  # what any item costs beyond its data


class SheddingQueue(Generic[T]):
    """Holds up to `limit_bytes`. Past that, its oldest items go until `kept_bytes` are left."""

    def __init__(self, limit_bytes: int, kept_bytes: int) -> None:
        self._limit_bytes, self._kept_bytes = limit_bytes, kept_bytes
        self._items: deque[tuple[T, int, float]] = deque()
        self.size_bytes = 0
        self._changed = threading.Condition()
        self._closed = False

    def put(self, item: T, size_bytes: int) -> list[T]:
        """Add an item without waiting, and return those that were shed to make room."""
        size_bytes += _ITEM_BYTES
        with self._changed:
            shed = []
            if self.size_bytes + size_bytes > self._limit_bytes:
                while self._items and self.size_bytes + size_bytes > self._kept_bytes:
                    shed.append(self._pop())
            self._items.append((item, size_bytes, time.monotonic()))
            self.size_bytes += size_bytes
            self._changed.notify()
        return shed

    def offer(self, item: T, size_bytes: int) -> bool:
        """Add an item only if nothing need be shed for it."""
        with self._changed:
            fits = self.size_bytes + size_bytes + _ITEM_BYTES <= self._limit_bytes
            return fits and not self.put(item, size_bytes)

    def get(self, timeout_s: float | None = None) -> T | None:
        """The oldest item; None once the time is up or the queue is finished."""
        with self._changed:
            self._changed.wait_for(lambda: self._items or self._closed, timeout_s)
            return self._pop() if self._items else None

    def clear(self) -> list[T]:
        with self._changed:
            return [self._pop() for _ in range(len(self._items))]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    @property
    def finished(self) -> bool:
        return self._closed and not self._items

    @property
    def oldest_age_s(self) -> float:
        with self._changed:
            return time.monotonic() - self._items[0][2] if self._items else 0.0

    def _pop(self) -> T:
        item, size_bytes, _ = self._items.popleft()
        self.size_bytes -= size_bytes
        return item
