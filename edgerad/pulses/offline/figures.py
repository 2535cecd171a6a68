"""The figures of a sea report."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from edgerad.core import Array
from edgerad.core.offline import MOST_PANELS
from edgerad.pulses.data.capture import CLUTTER, TARGET
from edgerad.pulses.offline.evaluation import SeaEvaluation, SeaOutcome, feature_groups
from edgerad.pulses.offline.measures import detected_at
from edgerad.pulses.offline.sensitivity import sensitivity
from edgerad.shared.offline.plots import Captioned, annotated_matrix, line_plot, loss_curves

OUTCOMES = {
    "quiet": "#f4f6f8",
    "no score": "#c3cad1",
    "alarm in an affected cell": "#9ecae1",
    "false alarm": "#c2255c",
    "missed target": "#f0b429",
    "detected target": "#0b6e4f",
}
MAP_SIZE = (1200, 240)  # the most windows and cells that a range-time map draws


def figures(evaluations: Mapping[str, SeaEvaluation]) -> Iterator[Captioned]:
    runs = [(name, outcome) for name, evaluation in evaluations.items() for outcome in evaluation.outcomes]
    several_captures = any(len(evaluation.outcomes) > 1 for evaluation in evaluations.values())
    outcomes = {f"{name}, {outcome.name}" if several_captures else name: outcome for name, outcome in runs}
    if curves := {name: curve for name, outcome in outcomes.items() if (curve := _roc(outcome))}:
        plot = line_plot(dict([*curves.items()][:30]), "Pf", "Pd", xscale="log", ylim=(0, 1.02))
        yield "ROC curves", "The threshold on the score is moved over each capture.", plot
    found = {name: sensitivity(e.model, e.outcomes[0].capture) for name, e in evaluations.items()}
    if swept := {name: (np.array([*pd]), np.array([*pd.values()])) for name, pd in found.items() if pd}:
        plot = line_plot(swept, "signal-to-clutter ratio (dB)", "Pd as deployed", ylim=(0, 1.02))
        note = "A synthetic floating, fading target, added to one clutter cell of the first test capture."
        yield "Pd against signal-to-clutter ratio", note, plot
    for name, outcome in [*outcomes.items()][:MOST_PANELS]:
        note = "The score, then each decision beside the truth. A long or wide capture is sampled."
        yield f"Range and time: {name}", note, _map(outcome)
    yield from _features(*next(iter(evaluations.items())))
    yield from loss_curves(evaluations)


def _roc(outcome: SeaOutcome) -> tuple[Array, Array] | None:
    target, clutter = outcome.scores_of(TARGET), outcome.scores_of(CLUTTER)
    scored = np.isfinite(clutter).sum()
    if not len(target) or scored < 2:
        return None
    rates = np.geomspace(1 / scored, 1, 80)
    return rates, np.array([detected_at(rate, target, clutter).mean() for rate in rates])


def _drawn_windows(outcome: SeaOutcome) -> Array:
    """One window at random from each stretch of time. Pooled, one hit would hide the misses beside it."""
    count = len(outcome.truth)
    starts = np.arange(0, count, step := -(-count // MAP_SIZE[0]))
    return np.minimum(starts + np.random.default_rng(0).integers(step, size=len(starts)), count - 1)


def _map(outcome: SeaOutcome) -> Figure:
    windows, cells = _drawn_windows(outcome), outcome.truth.shape[1]
    starts = np.arange(0, cells, -(-cells // MAP_SIZE[1]))
    truth, said, score = (values[windows] for values in (outcome.truth, outcome.detected, outcome.score))
    target = truth == TARGET
    cases = [target & said, target, said & (truth == CLUTTER), said, np.isnan(score)]
    kinds = np.select(cases, [5, 4, 3, 2, 1])
    # Each group of cells is drawn as one of them: a target's if there is one, else the first.
    chosen = np.minimum.reduceat(np.where(target, np.arange(cells), cells), starts, 1)
    chosen = np.where(chosen < cells, chosen, starts)
    score, kinds = (np.take_along_axis(values, chosen, 1).T for values in (score, kinds))
    has_range = outcome.capture.radar.range_step_m is not None
    across = outcome.capture.radar.range_m(starts) if has_range else starts
    figure = Figure((11, 5))
    above, below = figure.subplots(2, sharex=True, sharey=True)
    low, high = np.nanquantile(score, (0.02, 0.995)) if np.isfinite(score).any() else (0, 1)
    mesh = above.pcolormesh(outcome.time_s[windows], across, score, vmin=low, vmax=high)
    figure.colorbar(mesh, label="score")
    colours = ListedColormap([*OUTCOMES.values()])
    below.pcolormesh(outcome.time_s[windows], across, kinds, cmap=colours, vmin=-0.5, vmax=5.5)
    below.set_xlabel("time (s)")
    figure.supylabel("range (m)" if has_range else "cell", size=9)
    patches = [Patch(color=colour, label=name) for name, colour in OUTCOMES.items()]
    figure.legend(handles=patches[::-1], loc="outside lower center", ncols=6, frameon=False)
    return figure


def _features(name: str, evaluation: SeaEvaluation) -> Iterator[Captioned]:
    model, outcome = evaluation.model, max(evaluation.outcomes, key=lambda o: len(o.target_features))
    names = model.new_extractor().feature_names
    classes = {"clutter": outcome.clutter_features, "target": outcome.target_features}
    classes = {kind: rows[:: 1 + len(rows) // 1500] for kind, rows in classes.items() if len(rows) > 2}
    if len(names) < 2 or not classes:
        return
    pairs = [group for group in feature_groups(model) if len(group) == 2]
    rows = [(classes, names, pairs or [*combinations(range(len(names)), 2)][:3])]
    diagnostics = model.diagnostics()
    if output := diagnostics.output:
        outputs = {kind: model.graph(x, output) for kind, x in classes.items()}
        if len(columns := range(next(iter(outputs.values())).shape[1])) > 1:
            rows.append((outputs, [f"{output} {i + 1}" for i in columns], [*combinations(columns, 2)][:3]))
    note = f"{name}, on {outcome.name}."
    yield diagnostics.output_title, note, _scatters(rows)
    figure = Figure((4.6 * len(classes), 4))
    panels = figure.subplots(1, len(classes), squeeze=False)[0]
    for axes, (kind, x) in zip(panels, classes.items(), strict=True):
        with np.errstate(invalid="ignore"):
            matrix = np.corrcoef(x, rowvar=False)
        texts = np.char.mod("%.2f", matrix)
        annotated_matrix(axes, matrix, texts, names, names, cmap="RdBu_r", vmin=-1, vmax=1)
        axes.set_title(kind)
    yield "Correlations of the features", note, figure


def _scatters(rows: list[Any]) -> Figure:
    figure = Figure((11, 3.2 * len(rows)))
    for line, (classes, names, pairs) in zip(figure.subplots(len(rows), 3, squeeze=False), rows, strict=True):
        for axes, (x, y) in zip(line, pairs, strict=False):
            for (kind, values), colour in zip(classes.items(), ("#7f93a6", "#c2255c"), strict=False):
                axes.scatter(*values.T[[x, y]], s=5, color=colour, alpha=0.5, linewidths=0, label=kind)
            axes.set(xlabel=names[x], ylabel=names[y])
        for axes in line[len(pairs) :]:
            axes.remove()
    figure.axes[0].legend(frameon=False, markerscale=3)
    return figure
