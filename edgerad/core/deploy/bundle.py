"""Gathers all that a board with no network needs into one folder."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import Distribution, distribution, distributions, entry_points
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from edgerad.core.deploy.wheels import Board, build_wheel, fetch_wheels
from edgerad.core.errors import InputError, UsageError, naming
from edgerad.core.model.loading import Model
from edgerad.core.registry import plugins
from edgerad.core.roles.front_end import FrontEnd
from edgerad.core.sources.description import load_radar, write_description

BOARD_FILES = Path(__file__).parent / "board"


def write_bundle(
    model: Model,
    folder: Path,
    boards: Sequence[Board],
    extras: Sequence[str] = (),
    projects: Sequence[str] = (),
    radar: Path | None = None,
) -> None:
    """Fill a new folder, which appears only once it is complete. `projects` are folders or wheels."""
    known = distribution("edgerad").metadata.get_all("Provides-Extra") or []
    if unknown := set(extras) - set(known):
        raise UsageError(f"there is no extra {min(unknown)!r}; choose from: {', '.join(known)}")
    for project in projects:
        if not Path(project).exists():
            raise InputError(f"{project}: no such folder or wheel; check the path")
    preprocessor = None if radar is None else load_radar(radar)
    with naming(folder):
        if folder.exists():
            raise InputError("it exists already; remove it or name a new folder")
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
            draft = Path(scratch, "bundle").resolve()
            (draft / "wheels").mkdir(parents=True)
            ours = needed_distributions(model, preprocessor)
            wanted = _own_wheels(ours, draft / "wheels", extras, projects)
            for board in boards:
                names = fetch_wheels(wanted, extras, _versions_here(), board, draft / "wheels")
                listing = "".join(f"wheels/{name}\n" for name in names)
                (draft / f"python{board.python}.txt").write_bytes(listing.encode())
            for file in BOARD_FILES.iterdir():
                shutil.copyfile(file, draft / file.name)
            (draft / "model.onnx").write_bytes(model.content)
            (draft / "PLATFORM").write_bytes("".join(f"{board}\n" for board in boards).encode())
            if preprocessor is not None:
                write_description(preprocessor, draft / "radar.toml")
                settings = (draft / "run.toml").read_bytes()
                (draft / "run.toml").write_bytes(settings.replace(b"# radar = ", b"radar = "))
            (draft / "SHA256SUMS").write_bytes(_checksums(draft).encode())
            draft.rename(folder)


def needed_distributions(model: Model, preprocessor: FrontEnd | None = None) -> list[Distribution]:
    """edgerad, and whatever offers a stage that the board has to run. A plain graph needs no plugin."""
    needed = {"edgerad": distribution("edgerad")}
    radar = {"preprocessor": {"name": preprocessor.name}} if preprocessor else {}
    for role, stage in (model.header["stages"] | radar).items():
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


def _own_wheels(
    ours: Sequence[Distribution], wheels: Path, extras: Sequence[str], projects: Sequence[str]
) -> list[str]:
    """Build edgerad and the plugins, and return what to ask pip for."""
    for project in projects:
        build_wheel(str(Path(project).resolve()), wheels)
    from_index = ["pip"]  # Debian's Python comes without it
    for needed in ours:
        if any(wheels.glob(f"{re.sub(r'[-.]', '_', needed.name).lower()}-*.whl")):
            continue
        if source := origin(needed):
            build_wheel(source, wheels)
        elif needed.name == "edgerad":  # an index may hold a stranger's package of this name
            raise UsageError("where edgerad was installed from is not known; give its folder with --with")
        else:
            from_index.append(needed.name)
    built = {wheel.name.partition("-")[0]: wheel for wheel in sorted(wheels.iterdir())}
    wanted = [
        f"{path}[{','.join(extras)}]" if name == "edgerad" and extras else str(path)
        for name, path in built.items()
    ]
    return wanted + from_index


def _versions_here() -> dict[str, Version]:
    """What runs here, which is what the model was checked with."""
    versions: dict[str, Version] = {}
    for each in distributions():
        if each.name not in (None, "pip") and not origin(each):
            with suppress(InvalidVersion):  # some of a system's own packages have one that pip refuses
                versions.setdefault(canonicalize_name(each.name), Version(each.version))
    return versions


def _checksums(folder: Path) -> str:
    """As sha256sum writes them. The settings are left out, since they are there to be edited."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != "run.toml")
    return "".join(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder).as_posix()}\n"
        for path in files
    )
