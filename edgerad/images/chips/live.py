"""Live chips: keeping each as a .npy file, and opening those of a watched folder."""

import io

import numpy as np

from edgerad.core import InputFile, replacing
from edgerad.core.live import HotSwap, Writer, claim_file
from edgerad.images.chip_files.lists import ChipEntry
from edgerad.images.chips.geometry import Geometry
from edgerad.images.chips.large_images import chip_or_scene
from edgerad.images.data.chips import Chip
from edgerad.images.data.scenes import Scene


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


class ChipHotSwap(HotSwap):
    def open(self, file: InputFile) -> Chip | Scene:
        return chip_or_scene(ChipEntry(file.path, None), file.options, Geometry.of(self.model.expects))
