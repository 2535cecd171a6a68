"""Raw interleaved I/Q: pulse after pulse, cell after cell, I then Q, and nothing that describes them."""

from pathlib import Path

from edgerad.data.capture import Capture, Segment
from edgerad.errors import InputError
from edgerad.roles.reader import Reader, ReadOptions
from edgerad.sources.captures.datatypes import row_reader, sample_type
from edgerad.sources.chips.phoenix import is_phoenix
from edgerad.sources.containers.stores import FileStore

# The endings that software radios use for little-endian samples of one type.
DATATYPES = {
    **dict.fromkeys((".cf32", ".fc32", ".cfile"), "cf32_le"),
    **dict.fromkeys((".cf64", ".fc64"), "cf64_le"),
    **dict.fromkeys((".ci16", ".cs16", ".sc16"), "ci16_le"),
    **dict.fromkeys((".ci8", ".cs8", ".sc8"), "ci8"),
    ".cu8": "cu8",
}


def is_raw(path: Path) -> bool:
    return path.suffix.lower() in (*DATATYPES, ".iq", ".raw", ".bin", ".dat") and not is_phoenix(path)


def read_raw(path: Path, options: ReadOptions) -> Capture:
    datatype = options.datatype or DATATYPES.get(path.suffix.lower())
    needed = {
        "--datatype TYPE (such as ci16_le)": datatype,
        "--cells N": options.cells,
        "--prf HZ": options.prf_hz,
    }
    if missing := [flag for flag, value in needed.items() if value is None]:
        raise InputError(f"raw I/Q does not describe itself; give {' and '.join(missing)}")
    assert options.cells is not None
    if options.orientation == "cell-pulse":
        raise InputError("raw I/Q is read pulse after pulse; save other layouts as .npy")
    store, dtype, offset = FileStore(path), sample_type(datatype), options.header_bytes or 0
    pulse_count, rest = divmod(store.size - offset, options.cells * 2 * dtype.itemsize)
    if rest or pulse_count < 1:
        raise InputError(
            f"its {store.size:,} bytes are not whole pulses of {options.cells} {datatype} cells; "
            "copy it again, or correct --cells, --datatype and --header-bytes"
        )
    read_rows = row_reader(store, offset, dtype, options.cells)
    return Capture(str(path), options.radar(path), options.cells, [Segment(0, 0, pulse_count)], read_rows)


RAW = Reader("raw", "sea", "Raw interleaved I/Q, with --datatype, --cells and --prf", is_raw, read_raw)
