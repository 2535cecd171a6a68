"""Builds and fetches the wheels that a board needs, whatever machine and Python this runs on."""

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import PathDistribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from edgerad.core.errors import EdgeradError, UsageError, log

GLIBC_MINORS = range(17, 36)  # up to Ubuntu 22.04's, which a Jetson has


@dataclass(frozen=True)
class Board:
    machine: str = "aarch64"
    python: str = "3.11"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"3\.(1[1-9]|[2-9]\d)", self.python):
            raise UsageError(
                f"Python {self.python} will not do; give 3.11 or later, as 3.N. If the board's is older, "
                "install python3.11 beside it, and install.sh will find that"
            )

    def __str__(self) -> str:
        return f"{self.machine} Python {self.python}"

    @property
    def pip_options(self) -> list[str]:
        platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in GLIBC_MINORS)]
        options = ["--only-binary=:all:", "--implementation=cp", f"--python-version={self.python}"]
        return options + [f"--platform={platform}_{self.machine}" for platform in platforms]

    def needs(self, requirement: Requirement, extras: Sequence[str]) -> bool:
        """Whether the requirement's environment marker holds on the board."""
        there = {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux"}
        there |= {"python_version": self.python, "python_full_version": f"{self.python}.0"}
        there |= {"platform_machine": self.machine}
        marker = requirement.marker
        return not marker or any(marker.evaluate(there | {"extra": extra}) for extra in ("", *extras))


def build_wheel(source: str, folder: Path) -> None:
    _pip(f"build {source}", "give its folder with --with", "wheel", "--no-deps", f"-w{folder}", source)


def fetch_wheels(
    wanted: Sequence[str], extras: Sequence[str], pins: Mapping[str, Version], board: Board, folder: Path
) -> list[str]:
    """Add `wanted` and all that it needs on the board to the folder, and return those wheels' names.

    Each comes at its version in `pins`, or else at the nearest older one that has a wheel for the board.
    Where that fails too, pip chooses.
    """
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        limits, fetched = Path(scratch, "constraints.txt"), Path(scratch, "wheels")
        limits.write_text("".join(f"{name}<={version.public}\n" for name, version in pins.items()))
        try:
            wheels = _download([f"-c{limits}", *wanted], extras, board, fetched)
        except EdgeradError:
            wheels = _download(wanted, extras, board, fetched)
        for wheel in wheels:
            name, version, *_ = parse_wheel_filename(wheel.name)
            if pins.get(name, version) != version:
                log.info("%s gets %s %s in place of this machine's %s", board, name, version, pins[name])
            wheel.replace(folder / wheel.name)
    return [wheel.name for wheel in wheels]


def _download(arguments: Sequence[str], extras: Sequence[str], board: Board, folder: Path) -> list[Path]:
    """pip reads environment markers as this machine, so what the board alone needs is asked for again."""
    shutil.rmtree(folder, ignore_errors=True)
    task, remedy = f"fetch the wheels for {board}", "check the network, or name the board's with --python"
    _pip(task, remedy, "download", *board.pip_options, f"-d{folder}", *arguments)
    wheels = sorted(folder.iterdir())
    unmet = set(_unmet(wheels, extras, board)) - set(arguments)
    return _download([*arguments, *sorted(unmet)], extras, board, folder) if unmet else wheels


def _unmet(wheels: Sequence[Path], extras: Sequence[str], board: Board) -> Iterator[str]:
    versions = dict(parse_wheel_filename(wheel.name)[:2] for wheel in wheels)
    for name, wheel in zip(versions, wheels, strict=True):
        with zipfile.ZipFile(wheel) as archive:
            metadata = next(part for part in zipfile.Path(archive).iterdir() if part.suffix == ".dist-info")
            requirements = [*map(Requirement, PathDistribution(metadata).requires or ())]
        for requirement in requirements:
            found = versions.get(canonicalize_name(requirement.name))
            met = found is not None and requirement.specifier.contains(found, prereleases=True)
            if not met and board.needs(requirement, extras if name == "edgerad" else ()):
                requirement.marker = None
                yield str(requirement)


def _pip(task: str, remedy: str, *arguments: str) -> None:
    log.info("asking pip to %s", task)
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-input", "--quiet"]
    ended = subprocess.run([*command, *arguments], capture_output=True, text=True, errors="replace")
    if ended.returncode:
        lines = ended.stderr.strip().splitlines() or ["no message"]
        cause = next((line for line in lines if line.lstrip().upper().startswith("ERROR")), lines[-1])
        raise EdgeradError(f"pip could not {task} ({cause.strip()[:300]}); {remedy}")
