"""The preprocessor: raw samples to range cells. It belongs to the radar, so one model serves every radar."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from edgerad.core import Array, FrontEnd, InputError, RawStream, UsageError, option
from edgerad.pulses.data.pulses import MAX_CELLS
from edgerad.pulses.data.samples import USUAL_DATATYPE, SampleStream, value_type
from edgerad.shared.radar import MAX_CARRIER_HZ, Radar

MAX_PULSE_SAMPLES = 2**20  # over all receivers
Axis = Literal["burst", "pulse", "receiver", "sample"]


class Finding(NamedTuple):
    """Something in the samples that looks wrong, with its remedy. A fatal one would give false records."""

    kind: str
    text: str
    fatal: bool = True
    only_if_constant: bool = False  # a target could pass for it now and then, so every check must show it


@dataclass(kw_only=True)
class Preprocessor(FrontEnd):
    """A radar's description: the keys of its TOML file are the options, and `waveform` is the `name`.

    The runtime cuts files and streams into pulses of `pulse_values` numbers. Methods take them as
    (pulse, value), just as they are stored, and remember nothing between calls.
    """

    companions: ClassVar[tuple[str, ...]] = ()  # patterns of the other files that its recorder writes
    start_remedy: ClassVar[str] = "begin the samples with a burst, skipping any header with --header-bytes"

    prf_hz: float
    sample_rate_hz: float
    samples_per_pulse: int
    carrier_hz: float | None = option(None, "The middle of the band", minimum=1e6, maximum=MAX_CARRIER_HZ)
    datatype: str | None = option(None, "The samples' SigMF type; else the input's, or cf32_le")
    receivers: int = option(1, "How many receivers are stored", minimum=1, maximum=256)
    interleaved: bool = option(False, "Receivers alternate by sample, not by pulse")
    axes: tuple[Axis, ...] | None = option(None, "What an array's axes are, where their sizes do not tell")
    burst_pulses: int | None = option(None, "The pulses in a burst", minimum=1)
    burst_period_s: float | None = option(None, "From one burst's start to the next's", maximum=3600)
    range_zero: Literal["first", "leakage"] | None = option(
        None, "Whether pulses begin with the first sample, or are found from the transmitter's leakage"
    )
    azimuth_deg: float | None = option(None, "The antenna's bearing", minimum=-360, maximum=360)
    polarisation: Literal["HH", "HV", "VH", "VV"] | None = option(None, "What is sent and received")
    checks: bool = option(True, "Refuse samples that do not look as described")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_positive("prf_hz", "sample_rate_hz", "samples_per_pulse")
        if self.datatype is not None:
            value_type(self.datatype)
        if self.samples_per_pulse * self.receivers > MAX_PULSE_SAMPLES:
            raise UsageError(f"a pulse has over {MAX_PULSE_SAMPLES:,} samples; store less of each")
        if self.samples_per_pulse > self.sample_rate_hz / self.prf_hz + 0.5:
            raise UsageError(
                f"{self.samples_per_pulse} samples at {self.sample_rate_hz:g} Hz last longer than a pulse "
                f"at {self.prf_hz:g} Hz; correct samples_per_pulse, sample_rate_hz or prf_hz"
            )
        if self.range_zero == "leakage" and self.burst_pulses:
            raise UsageError('leakage does not show where a burst begins; leave out range_zero = "leakage"')

    def require_positive(self, *names: str) -> None:
        for name in names:
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"option {name} is {value}; give a number above zero")

    def check(self) -> None:
        self.radar()
        if (cells := self.ranges_m[2]) > MAX_CELLS:
            raise InputError(
                f"it gives {cells:,} range cells; set range_max_m to keep {MAX_CELLS:,} or fewer"
            )

    def new_stream(self, source: str) -> RawStream:
        from edgerad.pulses.raw.streams import StreamCompressor

        return StreamCompressor(self, source)

    @classmethod
    def description_of(cls, recording: Path) -> Path | None:
        """The description that comes with a recording, so that it needs no `--radar`."""
        return None

    def parts_of(self, recording: Path) -> Sequence[Path]:
        """The files that a recorder split one stream over, in order."""
        return [recording]

    @property
    @abstractmethod
    def ranges_m(self) -> tuple[float, float, int]:
        """The range of the first cell that `compress` gives, the step, and the number of cells."""

    @abstractmethod
    def compress(self, pulses: Array) -> Array:
        """Return float32 (pulse, cell, I/Q), whose phase falls as a target's range grows."""

    def settled(self, values: Array) -> Self:
        """A copy that has taken from a run of pulses what the description leaves open. It is asked again."""
        return self

    def findings(self, pulses: Array) -> list[Finding]:
        """What looks wrong in a short run of pulses."""
        return []

    def leakage(self, pulses: Array) -> Array:
        """(sample,): the power of the transmitter's leakage, were a pulse to begin at that sample."""
        raise UsageError(f'the waveform {self.name} cannot find its leakage; set range_zero = "first"')

    def for_stream(self, stream: SampleStream) -> Self:
        """A copy for what a file or a source states. It refuses one that the description contradicts."""
        stated_hz = stream.sample_rate_hz
        if stated_hz and not math.isclose(stated_hz, self.sample_rate_hz, rel_tol=1e-3):
            raise InputError(
                f"it states {stated_hz:.7g} samples a second, but the radar's description has "
                f"{self.sample_rate_hz:.7g}; correct sample_rate_hz, or for range cells leave out --radar"
            )
        if stream.datatype and self.datatype and stream.datatype[0] != self.datatype[0]:
            raise InputError(
                f"its samples are {stream.datatype}, but the radar's description has {self.datatype}; "
                "correct datatype"
            )
        channels = stream.channels or 1
        if stream.channels and self.receivers not in (1, channels):
            raise InputError(
                f"it has {channels} channels, but the radar's description has {self.receivers}; "
                "correct receivers"
            )
        return replace(
            self,
            datatype=stream.datatype or self.datatype or USUAL_DATATYPE,
            receivers=stream.channels or self.receivers,
            carrier_hz=self.carrier_hz or stream.carrier_hz,
            interleaved=(self.interleaved or channels > 1) and not stream.is_array,
        )

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return value_type(self.datatype)

    @property
    def is_complex(self) -> bool:
        return not str(self.datatype).startswith("r")

    @property
    def is_continuous(self) -> bool:
        """Whether every sample is stored, as a software radio does."""
        return not self.burst_pulses and abs(self.sample_rate_hz / self.prf_hz - self.samples_per_pulse) < 0.5

    @property
    def is_one_series(self) -> bool:
        """Whether nothing but the place within a pulse is lost when samples are dropped."""
        return not self.burst_pulses and (self.receivers == 1 or self.interleaved)

    @property
    def turns(self) -> int:
        """How many transmitters take turns within what counts as one pulse."""
        return 1

    @property
    def pulse_values(self) -> int:
        return self.turns * self.samples_per_pulse * self.receivers * (1 + self.is_complex)

    @property
    def pulse_bytes(self) -> int:
        return self.pulse_values * self.dtype.itemsize

    def radar(self, start_utc_s: float | None = None) -> Radar:
        """The radar of the compressed pulses. Bursts of one pulse, or with no pause, are one stream."""
        start_m, step_m, _ = self.ranges_m
        known = self.carrier_hz, self.polarisation, start_m, step_m, self.azimuth_deg, start_utc_s
        radar = Radar(self.prf_hz, *known, self.burst_pulses, self.burst_period_s)
        if self.burst_pulses == 1:
            return Radar(radar.pulses_per_s, *known)
        has_pauses = not math.isclose(radar.pulses_per_s, self.prf_hz, rel_tol=1e-6)
        return radar if has_pauses else Radar(self.prf_hz, *known)
