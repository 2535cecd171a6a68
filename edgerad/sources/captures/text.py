"""I/Q as columns of text, plain or zipped, such as McMaster's hi.dat."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from edgerad.data.capture import Capture, Segment
from edgerad.errors import InputError
from edgerad.roles.reader import Reader, ReadOptions
from edgerad.sources.captures.columns import MAX_TITLE_LINES, Layout, find_layout, first_row, samples
from edgerad.sources.captures.datatypes import row_reader
from edgerad.sources.containers.stores import CHUNK_BYTES, Unpacked, check_unpacked_size

SUFFIXES = (".txt", ".dat", ".csv", ".tsv", ".asc")
MAX_LINE_CHARACTERS = 2**21
_NOT_SAMPLES = re.compile(r"(.*/)?(read.?me|licen[cs]e|notes?)[^/]*", re.IGNORECASE)


def is_text(path: Path) -> bool:
    """A zip, or a file of a text's name with a row of numbers near its top."""
    if path.suffix.lower() == ".zip":
        return _holds_text(path)
    if path.suffix.lower() not in SUFFIXES:
        return False
    with path.open("rb") as file:
        head = file.read(2**14)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # claimed, to be told how to save it
        return first_row(head.decode("utf-16", "replace").splitlines()) is not None
    return b"\0" not in head and first_row(head.decode("utf-8-sig", "replace").splitlines()) is not None


def read_text(path: Path, options: ReadOptions) -> Capture:
    batches = _lines(_zipped(path, options) if path.suffix.lower() == ".zip" else _plain(path))
    first: list[str] = []
    while len(first) < MAX_TITLE_LINES and first_row(first) is None and (batch := next(batches, None)):
        first += batch
    layout = find_layout(first)
    cell_count = _cell_count(layout, options)
    radar = options.radar(path)
    store = Unpacked.whole(samples(chain([first], batches), layout))
    pulse_count, rest = divmod(store.size, 16 * cell_count)
    if rest or not pulse_count:
        raise InputError(
            f"its rows are not whole pulses of {cell_count} cells; copy it again or correct --cells"
        )
    read_rows = row_reader(store, 0, np.dtype(np.float64), cell_count)
    return Capture(str(path), radar, cell_count, [Segment(0, 0, pulse_count)], read_rows)


def _holds_text(path: Path) -> bool:
    from edgerad.sources.containers import zips

    try:
        names = [member.filename.lower() for member in zips.members(path)]
    except InputError:
        return True  # so that the damage is reported
    return any(name.endswith(SUFFIXES) and not _NOT_SAMPLES.fullmatch(name) for name in names)


def _plain(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(CHUNK_BYTES), b"")


def _zipped(path: Path, options: ReadOptions) -> Iterator[bytes]:
    from edgerad.sources.containers import zips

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


def _cell_count(layout: Layout, options: ReadOptions) -> int:
    if layout.columns or layout.width == 2:
        return options.cells or 1
    if layout.width != 2 * (options.cells or 0):
        pairs = f"--cells {layout.width // 2} if they are I,Q pairs, or " * (layout.width % 2 == 0)
        raise InputError(
            f"it has {layout.width} columns; give {pairs}a header line that names two of them I and Q"
        )
    return layout.width // 2


TEXT = Reader("text", "sea", "Text with an I and a Q column, plain or zipped", is_text, read_text)
