"""The options that settle what a file leaves open."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from edgerad.core import RADAR_HELP, Array, InputError, UsageError, flag_field, log, with_flags
from edgerad.shared.radar import Radar

Scale = Literal["magnitude", "power", "quarter-power", "db"]
Shadow = Literal["up", "down", "left", "right"]
GEOMETRY = ("depression_deg", "pixel_spacing_m", "scale", "shadow")  # fields of Chip and of ReadOptions
LOWEST_CARRIER_HZ = 1e6  # a smaller number was meant as MHz or GHz
MOST_TURN_DEG = 1.5  # about a beam's width: an antenna that turns further does not stare
_RADAR_FIELDS = ("prf_hz", "carrier_hz", "polarisation", "range_start_m", "range_step_m", "azimuth_deg")
_IMAGES = ("sar", "scene")
_POLARISATIONS = ("HH", "VV", "HV", "VH")  # in order of preference


@dataclass(frozen=True)
class ReadOptions:
    """What a user says about files that do not say it themselves. Each field is also a flag,
    of the tasks that it names or else of all.
    """

    prf_hz: float | None = flag_field(
        "--prf", "HZ", "The pulse repetition frequency, for files that omit it.", "sea"
    )
    carrier_hz: float | None = flag_field(
        "--carrier", "HZ", "The carrier frequency, for files that omit it.", "sea"
    )
    range_start_m: float | None = flag_field(
        "--range-start", "M", "The range of cell 0, for files that omit it.", "sea"
    )
    range_step_m: float | None = flag_field(
        "--range-step", "M", "The range cell spacing, for files that omit it.", "sea"
    )
    azimuth_deg: float | None = flag_field(
        "--azimuth", "DEG", "The antenna's bearing, for files that omit it.", "sea"
    )
    polarisation: str | None = flag_field("--polarisation", "HH|HV|VH|VV", "The polarisation to read.")
    variable: str | None = flag_field("--variable", "NAME", "The array or archive member to read, or I,Q.")
    orientation: Literal["pulse-cell", "cell-pulse"] | None = flag_field(
        "--orientation", None, "What the rows and the columns of a matrix of samples are.", "sea"
    )
    cells: int | None = flag_field("--cells", "N", "The range cells in each pulse of raw or text I/Q.", "sea")
    datatype: str | None = flag_field(
        "--datatype", "TYPE", "The sample type of raw I/Q, such as ci16_le.", "sea"
    )
    header_bytes: int | None = flag_field(
        "--header-bytes", "N", "The bytes to skip at the start of raw I/Q.", "sea"
    )
    like_channels: Literal["0,1", "2,3"] | None = flag_field(
        "--like-channels",
        None,
        "The like-polarised ADC pair of a four-channel file that does not name it.",
        "sea",
    )
    pairs: Literal["iq", "magnitude-phase"] | None = flag_field(
        "--pairs", None, "What the pairs of real numbers in an array or a text are.", "sea"
    )
    land: Path | None = flag_field(  # noqa: RUF009
        "--land",
        "FILE",
        "Polygons of land, as GeoJSON or a shapefile. A scene's targets on them are dropped.",
        *_IMAGES,
    )
    ais: Path | None = flag_field(  # noqa: RUF009
        "--ais", "FILE", "AIS as CSV or NMEA, which names a scene's ships and shows the dark ones.", "scene"
    )
    footprint: bool | None = flag_field(
        "--footprint", None, "Add a record with the outline of what was searched in each scene.", *_IMAGES
    )
    tile_side: int | None = flag_field(
        "--tile", "N", "The side of a scene's tiles; smaller ones take less memory.", *_IMAGES
    )
    radar_file: Path | None = flag_field("--radar", "FILE", RADAR_HELP, "sea")  # noqa: RUF009
    depression_deg: float | None = flag_field(
        "--depression", "DEG", "The depression of SAR images that omit it.", *_IMAGES
    )
    pixel_spacing_m: float | None = flag_field(
        "--pixel-spacing", "M", "The spacing of SAR images that omit it.", *_IMAGES
    )
    scale: Scale | None = flag_field("--scale", None, "What the pixels of a SAR image are.", *_IMAGES)  # noqa: RUF009
    shadow: Shadow | None = flag_field("--shadow", None, "Where shadows point in a SAR image.", *_IMAGES)  # noqa: RUF009
    time: str | None = flag_field(
        "--time", "TIME", "When a scene that omits it was seen, in UTC, as 2022-06-12T17:33:29.", *_IMAGES
    )

    def __post_init__(self) -> None:
        if self.polarisation is not None:
            object.__setattr__(self, "polarisation", self.polarisation.upper())
        for name in ("prf_hz", "carrier_hz", "range_step_m", "pixel_spacing_m", "cells", "tile_side"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"{self.flag(name)} is {value:g}; give a number above zero")
        if self.carrier_hz is not None and self.carrier_hz < LOWEST_CARRIER_HZ:
            raise UsageError(f"--carrier is {self.carrier_hz:g} Hz; give it in Hz, as 9.39e9 for 9.39 GHz")
        if self.depression_deg is not None and not 1 <= self.depression_deg < 90:
            raise UsageError(f"--depression is {self.depression_deg:g}; give degrees, from 1 to under 90")
        for name, choices in (("scale", get_args(Scale)), ("shadow", get_args(Shadow))):
            if (word := getattr(self, name)) not in (None, *choices):
                raise UsageError(f"{self.flag(name)} is {word!r}; give one of {', '.join(choices)}")
        if (self.header_bytes or 0) < 0:
            raise UsageError(f"--header-bytes is {self.header_bytes}; give 0 or more")
        self.utc_s()

    @classmethod
    def flag(cls, name: str) -> str:
        return cls.__dataclass_fields__[name].metadata["flag"]

    def utc_s(self) -> float | None:
        """`time` as POSIX time."""
        if self.time is None:
            return None
        with suppress(ValueError, OverflowError):
            if len(self.time) > len("2022-06-12"):  # a date alone would pass for its midnight
                return posix_time(self.time)
        raise UsageError(f"--time is {self.time!r}; give a date and a time in UTC, as 2022-06-12T17:33:29")

    def geometry(self) -> dict[str, Any]:
        """What these options state of SAR images, by the fields of `Chip`."""
        return {name: value for name in GEOMETRY if (value := getattr(self, name)) is not None}

    def rules(self) -> list[dict[str, Any]]:
        """The rules that these options stand for."""
        files = [
            {"name": name, "path": str(path)} for name in ("ais", "land") if (path := getattr(self, name))
        ]
        return [{"name": "footprint"}] * bool(self.footprint) + files

    def choose_polarisation(self, source: object, held: Sequence[str]) -> str:
        """Of those that the file `source` holds, the one asked for, or else HH before VV."""
        chosen = self.polarisation or min(held, key=_POLARISATIONS.index)
        if chosen not in held:
            raise InputError(f"it holds no {chosen}; give --polarisation {' or '.join(sorted(held))}")
        if not self.polarisation:
            log.info("%s: reading %s; --polarisation chooses from %s", source, chosen, ", ".join(held))
        return chosen

    def choose_polarisations(self, held: Sequence[str]) -> list[str]:
        """Of those that a scene holds, the one asked for, or else all, with HH and VV first."""
        if self.polarisation:
            return [self.choose_polarisation("", held)]
        return sorted(held, key=_POLARISATIONS.index)

    def choose_member(self, names: Sequence[str]) -> str:
        """Of an archive's members, the only one, or the one that --variable names."""
        chosen = [name for name in names if len(names) == 1 or self.variable in (name, Path(name).name)]
        if len(chosen) != 1:
            raise InputError(f"it holds {', '.join(names[:8])}; choose one with --variable NAME")
        return chosen[0]

    def radar(
        self, source: object, ranges_m: Array | None = None, angles_deg: Sequence[Array] = (), **stated: Any
    ) -> Radar:
        """The radar as the file `source` states it, with these options for what it leaves out.

        `stated` has fields of `Radar`. `ranges_m`, one for each cell, count only if they rise evenly.
        Each of `angles_deg` is the antenna's bearing or elevation in time, and must be steady.
        """
        for angles in angles_deg:
            turns = angles[np.isfinite(angles)].astype(np.float64)
            turns = (turns - turns[:1] + 180) % 360
            # Percentiles pass over an encoder's stray readings.
            if len(turns) and (turn := np.ptp(np.percentile(turns, (0.5, 99.5)))) > MOST_TURN_DEG:
                raise InputError(
                    f"its antenna is scanning, through {turn:.3g} degrees; give a staring record"
                )
        if (carrier_hz := stated.get("carrier_hz")) is not None and carrier_hz < LOWEST_CARRIER_HZ:
            stated["carrier_hz"] = None
            if not self.carrier_hz:
                log.warning(
                    "%s: its carrier, %g, is not in Hz; give --carrier HZ for speeds", source, carrier_hz
                )
        if ranges_m is not None and len(ranges_m) > 1:
            with np.errstate(all="ignore"):
                steps = np.diff(ranges_m.astype(np.float64))
                if steps.min() > 0 and np.ptp(steps) < 0.1 * steps.min():
                    stated |= {"range_start_m": float(ranges_m[0]), "range_step_m": float(steps.mean())}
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


def posix_time(text: str) -> float:
    """Of a date and time in ISO 8601, which is in UTC unless it names its zone."""
    time = datetime.fromisoformat(text.strip())
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each field of `ReadOptions`, in the place of its `read_options`."""
    return with_flags("read_options", ReadOptions)(command)


class NoPrfError(InputError):
    """Neither the file nor the user gave the PRF."""
