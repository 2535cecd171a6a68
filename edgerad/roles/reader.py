"""The contract for a file format, and the options that settle what a file leaves open."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from edgerad.data.capture import Capture
from edgerad.data.chips import Chip
from edgerad.data.pulses import Radar, Task
from edgerad.errors import InputError, UsageError
from edgerad.support.flags import with_flags

log = logging.getLogger("edgerad")

_LOWEST_CARRIER_HZ = 1e6  # a smaller number was meant as MHz or GHz
_RADAR_FIELDS = ("prf_hz", "carrier_hz", "polarisation", "range_start_m", "range_step_m", "azimuth_deg")


def _flag(flag: str, metavar: str | None, description: str) -> Any:
    return field(default=None, metadata={"flag": flag, "metavar": metavar, "help": description})


@dataclass(frozen=True)
class ReadOptions:
    """What a user says about files that do not say it themselves. Each field is also a flag."""

    prf_hz: float | None = _flag("--prf", "HZ", "The PRF of files that do not state theirs.")
    carrier_hz: float | None = _flag("--carrier", "HZ", "Likewise the carrier frequency.")
    range_start_m: float | None = _flag("--range-start", "M", "Likewise the range of cell 0.")
    range_step_m: float | None = _flag("--range-step", "M", "Likewise the distance between cells.")
    azimuth_deg: float | None = _flag("--azimuth", "DEG", "Likewise the antenna's bearing.")
    polarisation: str | None = _flag("--polarisation", "HH|HV|VH|VV", "Which to read, of a file's several.")
    variable: str | None = _flag("--variable", "NAME", "Which matrix or archive member to read; or I,Q.")
    orientation: Literal["pulse-cell", "cell-pulse"] | None = _flag(
        "--orientation", None, "What a matrix's rows and columns are."
    )
    cells: int | None = _flag("--cells", "N", "The range cells in each pulse of raw or text I/Q.")
    datatype: str | None = _flag("--datatype", "TYPE", "The samples of raw I/Q, such as ci16_le or cf32_le.")
    header_bytes: int | None = _flag("--header-bytes", "N", "What to skip at the start of raw I/Q.")
    like_channels: Literal["0,1", "2,3"] | None = _flag(
        "--like-channels", None, "The like-polarised ADC pair of an IPIX file that does not name it."
    )

    def __post_init__(self) -> None:
        if self.polarisation is not None:
            object.__setattr__(self, "polarisation", self.polarisation.upper())
        for name in ("prf_hz", "carrier_hz", "range_step_m", "cells"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"{self.flag(name)} is {value:g}; give a number above zero")
        if self.carrier_hz is not None and self.carrier_hz < _LOWEST_CARRIER_HZ:
            raise UsageError(f"--carrier is {self.carrier_hz:g} Hz; give it in Hz, as 9.39e9 for 9.39 GHz")
        if (self.header_bytes or 0) < 0:
            raise UsageError(f"--header-bytes is {self.header_bytes}; give 0 or more")

    @classmethod
    def flag(cls, name: str) -> str:
        return cls.__dataclass_fields__[name].metadata["flag"]

    def radar(self, source: object, **stated: Any) -> Radar:
        """The radar as the file `source` states it, with these options for what it leaves out."""
        known = {name: value for name, value in stated.items() if value is not None}
        if "polarisation" in known:
            known["polarisation"] = str(known["polarisation"]).strip().upper()
        given = {name: value for name in _RADAR_FIELDS if (value := getattr(self, name)) is not None}
        if "prf_hz" not in known | given:
            raise NoPrfError("it does not state its PRF; give --prf HZ")
        radar = Radar(**given | known)
        if self.polarisation and radar.polarisation != self.polarisation:
            raise InputError(f"it holds only {radar.polarisation}; leave out --polarisation")
        for name in given.keys() - {"polarisation"}:
            if not math.isclose(used := getattr(radar, name), given[name], rel_tol=1e-4):
                log.warning("%s: it states %s %g, so %s is not used", source, name, used, self.flag(name))
        return radar


with_read_options = with_flags("read_options", ReadOptions)


@dataclass(frozen=True)
class Reader:
    """Opens one format: as a `Capture` when its task is "sea", and as a `Chip` when it is "sar"."""

    name: str
    task: Task
    description: str
    claims: Callable[[Path], bool]  # a quick guess, from the name or the first bytes
    read: Callable[[Path, ReadOptions], Capture | Chip]


class NoPrfError(InputError):
    """Neither the file nor the user gave the PRF."""


class StrayFileError(InputError):
    """A file is sound but holds something else, such as a plot or an array of labels."""


class WrongTaskError(StrayFileError):
    """A file is sound, but belongs to the other job."""


def wrong_task(found: Task) -> WrongTaskError:
    """The error for a file that turns out to hold input for the task `found`."""
    if found == "sar":
        return WrongTaskError("this is SAR imagery, not a capture of pulses; use a sar model or recipe")
    return WrongTaskError("this is a capture of pulses, not a SAR chip; use a sea model or recipe")


def named(*suffixes: str) -> Callable[[Path], bool]:
    """A `claims` function for files whose names end in one of these, in either case."""
    return lambda path: path.name.lower().endswith(suffixes)
