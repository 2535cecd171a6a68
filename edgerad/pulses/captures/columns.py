"""Finds the I and Q columns in lines of text, and parses them. No row of samples is ever passed over."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from edgerad.core import Array, InputError

MAX_TITLE_LINES = 100

_NUMBER = r"[-+\N{MINUS SIGN}]?(?:\d+(?:[.,]\d*)?|[.,]\d+|nan|inf)(?:e[-+]?\d+)?"
_ROW = re.compile(
    rf"[\s,]*{_NUMBER}[\s,;|]+{_NUMBER}(?:[-+\N{{MINUS SIGN}}.e\d\s,;|]|nan|inf)*", re.IGNORECASE
)
_COMMENT = re.compile(r"(?:^|\s)(?:%|#(?![A-Z/0]+[!?]|N/A)).*")  # #DIV/0! is a spreadsheet's error
_DECIMAL_COMMAS = re.compile(r"[^\s,.]+(,[^\s,.]+)?(\s+[^\s,.]+(,[^\s,.]+)?)+")  # as in "1,5 2,5"
_I_AND_Q = (r"i|in.?phase|re|real", r"q|quadrature|im|imag|imaginary")
_NOT_I_OR_Q = r"(time|t|index|amp(litude)?|mag(nitude)?|abs|phase|angle|power)([\W_].*)?"


class Layout(NamedTuple):
    first_line: int  # from 0
    delimiter: str | None  # None for white space
    width: int
    columns: list[int] | None  # those of samples, if others may hold times, row numbers or notes


def first_row(lines: list[str]) -> int | None:
    """The first line that is all numbers, or that has a digit and lies below a header naming I and Q."""
    below_header = False
    for at, line in enumerate(lines[:MAX_TITLE_LINES]):
        bare = without_comment(line[:256])
        is_numbers = _ROW.fullmatch(bare.rstrip("nafiNAFI") if len(line) > 256 else bare)
        if is_numbers or (below_header and re.search(r"\d", bare)):
            return at
        below_header = below_header or _header(line) is not None
    return None


def find_layout(lines: list[str], is_polar: bool) -> Layout:
    first = first_row(lines)
    if first is None:
        raise InputError("it has no rows of numbers near its top; give an I and a Q column")
    titles, row = lines[:first], without_comment(lines[first])
    header = next(filter(None, map(_header, reversed(titles))), None)
    delimiter = next((mark for mark in (";|\t" if header else ";|") if mark in row), None)
    if delimiter is None and "," in row and not _DECIMAL_COMMAS.fullmatch(row):
        delimiter = ","
    if header:
        return Layout(first, delimiter, *header)
    width = len(_cleaned(row, delimiter).split(delimiter))
    for at, title in enumerate(titles):
        fields = [field.strip() for field in without_comment(title).split(delimiter)]
        if len(fields) <= width and any(re.fullmatch(_NUMBER, field, re.IGNORECASE) for field in fields):
            raise bad_row(at, title, width)
        other = [field for field in fields if re.fullmatch(_NOT_I_OR_Q, field.lower())]
        if len(fields) == width and other and not is_polar:
            raise InputError(
                f"its header has a column {other[0]!r} but no I and Q; "
                "name those two columns, or give --pairs magnitude-phase"
            )
    return Layout(first, delimiter, width, None)


def samples(
    batches: Iterable[list[str]], layout: Layout, parse: Callable[[list[str], Layout], Array | None]
) -> Iterator[bytes]:
    """Each batch of lines as float64 I/Q. `parse` gives None for lines that hold a bad one."""
    line = skipped = layout.first_line
    for batch in batches:
        lines, skipped = batch[skipped:], 0
        if (values := parse(lines, layout)) is None:
            at = bisect(range(len(lines)), False, key=lambda last: parse(lines[: last + 1], layout) is None)
            raise bad_row(line + at, lines[at], layout.width)
        yield values.tobytes()
        line += len(lines)


def parse_pairs(lines: list[str], layout: Layout) -> Array | None:
    """Most files need no cleaning, which takes far longer than parsing."""
    if (values := _parsed(lines, layout)) is not None:
        return values
    return _parsed([_cleaned(line, layout.delimiter, layout.width) for line in lines], layout)


def _header(line: str) -> tuple[int, list[int]] | None:
    """How many columns a line names, and which are I and Q, if it names both."""
    bare = re.sub(r' *[(\[].*?[)\]]|"', "", line[:4096].lower()).lstrip("#% ").rstrip(",;| \t")
    names = [name.strip() for name in bare.split(next((mark for mark in ";|\t," if mark in bare), None))]
    found = [[at for at, name in enumerate(names) if re.fullmatch(pattern, name)] for pattern in _I_AND_Q]
    is_clear = all(len(places) == 1 for places in found)
    return (len(names), [places[0] for places in found]) if is_clear else None


def without_comment(line: str) -> str:
    return _COMMENT.sub("", line).replace('"', "").strip(" \x1a")


def _cleaned(line: str, delimiter: str | None, width: int = 0) -> str:
    """A row without comments, quotes, decimal commas and empty columns past its `width`."""
    bare = without_comment(line).replace("\N{MINUS SIGN}", "-")
    bare = bare if delimiter == "," else bare.replace(",", ".")
    if delimiter is None:
        return bare
    fields = [field.strip() for field in bare.split(delimiter)]
    while len(fields) > width and not fields[-1]:
        fields.pop()
    return delimiter.join(fields) if any(fields) else ""


def _parsed(lines: list[str], layout: Layout) -> Array | None:
    """(row, I/Q...), or None unless every line is empty or has the layout's columns."""
    if not any(line.strip() for line in lines):
        return np.empty(0)
    try:
        if layout.columns is None:
            values = np.loadtxt(lines, delimiter=layout.delimiter, comments=None, ndmin=2)
            return values if values.shape[1] == layout.width else None
        fields = np.dtype([(str(at), "f8" if at in layout.columns else "U1") for at in range(layout.width)])
        if layout.width > 2 and any(map(_COMMENT.match, lines)):
            return None
        rows = np.loadtxt(lines, fields, delimiter=layout.delimiter, comments=None, ndmin=1)
    except ValueError:
        return None
    return np.column_stack([rows[str(at)] for at in layout.columns])


def bad_row(line: int, text: str, width: int) -> InputError:
    return InputError(
        f"line {line + 1} is not {width} columns of plain numbers ({text[:40]!r}); "
        "correct it, or begin it with # if it is a note"
    )
