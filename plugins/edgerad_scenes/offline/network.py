"""The detector's network: residual 3 x 3 convolutions down to a stride of 32, and back up to 8."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgerad_scenes.network import MOST_LOG_SIDE, STRIDE, USUAL_SIDE

PATCH = 4  # the first layer reads squares of this many pixels as channels
WIDTHS = 32, 48, 96, 160  # channels at strides 4, 8, 16 and 32; onnxruntime works in blocks of 16
FIRST_LOGIT = -5.5  # an untrained cell is almost sure that it holds nothing


class Layer(nn.Module):
    """A convolution and its batch normalisation, which become one convolution in the graph."""

    def __init__(self, inputs: int, outputs: int, side: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)
        self.normalisation = nn.BatchNorm2d(outputs, momentum=0.03)

    def forward(self, maps: Tensor) -> Tensor:
        return self.normalisation(self.convolution(maps))


class Down(nn.Module):
    """Halves the resolution, then applies a residual block."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.halve = Layer(inputs, outputs, stride=2)
        self.first, self.second = Layer(outputs, outputs), Layer(outputs, outputs)

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.halve(maps).relu_()
        return (self.second(self.first(maps).relu_()) + maps).relu_()


class Up(nn.Module):
    """Adds coarse maps, which know the surroundings, to those of twice the resolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.narrow, self.mix = Layer(inputs, outputs, side=1), Layer(outputs, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.mix(functional.interpolate(self.narrow(coarse), scale_factor=2.0) + fine).relu_()


class Network(nn.Module):
    """Brightness from 0 to 1 (image, 1, row, column) to (image, 4 + class, row / 8, column / 8).

    A cell gives its box's centre, in cells from its own, the logarithms of the box's sides over
    `USUAL_SIDE`, and a logit for each class.
    """

    def __init__(self, classes: int) -> None:
        super().__init__()
        at_4, at_8, at_16, at_32 = WIDTHS
        self.stem = Layer(PATCH**2, at_4)
        self.down_8, self.down_16, self.down_32 = Down(at_4, at_8), Down(at_8, at_16), Down(at_16, at_32)
        self.up_16, self.up_8 = Up(at_32, at_16), Up(at_16, at_8)
        self.head = nn.Conv2d(at_8, 4 + classes, 1)
        with torch.no_grad():
            self.head.weight.mul_(0.1)
            self.head.get_parameter("bias").copy_(torch.tensor([0.0] * 4 + [FIRST_LOGIT] * classes))

    def forward(self, brightness: Tensor) -> Tensor:
        patches = functional.pixel_unshuffle(brightness.sqrt(), PATCH)  # the root spreads out dark seas
        at_8 = self.down_8(self.stem(patches.contiguous(memory_format=torch.channels_last)).relu_())
        at_16 = self.down_16(at_8)
        maps = self.up_8(self.up_16(self.down_32(at_16), at_16), at_8)
        with torch.autocast(maps.device.type, enabled=False):  # 8 bits are too few for a box
            return self.head(maps.float())


def boxes_of(outputs: Tensor, cells: Tensor) -> Tensor:
    """(..., 4) left, top, right, bottom, from the first four outputs of `cells` (..., 2) column, row."""
    centres = (cells + 0.5 + outputs[..., :2]) * STRIDE
    halves = outputs[..., 2:4].clamp(max=MOST_LOG_SIDE).exp() * (USUAL_SIDE / 2)
    return torch.cat([centres - halves, centres + halves], -1)
