"""VOC, COCO and YOLO labels, and what `eval` and `compare` make of them."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import edgerad
from edgerad.images.scene_files.finding import find_scenes, open_labelled
from edgerad.images.scenes.matching import matches, precision_curve
from edgerad.offline import evaluate
from edgerad_sim.scenes import ship_scene

BOXES, LABELS = [[10, 20, 50, 40], [60, 10, 70, 70]], ("cargo ship", "tug")
CORNERS = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
VOC = "".join(
    f"<object><name>{label}</name><bndbox>{CORNERS.format(*box)}</bndbox></object>"
    for label, box in zip(LABELS, BOXES, strict=True)
)
YOLO = "1 0.3 0.375 0.4 0.25\r\n0 0.6 0.125 0.7 0.125 0.7 0.875 0.6 0.875\r\n"


def coco_of(names, boxes, classes):
    """Each box is its image's index, its class's, whether it is a crowd, and its corners."""
    notes = [
        {"id": n + 1, "image_id": image, "category_id": kind, "iscrowd": crowd}
        | {"bbox": [left, top, right - left, bottom - top], "area": (right - left) * (bottom - top)}
        for n, (image, kind, crowd, (left, top, right, bottom)) in enumerate(boxes)
    ]
    return {
        "info": {},
        "images": [{"id": n, "file_name": name} for n, name in enumerate(names)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(classes)],
        "annotations": notes,
    }


def by_pycocotools(truth, found):
    (reference := COCO()).dataset = truth
    reference.createIndex()
    judge = COCOeval(reference, reference.loadRes(found), "bbox")
    for step in judge.evaluate, judge.accumulate, judge.summarize:
        step()
    return judge


LAYOUTS = {
    "voc": {
        "ImageSets/Main/train.txt": "\ufeffa.1\r\n",
        "JPEGImages/a.1.jpg": None,
        "Annotations/a.1.xml": f"<annotation>{VOC}</annotation>",
    },
    **{
        f"ls-ssdd in {folder}": {
            "ImageSets/Main/test.txt": "11_1_1\n",
            "JPEGImages/11.jpg": "",
            f"{folder}/11_1_1.jpg": None,
            "Annotations_sub/11_1_1.xml": f"<annotation>{VOC}</annotation>",
        }
        for folder in ("JPEGImages_sub", "JPEGImages_sub_test", "JPEGImages_sub/JPEGImages_sub_test")
    },
    "coco": {
        "annotations/instances_val.json": json.dumps(
            coco_of(["a.png"], [(0, 0, 0, BOXES[0]), (0, 1, 0, BOXES[1]), (0, 1, 1, [0, 0, 9, 9])], LABELS)
        ),
        "val/a.png": None,
    },
    "yolo": {"": "", "images/a.png": None, "labels/a.txt": YOLO, "classes.txt": "tug\ncargo ship\n"},
    "yolo-parts": {
        "images/val": "",
        "images/val/a.png": None,
        "labels/val/a.txt": YOLO,
        "data.yaml": "names:\n  0: tug\n  1: cargo ship\n",
    },
    "yolo-list": {
        "val.txt": "./a.png\n",
        "a.png": None,
        "a.txt": YOLO,
        "data.yml": "names: [tug, 'cargo ship']",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_gives_the_same_boxes(layout, tmp_path):
    for name, text in layout.items():
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            Image.new("L", (100, 80), 9).save(path)
        elif text:
            path.write_text(text, "utf-8")
    (scene,) = map(open_labelled, find_scenes(tmp_path / next(iter(layout))))
    np.testing.assert_allclose(scene.boxes, BOXES)
    assert scene.labels == LABELS


def test_a_missing_or_bad_label_file_is_named_and_the_rest_are_done(cli, coast, tmp_path):
    folder = shutil.copytree(coast, tmp_path / "coast")
    (folder / "labels" / "0000.txt").unlink()
    (folder / "labels" / "0001.txt").write_text("0 120 80 30 12\n")
    result = cli("eval", "cfar", folder, "--format", "jsonl")
    missing, bad = result.err.splitlines()
    assert f"{folder}/labels/0000.txt is missing" in missing and "0001.txt: line 1 is not" in bad
    assert (result.status, result.records[0]["scenes"], result.records[0]["targets"]) == (1, 1, 5)
    trained = cli("train", "cfar", folder, "-o", tmp_path / "own.onnx")
    assert trained.status == 1 and trained.err.splitlines()[:2] == [missing, bad]
    assert "was trained on this" in cli("eval", tmp_path / "own.onnx", coast).err


@pytest.mark.parametrize("seed", range(4))
def test_matching_equals_pycocotools_with_ties_and_crowds(seed):
    rng = np.random.default_rng(seed)

    def some(count):
        corners = rng.integers(0, 6, (count, 2)) * 2.0
        return np.c_[corners, corners + rng.integers(4, 7, (count, 2)) * 2]

    images = [
        (some(rng.integers(6)), some(n % 2), some(12), np.sort(rng.integers(9, size=12))[::-1] / 9)
        for n in range(8)
    ]
    truth = [
        (n, 0, crowd, box)
        for n, image in enumerate(images)
        for crowd in (0, 1)
        for box in image[crowd].tolist()
    ]
    found = [
        {"image_id": n, "category_id": 0, "bbox": [*box[:2], *box[2:] - box[:2]], "score": score}
        for n, (*_, boxes, scores) in enumerate(images)
        for box, score in zip(boxes, scores, strict=True)
    ]
    expected = by_pycocotools(coco_of("abcdefgh", truth, ["ship"]), found).eval["precision"][:, :, 0, 0, -1]
    taken = np.hstack([matches(boxes, targets, crowds) for targets, crowds, boxes, _ in images])
    scores, count = np.concatenate([image[3] for image in images]), sum(len(image[0]) for image in images)
    np.testing.assert_allclose([precision_curve(scores, row, count) for row in taken], expected)


def test_eval_equals_pycocotools_on_what_infer_prints(cli, tmp_path):
    names, truth, rng = [f"{n}.npy" for n in range(3)], [], np.random.default_rng(0)
    for number, name in enumerate(names):
        np.save(tmp_path / name, (scene := ship_scene(number, 384, 8)).pixels)
        boxes = [np.add(target.box, rng.uniform(-2, 2, 4)).tolist() for target in scene.targets[1:]]
        truth += [(number, 0, 0, box) for box in [*boxes, [1, 1, 30, 20]]]
    (labels := tmp_path / "truth.json").write_text(json.dumps(coco := coco_of(names, truth, ["Ship"])))
    found = [
        {"image_id": int(r["input"][-5]), "category_id": 0, "score": r["score"]}
        | {"bbox": [r["left"], r["top"], r["right"] - r["left"], r["bottom"] - r["top"]]}
        for r in edgerad.infer("ships", labels, everything=True)
    ]
    measures = evaluate(edgerad.load_model("ships"), [labels]).measures
    (row,) = measures["detection"].rows
    assert [row["ap"], row["ap50"], row["ap75"]] == pytest.approx(by_pycocotools(coco, found).stats[:3])
    hits = row["targets"] - row["misses"]
    assert 0.3 < row["ap50"] < 0.9 and hits + row["false_alarms"] == len([*edgerad.infer("ships", labels)])
    assert row["recall"].value == hits / 24 and row["precision"].value == hits / (hits + row["false_alarms"])
    assert [miss["right"] for miss in measures["misses"].rows].count(30) >= 3
    assert cli("eval", "ships", labels, "--report", tmp_path / "r.html").status == 0
    page = (tmp_path / "r.html").read_text()
    assert all(
        title in page for title in ("Precision against recall", "Misses: ships", "False alarms: ships")
    )


def test_compare_trains_on_some_scenes_and_tests_on_others(cli, coast):
    result = cli("compare", coast, "-r", "cfar", "--model", "ships", "--format", "jsonl")
    rows = {row["model"].split()[0]: row for row in result.records if "ap50" in row}
    assert result.status == 0 and rows.keys() == {"cfar", "ships"} and rows["ships"]["ap50"] > 0.7
    assert "all its images are also tested on" in cli("compare", coast, "-r", "cfar", "--test", coast).err
