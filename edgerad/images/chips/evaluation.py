"""A SAR model's answers beside the labels of chips, clean and with noise."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from edgerad.core import (
    Array,
    EdgeradError,
    Estimate,
    Inference,
    Model,
    Pipeline,
    Table,
    batches,
    expanded,
    log,
    progress,
)
from edgerad.core.offline import Contest, Evaluation
from edgerad.images.chip_files.classes import one_spelling
from edgerad.images.chip_files.finding import find_chips
from edgerad.images.chip_files.lists import ChipEntry
from edgerad.images.chips.dataset import chip_key
from edgerad.images.chips.geometry import Geometry
from edgerad.images.chips.task import CHIPS_FOR_WORKER, advise_if_mostly_unknown, opened_chips
from edgerad.images.data.chips import Chip, middle
from edgerad.shared.offline.measures import calibration_error, jackknifed, rate

NOISE_DB = (10, 5, 0, -5, -10)  # the signal-to-noise ratios of the noise sweep
THUMBNAIL = 96  # pixels a side that are kept of a missed chip, for the report
MOST_PRINTED = 16  # missed chips that a terminal lists
READING = ("reread_scale", "reread_turn_deg")  # the columns that say how a chip was read again


@dataclass(frozen=True)
class ChipOutcome:
    name: str
    truth: str
    label: str | None
    best: str | None
    confidence: float
    best_in_noise: Sequence[str | None]  # at each of NOISE_DB
    seconds: float
    missed: Chip | None  # the middle of the chip, kept only if `label` is wrong
    trained_on: bool  # whether it is among the sample of training chips whose hashes the model holds
    familiarity: float  # or the confidence, from a decision that gives none
    reading: tuple[Any, ...]


class SarEvaluation(Evaluation[ChipOutcome]):
    headings: ClassVar = {
        "recognised": "closest is right",
        "named_rightly": "named rightly",
        "unknown": "called unknown",
        "calibration_error": "calibration error",
        "oscr": "OSCR",
        "snr_db": "signal to noise, dB",
    }

    @classmethod
    def contest(cls, evaluations: Sequence[Self]) -> Contest:
        """All are rated on the same chips, by what no threshold moves. A class that any knows is known."""
        found = [{(o.name, o.reading): o for o in evaluation.outcomes} for evaluation in evaluations]
        # Only a chip that is called unknown is read again, so its reading does depend on a threshold.
        names = [name for name in found[0] if all(name in others for others in found)]
        tested = {found[0][name].truth for name in names}
        each_knows = [tested & {*evaluation.model.classes} for evaluation in evaluations]
        known, notes = set[str]().union(*each_knows), []
        if lacking := ", ".join(sorted(known - set.intersection(*each_knows))):
            notes.append(f"Only some candidates know {lacking}; the others get those chips wrong.")
            log.warning(
                "the candidates know different classes; those that lack %s rank lower for it", lacking
            )
        if left_out := len({name for chips in found for name, _ in chips}) - len(names):
            notes.append(f"{left_out} chips are left out, which the candidates did not all read alike.")
        rows = [_open_set_rows([chips[name] for name in names], known) for chips in found]
        if known == tested:
            right: list[Any] = [{place: (row[1], 1) for place, row in enumerate(own)} for own in rows]
            return Contest("closest is right", right, " ".join(notes))
        notes.append(
            "OSCR is the chance that a known chip is recognised, and is more familiar than a stranger."
        )
        tallies = [jackknifed(partial(oscr, own), len(names)) if known else {} for own in rows]
        return Contest("OSCR", tallies, " ".join(notes))

    def missed(self) -> list[ChipOutcome]:
        """Wrong names first, the surest of them first."""
        missed = (outcome for outcome in self.outcomes if outcome.missed is not None)
        return sorted(missed, key=lambda outcome: (outcome.label is None, -outcome.confidence))

    def measure(self) -> dict[str, Table]:
        model, outcomes = self.model, self.outcomes
        known, overall = of_trained_classes(model, outcomes), _overall(model, outcomes)
        if known:
            confidence, right = np.array([(o.confidence, o.best == o.truth) for o in known]).T
            overall["calibration_error"] = calibration_error(confidence, right)
        counts = confusion(model, outcomes)
        by_class = []
        for truth in counts:
            own = [outcome for outcome in outcomes if outcome.truth == truth]
            figures = recognition_figures(own)
            if truth not in model.classes:
                figures |= {"recognised": Estimate(), "named_rightly": Estimate()}
            by_class.append({"class": truth, "trained": truth in model.classes, "chips": len(own), **figures})
        answers = [*(f"as {name}" for name in model.classes), "called unknown"]
        confused = [
            {"true class": truth, **dict(zip(answers, row, strict=True))} for truth, row in counts.items()
        ]
        note = (
            "Over the trained classes. A chip is named rightly if the closest class is right and it was "
            "not called unknown. In brackets: 95% intervals."
        )
        if reread := sum(any(outcome.reading) for outcome in outcomes):
            note += f" Chips read again, turned or rescaled: {reread}."
        tables = {
            "recognition": Table("Recognition", [overall], note),
            "classes": Table("Each class", by_class),
            "confusion": Table("Confusion", confused),
        }
        if noise := [{"snr_db": level, "recognised": figure} for level, figure in noise_curve(known).items()]:
            tables["noise"] = Table("Noise", noise, "Complex white noise, against each chip's mean power.")
        if missed := [
            {"chip": o.name, "class": o.truth, "label": o.label, "best": o.best, "confidence": o.confidence}
            for o in self.missed()
        ]:
            tables["missed"] = Table("Missed chips", missed, "Wrong names first.", most_printed=MOST_PRINTED)
        return tables

    @classmethod
    def summary(cls, evaluations: Sequence[Self]) -> dict[str, Any]:
        outcomes = [outcome for evaluation in evaluations for outcome in evaluation.outcomes]
        figures = _overall(evaluations[0].model, outcomes)
        return {**figures, "us_per_frame": 1e6 * sum(o.seconds for o in outcomes) / len(outcomes)}

    @classmethod
    def figures(cls, evaluations: Mapping[str, Self]) -> Iterator[Any]:
        from edgerad.images.chips.figures import figures

        return figures(evaluations)


def evaluate_chips(inference: Inference, data: Sequence[Any], noise: bool) -> SarEvaluation:
    find = partial(find_chips, labelled=True, options=inference.read_options)
    entries = list(enumerate(expanded(data, find)))
    shares = batches(entries, CHIPS_FOR_WORKER)
    results = inference.workers.chain(partial(_outcomes, inference, noise), shares)
    evaluation = SarEvaluation(inference.model, progress(results, "Evaluating", len(entries)))
    if seen := next((outcome.name for outcome in evaluation.outcomes if outcome.trained_on), None):
        evaluation.warn_of_training_data(seen)
    labels = [outcome.label for outcome in of_trained_classes(inference.model, evaluation.outcomes)]
    advise_if_mostly_unknown(inference, _items(entries), labels)
    return evaluation


def _items(entries: Sequence[tuple[int, Any]]) -> list[Any]:
    """Without the label of a chip that is given with one."""
    return [e[0] if isinstance(e, tuple) and not isinstance(e, ChipEntry) else e for _, e in entries]


def _outcomes(
    inference: Inference, noise: bool, entries: Sequence[tuple[int, Any]]
) -> Iterator[ChipOutcome | EdgeradError]:
    """Each entry is a number, which seeds its noise, and a path or a chip with its label."""
    model, pipeline = inference.model, Pipeline(inference.model)
    trained = model.header["training"].get("some_chips", "").split()
    geometry = Geometry.of(model.expects)
    for batch in opened_chips(inference, _items(entries)):
        if isinstance(batch, EdgeradError):
            yield batch
            continue
        numbers, pairs = zip(*(entries[place] for place in batch), strict=True)
        chips, truths = [*batch.values()], one_spelling([pair[1] for pair in pairs], model.classes)
        started = time.process_time()
        records = pipeline.classify(chips).records("")
        seconds = (time.process_time() - started) / len(chips)
        chips = [geometry.brought(chip, stretch=False) for chip in chips]  # as in training
        noisy = map(with_noise, chips, numbers if noise else ())
        swept = [pipeline.classify(level).columns["best"].tolist() for level in zip(*noisy, strict=True)]
        for index, (chip, truth, record) in enumerate(zip(chips, truths, records, strict=True)):
            given = pairs[index][0]
            is_right = record["label"] == (truth if truth in model.classes else None)
            yield ChipOutcome(
                f"chip {numbers[index]}" if isinstance(given, Chip) else str(given),
                truth,
                record["label"],
                record["best"],
                record["confidence"] or 0.0,
                [level[index] for level in swept],
                seconds,
                None if is_right else Chip(middle(chip.pixels, THUMBNAIL).copy()),
                chip_key(chip) in trained,
                record.get("familiarity", record["confidence"]) or 0.0,
                tuple(map(record.get, READING)),
            )


def with_noise(chip: Chip, seed: int) -> list[Chip]:
    """The magnitudes after adding complex white noise, at each of NOISE_DB below the chip's mean power."""
    pixels = chip.pixels.astype(np.float32)
    noise = np.random.default_rng(seed).standard_normal((2, *pixels.shape), np.float32)
    noise *= np.sqrt(np.mean(np.square(pixels, dtype=np.float64)) / 2)
    scaled = (noise * 10 ** (-level_db / 20) for level_db in NOISE_DB)
    return [replace(chip, pixels=np.abs(pixels + real + 1j * imaginary)) for real, imaginary in scaled]


def recognition_figures(outcomes: Sequence[ChipOutcome]) -> dict[str, Estimate]:
    count = len(outcomes)
    return {
        "recognised": rate(sum(outcome.best == outcome.truth for outcome in outcomes), count),
        "named_rightly": rate(sum(outcome.label == outcome.truth for outcome in outcomes), count),
        "unknown": rate(sum(outcome.label is None for outcome in outcomes), count),
    }


def _overall(model: Model, outcomes: Sequence[ChipOutcome]) -> dict[str, Any]:
    known = of_trained_classes(model, outcomes)
    figures = {"chips": len(known), **recognition_figures(known)}
    if known and (strangers := len(outcomes) - len(known)):
        figures |= {"strangers": strangers, "oscr": oscr(_open_set_rows(outcomes, {*model.classes}))}
    return figures


def _open_set_rows(outcomes: Sequence[ChipOutcome], classes: set[str]) -> Array:
    return np.array([(o.truth in classes, o.best == o.truth, o.familiarity) for o in outcomes], float)


def oscr(rows: Array, chosen: Array | slice = slice(None)) -> float:
    """The area under the open-set classification rate curve, from (chip, 3): known, right and familiarity.

    It is the chance that a known chip is recognised, and is more familiar than a stranger. A tie counts half.
    """
    known, right, familiarity = rows[chosen].T
    strangers, recognised = np.sort(familiarity[known == 0]), familiarity[right == 1]
    beaten = sum(np.searchsorted(strangers, recognised, side).sum() for side in ("left", "right")) / 2
    return float(beaten / (known.sum() * len(strangers)) if known.any() and len(strangers) else right.mean())


def of_trained_classes(model: Model, outcomes: Sequence[ChipOutcome]) -> list[ChipOutcome]:
    return [outcome for outcome in outcomes if outcome.truth in model.classes]


def confusion(model: Model, outcomes: Sequence[ChipOutcome]) -> dict[str, list[int]]:
    """For each true class, how often the label was each of the model's classes, and then unknown."""
    pairs, truths = Counter((o.truth, o.label) for o in outcomes), sorted({o.truth for o in outcomes})
    return {truth: [pairs[truth, label] for label in (*model.classes, None)] for truth in truths}


def noise_curve(outcomes: Sequence[ChipOutcome]) -> dict[int, Estimate]:
    swept = zip(*(outcome.best_in_noise for outcome in outcomes), strict=True)
    return {
        level_db: rate(sum(best == o.truth for best, o in zip(answers, outcomes, strict=True)), len(outcomes))
        for level_db, answers in zip(NOISE_DB, swept, strict=False)
    }
