"""The options that both classifiers share."""

from dataclasses import dataclass

from edgerad import Classifier, option


@dataclass(kw_only=True)
class Copying(Classifier):
    """A classifier that trains on altered copies of the chips too.

    It scores a chip with a column for each class, and may add one for its likeness to the training chips.
    """

    tasks = ("sar",)

    mirror: bool = option(True, "Train on mirror images too, as vehicles are nearly symmetric")
    depression_deg: float = option(
        17, "The training chips' depression, if none states it", minimum=3, maximum=80
    )
    window_px: int = option(
        96, "Side of an altered copy; keep it equal to extractor.window_px", minimum=24, maximum=512
    )
