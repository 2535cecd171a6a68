"""Which Python install.sh takes, and what it says where none will do."""

import os
import shutil
import subprocess
import sys

import pytest

from edgerad.core.deploy.bundle import BOARD_FILES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="boards run Linux")

# Answers `-c CODE` as another Python would, on a kernel that always says aarch64.
STAND_IN = """#!{python} -S
import platform, sys, sysconfig
sysconfig.get_config_vars()["MULTIARCH"] = {triplet!r}
platform.machine = lambda: "aarch64"
sys.version_info, sys.maxsize, sys.executable = (3, {minor}, 0), 2 ** ({bits} - 1) - 1, sys.argv[0]
exec(sys.argv[2]) if sys.argv[1] == "-c" else sys.exit("chose " + sys.argv[0] + " for " + sys.argv[-1])
"""


def add_python(path, minor, triplet="aarch64-linux-gnu", bits=64):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(STAND_IN.format(python=sys.executable, triplet=triplet, minor=minor, bits=bits))
    path.chmod(0o755)


@pytest.fixture
def install(tmp_path):
    bundle = tmp_path / "bundle"
    bundle.mkdir()
    shutil.copy(BOARD_FILES / "install.sh", bundle)
    (bundle / "PLATFORM").write_text("aarch64 Python 3.11\naarch64 Python 3.13\n")
    for version in "3.11", "3.13":
        (bundle / f"python{version}.txt").write_text("wheels/pip-1.whl\nwheels/edgerad-1.whl\n")
    (bundle / "SHA256SUMS").write_bytes(subprocess.check_output(["sha256sum", "PLATFORM"], cwd=bundle))

    def run(**settings):
        settings |= {"ROOT": str(tmp_path / "root"), "PATH": f"{tmp_path}/bin:{os.defpath}"}
        command = ["sh", "bundle/install.sh"]
        return subprocess.run(command, env=settings, cwd=tmp_path, capture_output=True, text=True).stderr

    return run


@pytest.mark.parametrize(
    ("python", "advice"),
    [
        ((11, "arm-linux-gnueabihf", 32), "install a 64-bit operating system"),
        ((10,), "sudo PYTHON=/path/to/python3.11 sh install.sh"),
        ((8,), "sudo apt install python3.11"),
        ((12,), "make another with --machine aarch64 --python 3.12"),
        ((11, "x86_64-linux-gnu"), "make another with --machine x86_64 --python 3.11"),
        ((11, "aarch64-linux-musl"), "with glibc"),
    ],
)
def test_a_python_that_will_not_do_gets_advice_that_works(install, tmp_path, python, advice):
    add_python(tmp_path / "bin/python3", *python)
    (line,) = install().splitlines()
    assert advice in line
    assert not (tmp_path / "root").exists()


def test_a_newer_python_beside_an_old_one_is_found_or_can_be_named(install, tmp_path):
    add_python(tmp_path / "bin/python3", 10)
    add_python(tmp_path / "bin/python3.11", 11)
    add_python(tmp_path / "opt/python", 13)
    assert f"chose {tmp_path}/bin/python3.11 " in install()
    assert f"chose {tmp_path}/opt/python " in install(PYTHON="opt/python")
    assert "nothing does not run" in install(PYTHON="nothing")


def test_an_upgraded_system_gets_a_new_environment(install, tmp_path):
    add_python(tmp_path / "bin/python3", 11)
    before = install()
    add_python(tmp_path / "bin/python3", 13)
    assert before != install() != ""


def test_a_python_that_the_service_could_not_see_is_refused(install, tmp_path):
    add_python(python := tmp_path / "root/home/pi/python", 11)
    assert "the service cannot see" in install(PYTHON=str(python))
