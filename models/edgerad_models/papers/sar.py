"""The SAR paper's tables 1 to 6 and figure 3."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from edgerad import Chip, EdgeradError, Estimate, InputError, ReadOptions, Table, Workers, open_chip
from edgerad.offline import Comparison, compare, load_recipe, make_splits
from edgerad_models.papers import Results, own_recipes
from edgerad_models.papers.mstar import SERIALS, Look, collections

log = logging.getLogger("edgerad")

RECIPES = ("svm-ksrc", "pca-svm", "kpca-src", "pca-ksrc")  # the proposed method, and comparisons 1 to 3


class Side(NamedTuple):
    """The chips that the paper trains or tests on."""

    depression_deg: int
    counts: Mapping[str, int]
    serials: Sequence[str] = ("", "9563", "132")


class Experiment(NamedTuple):
    name: str
    table: int  # of its results; the one before it counts its chips
    train: Side
    test: Side
    claims: Sequence[float]  # percent recognised, by each of RECIPES


_THREE, _STEEP = {"BMP2": 233, "BTR70": 233, "T72": 232}, {"2S1": 299, "BRDM2": 298, "ZSU234": 299}
_TEN = _THREE | _STEEP | {"BTR60": 256, "D7": 299, "T62": 299, "ZIL131": 299}
_TESTED = dict.fromkeys(_TEN, 274) | {"BMP2": 587, "BTR70": 196, "T72": 582, "BTR60": 195, "T62": 273}
_VARIANTS = ("9566", "c21", "812", "s7")
_STANDARD = Side(15, _TESTED, ("", "9563", "132", *_VARIANTS))
_OTHER_VARIANTS = Side(15, {"BMP2": 392, "BTR70": 196, "T72": 386}, _VARIANTS)
_AT_30, _AT_45 = Side(30, {"2S1": 288, "BRDM2": 287, "ZSU234": 288}), Side(45, dict.fromkeys(_STEEP, 303))
EXPERIMENTS = (
    Experiment("standard conditions", 2, Side(17, _TEN), _STANDARD, (99.02, 97.12, 97.53, 97.64)),
    Experiment("configuration variants", 4, Side(17, _THREE), _OTHER_VARIANTS, (97.64, 94.82, 95.26, 96.04)),
    Experiment("30 degrees", 6, Side(17, _STEEP), _AT_30, (97.12, 95.82, 96.04, 96.84)),
    Experiment("45 degrees", 6, Side(17, _STEEP), _AT_45, (73.13, 66.24, 68.28, 70.56)),
)


def tables(folder: Path, own: Sequence[str], options: ReadOptions, workers: Workers) -> Results:
    recipes = {name: load_recipe(name) for name in RECIPES} | own_recipes(own, "sar")
    found, trained = collections(folder, options), dict[str, dict[str, Any]]()
    for name, number, *sides, claims in EXPERIMENTS:
        train, test = (_chips(found, side, options) for side in sides)
        vehicles = {look.vehicle for look in train} & {look.vehicle for look in test}
        if len(vehicles) < 2:
            log.warning("%s: it lacks the chips for %s, so that table is left out", folder, name)
            continue
        train, test = (
            {k: chip for k, chip in side.items() if k.vehicle in vehicles} for side in (train, test)
        )
        yield (counts := _counts(f"Table {number - 1}: the chips for {name}", sides, (train, test)))
        pairs = [(chip, look.vehicle) for look, chip in train.items()]
        splits = make_splits("sar", pairs, [look.entry() for look in test], read_options=options)
        models = trained.setdefault(str([*train]), {})  # both steep tests have the same training
        comparison = compare(recipes | models, splits, workers, noise=number == 2)
        models |= {recipe: by_split["test"].model for recipe, by_split in comparison.results.items()}
        yield from comparison.errors
        if comparison.results:
            claimed = dict(zip(RECIPES, claims, strict=True))
            yield _recognition(f"Table {number}: {name}, percent", comparison, claimed, counts.note)
            if number == 2:
                yield from (_noise(comparison), comparison)
    if not trained:
        raise InputError(
            f"{folder}: none of the paper's splits is in it; for other chips use `edgerad compare`"
        )


def _chips(found: Mapping[str, Sequence[Look]], side: Side, options: ReadOptions) -> dict[Look, Chip]:
    """From the collection that comes nearest to the paper's counts: the originals, or else the smallest."""

    def chosen(kind: str) -> list[Look]:
        return [
            look
            for look in found[kind]
            if look.depression_deg == side.depression_deg
            and look.vehicle in side.counts
            and (look.vehicle not in SERIALS or look.serial in side.serials)
        ]

    def distance(kind: str) -> tuple[bool, int, bool, int]:
        counts = Counter(look.vehicle for look in chosen(kind))
        apart = sum(abs(count - counts[vehicle]) for vehicle, count in side.counts.items())
        return not counts, apart, kind != "Phoenix files", len(found[kind])

    chips = {}
    for look in chosen(min(found, key=distance)):
        try:
            chips[look] = open_chip(look.entry(), options)
        except EdgeradError as error:
            log.warning("%s; it is passed over", error)
    return chips


def _counts(title: str, sides: Sequence[Side], chips: Sequence[Mapping[Look, Chip]]) -> Table:
    train, test = (Counter(look.vehicle for look in side) for side in chips)
    rows = [
        {"class": name, "paper_train": count, "train": train[name]}
        | {"paper_test": sides[1].counts[name], "test": test[name]}
        for name, count in sides[0].counts.items()
    ]
    alike = [train, test] == [Counter(side.counts) for side in sides]
    verdict = (
        "as in the paper" if alike else "which are not the paper's, so the figures are not like for like"
    )
    note = f"{train.total()} chips to train and {test.total()} to test, {verdict}."
    return Table(title, rows, note, {"paper_train": "the paper's train", "paper_test": "the paper's test"})


def _recognition(title: str, comparison: Comparison, claims: Mapping[str, float], counted: str) -> Table:
    rows = []
    for name, by_split in comparison.results.items():
        (figures,) = by_split["test"].measures["recognition"].rows
        ours = {key: _percent(figures[key]) for key in ("recognised", "named_rightly")}
        rows.append({"recipe": name, "paper": claims.get(name), **ours})
    note = f"{counted} The paper forces a choice, as recognised does; named rightly counts unknown as wrong."
    return Table(title, rows, note, {"paper": "the paper", "named_rightly": "named rightly"}, decimals=2)


def _noise(comparison: Comparison) -> Table:
    rows = [
        {"recipe": name}
        | {
            f"{row['snr_db']} dB": 100 * row["recognised"].value
            for row in found["test"].measures["noise"].rows
        }
        for name, found in comparison.results.items()
    ]
    note = "The paper's text gives no figures, and says that its own method falls slowest."
    return Table("Figure 3: percent recognised in noise", rows, note, decimals=2)


def _percent(share: Estimate) -> Estimate:
    return Estimate(*(100 * figure for figure in vars(share).values()))
