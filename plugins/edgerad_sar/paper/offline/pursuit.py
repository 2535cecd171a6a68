"""Orthogonal matching pursuit (OMP) for a batch of problems, in NumPy and as ONNX nodes.

Both minimise |signal - atoms @ code|^2 over codes with `sparsity` entries, from inner products alone,
so they serve any kernel. Each step takes the atom most correlated with the residual, and then the least
squares code over all atoms taken. An atom that depends on those before it adds nothing.
"""

import numpy as np

from edgerad import Array
from edgerad.offline import Graph

RIDGE = 1e-4  # on the Gram matrix's diagonal: it keeps repeated atoms solvable in float32


def pursue(gram: Array, products: Array, sparsity: int) -> Array:
    """Codes (row, atom), from atoms' products with each other (row, atom, atom) and the signal."""
    gram = gram + RIDGE * np.eye(gram.shape[1])
    taken, code = np.zeros(products.shape, bool), np.zeros(products.shape)
    for _ in range(sparsity):
        correlation = products - np.einsum("rab,rb->ra", gram, code)
        taken[np.arange(len(code)), np.abs(correlation).argmax(1)] = True
        among_taken = np.where(taken[:, None] & taken[..., None], gram, np.eye(gram.shape[1]))
        code = np.linalg.solve(among_taken, (products * taken)[..., None])[..., 0]
    return code


def emit_pursuit(graph: Graph, gram: str, products: str, atom_count: int, sparsity: int) -> str:
    """The same codes as (row, 1, atom), from `products` of that shape.

    ONNX cannot solve a system, so each new atom is made orthogonal to the earlier ones (Gram-Schmidt).
    A direction holds, side by side, its products with all atoms and its weights on them, negated; one
    subtraction then updates both the residual's correlations and the code.
    """
    identity = np.eye(atom_count, dtype=np.float32)
    padding = [0, 0, 0, 0, 0, atom_count]
    atoms = graph("Add", graph("Pad", gram, padding), np.hstack([RIDGE * identity, -identity]))
    state, earlier = graph("Pad", products, padding), ""
    for _ in range(sparsity):
        correlation = graph("Slice", state, [0], [atom_count], [2])
        chosen = graph("ArgMax", graph("Abs", correlation), axis=2)  # (row, 1, 1)
        direction = graph("GatherND", atoms, chosen, batch_dims=1)
        if earlier:
            overlaps = graph("GatherND", graph("Transpose", earlier, perm=[0, 2, 1]), chosen, batch_dims=1)
            direction = graph("Sub", direction, graph("MatMul", overlaps, earlier))
        length = graph("Sqrt", graph("Max", graph("GatherElements", direction, chosen, axis=2), RIDGE))
        direction = graph("Div", direction, length)
        step = graph("Div", graph("GatherElements", state, chosen, axis=2), length)
        state = graph("Sub", state, graph("Mul", direction, step))
        earlier = graph("Concat", earlier, direction, axis=1) if earlier else direction
    return graph("Slice", state, [atom_count], [2 * atom_count], [2])
