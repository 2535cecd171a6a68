"""Writes the network as a graph of 8-bit integers, which is three times as fast as floats.

Sums of integers are exact, so the outputs depend neither on the tile nor on the processor.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn.utils import fuse_conv_bn_eval

from edgerad import Array
from edgerad.offline import Graph
from edgerad_scenes.offline.graphs import picture_model
from edgerad_scenes.offline.network import PATCH, Down, Layer, Network, Up

MOST_WEIGHT = 63  # 7 bits: with 8, x86 processors without VNNI overflow when they add two products
CLIPPED_SHARE = 2e-5  # of a layer's values may lie beyond each end of its 256 levels
PAST_TIES = 1 + 2**-11  # keeps a sum from lying halfway between levels, where x86 and ARM round otherwise


@dataclass(frozen=True)
class Levels:
    """A byte b stands for (b - zero) * step."""

    step: float
    zero: int

    @classmethod
    def spanning(cls, values: Tensor) -> Self:
        low, high = np.quantile(values.numpy(), [CLIPPED_SHARE, 1 - CLIPPED_SHARE])
        step = float(np.float16(max(max(high, 0) - min(low, 0), 1e-3) / 255))  # so that products are exact
        return cls(step, min(round(-min(low, 0) / step), 255))

    @property
    def inputs(self) -> tuple[np.float32, np.uint8]:
        return np.float32(self.step), np.uint8(self.zero)


@dataclass(frozen=True)
class Maps:
    """A tensor of the graph, with the values that the network gives it on some examples."""

    name: str
    levels: Levels
    examples: Tensor


class Writer:
    """Follows `Network.forward`. Levels that begin at 0 clip negative values, and so stand for a ReLU."""

    def __init__(self) -> None:
        self.graph = Graph()

    def patches(self, brightness: str, examples: Tensor) -> Maps:
        graph, levels = self.graph, Levels(1 / 255, 0)
        roots = graph("QuantizeLinear", graph("Sqrt", brightness), *levels.inputs)
        rows, columns = graph.several("Split", 2, graph("Div", graph("Shape", brightness, start=2), PATCH))
        # SpaceToDepth, written so that whole runs of bytes move, straight to the channels-last order.
        runs = graph("Reshape", roots, graph("Concat", rows, [PATCH], columns, [PATCH], axis=0))
        runs = graph("Transpose", runs, perm=[0, 2, 1, 3])
        last = graph("Reshape", runs, graph("Concat", [1], rows, columns, [PATCH**2], axis=0))
        first = graph("Transpose", last, perm=[0, 3, 1, 2])
        return Maps(first, levels, torch.pixel_unshuffle(examples.sqrt(), PATCH))

    def layer(self, layer: Layer, maps: Maps, levels: Levels | None = None) -> Maps:
        """With a ReLU, unless `levels` are given."""
        examples = layer(maps.examples) if levels else layer(maps.examples).relu()
        levels = levels or Levels.spanning(examples)
        fused = fuse_conv_bn_eval(layer.convolution, layer.normalisation)
        weights, steps, bias = _rounded(fused, maps)
        name = self.graph(
            "QLinearConv",
            *(maps.name, *maps.levels.inputs),
            *(weights, steps, np.zeros(len(steps), np.int8)),
            *levels.inputs,
            np.round(bias / (steps * maps.levels.step)).clip(-(2**30), 2**30).astype(np.int32),
            strides=fused.stride,
            pads=fused.padding * 2,
        )
        return Maps(name, levels, examples)

    def add(self, first: Maps, second: Maps, relu: bool) -> Maps:
        """onnxruntime makes one integer operator of this. Its steps are in ratios of powers of two."""
        examples = (first.examples + second.examples).relu() if relu else first.examples + second.examples
        levels = _in_step(examples, second.levels)
        terms = (
            self.graph(
                "DequantizeLinear", maps.name, maps.levels.step * PAST_TIES, np.uint8(maps.levels.zero)
            )
            for maps in (first, second)
        )
        return Maps(self.graph("QuantizeLinear", self.graph("Add", *terms), *levels.inputs), levels, examples)

    def down(self, block: Down, maps: Maps) -> Maps:
        maps = self.layer(block.halve, maps)
        inner = self.layer(block.first, maps)
        change = self.layer(block.second, inner, _in_step(block.second(inner.examples), maps.levels))
        return self.add(change, maps, relu=True)

    def up(self, block: Up, coarse: Maps, fine: Maps) -> Maps:
        coarse = self.layer(block.narrow, coarse, _in_step(block.narrow(coarse.examples), fine.levels))
        name = self.graph("Resize", coarse.name, "", [1.0, 1.0, 2.0, 2.0], mode="nearest")
        doubled = Maps(
            name, coarse.levels, torch.nn.functional.interpolate(coarse.examples, scale_factor=2.0)
        )
        return self.layer(block.mix, self.add(doubled, fine, relu=False))

    def head(self, head: torch.nn.Conv2d, maps: Maps) -> str:
        """Floats (1, row, column, output), which keep all the bits of the last sums."""
        graph, (weights, steps, bias) = self.graph, _rounded(head, maps)
        sums = graph("MatMulInteger", graph("Transpose", maps.name, perm=[0, 2, 3, 1]), weights[:, :, 0, 0].T)
        return graph("Add", graph("Mul", graph.cast(sums, np.float32), steps * maps.levels.step), bias)


def _in_step(values: Tensor, other: Levels) -> Levels:
    """Levels for `values` whose step is the other's times a power of two, so that their sum is exact."""
    own = Levels.spanning(values)
    step = other.step * 2.0 ** np.ceil(np.log2(own.step / other.step) - 0.2)
    return Levels(step, min(round(own.zero * own.step / step), 255))


def _rounded(convolution: torch.nn.Conv2d, maps: Maps) -> tuple[Array, Array, Array]:
    """Integer weights, their step for each output, and a bias that takes out the rounding's mean error."""
    exact = convolution.weight.detach().numpy()
    steps = np.maximum(abs(exact).max((1, 2, 3), keepdims=True), 1e-8) / MOST_WEIGHT
    weights = np.round(exact / steps)
    error = (weights * steps - exact).sum((2, 3)) @ maps.examples.mean((0, 2, 3)).numpy()
    return weights.astype(np.int8), steps.ravel(), convolution.get_parameter("bias").detach().numpy() - error


@torch.no_grad()
def integer_graph(network: Network, examples: Array) -> onnx.ModelProto:
    """`examples` (image, 1, row, column) set the range of each layer's levels."""
    writer = Writer()
    at_8 = writer.down(
        network.down_8, writer.layer(network.stem, writer.patches("features", torch.tensor(examples)))
    )
    at_16 = writer.down(network.down_16, at_8)
    maps = writer.up(network.up_16, writer.down(network.down_32, at_16), at_16)
    return picture_model(writer.graph, writer.head(network.head, writer.up(network.up_8, maps, at_8)))
