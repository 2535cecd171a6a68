"""MSTAR's Phoenix format: a text header, then big-endian planes of magnitude and phase."""

import hashlib
import math
import re
from pathlib import Path

import numpy as np

from edgerad.data.chips import Chip
from edgerad.errors import InputError
from edgerad.roles.reader import Reader, ReadOptions
from edgerad.sources.chips.pixels import check_size, magnitudes

MAX_HEADER_BYTES = 2**14
_START, _END = b"[PhoenixHeaderVer", b"[EndofPhoenixHeader]"
_FIELD = re.compile(r"^(\w+)= *(.*\S)", re.MULTILINE)


def is_phoenix(path: Path) -> bool:
    """A file with the header, or with an MSTAR name, so that a damaged chip is not passed over."""
    if re.fullmatch(r"h[a-z]\d{5}\.\d{3,4}", path.name, re.IGNORECASE):
        return True
    if not re.fullmatch(r"(\.\d+|\.mstar|\.phx|\.raw|\.dat|\.bin)?", path.suffix, re.IGNORECASE):
        return False
    with path.open("rb") as file:
        return _START in file.read(32)


def phoenix_header(path: Path) -> dict[str, str] | None:
    """The header's fields, such as TargetSerNum, or None if the file has no whole Phoenix header."""
    with path.open("rb") as file:
        text, end, _ = file.read(MAX_HEADER_BYTES).partition(_END)
    return dict(_FIELD.findall(text.decode("latin-1"))) if _START in text and end else None


def read_phoenix(path: Path, options: ReadOptions) -> Chip:
    header = phoenix_header(path)
    if header is None:
        raise InputError("its Phoenix header is missing or cut short; copy it again")
    rows, columns = _count(header, "NumberOfRows"), _count(header, "NumberOfColumns")
    check_size(rows, columns)
    start, native = _count(header, "PhoenixHeaderLength"), _count(header, "native_header_length", "0")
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
    pixels = magnitudes(np.ndarray((rows, columns), dtype, body, native))
    return Chip(pixels, _number(header, "RangePixelSpacing"), _number(header, "DesiredDepression"))


def _count(header: dict[str, str], key: str, default: str = "") -> int:
    value = header.get(key, default)
    if not value.isdecimal() or len(value) > 18:
        raise InputError(f"its Phoenix header gives no whole number for {key}; copy it again")
    return int(value)


def _number(header: dict[str, str], key: str) -> float | None:
    try:
        value = float(header[key])
    except (KeyError, ValueError):
        return None
    return value if 0 < value < math.inf else None


PHOENIX = Reader("phoenix", "sar", "MSTAR Phoenix, with its checksum verified", is_phoenix, read_phoenix)
