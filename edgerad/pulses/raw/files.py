"""Files of raw samples as streams of bytes: SigMF, bare samples, text, and arrays of up to four axes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgerad.core import Array, InputError, log
from edgerad.pulses.captures.datatypes import datatype_of, joined_rows, row_reader
from edgerad.pulses.captures.matrices import choose_samples
from edgerad.pulses.captures.raw import DATATYPES
from edgerad.pulses.captures.sigmf import SIGMF, SIGMF_ARCHIVE, Recording, capture_of, in_archive, in_pair
from edgerad.pulses.captures.sigmf_fields import Fields
from edgerad.pulses.captures.text import TEXT
from edgerad.pulses.data.capture import Capture, Segment
from edgerad.pulses.data.samples import SampleStream, value_type
from edgerad.pulses.raw.axes import axis_order, unstated_receivers
from edgerad.pulses.raw.preprocessor import Preprocessor
from edgerad.shared.containers import has_arrays, read_variables
from edgerad.shared.containers.stores import in_file
from edgerad.shared.containers.variables import Variable
from edgerad.shared.read_options import NoPrfError, ReadOptions


class RawFile(NamedTuple):
    stream: SampleStream
    pieces: Sequence[Segment]  # in bytes: where each lies in `read`, where in the stream, and its size
    read: Callable[[int, int], Array]  # (first, stop) -> uint8
    document: Fields | None = None  # SigMF's metadata


def open_samples(path: Path, preprocessor: Preprocessor, options: ReadOptions) -> RawFile:
    if SIGMF.claims(path):
        return _sigmf(path, in_pair(path), preprocessor, options)
    if SIGMF_ARCHIVE.claims(path):
        return _sigmf(path, in_archive(path, options), preprocessor, options)
    if has_arrays(path):
        return _array(path, choose_samples(path, read_variables(path), options)[1], preprocessor)
    if TEXT.claims(path):
        given = ReadOptions(1, variable=options.variable, cells=options.cells, pairs=options.pairs or "iq")
        return _of_rows(TEXT.read(path, replace(given, orientation="pulse-cell")), SampleStream())
    stream = SampleStream(options.datatype or DATATYPES.get(path.suffix.lower()))
    file = _bare(preprocessor.parts_of(path), stream, options.header_bytes or 0)
    if file.pieces[0].pulse_count >= 4 and file.read(0, 4).tobytes() == b"RIFF":
        raise InputError("it is a WAV file; give its header's size, often 44, as --header-bytes N")
    return file


def _sigmf(path: Path, recording: Recording, preprocessor: Preprocessor, options: ReadOptions) -> RawFile:
    """The usual reader takes each sample for a pulse, and each receiver for a range cell."""
    options = ReadOptions(radar_file=options.radar_file)
    try:
        capture = capture_of(str(path), recording, options)
    except NoPrfError:
        capture = capture_of(str(path), recording, replace(options, prf_hz=preprocessor.sample_rate_hz))
    if (radar := capture.radar).range_step_m:
        raise InputError("it holds range cells already; leave out --radar")
    if capture.later_radars:
        raise InputError(
            f"it is retuned, or its clock is set back, at sample {capture.later_radars[0][0]}; split it there"
        )
    stream = SampleStream(None, radar.prf_hz, radar.carrier_hz, radar.start_utc_s, capture.cell_count)
    return _of_rows(capture, stream)._replace(document=recording.document)


def _of_rows(capture: Capture, stream: SampleStream) -> RawFile:
    row = capture.read_rows(0, 1)

    def read_rows(first: int, stop: int) -> Array:
        return capture.read_rows(first, stop).astype(row.dtype.newbyteorder("<"), copy=False)

    stream = replace(stream, datatype="rc"[row.shape[2] - 1] + datatype_of(row.dtype)[1:])
    pieces = [Segment(*(count * row.nbytes for count in segment)) for segment in capture.segments]
    return RawFile(stream, pieces, _by_bytes(read_rows, row.nbytes))


def _bare(parts: Sequence[Path], stream: SampleStream, skipped: int) -> RawFile:
    *starts, size = accumulate((part.stat().st_size for part in parts), initial=-skipped)
    readers = {
        start: row_reader(in_file(part), -start, np.dtype(np.uint8), 1, 1)
        for start, part in zip(starts, parts, strict=True)
    }
    return RawFile(stream, [Segment(0, 0, max(size, 0))], _by_bytes(joined_rows(readers), 1))


def _array(path: Path, variable: Variable, preprocessor: Preprocessor) -> RawFile:
    """An array as the bytes that it would have in the order (burst, pulse, receiver, sample)."""
    shape = variable.shape
    has_pairs = not variable.is_complex and len(shape) > 1 and shape[-1] == 2
    has_pairs &= not str(preprocessor.datatype).startswith("r")
    sides = shape[:-1] if has_pairs else shape
    # A row of real numbers, where the radar gives I and Q, is a recorder's words as it stored them.
    is_stored = len(shape) == 1 and not variable.is_complex and str(preprocessor.datatype).startswith("c")
    if receivers := unstated_receivers(sides, preprocessor):
        log.info("%s: its axis of %d is taken as receivers, of which the first is used", path, receivers)
        preprocessor = replace(preprocessor, receivers=receivers)
    order = axis_order(sides, preprocessor) + [len(shape) - 1] * has_pairs

    def read_rows(first: int, stop: int) -> Array:
        index = tuple(slice(first, stop) if axis == order[0] else slice(None) for axis in range(len(shape)))
        values = np.stack([part.transpose(order) for part in variable.read(index)], axis=-1)
        part = value_type(datatype_of(values.real.dtype))
        return np.ascontiguousarray(values, f"<c{2 * part.itemsize}" if values.dtype.kind == "c" else part)

    row = read_rows(0, 1)
    datatype = "rc"[variable.is_complex or has_pairs or is_stored] + datatype_of(row.real.dtype)[1:]
    stream = SampleStream(datatype, channels=receivers, is_array=not is_stored)
    return RawFile(stream, [Segment(0, 0, shape[order[0]] * row.nbytes)], _by_bytes(read_rows, row.nbytes))


def _by_bytes(read_rows: Callable[[int, int], Array], row_bytes: int) -> Callable[[int, int], Array]:
    def read(first: int, stop: int) -> Array:
        row, skipped = divmod(first, row_bytes)
        data = read_rows(row, -(-stop // row_bytes)).reshape(-1).view(np.uint8)
        return data[skipped : skipped + stop - first]

    return read
