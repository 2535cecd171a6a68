import numpy as np
import pytest

import edgerad
from edgerad.offline import check_plugin
from edgerad_models import FOLDER
from edgerad_sea.trackbefore.offline.graph import line_graph
from edgerad_sea.trackbefore.offline.network import TAPS, LineNetwork
from edgerad_sim.sea import Target

QUICK = {"classifier.examples": 6000}


def train(samples, scene, labelled=False, classifier=None, **settings):
    capture = edgerad.Capture.from_array(samples, scene.radar, scene.spans(len(samples)) if labelled else ())
    return edgerad.train(
        "sea", [capture], classifier=classifier, settings=({} if classifier else QUICK) | settings
    )


def rates(model, simulate, judge):
    samples, scene = simulate(40, Target(5, 4), seed=2)
    detected = judge(samples, scene.radar, model)["detected"]
    return detected[:, 5].mean(), np.delete(detected, 5, axis=1).mean()


@pytest.mark.parametrize("bins", [16, 128, 352])
def test_the_graph_equals_the_network_at_any_width(bins):
    rng = np.random.default_rng(0)
    network = LineNetwork(rng.normal(size=(len(TAPS), 3)), rng.normal(size=3), rng.normal(size=3), 0.5)
    spectra = rng.normal(size=(5, bins + 16 + bins // 4), scale=100).astype(np.float32)
    found = edgerad.OnnxScorer(line_graph(network).SerializeToString())(spectra)
    np.testing.assert_allclose(found, network(spectra), atol=1e-3)


@pytest.mark.parametrize(("window", "hop"), [(128, 128), (512, 128), (384, 384), (48, 48), (120, 200)])
def test_clutter_alone_is_enough_to_train_on(simulate, judge, window, hop):
    pd, pf = rates(train(*simulate(30), window=window, hop=hop), simulate, judge)
    assert pd > 0.85
    assert pf < 0.03


def test_targets_that_nobody_noticed_are_left_out_and_their_like_is_found(simulate, judge):
    model = train(*simulate(40, Target(1, 5), Target(4, 0), cells=8))
    assert model.header["training"]["notes"]["windows_left_out_near_targets"] >= 2 * 200
    pd, pf = rates(model, simulate, judge)
    assert pd > 0.85
    assert pf < 0.03


def test_labelled_targets_are_learned_from(simulate, judge):
    model = train(*simulate(30, Target(1, 0)), labelled=True)
    notes = model.header["training"]["notes"]
    assert notes["labelled_target_windows"] > 150
    assert rates(model, simulate, judge)[0] > 0.85


def test_a_capture_without_clutter_is_refused(simulate):
    with pytest.raises(edgerad.InputError, match="no window of clutter"):
        train(*simulate(10, *map(Target, range(4)), cells=4), labelled=True)


def test_a_classifier_of_one_score_can_stand_in(simulate, judge):
    model = train(*simulate(30, Target(1, 10), Target(9, 5)), labelled=True, classifier="logistic")
    samples, scene = simulate(20, Target(5, 10), seed=2)
    detected = judge(samples, scene.radar, model)["detected"]
    assert detected[:, 5].mean() > 0.8
    assert np.delete(detected, 5, axis=1).mean() < 0.05


def test_the_stages_keep_the_plugin_contracts(tmp_path):
    recipe = (
        (FOLDER / "recipes" / "sea.toml").read_text().replace("[classifier]", "[classifier]\nexamples = 1000")
    )
    (tmp_path / "quick.toml").write_text(recipe)
    check_plugin(tmp_path / "quick.toml")
