"""The contracts that stages of a stream of pulses must keep, and made-up data to try them on."""

from itertools import pairwise

import numpy as np

from edgerad.core import Array, Model, Pipeline
from edgerad.core.offline import Recipe
from edgerad.pulses.data.capture import Capture, Span
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.data.training import CaptureSet
from edgerad.pulses.options import needs_of
from edgerad.shared.offline.plugin_check import require, results, same
from edgerad.shared.radar import Radar


def first_block(data: CaptureSet, window: int, hop: int) -> Pulses:
    return next(data.captures[0].blocks(window + 63 * hop))


def check_stream(model: Model, block: Pulses) -> None:
    def run(pipeline: Pipeline, *blocks: Pulses) -> Array:
        return results((verdicts for part in blocks for verdicts in pipeline.push(part)), "score")

    whole = run(Pipeline(model), block)
    half = len(whole) // 2
    resume = block.first_pulse + half * model.expects["hop"]
    first = Pipeline(model)
    stop = resume - model.expects["hop"] + model.expects["window"]
    early = run(first, block.between(block.first_pulse, stop))
    require(same(early, whole[:half]), "causality: early results change when later pulses are left out")

    cuts = np.random.default_rng(0).integers(block.first_pulse, block.stop_pulse, len(whole))
    edges = pairwise(sorted({block.first_pulse, *cuts.tolist(), block.stop_pulse}))
    cut = run(Pipeline(model), *(block.between(*edge) for edge in edges))
    require(same(cut, whole), "block cutting: results depend on how the pulses are cut into blocks")

    second = Pipeline(model)
    second.restore(first.snapshot())
    late = run(second, block.between(resume, block.stop_pulse))
    require(
        same(late, whole[half:]), "state: a restored stage goes on differently; keep all memory in `state`"
    )

    iq = block.iq.astype(np.float32)
    iq[: len(iq) // 2, 0] = np.nan
    spoilt = run(Pipeline(model), Pulses(iq, block.first_pulse, block.radar))
    still_scored = np.isfinite(spoilt[-1, :, -1]) >= np.isfinite(whole[-1, :, -1])
    require(still_scored[1:].all(), "faults: one faulty cell leaves others unscored; heed `valid`")


def made_up_capture(recipe: Recipe) -> list[Capture]:
    """Noise that swells and sinks, with an offset, and a tone in one cell."""
    pulses = recipe.framing.window + 160 * recipe.framing.hop
    cells = max(12, needs_of(recipe.new_stage("extractor")).min_cells)
    rng, pulse = np.random.default_rng(0), np.arange(pulses)
    swell = 10 + 3 * np.sin(pulse[:, None] / 900 + np.arange(cells))
    samples = swell * (rng.normal(size=swell.shape) + 1j * rng.normal(size=swell.shape)) + 4
    samples[:, 5] += 15 * np.exp(0.2j * pulse)
    return [Capture.from_array(samples.astype(np.complex64), Radar(1000.0), [Span("target", 5, 0, pulses)])]
