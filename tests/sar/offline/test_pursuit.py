import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp_gram
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

from edgerad import OnnxScorer
from edgerad.offline import graph_of
from edgerad_sar.paper.offline.pursuit import emit_pursuit, pursue
from edgerad_sar.paper.offline.sparse import SparseSimilarity


def in_onnx(gram, products, sparsity):
    count = products.shape[1]

    def emit(graph, rows):
        code = emit_pursuit(graph, graph.constant(gram), graph("Unsqueeze", rows, [1]), count, sparsity)
        return graph("Flatten", code)

    return OnnxScorer(graph_of(emit, count).SerializeToString())(products.astype(np.float32))


@pytest.mark.parametrize("solve", [pursue, in_onnx])
@pytest.mark.parametrize("sparsity", [1, 4, 12])
def test_the_solver_agrees_with_scikit_learn(solve, sparsity):
    points = np.random.default_rng(0).normal(size=(10, 25, 8))
    kernels = np.stack([rbf_kernel(each, gamma=0.1) for each in points])
    gram, products = kernels[:, 1:, 1:], kernels[:, 0, 1:]
    expected = [
        orthogonal_mp_gram(*one, n_nonzero_coefs=sparsity) for one in zip(gram, products, strict=True)
    ]
    found = solve(gram, products, sparsity)
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert (np.count_nonzero(found, axis=1) == sparsity).all()


@pytest.mark.parametrize("solve", [pursue, in_onnx])
def test_repeated_atomsand_spare_steps_do_no_harm(solve):
    atoms = normalize(np.random.default_rng(0).normal(size=(3, 10)))[[0, 0, 1, 1, 2, 2]]
    signal = 2 * atoms[0] - atoms[2]
    code = solve((atoms @ atoms.T)[None], (atoms @ signal)[None], 6)
    np.testing.assert_allclose(code[0] @ atoms, signal, atol=1e-3)


def test_similarities_are_those_of_residuals_rebuilt_in_full():
    rng = np.random.default_rng(1)
    rows, truth, signal = rng.normal(size=(30, 12)), np.arange(30) % 3, normalize(rng.normal(size=(1, 12)))
    coder = SparseSimilarity(rows, truth, gamma=0, candidates=30, sparsity=5)
    code = orthogonal_mp_gram(coder.atoms @ coder.atoms.T, coder.atoms @ signal[0], n_nonzero_coefs=5)
    residuals = np.array([np.sum((signal - code * (truth == own) @ coder.atoms) ** 2) for own in range(3)])
    np.testing.assert_allclose(
        coder.similarities(signal)[0], residuals**-2 / np.sum(residuals**-2), atol=1e-3
    )
