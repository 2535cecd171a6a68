"""The latest scene as the page shows it: an overview, and each target at the scene's own resolution."""

import io
import secrets
from pathlib import Path

import numpy as np

from edgerad.core import Array
from edgerad.core.live import Item
from edgerad.images.data.scenes import Scene
from edgerad.images.data.targets import CORNERS, Targets
from edgerad.images.scene_picture import greys, overview

PICTURE_SIDE = 1600
MOST_TARGETS = 500
CLOSE_UP_SIDES = 64, 512  # the least and the most; between them, twice the target's box


class CloseUp:
    """The pixels round one target, gathered from the windows that the overview reads anyway."""

    def __init__(self, scene: Scene, record: Item) -> None:
        left, top, right, bottom = (record[name] for name in CORNERS)
        side = int(np.clip(2 * max(right - left, bottom - top), *CLOSE_UP_SIDES))
        self.rows, self.columns = min(side, scene.shape[0]), min(side, scene.shape[1])
        self.top = int(np.clip((top + bottom - self.rows) // 2, 0, scene.shape[0] - self.rows))
        self.left = int(np.clip((left + right - self.columns) // 2, 0, scene.shape[1] - self.columns))
        self._nodata, self._pixels = scene.nodata, np.empty(0)

    @property
    def place(self) -> Item:
        return {"left": self.left, "top": self.top, "rows": self.rows, "columns": self.columns}

    def add(self, pixels: Array, top: int, left: int) -> None:
        """Take what a window of the scene has of it."""
        down, across = self.top - top, self.left - left
        if -self.rows < down < pixels.shape[0] and -self.columns < across < pixels.shape[1]:
            part = pixels[max(down, 0) : down + self.rows, max(across, 0) : across + self.columns]
            if not self._pixels.size:
                self._pixels = np.zeros((self.rows, self.columns), pixels.dtype)
            self._pixels[max(-down, 0) :, max(-across, 0) :][: part.shape[0], : part.shape[1]] = part

    def png(self) -> bytes:
        """Scaled by its own pixels, as a ship is all white at the scene's levels."""
        return png_of(greys(Scene.from_pixels(self._pixels, nodata=self._nodata), self._pixels))


class ShownScene:
    def __init__(self, targets: Targets) -> None:
        scene, self.id = targets.scene, secrets.token_hex(8)
        records = sorted(targets.kept(), key=lambda record: -record["score"])
        close_ups = [CloseUp(scene, record) for record in records[:MOST_TARGETS]]
        about = {
            "name": Path(scene.name).name,
            "model": targets.model,
            "utc_s": scene.start_utc_s,
            "dark": sum(bool(record.get("dark")) for record in records),
            "rows": scene.shape[0],
            "columns": scene.shape[1],
            "count": len(records),
            "targets": [
                record | {"close_up": near.place} for record, near in zip(records, close_ups, strict=False)
            ],
        }

        def gather(pixels: Array, top: int, left: int) -> None:
            for close_up in close_ups:
                close_up.add(pixels, top, left)

        overview(scene, PICTURE_SIDE, gather)[0].save(jpeg := io.BytesIO(), "JPEG", quality=85)
        self._close_ups = {f"{self.id}-{number}.png": near for number, near in enumerate(close_ups, 1)}
        self._whole: dict[str, bytes | Item] = {f"{self.id}.jpg": jpeg.getvalue(), f"{self.id}.json": about}

    def file(self, name: str) -> bytes | Item | None:
        return self._close_ups[name].png() if name in self._close_ups else self._whole.get(name)


def png_of(greys: Array) -> bytes:
    from PIL import Image

    Image.fromarray(greys).save(content := io.BytesIO(), "PNG", compress_level=1)
    return content.getvalue()
