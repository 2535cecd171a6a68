"""The decision of recipe `sea`: integrate along paths, then compare with a threshold that follows the sea."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from edgerad import CLUTTER, Array, Decision, Examples, InputError, WindowGrid, option
from edgerad_sea.trackbefore import tail
from edgerad_sea.trackbefore.paths import doppler_speeds_m_s, follow_paths
from edgerad_sea.trackbefore.presence import near_targets
from edgerad_sea.trackbefore.threshold import adapt

_LEAST_CLUTTER_WINDOWS = 50
_SUSPECT_EVIDENCE = 2.0


@dataclass(kw_only=True)
class TrackBeforeDetect(Decision[WindowGrid]):
    """Turns a log likelihood ratio for each Doppler state into the log odds of a target in each cell."""

    name = "track-before-detect"
    tasks = ("sea",)

    pfa: float = option(0.01, "The share of clutter windows that may alarm", minimum=1e-8, maximum=0.5)
    confirm_evidence: float = option(
        0.4, "The lasting evidence, in log odds times seconds, that confirms a detection", minimum=0
    )

    def calibrate(self, held_out: Sequence[Examples]) -> dict[str, Any]:
        """Summarise clutter's scores, as the threshold's starting point."""
        clutter, clear = [np.empty(0)], [np.empty(0)]
        for sequence in held_out:
            assert sequence.grid is not None
            scores, _ = follow_paths(sequence.values, sequence.grid, {})
            usable = (sequence.truth == CLUTTER) & ~np.isnan(scores)
            clutter.append(scores[usable])
            clear.append(scores[usable & ~near_targets(scores, sequence.grid, _SUSPECT_EVIDENCE)])
        scores = np.concatenate(clear)
        if len(scores) < _LEAST_CLUTTER_WINDOWS:  # then what looked like targets is all there is
            scores = np.concatenate(clutter)
        if len(scores) < _LEAST_CLUTTER_WINDOWS:
            raise InputError(f"only {len(scores)} windows of clutter to calibrate on; record for longer")
        return tail.summarise(scores)

    def decide(self, scores: Array, frames: WindowGrid) -> dict[str, Array]:
        score, likeliest = follow_paths(scores, frames, self.state)
        threshold, evidence = adapt(score, frames, self.pfa, self._prior, self.state)
        detected = score > threshold
        speed_m_s = doppler_speeds_m_s(self.state["odds"].shape[1], frames.radar)[likeliest]
        speed_m_s[np.isnan(score)] = np.nan
        return {
            "score": score,
            "detected": detected,
            "threshold": threshold,
            "doppler_m_s": speed_m_s,
            "confirmed": detected & (evidence >= self.confirm_evidence),
        }

    @cached_property
    def _prior(self) -> Array:
        return tail.prior_steps(self.calibration["chances"], self.calibration["levels"])
