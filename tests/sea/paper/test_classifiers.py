"""The paper's recipe and its variants, through training and the pipeline."""

from dataclasses import replace

import numpy as np
import pytest

import edgerad
import toys
from edgerad import Capture, InputError, Pipeline, Span, UsageError
from edgerad.offline import check_plugin
from edgerad_sim.sea import CONDITIONS, Receiver, Target, sea_capture


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("paper") / "paper.onnx"
    edgerad.train("dml-eocsvm", [toys.capture(16_384, cells=10, target=4)], path)
    return path


def column(model, capture, name, pulses=None):
    pipeline = Pipeline(model)
    return np.concatenate([v.columns[name] for block in capture.blocks(pulses) for v in pipeline.push(block)])


@pytest.mark.parametrize("cells", [4, 7, 300])
def test_a_model_serves_any_cell_count(model_path, cells):
    detected = column(edgerad.load_model(model_path), toys.capture(2048, cells, target=1, seed=1), "detected")
    assert detected[:, 1].all() and np.delete(detected, 1, axis=1).mean() < 0.1


def test_too_few_cells_are_refused(model_path):
    with pytest.raises(InputError, match=r"too few range cells \(3\).*4 cells or more"):
        list(edgerad.infer(model_path, toys.capture(cells=3)))


@pytest.mark.parametrize("pfa", [0.02, 0.2])
def test_pfa_changes_at_load(model_path, pfa):
    detected = column(edgerad.load_model(model_path, pfa=pfa), toys.capture(32_768, 10, seed=1), "detected")
    assert 0.4 * pfa < detected.mean() < 1.3 * pfa


@pytest.mark.parametrize("pulses", [37, 128, 1000])
def test_any_cutting_gives_the_same_scores(model_path, pulses):
    model, capture = edgerad.load_model(model_path), toys.capture(cells=14, target=2, seed=2)
    np.testing.assert_array_equal(column(model, capture, "score", pulses), column(model, capture, "score"))


def test_the_model_holds_what_eval_shows(model_path):
    model = edgerad.load_model(model_path)
    notes = model.header["training"]["notes"]
    assert notes["loss"][-1] < notes["loss"][0] / 2
    (table,) = notes["tables"].values()
    assert [row["K"] for row in table] == [1, 2, 3, 4, 6, 8]
    assert all(row["Pd"] == 1 and row["Pf"] < 0.3 for row in table)
    fused = model.graph(np.float32(np.r_[np.zeros((1, 6)), np.eye(6)]), "fused")
    pair_moved = np.abs(fused[1:] - fused[0]).argmax(axis=1)
    assert pair_moved.tolist() == [0, 0, 2, 2, 1, 1]


def test_the_recipe_keeps_every_contract():
    check_plugin("dml-eocsvm")


@pytest.mark.parametrize(("domain", "used"), [("time", [0, 1, 2]), ("frequency", [3, 4, 5])])
def test_one_domain_uses_its_own_features_only(domain, used):
    settings = {"classifier.features": domain, "classifier.clusters": 1}
    model = edgerad.train("dml-eocsvm", [toys.capture(target=2)], settings=settings)
    fused = model.graph(np.float32(np.r_[np.zeros((1, 6)), np.eye(6)]), "fused")
    assert np.flatnonzero((fused[1:] != fused[0]).any(axis=1)).tolist() == used


@pytest.mark.parametrize(("name", "target"), [("ocsvm", None), ("eocsvm", None), ("pca", None), ("mdml", 2)])
def test_each_variant_finds_a_target(name, target):
    model = edgerad.train("dml-eocsvm", [toys.capture(target=target)], classifier=name)
    detected = column(model, toys.capture(target=4, seed=1), "detected")
    assert detected[:, 4].all() and np.delete(detected, 4, axis=1).mean() < 0.1


def test_a_target_that_is_there_briefly_is_enough():
    iq = toys.noise()
    iq[:1024] = toys.noise(target=2)[:1024]
    capture = Capture.from_array(iq, toys.RADAR, [Span("target", 2, 0, 1024)])
    assert column(edgerad.train("dml-eocsvm", [capture]), capture, "detected")[:8, 2].all()


def test_unlabelled_data_names_the_way_out():
    with pytest.raises(InputError, match=r"labelled as a target.*--classifier ocsvm"):
        edgerad.train("dml-eocsvm", [toys.capture()])


def test_an_unknown_feature_is_named():
    with pytest.raises(UsageError, match="no feature named RCS"):
        edgerad.train("dml-eocsvm", [toys.capture(target=2)], settings={"classifier.groups": [["RCS"]]})


@pytest.mark.parametrize("amplitude", [15, 300, 20_000])
def test_a_target_of_any_strength_can_be_trained_on(amplitude):
    iq, phase = toys.noise(cells=8).astype(np.float32), 0.3 * np.arange(4096)
    iq[:, 2] += amplitude * np.c_[np.cos(phase), np.sin(phase)]
    capture = Capture.from_array(iq, toys.RADAR, [Span("target", 2, 0, 4096)])
    model = edgerad.train("dml-eocsvm", [capture], classifier="mdml")
    assert column(model, capture, "detected")[:, 2].all()


def test_offsets_that_differ_by_cell_raise_no_more_alarms():
    plain = replace(CONDITIONS["moderate"], cells=16)
    model = edgerad.train("dml-eocsvm", [sea_capture(replace(plain, targets=(Target(6, 5),)), 30)])
    offset = replace(plain, targets=(Target(6, 5),), receiver=Receiver(cell_offset_counts=30))
    cells = np.array([record["cell"] for record in edgerad.infer(model, sea_capture(offset, 40, 1))])
    assert np.sum(cells != 6) < 0.02 * 15 * 312
    assert np.sum(cells == 6) > 0.4 * 312
