"""One front-end run's data packets, put back in order by their timestamps."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from edgerad.core import Array
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.vita.profile import Setup
from edgerad.pulses.vita.sequencing import NEAR, Held, Sequencer
from edgerad.shared.vita import PICOSECONDS

# A pulse with under this share of its packets is a gap, so that little input never makes much output.
LEAST_SHARE = 1 / 8


class Packets(NamedTuple):
    """Data packets that arrived together."""

    headers: Array
    payloads: Array  # (packet, byte); what lies past a packet's end is arbitrary
    arrived_s: float

    def only(self, chosen: Array) -> Self:
        return self._replace(headers=self.headers[chosen], payloads=self.payloads[chosen])


class PulseStream:
    """Gives out each pulse once and in order: at once if it is whole, or after a wait for stragglers."""

    def __init__(self, number: int, setup: Setup, headers: Array) -> None:
        """`headers` are those of the packets that wait for it."""
        self.setup, self.numbers = setup, np.arange(2**16) == number  # True for each of its setup numbers
        self._clock = _clock_for(setup, headers[self.numbers[headers["setup"]]])
        seconds, picoseconds = self._clock.origin
        self.radar = replace(setup.radar, start_utc_s=seconds + picoseconds / PICOSECONDS)
        # A packet's place is its pulse's number times the packets in a pulse, plus its own among them.
        self.sequencer = Sequencer(setup.parts, setup.radar.prf_hz, whole=True)
        self._offset = 0  # from the front-end's pulse numbers to ours
        self._part_words = np.zeros(2**16, np.uint16)  # by first cell; 0 where no packet starts
        first_cells = np.arange(0, setup.cell_count, setup.cells_per_packet)
        self._part_words[first_cells] = setup.packet_words(first_cells)

    @property
    def next_pulse(self) -> int:
        return self.sequencer.next // self.setup.parts

    @property
    def heard_s(self) -> float:
        return self.sequencer.heard_s

    def add(self, packets: Packets, offered: Array | bool) -> Array:
        """Take the offered packets that are this stream's and still to come, and return which those are."""
        headers, setup = packets.headers, self.setup
        pulse = self._clock.pulses_at(headers["seconds"], headers["picoseconds"])
        taken = offered & self.fits(headers) & (pulse >= self.next_pulse)
        if not (count := np.count_nonzero(taken)):
            return taken
        payload = np.empty((count, setup.part_bytes), np.uint8)
        payload[:, : packets.payloads.shape[1]] = packets.payloads[taken, : setup.part_bytes]
        place = pulse[taken] * setup.parts + headers["first_cell"][taken] // setup.cells_per_packet
        self.sequencer.add(place, place + 1, payload, packets.arrived_s)
        return taken

    def fits(self, headers: Array) -> Array:
        """Which packets have one of this stream's numbers and one of its shapes."""
        return self.numbers[headers["setup"]] & (headers["words"] == self._part_words[headers["first_cell"]])

    def turn_to(self, number: int, setup: Setup) -> None:
        """Take over a setup that differs in its bearing alone. The pipeline tells jitter from a turn."""
        bearing_deg = setup.radar.azimuth_deg
        if setup != self.setup and setup == self.setup.pointed_at(bearing_deg) and self.numbers.any():
            self.setup, self.numbers[number] = setup, True
            self.radar = replace(self.radar, azimuth_deg=bearing_deg)

    def follow(self, earlier: "PulseStream", slack_s: float) -> None:
        """Go on with an earlier stream's numbers, if the settings are the same and the clock is sane."""
        bearing_deg = self.radar.azimuth_deg
        on_earlier_clock = replace(self.setup, origin=earlier.setup.origin, fresh=earlier.setup.fresh)
        same = on_earlier_clock == earlier.setup.pointed_at(bearing_deg)
        offset = earlier._offset + int(earlier._clock.pulses_at(*self._clock.origin))
        first = self.sequencer.first_believed // self.setup.parts
        gap = offset + first - (earlier._offset + earlier.next_pulse)
        silence_s = self.heard_s - earlier.heard_s
        if same and not self.setup.fresh and 0 <= gap <= (silence_s + slack_s) * self.radar.prf_hz:
            self.radar, self._offset = earlier.radar, offset
            if bearing_deg != earlier.radar.azimuth_deg:
                self.radar = replace(earlier.radar, azimuth_deg=bearing_deg)
            self.sequencer.start_at((earlier._offset + earlier.next_pulse - offset) * self.setup.parts)

    def release(self, now_s: float, hold_s: float) -> list[Pulses]:
        """The pulses that are whole, or that something later has waited `hold_s` for."""
        first = self.next_pulse if self.sequencer.started else None
        if (going := self.sequencer.release(now_s, hold_s)) is None:
            return []
        return self._blocks(going, int(going.first[0]) // self.setup.parts if first is None else first)

    def _blocks(self, going: Held, first: int) -> list[Pulses]:
        """Blocks from distinct packets in order, split where whole pulses are missing."""
        setup, stop = self.setup, self.next_pulse
        if len(going.first) == (stop - first) * setup.parts:
            return [Pulses(self._samples(going.payload), first + self._offset, self.radar)]

        pulses, parts = np.unique(going.first // setup.parts, return_counts=True)
        enough = parts >= LEAST_SHARE * setup.parts
        pulses, going = pulses[enough], going.only(enough.repeat(parts))
        place = np.searchsorted(pulses, going.first // setup.parts), going.first % setup.parts
        payload = np.zeros((len(pulses), setup.parts, setup.part_bytes), np.uint8)
        missing = np.ones((len(pulses), setup.parts), bool)
        payload[place], missing[place] = going.payload, False
        iq, lost = self._samples(payload), missing.repeat(setup.cells_per_packet, 1)[:, : setup.cell_count]
        lost_pulses = stop - first - len(pulses)
        self.sequencer.counts["lost_samples"] += lost_pulses * setup.cell_count + int(np.count_nonzero(lost))
        edges = [*np.flatnonzero(np.diff(pulses, prepend=pulses[:1] - 2) > 1), len(pulses)]
        return [
            Pulses(
                iq[a:b], int(pulses[a]) + self._offset, self.radar, lost[a:b] if missing[a:b].any() else None
            )
            for a, b in pairwise(edges)
        ]

    def _samples(self, payload: Array) -> Array:
        setup = self.setup
        cells = payload.view(setup.dtype).reshape(-1, setup.parts * setup.cells_per_packet, 2)
        return cells[:, : setup.cell_count].astype(setup.dtype.newbyteorder("="))


def _clock_for(setup: Setup, headers: Array) -> Setup:
    """The setup or, if the sender's clock stepped back past pulse 0, one that starts at these packets."""
    pulses = setup.pulses_at(headers["seconds"], headers["picoseconds"])
    if not len(pulses) or (usual := np.quantile(pulses, 0.5, method="lower")) >= 0:
        return setup
    near = np.flatnonzero(abs(pulses - usual) <= len(pulses) * NEAR)
    first = headers[near[pulses[near].argmin()]]
    return replace(setup, origin=(int(first["seconds"]), int(first["picoseconds"])))
