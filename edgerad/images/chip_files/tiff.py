"""TIFF pictures of any sample type, byte order and photometric sense."""

import io
import logging
import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, InputError, needs_extra
from edgerad.images.chip_files.colours import grey_of
from edgerad.images.data.chips import Chip, Stack
from edgerad.images.tiff_tags import (
    BLACK_IS_ZERO,
    DEFLATE,
    KNOWN_COMPRESSIONS,
    LZW,
    PALETTE,
    RGB,
    WHITE_IS_ZERO,
    alpha_count,
)
from edgerad.shared.read_options import ReadOptions

MAX_BANDS = 16


def read_tiff(path: Path, options: ReadOptions) -> Chip | Stack:
    """The picture, or a stack if it has several pages of one size. Smaller pages are only overviews."""
    with opened_tiff(path) as tiff:
        pages = [page for page in tiff.pages if page.shape == tiff.pages.first.shape and not page.is_mask]
        if len(pages) < 2:
            return _chip(path, tiff.pages.first, options)
        places = [(page.offset, page.index) for page in pages]

    def read_page(number: int) -> Chip:
        with opened_tiff(path) as tiff:
            return _chip(path, _page_at(tiff, *places[number]), options)

    return Stack([None] * len(pages), read_page)


def _page_at(tiff: Any, offset: int, index: int) -> Any:
    """A page, without a walk through all those before it."""
    import tifffile

    tiff.filehandle.seek(offset)
    return tifffile.TiffPage(tiff, index)


@contextmanager
def opened_tiff(path: Path) -> Iterator[Any]:
    """The file. Damage is reported as one error, so tifffile's remarks on it are dropped meanwhile."""
    import tifffile

    logger, remarks = logging.getLogger("tifffile"), logging.Filter("nothing")
    logger.addFilter(remarks)
    try:
        with tifffile.TiffFile(path) as tiff:
            yield tiff
    finally:
        logger.removeFilter(remarks)


def _chip(path: Path, page: Any, options: ReadOptions) -> Chip:
    Chip.check_size(page.imagelength, page.imagewidth)
    if page.samplesperpixel > MAX_BANDS or page.imagedepth > 1 or page.tilelength * page.tilewidth > 2**24:
        raise InputError(f"its pixels have the shape {page.shape}; save one band of rows and columns")
    ends = [offset + size for offset, size in zip(page.dataoffsets, page.databytecounts, strict=True)]
    if len(ends) < math.prod(page.chunked) or max(ends) > page.parent.filehandle.size:
        raise EOFError("its pixels end past the file")
    if page.photometric > PALETTE:  # YCbCr, CMYK and the like
        return Chip.from_values(grey_of(_by_pillow(path, page, "RGB")))
    bands = _bands(path, page)
    if page.photometric == PALETTE:
        colours = (
            page.colormap.T >> 8 if page.colormap.max() > 255 and page.bitspersample <= 8 else page.colormap.T
        )
        pixels = grey_of(colours[bands[..., 0]].astype(np.uint8 if colours.max() < 256 else np.uint16))
    elif page.photometric == RGB:
        pixels = grey_of(bands[..., :3])
    else:
        pixels = _one_band(bands[..., : bands.shape[-1] - alpha_count(page)], options)
    if page.photometric == WHITE_IS_ZERO and 262 in page.tags and pixels.dtype.kind != "c":
        # Only unsigned samples say what white is.
        white = 2**page.bitspersample - 1 if pixels.dtype.kind == "u" else np.float64(pixels.max())
        pixels = white - pixels
    return Chip.from_values(pixels)


def _one_band(bands: Array, options: ReadOptions) -> Array:
    if (bands == bands[..., :1]).all() or bands.shape[-1] == 1:
        return bands[..., 0]
    by_number = {str(number + 1): bands[..., number] for number in range(bands.shape[-1])}
    chosen = [by_number.get(number) for number in (options.variable or "").split(",")]
    if len(chosen) > 2 or any(band is None for band in chosen):
        raise InputError(
            f"it holds {len(by_number)} bands; give --variable 1 for the first, or 1,2 for I and Q"
        )
    parts: Any = chosen
    return parts[0] if len(parts) == 1 else parts[0] + 1j * parts[1]


def _upright(pixels: Array, page: Any) -> Array:
    """The picture as a viewer shows it."""
    orientation = page.tags.valueof("Orientation", 1)
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _bands(path: Path, page: Any) -> Array:
    """(row, column, band), upright."""
    import tifffile

    is_whole_bytes = page.bitspersample in (1, 8, 16, 32, 64, 128)
    is_known = page.compression in KNOWN_COMPRESSIONS
    if is_known and is_whole_bytes and page.predictor in (1, 2):
        readable = _repacked(path, page) if page.compression == LZW else page
        values = readable.asarray(squeeze=False, maxworkers=1)
        values = np.moveaxis(values[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        return _upright(values.astype(np.uint8) if values.dtype == bool else values, page)
    # Pillow misreads other types, and turns some of those that have white at zero.
    is_plain = page.samplesperpixel == 1 and page.parent.byteorder == "<" and page.dtype in ("u2", "f4")
    if page.photometric in (BLACK_IS_ZERO, RGB) and (
        is_plain or page.bitspersample == 8 == 8 * (page.dtype == "u1")
    ):
        return np.atleast_3d(_by_pillow(path, page, None))
    codec = getattr(tifffile.COMPRESSION(page.compression), "name", page.compression)
    with needs_extra("geo", f"Reading {page.bitspersample}-bit TIFF packed as {codec}"):
        import rasterio
    with (
        warnings.catch_warnings(action="ignore"),
        rasterio.open(f"GTIFF_DIR:off:{page.offset}:{path}") as image,
    ):
        return _upright(np.moveaxis(image.read(), 0, -1), page)


def _by_pillow(path: Path, page: Any, mode: str | None) -> Array:
    import PIL.Image

    with warnings.catch_warnings(action="ignore"), PIL.Image.open(path, formats=("TIFF",)) as image:
        image.seek(page.index)
        image.load()  # which turns it upright
        return np.asarray(image.convert(mode) if mode else image)


def _repacked(path: Path, page: Any) -> Any:
    """An LZW page as a deflate page in memory, since tifffile needs a 100 MB library for LZW."""
    import tifffile

    copy, offsets, sizes = io.BytesIO(content := path.read_bytes()), [], []
    copy.seek(0, io.SEEK_END)
    rows, columns = (
        (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip, page.imagewidth)
    )
    row_bytes = -(-columns * page.bitspersample * page.shaped[-1] // 8)
    for number, (offset, size) in enumerate(zip(page.dataoffsets, page.databytecounts, strict=True)):
        first_row = 0 if page.is_tiled else number % -(-page.imagelength // rows) * rows
        height = rows if page.is_tiled else min(rows, page.imagelength - first_row)
        offsets.append(copy.tell())
        sizes.append(
            size
            and copy.write(zlib.compress(unpacked_lzw(content[offset : offset + size], height, row_bytes), 0))
        )
    kind = "Tile" if page.is_tiled else "Strip"
    tags = _page_at(tifffile.TiffFile(copy, offset=0), page.offset, page.index).tags
    for name, value in ("Compression", [DEFLATE]), (f"{kind}Offsets", offsets), (f"{kind}ByteCounts", sizes):
        tags[name].overwrite(value, dtype="I")
    return _page_at(tifffile.TiffFile(copy, offset=0), page.offset, page.index)


def unpacked_lzw(packed: bytes, rows: int, row_bytes: int) -> bytes:
    """One strip or tile, which Pillow is given as an 8-bit grey TIFF of its own."""
    import PIL.Image

    # Width, height, bits, compression, photometric sense, and the strip's offset and size.
    tags = {256: row_bytes, 257: rows, 258: 8, 259: LZW, 262: BLACK_IS_ZERO, 273: 98, 279: len(packed)}
    entries = b"".join(struct.pack("<2H2I", tag, 4, 1, value) for tag, value in tags.items())
    header = struct.pack("<4sIH", b"II*\0", 8, len(tags)) + entries + bytes(4)
    with warnings.catch_warnings(action="ignore"):
        return PIL.Image.open(io.BytesIO(header + packed), formats=("TIFF",)).tobytes()
