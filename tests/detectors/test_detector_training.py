import logging
from dataclasses import replace

import numpy as np
import onnx
import pytest

import edgerad
from edgerad import OnnxScorer, Scene, box_overlap
from edgerad_scenes.network import BoxNetwork
from harbours import anchorage, corners, found_once, labelled, picture

torch = pytest.importorskip("torch")

from edgerad_scenes.offline import crops, export, fitting, looks, network, recovery, training  # noqa: E402

SCENES = [labelled(seed) for seed in range(4)]


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "BATCH", 2)
    monkeypatch.setattr(looks, "TEXTURE_SIDE", 320)
    monkeypatch.setattr("edgerad_scenes.offline.fitting.RANGE_CROPS", 6)

    def run(steps, cache="cache", scenes=SCENES, **settings):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / cache))
        return edgerad.train(
            "ships", scenes, tmp_path / "model.onnx", settings={"classifier.steps": steps} | settings
        )

    return run


def test_it_learns_two_classes(train, monkeypatch):
    monkeypatch.setattr(training, "WARM_STEPS", 10)
    unseen = labelled(9)
    records = list(edgerad.infer(train(320), unseen.scene))
    assert found_once(records, unseen.boxes)
    overlaps = box_overlap(unseen.boxes[:, None], corners(records))
    assert overlaps.max(1).min() > 0.5
    assert tuple(records[n]["label"] for n in overlaps.argmax(1)) == unseen.labels


def test_a_stopped_run_goes_on_to_the_same_model(train, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_EVERY", 3)
    unbroken, step, steps = train(5, "elsewhere").content, training.Trainer.step, []

    def stopping_once(*arguments):
        steps.append(1)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(training.Trainer, "step", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        train(5)
    assert train(5).content == unbroken
    assert len(steps) == 5 + 2


def test_other_data_has_another_checkpoint_and_a_damaged_one_is_named(train, tmp_path):
    train(1)
    (checkpoint,) = tmp_path.rglob("*.pt")
    checkpoint.write_bytes(checkpoint.read_bytes()[:999])
    train(1, scenes=SCENES[1:])
    with pytest.raises(edgerad.InputError, match=f"{checkpoint.name}: this checkpoint is damaged"):
        train(1)


def test_training_needs_boxes(train):
    with pytest.raises(edgerad.InputError, match="no image to train on has a box"):
        train(1, scenes=[edgerad.LabelledScene(SCENES[0].scene, np.empty((0, 4)), ())])


def test_a_crops_boxes_follow_its_pixels():
    pixels = np.zeros((300, 400), np.uint8)
    rows, columns = np.ogrid[-99.5:200, -149.5:250]
    pixels[((rows + columns) / 60) ** 2 + ((rows - columns) / 25) ** 2 < 1] = 255

    def extent(bright):
        return np.r_[np.argwhere(bright).min(0)[::-1], np.argwhere(bright).max(0)[::-1] + 1]

    source = crops.Source(pixels, extent(pixels)[None].astype(float), np.zeros(1, int))
    random, overlaps = np.random.default_rng(0), []
    for zoom in np.geomspace(0.4, 2, 60):
        cut, classes, boxes = crops._cut(source, np.array([256, 200]), zoom, random)
        if 0 in classes:
            overlaps.append(box_overlap(boxes[0], extent(cut > 0.5)))
    assert len(overlaps) > 30
    assert np.median(overlaps) > 0.94
    assert min(overlaps) > 0.75


def test_the_integer_graph_follows_the_network():
    torch.manual_seed(0)
    pictures = np.stack([scene.tile().pixels[None] / np.float32(255) for scene in SCENES])
    net = network.Network(classes=3)
    with torch.no_grad():
        for module in net.modules():
            module.momentum = 1.0  # so that one pass sets the normalisations
        net(torch.tensor(pictures))
        expected = net.eval()(torch.tensor(pictures[:1]))[0].permute(1, 2, 0).reshape(-1, 7).numpy()
    found = OnnxScorer(export.integer_graph(net, pictures).SerializeToString())(pictures[:1]).reshape(-1, 7)
    assert ((found - expected).std(0) < 0.25 * expected.std(0)).all()


def test_an_image_that_was_fitted_does_not_choose_the_threshold(train):
    scenes = [labelled(seed) for seed in range(35)]
    model = train(1, scenes=[*scenes, scenes[0]])
    assert model.header["calibration"]["held_out_targets"] == len(scenes[11].boxes) + len(scenes[23].boxes)


def test_a_recovered_network_gives_what_its_graph_gives():
    model = edgerad.load_model("ships")
    pictures = np.stack([scene.tile().pixels[None] / np.float32(255) for scene in SCENES])
    graph = onnx.load_model_from_string(model.content).graph
    net = recovery.recovered_network(graph, ["ship"], ["rig", "ship"], pictures)
    expected = model.graph(pictures[:1]).reshape(-1, 5)[:, [0, 1, 2, 3, 4, 4]]
    with torch.no_grad():  # as in training, where the normalisations use the batch
        found = net(torch.tensor(pictures))[0].permute(1, 2, 0).reshape(-1, 6).numpy()
    assert (abs(found - expected).mean(0) < 0.15 * expected.std(0)).all()


def test_fine_tuning_keeps_what_was_known_under_another_name_and_gives_both_scores(train, caplog):
    *scenes, unseen = (replace(scene, labels=("vessel",) * 12) for scene in map(labelled, range(6)))
    with caplog.at_level(logging.INFO, "edgerad"):
        model = train(3, scenes=scenes, start="ships")
    records = list(edgerad.infer(model, Scene.from_pixels(picture(anchorage(seed=5)[0]))))
    assert found_once(records, unseen.boxes) and {record["label"] for record in records} == {"vessel"}
    assert model.header["training"]["from"] == edgerad.load_model("ships").id
    old, new = (message for message in caplog.messages if "AP50 is" in message)
    assert old.startswith("ships@") and new.startswith("on held-out data")


@pytest.mark.parametrize(
    ("recipe", "start", "message"),
    [
        ("cfar", "ships", "the classifier cfar cannot start from a model"),
        ("ships", "cfar", "has the classifier cfar"),
    ],
)
def test_what_cannot_be_fine_tuned_is_refused_by_name(recipe, start, message, cli, tmp_path):
    done = cli("train", recipe, "--from", start, "-o", tmp_path / "model.onnx")
    assert done.status == 2 and message in done.err


@pytest.mark.parametrize(
    ("label", "spacing_m", "wanted_m"),
    [("ship", None, 3), ("lorry", None, 0), ("ship", 10, 3), ("lorry", 0.2, 0.8)],
)
def test_a_model_averages_pixels_only_as_far_as_its_targets_allow(label, spacing_m, wanted_m):
    scene = replace(SCENES[0].scene, spacing_m=spacing_m and (spacing_m, spacing_m))
    scenes = [edgerad.LabelledScene(scene, np.array([[10.0, 10, 34, 18]]), (label,))]
    data = edgerad.SceneSet("scene", [label], 0, (), features_of=None, scenes=scenes)
    assert BoxNetwork().spacing_for(data) == wanted_m


def test_a_model_of_dark_targets_skips_no_sea(train):
    pixels = np.random.default_rng(0).integers(90, 110, (256, 320), np.uint8)
    pixels[100:130, 100:140] //= 9
    slick = edgerad.LabelledScene(Scene.from_pixels(pixels), np.array([[100.0, 100, 140, 130]]), ("slick",))
    assert not train(1, scenes=[slick]).expects["skip_empty"]


def test_blending_moves_the_weights_a_share_of_the_way_back():
    trained, first = network.Network(1).eval(), network.Network(1)
    expected = 0.75 * trained.head.weight.detach() + 0.25 * first.head.weight.detach()
    fitting._blend(trained, first, 0.25, SCENES[0].tile().pixels[None, None] / np.float32(255))
    assert torch.allclose(trained.head.weight, expected, atol=1e-7)
    assert trained.stem.normalisation.running_mean.any() and not trained.training
