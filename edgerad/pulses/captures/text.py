"""Samples as text, plain or zipped: columns of I and Q, or of complex numbers."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from edgerad.core import InputError, Reader
from edgerad.pulses.captures.columns import (
    MAX_TITLE_LINES,
    Layout,
    find_layout,
    first_row,
    parse_pairs,
    samples,
)
from edgerad.pulses.captures.complex_text import find_complex_layout, first_complex_row, parse_complex
from edgerad.pulses.captures.datatypes import row_reader
from edgerad.pulses.captures.matrices import read_matrix
from edgerad.pulses.captures.pairs import as_iq
from edgerad.pulses.data.capture import Capture
from edgerad.shared.containers.stores import CHUNK_BYTES, Store, in_temporary_file, unzipped
from edgerad.shared.containers.variables import Variable, mapped
from edgerad.shared.read_options import ReadOptions

SUFFIXES = (".txt", ".dat", ".csv", ".tsv", ".asc")
MAX_LINE_CHARACTERS = 2**21
_NOT_SAMPLES = re.compile(r"(.*/)?(\.|read.?me|licen[cs]e|notes?)[^/]*", re.IGNORECASE)


def is_text(path: Path) -> bool:
    """A zip of texts, or a file of a text's name with a row of numbers near its top."""
    if path.suffix.lower() == ".zip":
        try:
            return bool(_zipped_texts(path))
        except Exception:  # claimed, so that the damage is reported
            return True
    if path.suffix.lower() not in SUFFIXES:
        return False
    with path.open("rb") as file:
        head = file.read(2**14)
    # UTF-16 is claimed, so that the error can say how to save it.
    is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    lines = head.decode("utf-16" if is_utf16 else "utf-8-sig", "replace").splitlines()
    return (is_utf16 or b"\0" not in head) and (first_row(lines), first_complex_row(lines)) != (None, None)


def read_text(path: Path, options: ReadOptions) -> Capture:
    is_zip = path.suffix.lower() == ".zip"
    file = unzipped(path, options.choose_member(_zipped_texts(path))) if is_zip else path.open("rb")
    with io.TextIOWrapper(file, "utf-8-sig", "replace") as text:  # only the numbers must be UTF-8
        batches, first = _lines(text), list[str]()
        while len(first) < MAX_TITLE_LINES and (batch := next(batches, None)):
            first += batch
        if (row := first_complex_row(first)) is not None:
            return _complex_capture(path, chain([first], batches), find_complex_layout(first, row), options)
        layout = find_layout(first, options.pairs == "magnitude-phase")
        cell_count, radar = _cell_count(layout, options), options.radar(path)
        store, pulse_count = _stored(samples(chain([first], batches), layout, parse_pairs), cell_count)
    capture = Capture.from_rows(path, radar, pulse_count, row_reader(store, 0, np.dtype(float), cell_count))
    return capture if layout.columns else as_iq(capture, options)


def _complex_capture(
    path: Path, batches: Iterator[list[str]], layout: Layout, options: ReadOptions
) -> Capture:
    """A matrix of complex numbers, whose rows are pulses unless its shape or the options say otherwise."""
    width = len(layout.columns or ())
    width = (options.cells or 1) if width == 1 else width
    store, height = _stored(samples(batches, layout, parse_complex), width)
    shape = height, width
    matrix = Variable(shape, True, lambda index: [mapped(store, 0, shape, complex, False)[index]])
    return read_matrix(path, replace(options, variable=None), {"its text": matrix}, down="its text")


def _stored(chunks: Iterator[bytes], cell_count: int) -> tuple[Store, int]:
    """A store of float64 I/Q, and the pulses in it."""
    store, size = in_temporary_file(chunks)
    pulse_count, rest = divmod(size, 16 * cell_count)
    if rest or not pulse_count:
        raise InputError(
            f"its rows are not whole pulses of {cell_count} cells; copy it again or correct --cells"
        )
    return store, pulse_count


def _zipped_texts(path: Path) -> list[str]:
    import zipfile

    with zipfile.ZipFile(path) as archive:
        texts = [name for name in archive.namelist() if name.lower().endswith(SUFFIXES)]
    return [name for name in texts if not _NOT_SAMPLES.fullmatch(name)]


def _lines(text: io.TextIOBase) -> Iterator[list[str]]:
    """Whole lines, a batch at a time."""
    while batch := text.read(CHUNK_BYTES) + (rest := text.readline(MAX_LINE_CHARACTERS)):
        if "\0" in batch:
            raise InputError("it is not UTF-8 text; save it as UTF-8 or ASCII")
        if len(rest) == MAX_LINE_CHARACTERS:
            raise InputError(f"a line has over {MAX_LINE_CHARACTERS:,} characters; put one pulse on each")
        yield batch.removesuffix("\n").split("\n")


def _cell_count(layout: Layout, options: ReadOptions) -> int:
    if layout.columns or layout.width == 2:
        return options.cells or 1
    if layout.width != 2 * (options.cells or 0):
        pairs = f"--cells {layout.width // 2} if they are I,Q pairs, or " * (layout.width % 2 == 0)
        raise InputError(
            f"it has {layout.width} columns; give {pairs}a header that names two of them I and Q"
        )
    return layout.width // 2


TEXT = Reader("text", "sea", "Text of I and Q or of complex numbers, plain or zipped", is_text, read_text)
