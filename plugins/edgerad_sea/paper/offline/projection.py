"""Feature fusion by distance metric learning (section 3.1 of the paper)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class PairObjective:
    """The hinge loss over pairs of samples, each given as its difference, (pair, feature)."""

    same: Matrix
    mixed: Matrix
    same_limit: float
    mixed_limit: float
    regularisation: float

    def loss(self, weights: Matrix) -> float:
        """J, equation 16."""
        too_far = np.maximum(squared_distance(self.same, weights) - self.same_limit, 0)
        too_near = np.maximum(self.mixed_limit - squared_distance(self.mixed, weights), 0)
        return float(too_far.mean() + too_near.mean() + self.regularisation * (weights**2).sum())

    def gradient(self, weights: Matrix) -> Matrix:
        """dJ/dW, equation 17, with 2 lambda W where the paper prints 2 lambda I."""
        far = self.same[squared_distance(self.same, weights) > self.same_limit]
        near = self.mixed[squared_distance(self.mixed, weights) < self.mixed_limit]
        scatter = far.T @ far / len(self.same) - near.T @ near / len(self.mixed)
        return 2 * (weights @ scatter + self.regularisation * weights)


def squared_distance(differences: Matrix, weights: Matrix) -> Matrix:
    """The learned metric, equation 13: (pair, feature) -> (pair,)."""
    return ((weights @ differences.T) ** 2).sum(axis=0)


@dataclass(eq=False, repr=False)
class MetricProjection(TransformerMixin, BaseEstimator):
    """Project each group of features so that the classes move apart, and join the results.

    Args:
        groups: The columns of each group. None makes one group of all, a Mahalanobis metric.
        rank: Outputs of each group, at most its size. None keeps its size.
        same_limit: The squared distance that two samples of one class should stay under.
        mixed_limit: The squared distance that two of different classes should exceed.
        regularisation: Lambda, the weight of the squared Frobenius norm.
        learning_rate: The first step. It grows while the loss falls and halves when it would rise.
        max_iter: The most rounds, each updating every group once.
        tol: The change in the loss that counts as convergence.
        pairs: How many pairs of each kind are drawn to stand for all of them.
        random_state: Seeds the pairs and the first weights.

    Attributes:
        components_: (output, feature), zero outside each group's block.
        loss_curve_: The loss at the start and after each round.

    Example:
        >>> MetricProjection([(0, 1), (2, 3)]).fit_transform(rows, labels)  # doctest: +SKIP
    """

    groups: Sequence[Sequence[int]] | None = None
    rank: int | None = 1
    same_limit: float = 390.0
    mixed_limit: float = 410.0
    regularisation: float = 0.3
    learning_rate: float = 0.01
    max_iter: int = 500
    tol: float = 0.001
    pairs: int = 8000
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (sample, feature) rows of two or more classes."""
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        classes = [rows[labels == label] for label in np.unique(labels)]
        if len(classes) < 2:
            raise ValueError("metric learning needs two classes, and y holds only one class")
        rng = np.random.default_rng(self.random_state)
        same, mixed = _draw_pairs(classes, self.pairs, rng)
        objective = PairObjective(same, mixed, self.same_limit, self.mixed_limit, self.regularisation)
        blocks = self._blocks()
        start = rng.normal(size=blocks.shape[1:]) * blocks.any(axis=0)
        self.components_, self.loss_curve_ = self._descend(objective, start, blocks)
        self.n_iter_ = len(self.loss_curve_) - 1
        return self

    def transform(self, X: ArrayLike) -> Matrix:
        """The fused feature, equation 12: (sample, feature) -> (sample, output)."""
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.components_.T

    def _blocks(self) -> NDArray[np.bool_]:
        """(group, output, feature): where each group's matrix lies in the joined one."""
        groups = self.groups or [range(self.n_features_in_)]
        ranks = [min(self.rank or len(group), len(group)) for group in groups]
        blocks = np.zeros((len(groups), sum(ranks), self.n_features_in_), bool)
        for block, group, rank, end in zip(blocks, groups, ranks, np.cumsum(ranks), strict=True):
            block[end - rank : end, list(group)] = True
        return blocks

    def _descend(
        self, objective: PairObjective, weights: Matrix, blocks: NDArray[np.bool_]
    ) -> tuple[Matrix, list[float]]:
        """Alternating gradient descent, equation 18: one group moves while the others hold."""
        step, losses = self.learning_rate, [objective.loss(weights)]
        for _ in range(self.max_iter):
            moved = weights
            for block in blocks:
                moved = moved - step * block * objective.gradient(moved)
            loss = objective.loss(moved)
            change = loss - losses[-1]
            if change < 0:
                weights, step = moved, step * 1.2
                losses.append(loss)
            else:
                step /= 2
            if abs(change) <= self.tol:
                break
        return weights, losses

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _draw_pairs(classes: list[Matrix], count: int, rng: np.random.Generator) -> list[Matrix]:
    """Differences of about `count` same-class pairs and as many mixed ones, each pair equally likely."""

    def differences(couples: list[tuple[Matrix, Matrix]]) -> Matrix:
        sizes = np.array([len(a) * len(b) for a, b in couples])
        counts = np.ceil(sizes / sizes.sum() * count).astype(int)
        drawn = [rng.choice(a, n) - rng.choice(b, n) for (a, b), n in zip(couples, counts, strict=True)]
        return np.concatenate(drawn)

    mixed = [(a, b) for index, a in enumerate(classes) for b in classes[:index]]
    return [differences([(rows, rows) for rows in classes]), differences(mixed)]
