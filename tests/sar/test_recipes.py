import numpy as np
import onnx
import pytest
from PIL import Image
from scipy.ndimage import zoom

import edgerad
import saved
from edgerad import Chip
from edgerad.offline import check_plugin
from edgerad_sim.sar import Sensor, sar_chips


def accuracy(model, pairs):
    chips, labels = zip(*pairs, strict=True)
    return np.mean(np.array([record["best"] for record in edgerad.infer(model, *chips)]) == labels)


def test_unseen_chips_are_recognised(model_path, unseen):
    assert accuracy(model_path, unseen) >= 0.9


@pytest.mark.parametrize("recipe", ["pca-svm", "kpca-src", "pca-ksrc"])
def test_the_papers_comparisons_recognise_them_too(recipe, training, unseen, quick):
    assert accuracy(edgerad.train(recipe, training, settings=quick(recipe)), unseen) >= 0.85


def test_steeper_copies_help_the_papers_method_at_a_steep_look(training, quick):
    looks = sar_chips(30, 4, Sensor(depression_deg=45), sorted({label for _, label in training}))
    without, with_copies = (
        accuracy(
            edgerad.train(
                "svm-ksrc", training, settings=quick("svm-ksrc") | {"classifier.steeper_deg": angle}
            ),
            [(Chip(look.chip.pixels), look.label) for look in looks],
        )
        for angle in (0, 45)
    )
    assert with_copies > without + 0.1


def test_the_model_is_one_graph_of_standard_operators(model_path):
    proto = onnx.load(model_path)
    onnx.checker.check_model(proto, full_check=True)
    assert {node.domain for node in proto.graph.node} == {""}


@pytest.mark.parametrize("name", ["svm-ksrc", "sar"])
def test_blanks_bare_ground_and_a_lone_reflector_are_unknown(name, training, quick):
    model = "sar-demo" if name == "sar" else edgerad.train(name, training, settings=quick(name))
    reflector = np.random.default_rng(0).rayleigh(size=(54, 54))
    reflector[26:29, 26:29] = 60
    chips = [Chip(np.zeros((128, 128))), Chip(np.full((64, 64), 9, np.uint8)), Chip(reflector)]
    records = list(edgerad.infer(model, *chips, *(look.chip for look in sar_chips(12, 3, labels=["ground"]))))
    assert [record["label"] for record in records] == [None] * 15
    assert all(record["best"] for record in records)


def test_a_phoenix_file_and_its_jpeg_twin_get_the_same_class(model_path, training, cli, tmp_path):
    paths = []
    for index, (chip, _) in enumerate(training[::10]):
        paths += [saved.phoenix(tmp_path / f"HB{index}.000", chip.pixels), tmp_path / f"twin{index}.jpeg"]
        Image.fromarray((255 * chip.pixels / chip.pixels.max()).astype(np.uint8)).save(paths[-1], quality=75)
    best = [record["best"] for record in cli("infer", model_path, *paths, "--format", "jsonl").records]
    assert best[::2] == best[1::2]
    assert len(set(best)) == 3


def test_the_command_lists_the_closest_classes(unseen, cli, tmp_path):
    np.save(tmp_path / "chip.npy", unseen[0][0].pixels)
    words = "infer", "sar-demo", tmp_path / "chip.npy", "--set", "decision.closest=2"
    (record,) = cli(*words, "--format", "jsonl").records
    first, second = record["closest"]
    assert first["label"] == record["label"] == unseen[0][1]
    assert second["label"] in cli(*words).out


@pytest.mark.parametrize("depression_deg", [15, 40])
def test_the_bundled_model_knows_the_simulated_vehicles(depression_deg):
    looks = sar_chips(10, 500, Sensor(depression_deg=depression_deg))
    records = edgerad.infer("sar-demo", *(look.chip for look in looks))
    assert np.mean([record["label"] == look.label for record, look in zip(records, looks, strict=True)]) > 0.9


def test_the_bundled_model_refuses_strangers():
    records = edgerad.infer("sar-demo", *(look.chip for look in sar_chips(20, 500, labels=["hut", "ground"])))
    assert np.mean([record["label"] is None for record in records]) >= 0.75


@pytest.mark.parametrize("recipe", ["svm-ksrc", "sar"])
def test_the_contracts_hold_with_two_classes_of_three_chips(recipe, tmp_path):
    path = tmp_path / "small.toml"
    classifier = '{name = "vehicle-ensemble", effort = 0.01, channels = 2}' if recipe == "sar" else None
    path.write_text(
        'task = "sar"\nextractor = {name = "vehicle-image", samples = 9, step_px = 6}\n'
        f'decision.name = "open-set"\nclassifier = {classifier}'
    )
    few = [(look.chip, look.label) for look in sar_chips(3, 1, labels=["hut", "simulated-truck"])]
    check_plugin(path if classifier else recipe, few)


@pytest.mark.parametrize("recipe", ["svm-ksrc", "kpca-src"])
@pytest.mark.parametrize("spread", [0, 1e-3])
def test_chips_that_nearly_repeat_each_other_can_be_trained_on(recipe, spread, training):
    rng, few = np.random.default_rng(0), training[:18]
    twins = [(Chip(chip.pixels * rng.normal(2, spread, chip.pixels.shape)), label) for chip, label in few]
    assert accuracy(edgerad.train(recipe, few + twins), few) == 1


def test_a_class_of_blank_chips_is_refused_by_name(training):
    with pytest.raises(edgerad.InputError, match="class 'nothing' show anything above the ground"):
        edgerad.train("svm-ksrc", training + [(Chip(np.zeros((96, 96))), "nothing")] * 3)


def test_the_bundled_model_says_that_it_is_simulated_and_sar_tells_how_to_train(cli, tmp_path, monkeypatch):
    assert all(name.startswith("simulated-") for name in edgerad.load_model("sar-demo").classes)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sar").mkdir()  # a likely name for the folder of chips
    result = cli("infer", "sar", "sar")
    assert result.status == 1
    assert "edgerad train sar DATA -o MODEL" in result.err and "sar-demo" in result.err


def test_decoys_make_the_papers_method_name_fewer_shrunken_chips(training, unseen, quick):
    def named(decoys):
        model = edgerad.train(
            "svm-ksrc", training, settings=quick("svm-ksrc") | {"classifier.decoys": decoys}
        )
        records = edgerad.infer(model, *(Chip(zoom(chip.pixels, 0.7, order=1)) for chip, _ in unseen))
        return np.mean([record["label"] is not None for record in records])

    assert named(3) < named(0) - 0.1
