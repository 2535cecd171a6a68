"""Whether a recogniser names held-out chips better than chance."""

from collections.abc import Sequence

import numpy as np

from edgerad.data.training import Examples
from edgerad.offline.skill import Skill, beats_chance

PROBLEM = (
    "check the labels and, for a wrapped graph, that it was trained on this recipe's features (the recipe "
    "pixels gives plain pixels) and that classifier.classes has its order of classes"
)


def recognition_skill(held_out: Sequence[Examples], class_count: int) -> Skill:
    """By the mean of the classes' rates, so that always naming the commonest class is chance too."""
    scores, truth = map(np.concatenate, zip(*(part.rows() for part in held_out), strict=True))
    right, counts = scores[:, :class_count].argmax(1) == truth, np.bincount(truth)
    seen = np.flatnonzero(counts)
    balanced, chance = float(np.mean(np.bincount(truth, right)[seen] / counts[seen])), 1 / class_count
    error = np.sqrt(chance * (1 - chance) * np.sum(1 / counts[seen])) / len(seen)
    return Skill(
        f"{right.mean():.1%} of {len(truth):,} chips right; {balanced:.1%} in the mean class, "
        f"where chance is {chance:.1%}",
        "" if beats_chance(balanced, chance, error) else PROBLEM,
    )
