"""The classical detector: two-parameter CFAR with ordered statistics, then connected components."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgerad import Array, Classifier, Fitted, OnnxScorer, SceneSet, option
from edgerad_scenes.boxes import padded, spread_ranges

BLOCK = 32  # pixels a side of the squares whose mean and deviation are measured
REACH = 2  # blocks each way, whose lower quartiles are the background, which ships among them do not raise
STRIP = 1024  # columns that are smoothed at once: onnxruntime pools over 2,048 without vectors
LEAST_DEVIATION = 0.03  # of white: a black sea has none, yet not all that is on it is a ship
LONGEST = 250  # pixels: anything longer is land
SOLID_PIXELS = 300  # a score grows with a component's area up to this
HALF_SCORE = 150.0  # the strength, in deviations times the root of the area, that scores 0.5


@dataclass(kw_only=True)
class SceneCfar(Classifier):
    """Finds what is much brighter than the sea around it. It learns nothing, and takes land for ships."""

    name = "cfar"
    tasks = ("scene",)
    needs_extractor = "brightness"
    margin = 224  # half of the longest component, and the blocks of its background
    alignment = BLOCK

    deviations: float = option(5.0, "How far above the sea a pixel must be, in its deviations", minimum=1)
    smoothing: int = option(3, "Pixels each way that are averaged against speckle", minimum=0, maximum=8)
    min_pixels: int = option(30, "The area of the smallest target", minimum=1)

    def fit(self, data: SceneSet) -> Fitted:
        from edgerad.offline import Graph
        from edgerad_scenes.offline.graphs import picture_model
        from edgerad_scenes.offline.held_out import fitted_detector

        graph, reach = Graph(), self.smoothing
        window = {"kernel_shape": [2 * reach + 1] * 2, "pads": [reach] * 4, "count_include_pad": 1}
        model = picture_model(graph, graph("AveragePool", "features", **window))
        return fitted_detector(self, model, data, data.scenes, ["ship"])

    def load(self, graph: OnnxScorer) -> Callable[[Array], Array]:
        return partial(self._find_boxes, graph)

    def _find_boxes(self, smooth: OnnxScorer, brightness: Array) -> Array:
        rows, columns = (side + -side % BLOCK for side in brightness.shape[2:])
        blocks = _smoothed(smooth, padded(brightness, rows, columns)).reshape(rows // BLOCK, BLOCK, -1, BLOCK)
        sea, deviation = _background(blocks)
        blocks -= sea[:, None, :, None]
        blocks /= deviation[:, None, :, None] + LEAST_DEVIATION
        corners, areas, peaks = components(blocks.reshape(rows, columns), self.deviations)
        strength = peaks * np.sqrt(np.minimum(areas, SOLID_PIXELS))
        boxes = np.c_[corners, strength / (strength + HALF_SCORE), np.zeros(len(areas))].astype(np.float32)
        return boxes[(areas >= self.min_pixels) & ((corners[:, 2:] - corners[:, :2]).max(1) <= LONGEST)]


def _smoothed(smooth: OnnxScorer, brightness: Array) -> Array:
    """(1, 1, row, column) -> (row, column)."""
    means = np.empty_like(brightness[0, 0])
    for left in range(0, brightness.shape[3], STRIP):
        before = min(left, BLOCK)
        strip = brightness[..., left - before : left + STRIP + BLOCK]
        strip = np.rint(strip * 4096) / 4096  # so that sums are exact, wherever the tile begins
        means[:, left : left + STRIP] = smooth(strip).reshape(len(means), -1)[:, before : before + STRIP]
    return means


def _background(blocks: Array) -> tuple[Array, Array]:
    """The sea's mean and deviation at each block of (row, BLOCK, column, BLOCK). No-data takes no part."""
    counts = (blocks != 0).sum(1, np.uint8).sum(2)
    sums, squares = (values.sum(1, np.float64).sum(2) for values in (blocks, np.square(blocks)))
    counts = np.where(counts > BLOCK**2 / 4, counts, np.nan)
    means = sums / counts
    return _local_quartile(means), _local_quartile(np.sqrt(np.maximum(squares / counts - means**2, 0)))


def _local_quartile(values: Array) -> Array:
    """The lower one, of the finite values within REACH, or 0. It is many times faster than nanquantile."""
    near = sliding_window_view(np.pad(values, REACH, constant_values=np.nan), (2 * REACH + 1,) * 2)
    near = np.sort(near.reshape(*values.shape, -1))  # NaN sorts last
    rank = np.maximum(np.isfinite(near).sum(-1, keepdims=True) - 1, 0) // 4
    return np.nan_to_num(np.take_along_axis(near, rank, -1)[..., 0]).astype(np.float32)


def components(values: Array, threshold: float) -> tuple[Array, Array, Array]:
    """The box (component, 4), area and peak of each group of adjoining pixels above `threshold`."""
    width = values.shape[1] + 1  # a blank column parts the rows, so that runs are found in one flat array
    edges = np.flatnonzero(np.diff(np.pad(values > threshold, [(0, 0), (0, 1)]).ravel(), prepend=False))
    starts, stops = edges[::2], edges[1::2]
    first_below = np.searchsorted(stops, starts + width, "right")
    upper, lower = spread_ranges(first_below, np.searchsorted(starts, stops + width) - first_below)
    roots = np.arange(len(starts))
    while (roots[upper] != roots[lower]).any():
        np.minimum.at(roots, np.maximum(roots[upper], roots[lower]), np.minimum(roots[upper], roots[lower]))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    rows = starts // width
    # From one run's start to the next there is nothing else above the threshold.
    peaks = np.maximum.reduceat(values.ravel(), starts - rows)
    runs = np.c_[-(starts % width), -rows, stops % width, rows + 1, peaks]
    order = np.argsort(roots, kind="stable")
    firsts = np.flatnonzero(np.diff(roots[order], prepend=-1))
    extremes = np.maximum.reduceat(runs[order], firsts)
    return abs(extremes[:, :4]), np.add.reduceat((stops - starts)[order], firsts), extremes[:, 4]
