"""Checks that bursts are as long as described. Echoes change little within one, and jump at its end."""

import numpy as np

from edgerad.core import Array
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.raw.preprocessor import Finding

BURSTS = 6  # that are looked at; the jump must lie at the same pulse in most
_CLEAR_JUMP = 4.0  # in power, against the usual change from one pulse to the next
_SETTLING_PULSES = 4  # at either end of a burst, where a radar's first pulses often differ


class BurstEdges:
    """Takes the first blocks of one stream, cut anywhere."""

    def __init__(self, start_remedy: str) -> None:
        self._start_remedy = start_remedy
        self._changes: dict[int, Array] = {}  # for each burst, the power of each pulse's change from the last
        self._found: list[Finding] | None = None

    def findings(self, block: Pulses) -> list[Finding]:
        length = block.radar.burst_pulses
        if self._found is not None or not length:
            return self._found or []
        iq = block.iq[: BURSTS * length]
        bursts, places = np.divmod(block.first_pulse + np.arange(1, len(iq)), length)
        with np.errstate(all="ignore"):
            changes = np.square(np.diff(iq, axis=0), dtype=np.float64).sum(axis=(1, 2))
        for burst in np.unique(bursts).tolist():
            own = bursts == burst
            self._changes.setdefault(burst, np.zeros(length))[places[own]] = changes[own]
        if len(self._changes) >= BURSTS:
            self._found = _jump(np.median([*self._changes.values()], axis=0), self._start_remedy)
        return self._found or []


def _jump(changes: Array, start_remedy: str) -> list[Finding]:
    inner = changes[_SETTLING_PULSES:-_SETTLING_PULSES]
    if not len(inner) or not inner.max() > _CLEAR_JUMP * np.percentile(inner, 75) > 0:
        return []
    text = (
        f"the echoes jump at pulse {_SETTLING_PULSES + inner.argmax()} of each burst of {len(changes)}, "
        f"as if another began there; {start_remedy}, or correct the receivers, transmitters or pulses in a "
        "burst in the radar's description, or set checks = false if all is right"
    )
    return [Finding("bursts", text)]
