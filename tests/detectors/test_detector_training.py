import numpy as np
import pytest

import edgerad
from edgerad import OnnxScorer
from edgerad_scenes.boxes import overlap
from harbours import corners, found_once, labelled

torch = pytest.importorskip("torch")

from edgerad_scenes.offline import crops, export, looks, network, training  # noqa: E402

SCENES = [labelled(seed) for seed in range(4)]


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "BATCH", 2)
    monkeypatch.setattr(looks, "TEXTURE_SIDE", 320)
    monkeypatch.setattr("edgerad_scenes.offline.fitting.RANGE_CROPS", 6)

    def run(steps, cache="cache", scenes=SCENES):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / cache))
        return edgerad.train("ships", scenes, tmp_path / "model.onnx", settings={"classifier.steps": steps})

    return run


def test_it_learns_two_classes(train, monkeypatch):
    monkeypatch.setattr(training, "WARM_STEPS", 10)
    unseen = labelled(9)
    records = list(edgerad.infer(train(200), unseen.scene))
    assert found_once(records, unseen.boxes)
    overlaps = overlap(unseen.boxes[:, None], corners(records))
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

    source = crops.Source(crops.Labelled(pixels, extent(pixels)[None].astype(float), np.zeros(1, int)))
    random, overlaps = np.random.default_rng(0), []
    for zoom in np.geomspace(0.4, 2, 60):
        cut, classes, boxes = crops._cut(source, np.array([256, 200]), zoom, random)
        if 0 in classes:
            overlaps.append(overlap(boxes[0], extent(cut > 0.5)))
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
