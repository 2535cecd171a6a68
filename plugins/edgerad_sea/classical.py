"""The classical detectors that learned ones are measured against. Each is one statistic and a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgerad import Array, Classifier, Fitted, TrainingSet, Windows
from edgerad_sea.columns import total
from edgerad_sea.doppler import apply_hann, doppler_transform
from edgerad_sea.paper.features import magnitude
from edgerad_sea.reference import NeighbourExtractor, sum_of_neighbours
from edgerad_sea.tiles import measure_in_tiles


@dataclass(kw_only=True)
class CellAveraging(NeighbourExtractor):
    """Cell-averaging CFAR: the logarithm of a cell's power over the mean of its references'."""

    name = "relative-power"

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

    name = "matched-filter"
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
    """Learns nothing: its extractor's one feature is the score."""

    tasks = ("sea",)

    def fit(self, data: TrainingSet) -> Fitted:
        from edgerad.offline import graph_of

        return Fitted(graph_of(lambda graph, rows: rows, 1), np.asarray)


@dataclass(kw_only=True)
class CaCfar(Statistic):
    """Cell-averaging CFAR, as a classical reference. It brings its own extractor."""

    name = "ca-cfar"
    needs_extractor = CellAveraging.name


@dataclass(kw_only=True)
class Anmf(Statistic):
    """The adaptive normalised matched filter, as a classical reference. It brings its own extractor."""

    name = "anmf"
    needs_extractor = NormalisedMatchedFilter.name


def _energy(tile: Array) -> Array:
    return total(np.square(magnitude(tile)))[None]


def _unit_spectrum(tile: Array) -> Array:
    apply_hann(tile)
    power = np.square(magnitude(doppler_transform(tile, out=tile)))
    return power / total(power)
