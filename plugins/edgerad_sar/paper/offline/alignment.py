"""Refines registration. A part that is added or missing moves a vehicle's centroid by a pixel or two."""

import itertools
import math
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.training.nodes import as_stored
from edgerad_sar.training.projection import PrincipalComponents

COMPONENTS, WHITENING = 48, 0.2  # of the space in which images are compared
MOST_REFERENCES = 6_000


class Alignment(BaseEstimator):
    """Moves an image by up to one sample each way, to where it is most like some training image.

    Rows are flattened square images of unit length.
    """

    def fit(self, X: Array, y: None = None) -> Self:
        side = math.isqrt(X.shape[1])
        places = np.arange(side**2).reshape(side, side)
        moves = itertools.product((0, -1, 1), repeat=2)
        self.orders_ = np.array([np.roll(places, move, (0, 1)).ravel() for move in moves])  # (move, feature)
        self.pca_ = PrincipalComponents(COMPONENTS, WHITENING).fit(X)
        self.references_ = as_stored(normalize(self.pca_.transform(X[:: -(-len(X) // MOST_REFERENCES)])))
        return self

    def transform(self, X: Array) -> Array:
        points = (normalize(self.pca_.transform(X[:, order])) for order in self.orders_)
        best = np.argmax([(moved @ self.references_.T).max(1) for moved in points], 0)
        return np.take_along_axis(X, self.orders_[best], 1)

    def emit(self, graph: Graph, rows: str) -> str:
        # Moving the axes, which is done once at loading, is the same as moving each image.
        moves, count = len(self.orders_), self.references_.shape[1]
        axes = graph("Gather", graph.compact(self.pca_.axes_), np.argsort(self.orders_).T.astype(np.int32))
        points = graph("MatMul", rows, graph("Reshape", axes, [-1, moves * count]))
        points = graph("Add", graph("Reshape", points, [-1, moves, count]), self.pca_.offset_)
        cosines = graph("MatMul", graph("LpNormalization", points, axis=2), graph.compact(self.references_.T))
        best = graph("ArgMax", graph("ReduceMax", cosines, axes=[2], keepdims=0), axis=1, keepdims=0)
        return graph("GatherElements", rows, graph("Gather", self.orders_.astype(np.int32), best), axis=1)
