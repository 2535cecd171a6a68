"""Raw interleaved I/Q: pulse after pulse, cell after cell, I then Q, and nothing that describes them."""

from pathlib import Path

from edgerad.core import InputError, Reader, named
from edgerad.pulses.captures.datatypes import row_reader, sample_type
from edgerad.pulses.data.capture import Capture
from edgerad.shared.containers.stores import in_file
from edgerad.shared.read_options import ReadOptions

# The endings that software radios use for little-endian samples of one type.
DATATYPES = {
    **dict.fromkeys((".cf32", ".fc32", ".cfile"), "cf32_le"),
    **dict.fromkeys((".cf64", ".fc64"), "cf64_le"),
    **dict.fromkeys((".ci16", ".cs16", ".sc16"), "ci16_le"),
    **dict.fromkeys((".ci8", ".cs8", ".sc8"), "ci8"),
    ".cu8": "cu8",
}
is_raw = named(*DATATYPES, ".iq", ".raw", ".bin", ".dat")


def read_raw(path: Path, options: ReadOptions) -> Capture:
    datatype = options.datatype or DATATYPES.get(path.suffix.lower())
    if not (datatype and options.cells and options.prf_hz):
        needed = {
            "--datatype TYPE (such as ci16_le)": datatype,
            "--cells N": options.cells,
            "--prf HZ": options.prf_hz,
        }
        missing = " and ".join(flag for flag, value in needed.items() if not value)
        raise InputError(
            f"raw I/Q does not describe itself; give {missing}, or --radar FILE for a radar's raw samples"
        )
    if options.orientation == "cell-pulse":
        raise InputError("raw I/Q is read pulse after pulse; save other layouts as .npy")
    size, dtype, offset = path.stat().st_size, sample_type(datatype), options.header_bytes or 0
    pulse_count, rest = divmod(size - offset, options.cells * 2 * dtype.itemsize)
    if rest or pulse_count < 1:
        raise InputError(
            f"its {size:,} bytes are not whole pulses of {options.cells} {datatype} cells; "
            "copy it again, or correct --cells, --datatype and --header-bytes"
        )
    read_rows = row_reader(in_file(path), offset, dtype, options.cells)
    return Capture.from_rows(path, options.radar(path), pulse_count, read_rows)


RAW = Reader("raw", "sea", "Raw interleaved I/Q, with --datatype, --cells and --prf", is_raw, read_raw)
