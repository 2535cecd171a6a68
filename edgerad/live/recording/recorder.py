"""`edgerad record`: the stream into a folder, with no model."""

import io
import logging
import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from edgerad.data.chips import Chip
from edgerad.data.pulses import Pulses
from edgerad.errors import InputError, naming
from edgerad.live.health import Health
from edgerad.live.receiver import Receiver
from edgerad.live.recording.growing import Recording, claim_file
from edgerad.live.recording.quota import Quota, QuotaFull
from edgerad.sources.captures.sigmf import DATA
from edgerad.support.files import replacing
from edgerad.tasks.sea.windowing import LONGEST_GAP_PULSES

log = logging.getLogger("edgerad")

LARGEST_FILE_BYTES = 2**31  # a FAT-formatted stick takes no file of 4 GB
_POLL_S, _SILENCE_S, _GRACE_S = 0.1, 5.0, 2.0


class Recorder:
    """Pulses go into SigMF captures, a new one for each stream, and each chip into a .npy file."""

    def __init__(self, folder: Path, quota_mb: float, seconds: float = math.inf) -> None:
        self.paths: list[Path] = []
        self._quota, self._left_s = Quota(folder, quota_mb), seconds
        self._recording: Recording | None = None
        self._next_pulse = 0

    def run(self, source: str, stopping: Callable[[], object]) -> dict[str, int]:
        """Record until the time or the quota is used up, or `stopping()`. Returns the receiver's counts."""
        self._quota.reserve(1)
        receiver = Receiver(source)
        log.info("listening on %s and recording to %s", receiver.source, self._quota.folder)
        try:
            with naming(self._quota.folder):
                try:
                    self._follow(receiver, stopping)
                finally:
                    self._close()
        except QuotaFull as full:
            if not self.paths:
                raise
            log.warning("%s", full)
        finally:
            receiver.stop()
        if not self.paths:
            raise InputError(f"{receiver.source}: no frame arrived; check that the front-end sends there")
        return receiver.counts

    def _follow(self, receiver: Receiver, stopping: Callable[[], object]) -> None:
        health, tick_s, deadline_s = Health(receiver.source, _SILENCE_S, receiver.advice), 0.0, math.inf
        while self._left_s > 0 and not receiver.frames.finished:
            if stopping() or time.monotonic() > deadline_s:
                receiver.stop()
            if (frame := receiver.frames.get(_POLL_S)) is not None:
                health.heard(frame)
                grace_s = 0 if isinstance(frame, Chip) else _GRACE_S  # pulses keep their own time
                deadline_s = min(deadline_s, time.monotonic() + self._left_s + grace_s)
                self._add_chip(frame) if isinstance(frame, Chip) else self._add_pulses(frame)
            elif self._recording is not None:
                self._recording.flush()
            if time.monotonic() > tick_s:
                tick_s = time.monotonic() + 1
                health.tick(receiver.counts)

    def _add_pulses(self, block: Pulses) -> None:
        prf_hz, recording = block.radar.prf_hz, self._recording
        if self._left_s < len(block.iq) / prf_hz:
            block = block.between(0, block.first_pulse + max(1, round(self._left_s * prf_hz)))
        self._left_s = round(self._left_s - len(block.iq) / prf_hz, 9)
        if recording is not None and (
            not recording.takes(block)
            or recording.size_bytes > LARGEST_FILE_BYTES
            or block.first_pulse > self._next_pulse + LONGEST_GAP_PULSES
        ):
            self._close()
        if self._recording is None:
            path = claim_file(self._quota.folder, "capture", DATA)
            self._recording = Recording(path, self._quota.reserve)
        self._recording.add(block)
        self._next_pulse = block.stop_pulse

    def _add_chip(self, chip: Chip) -> None:
        np.save(content := io.BytesIO(), chip.pixels)
        self._quota.reserve(content.tell())
        path = claim_file(self._quota.folder, "chip", ".npy")
        try:
            with replacing(path) as file:
                file.write(content.getbuffer())
        except OSError:
            path.unlink()
            raise
        self.paths.append(path)

    def _close(self) -> None:
        recording, self._recording = self._recording, None
        if recording is not None:
            try:
                recording.close()
            finally:
                self.paths += [recording.meta_path] * bool(recording.pulse_count)
