"""Gives each alarm an id and a picture, keeps it for review, and only then passes it on."""

import json
import math
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from edgerad.core import EdgeradError, Records, SheddingQueue, naming, replacing
from edgerad.core.live import Warnings
from edgerad.pulses.live.alarm_pictures import Sketcher

Alarm = dict[str, Any]
Drawing = Callable[[], bytes]  # of a PNG file

FOLDER, ENDING = "alarms", ".alarm.json"
MOST_ALARMS = 1_000  # that are kept for review
# An alarm goes on without its picture if too many wait to be drawn, or too little time is left to stop in.
_MOST_DRAWINGS, _DRAWING_BYTES, _DRAWING_S = 32, 2**20, 0.3


class AlarmDesk:
    """The detection thread calls `take`. The disk and the drawing are left to a thread of its own.

    `store` puts records where a kill cannot lose them, and `publish` shows them to everybody.
    """

    def __init__(
        self, folder: Path | None, store: Callable[[Records], None], publish: Callable[[Records], None]
    ) -> None:
        self.folder, self._sketcher = folder and folder.absolute() / FOLDER, Sketcher()
        self.fault: str | None = None
        self._count = 0
        self._store, self._publish = store, publish
        self._open: dict[tuple[Any, Any], list[Alarm]] = {}  # by zone and track
        self._kept = deque(sorted(self.folder.glob(f"*{ENDING}")) if self.folder else ())
        self._queue: SheddingQueue[tuple[Alarm, Alarm, Drawing | None]] = SheddingQueue(2**62, 0)
        self._warnings, self._deadline_s = Warnings(), math.inf
        self._thread = threading.Thread(target=self._work, name="alarms", daemon=True)
        self._thread.start()

    @property
    def counts(self) -> dict[str, int]:
        return {"alarms": self._count, "open_alarms": sum(map(len, list(self._open.values())))}

    def latest(self, count: int) -> list[Alarm]:
        """Of those that are kept, oldest first."""
        return [alarm for alarm in read_alarms(list(self._kept)[-count:]) if isinstance(alarm, dict)]

    def follow(self, batches: Sequence[Any], events: Sequence[Records]) -> None:
        self._sketcher.follow(batches, events)

    def take(self, alarms: Records, clip: Path | None) -> None:
        for alarm in alarms:
            key, drawing = (alarm.get("zone"), alarm.get("track")), None
            if alarm.get("event") == "cleared" and key in self._open:
                raised = self._open[key].pop(0)
                if not self._open[key]:
                    del self._open[key]
            else:
                moment = datetime.fromtimestamp(alarm.get("utc_s") or time.time(), UTC)
                raised = alarm | {"id": f"{moment:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"}
                raised |= {"clip": clip and str(clip.absolute()), "picture": None}
                self._open.setdefault(key, []).append(raised)
                self._count += 1
                if self.folder and self._queue.size_bytes < _MOST_DRAWINGS * _DRAWING_BYTES:
                    drawing = self._sketcher.sketch(alarm)
            self._queue.put((alarm, raised, drawing), _DRAWING_BYTES if drawing else 0)

    def close(self, deadline_s: float) -> None:
        self._deadline_s = deadline_s
        self._queue.close()
        self._thread.join(max(0.0, deadline_s - time.monotonic()))

    def _work(self) -> None:
        while (item := self._queue.get()) is not None:
            (alarm, raised, drawing), self.fault = item, None
            if drawing is not None and time.monotonic() < self._deadline_s - _DRAWING_S:
                raised["picture"] = self._save(f"{raised['id']}.png", drawing)
            records = Records.from_dicts("alarm", [alarm | {k: raised[k] for k in ("id", "clip", "picture")}])
            self._store(records)
            cleared_s = alarm.get("time_s") if alarm.get("event") == "cleared" else None
            self._save(raised["id"] + ENDING, json.dumps(raised | {"cleared_s": cleared_s}).encode)
            self._publish(records)

    def _save(self, name: str, content: Callable[[], bytes]) -> str | None:
        if self.folder is None:
            return None
        path = self.folder / name
        try:
            with naming(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
                if name.endswith(ENDING) and path not in self._kept:
                    self._kept.append(path)
                while len(self._kept) > MOST_ALARMS:
                    for old in (oldest := self._kept.popleft()), _picture_of(oldest):
                        old.unlink(missing_ok=True)
                with replacing(path) as file:
                    file.write(content())
        except Exception as error:  # the alarm must go on, whatever the disk or the drawing does
            self.fault = f"an alarm or its picture was not kept: {error}"
            self._warnings.give(self.fault)
            return None
        return str(path)


def read_alarms(paths: Iterable[Path]) -> Iterable[Alarm | EdgeradError]:
    """Each alarm as it was raised, with `cleared_s`. Its clip and picture are looked for beside it."""
    for path in paths:
        try:
            alarm = json.loads(path.read_bytes())
            clip = alarm["clip"] and path.resolve().parents[1] / Path(alarm["clip"]).name
            files = {"clip": clip, "picture": _picture_of(path)}
            alarm |= {key: str(file) if file and file.exists() else None for key, file in files.items()}
        except (OSError, ValueError, LookupError, TypeError) as error:
            alarm = EdgeradError(f"{path}: it cannot be read as an alarm ({error}); copy it again")
        yield alarm


def _picture_of(path: Path) -> Path:
    return path.with_name(path.name.removesuffix(ENDING) + ".png")
