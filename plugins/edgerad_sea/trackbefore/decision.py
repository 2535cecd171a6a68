"""The decision of recipe `sea`: integrate along paths, then compare with a threshold that follows the sea."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from edgerad import CLUTTER, Array, Decision, Examples, InputError, WindowGrid, option
from edgerad_sea.receiver import State, recent_sum
from edgerad_sea.trackbefore import site, tail
from edgerad_sea.trackbefore.crossing import trails_s
from edgerad_sea.trackbefore.dwell import span_m_s
from edgerad_sea.trackbefore.neighbourhoods import LATELY_S, windows_in
from edgerad_sea.trackbefore.paths import HIGHEST_SCORE, follow_paths
from edgerad_sea.trackbefore.site import is_land
from edgerad_sea.trackbefore.site_check import is_this_site
from edgerad_sea.trackbefore.threshold import adapt, near_targets

_LEAST_CLUTTER_WINDOWS = 50


@dataclass(kw_only=True)
class TrackBeforeDetect(Decision[WindowGrid]):
    """Turns a log likelihood ratio for each Doppler state into the log odds of a target in each cell."""

    name = "track-before-detect"
    tasks = ("sea",)
    version = 3

    pfa: float = option(0.01, "The share of clutter windows that may alarm", minimum=1e-8, maximum=0.5)
    confirm_evidence: float = option(
        0.4,
        "How long and how far a score must have been above clutter's to start a track, in log odds x seconds",
        minimum=0,
    )
    site_map: bool = option(True, "Start no track on the land and moored objects that were seen in training")

    def calibrate(self, held_out: Sequence[Examples]) -> dict[str, Any]:
        """Summarise clutter's scores, as the threshold's starting point, and map the site's fixed echoes."""
        clutter, clear, surveys = [np.empty(0)], [np.empty(0)], []
        for sequence in held_out:
            grid = sequence.grid
            assert grid is not None
            scores, speeds_m_s, strengths_db, _ = _echoes(sequence.values, grid, {})
            surveys.append(site.Survey(grid, sequence.truth, scores, speeds_m_s, strengths_db))
            usable = (sequence.truth == CLUTTER) & ~np.isnan(scores)
            clutter.append(scores[usable])
            clear.append(scores[usable & ~is_land(grid) & ~near_targets(scores, grid)])
        scores = np.concatenate(clear)
        if len(scores) < _LEAST_CLUTTER_WINDOWS:  # then what looked like targets is all there is
            scores = np.concatenate(clutter)
        if len(scores) < _LEAST_CLUTTER_WINDOWS:
            raise InputError(f"only {len(scores)} windows of clutter to calibrate on; record for longer")
        return tail.summarise(scores) | {"fixed_echoes": site.learn_site(surveys) if self.site_map else []}

    def decide(self, scores: Array, frames: WindowGrid) -> dict[str, Array]:
        score, speed_m_s, strength_db, present = _echoes(scores, frames, self.state)
        land = is_land(frames)
        threshold, evidence = adapt(score, land, frames, self.pfa, self._prior, self.state)
        crossing = trails_s(scores, frames, self.state) > self.confirm_evidence  # as at log odds of 1
        score[crossing] = np.maximum(score[crossing], HIGHEST_SCORE)
        detected = score > threshold
        echoes = site.in_view(self.calibration.get("fixed_echoes", []), frames) if self.site_map else []
        if "ceilings_db" not in self.state:
            self.state["ceilings_db"] = site.ceilings_db(echoes, frames)
        mapped = site.is_mapped(self.state["ceilings_db"], speed_m_s, strength_db)
        if echoes:
            mapped &= is_this_site(echoes, frames, score, speed_m_s, strength_db, self.state)[:, None]
        # A confirmed line has shown lately, and more often than it was taken for a mapped echo.
        votes = (present & ~mapped).view(np.int8) - mapped.view(np.int8)
        seen = recent_sum(votes, windows_in(LATELY_S, frames), self.state, "present") > 0
        return {
            "score": score,
            "detected": detected,
            "threshold": threshold,
            "doppler_m_s": speed_m_s,
            "confirmed": detected & seen & ~mapped & (crossing | (evidence >= self.confirm_evidence)),
            "strength_db": strength_db,
            "land": land,
            "mapped": mapped,
        }

    @cached_property
    def _prior(self) -> Array:
        return tail.prior_steps(self.calibration["chances"], self.calibration["levels"])


def _echoes(log_ratios: Array, grid: WindowGrid, state: State) -> tuple[Array, Array, Array, Array]:
    """Each (window, cell): the score, the speed, the strength, and whether this window shows the line."""
    scores, _, turns, strengths_db, present = follow_paths(log_ratios, grid, state)
    speeds_m_s = (np.rint(turns) - turns) * (span_m_s(grid) if grid.radar.wavelength_m else np.nan)
    return scores, speeds_m_s, strengths_db, present
