"""The classifier of recipe `sea`. On a board it is only its ONNX graph."""

from dataclasses import dataclass

from edgerad import Classifier, Fitted, TrainingSet, needs_extra, option


@dataclass(kw_only=True)
class DopplerLines(Classifier):
    """A small network that slides along the spectrum and weighs the evidence of a line at every second bin.

    It learns from clutter with synthetic targets added, so it needs no label.
    """

    name = "doppler-lines"
    tasks = ("sea",)

    hidden_units: int = option(6, "the network's width; its cost grows in step", minimum=2, maximum=64)
    examples: int = option(
        40_000, "windows with a synthetic target to learn from", minimum=500, maximum=10**6
    )

    def fit(self, data: TrainingSet) -> Fitted:
        with needs_extra("train", "training"):
            from edgerad_sea.trackbefore.offline.training import fit_lines

        return fit_lines(data, self.hidden_units, self.examples)
