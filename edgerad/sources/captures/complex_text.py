"""Lines of complex numbers, as MATLAB, NumPy, pandas and spreadsheets write them: 1.5-2i or (1.5-2j)."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from edgerad.data.arrays import Array
from edgerad.sources.captures.columns import MAX_TITLE_LINES, bad_row, without_comment

_COMPLEX_ROW = re.compile(r"[-+\N{MINUS SIGN}\d\s.,;|()e]*\d[ij](?![a-z])", re.IGNORECASE)
_SPACED_SIGN = re.compile(r" *([-+]) +")
_PLAIN = str.maketrans({"i": "j", "I": "j", "J": "j", "\N{MINUS SIGN}": "-", "(": "", ")": ""})


class ComplexLayout(NamedTuple):
    first_line: int  # from 0
    delimiter: str | None  # None for white space
    width: int
    skipped: int  # 1 if the first column is a time or a row's number


def first_complex_row(lines: list[str]) -> int | None:
    rows = (
        at
        for at, line in enumerate(lines[:MAX_TITLE_LINES])
        if _COMPLEX_ROW.match(without_comment(line[:256]))
    )
    return next(rows, None)


def find_complex_layout(lines: list[str], first: int) -> ComplexLayout:
    """The layout, from the `first` line that has an imaginary part."""
    row = without_comment(lines[first])
    delimiter = next((mark for mark in ";|\t" if mark in row), None)
    if delimiter is None and "," in row and not re.search(r"^[^.]*\d,\d+[-+]\d+,\d+[ij]", row):
        delimiter = ","
    width = len(_cleaned(row, delimiter).split(delimiter))
    # Rows of zeros are written as real numbers. So is the header that pandas gives: 0,1,2.
    while first and (above := _parsed(lines[first - 1 : first], delimiter, width)) is not None:
        if len(above) and np.array_equal(above[0], range(width)) and not (width == 1 and first > 1):
            break
        first -= 1
    start = _parsed(lines[first : first + 50], delimiter, width)
    counts = (
        start is not None
        and len(start) > 1
        and not start[:, 0].imag.any()
        and all(np.diff(start[:, 0].real) > 0)
    )
    return ComplexLayout(first, delimiter, width, int(counts and width > 1))


def complex_samples(batches: Iterable[list[str]], layout: ComplexLayout) -> Iterator[bytes]:
    """Each batch of lines as complex128."""
    line = skipped = layout.first_line
    for batch in batches:
        lines, skipped = batch[skipped:], 0
        if (values := _parsed(lines, layout.delimiter, layout.width)) is None:
            at = next(at for at, text in enumerate(lines) if _parsed([text], *layout[1:3]) is None)
            raise bad_row(line + at, lines[at], layout.width)
        yield values[:, layout.skipped :].tobytes()
        line += len(lines)


def _cleaned(line: str, delimiter: str | None) -> str:
    bare = _SPACED_SIGN.sub(r"\1", without_comment(line).translate(_PLAIN)).replace("+-", "-")
    bare = bare.replace("jnf", "inf").rstrip(" \t" + (delimiter or ""))
    return bare if delimiter == "," else bare.replace(",", ".")


def _parsed(lines: list[str], delimiter: str | None, width: int) -> Array | None:
    """(row, column), or None unless every line is empty or has `width` numbers."""
    rows = [row for line in lines if (row := _cleaned(line, delimiter))]
    try:
        values = (
            np.loadtxt(rows, complex, None, delimiter, ndmin=2) if rows else np.empty((0, width), complex)
        )
    except ValueError:
        return None
    return values if values.shape[1] == width else None
