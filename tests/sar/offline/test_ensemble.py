import numpy as np
import pytest
import torch

from edgerad import OnnxScorer
from edgerad.offline import graph_of
from edgerad.shared.networks.optimiser import orthogonalised
from edgerad_sar.ensemble.classifier import VehicleEnsemble
from edgerad_sar.ensemble.offline import augmentation, learning
from edgerad_sar.ensemble.offline.ensemble import Ensemble
from edgerad_sar.training.fitting import NO_CLASS, Rows


def upside_down(rows):
    return rows[:, ::-1].copy()


@pytest.fixture(scope="module")
def rows(small_images):
    images, truth = small_images[:2]
    features = np.concatenate([images] * 4 + [upside_down(images)])
    classes = np.concatenate([truth] * 4 + [np.full(len(images), NO_CLASS)])
    copied = np.arange(len(features)) >= len(images)
    return Rows(features, classes, 0 * classes, ~copied, copied)


@pytest.fixture(scope="module")
def ensemble(rows):
    return Ensemble(VehicleEnsemble(channels=4, components=32), rows, 30, 0)


def run(write, rows):
    return OnnxScorer(graph_of(write, rows.shape[1]).SerializeToString())(rows)


@pytest.fixture(scope="module")
def rounded(ensemble, small_images):
    """The hidden layer and the logits that the network's graph gives for the fresh images."""
    return [
        run(lambda *given, at=at: ensemble.network.emit(*given, ensemble.examples)[at], small_images[2])
        for at in (0, 1)
    ]


def test_the_integer_graph_follows_the_network(ensemble, small_images, rounded):
    for found, expected in zip(rounded, ensemble.network.outputs(small_images[2]), strict=True):
        assert np.linalg.norm(found - expected) < 0.08 * np.linalg.norm(expected)


def test_the_graph_gives_the_ensembles_scores_but_for_the_networks_rounding(
    ensemble, small_images, rounded, monkeypatch
):
    fresh = small_images[2]
    monkeypatch.setattr(ensemble.network, "outputs", lambda rows: rounded)
    np.testing.assert_allclose(run(ensemble.emit_scores, fresh), ensemble.scores(fresh), atol=2e-3)


def test_a_chips_scores_do_not_depend_on_its_batch(ensemble, small_images):
    fresh = small_images[2]
    np.testing.assert_allclose(
        run(ensemble.emit_scores, fresh[:1]), run(ensemble.emit_scores, fresh)[:1], atol=1e-3
    )


def test_each_member_learns_by_itself(ensemble, small_images):
    fresh, truth = small_images[2:]
    assert np.mean(ensemble.network.outputs(fresh)[1].argmax(1) == truth) > 0.8
    assert np.mean(ensemble.machine.outputs(fresh).argmax(1) == truth) > 0.8


def test_each_member_finds_a_decoy_less_familiar(ensemble, small_images):
    fresh = small_images[2]
    for member in (ensemble.machine.outputs, lambda rows: ensemble.network.outputs(rows)[1]):
        assert np.mean(member(upside_down(fresh)).max(1) < member(fresh).max(1)) > 0.9


def test_training_in_32_bits_repeats_itself_and_leaves_the_programs_seed_alone(rows, monkeypatch):
    monkeypatch.setattr(learning, "training_device", lambda: ("cpu", False))
    state = torch.get_rng_state()
    first, second = (Ensemble(VehicleEnsemble(channels=2, components=8), rows, 0, 7) for _ in range(2))
    np.testing.assert_array_equal(first.scores(rows.features), second.scores(rows.features))
    assert first.losses[-1] < first.losses[0]
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("mirror", [False, True])
def test_the_network_sees_mirror_images_only_if_asked(mirror):
    images = torch.zeros(8, 1, 16, 16)
    images[..., :4] = 1
    bright_on_right = augmentation.moved(images, mirror)[..., -1].amax((1, 2)) > 0.5
    assert bright_on_right.sum() == 4 * mirror


def test_a_chimera_keeps_a_class_only_if_both_halves_have_it():
    count = augmentation.CHIMERAS
    truth = torch.cat([torch.zeros(count), torch.arange(count) % 2]).long()
    images, found = augmentation.with_chimeras(truth.float().view(-1, 1, 1, 1).repeat(1, 1, 16, 16), truth)
    assert found[:count].tolist() == [0, NO_CLASS] * (count // 2)
    assert (images[1:count:2].mean((1, 2, 3)) - 0.5).abs().max() < 0.2


def test_orthogonalising_evens_out_singular_values():
    matrix = np.geomspace(1, 30, 8)[:, None] * np.random.default_rng(0).normal(size=(8, 40))
    values = torch.linalg.svdvals(orthogonalised(torch.tensor(matrix)))
    assert 0.6 < values.min() <= values.max() < 1.3
