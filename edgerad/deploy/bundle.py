"""Gathers all that a board with no network needs into one folder."""

import hashlib
import json
import logging
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import Distribution, distribution, distributions, entry_points
from pathlib import Path

from edgerad.errors import EdgeradError, InputError, UsageError, naming
from edgerad.model.loading import Model
from edgerad.registry import plugins

log = logging.getLogger("edgerad")

BOARD_FILES = Path(__file__).parent / "board"
GLIBC_MINORS = range(17, 37)  # up to Debian 12's


@dataclass(frozen=True)
class Board:
    machine: str = "aarch64"
    python: str = "3.11"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"3\.(1[1-9]|[2-9]\d)", self.python):
            raise UsageError(f"Python {self.python} will not do; give 3.11 or later, as 3.N")

    @property
    def pip_options(self) -> list[str]:
        platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in GLIBC_MINORS)]
        options = ["--only-binary=:all:", "--implementation=cp", f"--python-version={self.python}"]
        return options + [f"--platform={platform}_{self.machine}" for platform in platforms]


def write_bundle(
    model: Model, folder: Path, board: Board, extras: Sequence[str] = (), projects: Sequence[str] = ()
) -> None:
    """Fill a new folder, which appears only once it is complete. `projects` are folders or wheels."""
    known = distribution("edgerad").metadata.get_all("Provides-Extra") or []
    if unknown := set(extras) - set(known):
        raise UsageError(f"there is no extra {min(unknown)!r}; choose from: {', '.join(known)}")
    for project in projects:
        if not Path(project).exists():
            raise InputError(f"{project}: no such folder or wheel; check the path")
    with naming(folder):
        if folder.exists():
            raise InputError("it exists already; remove it or name a new folder")
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
            draft = Path(scratch, "bundle").resolve()
            (draft / "wheels").mkdir(parents=True)
            _gather_wheels(model, draft / "wheels", board, extras, projects)
            for file in BOARD_FILES.iterdir():
                shutil.copyfile(file, draft / file.name)
            (draft / "model.onnx").write_bytes(model.content)
            (draft / "PLATFORM").write_bytes(f"{board.machine} Python {board.python}\n".encode())
            (draft / "SHA256SUMS").write_bytes(_checksums(draft).encode())
            draft.rename(folder)


def needed_distributions(model: Model) -> list[Distribution]:
    """edgerad, and whatever offers a stage that the board has to run. A plain graph needs no plugin."""
    needed = {"edgerad": distribution("edgerad")}
    for role, stage in model.header["stages"].items():
        if role != "classifier" or stage["own_scorer"]:
            plugin = plugins().offers(role)[stage["name"]].plugin
            owners = [point.dist for point in entry_points(group="edgerad", name=plugin) if point.dist]
            if not owners:
                raise UsageError(f"the {role} {stage['name']} is in no installed package; install its plugin")
            needed.setdefault(owners[0].name, owners[0])
    return list(needed.values())


def origin(installed: Distribution) -> str | None:
    """The folder, file or repository that it was installed from. None stands for a package index."""
    noted = json.loads(installed.read_text("direct_url.json") or "{}")
    url = noted.get("url")
    if vcs := noted.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{url}#subdirectory={noted['subdirectory']}" if "subdirectory" in noted else url


def _gather_wheels(
    model: Model, wheels: Path, board: Board, extras: Sequence[str], projects: Sequence[str]
) -> None:
    def build(source: str) -> None:
        _pip(f"build {source}", "give its folder with --with", "wheel", "--no-deps", f"-w{wheels}", source)

    for project in projects:
        build(str(Path(project).resolve()))
    from_index = ["pip"]  # Debian's Python comes without it
    for needed in needed_distributions(model):
        if any(wheels.glob(f"{re.sub(r'[-.]', '_', needed.name).lower()}-*.whl")):
            continue
        if source := origin(needed):
            build(source)
        elif needed.name == "edgerad":  # an index may hold a stranger's package of this name
            raise UsageError("where edgerad was installed from is not known; give its folder with --with")
        else:
            from_index.append(needed.name)
    built = {wheel.name.partition("-")[0]: wheel for wheel in sorted(wheels.iterdir())}
    wanted = [
        f"{path}[{','.join(extras)}]" if name == "edgerad" and extras else str(path)
        for name, path in built.items()
    ]
    # The board gets the versions that run here, which are the ones that the model was checked with.
    pins = {each.name: each.version for each in reversed([*distributions()]) if not origin(each)}
    constraints = wheels.parent.with_name("constraints.txt")
    constraints.write_text("".join(f"{name}=={pins[name]}\n" for name in pins if name not in (None, "pip")))
    _pip(
        f"fetch the wheels for {board.machine} and Python {board.python}",
        "check the network and --python",
        *("download", *board.pip_options, f"-c{constraints}", f"-d{wheels}", *wanted, *from_index),
    )


def _pip(task: str, remedy: str, *arguments: str) -> None:
    log.info("asking pip to %s", task)
    command = [
        sys.executable,
        "-m",
        "pip",
        "--disable-pip-version-check",
        "--no-input",
        "--quiet",
        *arguments,
    ]
    ended = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if ended.returncode:
        lines = ended.stderr.strip().splitlines() or ["no message"]
        cause = next((line for line in lines if line.lstrip().upper().startswith("ERROR")), lines[-1])
        raise EdgeradError(f"pip could not {task} ({cause.strip()[:300]}); {remedy}")


def _checksums(folder: Path) -> str:
    """As sha256sum writes them. The settings are left out, since they are there to be edited."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != "run.toml")
    return "".join(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder).as_posix()}\n"
        for path in files
    )
