"""The figures of a report on scenes."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from edgerad.core.offline.report import MOST_PANELS, Captioned, label, line_plot
from edgerad.images.scene_picture import NAMED
from edgerad.images.scenes.evaluation import Mistake, SceneEvaluation, precision_curves
from edgerad.images.scenes.matching import RECALLS

GALLERY_COLUMNS = 8


def figures(evaluations: Mapping[str, SceneEvaluation]) -> Iterator[Captioned]:
    found = {name: precision_curves(evaluation.outcomes) for name, evaluation in evaluations.items()}
    if curves := {name: (RECALLS, curve[0]) for name, curve in found.items() if curve is not None}:
        plot = line_plot(curves, "recall", "precision", xlim=(0, 1), ylim=(0, 1.02))
        yield "Precision against recall", "At an overlap of 0.5, as the least score is lowered.", plot
    for name, evaluation in [*evaluations.items()][:MOST_PANELS]:
        for title, note, mistakes in evaluation.mistakes().values():
            if mistakes:
                yield f"{title}: {name}", note, _gallery(mistakes)


def _gallery(mistakes: list[Mistake]) -> Figure:
    rows = -(-len(mistakes) // GALLERY_COLUMNS)
    figure = Figure((11, 1.8 * rows))
    for index, mistake in enumerate(mistakes, 1):
        assert mistake.cut_out is not None
        pixels, (left, top, right, bottom) = mistake.cut_out
        axes = figure.add_subplot(rows, GALLERY_COLUMNS, index, xticks=[], yticks=[])
        axes.imshow(pixels, cmap="gray", vmin=0, vmax=255, extent=(0, pixels.shape[1], len(pixels), 0))
        axes.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, color=NAMED))
        axes.set_title(label(mistake.label, 12) + (f" {mistake.score:.2f}" if mistake.score else ""), size=8)
        axes.set_xlabel(label(Path(mistake.scene).name, 20), size=7)
    return figure
