"""The figures of a report on scenes."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from edgerad.core.offline import MOST_PANELS
from edgerad.images.scenes.evaluation import MOST_PICTURED, Mistake, SceneEvaluation, by_score
from edgerad.shared.offline.plots import Captioned, label, labels, line_plot, loss_curves

GALLERY_COLUMNS = 6
BOX_COLOURS = {"label": "#3fd0ff", "the model's box": "#ffb000"}
MARKS_APART = 0.06  # in recall and precision together, so that the scores beside them can be read


def figures(evaluations: Mapping[str, SceneEvaluation]) -> Iterator[Captioned]:
    note = "At an overlap of 0.5. A mark gives the least score there; a ring is the threshold in use."
    yield "Precision against recall", note, _curves(evaluations)
    for name, evaluation in [*evaluations.items()][:MOST_PANELS]:
        for title, note, mistakes in evaluation.mistakes().values():
            if pictured := mistakes[:MOST_PICTURED]:
                caption = f"{len(pictured)} of {len(mistakes)}, each drawn in a thick line. {note}"
                yield f"{title}: {name}", caption, _gallery(pictured)
    yield from loss_curves(evaluations)


def _curves(evaluations: Mapping[str, SceneEvaluation]) -> Figure:
    def points(evaluation: SceneEvaluation, scores: Any) -> Any:
        found = by_score(evaluation.outcomes, np.array(scores))
        return np.array([found["recall"], found["precision"]], float)

    curves = {name: points(evaluation, np.linspace(0, 1, 501)) for name, evaluation in evaluations.items()}
    figure = line_plot(curves, "recall", "precision", xlim=(0, 1.02), ylim=(0, 1.06))
    axes, marked = figure.axes[0], list[Any]()
    for evaluation, line in zip(evaluations.values(), [*axes.lines], strict=True):
        scores = [evaluation.min_score] * (evaluation.min_score is not None) + [n / 10 for n in range(1, 10)]
        for score, point in zip(scores, points(evaluation, scores).T, strict=True):
            in_use, colour = score == evaluation.min_score, line.get_color()
            if in_use:
                axes.plot(*point, "o", markersize=9, fillstyle="none", color=colour)
            if np.isfinite(point).all() and all(abs(point - other).sum() > MARKS_APART for other in marked):
                axes.plot(*point, "o", markersize=3, color=colour)
                axes.annotate(f"{score:g}", point, (5, 5), textcoords="offset points", size=8, color=colour)
                marked.append(point)
    return figure


def _gallery(mistakes: list[Mistake]) -> Figure:
    rows = -(-len(mistakes) // GALLERY_COLUMNS)
    figure = Figure((11, 0.4 + 2.2 * rows))
    names = labels((Path(mistake.scene).name for mistake in mistakes), 24)
    for index, (mistake, name) in enumerate(zip(mistakes, names, strict=True), 1):
        pixels, own, *boxes = mistake.cut_out
        axes = figure.add_subplot(rows, GALLERY_COLUMNS, index, xticks=[], yticks=[])
        axes.imshow(pixels, cmap="gray", vmin=0, vmax=255, extent=(0, pixels.shape[1], len(pixels), 0))
        axes.autoscale(False)
        for some, colour, style in zip(boxes, BOX_COLOURS.values(), ("-", "--"), strict=True):
            for box in some:
                width = 2.2 if (box == own).all(1).any() else 0.9
                outline = Rectangle(box[:2], *box[2:] - box[:2], fill=False, color=colour, ls=style, lw=width)
                axes.add_patch(outline).set_in_layout(False)
        axes.set_title(label(mistake.label, 12) + (f" {mistake.score:.2f}" if mistake.score else ""), size=9)
        axes.set_xlabel(name, size=8)
    keys = [Patch(color=colour, label=name) for name, colour in BOX_COLOURS.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    return figure
