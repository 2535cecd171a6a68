"""McMaster University's IPIX radar: the NetCDF files of Dartmouth 1993 and Grimsby 1998."""

import math
import warnings
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from edgerad import Array, Capture, InputError, Reader, ReadOptions, Span, named, needs_extra

# When each staring record began: its target cell, and its first and last affected cell, counted from 1.
# A record is told by its date, because files get renamed.
KNOWN_RECORDS = {
    "1993/11/07 13:56:03": (9, 8, 11),  # record 17
    "1993/11/08 22:09:02": (7, 6, 8),  # 26
    "1993/11/09 19:14:49": (7, 6, 8),  # 30
    "1993/11/09 20:22:17": (7, 6, 9),  # 31
    "1993/11/10 00:16:35": (7, 5, 8),  # 40
    "1993/11/11 16:36:25": (8, 7, 10),  # 54
    "1993/11/18 02:36:04": (8, 7, 10),  # 280
    "1993/11/18 16:21:55": (7, 6, 9),  # 310
    "1993/11/18 16:26:58": (7, 6, 9),  # 311
    "1993/11/18 17:42:59": (7, 6, 9),  # 320
}
KNOWN_RECORD_CELLS = 14
LIKE_OFFSET_1998 = (543, 559)  # the I and Q of the like-polarised receiver at rest, in counts
OFFSET_TOLERANCE = 25  # the cross-polarised receiver rests 62 counts from there
SLICE_BYTES = 2**19  # all four channels of a slice stay in the cache while two are picked out

Variables = dict[str, Array]


def read_ipix(path: Path, options: ReadOptions) -> Capture:
    attributes, variables = _mapped(whole_path := path.absolute())
    shape = np.shape(variables.get("adc_data", 0))
    if len(shape) < 3 or 0 in shape or shape[-1] not in (2, 4) or shape[1:-2] not in ((), (1,), (2,)):
        raise InputError("it has no adc_data laid out as IPIX's is; save the samples as .npy or .mat")
    pulse_count, cell_count = shape[0], shape[-2]
    sent = "HV" if shape[1:-2] == (2,) else attributes.get("TX_polarization", "").upper()[:1]
    if sent not in ("HV", "H", "V"):
        sent = (options.polarisation or "H")[:1].replace("A", "H")
    held = [tx + rx for tx in sent for rx in "HV" if tx == rx or shape[-1] == 4]
    polarisation = options.choose_polarisation(path, held)
    transmitter = sent.index(polarisation[0])

    def channels(stored: Array) -> Array:
        """(pulse, cell, ADC). The bytes of 1993 are unsigned, although NetCDF calls them signed."""
        counts = stored[:, transmitter] if stored.ndim == 4 else stored
        return counts.view(np.uint8) if counts.dtype == np.int8 else counts

    step = max(1, SLICE_BYTES // math.prod(shape[1:]))
    start = channels(variables["adc_data"][:step])
    i, q = _adc_pair(variables, start, polarisation[0] == polarisation[1], options)

    def read_rows(first: int, stop: int) -> Array:
        counts = channels(_mapped(whole_path)[1]["adc_data"][first:stop])
        iq = np.empty((len(counts), cell_count, 2), counts.dtype.newbyteorder("="))
        for rows in (slice(row, row + step) for row in range(0, len(iq), step)):
            iq[rows, :, 0], iq[rows, :, 1] = counts[rows, :, i], counts[rows, :, q]
        return iq

    carrier_ghz, date = _number(variables, "RF_frequency"), attributes.get("Data_collection_date", "")
    radar = options.radar(
        path,
        prf_hz=_number(variables, "PRF"),  # already that of one polarisation
        carrier_hz=round(carrier_ghz, 6) * 1e9 if carrier_ghz else None,
        polarisation=polarisation,
        azimuth_deg=_number(variables, "azimuth_angle"),
        start_utc_s=_utc_s(date),
        angles_deg=[
            _sampled(variables[name]) for name in ("azimuth_angle", "elevation_angle") if name in variables
        ],
        ranges_m=variables["range"] if np.shape(variables.get("range", 0)) == (cell_count,) else None,
    )
    spans = []
    if date in KNOWN_RECORDS and cell_count == KNOWN_RECORD_CELLS:
        target, first, last = KNOWN_RECORDS[date]
        for cell in range(first, last + 1):
            spans.append(Span("target" if cell == target else "affected", cell - 1, 0, pulse_count))
    return Capture.from_rows(path, radar, pulse_count, read_rows, spans)


def _mapped(path: Path) -> tuple[dict[str, str], Variables]:
    """The file's text attributes, and its variables, which keep it mapped until they are dropped."""
    with needs_extra("formats", "Reading NetCDF"):
        from scipy.io import netcdf_file
    # SciPy warns of the arrays that outlive its file object.
    with path.open("rb") as opened, warnings.catch_warnings(action="ignore"):
        if opened.peek()[:3] != b"CDF":
            raise InputError("it is not classic NetCDF; copy it again, or convert it with nccopy -k classic")
        with netcdf_file(opened, mmap=True) as file:
            texts = {name: value for name, value in vars(file).items() if isinstance(value, bytes)}
            variables = {name: v.data for name, v in file.variables.items() if v.data.dtype.kind in "fi"}
    return {name: text.decode("latin-1").strip("\0 ") for name, text in texts.items()}, variables


def _adc_pair(variables: Variables, counts: Array, like: bool, options: ReadOptions) -> tuple[int, int]:
    """The ADC channels of I and Q: as the user says, as the file says, or by the receivers' offsets."""
    if counts.shape[-1] == 2 and "adc_like_I" not in variables:
        return 0, 1
    if options.like_channels and counts.shape[-1] == 4:
        like_pair = int(options.like_channels[0]) // 2
    elif "adc_like_I" in variables:
        i, q = (_number(variables, f"adc_{'like' if like else 'cross'}_{part}") for part in "IQ")
        if i is None or q is None or i == q or not {i, q} <= set(range(counts.shape[-1])):
            raise InputError("its ADC channel numbers are wrong; give --like-channels 0,1 or 2,3")
        return int(i), int(q)
    else:
        distances = np.linalg.norm(counts.mean((0, 1)).reshape(2, 2) - LIKE_OFFSET_1998, axis=1)
        if np.count_nonzero(distances < OFFSET_TOLERANCE) != 1:
            raise InputError(
                "it does not say which ADC pair is like-polarised; give --like-channels 0,1 or 2,3"
            )
        like_pair = int(distances.argmin())
    return (0, 1) if (like_pair == 0) == like else (2, 3)


def _number(variables: Variables, name: str) -> float | None:
    """A scalar, or the first of a series."""
    value = float(next(np.asarray(variables.get(name, ())).flat, math.nan))
    return value if math.isfinite(value) else None


def _sampled(series: Array) -> Array:
    """A few thousand of its values, since they may lie spread over the whole file."""
    return np.atleast_1d(series)[:: series.size // 4096 + 1].ravel()


def _utc_s(date: str) -> float | None:
    try:
        return datetime.strptime(date, "%Y/%m/%d %H:%M:%S").replace(tzinfo=UTC).timestamp()
    except ValueError:
        return None


IPIX = Reader("ipix", "sea", "IPIX NetCDF of 1993 and 1998", named(".cdf", ".nc", ".netcdf"), read_ipix)
