"""Which parts of a scene hold data, and so were searched."""

import numpy as np

from edgerad.core import Array
from edgerad.images.scales import has_data

STEP, CELL_SIDE = 16, 32  # every 16th pixel is looked at, and a cell holds data if one of its four does
LONGEST_EDGE = 1024  # in pixels: a longer edge of an outline would cut across the Earth's curve
USUAL_FILLS = 0, -99, -999, 32767, 65535  # with which borders are padded, though the file may not say so


class Coverage:
    """It takes note of windows as they are read to be judged, so that none is read again."""

    def __init__(self, shape: tuple[int, int], nodata: float | None) -> None:
        self._shape, self._nodata = shape, nodata
        points = [-(-side // CELL_SIDE) * (CELL_SIDE // STEP) for side in shape]
        self._held = np.zeros(points, bool)
        self._noted = np.zeros(points, bool)[: -(-shape[0] // STEP), : -(-shape[1] // STEP)]

    def note(self, rows: slice, columns: slice, pixels: Array) -> None:
        points = tuple(slice(-(-part.start // STEP), -(-part.stop // STEP)) for part in (rows, columns))
        sampled = pixels[-rows.start % STEP :: STEP, -columns.start % STEP :: STEP]
        self._held[points] |= has_data(sampled, self._nodata) & ~np.isin(sampled, USUAL_FILLS)
        self._noted[points] = True

    def unread_rows(self) -> list[slice]:
        """The rows that must still be noted for the answers to be whole."""
        return [slice(n * STEP, n * STEP + 1) for n in np.flatnonzero(~self._noted.all(1)).tolist()]

    def covers(self, pixels: Array) -> Array:
        """Whether each (place, column/row) lies where the scene holds data. NaN does not."""
        covered = np.asarray(((pixels >= 0) & (pixels < self._shape[::-1])).all(1))
        columns, rows = (pixels[covered] // CELL_SIDE).astype(int).T
        covered[covered] = self._cells()[rows, columns]
        return covered

    def outlines(self) -> list[list[Array]]:
        """Each part that holds data, as closed rings of (corner, column/row): its edge, then its holes."""
        from rasterio.features import shapes

        cells, size = self._cells(), self._shape[::-1]
        return [
            [_divided(np.minimum(np.multiply(ring, CELL_SIDE), size)) for ring in part["coordinates"]]
            for part, _ in shapes(cells.view(np.uint8), cells)
        ]

    def _cells(self) -> Array:
        across = CELL_SIDE // STEP
        return self._held.reshape(len(self._held) // across, across, -1, across).max((1, 3))


def _divided(ring: Array) -> Array:
    along = np.append(0, np.hypot(*np.diff(ring, axis=0).T).cumsum())
    wanted = np.union1d(along, np.arange(0, along[-1], LONGEST_EDGE))
    return np.stack([np.interp(wanted, along, axis) for axis in ring.T], 1)
