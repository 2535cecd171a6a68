"""Keeps live pulses as SigMF captures, a new one for each stream."""

from edgerad.core.live import Writer, claim_file
from edgerad.pulses.captures.sigmf import DATA
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.live.growing import Recording

LARGEST_FILE_BYTES = 2**31  # a FAT-formatted stick takes no file of 4 GB


class PulseWriter(Writer):
    grace_s = 2.0
    _recording: Recording | None = None

    def add(self, frame: Pulses) -> None:
        per_s, recorder, recording = frame.radar.pulses_per_s, self.recorder, self._recording
        if recorder.left_s < len(frame.iq) / per_s:
            frame = frame.between(0, frame.first_pulse + max(1, round(recorder.left_s * per_s)))
        recorder.left_s = round(recorder.left_s - len(frame.iq) / per_s, 9)
        if recording and (not recording.takes(frame) or recording.size_bytes > LARGEST_FILE_BYTES):
            self.close()
        if self._recording is None:
            self._recording = Recording(claim_file(self.quota.folder, "capture", DATA), self.quota.reserve)
        self._recording.add(frame)

    def flush(self) -> None:
        if self._recording:
            self._recording.flush()

    def close(self) -> None:
        recording, self._recording = self._recording, None
        if recording:
            try:
                recording.close()
            finally:
                self.recorder.paths += [recording.meta_path] * bool(recording.pulse_count)
