"""The classifier of recipe `sea`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edgerad import Array, CaptureSet, Classifier, Fitted, OnnxScorer, needs_extra, option

_CACHED_VALUES = 2**17  # the bins that are scored at once


@dataclass(kw_only=True)
class DopplerLines(Classifier):
    """A small network that slides along the spectrum and weighs the evidence of a line in each Doppler state.

    It learns from clutter with synthetic targets added, so it needs no label.
    """

    name = "doppler-lines"
    tasks = ("sea",)
    needs_extractor = "whitened-spectrum"

    hidden_units: int = option(8, "The network's width; its cost grows in step", minimum=2, maximum=64)
    examples: int = option(
        40_000, "Windows with a synthetic target to learn from", minimum=500, maximum=10**6
    )
    leave_out_lines: bool = option(True, "Do not train on what looks like an unlabelled target as clutter")

    def fit(self, data: CaptureSet) -> Fitted:
        with needs_extra("train", "training"):
            from edgerad_sea.trackbefore.offline.training import fit_lines

        return fit_lines(data, self.hidden_units, self.examples, self.leave_out_lines)

    def load(self, graph: OnnxScorer) -> Callable[[Array], Array]:
        def score(rows: Array) -> Array:
            """In pieces whose hidden layer fits the cache, which takes little more than half the time."""
            step = _CACHED_VALUES // rows.shape[1]
            return np.concatenate([graph(rows[first : first + step]) for first in range(0, len(rows), step)])

        return score
