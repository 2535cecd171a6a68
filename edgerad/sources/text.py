"""I/Q as columns of text, plain or zipped, such as McMaster's hi.dat."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgerad.capture import Capture, Segment
from edgerad.errors import InputError
from edgerad.frames import Array
from edgerad.readers import Reader, ReadOptions
from edgerad.sources.datatypes import row_reader
from edgerad.sources.stores import CHUNK_BYTES, Unpacked, check_unpacked_size

SUFFIXES = (".txt", ".dat", ".csv", ".tsv", ".asc")
MAX_LINE_CHARACTERS = 2**21
MAX_TITLE_LINES = 100

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+|nan|inf)(?:e[-+]?\d+)?"
_ROW = re.compile(
    rf'[\s,]*"?{_NUMBER}"?[\s,;|]+"?{_NUMBER}(?:[-+.e\d\s,;|"]|nan|inf)*(?:[#%].*)?', re.IGNORECASE
)
_DECIMAL_COMMAS = re.compile(r"[^\s,.]+(,[^\s,.]+)?(\s+[^\s,.]+(,[^\s,.]+)?)+")  # as in "1,5 2,5"
_COLUMN_NAMES = (r"i|in.?phase|re|real", r"q|quadrature|im|imag|imaginary")
_NOT_SAMPLES = re.compile(r"(.*/)?(read.?me|licen[cs]e|notes?)[^/]*", re.IGNORECASE)


class _Layout(NamedTuple):
    first_line: int  # from 0
    delimiter: str | None  # None for white space
    width: int
    columns: list[int] | None  # those of I and Q, if a header names them


def is_text(path: Path) -> bool:
    """A zip, or a file of a text's name with a row of numbers near its top."""
    if path.suffix.lower() == ".zip":
        return _holds_text(path)
    if path.suffix.lower() not in SUFFIXES:
        return False
    with path.open("rb") as file:
        head = file.read(2**14)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # claimed, to be told how to save it
        return _first_row(head.decode("utf-16", "replace").splitlines()) is not None
    return b"\0" not in head and _first_row(head.decode("utf-8-sig", "replace").splitlines()) is not None


def read_text(path: Path, options: ReadOptions) -> Capture:
    batches = _lines(_zipped(path, options) if path.suffix.lower() == ".zip" else _plain(path))
    first: list[str] = []
    while len(first) < MAX_TITLE_LINES and _first_row(first) is None and (batch := next(batches, None)):
        first += batch
    layout = _layout(first)
    cell_count = _cell_count(layout, options)
    radar = options.radar(path)
    store = Unpacked.whole(_samples(chain([first], batches), layout))
    pulse_count, rest = divmod(store.size, 16 * cell_count)
    if rest:
        raise InputError(
            f"its rows are not whole pulses of {cell_count} cells; copy it again or correct --cells"
        )
    read_rows = row_reader(store, 0, np.dtype(np.float64), cell_count)
    return Capture(str(path), radar, cell_count, [Segment(0, 0, pulse_count)], read_rows)


def _holds_text(path: Path) -> bool:
    from edgerad.sources import zips

    try:
        names = [member.filename.lower() for member in zips.members(path)]
    except InputError:
        return True  # so that the damage is reported
    return any(name.endswith(SUFFIXES) and not _NOT_SAMPLES.fullmatch(name) for name in names)


def _plain(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(CHUNK_BYTES), b"")


def _zipped(path: Path, options: ReadOptions) -> Iterator[bytes]:
    from edgerad.sources import zips

    texts = [member for member in zips.members(path) if member.filename.lower().endswith(SUFFIXES)]
    texts = [member for member in texts if not _NOT_SAMPLES.fullmatch(member.filename)]
    chosen = [m for m in texts if options.variable in (None, m.filename, Path(m.filename).name)]
    if len(chosen) != 1:
        names = ", ".join(member.filename for member in texts[:8])
        raise InputError(f"it holds the texts {names}; choose one with --variable NAME")
    check_unpacked_size(chosen[0].file_size, min(chosen[0].compress_size, path.stat().st_size))
    return zips.chunks(path, chosen[0])


def _lines(chunks: Iterable[bytes]) -> Iterator[list[str]]:
    """Whole lines, a batch at a time. Bytes that are not UTF-8 matter only if they lie among the numbers."""
    decoder = io.IncrementalNewlineDecoder(
        codecs.getincrementaldecoder("utf-8-sig")("replace"), translate=True
    )
    rest = ""
    for chunk in chunks:
        if b"\0" in chunk:
            raise InputError("it is not UTF-8 text; save it as UTF-8 or ASCII")
        *lines, rest = (rest + decoder.decode(chunk)).split("\n")
        if len(rest) > MAX_LINE_CHARACTERS:
            raise InputError(f"a line has over {MAX_LINE_CHARACTERS:,} characters; put one pulse on each")
        if lines:
            yield lines
    yield [rest + decoder.decode(b"", final=True)]


def _first_row(lines: list[str]) -> int | None:
    rows = (
        at for at, line in enumerate(lines[:MAX_TITLE_LINES]) if _ROW.fullmatch(line[:256].rstrip("nafiNAFI"))
    )
    return next(rows, None)


def _layout(lines: list[str]) -> _Layout:
    first = _first_row(lines)
    if first is None:
        raise InputError("it has no rows of numbers near its top; give an I and a Q column")
    row = re.split("[#%]", lines[first])[0].strip()
    delimiter = next((mark for mark in ";|" if mark in row), None)
    if delimiter is None and "," in row and not _DECIMAL_COMMAS.fullmatch(row):
        delimiter = ","
    width = len(_cleaned(lines[first], delimiter).split(delimiter))
    for at, title in enumerate(lines[:first]):
        if re.match(rf'\s*"?{_NUMBER}"?(\s*$|[,;|\t])', title, re.IGNORECASE):
            raise _bad_row(at, title, width)  # samples, which must not be passed over as a title
    return _Layout(first, delimiter, width, _named_columns(lines[:first], delimiter, width))


def _named_columns(titles: list[str], delimiter: str | None, width: int) -> list[int] | None:
    """Where I and Q lie, by the last title line that names them both."""
    for title in reversed(titles):
        bare = re.sub(r'\s*[(\[].*?[)\]]|"', "", title[:4096].lower()).strip("#%,;| \t")
        names = [name.strip() for name in bare.split(delimiter or ("\t" if "\t" in bare else None))]
        found = [[at for at, name in enumerate(names) if re.fullmatch(p, name)] for p in _COLUMN_NAMES]
        if len(names) <= width and all(len(places) == 1 for places in found):
            return [places[0] + width - len(names) for places in found]  # row numbers often have no name
    return None


def _bad_row(line: int, text: str, width: int) -> InputError:
    return InputError(
        f"line {line + 1} is not {width} plain numbers ({text[:40]!r}); correct it, or copy the file again"
    )


def _cell_count(layout: _Layout, options: ReadOptions) -> int:
    if layout.columns or layout.width == 2:
        return options.cells or 1
    if layout.width != 2 * (options.cells or 0):
        pairs = f"--cells {layout.width // 2} if they are I,Q pairs, or " * (layout.width % 2 == 0)
        raise InputError(
            f"it has {layout.width} columns; give {pairs}a header line that names two of them I and Q"
        )
    return layout.width // 2


def _cleaned(line: str, delimiter: str | None) -> str:
    """A row without comments, quotes, decimal commas and empty columns at its ends."""
    bare = re.split("[#%]", line)[0].replace('"', "").replace("\N{MINUS SIGN}", "-")
    return (bare if delimiter == "," else bare.replace(",", ".")).strip().strip(f"{delimiter or ''} \x1a")


def _samples(batches: Iterable[list[str]], layout: _Layout) -> Iterator[bytes]:
    """The rows as float64 I/Q."""
    line, skipped = layout.first_line, layout.first_line
    for batch in batches:
        lines, skipped = batch[skipped:], 0
        values = _parsed(lines, layout)
        if values is None:  # most files need no cleaning, which takes far longer than parsing
            values = _parsed([_cleaned(text, layout.delimiter) for text in lines], layout)
        if values is None:
            at = next(
                at for at, t in enumerate(lines) if _parsed([_cleaned(t, layout.delimiter)], layout) is None
            )
            raise _bad_row(line + at, lines[at], layout.width)
        yield (values[:, layout.columns] if layout.columns else values).tobytes()
        line += len(lines)


def _parsed(lines: list[str], layout: _Layout) -> Array | None:
    if not any(line.strip() for line in lines):
        return np.empty((0, layout.width))
    try:
        values = np.loadtxt(lines, delimiter=layout.delimiter, comments=None, ndmin=2)
    except ValueError:
        return None
    return values if values.shape[1] == layout.width else None


TEXT = Reader("text", "sea", "Text with an I and a Q column, plain or zipped", is_text, read_text)
