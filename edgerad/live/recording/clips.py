"""Keeps the pulses round each alarm with the stages' memory, so that `infer` raises the same alarm."""

import io
import threading
import time
from pathlib import Path

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.pulses import Pulses
from edgerad.errors import EdgeradError, naming
from edgerad.live.recording.growing import FLUSH_S, Recording, claim_file
from edgerad.live.recording.quota import Quota
from edgerad.live.recording.tape import TAPE_BYTES, Tape
from edgerad.live.settings import ClipSettings
from edgerad.live.warning import Warnings
from edgerad.model.loading import Model
from edgerad.sources.captures.sigmf import DATA, STATE
from edgerad.support.files import replacing
from edgerad.support.shedding import SheddingQueue

PREFIX = "alarm"
_LONGEST_S = 60.0  # further alarms lengthen a clip, up to this
_MOST_WRITERS = 2  # clips that may wait for the disk at once


class Clips:
    """The detection thread calls `follow` for each block. Other threads do the writing."""

    def __init__(self, settings: ClipSettings) -> None:
        self.settings = settings
        self.count = 0  # of the clips that reached the disk
        self.fault: str | None = None  # why the latest alarm has no whole clip
        self._quota = Quota(Path(settings.folder), settings.quota_mb, expendable=PREFIX)
        self._writers: list[threading.Thread] = []
        self._disk = threading.Lock()  # a writer waits for the one before it
        self._queue: SheddingQueue[Pulses] | None = None  # of the clip that is open
        self._tape: Tape | None = None
        self._stop_pulse = self._latest_stop_pulse = 0.0
        self._warnings = Warnings()

    def follow(self, block: Pulses, tape: Tape, model: Model, alarm: bool) -> None:
        """Take the block that was just judged."""
        if self._queue is not None and (tape is not self._tape or self._queue.finished):
            self.end()  # another model or stream has taken over, or the writer has failed
        began = alarm and self._queue is None and bool(tape) and self._begin(block, tape, model)
        if self._queue is None:
            return
        if not began and not self._queue.offer(block, block.nbytes):
            self._warn("the disk is too slow, so a clip is cut short; use a faster one")
            self.end()
        if alarm:
            after = block.stop_pulse + self.settings.after_s * block.radar.pulses_per_s
            self._stop_pulse = after if began else max(self._stop_pulse, min(after, self._latest_stop_pulse))
        if block.stop_pulse >= self._stop_pulse:
            self.end()

    def end(self) -> None:
        if self._queue is not None:
            self._queue.close()
        self._queue = self._tape = None

    def close(self, deadline_s: float) -> None:
        self.end()
        for writer in self._writers:
            writer.join(max(0.0, deadline_s - time.monotonic()))

    def _begin(self, block: Pulses, tape: Tape, model: Model) -> bool:
        self._writers = [writer for writer in self._writers if writer.is_alive()]
        if len(self._writers) >= _MOST_WRITERS:
            self._warn("the disk is too slow, so an alarm has no clip; use a faster one")
            return False
        radar = block.radar
        quarter_quota_pulses = self._quota.limit_bytes / 4 / block.iq[0].nbytes
        self._latest_stop_pulse = block.stop_pulse + min(
            _LONGEST_S * radar.pulses_per_s, quarter_quota_pulses
        )
        self._queue, self._tape = SheddingQueue(TAPE_BYTES // 2, kept_bytes=0), tape
        utc_s = (
            None if radar.start_utc_s is None else radar.start_utc_s + block.stop_pulse / radar.pulses_per_s
        )
        work = (model, *tape.play(), self._queue, utc_s)
        self._writers.append(threading.Thread(target=self._write, args=work, name="clip", daemon=True))
        self._writers[-1].start()
        return True

    def _write(
        self,
        model: Model,
        memory: dict[str, Array],
        blocks: list[Pulses],
        queue: SheddingQueue[Pulses],
        utc_s: float | None,
    ) -> None:
        quota = self._quota
        try:
            with self._disk, naming(quota.folder):
                quota.recount()
                if not (copy := quota.folder / f"model-{model.digest[:8]}.onnx").exists():
                    self._save(copy, model.content)
                quota.in_use = path = claim_file(quota.folder, PREFIX, DATA, utc_s)
                about = {"core:description": f"An alarm of the model {model.id}", "edgerad:state": True}
                self._record(Recording(path, quota.reserve, about, keep_numbers=True), memory, blocks, queue)
        except EdgeradError as error:
            self._warn(f"a clip is cut short or missing: {error}")
        finally:
            queue.close()
            queue.clear()

    def _record(
        self, clip: Recording, memory: dict[str, Array], blocks: list[Pulses], queue: SheddingQueue[Pulses]
    ) -> None:
        state_path = clip.data_path.with_suffix(STATE)
        try:
            start = np.array([blocks[0].first_pulse, blocks[0].cell_count])
            np.savez(content := io.BytesIO(), allow_pickle=False, start=start, **memory)
            self._save(state_path, content.getvalue())
            while blocks:
                clip.add(blocks.pop(0))
            clip.flush()
            self.fault = None
            while not queue.finished:
                if (block := queue.get(FLUSH_S)) is None:
                    clip.flush()
                else:
                    clip.add(block)
        finally:
            try:
                clip.close()
            finally:
                self.count += bool(clip.pulse_count)
                if not clip.pulse_count:
                    state_path.unlink(missing_ok=True)

    def _save(self, path: Path, content: bytes) -> None:
        self._quota.reserve(len(content))
        with replacing(path) as file:
            file.write(content)

    def _warn(self, message: str) -> None:
        self.fault = message
        self._warnings.give(message)
