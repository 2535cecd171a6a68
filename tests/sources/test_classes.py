"""The classes that folders and labels name."""

import pytest

from edgerad import find_chips
from edgerad.images.chip_files.classes import one_spelling


@pytest.mark.parametrize(
    "classes",
    [
        {"PUBLIC_CD1/17_DEG/COL2/SCENE1/van": "van", "PUBLIC_B/TARGETS/TRAIN/17_DEG/bus/SN_1": "bus"},
        {"disc1/van": "van", "disc1/bus": "bus", "Disc 2/van": "van"},
        {"first/T72": "T72", "second/BMP2/9563": "BMP2", "ZSU_23_4/17_DEG/d08": "ZSU_23_4"},
        {"van(SN_1)": "van", "van (sn 2)": "van", "bus_SN_c71": "bus", "snow_plough": "snow_plough"},
        {"T72_132": "T72", "T72(A04)": "T72", "BMP2-9563": "BMP2", "btr70_transport": "btr70"},
        {"T72_132": "T72_132", "T72_812": "T72_812"},
        {"T72": "T72", "T72_decoy": "T72_decoy", "fuel_tank": "fuel_tank"},
        {"targets": "targets", "clutter": "clutter"},
        {"train/targets/17_DEG": "targets", "train/clutter/15_DEG": "clutter"},
        {"real": "real", "decoy": "decoy"},
        {"TARGETS/17_DEG/T72": "T72", "CLUTTER/15_DEG": "CLUTTER"},
    ],
)
def test_the_class_is_the_vehicle(tmp_path, classes):
    for folder in classes:
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a.png").write_text("a chip")
    entries = find_chips(tmp_path, labelled=True)
    assert {str(path.parent.relative_to(tmp_path)): label for path, label in entries} == classes


def test_a_label_is_matched_to_its_trained_class_or_named(caplog):
    trained = ["T72", "ZSU234", "fuel truck", "7", "véhicule", "van(SN_1)"]
    given = ["t\N{EN DASH}72", "T72_SN_132", "ZSU 23/4", "Fuel__Truck", "07.0", "ve\u0301hicule", "van"]
    assert one_spelling(given, trained) == ["T72", *trained]
    assert one_spelling(["T62", "slicy"], trained) == ["T62", "slicy"]
    assert not caplog.text
    assert one_spelling(["fuel_trucks"], trained) == ["fuel_trucks"]
    assert "'fuel_trucks' counts as an untrained class; if it means 'fuel truck'" in caplog.text
