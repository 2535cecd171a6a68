"""Raw samples at a converter's rate, before a preprocessor has cut them into pulses and range cells."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgerad.core import Array, Frame, InputError

USUAL_DATATYPE = "cf32_le"  # GNU Radio's. Any other type that is read as this gives absurd numbers
RAW_REMEDY = "if they are raw samples, describe the radar with --radar FILE"


@dataclass(frozen=True, eq=False)
class SampleStream:
    """What a file or a source says of its samples. None stands for unknown. A restart is a new object."""

    datatype: str | None = None  # as SigMF names it
    sample_rate_hz: float | None = None
    carrier_hz: float | None = None
    start_utc_s: float | None = None  # POSIX time of byte 0
    channels: int | None = None  # receivers whose samples alternate
    is_array: bool = False  # the samples were put in order, whatever layout the radar sends


@dataclass(frozen=True)
class Samples(Frame):
    """Consecutive bytes of a stream, cut anywhere. A jump in `offset` between blocks is a loss."""

    data: Array  # uint8, which the source must not write to again
    offset: int
    stream: SampleStream

    @property
    def stop(self) -> int:
        return self.offset + len(self.data)


def value_type(datatype: object) -> np.dtype[Any]:
    """The NumPy type of a real sample, or of I and of Q, for a SigMF datatype such as `ci16_le`."""
    if not (match := re.fullmatch(r"[cr]([iu]8|[iu]16|[fiu]32|f64)(?:_([lb])e)?", str(datatype))):
        raise InputError(f"the datatype {datatype!r} is not SigMF's; use one such as ci16_le or cf32_le")
    return np.dtype(f"{'>' if match[2] == 'b' else '<'}{match[1][0]}{int(match[1][1:]) // 8}")


def sample_bytes(datatype: str | None) -> int:
    """The size of one real or complex sample, taken as complex float32 where the type is unknown."""
    datatype = datatype or USUAL_DATATYPE
    return value_type(datatype).itemsize * (1 + datatype.startswith("c"))
