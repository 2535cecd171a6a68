"""`train` says how a model did, and saves none that is no better than chance."""

import warnings
from dataclasses import dataclass

import numpy as np
import onnx
import pytest
from PIL import Image
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import edgerad
import toys
from edgerad.images.chips.skill import recognition_skill
from edgerad.offline import check_plugin, graph_of


def wrap(cli, folder, recipe, data, model, *words):
    onnx.save(model, folder / "mine.onnx")
    graph = "--classifier", "onnx", "--set", f"classifier.path={folder / 'mine.onnx'}"
    result = cli("train", recipe, data, *graph, *words, "-o", folder / "m.onnx")
    assert (folder / "m.onnx").exists() == (result.status == 0)
    return result


def linear(weights):
    return graph_of(lambda graph, rows: graph("MatMul", rows, np.array(weights, float)), len(weights))


@pytest.mark.parametrize(("target", "said"), [(2, "Pd 1.00 in 30 target windows"), (None, "Pd is not known")])
@pytest.mark.parametrize("sign", [1, 0, -1])
def test_a_sea_score_must_rise_for_a_target_labelled_or_not(cli, toy_recipe, tmp_path, target, said, sign):
    capture = edgerad.write_capture(toys.capture(3840, target=target), tmp_path / "pier")
    result = wrap(cli, tmp_path, toy_recipe, capture, linear([[sign], [0]]))
    assert (said if sign > 0 else "no better than chance") in result.err
    assert result.status == (sign <= 0)


@pytest.fixture
def chips(tmp_path):
    """8-bit chips, in which each class lights its own row of the middle 4 x 4 pixels."""
    rng = np.random.default_rng(0)
    for number in range(60):
        pixels, row = rng.integers(20, 60, (16, 16), np.uint8), max(0, number % 6 - 3)
        pixels[6 + row, 6:10] += 150
        (tmp_path / f"chips/{row}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / f"chips/{row}/{number}.png")
    return tmp_path / "chips"


ROW_SUMS = np.kron(np.eye(4, 3), np.ones((4, 1)))
SMALL = "--set", "extractor.side=4"


def test_an_image_network_is_wrapped_on_plain_pixels(cli, chips, tmp_path):
    result = wrap(cli, tmp_path, "pixels", chips, linear(ROW_SUMS), *SMALL)
    assert "on held-out data: 100.0% of 60 chips right" in result.err
    records = cli("infer", tmp_path / "m.onnx", chips / "2", "--format", "jsonl").records
    assert {record["best"] for record in records} == {"2"}


@pytest.mark.parametrize("weights", [np.roll(ROW_SUMS, 1, 1), np.ones((16, 1)) * [1, 0, 0]])
def test_classes_out_of_order_or_always_the_commonest_are_not_saved(cli, chips, tmp_path, weights):
    assert "no better than chance" in wrap(cli, tmp_path, "pixels", chips, linear(weights), *SMALL).err


def test_a_wrapped_graph_that_beats_chance_by_accident_is_not_saved():
    truth = np.arange(200) % 10
    features = np.eye(10)[truth] + np.random.default_rng(0).normal(0, 0.1, (200, 10))
    data = edgerad.TrainingSet("sar", [*"abcdefghij"], 0, (), examples=[edgerad.Examples(features, truth)])
    three_right = [edgerad.Examples(features[:, [0, 1, 2, 4, 5, 6, 7, 8, 9, 3]], truth)]
    assert "far worse than naming the nearest" in recognition_skill(three_right, data, learns=False).problem
    assert not recognition_skill(three_right, data, learns=True).problem


def test_a_target_that_shows_only_now_and_then_is_no_reason_to_refuse(toy_recipe):
    iq = toys.noise(12_800, target=2)
    hidden = np.arange(len(iq)) // 128 % 4 > 0
    iq[hidden, 2] = 100 + 0.7 * (toys.noise(12_800, seed=1)[hidden, 2] - 100)  # in a wave's shadow
    capture = edgerad.Capture.from_array(iq, toys.RADAR, [edgerad.Span("target", 2, 0, len(iq))])
    model = edgerad.train(toy_recipe, [capture])
    assert [record["cell"] for record in edgerad.infer(model, capture)].count(2) == 25


@pytest.fixture
def plugin():
    """Register a classifier whose `fit` is the given function of rows and their classes."""

    def register(fit):
        @dataclass(kw_only=True)
        class Theirs(edgerad.Classifier):
            name, tasks = "theirs", ("sea", "sar")

            def fit(self, data):
                with warnings.catch_warnings(action="ignore"):
                    return fit(*data.rows())

        class Plugin:
            @edgerad.hookimpl
            def register_classifiers(self):
                return [Theirs]

        edgerad.plugins().register(Plugin(), "theirs")

    return register


def plain_export(rows, truth):
    fitted = LogisticRegression().fit(rows, truth)
    return edgerad.Fitted(to_onnx(fitted, rows[:1]), fitted.predict_proba)


def export_of_doubles(rows, truth):
    fitted = LogisticRegression().fit(rows.astype(float), truth)
    model = to_onnx(fitted, rows[:1].astype(float), options={"zipmap": False})
    return edgerad.Fitted(model, lambda rows: fitted.predict_proba(rows)[:, 1])


def svm_export(rows, truth):
    fitted = SVC().fit(rows, truth)
    return edgerad.Fitted(to_onnx(fitted, rows[:1]), fitted.decision_function)


def probabilities_alone(rows, truth):
    fitted = LogisticRegression().fit(rows, truth)
    model = to_onnx(fitted, rows[:1], options={"zipmap": False})
    del model.graph.output[0]
    return edgerad.Fitted(model, fitted.predict_proba)


@pytest.mark.parametrize("fit", [plain_export, export_of_doubles, svm_export, probabilities_alone])
def test_a_plugin_may_return_an_export_as_it_is(plugin, fit):
    plugin(fit)
    check_plugin("dml-eocsvm", [toys.capture(cells=12, target=2)], classifier="theirs")
    model = edgerad.train("dml-eocsvm", [toys.capture(cells=12, target=2)], classifier="theirs")
    cells = [record["cell"] for record in edgerad.infer(model, toys.capture(cells=12, target=7, seed=1))]
    assert cells.count(7) == 32 and len(cells) < 50


def test_a_plain_export_names_chips_too(plugin, chips):
    plugin(plain_export)
    model = edgerad.train("pixels", [chips], classifier="theirs", settings={"extractor.side": 4})
    assert {record["best"] for record in edgerad.infer(model, chips / "1")} == {"1"}


def test_a_plugin_that_finds_nothing_fails_its_check(plugin, toy_recipe):
    plugin(lambda rows, truth: edgerad.Fitted(linear([[-1], [0]]), lambda rows: -rows[:, 0]))
    with pytest.raises(AssertionError, match="skill: "):
        check_plugin(toy_recipe, classifier="theirs")
