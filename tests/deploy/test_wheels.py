"""Which wheels a board gets, from the real pip and a folder of made-up packages."""

import sys
import zipfile

import pytest
from packaging.version import Version

from edgerad.core.deploy.wheels import Board, fetch_wheels
from lowest import lowest_versions

OTHER = "3.13" if sys.version_info.minor != 13 else "3.11"
OTHER_TAG = "cp" + OTHER.replace(".", "")


@pytest.fixture
def fetched(tmp_path, monkeypatch):
    (index := tmp_path / "index").mkdir()
    (wheels := tmp_path / "wheels").mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(index))

    def fetch(offered, pins):
        """`offered` maps NAME-VERSION-PYTHON to what that wheel requires."""
        for stem, requires in offered.items():
            name, version, _ = stem.split("-")
            lines = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}", *requires]
            with zipfile.ZipFile(index / f"{stem}-none-manylinux2014_aarch64.whl", "w") as wheel:
                wheel.writestr(f"{name}-{version}.dist-info/METADATA", "\nRequires-Dist: ".join(lines))
                wheel.writestr(f"{name}-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        pins = {name: Version(version) for name, version in pins.items()}
        names = fetch_wheels(["sums"], [], pins, Board("aarch64", OTHER), wheels)
        assert sorted(wheel.name for wheel in wheels.iterdir()) == names
        return ["-".join(name.split("-")[:2]) for name in names]

    return fetch


@pytest.mark.parametrize(("here", "there"), [("2+cpu", "2"), ("3", "2"), ("1", "4")])
def test_this_machines_version_gives_way_only_where_the_board_has_no_wheel_of_it(fetched, here, there):
    offered = ["sums-1-cp39", f"sums-2-{OTHER_TAG}", "sums-3-cp39", f"sums-4-{OTHER_TAG}"]
    assert fetched(dict.fromkeys(offered, ()), {"sums": here}) == [f"sums-{there}"]


def test_what_only_the_boards_python_or_processor_needs_comes_too(fetched):
    requires = [f'backport; python_version == "{OTHER}"', 'absent; extra == "all"']
    offered = {"sums-1-py3": requires, "backport-1-py3": ['neon; platform_machine == "aarch64"']}
    assert fetched(offered | {"neon-1-py3": []}, {}) == ["backport-1", "neon-1", "sums-1"]


def test_by_default_a_bundle_is_for_debian_12_and_13(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("edgerad.core.deploy.bundle._own_wheels", lambda *_: [])
    monkeypatch.setattr(
        "edgerad.core.deploy.bundle.fetch_wheels", lambda *given: [f"for-{given[3].python}.whl"]
    )
    assert cli("bundle", "sea", "-o", tmp_path / "new").status == 0
    assert (tmp_path / "new/PLATFORM").read_text() == "aarch64 Python 3.11\naarch64 Python 3.13\n"
    assert (tmp_path / "new/python3.13.txt").read_text() == "wheels/for-3.13.whl\n"


def test_every_dependency_has_a_lowest_version_to_test():
    lowest = lowest_versions()
    assert None not in lowest.values()
    assert Version(lowest["skl2onnx"]) >= Version("1.20")  # 1.19 cannot export a decision tree
