"""Keeps the pulses round each alarm with the stages' memory, so that `infer` raises the same alarm."""

import io
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from edgerad.core import (
    Array,
    Configurable,
    EdgeradError,
    Model,
    Records,
    SheddingQueue,
    Tracking,
    UsageError,
    Verdicts,
    naming,
    option,
    replacing,
)
from edgerad.core.live import HotSwap, Quota, Warnings, claim_file
from edgerad.pulses.captures.sigmf import DATA, META, STATE
from edgerad.pulses.captures.sigmf_fields import ALARMS
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.live.growing import FLUSH_S, Recording
from edgerad.pulses.live.tape import TAPE_BYTES, Tape

PREFIX = "alarm"
_LONGEST_S = 60.0  # further alarms lengthen a clip, up to this
_MOST_NOTES = 200  # of the tracks and alarms that one clip names
_NOTED = ("zone", "zone_m", "track", "time_s", "cell", "range_m", "range_rate_m_s")
_MOST_WRITERS = 2  # clips that may wait for the disk at once


@dataclass(kw_only=True)
class ClipSettings(Configurable):
    folder: str
    on: Literal["alarm", "track", "detection"] = option("track", "What starts a clip; with a zone, an alarm")
    before_s: float = option(3.0, "Seconds kept before an alarm", minimum=0, maximum=60)
    after_s: float = option(3.0, "Seconds kept after an alarm", minimum=0, maximum=60)
    quota_mb: float = option(1000.0, "Past this, the oldest clips are deleted", minimum=1, maximum=1e9)


class PulseClips:
    """The detection thread calls `follow` for each block. Other threads do the writing."""

    def __init__(self, options: Mapping[str, Any], tracking: Tracking | None) -> None:
        with naming("clips"):
            self.settings = settings = ClipSettings.from_options(options)
        if settings.on == "track" and tracking is None:
            raise UsageError('clips wait for tracks, but there is no tracker; set clips.on = "detection"')
        self.before_s = settings.before_s
        self.count = 0  # of the clips that reached the disk
        self.fault: str | None = None  # why the latest alarm has no whole clip
        pattern = f"{PREFIX}-{'[0-9]' * 8}T*Z*{DATA}"
        self._quota = Quota(Path(settings.folder), settings.quota_mb, pattern, (META, STATE, DATA))
        self._writers: list[threading.Thread] = []
        self._disk = threading.Lock()  # a writer waits for the one before it
        self._queue: SheddingQueue[Pulses] | None = None  # of the clip that is open
        self._tape: Tape | None = None
        self._path: Path | None = None
        self._notes: list[dict[str, Any]] = []
        self._stop_pulse = self._latest_stop_pulse = 0.0
        self._warnings = Warnings()

    def follow(
        self, block: Pulses, hot_swap: HotSwap, batches: Sequence[Verdicts], events: Sequence[Records]
    ) -> Path | None:
        """Take the block that was just judged, and return the clip that holds it."""
        if (tape := getattr(hot_swap, "tape", None)) is None:
            return None
        starts = ("raised",) if self.settings.on == "alarm" else ("raised", "new")
        causes = [event for records in events for event in records if event.get("event") in starts]
        detected = (
            verdicts.columns["detected"].any() for verdicts in batches if self.settings.on == "detection"
        )
        model, alarm = hot_swap.pipeline.model, any(detected) or bool(causes)
        if self._queue is not None and (tape is not self._tape or self._queue.finished):
            self.end()  # another model or stream has taken over, or the writer has failed
        if self._queue is None:
            self._notes = []
        for cause in causes[: _MOST_NOTES - len(self._notes)]:
            self._notes.append({name: cause.get(name) for name in _NOTED})
        began = alarm and self._queue is None and bool(tape) and self._begin(block, tape, model)
        if self._queue is None:
            return None
        if not began and not self._queue.offer(block, block.nbytes):
            self._warn("the disk is too slow, so a clip is cut short; use a faster one")
            self.end()
        if alarm:
            after = block.stop_pulse + self.settings.after_s * block.radar.pulses_per_s
            self._stop_pulse = after if began else max(self._stop_pulse, min(after, self._latest_stop_pulse))
        if block.stop_pulse >= self._stop_pulse:
            self.end()
        return self._path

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
        most_pulses = min(_LONGEST_S * radar.pulses_per_s, quarter_quota_pulses)
        self._latest_stop_pulse = block.stop_pulse + most_pulses
        time_s = block.stop_pulse / radar.pulses_per_s
        utc_s = None if radar.start_utc_s is None else radar.start_utc_s + time_s
        try:  # the file is made here, so that the alarm can name it
            with naming(self._quota.folder):
                path = claim_file(self._quota.folder, PREFIX, DATA, utc_s)
        except EdgeradError as error:
            self._warn(f"a clip is missing: {error}")
            return False
        self._queue, self._tape = SheddingQueue(TAPE_BYTES // 2, kept_bytes=0), tape
        self._path, about = path.with_suffix(META), f"An alarm of the model {model.id}"
        header = {"core:description": about, "edgerad:state": True, ALARMS: self._notes}
        work = (model, *tape.play(), self._queue, path, header)
        self._writers.append(threading.Thread(target=self._write, args=work, name="clip", daemon=True))
        self._writers[-1].start()
        return True

    def _write(
        self,
        model: Model,
        memory: dict[str, Array],
        blocks: list[Pulses],
        queue: SheddingQueue[Pulses],
        path: Path,
        header: dict[str, Any],
    ) -> None:
        quota = self._quota
        try:
            with self._disk, naming(quota.folder):
                quota.in_use = path
                quota.recount()
                if not (copy := quota.folder / f"model-{model.digest[:8]}.onnx").exists():
                    self._save(copy, model.content)
                self._record(Recording(path, quota.reserve, header, keep_numbers=True), memory, blocks, queue)
        except EdgeradError as error:
            self._warn(f"a clip is cut short or missing: {error}")
            with suppress(OSError):
                if not path.stat().st_size:
                    path.unlink()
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
