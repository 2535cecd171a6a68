"""Notices that the model's file has been replaced."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from edgerad.core.errors import EdgeradError

POLL_S = 0.25  # a changed file must also stay the same for this long


class FileWatch:
    """Once started, calls `changed` when another file or other content is there, and has stopped changing.

    A new date or mode is no change, or a `chmod` would undo a rollback.
    """

    def __init__(self, path: Path, changed: Callable[[], object]) -> None:
        self._path, self._changed = path, changed
        self._known, self._held = self._look(), self._identity()
        self._closed = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._watch, name="watch", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        before = self._known
        while not self._closed.wait(POLL_S):
            now = self._look()
            if now == before and now not in (self._known, None):
                self._known = now
                if (held := self._identity()) != self._held:
                    self._held = held
                    with suppress(EdgeradError):  # whoever refused it has said why
                        self._changed()
            before = now

    def _identity(self) -> tuple[int, bytes] | None:
        with suppress(OSError):
            if self._path.is_file():
                with self._path.open("rb") as file:
                    return self._path.stat().st_ino, hashlib.file_digest(file, "sha256").digest()
        return None

    def _look(self) -> tuple[int, ...] | None:
        try:
            found = self._path.stat()
        except OSError:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
