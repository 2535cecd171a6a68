"""TIFF of any sample type, byte order and photometric sense. tifffile, Pillow or GDAL unpacks its pixels."""

import io
import logging
import math
import struct
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, InputError
from edgerad.images.data.chips import Chip
from edgerad.images.data.scenes import Scene
from edgerad.images.image_files.gdal import open_dataset, windows_of
from edgerad.images.image_files.image import MOST_DECODED_BYTES, ORIENTATION_TAG, Band, Image, Turn

MOST_BANDS = 16
SMALL_BYTES = 2**24  # where GDAL is installed, it reads any larger scene, which saves the memory of a copy
MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
PLAIN, LZW, DEFLATE, OLD_DEFLATE, PACKBITS, LZMA = 1, 5, 8, 32946, 32773, 34925
WHITE_IS_ZERO, BLACK_IS_ZERO, RGB, PALETTE = range(4)
_ALPHA = (1, 2)  # among the kinds of extra sample
_PLACE_TAGS = (33922, 34264)  # tie points, and a transformation
_GDAL_TAG, _NODATA_TAG = 42112, 42113
_SNAP_TAG = 65000  # holds the description of the product that SNAP exported


def open_tiff(path: Path, kind: type[Chip | Scene]) -> Image | list[Callable[[], Image]]:
    """The image, or what opens each page if there are several of one size. Smaller ones are overviews."""
    with _opened(path) as tiff:
        pages = [page for page in tiff.pages if page.shape == tiff.pages.first.shape and not page.is_mask]
        if len(pages) < 2:
            return _image(path, tiff.pages.first, kind)
        return [partial(_open_page, path, page.offset, page.index, kind) for page in pages]


def _open_page(path: Path, offset: int, index: int, kind: type[Chip | Scene]) -> Image:
    """Without a walk through all the pages before it."""
    import tifffile

    with _opened(path) as tiff:
        tiff.filehandle.seek(offset)
        return _image(path, tifffile.TiffPage(tiff, index), kind)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The file. Damage is reported as one error, so tifffile's remarks on it are dropped meanwhile."""
    import tifffile

    logger, remarks = logging.getLogger("tifffile"), logging.Filter("nothing")
    logger.addFilter(remarks)
    try:
        with tifffile.TiffFile(path) as tiff:
            yield tiff
    finally:
        logger.removeFilter(remarks)


def _image(path: Path, page: Any, kind: type[Chip | Scene]) -> Image:
    kind.check_size(*(shape := (page.imagelength, page.imagewidth)))
    if page.samplesperpixel > MOST_BANDS or page.imagedepth > 1 or page.tilelength * page.tilewidth > 2**24:
        raise InputError(f"its pixels have the shape {page.shape}; save one band of rows and columns")
    ends = np.add(page.dataoffsets, page.databytecounts)
    if len(ends) < math.prod(page.chunked) or ends.max() > page.parent.filehandle.size:
        raise EOFError("its pixels end past the file")
    nodata = page.tags.valueof(_NODATA_TAG)
    fields: dict[str, Any] = {
        "bands": _bands(page),
        "is_colour": page.photometric == RGB or page.photometric > PALETTE,  # YCbCr and CMYK come as RGB
        "palette": _palette(page) if page.photometric == PALETTE else None,
        "turn": Turn.of(page.tags.valueof(ORIENTATION_TAG)),
        "nodata": nodata and float(nodata),
        "is_placed": any(tag in page.tags for tag in _PLACE_TAGS),
    }
    is_inverted = page.photometric == WHITE_IS_ZERO and "PhotometricInterpretation" in page.tags
    if is_inverted and page.dtype.kind in "ub":
        fields["white"] = 2**page.bitspersample - 1
    size = page.nbytes
    is_whole = (
        kind is Chip or size <= SMALL_BYTES or (size <= MOST_DECODED_BYTES and not find_spec("rasterio"))
    )
    if is_whole and (values := _decoded(path, page, fields["turn"])) is not None:
        if is_inverted and values.dtype.kind in "if" and not fields["is_placed"]:  # it states no white
            fields["white"] = np.float64(values.max())
        return Image.whole(values, **fields)
    codec = getattr(page.compression, "name", page.compression)
    purpose = (
        f"Reading {page.bitspersample}-bit TIFF packed as {codec}" if is_whole else "Reading so large a TIFF"
    )
    dataset = open_dataset(path, purpose, f"GTIFF_DIR:off:{page.offset}:{{}}" if page.index else "{}")
    return Image(shape, windows_of(dataset), **fields)


def _palette(page: Any) -> Array:
    is_widened = page.colormap.max() > 255 and page.bitspersample <= 8
    colours = page.colormap.T >> 8 if is_widened else page.colormap.T
    return colours.astype(np.uint8 if colours.max() < 256 else np.uint16)


def _bands(page: Any) -> list[Band]:
    """With the names, scales and units that GDAL or SNAP has stated."""
    count = page.samplesperpixel - sum(kind in _ALPHA for kind in page.extrasamples)
    stated = {(item.get("sample"), item.get("role")): item.text for item in _xml(page, _GDAL_TAG, "Item")}
    of_snap = _xml(page, _SNAP_TAG, "Spectral_Band_Info")
    names = [band.findtext("BAND_NAME") for band in of_snap if band.findtext("VIRTUAL_BAND") != "true"]

    def band(number: int) -> Band:
        name, gain, offset, unit = (
            stated.get((str(number), role)) for role in ("description", "scale", "offset", "unittype")
        )
        name = name or (len(names) == count and names[number])
        return Band(name or "", float(gain or 1), float(offset or 0), unit or "")

    return [*map(band, range(count))]


def _xml(page: Any, tag: int, name: str) -> list[Any]:
    """The elements of this name in a tag. Other programs put other things in the private ones."""
    if isinstance(text := page.tags.valueof(tag), str | bytes):
        from xml.etree import ElementTree

        with suppress(ElementTree.ParseError):
            return [*ElementTree.fromstring(text).iter(name)]
    return []


def _decoded(path: Path, page: Any, turn: Turn) -> Array | None:
    """(row, column, band) as stored, or None if the base install cannot decode it."""
    is_known = page.compression in (PLAIN, LZW, DEFLATE, OLD_DEFLATE, PACKBITS, LZMA) and page.predictor < 3
    if is_known and page.bitspersample in (1, 8, 16, 32, 64, 128) and page.photometric <= PALETTE:
        if page.compression == LZW:  # tifffile needs a 100 MB library for it
            page.compression = DEFLATE
            page.decode = partial(_decode_lzw, page.decode, page.bitspersample)
        values = page.asarray(squeeze=False, maxworkers=1)
        values = np.moveaxis(values[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        return values.astype(np.uint8) if values.dtype == bool else values
    # Pillow misreads other types, and turns some of those that have white at zero.
    is_plain = page.samplesperpixel == 1 and page.parent.byteorder == "<" and page.dtype in ("u2", "f4")
    is_bytes = (
        page.bitspersample == 8 and page.dtype == "u1" and page.photometric not in (WHITE_IS_ZERO, PALETTE)
    )
    if is_bytes or (is_plain and page.bitspersample > 8 and page.photometric == BLACK_IS_ZERO):
        import PIL.Image

        with (
            suppress(OSError),
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(path, formats=("TIFF",)) as picture,
        ):
            picture.seek(page.index)
            picture.load()  # which turns it upright
            values = np.asarray(picture.convert("RGB") if page.photometric > PALETTE else picture)
            return turn.stored(np.atleast_3d(values))
    return None


def _decode_lzw(decode: Any, bits: int, packed: bytes | None, index: int, **options: Any) -> Any:
    """One strip or tile. Pillow unpacks it as a grey TIFF of its own, and tifffile gets that as deflate."""
    import PIL.Image

    if packed is not None:
        _, rows, columns, samples = decode(None, index)[2]
        width = -(-columns * samples * bits // 8)
        # Width, height, bits, compression, photometric sense, and the strip's offset and size.
        tags = {256: width, 257: rows, 258: 8, 259: LZW, 262: 1, 273: 98, 279: len(packed)}
        entries = b"".join(struct.pack("<2H2I", tag, 4, 1, value) for tag, value in tags.items())
        header = struct.pack("<4sIH", b"II*\0", 8, len(tags)) + entries + bytes(4)
        with warnings.catch_warnings(action="ignore"):
            grey = PIL.Image.open(io.BytesIO(header + packed), formats=("TIFF",))
            packed = zlib.compress(grey.tobytes(), 0)
    return decode(packed, index, **options)
