"""The classical detectors that learned ones are measured against. Each is one statistic and a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgerad import Array, Classifier, Fitted, TrainingSet, UsageError, Windows, option
from edgerad_sea.columns import total
from edgerad_sea.doppler import apply_hann, doppler_transform
from edgerad_sea.features import magnitude
from edgerad_sea.reference import NeighbourExtractor, sum_of_neighbours
from edgerad_sea.tiles import measure_in_tiles


@dataclass(kw_only=True)
class CellAveraging(NeighbourExtractor):
    """Cell-averaging CFAR: the logarithm of a cell's power over the mean of its references'."""

    name = "ca-cfar"

    @property
    def feature_names(self) -> Sequence[str]:
        return ("CFAR",)

    def extract(self, frames: Windows) -> Array:
        power = measure_in_tiles(frames, self.state, _energy, 1)[0].T
        sums, count = sum_of_neighbours(power, frames.valid.T, self.references(frames))
        return np.log(power * count / sums).T[..., None]


@dataclass(kw_only=True)
class NormalisedMatchedFilter(NeighbourExtractor):
    """The adaptive normalised matched filter (ANMF): the log odds of its statistic at the best Doppler.

    A few references cannot give a full covariance of a window's length. It is taken as diagonal in
    Doppler, and estimated from references that are each scaled to unit power.
    """

    name = "anmf"
    batch_samples = 2**17

    @property
    def feature_names(self) -> Sequence[str]:
        return ("ANMF",)

    def extract(self, frames: Windows) -> Array:
        spectra = measure_in_tiles(frames, self.state, _unit_spectrum, frames.length)
        by_cell = np.ascontiguousarray(spectra.transpose(2, 1, 0))
        sums, count = sum_of_neighbours(by_cell, frames.valid.T[..., None], self.references(frames))
        whitened = by_cell * count / sums
        peak = whitened.max(axis=-1)
        return np.log(peak / np.maximum(whitened.sum(axis=-1) - peak, 1e-6 * peak)).T[..., None]


@dataclass(kw_only=True)
class Statistic(Classifier):
    """Learn nothing: one of the features is the score."""

    name = "statistic"
    tasks = ("sea",)

    feature: str = option("", "Its name, if it is not the first")

    def fit(self, data: TrainingSet) -> Fitted:
        from onnx.parser import parse_model

        from edgerad.offline import IR_VERSION, OPSET

        if self.feature and self.feature not in data.feature_names:
            raise UsageError(
                f"there is no feature {self.feature!r}; choose from: {', '.join(data.feature_names)}"
            )
        column = data.feature_names.index(self.feature) if self.feature else 0
        graph = parse_model(f"""
            <ir_version: {IR_VERSION}, opset_import: ["": {OPSET}]>
            statistic (float[rows, values] features) => (float[rows, 1] score)
            <int64[1] column = {{{column}}}>
            {{ score = Gather <axis = 1> (features, column) }}
        """)
        return Fitted(graph, lambda rows: rows[:, [column]])


def _energy(tile: Array) -> Array:
    return total(np.square(magnitude(tile)))[None]


def _unit_spectrum(tile: Array) -> Array:
    apply_hann(tile)
    power = np.square(magnitude(doppler_transform(tile, out=tile)))
    return power / total(power)
