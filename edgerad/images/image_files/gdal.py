"""Images that GDAL reads, through rasterio: large ones, those in an archive, and those of a rare codec."""

import logging
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, InputError, needs_extra
from edgerad.images.image_files.image import MOST_DECODED_BYTES, Band, Image, ReadBands
from edgerad.images.image_files.windows import ROWS_AT_ONCE_PIXELS, KeptRows

# No other driver is tried, since some, such as VRT, would read any file or address that a file names.
_DRIVERS = ["GTiff", "PNG", "JPEG", "NITF"]
_SETTINGS = {
    "GDAL_CACHEMAX": 2**23,
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,
    "GTIFF_DIRECT_IO": True,  # a window of a plain TIFF is read alone, even if one strip holds a band
    "PROJ_NETWORK": "OFF",
}


class _Remarks(logging.Handler, threading.local):
    """Takes what GDAL says. It tells of a wrong checksum in a zip only so, and gives the pixels anyway."""

    saw_wrong_checksum = False

    def handle(self, record: logging.LogRecord) -> bool:
        self.saw_wrong_checksum |= "CRC error" in record.getMessage()
        return True


@cache
def _remarks() -> _Remarks:
    logger = logging.getLogger("rasterio")
    logger.setLevel(logging.INFO)
    logger.addHandler(remarks := _Remarks())
    logger.propagate = False
    return remarks


@contextmanager
def gdal_settings() -> Iterator[Any]:
    """rasterio, with a small cache, and with damage an error and not a remark."""
    import rasterio

    _remarks().saw_wrong_checksum = False
    with warnings.catch_warnings(action="ignore"), rasterio.Env(**_SETTINGS):
        try:
            yield rasterio
        except rasterio.RasterioIOError as error:
            cause: BaseException = error
            while cause.__cause__:  # rasterio's own message only points to those before it
                cause = cause.__cause__
            raise (MemoryError if "OutOfMemory" in type(cause).__name__ else ValueError)(cause) from error
    if _remarks().saw_wrong_checksum:
        raise ValueError("its checksum is wrong")


def open_dataset(path: Path, purpose: str, within: str = "{}") -> Any:
    """`purpose` is for the message that a base install gives. `within` is GDAL's name for a part of it."""
    with needs_extra("geo", purpose), gdal_settings() as rasterio, path.open("rb") as file:
        name = str(path.absolute())
        if name.encode(errors="replace") != os.fsencode(name):  # rasterio takes only names in UTF-8
            name = f"/dev/fd/{file.fileno()}"
        return rasterio.DatasetReader(within.replace("{}", name, 1), driver=_DRIVERS)


def image_of(dataset: Any, kept: KeptRows | None = None) -> Image:
    meanings = [meaning.name for meaning in dataset.colorinterp]
    return Image(
        dataset.shape,
        windows_of(dataset, kept),
        [Band()] * (len(meanings) - meanings.count("alpha")),
        is_colour=meanings[0] == "red" and len(meanings) >= 3,
        palette=np.uint8([*dataset.colormap(1).values()])[:, :3] if meanings[0] == "palette" else None,  # type: ignore[arg-type,index]
        nodata=dataset.nodata,
    )


def windows_of(dataset: Any, kept: KeptRows | None = None) -> ReadBands:
    """Rows that unpack only whole are kept for the windows beside. With `kept`, any rows are kept there."""

    def read(bands: Sequence[int], rows: slice, columns: slice) -> Array:
        window = (rows.start, min(rows.stop, dataset.height)), (columns.start, columns.stop)
        with gdal_settings():
            return np.moveaxis(dataset.read([band + 1 for band in bands], window=window), 0, -1)

    height, width = dataset.block_shapes[0]
    is_plain = (
        dataset.driver == "GTiff" and not dataset.compression and not dataset.tags(1, "IMAGE_STRUCTURE")
    )
    if is_plain and "MINISWHITE" not in dataset.tags(ns="IMAGE_STRUCTURE"):
        height, width = 1, 1
    if height * width * read([0], slice(0, 0), slice(0, 0)).itemsize > MOST_DECODED_BYTES:
        raise InputError(
            f"one of its strips or tiles unpacks to over {MOST_DECODED_BYTES >> 20} MB; "
            "save it in tiles, as gdal_translate -of COG does"
        )
    if width < dataset.width and not kept:
        return read
    step = height * max(ROWS_AT_ONCE_PIXELS // (height * dataset.width), 1)
    return (kept or KeptRows()).windows(read, step, dataset.width)
