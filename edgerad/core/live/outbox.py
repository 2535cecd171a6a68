"""Alarms that wait for one sink, on disk, so that neither a network that is away nor a kill loses them."""

import hashlib
import json
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from edgerad.core.data.records import Records
from edgerad.core.errors import EdgeradError, naming
from edgerad.core.roles.sink import Sink
from edgerad.core.support.files import replacing

Alarm = dict[str, Any]
MOST_WAITING = 2_000  # records; past this the oldest are dropped


class Outbox:
    """A file for each record, numbered in order. What the disk does not take still waits in memory.

    The folder is named after the sink's destination, so that no alarm goes to another's receiver.
    """

    def __init__(self, sink: Sink, state: Path | None) -> None:
        key = hashlib.sha256(str(sink.destination).encode(errors="replace")).hexdigest()[:8]
        self._folder = state and state / f"outbox-{sink.name}-{key}"
        self._waiting: deque[tuple[Path | None, Alarm]] = deque()
        self._lock, self._number = threading.Lock(), 0
        self.dropped = 0
        self.fault: str | None = None
        for path in sorted(self._folder.glob(f"{'[0-9]' * 12}.json")) if self._folder else ():
            self._number = int(path.stem)
            with suppress(OSError, ValueError, TypeError):
                self._waiting.append((path, dict(json.loads(path.read_bytes()))))

    def __len__(self) -> int:
        return len(self._waiting)

    def put(self, alarms: Records) -> None:
        for alarm in alarms:
            path = self._save(alarm)
            with self._lock:
                self._waiting.append((path, alarm))
            if len(self._waiting) > MOST_WAITING:
                self.dropped += 1
                self.remove(self.first())

    def first(self) -> Alarm:
        return self._waiting[0][1]

    def remove(self, alarm: Alarm) -> None:
        """Forget the first alarm, unless it has been dropped meanwhile."""
        with self._lock:
            path = self._waiting.popleft()[0] if self._waiting and self.first() is alarm else None
        if path is not None:
            with suppress(OSError):  # then it is sent once more, after the next start
                path.unlink()

    def _save(self, alarm: Alarm) -> Path | None:
        if self._folder is None:
            return None
        self._number += 1
        try:
            with naming(path := self._folder / f"{self._number:012}.json"):
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                with replacing(path) as file:
                    file.write(json.dumps(alarm).encode())
        except EdgeradError as error:
            self.fault = f"alarms wait in memory only, as {error}"
            return None
        self.fault = None
        return path
