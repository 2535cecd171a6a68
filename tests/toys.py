"""A small plugin and small data, for testing the runtime apart from any radar algorithm."""

from dataclasses import dataclass

import numpy as np
import onnx.parser

import edgerad
from edgerad import Capture, Radar, Span

RADAR = Radar(1000.0, 9.39e9, "HH", 2000.0, 15.0, 128.0, 1.7e9)
RECIPE = """
task = "sea"
[extractor]
name = "toy"
[classifier]
name = "toy"
[decision]
name = "toy"
"""


@dataclass(kw_only=True)
class Power(edgerad.Extractor):
    name, tasks = "toy", ("sea",)
    min_cells = 2
    feature_names = ("power", "peak")
    scale = 1.0

    def extract(self, frames):
        windows = frames.cut(frames.samples)
        power = np.abs(windows - windows.mean(1, keepdims=True)) ** 2
        return self.scale * np.log(np.stack([power.mean(1), power.max(1)], -1))


@dataclass(kw_only=True)
class Mean(edgerad.Classifier):
    name, tasks = "toy", ("sea",)
    error: float = edgerad.option(0.0, "What the estimator adds and the graph does not")

    def fit(self, data):
        graph = onnx.parser.parse_model(
            """<ir_version: 8, opset_import: ["": 17]>
            mean (float[N, 2] features) => (float[N, 1] scores) { scores = ReduceMean<axes=[1]>(features) }"""
        )
        return edgerad.Fitted(graph, lambda rows: rows.mean(1) + self.error, {"rows": len(data.rows()[0])})


@dataclass(kw_only=True)
class Counting(edgerad.Decision):
    """A calibrated threshold, with a memory of how many windows it has seen."""

    name, tasks = "toy", ("sea",)
    pfa: float = edgerad.option(0.01, "The false-alarm rate", minimum=0, maximum=1)

    def calibrate(self, held_out):
        scores = [values[truth == 0, 0] for values, truth in (sequence.rows() for sequence in held_out)]
        return {"quantiles": np.quantile(np.concatenate(scores), np.linspace(0, 1, 101))}

    def decide(self, scores, frames):
        seen = self.state.get("seen", 0) + np.ones(frames.faults.shape, int).cumsum(0)
        self.state["seen"] = seen[-1]
        threshold = self.calibration["quantiles"][round(100 * (1 - self.pfa))]
        return {"score": scores[..., 0], "detected": ~(scores[..., 0] <= threshold), "seen": seen}


class Plugin:
    @edgerad.hookimpl
    def register_extractors(self):
        return [Power]

    @edgerad.hookimpl
    def register_classifiers(self):
        return [Mean]

    @edgerad.hookimpl
    def register_decisions(self):
        return [Counting]


def noise(pulses=4096, cells=6, target=None, seed=0):
    """int16 (pulse, cell, I/Q) with an offset, and a strong tone in the `target` cell."""
    iq = np.random.default_rng(seed).normal(100, 10, (pulses, cells, 2))
    if target is not None:
        phase = 0.3 * np.arange(pulses)
        iq[:, target] += 60 * np.c_[np.cos(phase), np.sin(phase)]
    return iq.round().astype(np.int16)


def capture(pulses=4096, cells=6, target=None, seed=0):
    spans = [] if target is None else [Span("target", target, 0, pulses)]
    return Capture.from_array(noise(pulses, cells, target, seed), RADAR, spans)
