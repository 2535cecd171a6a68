"""The samples of a TI mmWave chip as a DCA1000 stores and sends them (TI's report SWRA581)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from edgerad import Array, Finding, InputError, SampleStream, UsageError, option
from edgerad_frontends import checks
from edgerad_frontends.fmcw import Fmcw
from edgerad_frontends.ti.config import read_config

PACKET_BYTES = 1456
_LANES = 4
_CLEARER_DB = 0.3  # how much sharper one layout's range profiles must be than the other's
_ZERO_WORDS = 8  # zeros in a row, which noise rules out


@dataclass(kw_only=True)
class MmWave(Fmcw):
    """Two lanes hold each receiver's chirp in turn, as I I Q Q. Four hold every receiver's I, then every Q.

    Transmitters that take turns are stored in turn, and one of them is used.
    """

    name = "ti-mmwave"
    packet_bytes = PACKET_BYTES

    lanes: Literal[1, 2, 4] | None = option(
        None, "LVDS lanes, or 1 for I Q I Q; else 2, unless the samples show 4"
    )
    transmitters: int = option(
        1, "The chirps in a loop, each from another transmitter", minimum=1, maximum=512
    )
    transmitter: int = option(0, "Which chirp of the loop to use, from 0", minimum=0)
    receiver_mask: int | None = option(
        None, "A bit for each receiver that is on; else the first ones", minimum=1, maximum=15
    )
    adc_bits: Literal[12, 14, 16] = option(16, "The converter's bits")
    image_band: bool = option(False, "The upper half of the bins is the image band, as in complex 2x")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.transmitter >= self.transmitters:
            raise UsageError(f"transmitter is {self.transmitter}; give 0 to {self.transmitters - 1}")
        if self.receivers > _LANES or self.samples_per_pulse % 2:
            raise UsageError("a chip has up to 4 receivers and an even number of samples; correct the file")

    @classmethod
    def read_vendor_file(cls, path: Path) -> dict[str, Any] | None:
        text = path.read_text("utf-8-sig", "replace")
        is_config = path.suffix.lower() == ".cfg" or re.search(r"^\s*profileCfg\s+\d", text, re.MULTILINE)
        return read_config(text) if is_config else None

    def parts_of(self, recording: Path) -> Sequence[Path]:
        """The card's recorder begins a new file at each gigabyte, in the middle of a chirp."""
        if not (match := re.fullmatch(r"(.*_Raw_)(\d+)(\.bin)", recording.name, re.IGNORECASE)):
            return [recording]
        if int(match[2]):
            raise InputError(
                f"it goes on from an earlier file; give {match[1]}0{match[3]}, which reads them all"
            )
        return list(
            takewhile(Path.is_file, (recording.with_name(f"{match[1]}{n}{match[3]}") for n in count()))
        )

    @property
    def pulse_values(self) -> int:
        """Four lanes are all stored, and those without a receiver hold zeros."""
        stored = _LANES if self.lanes == 4 else self.receivers
        return self.transmitters * stored * self.samples_per_pulse * (1 + self.is_complex)

    @property
    def turns(self) -> int:
        return self.transmitters

    @property
    def usable_bins(self) -> int:
        return self.used_samples // 2 if self.image_band else super().usable_bins

    def for_stream(self, stream: SampleStream) -> Self:
        fitted = super().for_stream(stream)
        return replace(fitted, lanes=1, adc_bits=16) if stream.is_array else fitted

    def settled(self, values: Array) -> Self:
        if values[:4].tobytes() == (1).to_bytes(4, "little") + PACKET_BYTES.to_bytes(4, "little"):
            raise InputError("it still has the packets' headers; run TI's Packet_Reorder_Zerofill on it")
        if self.lanes is not None:
            return self
        two, four = replace(self, lanes=2), replace(self, lanes=4)
        if self.receivers < _LANES:
            used = values[: len(values) // _LANES * _LANES].reshape(-1, _LANES).any(axis=0)
            return four if used.sum() == self.receivers else two
        return four if four._is_sharper(two, values) else two

    def findings(self, pulses: Array) -> list[Finding]:
        """A stream that begins with noise alone shows its lanes only later."""
        if self.receivers == _LANES and self.lanes in (2, 4):
            other = replace(self, lanes=2 if self.lanes == 4 else 4)
            if other._is_sharper(self, pulses.ravel()):
                sign = f"echoes are sharper when read from {other.lanes} lanes"
                return [checks.unlike("lanes", sign, f"set lanes = {other.lanes}")]
        return super().findings(pulses)

    def compress(self, pulses: Array) -> Array:
        """A pulse that lost a packet, which the recorder fills with zeros, comes out as all zeros."""
        iq, own = super().compress(pulses), self._own_chirp(pulses)
        width = own.shape[1] - _ZERO_WORDS
        for start in {*range(0, width, PACKET_BYTES // 2 - 2 * _ZERO_WORDS), width}:
            if len(rows := np.flatnonzero(own[:, start] == 0)):
                iq[rows[~own[rows, start : start + _ZERO_WORDS].any(axis=1)]] = 0
        return iq

    def unpack(self, pulses: Array, receiver: int, out: Array) -> None:
        own = self._own_chirp(pulses)
        if self.adc_bits < 16:  # the card does not extend the sign
            own = own << (16 - self.adc_bits)
        if self.lanes == 4:
            out[:] = own[:, self._lane_of(receiver) :: _LANES]
            return
        own = own.reshape(len(own), self.receivers, -1)[:, receiver]
        out[:] = own
        if self.is_complex and self.lanes != 1:
            out[:, 1::4], out[:, 2::4] = own[:, 2::4], own[:, 1::4]

    def _own_chirp(self, pulses: Array) -> Array:
        return pulses.reshape(len(pulses), self.transmitters, -1)[:, self.transmitter]

    def _lane_of(self, receiver: int) -> int:
        """Of four lanes, each has its own receiver, whether or not the others are on."""
        lanes = [lane for lane in range(_LANES) if (self.receiver_mask or 0) >> lane & 1]
        return lanes[receiver] if len(lanes) == self.receivers else receiver

    def _is_sharper(self, other: Self, values: Array) -> bool:
        pulses = values[: len(values) // self.pulse_values * self.pulse_values].reshape(-1, self.pulse_values)
        return len(pulses) > 0 and self._level_db(pulses) < other._level_db(pulses) - _CLEARER_DB

    def _level_db(self, pulses: Array) -> float:
        """The mean of the receivers' range profiles. A wrong layout smears their power, which raises it."""
        profiles = [np.abs(self.transform(self.samples(pulses, each))) ** 2 for each in range(_LANES)]
        return float(10 * np.log10(np.mean(profiles, axis=1) + 1e-9).mean())
