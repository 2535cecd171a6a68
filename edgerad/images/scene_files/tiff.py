"""Scenes saved as TIFF, GeoTIFF or COG, in strips or tiles."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, InputError, Reader, named
from edgerad.images.chip_files.tiff import opened_tiff, unpacked_lzw
from edgerad.images.data.scenes import Scene
from edgerad.images.scene_files.gdal import locator_of, read_with_gdal
from edgerad.images.scene_files.windows import (
    ROWS_AT_ONCE_PIXELS,
    Bands,
    OneBand,
    chosen_band,
    luminance,
    stored_window,
)
from edgerad.images.tiff_tags import (
    BLACK_IS_ZERO,
    DEFLATE,
    KNOWN_COMPRESSIONS,
    LZW,
    PLAIN,
    RGB,
    WHITE_IS_ZERO,
    alpha_count,
)
from edgerad.shared.read_options import ReadOptions

MOST_SEGMENT_BYTES = 2**26  # of a packed strip or tile, which is unpacked whole
MOST_BANDS = 16
_PLACE_TAGS = (33922, 34264)  # tie points, and a transformation


def read_tiff(path: Path, options: ReadOptions) -> Scene:
    with opened_tiff(path) as tiff:
        page, file_bytes = tiff.pages.first, tiff.filehandle.size
        Scene.check_size(page.imagelength, page.imagewidth)
        _check_extents(page, file_bytes)
        if any(other.shape == page.shape and not other.subfiletype for other in tiff.pages[1:2]):
            raise InputError(
                "it holds several pages of one size; save each as a scene of its own, or as a band"
            )
        nodata = page.tags.valueof("GDAL_NODATA")
        if not _is_plain(page):
            codec = getattr(page.compression, "name", page.compression)
            return read_with_gdal(path, options, f"Reading {page.bitspersample}-bit TIFF packed as {codec}")
        read = _Segments(path.absolute(), page, _one_band(page, options))
    scene = Scene(str(path), (page.imagelength, page.imagewidth), read, nodata and float(nodata))
    if not page.is_tiled and not read.is_stored_in_rows:
        scene = replace(scene, read=Bands(partial(_whole_rows, read)))
    return replace(scene, locate=locator_of(path)) if any(tag in page.tags for tag in _PLACE_TAGS) else scene


def _check_extents(page: Any, file_bytes: int) -> None:
    if page.samplesperpixel > MOST_BANDS or page.imagedepth > 1:
        raise InputError(f"its pixels have the shape {page.shape}; save one band of rows and columns")
    ends = np.add(page.dataoffsets, page.databytecounts)
    if len(ends) < math.prod(page.chunked) or ends.max() > file_bytes:
        raise EOFError("its pixels end past the file")
    if not any(page.databytecounts):
        raise InputError("none of its pixels holds data; give a scene that covers something")
    is_unpacked = page.compression != PLAIN or page.is_tiled
    if is_unpacked and math.prod(page.chunks) * page.bitspersample // 8 > MOST_SEGMENT_BYTES:
        raise InputError(
            f"one of its strips or tiles unpacks to over {MOST_SEGMENT_BYTES >> 20} MB; "
            "save it in tiles, as gdal_translate -of COG does"
        )


def _is_plain(page: Any) -> bool:
    """Whether the base install decodes it."""
    return (
        page.compression in KNOWN_COMPRESSIONS
        and page.predictor in (1, 2)
        and page.bitspersample in (8, 16, 32, 64, 128)
        and page.photometric in (WHITE_IS_ZERO, BLACK_IS_ZERO, RGB)
    )


def _one_band(page: Any, options: ReadOptions) -> OneBand:
    if page.photometric == RGB and not options.variable:
        return luminance
    band = chosen_band(page.samplesperpixel - alpha_count(page), options)
    if (
        page.photometric == WHITE_IS_ZERO
        and "PhotometricInterpretation" in page.tags
        and page.dtype.kind == "u"
    ):
        return lambda bands: ~band(bands)
    return band


class _Segments:
    """Reads a window from the strips or tiles that it touches."""

    def __init__(self, path: Path, page: Any, one_band: OneBand) -> None:
        self.path, self.page, self.one_band = path, page, one_band
        self.planes, self.interleaved = page.shaped[0], page.shaped[-1]
        self.height = page.tilelength or min(page.rowsperstrip, page.imagelength)
        self.width = page.tilewidth or page.imagewidth
        self.across, self.down = -(-page.imagewidth // self.width), -(-page.imagelength // self.height)
        self.is_stored_in_rows = (
            page.compression == PLAIN
            and page.predictor == self.planes == 1
            and not page.is_tiled
            and all(page.databytecounts)
        )
        self.is_lzw = page.compression == LZW
        if self.is_lzw:  # Pillow unpacks it, and tifffile does the rest as it would for deflate
            page.compression = DEFLATE
        self.decode = page.decode

    def __call__(self, rows: slice, columns: slice) -> Array:
        read = self._stored if self.is_stored_in_rows else self._unpacked
        with self.path.open("rb", buffering=0) as file:
            return self.one_band(read(file, rows, columns))

    def _stored(self, file: Any, rows: slice, columns: slice) -> Array:
        page, shape = self.page, (rows.stop - rows.start, columns.stop - columns.start, self.interleaved)
        size = page.bitspersample // 8
        starts = (
            page.dataoffsets[row // self.height]
            + (row % self.height * self.width + columns.start) * size * self.interleaved
            for row in range(rows.start, rows.stop)
        )
        if page.sampleformat == 5:  # complex integers, which NumPy lacks
            pairs = stored_window(file, starts, f"{page.parent.byteorder}i{size // 2}", (*shape, 2))
            return pairs.astype(np.float32).view(np.complex64)[..., 0]
        return stored_window(file, starts, page.dtype.newbyteorder(page.parent.byteorder), shape)

    def _unpacked(self, file: Any, rows: slice, columns: slice) -> Array:
        page = self.page
        shape = (rows.stop - rows.start, columns.stop - columns.start, self.planes, self.interleaved)
        pixels = np.zeros(shape, page.dtype)
        for plane in range(self.planes):
            for top in range(rows.start - rows.start % self.height, rows.stop, self.height):
                for left in range(columns.start - columns.start % self.width, columns.stop, self.width):
                    index = (plane * self.down + top // self.height) * self.across + left // self.width
                    if size := page.databytecounts[index]:
                        file.seek(page.dataoffsets[index])
                        part = self._segment(file.read(size), index, top)
                        down, across = top - rows.start, left - columns.start
                        part = part[max(-down, 0) : shape[0] - down, max(-across, 0) : shape[1] - across]
                        place = pixels[max(down, 0) :, max(across, 0) :, plane]
                        place[: part.shape[0], : part.shape[1]] = part
        return pixels.reshape(*shape[:2], -1)

    def _segment(self, packed: bytes, index: int, top: int) -> Array:
        if self.is_lzw:
            rows = self.page.tilelength or min(self.height, self.page.imagelength - top)
            row_bytes = self.width * self.interleaved * self.page.bitspersample // 8
            packed = zlib.compress(unpacked_lzw(packed, rows, row_bytes), 0)
        return self.decode(packed, index)[0][0]


def _whole_rows(read: _Segments, rows: slice) -> Iterator[Array]:
    step = read.height * max(ROWS_AT_ONCE_PIXELS // (read.height * read.width), 1)
    for top in range(rows.start - rows.start % step, rows.stop, step):
        yield read(slice(max(top, rows.start), min(top + step, rows.stop)), slice(0, read.width))


TIFF = Reader("scene-tiff", "scene", "TIFF, GeoTIFF or COG", named(".tif", ".tiff"), read_tiff)
