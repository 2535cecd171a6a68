"""The two papers' experiments, for those who have the original IPIX and MSTAR files."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from edgerad import (
    EdgeradError,
    InputError,
    ReadOptions,
    Table,
    Workers,
    find_chips,
    open_chip,
    plugins,
)
from edgerad.offline import Comparison, Split, classifier_variants, compare, load_recipe, make_splits

log = logging.getLogger("edgerad")

SEA_WINDOWS = (128, 512)
SEA_COMPARISONS = ("cart", "logistic", "svm", "kmeans-svm", "pca", "mdml")
SAR_RECIPES = ("svm-ksrc", "pca-svm", "kpca-src", "pca-ksrc")

_TRAINED = {"BMP2": {"9563"}, "BTR70": {"c71"}, "T72": {"132"}}
_VARIANTS = {"BMP2": {"9566", "c21"}, "BTR70": {"c71"}, "T72": {"812", "s7"}}
_STEEP = dict.fromkeys(("2S1", "BRDM2", "ZSU234"))
_OTHERS = _STEEP | dict.fromkeys(("BTR60", "D7", "T62", "ZIL131"))
_ALL = {name: _TRAINED[name] | _VARIANTS[name] for name in _TRAINED}

Vehicles = dict[str, set[str] | None]  # each class's serial numbers, or None for any


class SarExperiment(NamedTuple):
    trained: Vehicles  # at 17 degrees
    tested: Vehicles
    depression_deg: int


SAR_EXPERIMENTS = {
    "standard": SarExperiment({**_OTHERS, **_TRAINED}, {**_OTHERS, **_ALL}, 15),
    "variants": SarExperiment({**_TRAINED}, {**_VARIANTS}, 15),
    "30 degrees": SarExperiment({**_STEEP}, {**_STEEP}, 30),
    "45 degrees": SarExperiment({**_STEEP}, {**_STEEP}, 45),
}


class Original(NamedTuple):
    path: Path
    vehicle: str
    serial: str
    depression_deg: int


def sea_tables(folder: Path, read_options: ReadOptions, workers: Workers) -> Iterator[Table | EdgeradError]:
    """Each record's first 70% trains, and the rest tests: the paper's tables 3 to 5 and figures 6 and 7."""
    splits = make_splits("sea", [folder], each=True, read_options=read_options)
    splits = [split for split in splits if _has_target(split)]
    if not splits:
        raise InputError(f"{folder}: no capture in it has a known target; mark one with `edgerad label`")
    for window in SEA_WINDOWS:
        recipe = load_recipe("dml-eocsvm", settings={"window": window})
        comparison = compare(classifier_variants(recipe), splits, workers)
        yield from _tables(comparison, f"Feature domains, window {window}")
        fused = comparison.results.get("fused", {}).values()
        rows = [row for e in fused if (table := e.measures.get("separability")) for row in table.rows]
        yield Table(f"Separability G, window {window}", rows)
    recipes = {name: load_recipe("dml-eocsvm", name) for name in ("dml-eocsvm", *SEA_COMPARISONS)}
    yield from _tables(compare(recipes, splits, workers), "Classifiers, window 128")


def sar_tables(folder: Path, workers: Workers) -> Iterator[Table | EdgeradError]:
    """The paper's tables 2, 4 and 6 and its noise curves, with the chips sorted by their headers."""
    originals = [found for entry in find_chips(folder) if (found := _original(entry.path))]
    if not originals:
        raise InputError(f"{folder}: it holds no MSTAR Phoenix files; for other chips use `edgerad compare`")
    recipes = {name: load_recipe(name) for name in SAR_RECIPES}
    for name, (trained, tested, depression_deg) in SAR_EXPERIMENTS.items():
        sides = [_chosen(originals, trained, 17), _chosen(originals, tested, depression_deg)]
        if not all(sides):
            log.warning("%s: it lacks the chips of the %s experiment, which is left out", folder, name)
            continue
        train, test = ([(open_chip(o.path), o.vehicle) for o in side] for side in sides)
        comparison = compare(recipes, [Split(name, train, test)], workers, noise=name == "standard")
        yield from _tables(comparison, f"{name}: {len(train)} chips to train, {len(test)} to test")
        for recipe, evaluation in comparison.evaluations().items():
            if noise := evaluation.measures.get("noise"):
                yield Table(f"Noise, {recipe}", noise.rows)


def _tables(comparison: Comparison, title: str) -> Iterator[Table | EdgeradError]:
    yield from comparison.errors
    if comparison.results:
        yield comparison.table(title)


def _has_target(split: Split) -> bool:
    found = any(span.label == "target" for span in getattr(split.train[0], "spans", ()))
    if not found:
        log.warning("%s: it has no labelled target, and is left out", split.name)
    return found


def _original(path: Path) -> Original | None:
    reader = plugins().find("reader", "phoenix")
    header = reader.header(path) if reader.claims(path) else {}
    if not header.get("DesiredDepression", "").isdecimal():
        return None
    vehicle = re.sub(r"_.*|-", "", header.get("TargetType", "")).upper()  # from zsu23-4_gun, ZSU234
    return Original(path, vehicle, header.get("TargetSerNum", "").lower(), int(header["DesiredDepression"]))


def _chosen(originals: list[Original], vehicles: Vehicles, depression_deg: int) -> list[Original]:
    return [
        o
        for o in originals
        if o.depression_deg == depression_deg
        and o.vehicle in vehicles
        and o.serial in (vehicles[o.vehicle] or {o.serial})
    ]
