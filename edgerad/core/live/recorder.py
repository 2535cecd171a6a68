"""`edgerad record`: the stream into a folder, with no model."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from edgerad.core.data.frames import Refusal
from edgerad.core.errors import InputError, log, naming
from edgerad.core.live.health import Health
from edgerad.core.live.quota import Quota, QuotaFull
from edgerad.core.live.receiver import Receiver
from edgerad.core.registry import plugins

_POLL_S = 0.1
_SILENCE_S = 5.0  # with no frame for this long, the radar is reported as silent


class Writer(ABC):
    """Keeps one task's frames in the recorder's folder, and adds each finished file to its `paths`."""

    grace_s = 0.0  # how long past the time asked to wait, for frames that keep a time of their own

    def __init__(self, recorder: "Recorder") -> None:
        self.recorder, self.quota = recorder, recorder.quota

    @abstractmethod
    def add(self, frame: Any) -> None: ...

    def flush(self) -> None:  # noqa: B027
        """Nothing is arriving, so write what waits."""

    def close(self) -> None:  # noqa: B027
        """Finish the file that is open."""


class Recorder:
    def __init__(self, folder: Path, quota_mb: float, seconds: float = math.inf) -> None:
        self.paths: list[Path] = []
        self.quota, self.left_s = Quota(folder, quota_mb), seconds
        self._cause = "no frame arrived; check that the front-end sends there"  # if nothing is recorded

    def run(self, source: str, stopping: Callable[[], object], radar: Path | None = None) -> dict[str, int]:
        """Record until the time or the quota is used up, or `stopping()`. Returns the receiver's counts."""
        self.quota.reserve(1)
        receiver = Receiver(source, radar)
        log.info("listening on %s and recording to %s", receiver.source.address, self.quota.folder)
        try:
            with naming(self.quota.folder), ExitStack() as closing:
                self._follow(receiver, stopping, closing)
        except QuotaFull as full:
            if not self.paths:
                raise
            log.warning("%s", full)
        finally:
            receiver.stop()
        if receiver.error:
            raise receiver.error
        if not self.paths:
            raise InputError(f"{receiver.source.address}: {self._cause}")
        return receiver.counts

    def _follow(self, receiver: Receiver, stopping: Callable[[], object], closing: ExitStack) -> None:
        health = Health(receiver.source.address, _SILENCE_S, receiver.source.loss_advice)
        writers: dict[type, Writer] = {}
        tick_s, deadline_s = 0.0, math.inf
        while self.left_s > 0 and not receiver.frames.finished:
            if stopping() or time.monotonic() > deadline_s:
                receiver.stop()
            if isinstance(frame := receiver.frames.get(_POLL_S), Refusal):
                health.heard(frame)
                health.refused(frame.cause)
                self._cause = frame.cause
            elif frame is not None:
                health.heard(frame)
                if (kind := type(frame)) not in writers:
                    writers[kind] = plugins().task_of(frame).part("writer")(self)
                    closing.callback(writers[kind].close)
                deadline_s = min(deadline_s, time.monotonic() + self.left_s + writers[kind].grace_s)
                writers[kind].add(frame)
            else:
                for writer in writers.values():
                    writer.flush()
            if time.monotonic() > tick_s:
                tick_s = time.monotonic() + 1
                health.tick(receiver.counts)


def claim_file(folder: Path, prefix: str, suffix: str, utc_s: float | None = None) -> Path:
    """Create an empty file named after a moment, without touching any that is there."""
    moment = datetime.fromtimestamp(time.time() if utc_s is None else utc_s, UTC)
    stem = f"{prefix}-{moment:%Y%m%dT%H%M%S}_{moment.microsecond // 1000:03}Z"
    for attempt in count(1):
        path = folder / f"{stem}{f'_{attempt}' * (attempt > 1)}{suffix}"
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path
