"""Finds MSTAR chips as people keep them, and tells each one's vehicle, serial number and depression."""

import csv
import logging
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from edgerad import ChipEntry, EdgeradError, InputError, ReadOptions, find_chips, naming, plugins

log = logging.getLogger("edgerad")

# The two vehicles of which the paper tells variants apart, and the serial that a file's ending stands for.
SERIALS = {
    "BMP2": {"000": "9563", "001": "9566", "002": "c21"},
    "T72": {"015": "132", "016": "812", "017": "s7"},
}
COPIES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".npy"}


class Look(NamedTuple):
    path: Path
    vehicle: str
    serial: str  # empty where it is not known, or does not matter
    depression_deg: int
    geometry: tuple[tuple[str, object], ...]  # what a list states

    def entry(self) -> ChipEntry:
        entry = ChipEntry(self.path, self.vehicle)
        entry.geometry = {"depression_deg": float(self.depression_deg)} | dict(self.geometry)
        return entry


def collections(folder: Path, options: ReadOptions) -> dict[str, list[Look]]:
    """The chips of each list, and of each kind of file. They often repeat each other, so are kept apart."""
    phoenix, found = plugins().find("reader", "phoenix"), defaultdict[str, dict[object, Look]](dict)
    files, strays = sorted(path for path in folder.rglob("[!.]*") if path.is_file()), []
    for path in files:
        place, looks, kind = path.relative_to(folder.parent).as_posix(), [], path.suffix.lower()
        try:
            if kind == ".csv":
                kind, looks = place, _listed(path, options)
            elif phoenix.claims(path):
                with naming(path):
                    kind, header = "Phoenix files", phoenix.header(path)
                stated = (header.get(key, "") for key in ("TargetType", "TargetSerNum", "DesiredDepression"))
                looks = [_look(path, place, *stated)]
            elif kind in COPIES:
                kind, looks = f"{kind} files", [_look(path, place, "", "", "")]
        except EdgeradError as error:
            log.warning("%s; it is passed over", error)
            continue
        for look in filter(None, looks):
            is_mstar_name = re.match(r"(?i)h[a-z]\d{5}", look.path.name)  # the same in every copy of a folder
            found[kind].setdefault((*look[1:4], look.path.name if is_mstar_name else look.path), look)
        if not any(looks):
            strays.append(path)
    listed = {look.path for looks in found.values() for look in looks.values()}
    for parent in dict.fromkeys(path.parent for path in strays if path not in listed):
        first, *others = (path for path in strays if path.parent == parent and path not in listed)
        more = f", with {len(others)} more beside it" * bool(others)
        message = "%s: it is no chip of the paper's vehicles at a known depression, and is passed over%s"
        log.warning(message, first, more)
    if not found:
        raise InputError(
            f"{folder}: it holds no MSTAR chips; give Phoenix files, lists, or folders such as 17_DEG/T72"
        )
    return {kind: [*looks.values()] for kind, looks in found.items()}


def _listed(path: Path, options: ReadOptions) -> list[Look | None]:
    entries = find_chips(path, labelled=True, options=options)
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    serials = {path.parent / (row.get("path") or ""): row.get("serial") or "" for row in rows}
    looks = []
    for entry in entries:
        place = f"{path.name}/{entry.path.as_posix().removeprefix(path.parent.as_posix())}"
        depression = f"{entry.geometry.get('depression_deg', 0):.0f}"
        stated = str(entry.label), serials.get(entry.path, ""), depression
        looks.append(_look(entry.path, place, *stated, *entry.geometry.items()))
    return looks


def _look(
    path: Path, place: str, label: str, serial: str, depression: str, *geometry: tuple[str, object]
) -> Look | None:
    """What a header or a list leaves unsaid is read from the names in `place`."""
    place, spellings = place.lower(), plugins().find("reader", "phoenix").class_spellings.items()
    vehicles = [
        name
        for text in ([label] if label else place.split("/")[::-1])
        for name, spelt in spellings
        if name != "SLICY" and re.search(rf"(?i)(?<![a-z\d]){spelt}(?![a-z\d])", text)
    ]
    angles = [depression] if depression.isdecimal() and int(depression) else []
    angles += re.findall(r"(?<![a-z\d])(15|17|30|45)(?=[ _-]?deg|/|\.csv)", place)[::-1]
    angles += [{"train": "17", "test": "15"}[word] for word in re.findall("train|test", place)[::-1]]
    if not vehicles or not angles:
        return None
    endings = SERIALS.get(vehicles[0], {})
    names = f"{serial.lower()}/{place.rpartition('/')[0]}"
    serials = re.findall(r"(?<![a-mo-z\d])(956[36]|c21|132|812|s7|a\d\d)(?![a-z\d])", names)
    serials += [
        endings.get(ending, "other") for ending in re.findall(r"h[a-z]\d{5}[._](\d{3})", path.name.lower())
    ]
    return Look(path, vehicles[0], serials[0] if serials and endings else "", int(angles[0]), geometry)
