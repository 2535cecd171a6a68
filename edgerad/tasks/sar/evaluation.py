"""A SAR model's answers beside the labels of chips, clean and with noise."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from edgerad.data.chips import Chip
from edgerad.model.loading import Model
from edgerad.offline.evaluation.measures import calibration_error, rate
from edgerad.offline.overlap import chip_key
from edgerad.pipeline.pipeline import Pipeline
from edgerad.support.tables import Estimate, Table

NOISE_DB = (10, 5, 0, -5, -10)
THUMBNAIL = 96


class LabelledChip(NamedTuple):
    name: str
    chip: Chip
    truth: str


@dataclass(frozen=True)
class ChipOutcome:
    name: str
    truth: str
    label: str | None
    best: str | None
    confidence: float
    best_in_noise: Sequence[str | None]  # at each of NOISE_DB
    seconds: float
    missed: Chip | None  # the middle of the chip, kept only if `best` is wrong
    trained_on: bool  # whether it is among the few training chips that the model knows again


def chip_outcomes(
    model: Model, batch: Sequence[LabelledChip], seeds: Sequence[int] = ()
) -> list[ChipOutcome]:
    """With a seed for each chip, the noise sweep is run too."""
    pipeline, chips = Pipeline(model), [item.chip for item in batch]
    started = time.process_time()
    clean = pipeline.classify(chips).records([item.name for item in batch])
    seconds = (time.process_time() - started) / len(batch)
    noisy = [with_noise(chip, seed) for chip, seed in zip(chips, seeds, strict=False)]
    swept = [pipeline.classify(level).columns["best"].tolist() for level in zip(*noisy, strict=True)]
    trained = model.header["training"].get("some_chips", "").split()
    return [
        ChipOutcome(
            item.name,
            item.truth,
            record["label"],
            record["best"],
            record["confidence"] or 0.0,
            [level[index] for level in swept],
            seconds,
            _middle(item.chip) if record["best"] != item.truth else None,
            chip_key(item.chip) in trained,
        )
        for index, (item, record) in enumerate(zip(batch, clean, strict=True))
    ]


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
    """For each true class, how often each of the model's classes was the closest."""
    pairs = Counter((outcome.truth, outcome.best) for outcome in outcomes)
    return {
        truth: [pairs[truth, best] for best in model.classes] for truth in sorted({o.truth for o in outcomes})
    }


def noise_curve(outcomes: Sequence[ChipOutcome]) -> dict[int, Estimate]:
    swept = zip(*(outcome.best_in_noise for outcome in outcomes), strict=True)
    return {
        level_db: rate(sum(best == o.truth for best, o in zip(answers, outcomes, strict=True)), len(outcomes))
        for level_db, answers in zip(NOISE_DB, swept, strict=False)
    }


def sar_tables(model: Model, outcomes: Sequence[ChipOutcome]) -> list[Table]:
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
    tables = [
        Table(
            "Recognition",
            [overall],
            "Over the trained classes. Recognised: the closest class is right. Named rightly: and the chip "
            "was not called unknown. In brackets: 95% intervals.",
        ),
        Table("Each class", by_class),
        Table(
            "Confusion",
            [
                {"true class": t, **{f"as {c}": n for c, n in zip(model.classes, row, strict=True)}}
                for t, row in counts.items()
            ],
        ),
    ]
    noise = [{"snr_db": level_db, "recognised": figure} for level_db, figure in noise_curve(known).items()]
    return tables + [Table("Noise", noise, "Complex white noise, against each chip's mean power.")] * bool(
        noise
    )


def _middle(chip: Chip) -> Chip:
    top, left = (max(0, (side - THUMBNAIL) // 2) for side in chip.pixels.shape)
    return Chip(chip.pixels[top : top + THUMBNAIL, left : left + THUMBNAIL].copy())
