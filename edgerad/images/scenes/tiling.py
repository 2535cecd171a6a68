"""Cuts a scene into the tiles that a model judges, in one pass from top to bottom."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from edgerad.core import Array, Configurable, Expects, Framer, UsageError, option, progress
from edgerad.images.data.scenes import Scene, Tile, Window
from edgerad.images.data.sea_level import CELL, REACH, SQUARE, SeaLevel

RUN_BYTES = 4  # over a pixel's bytes, the tiles that are read at once: about 30 MB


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
            runs = self._runs(coarse)
            for cores in progress(runs, scene.name, len(runs)) if len(runs) > 1 else runs:
                yield from (tile.standing_for(scene, step) for tile in self._tiles(coarse, cores))
            if not self._has_data:
                raise scene.blank_error()

    def _runs(self, scene: Scene) -> list[list[Window]]:
        """Cores side by side, which are read together so that the sea between them is measured once."""
        count = max(RUN_BYTES // scene.pixel_bytes, 1) if self.by_sea else 1
        rows = [list(row) for _, row in groupby(scene.cores(self.margin, self.alignment), itemgetter(0))]
        return [row[start : start + count] for row in rows for start in range(0, len(row), count)]

    def _tiles(self, scene: Scene, cores: list[Window]) -> Iterator[Tile]:
        """The sea's level in a tile's margin depends on pixels beyond it, so those are read too."""
        window = scene.around((cores[0][0], slice(cores[0][1].start, cores[-1][1].stop)), self.margin)
        rows, columns = scene.around(_widened(window, CELL), REACH) if self.by_sea else window
        pixels = scene.read(rows, columns)
        self._has_data = self._has_data or any(scene.has_data(row).any() for row in pixels)
        sea = SeaLevel.of(pixels, scene.nodata, scene.scale) if self.by_sea else None

        def tile(core: Window, margin: int) -> Tile:
            down, across = scene.around(core, margin)
            top, left = down.start - rows.start, across.start - columns.start
            own = pixels[top : down.stop - rows.start, left : across.stop - columns.start]
            return Tile(
                own, scene, core, down.start, across.start, sea=sea and replace(sea, top=top, left=left)
            )

        for core in cores:
            yield from self._occupied(core, tile) if self.skip_empty else [tile(core, self.margin)]

    def _occupied(self, core: Window, tile: Callable[[Window, int], Tile]) -> Iterator[Tile]:
        """Tiles round what stands out. An empty core gives one pixel, for the columns of no records."""
        wide = tile(_widened(core, CELL), CELL)
        squares = wide.sea_level.occupied(wide.pixels)

        def squares_of(part: Window) -> Array:
            down, across = (
                slice((side.start - start) // SQUARE, -((start - side.stop) // SQUARE))
                for side, start in zip(part, (wide.top, wide.left), strict=True)
            )
            return squares[down, across]

        top, left = core[0].start, core[1].start
        if not len(places := np.argwhere(squares_of(core)) * SQUARE + [top, left]):
            corner = slice(top, top + 1), slice(left, left + 1)
            yield replace(tile(corner, 0), occupied=squares_of(corner))
            return
        for part in self._clusters(places // self.alignment * self.alignment):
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
            parted = self._clusters(places[before]) + self._clusters(places[~before])
            best = min(best, parted, key=self._pixels)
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
