"""McMaster University's IPIX radar: the NetCDF files of Dartmouth 1993 and Grimsby 1998."""

import math
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.capture import Capture, Segment, Span
from edgerad.data.pulses import MAX_CELLS
from edgerad.errors import InputError
from edgerad.roles.reader import Reader, ReadOptions, named
from edgerad.sources.captures.netcdf import NetCdf
from edgerad.sources.captures.polarisation import choose_polarisation
from edgerad.sources.containers.arrays import interleaved
from edgerad.sources.containers.variables import range_geometry

# When each staring record began: its target cell, and its first and last affected cell, counted from 1.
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
_SLICE_BYTES = 2**19  # all four channels of a slice stay in the cache while one is picked out


def read_ipix(path: Path, options: ReadOptions) -> Capture:
    file = NetCdf(path)
    shape = file.shapes.get("adc_data", ())
    if len(shape) not in (3, 4) or shape[-1] not in (2, 4) or shape[1:-2] not in ((), (1,), (2,)):
        raise InputError("it has no adc_data laid out as IPIX's is; save the samples as .npy or .mat")
    pulse_count, cell_count = shape[0], shape[-2]
    if not pulse_count or cell_count > MAX_CELLS:
        raise InputError(f"it claims {pulse_count} pulses of {cell_count} cells; copy it again")
    sent = "HV" if shape[1:-2] == (2,) else str(file.attributes.get("TX_polarization", "")).upper()[:1]
    if sent not in ("HV", "H", "V"):
        sent = (options.polarisation or "H")[:1].replace("A", "H")
    held = [tx + rx for tx in sent for rx in "HV" if tx == rx or shape[-1] == 4]
    polarisation = choose_polarisation(path, held, options)
    transmitter = sent.index(polarisation[0])

    def read_channels(first: int, stop: int) -> Array:
        """(pulse, cell, ADC)."""
        counts = file.rows("adc_data", first, stop).reshape(stop - first, -1, *shape[-2:])[:, transmitter]
        # The bytes of 1993 are unsigned, although NetCDF calls them signed.
        return counts.view(np.uint8) if counts.dtype == np.int8 else counts

    start = read_channels(0, min(pulse_count, max(1, _SLICE_BYTES // math.prod(shape[1:]))))
    i, q = _adc_pair(file, start, polarisation[0] == polarisation[1], options)

    def read_rows(first: int, stop: int) -> Array:
        edges = [*range(first, stop, len(start)), stop]
        slices = map(read_channels, edges, edges[1:])
        return np.concatenate([interleaved([counts[..., i], counts[..., q]]) for counts in slices])

    carrier_ghz, began = _number(file, "RF_frequency"), _began(file)
    has_ranges = file.shapes.get("range") == (cell_count,)
    radar = options.radar(
        path,
        prf_hz=_number(file, "PRF"),  # already that of one polarisation
        carrier_hz=round(carrier_ghz, 6) * 1e9 if carrier_ghz else None,
        polarisation=polarisation,
        azimuth_deg=_number(file, "azimuth_angle"),
        start_utc_s=began.timestamp() if began else None,
        **(range_geometry(file.rows("range", 0, cell_count)) if has_ranges else {}),
    )
    spans = _known_spans(began, pulse_count) if cell_count == KNOWN_RECORD_CELLS else []
    return Capture(str(path), radar, cell_count, [Segment(0, 0, pulse_count)], read_rows, spans)


def _adc_pair(file: NetCdf, counts: Array, like: bool, options: ReadOptions) -> tuple[int, int]:
    """The ADC channels of I and Q: as the user says, as the file says, or by the receivers' offsets."""
    if counts.shape[-1] == 2 and "adc_like_I" not in file.shapes:
        return 0, 1
    if options.like_channels and counts.shape[-1] == 4:
        like_pair = int(options.like_channels[0]) // 2
    elif "adc_like_I" in file.shapes:
        i, q = (_number(file, f"adc_{'like' if like else 'cross'}_{part}") for part in "IQ")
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


def _number(file: NetCdf, name: str) -> float | None:
    """A scalar, or the first of a series."""
    shape = file.shapes.get(name, ())
    value = float(file.rows(name, 0, 1)[0]) if len(shape) == 1 and shape[0] else math.nan
    return value if math.isfinite(value) else None


def _began(file: NetCdf) -> datetime | None:
    try:
        text = str(file.attributes.get("Data_collection_date"))
        return datetime.strptime(text, "%Y/%m/%d %H:%M:%S").replace(tzinfo=UTC)
    except ValueError:
        return None


def _known_spans(began: datetime | None, pulse_count: int) -> list[Span]:
    """The labels of a well-known record, which is told by its date because files get renamed."""
    record = KNOWN_RECORDS.get(f"{began:%Y/%m/%d %H:%M:%S}") if began else None
    if record is None:
        return []
    target, first, last = record
    return [
        Span("target" if cell == target else "affected", cell - 1, 0, pulse_count)
        for cell in range(first, last + 1)
    ]


IPIX = Reader("ipix", "sea", "IPIX NetCDF of 1993 and 1998", named(".cdf", ".nc", ".netcdf"), read_ipix)
