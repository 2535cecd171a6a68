"""Tells an antenna that turns from one that is now and then pointed elsewhere."""

import math

from edgerad.core import InputError
from edgerad.pulses.data.pulses import Pulses
from edgerad.shared.radar import Radar

SHORTEST_STARE_S = 2.0  # an antenna that moves on again sooner than this is turning


class Antenna:
    def __init__(self) -> None:
        self._staring: Radar | None = None  # the radar as it was when this stare began
        self._stared_s = math.inf  # since it last moved
        self._turning = False

    def check(self, block: Pulses) -> None:
        """Refuse a block from a turning antenna. One that has come to rest is accepted again."""
        radar, before = block.radar, self._staring or block.radar
        moved = None not in (radar.azimuth_deg, before.azimuth_deg) and not radar.points_like(before)
        self._turning = (moved or self._turning) and self._stared_s < SHORTEST_STARE_S
        self._stared_s = (0 if moved else self._stared_s) + len(block.iq) / radar.pulses_per_s
        self._staring = radar if moved or before.azimuth_deg is None else before
        if self._turning:
            raise InputError(
                "its antenna is turning, and the sea methods need one that stares; stop the antenna"
            )
