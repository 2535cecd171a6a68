import numpy as np
import pytest
import torch

from edgerad import OnnxScorer
from edgerad.offline import graph_of
from edgerad_sar.ensemble.classifier import VehicleEnsemble
from edgerad_sar.ensemble.offline import network
from edgerad_sar.ensemble.offline.ensemble import Ensemble
from edgerad_sar.ensemble.offline.muon import orthogonalised
from edgerad_sar.training.fitting import NO_CLASS, Rows


def upside_down(rows):
    return rows[:, ::-1].copy()


@pytest.fixture(scope="module")
def ensemble(small_images):
    rows, truth = small_images[:2]
    features = np.concatenate([rows] * 4 + [upside_down(rows)])
    classes = np.concatenate([truth] * 4 + [np.full(len(rows), NO_CLASS)])
    copied = np.arange(len(features)) >= len(rows)
    options = VehicleEnsemble(channels=4, components=32)
    return Ensemble(options, Rows(features, classes, 0 * classes, ~copied, copied), 30, 0)


def test_the_graph_gives_the_ensembles_scores(ensemble, small_images):
    fresh = small_images[2]
    scorer = OnnxScorer(graph_of(ensemble.emit_scores, fresh.shape[1]).SerializeToString())
    np.testing.assert_allclose(scorer(fresh), ensemble.scores(fresh), atol=2e-3)


def test_each_member_learns_by_itself(ensemble, small_images):
    fresh, truth = small_images[2:]
    assert np.mean(ensemble.network.logits(fresh).argmax(1) == truth) > 0.8
    assert np.mean(ensemble.machine.outputs(fresh).argmax(1) == truth) > 0.8


def test_each_member_finds_a_decoy_less_familiar(ensemble, small_images):
    fresh = small_images[2]
    for member in (ensemble.machine.outputs, ensemble.network.logits):
        assert np.mean(member(upside_down(fresh)).max(1) < member(fresh).max(1)) > 0.9


def test_training_in_32_bits_repeats_itself_and_leaves_the_programs_seed_alone(small_images, monkeypatch):
    monkeypatch.setattr(network, "_device", lambda: ("cpu", False))
    state, (rows, truth) = torch.get_rng_state(), small_images[:2]
    first, second = (network.Network(16, 2, 3, 7) for _ in range(2))
    for each in (first, second):
        each.fit(rows, truth, 0)
    np.testing.assert_array_equal(first.logits(rows), second.logits(rows))
    assert first.losses[-1] < first.losses[0]
    assert torch.equal(state, torch.get_rng_state())


def test_orthogonalising_evens_out_singular_values():
    matrix = np.geomspace(1, 30, 8)[:, None] * np.random.default_rng(0).normal(size=(8, 40))
    values = torch.linalg.svdvals(orthogonalised(torch.tensor(matrix)))
    assert 0.6 < values.min() <= values.max() < 1.3
