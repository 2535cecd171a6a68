"""The sea paper's tables 3 to 5 and figures 6 to 8."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from edgerad import EdgeradError, InputError, ReadOptions, Table, Workers, find_captures, open_capture
from edgerad.offline import Evaluation, Split, classifier_variants, compare, load_recipe, make_splits
from edgerad_models.papers import Results, own_recipes

log = logging.getLogger("edgerad")

WINDOWS = {128: 3, 512: 4}  # pulses, and the table of separability for each
CLASSIFIERS = ("cart", "logistic", "svm", "kmeans-svm", "pca", "mdml")
CLAIMED_PD = {"dml-eocsvm": "above 0.80", "svm": "below 0.54"}  # in figure 7
CLAIMED_ITERATIONS = {0.02: 6, 0.03: 7}  # for each lambda, in figure 8
# McMaster's number for each of the paper's records, and the time in its file's name.
RECORDS = {17: "135603", 26: "220902", 30: "191449", 31: "202217", 40: "001635"}
RECORDS |= {54: "163625", 280: "023604", 310: "162155", 311: "162658", 320: "174259"}
HEADINGS = {"pd": "Pd", "f1": "F1", "deployed_pd": "Pd as deployed", "deployed_pf": "Pf as deployed"}
HEADINGS |= {"paper": "the paper", "paper_pd": "the paper's Pd", "paper_f1": "the paper's F1"}
HEADINGS |= {"paper_accuracy": "the paper's accuracy", "paper_gain": "the paper's gain"}
AT_EQUAL_PF = (
    "Pd, accuracy and F1 are at Pf 0.01 on each record, as the paper tunes its false alarms to that."
)


def tables(folder: Path, own: Sequence[str], options: ReadOptions, workers: Workers) -> Results:
    added, splits = own_recipes(own, "sea", window=128), [*_splits(folder, options)]
    if not splits:
        raise InputError(f"{folder}: no capture in it has a known target; mark one with `edgerad label`")
    averages, records, fused = [], [], {}
    for window, number in WINDOWS.items():
        recipe = load_recipe("dml-eocsvm", settings={"window": window})
        comparison = compare(classifier_variants(recipe), splits, workers)
        yield from comparison.errors
        averages += [{"window": window, "features": k, **_figures(v)} for k, v in comparison.results.items()]
        fused[window] = comparison.results.get("fused", {})
        records += [_record(name, window, evaluation) for name, evaluation in fused[window].items()]
        yield _separability(f"Table {number}: separability G, {window} pulses", window, fused[window])
    note = f"The paper's text gives no figures, and says that fusion is best in each. {AT_EQUAL_PF}"
    yield Table("Table 5: feature domains, records pooled", averages, note, HEADINGS)
    yield Table("Figure 6: the paper's method on each record", records, AT_EQUAL_PF, HEADINGS)

    recipes = {name: load_recipe("dml-eocsvm", name) for name in ("dml-eocsvm", *CLASSIFIERS)}
    comparison = compare(recipes | added, splits, workers)
    yield from comparison.errors
    rows = [
        {"classifier": k, "paper_pd": CLAIMED_PD.get(k), **_figures(v)} for k, v in comparison.results.items()
    ]
    yield Table("Figure 7: classifiers, 128 pulses, records pooled", rows, AT_EQUAL_PF, HEADINGS)
    yield comparison

    split = next((split for split in splits if split.name == "26"), splits[0])
    settings = {value: {"window": 512, "classifier.regularisation": value} for value in CLAIMED_ITERATIONS}
    recipes = {str(value): load_recipe("dml-eocsvm", settings=own) for value, own in settings.items()}
    found = compare(recipes, [split], workers)
    rows = [
        {"lambda": float(value), "paper": CLAIMED_ITERATIONS[float(value)]}
        | {"iterations": len(by_split[split.name].model.header["training"]["notes"]["loss"]) - 1}
        for value, by_split in found.results.items()
    ]
    note = f"On record {split.name}, to a change in loss below 0.001. The paper's are of record 26."
    yield Table("Figure 8: iterations to converge, 512 pulses", rows, note, HEADINGS)


def _splits(folder: Path, options: ReadOptions) -> Iterator[Split]:
    """Files that differ by `train` and `test` in their paths are a pair. Any other is cut at 70%."""
    paths, names = find_captures(folder, options), set()
    below = {path: str(path).removeprefix(str(folder)).lower() for path in paths}
    tests = {re.sub("test(ing)?", "*", name): path for path, name in below.items() if "test" in name}
    keys = {path: re.sub("train(ing)?", "*", name) for path, name in below.items()}
    paired = {tests[key] for key in keys.values() if key in tests}
    for path in (path for path in paths if path not in paired):
        try:
            train, *test = (open_capture(p, options) for p in (path, tests.get(keys[path])) if p)
            if not all(any(span.label == "target" for span in capture.spans) for capture in (train, *test)):
                raise InputError(f"{path}: it has no labelled target")
            (split,) = make_splits("sea", [train], test)
        except EdgeradError as error:
            log.warning("%s; it is passed over", error)
            continue
        numbers = re.findall(r"\d+", below[path])
        record = next((str(k) for k, time in RECORDS.items() if {str(k), time} & {*numbers}), path.stem)
        names.add(name := f"{record} ({path})" if record in names else record)
        yield split._replace(name=name)


def _figures(by_split: Mapping[str, Evaluation[Any]]) -> dict[str, Any]:
    evaluations = [*by_split.values()]
    figures = evaluations[0].summary(evaluations)
    counts = [evaluation.measures["counts"].rows[0] for evaluation in evaluations]
    targets, clutter = (sum(row[key] for row in counts) for key in ("targets", "clutter"))
    hits, alarms = figures["pd_at_equal_pf"].value * targets, figures["equal_pf"] * clutter
    return {
        "pd": figures["pd_at_equal_pf"],
        "accuracy": (hits + clutter - alarms) / (targets + clutter),
        "f1": 2 * hits / (hits + alarms + targets),
        "deployed_pd": figures["pd"].value,
        "deployed_pf": figures["pf"].value,
    }


def _record(name: str, window: int, evaluation: Evaluation[Any]) -> dict[str, Any]:
    ours, record = _figures({name: evaluation}), name.split()[0]
    pd, accuracy = ("above 0.80", "above 0.85") if record in ("30", "310") else ("above 0.90",) * 2
    claims = {"pd": pd, "accuracy": accuracy, "f1": "above 0.90" if window == 512 else None}
    row: dict[str, Any] = {"record": name, "window": window}
    for key, claim in claims.items():
        row |= {f"paper_{key}": claim if record in map(str, RECORDS) else None, key: ours[key]}
    return row


def _separability(title: str, window: int, by_split: Mapping[str, Evaluation[Any]]) -> Table:
    rows = []
    for name, evaluation in by_split.items():
        for found in getattr(evaluation.measures.get("separability"), "rows", ()):
            pairs = {key: value for key, value in found.items() if "+" in key}
            gain = found["fused"] * len(pairs) / sum(pairs.values())
            claim = "almost 2" if window == 512 and name in ("30", "40") else "above 1"
            rows.append({"record": name, **pairs, "fused": found["fused"], "paper_gain": claim, "gain": gain})
    return Table(title, rows, "The gain is the fused feature's G over the mean of the pairs'.", HEADINGS)
