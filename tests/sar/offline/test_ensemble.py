import numpy as np
import pytest

from edgerad import OnnxScorer
from edgerad.offline import graph_of
from edgerad_sar.ensemble.classifier import VehicleEnsemble
from edgerad_sar.ensemble.offline.ensemble import Ensemble
from edgerad_sar.ensemble.offline.kernel import resized_decoys
from edgerad_sar.ensemble.offline.network import Network, orthogonalised


@pytest.fixture(scope="module")
def ensemble(small_images):
    rows, truth = (np.concatenate([part] * 4) for part in small_images[:2])
    options = VehicleEnsemble(channels=4, components=32, passes=16)
    return Ensemble(options, rows, truth, np.arange(len(rows)) >= len(rows) // 4, np.random.default_rng(0))


def test_the_graph_gives_the_ensembles_scores(ensemble, small_images):
    fresh = small_images[2]
    scorer = OnnxScorer(graph_of(ensemble.emit_scores, fresh.shape[1]).SerializeToString())
    np.testing.assert_allclose(scorer(fresh), ensemble.scores(fresh), atol=2e-3)


def test_each_member_learns_by_itself(ensemble, small_images):
    fresh, truth = small_images[2:]
    assert np.mean(ensemble.network.logits(fresh).argmax(1) == truth) > 0.8
    assert np.mean(ensemble.machine.outputs(fresh).argmax(1) == truth) > 0.8


def test_a_vehicle_of_another_size_is_less_familiar(ensemble, small_images):
    fresh = small_images[2]
    decoys = resized_decoys(fresh, np.random.default_rng(1))
    resized, own = (ensemble.machine.outputs(rows).max(1) for rows in (decoys, fresh))
    assert np.mean(resized < own) > 0.8


@pytest.mark.parametrize("side", [11, 16])
def test_gradients_match_finite_differences(side):
    rng = np.random.default_rng(0)
    network, rows, targets = (
        Network(side, 2, 3, rng),
        rng.normal(size=(8, side**2)),
        np.eye(3)[np.arange(8) % 3],
    )
    network.weights = rng.normal(size=network.weights.shape)
    for layer in network.layers:
        layer.weights, layer.gain, layer.bias = (
            p.astype(float) for p in (layer.weights, layer.gain, layer.bias)
        )
    loss, gradients = network.gradients(rows, targets)
    for parameter, gradient in zip(network.parameters, gradients, strict=True):
        step = 1e-8 * rng.normal(size=parameter.shape)
        parameter += step
        assert network.gradients(rows, targets)[0] - loss == pytest.approx(
            np.vdot(gradient, step), 1e-3, 1e-13
        )
        parameter -= step


def test_orthogonalising_evens_out_singular_values():
    matrix = np.geomspace(1, 30, 8)[:, None] * np.random.default_rng(0).normal(size=(8, 40))
    values = np.linalg.svd(orthogonalised(matrix), compute_uv=False)
    assert 0.6 < values.min() <= values.max() < 1.3
