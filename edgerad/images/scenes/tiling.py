"""Cuts a scene into the tiles that a model judges, in one pass from top to bottom."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgerad.core import Array, Configurable, Expects, Framer, InputError, UsageError, option, progress
from edgerad.images.data.scenes import NO_DATA, Scene, Tile, Window
from edgerad.images.data.sea_level import CELL, REACH, SQUARE, SeaLevel


@dataclass(kw_only=True)
class TilingOptions(Configurable):
    """Training settles them, and they are changed as the decision's options are."""

    spacing_m: float = option(0.0, "Finer pixels are averaged to about this; 0 leaves them", minimum=0)
    skip_empty: bool = option(False, "Judge only the places where something stands out of the sea")


class Tiler(Framer):
    """Each tile has the margin and alignment that the model's classifier asked for.

    A model may also have fine pixels averaged, the sea's level measured, and empty sea skipped.
    """

    def __init__(self, expects: Expects) -> None:
        self.alignment = expects.get("alignment", 1)
        self.margin = -(-expects.get("margin", 0) // self.alignment) * self.alignment
        options = TilingOptions(
            spacing_m=expects.get("spacing_m", 0), skip_empty=expects.get("skip_empty", False)
        )
        self.spacing_m, self.skip_empty = options.spacing_m, options.skip_empty
        self.by_sea = expects.get("by_sea", False)
        if self.skip_empty and (self.alignment % SQUARE or not self.by_sea):
            raise UsageError("only a network that scales by the sea can skip it; leave out skip_empty")

    def cut(self, frames: Sequence[Scene]) -> Iterator[Tile]:
        for scene in frames:
            step = scene.step_to(self.spacing_m)
            coarse, self._has_data = scene.reduced(step), False
            cores = coarse.cores(self.margin, self.alignment)
            for core in progress(cores, scene.name, len(cores)) if len(cores) > 1 else cores:
                yield from (tile.standing_for(scene, step) for tile in self._tiles(coarse, core))
            if not self._has_data:
                raise InputError(NO_DATA)

    def _tiles(self, scene: Scene, core: Window) -> Iterator[Tile]:
        """The sea's level in a tile's margin depends on pixels beyond it, so those are read too."""
        window = scene.around(core, self.margin)
        rows, columns = scene.around(_widened(window, CELL), REACH) if self.by_sea else window
        pixels = scene.read(rows, columns)
        self._has_data = self._has_data or bool(scene.has_data(pixels).any())
        sea = SeaLevel.of(pixels, scene.nodata, scene.scale) if self.by_sea else None

        def tile(part: Window, margin: int) -> Tile:
            down, across = scene.around(part, margin)
            top, left = down.start - rows.start, across.start - columns.start
            own = pixels[top : down.stop - rows.start, left : across.stop - columns.start]
            return Tile(
                own, scene, part, down.start, across.start, sea=sea and replace(sea, top=top, left=left)
            )

        if not self.skip_empty:
            yield tile(core, self.margin)
            return
        wide = tile(_widened(core, CELL), CELL)
        squares = wide.sea_level.occupied(wide.pixels)

        def squares_of(part: Window) -> Array:
            down, across = (
                slice((side.start - start) // SQUARE, -((start - side.stop) // SQUARE))
                for side, start in zip(part, (wide.top, wide.left), strict=True)
            )
            return squares[down, across]

        places = np.argwhere(squares_of(core)) * SQUARE + [core[0].start, core[1].start]
        if not len(places):  # one pixel, which gives the columns of no records
            corner = slice(core[0].start, core[0].start + 1), slice(core[1].start, core[1].start + 1)
            yield replace(tile(corner, 0), occupied=squares_of(corner))
            return
        for part in self._clusters(places // self.alignment * self.alignment):
            part = scene.around(part, 0)
            yield replace(tile(part, self.margin), occupied=squares_of(part))

    def _clusters(self, places: Array) -> list[Window]:
        """Windows round `places` (place, row/column), parted at gaps wherever that leaves fewer pixels."""
        (top, left), (bottom, right) = places.min(0).tolist(), (places.max(0) + self.alignment).tolist()
        best = [(slice(top, bottom), slice(left, right))]
        taken = [np.unique(side) for side in places.T]
        gaps = [np.diff(side, append=side[-1]) for side in taken]
        axis = int(gaps[1].max() > gaps[0].max())
        if gaps[axis].max() > self.margin // 2 + self.alignment:
            before = places[:, axis] <= taken[axis][gaps[axis].argmax()]
            best = min(
                best, self._clusters(places[before]) + self._clusters(places[~before]), key=self._pixels
            )
        return best

    def _pixels(self, windows: list[Window]) -> int:
        room = 2 * self.margin
        return sum(
            (rows.stop - rows.start + room) * (across.stop - across.start + room) for rows, across in windows
        )


def _widened(window: Window, unit: int) -> Window:
    """So that it begins and ends at multiples of `unit`."""
    rows, columns = (slice(side.start - side.start % unit, side.stop + -side.stop % unit) for side in window)
    return rows, columns
