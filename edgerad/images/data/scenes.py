"""A whole SAR scene, and the tiles that it is judged in."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from edgerad.core import Array, Frame, InputError
from edgerad.images.data.coverage import Coverage
from edgerad.images.data.earth import ECCENTRICITY_SQUARED, EQUATOR_RADIUS_M, east_north_up, vectors_of
from edgerad.images.data.sea_level import SQUARE, SeaLevel
from edgerad.images.scales import has_data
from edgerad.shared.read_options import Scale, Shadow

MAX_SCENE_PIXELS, MAX_SCENE_SIDE = 2**32, 2**17
TILE_SIDE = 2048  # without its margin: a small network then works in about 140 MB
WIDE_TILE_SIDE = 1216  # for pixels of 32 bits and more, which take more
SAMPLE_BLOCKS, SAMPLE_SIDE = 16, 32  # a scene's sample is 16 x 16 blocks of 32 x 32 pixels
NEARBY_PIXELS = 5000  # how far beyond a scene's edge a place is still given a pixel
READ_AT_ONCE = 2**21  # pixels, of a scene that is being reduced

Window = tuple[slice, slice]  # rows and columns
ReadWindow = Callable[[slice, slice], Array]  # rows and columns within the scene, to those pixels
Locate = Callable[[Array], Array]  # (..., column/row) from the top left corner, to (..., longitude/latitude)
Orbit = Callable[[Array], Array]  # POSIX times, to the radar's (time, position/velocity, x/y/z) as in `earth`


@dataclass(frozen=True, eq=False)
class Scene(Frame):
    """An image of any size, which is read a window at a time. Its pixels keep the type that its file has."""

    name: str
    shape: tuple[int, int]  # rows, columns
    read: ReadWindow
    nodata: float | None = None  # the value that its file states for pixels with no measurement
    scale: Scale | None = None
    locate: Locate | None = None
    spacing_m: tuple[float, float] | None = None  # from row to row, and from column to column
    shadow: Shadow | None = None
    depression_deg: float | None = None
    rules: list[dict[str, Any]] | None = None  # those that its options for reading stand for
    tile_side: int | None = None
    start_utc_s: float | None = None  # the POSIX time at which its first row was seen
    row_step_s: float = 0.0  # from one row's time to the next
    orbit: Orbit | None = None
    coverage: Coverage | None = None  # that `read` keeps up to date
    polarisation: str | None = None
    others: Sequence["Scene"] = ()  # the same pixels in further polarisations

    def __post_init__(self) -> None:
        self.check_size(*self.shape)

    @staticmethod
    def check_size(rows: int, columns: int) -> None:
        """Refuse a size that a file's header claims, before its pixels are decoded."""
        if min(rows, columns) < 1 or max(rows, columns) > MAX_SCENE_SIDE or rows * columns > MAX_SCENE_PIXELS:
            raise InputError(
                f"it claims {rows:,} x {columns:,} pixels, but a scene has 1 to {MAX_SCENE_SIDE:,} a side "
                f"and at most {MAX_SCENE_PIXELS:,} in all; cut it into parts, or copy the file again"
            )

    @classmethod
    def from_pixels(cls, pixels: Array, name: str = "scene", **fields: Any) -> Self:
        """The scene of real or complex (row, column) values in memory."""
        if pixels.ndim != 2:
            raise InputError(f"its array has the shape {pixels.shape}; give one image of rows and columns")
        return cls(name, (pixels.shape[0], pixels.shape[1]), lambda *window: pixels[window], **fields)

    def counts(self) -> dict[str, int]:
        return {"scenes": 1}

    def steps_m(self, pixels: Array) -> Array | None:
        """(place, column/row, east/north): one pixel's step on the ground at each (place, column/row).

        A scene that states only its spacing is taken to have north up.
        """
        if self.locate is None:
            rows_m, columns_m = self.spacing_m or (0, 0)
            return np.tile([[columns_m, 0], [0, -rows_m]], (len(pixels), 1, 1)) if rows_m else None
        places = np.radians(self.locate(pixels[:, None] + [[0, 0], [1, 0], [0, 1]]))
        turns, latitudes = (places[:, 1:] - places[:, :1] + np.pi) % (2 * np.pi) - np.pi, places[:, :1, 1]
        # The ellipsoid's radii of the parallel and of the meridian's curvature, in equatorial radii.
        squeeze = 1 - ECCENTRICITY_SQUARED * np.sin(latitudes) ** 2
        radii = np.cos(latitudes) / squeeze**0.5, (1 - ECCENTRICITY_SQUARED) / squeeze**1.5
        return turns * EQUATOR_RADIUS_M * np.stack(radii, -1)

    def pixel_spacing_m(self) -> tuple[float, float] | None:
        """From row to row and from column to column: as stated, or else on the ground at its middle."""
        if self.spacing_m or (steps_m := self.steps_m(np.array([self.shape[::-1]]) / 2)) is None:
            return self.spacing_m
        across_m, down_m = np.hypot(*steps_m[0].T).tolist()
        return down_m, across_m

    def times_s(self, rows: Array) -> Array:
        """The POSIX time at which each row was seen, or NaN if the scene does not say."""
        return (np.nan if self.start_utc_s is None else self.start_utc_s) + rows * self.row_step_s

    def pixels_of(self, places: Array) -> Array:
        """(place, column/row) of each (place, longitude/latitude). NaN for a place far from the scene."""
        if self.locate is None:
            return np.full(places.shape, np.nan)
        size, wanted = np.array(self.shape[::-1]), vectors_of(places)
        middle, *beside = vectors_of(self.locate(size / 2 + [[0, 0], [1, 0], [0, 1]]))
        pixels_per_m = np.linalg.pinv(beside - middle)
        pixels, misses_m = size / 2, wanted - middle
        for _ in range(8):  # Newton's method, with the slope at the middle
            pixels = np.nan_to_num(pixels + misses_m @ pixels_per_m)
            pixels = pixels.clip(-NEARBY_PIXELS, size + NEARBY_PIXELS)
            misses_m = wanted - vectors_of(self.locate(pixels))
        is_found = np.linalg.norm(misses_m, axis=1) < np.linalg.norm(beside[0] - middle)
        return np.where(is_found[:, None], pixels, np.nan)

    def shifts_m(self, places: Array, velocities_m_s: Array) -> Array:
        """(place, east/north): how far from where it is the image shows a thing that moves (east, north).

        What recedes at v along a line of sight of length R is shown v R / V back along the track, where V
        is the radar's speed. With no `orbit` the shift is not known, and is given as 0.
        """
        if self.orbit is None:
            return np.zeros(places.shape)
        times_s = self.times_s(np.nan_to_num(self.pixels_of(places)[:, 1]))
        radar_m, radar_m_s = np.moveaxis(self.orbit(times_s), 1, 0)
        east_north = east_north_up(places)[:, :2]
        sight_m, track_m_s = (
            np.einsum("pex,px->pe", east_north, v) for v in (vectors_of(places) - radar_m, radar_m_s)
        )
        early_s = (velocities_m_s * sight_m).sum(1) / (radar_m_s**2).sum(1)
        return -early_s[:, None] * track_m_s

    def searched(self) -> Coverage:
        """Where it holds data. Once the scene has been judged, this reads nothing."""
        coverage, columns = self.coverage or Coverage(self.shape, self.nodata), slice(0, self.shape[1])
        for rows in coverage.unread_rows():
            coverage.note(rows, columns, self.read(rows, columns))
        return coverage

    def has_data(self, pixels: Array) -> Array:
        """False for the stated value, for NaN and infinity, and for 0, with which products are padded."""
        valid = pixels != 0
        if self.nodata is not None:
            valid &= pixels != self.nodata
        return valid & np.isfinite(pixels) if pixels.dtype.kind in "fc" else valid

    @cached_property
    def sample(self) -> Array:
        """Pixels from all over the scene, flat, so that tiles of any size are all scaled alike."""
        blocks = itertools.product(*map(_spread_blocks, self.shape))
        sample = np.concatenate([self.read(*window).ravel() for window in blocks])
        if self.has_data(sample).any():
            return sample
        for window in itertools.product(*(_parts(side, TILE_SIDE) for side in self.shape)):
            pixels = self.read(*window)
            if (valid := self.has_data(pixels)).any():
                return pixels[valid][: (SAMPLE_BLOCKS * SAMPLE_SIDE) ** 2]
        raise self.blank_error()

    def blank_error(self) -> InputError:
        if self.polarisation:
            return InputError(
                f"none of its {self.polarisation} pixels holds data; give another --polarisation"
            )
        return InputError("none of its pixels holds data; give a scene that covers something")

    @cached_property
    def pixel_bytes(self) -> int:
        return self.read(slice(0, 1), slice(0, 1)).itemsize

    def step_to(self, spacing_m: float) -> tuple[int, int]:
        """How many rows and columns are nearest to one pixel of this spacing: 1 where its own is unknown."""
        own_m = (self.pixel_spacing_m() if spacing_m else None) or (np.inf, np.inf)
        steps = np.nan_to_num(spacing_m / np.maximum(own_m, 1e-3)).round().clip(1, self.shape)
        return int(steps[0]), int(steps[1])

    def reduced(self, step: tuple[int, int]) -> "Scene":
        """Its pixels alone, each the mean of so many rows and columns. What is left over is cut off."""
        if step == (1, 1):
            return self
        shape = self.shape[0] // step[0], self.shape[1] // step[1]
        read = partial(self._means, step)
        return Scene(self.name, shape, read, self.nodata, self.scale, tile_side=self.tile_side)

    def _means(self, step: tuple[int, int], rows: slice, columns: slice) -> Array:
        """Of the pixels that hold data, in their own type, and 0 where none does."""
        (down, across), parts = step, []
        wanted = slice(columns.start * across, columns.stop * across)
        at_once = READ_AT_ONCE // (down * (wanted.stop - wanted.start)) + 1
        for top in range(rows.start, rows.stop, at_once):
            pixels = self.read(slice(top * down, min(top + at_once, rows.stop) * down), wanted)
            valid = has_data(pixels, self.nodata)
            values = np.where(valid, np.abs(pixels) if pixels.dtype.kind == "c" else pixels, 0)
            by_rows = (part.reshape(-1, down, part.shape[1]).sum(1, np.float32) for part in (values, valid))
            sums, counts = (sum(part[:, start::across] for start in range(across)) for part in by_rows)
            means = sums / np.maximum(counts, 1)
            parts.append((means.round() if pixels.dtype.kind in "iu" else means).astype(pixels.dtype))
        return np.concatenate(parts)

    def cores(self, margin: int = 0, alignment: int = 1) -> list[tuple[slice, slice]]:
        """The rows and columns that each tile answers for, in reading order."""
        step = max(self.tile_side or (TILE_SIDE if self.pixel_bytes < 4 else WIDE_TILE_SIDE), SAMPLE_SIDE)
        step += -step % alignment
        sides = ([slice(0, side)] if side <= step + 2 * margin else _parts(side, step) for side in self.shape)
        return [(rows, columns) for rows, columns in itertools.product(*sides)]

    def tiles(self, margin: int = 0, alignment: int = 1) -> Iterator["Tile"]:
        """Each with `margin` pixels or more around its core, and beginning at multiples of `alignment`."""
        margin += -margin % alignment
        return (self.tile(core, margin) for core in self.cores(margin, alignment))

    def tile(self, core: tuple[slice, slice] | None = None, margin: int = 0) -> "Tile":
        """One tile, which by default is the whole scene."""
        core = core or (slice(0, self.shape[0]), slice(0, self.shape[1]))
        rows, columns = self.around(core, margin)
        return Tile(self.read(rows, columns), self, core, rows.start, columns.start)

    def around(self, core: tuple[slice, slice], margin: int) -> tuple[slice, slice]:
        """These rows and columns, with as much of a margin as the scene has."""
        rows, columns = (
            slice(max(part.start - margin, 0), min(part.stop + margin, side))
            for part, side in zip(core, self.shape, strict=True)
        )
        return rows, columns


@dataclass(frozen=True, eq=False)
class Tile:
    """A part of a scene. Its margin overlaps its neighbours, and is cut off at the scene's edge."""

    pixels: Array  # (row, column)
    scene: Scene
    core: tuple[slice, slice]  # of the scene: a target whose centre lies here belongs to this tile
    top: int = 0
    left: int = 0
    step: tuple[int, int] = (1, 1)  # the scene's rows and columns that one of `pixels` is the mean of
    sea: SeaLevel | None = None  # if it was measured with the pixels beyond the margin
    occupied: Array | None = None  # of the core's squares; the others are empty sea, and hold no target

    @property
    def sample(self) -> Array:
        """The scene's, and so the same for all its tiles. It takes a pass of its own through the file."""
        return self.scene.sample

    @property
    def sea_level(self) -> SeaLevel:
        return self.sea or SeaLevel.of(self.pixels, self.nodata, self.scale)

    @property
    def nodata(self) -> float | None:
        return self.scene.nodata

    @property
    def scale(self) -> Scale | None:
        return self.scene.scale

    def standing_for(self, scene: Scene, step: tuple[int, int]) -> Self:
        """This tile of a reduced scene, as one of the `scene` that was reduced by `step`."""
        rows, columns = (
            slice(part.start * n, part.stop * n) for part, n in zip(self.core, step, strict=True)
        )
        top, left = self.top * step[0], self.left * step[1]
        return replace(self, scene=scene, core=(rows, columns), top=top, left=left, step=step)

    def owns(self, columns: Array, rows: Array) -> Array:
        """Whether each of these places in the scene lies in the core. Beyond an edge counts as on it."""
        places = np.clip(np.c_[rows, columns], 0, np.array(self.scene.shape) - 1)
        starts, stops = np.transpose([(part.start, part.stop) for part in self.core])
        owned = ((starts <= places) & (places < stops)).all(1)
        if self.occupied is not None:
            squares = (places[owned] - starts) // self.step // SQUARE
            owned[owned] = self.occupied[tuple(squares.astype(int).T)]
        return owned


@dataclass(frozen=True, eq=False)
class LabelledScene:
    """A scene with a box round each of its targets."""

    scene: Scene
    boxes: Array  # (box, left/top/right/bottom) in pixels from the top left corner
    labels: tuple[str, ...]
    # In a `TrainingSet`, each box's index in its classes.
    classes: Array = field(default_factory=lambda: np.empty(0, int))
    # (box, 4) of crowds, with their labels: what is found in one is neither right nor wrong.
    crowds: Array = field(default_factory=lambda: np.empty((0, 4)))
    crowd_labels: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.scene.name

    def tile(self) -> Tile:
        """The whole image."""
        return self.scene.tile()

    def reduced_to(self, spacing_m: float) -> Self:
        """As a model that averages fine pixels to this spacing sees it."""
        step = self.scene.step_to(spacing_m)
        boxes, crowds = (np.reshape(part, (-1, 4)) / (step[::-1] * 2) for part in (self.boxes, self.crowds))
        return replace(self, scene=self.scene.reduced(step), boxes=boxes, crowds=crowds)


def _parts(side: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, side)) for start in range(0, side, step)]


def _spread_blocks(side: int) -> list[slice]:
    if side <= SAMPLE_BLOCKS * SAMPLE_SIDE:
        return [slice(0, side)]
    middles = (2 * np.arange(SAMPLE_BLOCKS) + 1) * side // (2 * SAMPLE_BLOCKS)
    return [slice(middle - SAMPLE_SIDE // 2, middle + SAMPLE_SIDE // 2) for middle in middles.tolist()]
