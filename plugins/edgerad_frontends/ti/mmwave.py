"""The samples of a TI mmWave chip as a DCA1000 stores and sends them (TI's report SWRA581)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from edgerad import Array, Finding, InputError, SampleStream, UsageError, option
from edgerad_frontends import checks
from edgerad_frontends.fmcw import Fmcw
from edgerad_frontends.ti.config import read_config
from edgerad_frontends.ti.lanes import Lanes, Layout, sharpness
from edgerad_frontends.ti.studio import read_studio
from edgerad_frontends.vendor_json import read_json

PACKET_BYTES = 1456
_LANES = 4
_OVERRULING_LEAD = 2.0  # in sharpness, of another layout over the one that is described
_CHECKED_PULSES = 16  # enough to show a layout that is plainly wrong
_ZERO_WORDS = 32  # zeros in a row, which noise rules out even where three lanes of four are empty
_OFFSET_ZERO = 2**15  # what the recorder's MSBToggleEnable makes of a zero


@dataclass(kw_only=True)
class MmWave(Fmcw):
    """Two lanes send each receiver's chirp in turn. Of four lanes, each has its own receiver.

    Transmitters that take turns are stored in turn, and one of them is used.
    """

    name = "ti-mmwave"
    start_remedy = "reset the DCA1000 before each start, so that its count begins with a frame"

    lanes: Literal[1, 2, 4] | None = option(None, "LVDS lanes, or 1 for I Q I Q; else the samples show them")
    reordered: bool | None = option(None, "TI's recorder reordered the lanes; else the samples show it")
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
        if self.receivers > _LANES:
            raise UsageError(f"receivers is {self.receivers}, but a chip has up to {_LANES}; correct it")

    @classmethod
    def read_vendor_file(cls, path: Path) -> dict[str, Any] | None:
        text = path.read_text("utf-8-sig", "replace")
        if path.suffix.lower() == ".cfg" or re.search(r"^\s*profileCfg\s+\d", text, re.MULTILINE):
            return read_config(text)
        return read_json(path, "mmWaveDevices", read_studio, "the settings that mmWave Studio exports")

    def parts_of(self, recording: Path) -> Sequence[Path]:
        """The card's recorder begins a new file at each gigabyte, in the middle of a chirp."""
        if not (match := re.fullmatch(r"(.*_Raw_)(\d+)(\.bin)", recording.name, re.IGNORECASE)):
            return [recording]
        if int(match[2]):
            raise InputError(
                f"it goes on from an earlier file; give {match[1]}0{match[3]}, which reads them all"
            )
        parts = (recording.with_name(f"{match[1]}{n}{match[3]}") for n in count())
        return list(takewhile(Path.is_file, parts))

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
        return replace(fitted, lanes=1, reordered=False, adc_bits=16) if stream.is_array else fitted

    def settled(self, values: Array) -> Self:
        if values[:4].tobytes() == (1).to_bytes(4, "little") + PACKET_BYTES.to_bytes(4, "little"):
            raise InputError("it still has the packets' headers; run TI's Packet_Reorder_Zerofill on it")
        if self.lanes is not None and self.reordered is not None:
            return self
        pulses = values[: len(values) // self.pulse_values * self.pulse_values].reshape(-1, self.pulse_values)
        if not len(pulses) or not np.ptp(pulses):
            return self
        if self.lanes is None and self.receivers < _LANES:  # this decides a pulse's size, so it comes first
            used = np.ptp(values[: len(values) // (2 * _LANES) * 2 * _LANES].reshape(-1, 2 * _LANES), axis=0)
            return replace(self, lanes=4 if np.count_nonzero(used) == 2 * self.receivers else 2)
        scores = self._sharpness_by_layout(pulses)
        best, *others = (
            layout
            for layout in sorted(scores, key=scores.__getitem__, reverse=True)
            if self.lanes in (None, layout.lanes) and self.reordered in (None, layout.reordered)
        )
        is_clear = not others or scores[best] > min(
            scores[others[0]] + 1, scores[self._layout] + _OVERRULING_LEAD
        )
        return replace(self, lanes=best.lanes, reordered=best.reordered) if is_clear else self

    def findings(self, pulses: Array) -> list[Finding]:
        if self.lanes is not None and self.reordered is not None:  # else `settled` found no better layout
            scores = self._sharpness_by_layout(pulses[:_CHECKED_PULSES])
            if scores[best := max(scores, key=scores.__getitem__)] > scores[self._layout] + _OVERRULING_LEAD:
                remedy = f"set lanes = {best.lanes} and reordered = {str(best.reordered).lower()}"
                return [checks.unlike("lanes", "echoes are sharper with the lanes in another order", remedy)]
        if self._straddles(self._layout):
            text = (
                f"with {self.samples_per_pulse} samples a chirp, the lanes mix each loop with the next; "
                f"record with reorderEnable {int(self.is_complex)}, or with a multiple of 4 samples"
            )
            return [Finding("lanes", text)]
        return super().findings(pulses)

    def compress(self, pulses: Array) -> Array:
        """A pulse that lost a packet, which the recorder fills with zeros, comes out as all zeros."""
        iq = super().compress(pulses)
        own = pulses.reshape(len(pulses), self.transmitters, -1)[:, self.transmitter]
        width = max(own.shape[1] - _ZERO_WORDS, 0)
        for start in {*range(0, width, PACKET_BYTES // 2 - 2 * _ZERO_WORDS), width}:
            words = own[:, start : start + _ZERO_WORDS]
            if len(rows := np.flatnonzero((words[:, 0] == 0) | (words[:, 0] == _OFFSET_ZERO))):
                iq[rows[(words[rows] == words[rows, :1]).all(axis=1)]] = 0
        return iq

    def unpack(self, pulses: Array, receiver: int, out: Array) -> None:
        out[:] = self._counts(pulses, self._own_places[receiver])

    @property
    def _layout(self) -> Layout:
        return Layout(self.lanes or 2, bool(self.reordered))

    @cached_property
    def _own_places(self) -> Array:
        return self._places(self._layout)

    def _places(self, layout: Layout) -> Array:
        """(receiver, value): where in a pulse the chosen transmitter's values lie."""
        length, receivers = self.samples_per_pulse, np.arange(self.receivers)[:, None]
        if layout.lanes == _LANES:
            lanes = [lane for lane in range(_LANES) if (self.receiver_mask or 0) >> lane & 1]
            receivers = np.array(lanes)[:, None] if len(lanes) == self.receivers else receivers
            numbers = (self.transmitter * length + np.arange(length)) * _LANES + receivers
        else:
            numbers = (self.transmitter * self.receivers + receivers) * length + np.arange(length)
        return layout.places(numbers, 1 + self.is_complex).reshape(self.receivers, -1)

    def _counts(self, pulses: Array, places: Array) -> Array:
        counts = pulses.take(places, axis=1, mode="wrap")
        if self.adc_bits < 16:  # the card does not extend the sign
            counts <<= 16 - self.adc_bits
            counts ^= _OFFSET_ZERO * (self.dtype.kind == "u")
        return counts

    def _straddles(self, layout: Layout) -> bool:
        """Whether some of a pulse's values are stored among the next pulse's."""
        return self.is_complex != layout.reordered and self.pulse_values % (2 * layout.lanes) > 0

    def _sharpness_by_layout(self, pulses: Array) -> dict[Layout, float]:
        """For each layout whose pulses have this size."""
        if self.lanes == 1 or self.dtype.kind == "f":
            return {self._layout: 0.0}
        lanes: list[Lanes] = [2, 4] if self.receivers == _LANES else [self._layout.lanes]
        layouts, scores = [Layout(each, reordered) for each in lanes for reordered in (False, True)], {}
        if any(map(self._straddles, layouts)):
            pulses = pulses[::4]  # these begin where a group does, if the first does
        varies = np.ptp(pulses, axis=0) != 0
        for layout in layouts:
            places = self._places(layout)
            if self.receivers < _LANES == layout.lanes:  # a wrong layout reads the empty lanes
                scores[layout] = 2 * float(np.count_nonzero(varies.take(places, mode="wrap")))
                continue
            values = self._counts(pulses, places).astype(np.float32) - np.float32(self.zero_count)
            scores[layout] = sharpness(values.view(np.complex64) if self.is_complex else values)
        return scores
