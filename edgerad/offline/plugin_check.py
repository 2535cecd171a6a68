"""One call for a plugin's own tests, which holds a recipe's stages to the pipeline's contracts."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from os import PathLike
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.capture import Capture, Span
from edgerad.data.chips import Chip
from edgerad.data.pulses import Pulses, Radar
from edgerad.data.records import Verdicts
from edgerad.model.loading import Model
from edgerad.offline.dataset import Data, gather
from edgerad.offline.recipe import Recipe, load_recipe
from edgerad.offline.training import fit_model
from edgerad.pipeline.pipeline import Pipeline
from edgerad.tasks.sea.windowing import Windower


def check_plugin(recipe: str | PathLike[str], data: Data = (), *, classifier: str | None = None) -> None:
    """Train the recipe, on `data` or on made-up data, and raise AssertionError at the first broken contract.

    The contracts: shapes and types; a graph that agrees with its estimator and loads; the same model
    from the same seed; no look ahead; the same results however frames are batched; all memory in
    `state`; and a faulty cell that spoils no other.

    >>> check_plugin("dml-eocsvm", classifier="cart")
    """
    chosen = load_recipe(recipe, classifier)
    training = gather(
        chosen, data or (_made_up_capture(chosen) if chosen.task == "sea" else _made_up_chips())
    )
    if chosen.task == "sea":
        block = next(training.captures[0].blocks(chosen.window + 63 * chosen.hop))
        windows = next(Windower(chosen.window, chosen.hop).push(block))
        _check_features(chosen, windows, windows.faults.shape)
    else:
        _check_features(chosen, training.chips[:8], (len(training.chips[:8]),))
    model = fit_model(chosen, training)
    _require(
        fit_model(chosen, training).content == model.content, "seed: two trainings gave different models"
    )
    if chosen.task == "sea":
        _check_stream(model, block)
    else:
        _check_chips(model, training.chips[:8])


def _check_features(recipe: Recipe, frames: Any, leading: tuple[int, ...]) -> None:
    features = recipe.new_stage("extractor").extract(frames)
    _require(features.dtype == np.float32, f"shapes: the features are {features.dtype}, not float32")
    _require(
        features.shape[:-1] == leading, f"shapes: the features are {features.shape}, not {leading} + (n,)"
    )


def _check_stream(model: Model, block: Pulses) -> None:
    def run(pipeline: Pipeline, *blocks: Pulses) -> Array:
        return _results(verdicts for part in blocks for verdicts in pipeline.push(part))

    whole = run(Pipeline(model), block)
    half = len(whole) // 2
    resume = block.first_pulse + half * model.hop
    first = Pipeline(model)
    early = run(first, block.between(block.first_pulse, resume - model.hop + model.window))
    _require(_same(early, whole[:half]), "causality: early results change when later pulses are left out")

    cuts = np.random.default_rng(0).integers(block.first_pulse, block.stop_pulse, len(whole))
    edges = pairwise(sorted({block.first_pulse, *cuts.tolist(), block.stop_pulse}))
    cut = run(Pipeline(model), *(block.between(*edge) for edge in edges))
    _require(_same(cut, whole), "block cutting: results depend on how the pulses are cut into blocks")

    second = Pipeline(model)
    second.restore(first.snapshot())
    late = run(second, block.between(resume, block.stop_pulse))
    _require(
        _same(late, whole[half:]), "state: a restored stage goes on differently; keep all memory in `state`"
    )

    iq = block.iq.astype(np.float32)
    iq[: len(iq) // 2, 0] = np.nan
    spoilt = run(Pipeline(model), Pulses(iq, block.first_pulse, block.radar))
    still_scored = np.isfinite(spoilt[-1, :, -1]) >= np.isfinite(whole[-1, :, -1])
    _require(still_scored[1:].all(), "faults: one faulty cell leaves others unscored; heed `valid`")


def _check_chips(model: Model, chips: Sequence[Chip]) -> None:
    pipeline = Pipeline(model)
    together = pipeline.classify(chips)
    missing = {"label", "best", "confidence"} - set(together.columns)
    _require(not missing, f"shapes: the decision gives no {', '.join(sorted(missing))}")
    alone = _results(pipeline.classify([chip]) for chip in chips)
    _require(_same(alone, _results([together])), "batching: a chip's result depends on the other chips")


def _results(batches: Iterable[Verdicts]) -> Array:
    """Each frame's features, then its score or confidence."""
    last = ((v.features, v.columns["confidence" if v.grid is None else "score"][..., None]) for v in batches)
    return np.concatenate([np.concatenate(pair, -1) for pair in last])


def _same(found: Array, expected: Array) -> bool:
    return found.shape == expected.shape and np.allclose(found, expected, 1e-3, 1e-3, equal_nan=True)


def _require(holds: object, contract: str) -> None:
    if not holds:
        raise AssertionError(contract)


def _made_up_capture(recipe: Recipe) -> list[Capture]:
    """Noise that swells and sinks, with an offset, and a tone in one cell."""
    pulses, cells = recipe.window + 160 * recipe.hop, max(12, recipe.new_stage("extractor").min_cells)
    rng, pulse = np.random.default_rng(0), np.arange(pulses)
    swell = 10 + 3 * np.sin(pulse[:, None] / 900 + np.arange(cells))
    samples = swell * (rng.normal(size=swell.shape) + 1j * rng.normal(size=swell.shape)) + 4
    samples[:, 5] += 15 * np.exp(0.2j * pulse)
    return [Capture.from_array(samples.astype(np.complex64), Radar(1000.0), [Span("target", 5, 0, pulses)])]


def _made_up_chips() -> list[tuple[Chip, str]]:
    """Speckle, with a bright oblong of each class's own shape."""
    rng, chips = np.random.default_rng(0), []
    for label, (rows, columns) in {"long": (4, 14), "square": (8, 8), "tall": (14, 4)}.items():
        for pixels in rng.rayleigh(size=(15, 96, 96)).astype(np.float32):
            pixels[48 - rows : 48 + rows, 48 - columns : 48 + columns] *= 5
            chips.append((Chip(pixels), label))
    return chips
