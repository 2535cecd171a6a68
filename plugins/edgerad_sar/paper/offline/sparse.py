"""Sparse representation classification, linear (SRC) or in a kernel's space (KSRC)."""

import numpy as np
from sklearn.preprocessing import normalize

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.paper.offline.pursuit import emit_pursuit, pursue
from edgerad_sar.training.nodes import as_stored, unit_length

LEAST_RESIDUAL = 1e-2  # below this a chip is a training chip, and the rest is rounding


class SparseSimilarity:
    """Codes a row with a few training rows, and asks how well each class's share of them rebuilds it.

    The solver chooses among the `candidates` nearest atoms, so no Gram matrix of all atoms is ever made.
    A `gamma` of 0 stands for the linear kernel.
    """

    def __init__(self, rows: Array, truth: Array, gamma: float, candidates: int, sparsity: int) -> None:
        self.atoms, self.gamma = as_stored(normalize(rows)), gamma
        self.owners = (truth[:, None] == np.unique(truth)).astype(np.float32)  # (atom, class)
        self.candidates = min(candidates, len(rows))
        self.sparsity = min(sparsity, self.candidates)

    def similarities(self, rows: Array) -> Array:
        """(row, class)."""
        cosines = normalize(rows) @ self.atoms.T
        nearest = np.argsort(-cosines, kind="stable")[:, : self.candidates]
        atoms = self.atoms[nearest]
        gram, products = self._kernel(atoms @ atoms.mT), self._kernel(np.take_along_axis(cosines, nearest, 1))
        code = pursue(gram, products, self.sparsity)
        return residuals_to_similarities(class_residuals(gram, products, code, self.owners[nearest]))

    def emit(self, graph: Graph, rows: str) -> str:
        dictionary = graph.compact(self.atoms)
        cosines = graph("Gemm", unit_length(graph, rows), dictionary, transB=1)
        cosines, nearest = graph.several("TopK", 2, cosines, [self.candidates])
        atoms = graph("Gather", dictionary, nearest)
        gram = self._emit_kernel(graph, graph("MatMul", atoms, graph("Transpose", atoms, perm=[0, 2, 1])))
        products = graph("Unsqueeze", self._emit_kernel(graph, cosines), [1])
        code = emit_pursuit(graph, gram, products, self.candidates, self.sparsity)
        owners = graph("Transpose", graph("Gather", graph.compact(self.owners), nearest), perm=[0, 2, 1])
        own = graph("Mul", owners, code)  # (row, class, atom)
        change = graph("Mul", own, graph("Sub", graph("MatMul", own, gram), graph("Mul", products, 2.0)))
        residuals = graph("Add", graph("ReduceSum", change, [2], keepdims=0), 1.0)
        closeness = graph("Pow", graph("Max", residuals, LEAST_RESIDUAL), -2.0)
        return graph("LpNormalization", closeness, axis=1, p=1)

    def _kernel(self, cosines: Array) -> Array:
        """Between unit vectors the RBF kernel depends on the cosine alone."""
        return np.exp(2 * self.gamma * (cosines - 1)) if self.gamma else cosines

    def _emit_kernel(self, graph: Graph, cosines: str) -> str:
        if not self.gamma:
            return cosines
        return graph("Exp", graph("Mul", graph("Sub", cosines, 1.0), 2.0 * self.gamma))


def class_residuals(gram: Array, products: Array, code: Array, owners: Array) -> Array:
    """r(i) = k(y, y) - 2 a'k + a'Ka, where a keeps only class i's part of the code: (row, class)."""
    own = code[..., None] * owners
    return 1 + (own * (gram @ own - 2 * products[..., None])).sum(1)


def residuals_to_similarities(residuals: Array) -> Array:
    """s(i) = r(i)^-2 / sum of r(j)^-2: they fall as the residual grows, and sum to one."""
    return normalize(np.maximum(residuals, LEAST_RESIDUAL) ** -2, "l1")
