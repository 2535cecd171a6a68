"""One front-end run's data packets, put back in order by their timestamps."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.pulses import Pulses
from edgerad.sources.vita.profile import PICOSECONDS, Setup

MAX_HELD_BYTES = 2**23
DOUBT_S = 0.25  # the longest that a packet waits, for a hole before it or to be borne out
# A timestamp is believed when WITNESSES of the last RECENT pulses to arrive lie within NEAR of it.
RECENT, WITNESSES, NEAR = 8, 4, 8
# A pulse with under this share of its packets is a gap, so that little input never makes much output.
LEAST_SHARE = 1 / 8


class Packets(NamedTuple):
    """Data packets that arrived together."""

    headers: Array
    payloads: Array  # (packet, byte); what lies past a packet's end is arbitrary
    arrived_s: float

    def only(self, chosen: Array) -> Self:
        return self._replace(headers=self.headers[chosen], payloads=self.payloads[chosen])


class _Held(NamedTuple):
    """Columns of the packets that wait, in order of arrival."""

    pulse: Array
    part: Array
    believed: Array
    arrived_s: Array
    payload: Array

    def only(self, chosen: Array) -> Self:
        return type(self)(*(column[chosen] for column in self))


class PulseStream:
    """Gives out each pulse once and in order: at once if it is whole, or after a wait for stragglers."""

    def __init__(self, number: int, setup: Setup, headers: Array) -> None:
        """`headers` are those of the packets that wait for it."""
        self.setup, self.numbers = setup, np.arange(2**16) == number  # True for each of its setup numbers
        self._clock = _clock_for(setup, headers[self.numbers[headers["setup"]]])
        self.radar = replace(
            setup.radar, start_utc_s=self._clock.origin[0] + self._clock.origin[1] / PICOSECONDS
        )
        self.counts: Counter[str] = Counter()
        self.next_pulse = 0
        self.heard_s = -np.inf  # when a believable packet last arrived
        self._offset = 0  # from the front-end's pulse numbers to ours
        self._started = False
        self._held: list[_Held] = []
        self._recent = np.full(RECENT, -NEAR - 1)
        self._part_words = np.zeros(2**16, np.uint16)  # by first cell; 0 where no packet starts
        first_cells = np.arange(0, setup.cell_count, setup.cells_per_packet)
        self._part_words[first_cells] = setup.packet_words(first_cells)

    @property
    def pending(self) -> bool:
        return bool(self._held)

    def add(self, packets: Packets, offered: Array | bool) -> Array:
        """Take the offered packets that are this stream's and still to come, and return which those are."""
        headers, setup = packets.headers, self.setup
        pulse = self._clock.pulses_at(headers["seconds"], headers["picoseconds"])
        taken = offered & self.fits(headers) & (pulse >= self.next_pulse)
        if not (count := np.count_nonzero(taken)):
            return taken
        pulse, believed = pulse[taken], self._believe(pulse[taken])
        payload = np.empty((count, setup.part_bytes), np.uint8)
        payload[:, : packets.payloads.shape[1]] = packets.payloads[taken, : setup.part_bytes]
        part = headers["first_cell"][taken] // setup.cells_per_packet
        self._held.append(_Held(pulse, part, believed, np.full(count, packets.arrived_s), payload))
        if believed.any():
            self.heard_s = packets.arrived_s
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
        same = replace(
            self.setup, origin=earlier.setup.origin, fresh=earlier.setup.fresh
        ) == earlier.setup.pointed_at(bearing_deg)
        offset = earlier._offset + int(earlier._clock.pulses_at(*self._clock.origin))
        first = min(int(held.pulse[held.believed].min()) for held in self._held if held.believed.any())
        gap = offset + first - (earlier._offset + earlier.next_pulse)
        silence_s = self.heard_s - earlier.heard_s
        if same and not self.setup.fresh and 0 <= gap <= (silence_s + slack_s) * self.radar.prf_hz:
            self.radar, self._offset, self._started = earlier.radar, offset, True
            if bearing_deg != earlier.radar.azimuth_deg:
                self.radar = replace(earlier.radar, azimuth_deg=bearing_deg)
            self.next_pulse = earlier._offset + earlier.next_pulse - offset
            self._held = [held.only(held.pulse >= self.next_pulse) for held in self._held]

    def release(self, now_s: float, hold_s: float) -> list[Pulses]:
        """The pulses that are whole, or that something later has waited `hold_s` for."""
        if not self._held:
            return []
        held = (
            self._held[0]
            if len(self._held) == 1
            else _Held(*map(np.concatenate, zip(*self._held, strict=True)))
        )
        if held.payload.nbytes > MAX_HELD_BYTES:
            now_s = np.inf
        # Of two packets for one place the later is kept: a stray that ran ahead gives way to the true one.
        order = np.lexsort((held.part, held.pulse))
        pulse, part = held.pulse[order], held.part[order]
        order = order[np.append((pulse[1:] != pulse[:-1]) | (part[1:] != part[:-1]), True)]
        stop = self._stop_pulse(held, held.pulse[order], now_s, hold_s)
        going = order[held.pulse[order] < stop]
        staying = held.pulse >= stop
        self.counts["late"] += len(staying) - int(staying.sum()) - len(going)
        stray = staying & ~held.believed & (held.arrived_s <= now_s - DOUBT_S)
        self.counts["stray"] += int(stray.sum())
        staying &= ~stray
        self._held = [held.only(staying)] if staying.any() else []
        return self._blocks(held.only(going), stop) if len(going) else []

    def _believe(self, pulse: Array) -> Array:
        """Whether the pulses that arrived just before each packet bear out its timestamp."""
        changed = pulse != np.append(self._recent[-1], pulse[:-1])
        history = np.concatenate([self._recent, pulse[changed]])
        self._recent = history[-RECENT:]
        before = history[
            np.maximum(np.arange(RECENT - 1, len(history))[:, None] - np.arange(1, RECENT + 1), 0)
        ]
        distance = abs(before - history[RECENT - 1 :, None])
        borne_out = ((distance > 0) & (distance <= NEAR)).sum(1) >= WITNESSES
        return borne_out[changed.cumsum()] | (self._started & (pulse < self.next_pulse + NEAR))

    def _stop_pulse(self, held: _Held, ordered: Array, now_s: float, hold_s: float) -> int:
        """Where giving out ends. `ordered` is each distinct packet's pulse, ascending."""
        believed, arrived_s = held.pulse[held.believed], held.arrived_s[held.believed]
        newest = int(believed.max(initial=self.next_pulse - 1))
        # The stream must have moved on as well as the clock, or a sender that pauses would lose packets.
        passed = (arrived_s <= now_s - hold_s) & (believed <= newest - hold_s * self.radar.prf_hz)
        stop = int(believed[passed | (arrived_s <= now_s - DOUBT_S)].max(initial=self.next_pulse - 1)) + 1
        rest = ordered[np.searchsorted(ordered, stop) :]
        unbroken = np.append(rest == stop + np.arange(len(rest)) // self.setup.parts, False).argmin()
        return min(stop + int(unbroken) // self.setup.parts, newest + 1)

    def _blocks(self, going: _Held, stop: int) -> list[Pulses]:
        """Blocks from distinct packets in order, split where whole pulses are missing."""
        setup = self.setup
        first = self.next_pulse if self._started else int(going.pulse[0])
        self.next_pulse, self._started = stop, True
        if len(going.pulse) == (stop - first) * setup.parts:
            return [Pulses(self._samples(going.payload), first + self._offset, self.radar)]

        pulses, parts = np.unique(going.pulse, return_counts=True)
        enough = parts >= LEAST_SHARE * setup.parts
        pulses, going = pulses[enough], going.only(enough.repeat(parts))
        place = np.searchsorted(pulses, going.pulse), going.part
        payload = np.zeros((len(pulses), setup.parts, setup.part_bytes), np.uint8)
        missing = np.ones((len(pulses), setup.parts), bool)
        payload[place], missing[place] = going.payload, False
        iq, lost = self._samples(payload), missing.repeat(setup.cells_per_packet, 1)[:, : setup.cell_count]
        self.counts["lost_samples"] += (stop - first - len(pulses)) * setup.cell_count + int(
            np.count_nonzero(lost)
        )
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
