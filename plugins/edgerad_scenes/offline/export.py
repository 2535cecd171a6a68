"""Writes the network as a graph of 8-bit integers, whose outputs do not depend on the tile."""

from dataclasses import dataclass

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn.utils import fuse_conv_bn_eval

from edgerad import Array
from edgerad.offline import Graph, IntegerLayer, Levels
from edgerad_scenes.offline.graphs import picture_model
from edgerad_scenes.offline.network import PATCH, Down, Layer, Network, Up

PAST_TIES = 1 + 2**-11  # keeps a sum from lying halfway between levels, where x86 and ARM round otherwise


@dataclass(frozen=True)
class Maps:
    """A tensor of the graph, with the values that the network gives it on some examples."""

    name: str
    levels: Levels
    examples: Tensor


class Writer:
    """Follows `Network.forward`."""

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
        levels = levels or Levels.spanning(examples.numpy())
        fused = fuse_conv_bn_eval(layer.convolution, layer.normalisation)
        rounded = _rounded(fused, maps)
        name = rounded.convolve(self.graph, maps.name, levels, strides=fused.stride, pads=fused.padding * 2)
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
        examples = torch.nn.functional.interpolate(coarse.examples, scale_factor=2.0)
        doubled = Maps(_doubled(self.graph, coarse.name), coarse.levels, examples)
        return self.layer(block.mix, self.add(doubled, fine, relu=False))

    def head(self, head: torch.nn.Conv2d, maps: Maps) -> str:
        """Floats (1, row, column, output), which keep all the bits of the last sums."""
        channels_last = self.graph("Transpose", maps.name, perm=[0, 2, 3, 1])
        return _rounded(head, maps).multiply(self.graph, channels_last)


def _doubled(graph: Graph, maps: str) -> str:
    """As Resize to the nearest, written so that whole runs of bytes move, which is ten times as fast."""
    last = graph("Transpose", maps, perm=[0, 2, 3, 1])
    wider = graph("Concat", last, last, axis=3)
    shape = graph("Mul", graph("Shape", last), [1, 2, 2, 1])
    doubled = graph("Reshape", graph("Concat", wider, wider, axis=2), shape)
    return graph("Transpose", doubled, perm=[0, 3, 1, 2])


def _in_step(values: Tensor, other: Levels) -> Levels:
    """Levels for `values` whose step is the other's times a power of two, so that their sum is exact."""
    own = Levels.spanning(values.numpy())
    step = other.step * 2.0 ** np.ceil(np.log2(own.step / other.step) - 0.2)
    return Levels(step, min(round(own.zero * own.step / step), 255))


def _rounded(convolution: torch.nn.Conv2d, maps: Maps) -> IntegerLayer:
    weights, bias = (parameter.detach().numpy() for parameter in convolution.parameters())
    return IntegerLayer.rounding(weights, bias, maps.levels, maps.examples.numpy())


@torch.no_grad()
def integer_graph(network: Network, examples: Array) -> onnx.ModelProto:
    """`examples` (image, 1, row, column) set the range of each layer's levels."""
    writer = Writer()
    patches = writer.patches("features", torch.tensor(examples))
    at_8 = writer.down(network.down_8, writer.layer(network.stem, patches))
    at_16 = writer.down(network.down_16, at_8)
    maps = writer.up(network.up_16, writer.down(network.down_32, at_16), at_16)
    return picture_model(writer.graph, writer.head(network.head, writer.up(network.up_8, maps, at_8)))
