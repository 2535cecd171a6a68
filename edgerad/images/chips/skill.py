"""Whether a recogniser names held-out chips better than chance."""

from collections.abc import Sequence

import numpy as np

from edgerad.core import Array, Examples, TrainingSet
from edgerad.core.offline import Skill
from edgerad.shared.offline.measures import NO_SKILL, beats_chance

LEAST_SHARE = 0.5  # of the nearest mean's lead over chance, which a graph from elsewhere must reach
GRAPH_REMEDY = (
    "a wrapped graph must have been trained on this recipe's features (the recipe pixels gives plain "
    "pixels), with its classes in sorted order or in classifier.classes"
)


def recognition_skill(held_out: Sequence[Examples], data: TrainingSet, learns: bool) -> Skill:
    """A wrapped graph (`learns` is false) must also come near a nearest-mean classifier's rate."""
    scores, truth = map(np.concatenate, zip(*(part.rows() for part in held_out), strict=True))
    named, chance = scores[:, : len(data.classes)].argmax(1), 1 / len(data.classes)
    rate, counts = _mean_rate(named, truth), np.unique(truth, return_counts=True)[1]
    summary = (
        f"{np.mean(named == truth):.1%} of {len(truth):,} chips right; {rate:.1%} in the mean class, "
        f"where chance is {chance:.1%}"
    )
    standard_error = np.sqrt(chance * (1 - chance) * np.sum(1 / counts)) / len(counts)
    if not beats_chance(rate, chance, standard_error):
        remedy = "check the labels, or add chips" if learns else GRAPH_REMEDY
        return Skill(summary, f"{NO_SKILL}; {remedy}")
    if not learns and rate - chance < LEAST_SHARE * ((simple := _nearest_mean_rate(*data.rows())) - chance):
        fault = f"it is far worse than naming the nearest class's mean ({simple:.1%})"
        return Skill(summary, f"{fault}; {GRAPH_REMEDY}")
    return Skill(summary)


def _mean_rate(named: Array, truth: Array) -> float:
    """The mean of the classes' rates, so that always naming the commonest class is chance too."""
    return float(np.mean([np.mean(named[truth == index] == index) for index in np.unique(truth)]))


def _nearest_mean_rate(rows: Array, truth: Array) -> float:
    """With the means of every second chip of each class, on the others."""
    classes = np.unique(truth)
    own = [np.flatnonzero(truth == index) for index in classes]
    means = np.array([rows[places[::2]].mean(0) for places in own])
    others = np.concatenate([places[1::2] for places in own])
    nearest = (2 * rows[others] @ means.T - np.vecdot(means, means)).argmax(1)
    return _mean_rate(classes[nearest], truth[others])
