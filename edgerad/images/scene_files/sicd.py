"""Scenes in NGA's Sensor Independent Complex Data format: a NITF file with an XML description."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, InputError, Reader, named
from edgerad.images.data.scenes import Scene
from edgerad.images.image_files.gdal import open_dataset, windows_of
from edgerad.images.scene_files.places import spline_through
from edgerad.shared.read_options import ReadOptions, posix_time

MOST_XML_BYTES = 2**24  # it follows the pixels, at the end of the file


def read_sicd(path: Path, options: ReadOptions) -> Scene:
    xml, dataset = _description(path), open_dataset(path, "Reading SICD")

    def numbers(where: str) -> Array:
        return np.array([element.text for element in xml.iterfind(re.sub(r"(\w+)", r"{*}\1", where))], float)

    rows, columns = dataset.shape
    if numbers("ImageData/NumRows").tolist() != [rows]:
        raise InputError("its pixels are in several NITF segments; cut out a part of under 10 GB")
    amplitudes = numbers("ImageData/AmpTable/Amplitude").astype(np.float32)

    read_bands = windows_of(dataset)

    def read(rows: slice, columns: slice) -> Array:
        bands = read_bands(range(dataset.count), rows, columns)
        if bands.dtype == np.uint8:  # amplitude and phase
            return amplitudes[bands[..., 0]] if len(amplitudes) else bands[..., 0].astype(np.float32)
        return bands[..., 0] if bands.dtype.kind == "c" else bands[..., 0] + np.complex64(1j) * bands[..., 1]

    # The middles of the corner pixels, clockwise from the first.
    pixels = np.array([(0.5, 0.5), (columns - 0.5, 0.5), (columns - 0.5, rows - 0.5), (0.5, rows - 0.5)])
    places = np.transpose([numbers(f"GeoData/ImageCorners/ICP/{name}") for name in ("Lon", "Lat")])
    spacing_m = [*numbers("Grid/Row/SS").tolist(), *numbers("Grid/Col/SS").tolist()]
    # All its rows are seen at once, and shown as from the middle of the aperture.
    start = xml.findtext("{*}Timeline/{*}CollectStart")
    radar = np.array([numbers(f"SCPCOA/{name}/*") for name in ("ARPPos", "ARPVel")])
    return Scene(
        str(path),
        (rows, columns),
        read,
        dataset.nodata,
        locate=spline_through(pixels, places) if len(places) == 4 else None,
        start_utc_s=posix_time(start) + float(numbers("SCPCOA/SCPTime").sum()) if start else None,
        orbit=(lambda utc_s: np.tile(radar, (len(utc_s), 1, 1))) if radar.size == 6 else None,
        scale="magnitude",
        spacing_m=(spacing_m[0], spacing_m[1]) if len(spacing_m) == 2 else None,
        shadow="down",  # range grows with the rows
        depression_deg=next(iter(numbers("SCPCOA/GrazeAng").tolist()), None),
    )


def _description(path: Path) -> Any:
    from xml.etree import ElementTree

    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - MOST_XML_BYTES, 0))
        found = re.search(rb"<((?:\w{1,20}:)?SICD)[\s>].*?</\1>", file.read(), re.DOTALL)
    if not found:
        raise InputError("it is cut short, or is NITF but not SICD; copy it again, or convert it to GeoTIFF")
    return ElementTree.fromstring(found[0])


SICD = Reader("sicd", "scene", "SICD, in NITF", named(".nitf", ".ntf", ".sicd"), read_sicd)
