"""The figures of a SAR report."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from edgerad.core.offline import MOST_PANELS
from edgerad.images.chips.evaluation import (
    ChipOutcome,
    SarEvaluation,
    confusion,
    noise_curve,
    of_trained_classes,
)
from edgerad.shared.offline.plots import Captioned, annotated_matrix, label, labels, line_plot, loss_curves

MISSED_COLUMNS, MOST_MISSED = 6, 24


def figures(evaluations: Mapping[str, SarEvaluation]) -> Iterator[Captioned]:
    known = {name: of_trained_classes(e.model, e.outcomes) for name, e in evaluations.items()}
    curves = {
        name: (np.array([*curve]), np.array([figure.value for figure in curve.values()]))
        for name, outcomes in known.items()
        if (curve := noise_curve(outcomes))
    }
    if curves:
        plot = line_plot(curves, "signal-to-noise ratio (dB)", "share recognised", ylim=(0, 1.02))
        yield "Recognition against noise", "Complex white noise, against each chip's mean power.", plot
    for name, evaluation in [*evaluations.items()][:MOST_PANELS]:
        note = "Rows are true classes; columns, the labels given."
        yield f"Confusion matrix: {name}", note, _matrix(evaluation)
        if missed := evaluation.missed():
            note = f"{min(len(missed), MOST_MISSED)} of {len(missed)}, wrong names first: truth, label."
            yield f"Missed chips: {name}", note, _gallery(missed[:MOST_MISSED])
    yield from loss_curves(evaluations)


def _matrix(evaluation: SarEvaluation) -> Figure:
    rows = confusion(evaluation.model, evaluation.outcomes)
    counts = np.array([*rows.values()])
    side = min(11, 3.5 + 0.45 * max(counts.shape))
    figure = Figure((side, side))
    shares, texts = counts / counts.sum(1, keepdims=True).clip(1), np.where(counts, counts.astype(str), "")
    answers = [*evaluation.model.classes, "(unknown)"]
    annotated_matrix(figure.subplots(), shares, texts, rows, answers, cmap="Blues", vmin=0, vmax=1)
    return figure


def _gallery(missed: list[ChipOutcome]) -> Figure:
    rows = -(-len(missed) // MISSED_COLUMNS)
    figure = Figure((11, 2.5 * rows))
    names = sorted({name for outcome in missed for name in (outcome.truth, outcome.label) if name})
    short = dict(zip([None, *names], ["(unknown)", *labels(names, 24)], strict=True))
    for index, outcome in enumerate(missed, 1):
        assert outcome.missed is not None
        axes = figure.add_subplot(rows, MISSED_COLUMNS, index, xticks=[], yticks=[])
        axes.imshow(np.sqrt(np.abs(outcome.missed.pixels, dtype=np.float32)), cmap="gray")
        axes.set_title(f"{short[outcome.truth]}\n→ {short[outcome.label]}", size=8)
        axes.set_xlabel(f"{label(Path(outcome.name).name, 20)}\nconfidence {outcome.confidence:.2f}", size=8)
    return figure
