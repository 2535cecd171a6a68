"""Lines of complex numbers, as MATLAB, NumPy, pandas and spreadsheets write them: 1.5-2i or (1.5-2j)."""

import re

import numpy as np

from edgerad.core import Array
from edgerad.pulses.captures.columns import MAX_TITLE_LINES, Layout, bad_row, without_comment

_COMPLEX = re.compile(r"[\d.] ?[-+\N{MINUS SIGN}]+ ?[\d.,]+(e[-+]?\d+)?[ij](?![a-z])", re.IGNORECASE)
_DECIMAL_COMMAS = re.compile(r"[^.]*\d,\d+[-+]\d+,\d+[ij]")
_IMAGINARY, _ZERO = re.compile(r"[\d.]j\s*$"), re.compile(r"\s*-?[0.]+\s*")
_SPACED_SIGN = re.compile(r" *([-+]) +")
_PLAIN = str.maketrans({"i": "j", "I": "j", "J": "j", "\N{MINUS SIGN}": "-", "(": "", ")": ""})


def first_complex_row(lines: list[str]) -> int | None:
    starts = (without_comment(line[:256]) for line in lines[:MAX_TITLE_LINES])
    return next((at for at, start in enumerate(starts) if _COMPLEX.search(start)), None)


def find_complex_layout(lines: list[str], first: int) -> Layout:
    """The layout, from the `first` line that has an imaginary part."""
    row = without_comment(lines[first])
    delimiter = next((mark for mark in ";|\t" if mark in row), None)
    if delimiter is None and "," in row and not _DECIMAL_COMMAS.match(row):
        delimiter = ","
    rows = [_cleaned(line, delimiter).split(delimiter) for line in lines[first : first + MAX_TITLE_LINES]]
    width = len(rows[0])
    by_column = zip(*(fields for fields in rows if len(fields) >= width), strict=False)
    columns = [at for at, fields in enumerate(by_column) if _holds_samples(fields)]
    if not columns:
        raise bad_row(first, lines[first], width)
    layout = Layout(first, delimiter, width, columns)
    # Rows above may be real samples, such as zeros, or the header that pandas gives: 0,1,2.
    while first and (above := parse_complex(lines[first - 1 : first], layout)) is not None:
        if len(above) and np.array_equal(above[0], range(len(columns))) and (len(columns) > 1 or first == 1):
            break
        first -= 1
    return layout._replace(first_line=first)


def _holds_samples(fields: tuple[str, ...]) -> bool:
    """Whether a column has an imaginary part anywhere, or is a dead cell's zeros."""
    return any(map(_IMAGINARY.search, fields)) or all(map(_ZERO.fullmatch, fields))


def _cleaned(line: str, delimiter: str | None) -> str:
    bare = _SPACED_SIGN.sub(r"\1", without_comment(line).translate(_PLAIN)).replace("+-", "-")
    bare = bare.replace("jnf", "inf").rstrip(" \t" + (delimiter or ""))
    return bare if delimiter == "," else bare.replace(",", ".")


def parse_complex(lines: list[str], layout: Layout) -> Array | None:
    """(row, cell), or None unless every line is empty or has its samples in the layout's columns."""
    rows = [row for line in lines if (row := _cleaned(line, layout.delimiter))]
    if any(len(row.split(layout.delimiter)) > layout.width and row[-1] == "j" for row in rows):
        return None
    if not rows:
        return np.empty(0)
    try:
        return np.loadtxt(rows, complex, None, layout.delimiter, usecols=layout.columns, ndmin=2)
    except ValueError:
        return None
