from dataclasses import replace

import numpy as np
import pytest

import edgerad
import toys
from edgerad import Capture, Chip, InputError, Radar, Span
from edgerad.core.offline.task import offline_half
from edgerad.core.offline.training import gather
from edgerad.images.chips.dataset import labelled_chips
from edgerad.offline import check_plugin, evaluate, load_recipe, make_splits


def test_folds_share_no_pulse_and_hold_out_each_once(toy_recipe):
    held = []
    recipe = load_recipe(toy_recipe)
    for fit, unseen in offline_half("sea").folds(recipe, gather(recipe, [toys.capture(6000)])):
        fitted = {pulse for c in fit.captures for pulse in range(c.first_pulse, c.stop_pulse)}
        own = [pulse for c in unseen.captures for pulse in range(c.first_pulse, c.stop_pulse)]
        assert fitted == set(range(6000)) - set(own)
        held += own
    assert held == list(range(6000))


def test_truth_follows_the_labels(toy_recipe):
    spans = [Span("target", 1, 100, 220), Span("affected", 2, 0, 129)]
    (sequence,) = gather(load_recipe(toy_recipe), [replace(toys.capture(), spans=spans)]).sequences
    assert sequence.truth[:4, :3].T.tolist() == [[0, 0, 0, 0], [-1, 1, 1, 0], [-1, -1, 0, 0]]


def test_a_target_labelled_in_one_fold_is_enough():
    capture = replace(toys.capture(24_000, 12), spans=[Span("target", 3, 0, 7000)])
    assert edgerad.train("dml-eocsvm", [capture], classifier="mdml").header["calibration"]


@pytest.mark.parametrize(
    ("captures", "cause"),
    [
        ([toys.capture(500)], "too few to train on"),
        ([toys.capture(), Capture.from_array(toys.noise(), Radar(500))], "PRF is 500 Hz"),
        ([Capture.from_array(0 * toys.noise(), toys.RADAR)], "faulty or blank"),
        ([Capture.from_array(np.broadcast_to(np.complex64(1), (2**30, 6)), toys.RADAR)], "past the limit"),
    ],
)
def test_unfit_data_is_refused(toy_recipe, captures, cause):
    with pytest.raises(InputError, match=f"^array: .*{cause}"):
        edgerad.train(toy_recipe, captures)


def test_a_class_with_one_chip_is_refused():
    chips = [(Chip(np.ones((64, 64))), label) for label in "aaab"]
    with pytest.raises(InputError, match="the class 'b' has too few chips"):
        edgerad.train("svm-ksrc", chips)


def test_a_failed_training_leaves_the_old_model(cli, toy_recipe, toy_model, tmp_path):
    path, before = edgerad.write_capture(toys.capture(), tmp_path / "c"), toy_model.read_bytes()
    result = cli("train", toy_recipe, path, "-o", toy_model, "--set", "classifier.error=1.0")
    assert result.status == 1 and "disagrees with its estimator" in result.err
    assert toy_model.read_bytes() == before


@pytest.mark.parametrize("name", ["c.sigmf-meta", "c.sigmf-data", "toy.toml", "other.npy"])
def test_training_does_not_overwrite_data(cli, toy_recipe, tmp_path, name):
    path = edgerad.write_capture(toys.capture(), tmp_path / "c")
    np.save(tmp_path / "other.npy", toys.noise())
    before = (tmp_path / name).read_bytes()
    assert cli("train", toy_recipe, path, "-o", tmp_path / name).status == 1
    assert (tmp_path / name).read_bytes() == before


def test_wrapping_does_not_overwrite_the_outside_graph(cli, toy_recipe, toy_model, tmp_path):
    path = edgerad.write_capture(toys.capture(), tmp_path / "c")
    wrap = "--classifier", "onnx", "--set", f"classifier.path={toy_model}"
    assert "would overwrite an input" in cli("train", toy_recipe, path, *wrap, "-o", toy_model).err


def test_a_repeated_chip_counts_once_and_may_not_have_two_labels():
    pixels = np.random.default_rng(0).integers(0, 256, (3, 8, 8), np.uint8)
    chips = [(Chip(image), "T72") for image in [*pixels, 0 * pixels[0], 0 * pixels[0]]]
    assert len(labelled_chips([*chips, (Chip(pixels[1].astype(np.float32)), "t-72")])) == 5
    with pytest.raises(InputError, match=r"^chip 5: .*'D7'.*'T72' in chip 1"):
        labelled_chips([*chips, (Chip(pixels[1]), "D7")])


@pytest.mark.parametrize(
    ("settings", "hop"), [({"window": 64}, 64), ({"window": 512}, 128), ({"window": 64, "hop": 100}, 100)]
)
def test_a_shorter_window_skips_pulses_only_if_asked(settings, hop):
    assert load_recipe("dml-eocsvm", settings=settings).framing.hop == hop


def looks_ahead(self, features):
    return features - features.mean(0)


def counts_calls(self, features):
    self.state["calls"] = self.state.get("calls", 0) + np.float32(1)
    return features + self.state["calls"]


def hides_memory(self, features):
    self.seen = getattr(self, "seen", 0) + len(features)
    return features + np.arange(self.seen - len(features), self.seen, dtype=np.float32)[:, None, None]


@pytest.mark.parametrize(
    ("flaw", "contract"),
    [
        (lambda self, features: features.astype(float), "shapes"),
        (lambda self, features: features[..., 0], "shapes"),
        (looks_ahead, "causality"),
        (counts_calls, "block cutting"),
        (hides_memory, "state"),
    ],
)
def test_check_plugin_names_the_broken_contract(toy_recipe, monkeypatch, flaw, contract):
    check_plugin(toy_recipe)
    sound = toys.Power.extract
    monkeypatch.setattr(toys.Power, "extract", lambda self, frames: flaw(self, sound(self, frames)))
    with pytest.raises(AssertionError, match=f"^{contract}"):
        check_plugin(toy_recipe)


def test_check_plugin_names_an_extractor_that_writes_to_its_frames(toy_recipe, monkeypatch):
    def doubling(self, frames, sound=toys.Power.extract):
        frames.samples[:] *= 2
        return sound(self, frames)

    monkeypatch.setattr(toys.Power, "extract", doubling)
    with pytest.raises(AssertionError, match=r"^frames"):
        check_plugin(toy_recipe)


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        (lambda features: features[..., 0], r"toy gives float32 of shape .* must return float32 of shape"),
        (lambda features: features.swapaxes(0, 1), "must return float32 of shape"),
        (lambda features: features * 1j, "toy gives complex64"),
        (lambda features: None, "toy gives object"),
        (lambda features: features * np.nan, "toy gives features that are not finite"),
    ],
)
def test_training_names_an_extractors_mistake(toy_recipe, monkeypatch, flaw, cause):
    sound = toys.Power.extract
    monkeypatch.setattr(toys.Power, "extract", lambda self, frames: flaw(sound(self, frames)))
    with pytest.raises(edgerad.EdgeradError, match=cause):
        edgerad.train(toy_recipe, [toys.capture(target=2)])


def test_a_stage_with_options_is_told_to_be_a_dataclass():
    class Forgetful(toys.Power):
        gain: float = edgerad.option(1.0, "A gain")

    with pytest.raises(edgerad.UsageError, match=r"Forgetful has options; put @dataclass"):
        Forgetful.from_options({})


def test_a_lone_path_is_one_input(toy_recipe, tmp_path):
    edgerad.write_capture(toys.capture(target=2), path := tmp_path / "pier.sigmf-meta")
    model = edgerad.train(toy_recipe, str(path))
    assert model.id == edgerad.train(toy_recipe, [path]).id
    assert not evaluate(model, str(path), noise=False).errors
    assert len(make_splits("sea", str(path))) == 1
