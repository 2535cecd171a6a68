"""MSTAR's Phoenix format: a text header, then big-endian planes of magnitude and phase."""

import hashlib
import re
from pathlib import Path

import numpy as np

from edgerad import Chip, InputError, Reader, ReadOptions

MAX_HEADER_BYTES = 2**14
VEHICLES = (
    "2S1",
    "BMP 2",
    "BRDM 2",
    "BTR 60",
    "BTR 70",
    "D 7",
    "SLICY",
    "T 62",
    "T 72",
    "ZIL 131",
    "ZSU 23 4",
)
SERIALS = r"(sn[ _-]?)?(956[36]|132|812|s7|[a-e][_-]?\d\d|k10yt7532|92v13015)"
_START, _END = b"[PhoenixHeaderVer", b"[EndofPhoenixHeader]"
_FIELD = re.compile(r"^(\w+)= *(.*\S)", re.MULTILINE)
_MSTAR_NAME = re.compile(r"h[a-z]\d{5}\.\d{3,4}", re.IGNORECASE)
_RENAMED = re.compile(r"[^.]*|.*\.(\d+|mstar|phx|raw|dat|bin)", re.IGNORECASE)
_SHOWN_FIELDS = (
    "TargetType",
    "TargetSerNum",
    "TargetAz",
    "DesiredDepression",
    "Polarization",
    "CollectionDate",
)


def is_phoenix(path: Path) -> bool:
    """A file with the header, or with an MSTAR name, so that a damaged chip is not passed over."""
    if not _RENAMED.fullmatch(name := path.name):
        return False
    if _MSTAR_NAME.fullmatch(name):
        return True
    with path.open("rb") as file:
        return _START in file.read(32)


def _header(path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        text, end, _ = file.read(MAX_HEADER_BYTES).partition(_END)
    if _START not in text or not end:
        raise InputError("its Phoenix header is missing or cut short; copy it again")
    return dict(_FIELD.findall(text.decode("latin-1")))


def read_phoenix(path: Path, options: ReadOptions) -> Chip:
    header = _header(path)
    rows, columns = int(header["NumberOfRows"]), int(header["NumberOfColumns"])
    Chip.check_size(rows, columns)
    start, native = int(header["PhoenixHeaderLength"]), int(header.get("native_header_length", 0))
    size = path.stat().st_size
    # Chips hold float32; whole scenes hold 16-bit counts, and always have a native header.
    dtype = np.dtype(">u2" if native and size == start + native + 4 * rows * columns else ">f4")
    expected = start + native + 2 * dtype.itemsize * rows * columns
    if size != expected:
        raise InputError(f"it has {size:,} bytes, but its header calls for {expected:,}; copy it again")
    body = path.read_bytes()[start:]
    checksum = header.get("Chip_MD5_CheckSum")
    if checksum and hashlib.md5(body, usedforsecurity=False).hexdigest() != checksum.lower().zfill(32):
        raise InputError("its pixels do not match the checksum in its header; copy it again")
    pixels = np.ndarray((rows, columns), dtype, body, native)
    spacing_m, depression_deg = _number(header, "RangePixelSpacing"), _number(header, "DesiredDepression")
    return Chip.from_values(pixels, spacing_m, depression_deg).stating({"scale": "magnitude"})


def _number(header: dict[str, str], key: str) -> float | None:
    value = header.get(key, "")
    return float(value) or None if re.fullmatch(r"\d{1,9}(\.\d*)?", value) else None


PHOENIX = Reader(
    "phoenix",
    "sar",
    "MSTAR Phoenix, with its checksum verified",
    is_phoenix,
    read_phoenix,
    exclusive=True,
    single=True,
    header=lambda path: {key: value for key, value in _header(path).items() if key in _SHOWN_FIELDS},
    folder_levels=r"sn_\w+|\d+[_ -]?deg(rees)?|col\d|scene\d|targets|mstar.*",
    class_spellings={name.replace(" ", ""): name.replace(" ", "[ _/-]?") for name in VEHICLES},
    class_suffixes=f"{SERIALS}|tank|truck|gun|transport",
)
