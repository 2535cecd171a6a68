"""Catches blocks that would begin the stream afresh again and again, and so give nothing or nonsense."""

from dataclasses import asdict

from edgerad.core import InputError
from edgerad.pulses.data.pulses import Pulses

MOST_RESTARTS = 2  # in a row, each before a single window was full


class Numbering:
    def __init__(self) -> None:
        self._restarts = 0
        self._last: Pulses | None = None

    def forget(self) -> None:
        """The next block begins another input, which may be numbered as it likes."""
        self._last = None

    def check(self, block: Pulses, window: int) -> None:
        if block.iq.shape[2] != 2:
            raise InputError(f"the samples have the shape {block.iq.shape}; give (pulse, cell, I/Q)")
        last = self._last
        if last and block.radar == last.radar and last.first_pulse <= block.first_pulse < last.stop_pulse:
            raise InputError(
                f"first_pulse is {block.first_pulse}, but the block before held pulses {last.first_pulse} to "
                f"{last.stop_pulse - 1}; number the pulses on from {last.stop_pulse}, or call reset() to "
                "begin another stream"
            )
        fruitless = last and block.following(last) is None and len(last.iq) < window
        self._last, self._restarts = block, self._restarts + 1 if fruitless else 0
        if last and self._restarts > MOST_RESTARTS:
            raise InputError(
                f"every block begins a new stream, as its {_change(last, block)} jumps, so no window fills; "
                "keep one Radar, whose start_utc_s is that of pulse 0, and count first_pulse in pulses"
            )


def _change(last: Pulses, block: Pulses) -> str:
    before, now = (asdict(each.radar) | {"number of cells": each.cell_count} for each in (last, block))
    return next((name for name in now if now[name] != before[name]), "first_pulse")
