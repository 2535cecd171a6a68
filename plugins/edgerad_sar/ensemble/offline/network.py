"""A small convolutional network, and its graph in 8-bit integers."""

from itertools import pairwise
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval, fuse_linear_bn_eval

from edgerad import Array
from edgerad.offline import Graph, IntegerLayer, Levels

# (filters, as a multiple of the first layer's; kernel size; stride)
LAYERS = ((1, 6, 3), (2, 3, 2), (3, 3, 1), (4, 3, 2), (4, 3, 1))
HIDDEN = 256  # units in the first dense layer


class Network(nn.Module):
    """Five convolutions and two dense layers. The first of those keeps where each feature lies.

    Each logit is against a further one of zero, which stands for none of the classes.
    """

    def __init__(self, side: int, channels: int, classes: int) -> None:
        super().__init__()
        self.side, self.layers = side, nn.Sequential()
        widths = [1, *(channels * multiple for multiple, _, _ in LAYERS)]
        for (inputs, outputs), (_, size, stride) in zip(pairwise(widths), LAYERS, strict=True):
            padding = (size - 1) // 2
            convolution = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False)
            self.layers.append(nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(True)))
            side = (side + 2 * padding - size) // stride + 1
        self.dense = nn.Linear(widths[-1] * side**2, HIDDEN, bias=False)
        self.normalisation = nn.BatchNorm1d(HIDDEN)
        self.head = nn.Linear(HIDDEN, classes)

    def forward(self, images: Tensor) -> Tensor:
        """The hidden layer, (image, unit), from which `head` gives the logits."""
        return self.normalisation(self.dense(_flat(self.layers(images)))).relu()

    def images(self, rows: Array) -> Tensor:
        """(image, 1, range, cross-range) from flattened images."""
        return torch.tensor(rows).float().view(-1, 1, self.side, self.side)

    @torch.no_grad()
    def outputs(self, rows: Array) -> tuple[Array, Array]:
        """The hidden layer and the logits, in floats."""
        hidden = torch.cat([self(self.images(part)) for part in np.array_split(rows, 1 + len(rows) // 256)])
        return hidden.numpy(), self.head(hidden).numpy()

    @torch.no_grad()
    def emit(self, graph: Graph, rows: str, examples: Array) -> tuple[str, str]:
        """As `outputs`, with the normalisation folded into the weights. `examples` set the levels."""
        values = self.images(examples)
        levels = Levels.spanning(values.numpy())
        maps = graph("QuantizeLinear", graph("Reshape", rows, [-1, *values.shape[1:]]), *levels.inputs)
        for layer in self.layers:
            convolution, normalisation, _ = cast(Any, layer)
            fused = fuse_conv_bn_eval(convolution, normalisation)
            rounded = IntegerLayer.rounding(*_weights(fused), levels, values.numpy())
            values = layer(values)
            levels = Levels.spanning(values.numpy())
            maps = rounded.convolve(graph, maps, levels, strides=fused.stride, pads=fused.padding * 2)
        weights, bias = _weights(fuse_linear_bn_eval(self.dense, self.normalisation))
        as_pixel = np.s_[..., None, None]  # a dense layer is a 1 x 1 convolution of one pixel
        dense = IntegerLayer.rounding(weights[as_pixel], bias, levels, _flat(values).numpy()[as_pixel])
        flat = graph("Flatten", graph("Transpose", maps, perm=[0, 2, 3, 1]))
        hidden = graph("Relu", dense.multiply(graph, flat))
        return hidden, graph("Gemm", hidden, *_weights(self.head), transB=1)


def _flat(maps: Tensor) -> Tensor:
    """With the channels last, which is how PyTorch and onnxruntime both hold them."""
    return maps.permute(0, 2, 3, 1).flatten(1)


def _weights(layer: nn.Module) -> tuple[Array, Array]:
    weights, bias = (parameter.detach().numpy() for parameter in layer.parameters())
    return weights, bias
