"""Finding chips in folders and lists."""

import csv
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from edgerad import InputError, find_chips
from edgerad.images.chip_files.classes import one_spelling


def found_among(root, names, labelled=False):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("the same bytes")
    return {str(path.relative_to(root)): label for path, label in find_chips(root, labelled=labelled)}


@pytest.mark.parametrize(
    "layout",
    [
        "{}/a.png",
        "train/{}/a.jpeg",
        "{}/monday/a.npy",
        "download/mstar/{}/a.tif",
        "TARGETS/TRAIN/17_DEG/{}/SN_132/HB03787.015",
        "15_DEG/COL2/SCENE1/{}/HB14931.000",
        "{}/15_DEG/HB14931.000",
        "mat_files/real/{}/a.mat",
    ],
)
def test_the_class_is_found_in_each_layout(tmp_path, layout):
    expected = {layout.format(label): label for label in ("2S1", "BRDM_2")}
    assert found_among(tmp_path, expected, labelled=True) == expected


def test_a_class_folder_with_no_chips_is_named(tmp_path, caplog):
    (tmp_path / ".git").mkdir()
    found_among(tmp_path, ["T72/a.png", "D7/a.png", "BMP2/a.bmp"], labelled=True)
    assert caplog.messages == [f"{tmp_path / 'BMP2'}: it holds no chips, so it is no class"]


def test_one_class_folder_gives_its_own_name(tmp_path):
    assert set(found_among(tmp_path / "T72", ["SN_132/a.png", "SN_812/a.png"]).values()) == {"T72"}


def test_previews_strays_and_copies_are_left_out(tmp_path):
    chips = ["A/HB03333.000", "A/HB03333.001", "A/HB03334.000.jpeg", "A/HB03334.001.jpeg", "A/x.npy"]
    chips += ["A/y.png", "B/HB03333.000", "B/x.png"]
    others = ["A/HB03333.JPG", "A/HB03333.HTM", "A/hb03333.001.jpeg", "A/x.png", "A/y.jpg", "A/y (1).png"]
    others += ["A/Thumbs.db", "A/._x.npy", "A/thumbnails/y.png", "__MACOSX/A/z.png", "list.csv", "log.001"]
    (tmp_path / "A").mkdir()
    (tmp_path / "A/again").symlink_to(tmp_path)
    (tmp_path / "A/link.png").symlink_to("y.png")
    assert list(found_among(tmp_path, others + chips)) == chips


def test_a_plot_or_an_array_of_labels_is_a_stray_but_a_damaged_chip_is_not(tmp_path):
    np.save(tmp_path / "labels.npy", np.arange(30))
    Image.new("RGB", (64, 48), "blue").save(tmp_path / "plot.png")
    chips = ["a.jpeg", "b.jpeg", "c.jpeg", "damaged.npy"]
    assert list(found_among(tmp_path, chips)) == chips


def test_an_export_in_another_tree_is_left_out(tmp_path):
    chips = ["mat_files/real/t72/a.mat", "png_images/qpm/real/t72/b.png"]
    chips += ["raw/17_DEG/BRDM_2/SN_1/HB03333.001"]
    exports = ["png_images/qpm/real/t72/a.png", "jpeg/BRDM2/HB03333.001.jpeg"]
    assert list(found_among(tmp_path, chips + exports)) == chips


def test_a_picture_beside_the_class_folders_is_no_training_chip(tmp_path):
    names = ["A/a.png", "B/a.png", "confusion.png"]
    assert found_among(tmp_path, names, labelled=True) == {"A/a.png": "A", "B/a.png": "B"}


def test_a_class_has_one_spelling():
    assert one_spelling(["BRDM_2", "zsu234", "ZSU_23_4"], known=["BRDM2"]) == ["BRDM2", "zsu234", "zsu234"]
    assert one_spelling(["1_11", "11_1", "-1", "1"]) == ["1_11", "11_1", "-1", "1"]


def test_an_empty_folder(tmp_path, refusal):
    (tmp_path / "notes.txt").write_text("none yet")
    assert "holds no chips" in refusal(tmp_path, find_chips)


@pytest.mark.parametrize(
    "content",
    [
        "path,label\nb/1.png,T72\na.png,2S1\n",
        "\ufeffLabel;Path;Angle\r\nT72;b\\1.png;1,5\r\n;;\r\n2S1;a.png;2\r\n",
        'sep=,\nChips of May\n\n"path","label",\n"b/1.png","T72",\n"a.png","2S1",',
        " path \t label\rb/1.png \t T72 \r./a.png\t2S1\r",
        "# path, label\nb/1.png, T72\n# the rest\npath,label\na.png, 2S1\n",
    ],
)
def test_lists_as_spreadsheets_save_them(tmp_path, content):
    (tmp_path / "list.CSV").write_bytes(content.encode())
    expected = [(tmp_path / "b/1.png", "T72"), (tmp_path / "a.png", "2S1")]
    assert find_chips(tmp_path / "list.CSV", labelled=True) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,label\na.png,T72\n", "no column 'path'"),
        (b"path\na.png\n", "no column 'label'"),
        (b"path,label\n", "lists no chips"),
        (b"path,label\na.png,T72\nb.png,\n", "line 3 gives no label"),
        (b"path,label\na,b.png,T72\n", "line 2 has more fields"),
        (b'path,label\na.png,"T72\nb.png,T72\n', "quote"),
        ("path,label\na.png,T72\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_a_bad_list_names_its_cause(tmp_path, refusal, content, cause):
    (tmp_path / "list.csv").write_bytes(content)
    assert cause in refusal(tmp_path / "list.csv", partial(find_chips, labelled=True))


WORDS = st.text("aé雷1 ,;\"'|=", min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_names_come_back_from_a_list(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("list") / "list.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("path", "label"), *rows])
    assert [(entry.path.name, entry.label) for entry in find_chips(path)] == rows


def test_a_missing_file_is_one_error_and_the_other_chips_go_on(tmp_path, cli):
    for name in "a.png", "c.png":
        Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8)).save(tmp_path / name)
    (tmp_path / "list.csv").write_text("path\nc.png\nb.png\na.png\n")
    result = cli("infer", "sar-demo", tmp_path / "list.csv", "--format", "jsonl")
    assert [record["input"] for record in result.records] == [str(tmp_path / n) for n in ("c.png", "a.png")]
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert "b.png: No such file" in result.err


def test_train_and_test_folders_are_not_mixed_into_one_labelled_set(tmp_path):
    names = ["TRAIN/T72/a.png", "testing/T72/b.png"]
    assert len(found_among(tmp_path, names)) == 2
    with pytest.raises(InputError, match="both a train and a test folder"):
        find_chips(tmp_path, labelled=True)


def test_a_label_that_the_terminal_cannot_show_is_escaped(tmp_path):
    (tmp_path / "list.csv").write_text("path,label\na.png,véhicule\n", encoding="utf-8")
    command = [sys.executable, "-m", "edgerad", "inspect", tmp_path / "list.csv"]
    assert b"v\\xe9hicule" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
