"""Keeps each live chip as a .npy file."""

import io

import numpy as np

from edgerad import Chip, replacing
from edgerad.live.recording.growing import claim_file
from edgerad.live.recording.recorder import Writer


class ChipWriter(Writer):
    def add(self, frame: Chip) -> None:
        np.save(content := io.BytesIO(), frame.pixels)
        self.quota.reserve(content.tell())
        path = claim_file(self.quota.folder, "chip", ".npy")
        try:
            with replacing(path) as file:
                file.write(content.getbuffer())
        except OSError:
            path.unlink()
            raise
        self.recorder.paths.append(path)
