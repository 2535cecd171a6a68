"""Many chips in one file, and a choice among a file's images."""

from functools import partial

import h5py
import numpy as np
import pytest
from scipy.io import savemat

import saved
from edgerad import InputError, ReadOptions, find_chips, open_chip

CHIPS = np.random.default_rng(0).rayleigh(30, (6, 40, 40)).astype(np.float32)
CHIPS[:, 8:17, 16:24] /= 5  # the shadow
NUMBERS = np.arange(6) % 2
NAMES = np.array(["tank", "truck"])


def hdf5(path):
    with h5py.File(path, "w") as file:
        file["set/images"], file["set/labels"] = CHIPS, NAMES[NUMBERS].tolist()


STACKS = {
    "numbers.npz": lambda path: np.savez(path, x=CHIPS, y=NUMBERS, classes=NAMES, target_angle=np.arange(6)),
    "channels.npz": lambda path: np.savez_compressed(path, images=CHIPS[:, None], labels=NAMES[NUMBERS]),
    "colour.npz": lambda path: np.savez(path, X=np.stack([CHIPS] * 3, -1), Y=NAMES[NUMBERS].astype("S")),
    "one-hot.npz": lambda path: np.savez(path, x=CHIPS * 1j, y=np.eye(2)[NUMBERS], class_names=NAMES),
    "last.mat": lambda path: savemat(
        path, {"chips": CHIPS.transpose(1, 2, 0), "labels": NUMBERS + 1.0, "classNames": NAMES.astype(object)}
    ),
    "cells.mat": lambda path: savemat(path, {"chips": CHIPS, "labels": NAMES[NUMBERS].astype(object)}),
    "flat.mat": lambda path: savemat(path, {"data": CHIPS.reshape(6, -1), "label": NAMES[NUMBERS]}),
    "columns.mat": lambda path: savemat(path, {"data": CHIPS.T.reshape(-1, 6), "label": NAMES[NUMBERS]}),
    "set.h5": hdf5,
}


def loaded(path, options=None, labelled=True):
    entries = find_chips(path, labelled=labelled, options=options)
    return [open_chip(entry.path, options).pixels for entry in entries], [entry.label for entry in entries]


@pytest.mark.parametrize("name", STACKS)
def test_a_stack_with_labels_is_a_data_set(tmp_path, name):
    STACKS[name](tmp_path / name)
    for given in tmp_path / name, tmp_path:
        chips, labels = loaded(given)
        np.testing.assert_allclose(chips, CHIPS)
        assert labels == NAMES[NUMBERS].tolist()


@pytest.mark.parametrize("y", [np.arange(1024), np.linspace(0, 1, 1024)])
def test_an_image_with_its_coordinates_is_no_stack(tmp_path, y):
    np.savez(tmp_path / "a.npz", image=np.ones((1024, 1024), np.uint8), x=y, y=y)
    assert open_chip(tmp_path / "a.npz").pixels.shape == (1024, 1024)


def test_flattened_chips_keep_a_shadow_that_is_said_to_point_left(tmp_path):
    np.savez(tmp_path / "a.npz", x=CHIPS.transpose(0, 2, 1).reshape(6, -1), y=NUMBERS)
    np.testing.assert_allclose(loaded(tmp_path / "a.npz")[0], CHIPS)
    as_stated = loaded(tmp_path / "a.npz", ReadOptions(shadow="left"))[0]
    np.testing.assert_allclose(as_stated, CHIPS.transpose(0, 2, 1))


def test_numbers_are_classes_too(tmp_path):
    saved.mat73(tmp_path / "a.mat", {"data": CHIPS.transpose(1, 2, 0), "label": NUMBERS + 1.0})
    assert loaded(tmp_path / "a.mat")[1] == list("121212")


def test_a_stack_without_labels_takes_its_folders_class(tmp_path, refusal):
    for name in NAMES:
        (tmp_path / name).mkdir()
        np.save(tmp_path / name / "all.npy", CHIPS)
    assert loaded(tmp_path)[1] == NAMES.repeat(6).tolist()
    assert "lack labels" in refusal(tmp_path / "tank/all.npy", partial(find_chips, labelled=True))
    assert "no such chip" in refusal(tmp_path / "tank/all.npy/6", open_chip)


def test_training_and_test_stacks_stay_apart(tmp_path):
    np.savez(
        path := tmp_path / "a.npz", x_train=CHIPS, y_train=NUMBERS, x_test=CHIPS[::-1], y_test=1 - NUMBERS
    )
    with pytest.raises(InputError, match="x_train, x_test; choose one with --variable"):
        loaded(path)
    assert loaded(path, ReadOptions(variable="x_test"))[1] == list("101010")
    path.unlink()
    for name in "train.npz", "test.npz":
        STACKS["numbers.npz"](tmp_path / name)
    with pytest.raises(InputError, match="both a train and a test"):
        loaded(tmp_path)


def test_one_of_two_images_can_be_named(tmp_path, refusal):
    savemat(path := tmp_path / "a.mat", {"mag": CHIPS[0], "phase": CHIPS[1]})
    assert "mag, phase; choose one with --variable" in refusal(path, open_chip)
    np.testing.assert_array_equal(open_chip(path, ReadOptions(variable="mag")).pixels, CHIPS[0])


def test_the_commands_take_a_stack_and_its_variable(tmp_path, cli):
    chips = np.random.default_rng(0).rayleigh(30, (16, 64, 64))
    chips[::2, 28:36, 20:44] *= 5
    chips[1::2, 20:44, 28:36] *= 5
    np.savez(path := tmp_path / "a.npz", mag=chips, phase=0 * chips, labels=np.tile(NAMES, 8))
    model, flag = tmp_path / "a.onnx", ("--variable", "mag")
    assert '"truck": 8' in cli("inspect", path, "--json", *flag).out
    assert cli("train", "pca-svm", path, "-o", model, *flag).status == 0
    records = cli("infer", model, path, "--format", "jsonl", *flag).records
    assert [(r["input"], r["best"]) for r in records] == [(f"{path}/{n}", NAMES[n % 2]) for n in range(16)]
    assert cli("eval", model, path, *flag).status == 0
