"""A SAR model's answers beside the labels of chips, clean and with noise."""

import time
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from edgerad.core import (
    EdgeradError,
    Estimate,
    Inference,
    Model,
    Pipeline,
    Table,
    batches,
    expanded,
    progress,
)
from edgerad.core.offline import Evaluation, calibration_error, rate
from edgerad.images.chip_files.classes import one_spelling
from edgerad.images.chip_files.finding import find_chips
from edgerad.images.chip_files.lists import ChipEntry
from edgerad.images.chips.geometry import Geometry
from edgerad.images.chips.overlap import chip_key
from edgerad.images.chips.task import CHIPS_FOR_WORKER, advise_if_mostly_unknown, opened_chips
from edgerad.images.data.chips import Chip

NOISE_DB = (10, 5, 0, -5, -10)  # the signal-to-noise ratios of the noise sweep
THUMBNAIL = 96  # pixels a side that are kept of a missed chip, for the report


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


class SarEvaluation(Evaluation[ChipOutcome]):
    ranked_by = "labelled rightly"
    headings: ClassVar = {
        "recognised": "closest is right",
        "named_rightly": "named rightly",
        "unknown": "called unknown",
        "calibration_error": "calibration error",
        "snr_db": "signal to noise, dB",
    }

    def tallies(self) -> dict[Hashable, tuple[float, float]]:
        """A chip of an untrained class is labelled rightly when it is called unknown."""
        return {o.name: (o.label == right_label(self.model, o.truth), 1) for o in self.outcomes}

    def measure(self) -> dict[str, Table]:
        model, outcomes = self.model, self.outcomes
        known = of_trained_classes(model, outcomes)
        overall: dict[str, Any] = {"chips": len(known), **recognition_figures(known)}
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
        tables = {
            "recognition": Table("Recognition", [overall], note),
            "classes": Table("Each class", by_class),
            "confusion": Table("Confusion", confused),
        }
        if noise := [{"snr_db": level, "recognised": figure} for level, figure in noise_curve(known).items()]:
            tables["noise"] = Table("Noise", noise, "Complex white noise, against each chip's mean power.")
        return tables

    @classmethod
    def summary(cls, evaluations: Sequence[Self]) -> dict[str, Any]:
        outcomes = [outcome for evaluation in evaluations for outcome in evaluation.outcomes]
        figures = recognition_figures(of_trained_classes(evaluations[0].model, outcomes))
        return {**figures, "us_per_frame": 1e6 * sum(o.seconds for o in outcomes) / len(outcomes)}

    @classmethod
    def figures(cls, evaluations: Mapping[str, Self]) -> Iterator[Any]:
        from edgerad.images.chips.figures import figures

        return figures(evaluations)


def evaluate_chips(inference: Inference, data: Sequence[Any], noise: bool) -> SarEvaluation:
    entries = list(
        enumerate(expanded(data, partial(find_chips, labelled=True, options=inference.read_options)))
    )
    results = inference.workers.chain(
        partial(_outcomes, inference, noise), batches(entries, CHIPS_FOR_WORKER)
    )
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
            yield ChipOutcome(
                f"chip {numbers[index]}" if isinstance(given, Chip) else str(given),
                truth,
                record["label"],
                record["best"],
                record["confidence"] or 0.0,
                [level[index] for level in swept],
                seconds,
                _middle(chip) if record["label"] != right_label(model, truth) else None,
                chip_key(chip) in trained,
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


def of_trained_classes(model: Model, outcomes: Sequence[ChipOutcome]) -> list[ChipOutcome]:
    return [outcome for outcome in outcomes if outcome.truth in model.classes]


def confusion(model: Model, outcomes: Sequence[ChipOutcome]) -> dict[str, list[int]]:
    """For each true class, how often the label was each of the model's classes, and then unknown."""
    pairs, truths = Counter((o.truth, o.label) for o in outcomes), sorted({o.truth for o in outcomes})
    return {truth: [pairs[truth, label] for label in (*model.classes, None)] for truth in truths}


def right_label(model: Model, truth: str) -> str | None:
    return truth if truth in model.classes else None


def noise_curve(outcomes: Sequence[ChipOutcome]) -> dict[int, Estimate]:
    swept = zip(*(outcome.best_in_noise for outcome in outcomes), strict=True)
    return {
        level_db: rate(sum(best == o.truth for best, o in zip(answers, outcomes, strict=True)), len(outcomes))
        for level_db, answers in zip(NOISE_DB, swept, strict=False)
    }


def _middle(chip: Chip) -> Chip:
    top, left = (max(0, (side - THUMBNAIL) // 2) for side in chip.pixels.shape)
    return Chip(chip.pixels[top : top + THUMBNAIL, left : left + THUMBNAIL].copy())
