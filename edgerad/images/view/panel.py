"""What the page is told of SAR images: the latest chips, and the latest scene."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array
from edgerad.core.live import Item, Log, Panel
from edgerad.images.data.targets import Targets
from edgerad.images.view.scene import ShownScene, png_of

CHIPS, CHIP_SIDE = 12, 256


class ImagePanel(Panel):
    name, folder = "images", Path(__file__).with_name("page")

    def __init__(self) -> None:
        self._chips = Log(CHIPS)
        self._pixels: dict[str, Array] = {}  # of the latest chips, by their pictures' names
        self._scene: ShownScene | None = None

    def show(self, frame: Any, batches: Sequence[Any]) -> None:
        if isinstance(batches[0], Targets):
            self._scene = ShownScene(batches[0])
            return
        step, number = -(-max(frame.pixels.shape) // CHIP_SIDE), self._chips.count + 1
        self._pixels[f"{number}.png"] = frame.pixels[::step, ::step].copy()
        self._pixels.pop(f"{number - 2 * CHIPS}.png", None)
        (record,) = batches[0].records("")
        self._chips.add({name: record[name] for name in ("label", "best", "confidence")})

    def news(self, known: Mapping[str, str]) -> Item:
        chips = self._chips.since(int(known.get("chip", 0)))
        return {"chips": chips, "scene": self._scene.id if self._scene else ""}

    def file(self, name: str) -> bytes | Item | None:
        if (pixels := self._pixels.get(name)) is not None:
            return png_of(_chip_greys(pixels))
        return self._scene.file(name) if self._scene else None


def _chip_greys(pixels: Array) -> Array:
    """The square root of the magnitude, which shows both the bright scatterers and the shadow."""
    level = np.sqrt(np.abs(np.nan_to_num(pixels.astype(np.float32))))
    return (255 * (level / (np.quantile(level, 0.997) or 1)).clip(0, 1)).astype(np.uint8)
