"""A small convolutional network, trained with PyTorch."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval, fuse_linear_bn_eval

from edgerad import Array, progress
from edgerad.offline import Graph
from edgerad_sar.ensemble.offline.muon import Muon
from edgerad_sar.training.fitting import NO_CLASS

# (filters, as a multiple of the first layer's; kernel size; stride)
LAYERS = ((1, 5, 2), (2, 3, 2), (2, 3, 1), (4, 3, 2), (4, 3, 1), (8, 1, 1))
HIDDEN = 128  # units in the first dense layer
BATCH = 128
DECOYS, CHIMERAS = 15, 8  # in a batch; a chimera is half one vehicle and half another
LEAST_STEPS = 60  # the layers' running statistics need about as many to settle
WEIGHT_RATE, OTHER_RATE = 0.02, 4e-3  # peak learning rates: Muon's for the body's weights, and Adam's
WARM_UP = 0.05  # the share of the steps over which the rates rise; they then fall to zero
LABEL_SMOOTHING = 0.1
LOSSES_KEPT = 50  # points of the loss curve that a model's notes hold
# In half-sides of the image, from its middle:
VEHICLE_ROW = 0.22  # where the extractor puts the vehicle
MOST_SHIFT = 1 / 16  # as registration is never exact
SEAM = 1 / 12  # the width over which a chimera's halves blend
WARP = 0.02  # the spread of each image's stretch and shear


class Network:
    """Six convolutions, the mean over the image, and two dense layers.

    Each logit is against a further one of zero, which stands for none of the classes.
    """

    def __init__(self, side: int, channels: int, classes: int, seed: int) -> None:
        self.side, self.classes, self.losses = side, classes, list[float]()
        self.random = torch.Generator().manual_seed(seed)
        widths = [1, *(channels * multiple for multiple, _, _ in LAYERS)]
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.convolutions = [
                (nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))
                for inputs, outputs, (_, size, stride) in zip(widths, widths[1:], LAYERS, strict=False)
            ]
            self.dense = nn.Linear(widths[-1], HIDDEN, bias=False), nn.BatchNorm1d(HIDDEN)
            self.head = nn.Linear(HIDDEN, classes)
        layers = [layer for pair in self.convolutions for layer in (*pair, nn.ReLU(inplace=True))]
        self.body = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), *self.dense, nn.ReLU())

    def logits(self, rows: Array) -> Array:
        """(row, class) from flattened images."""
        with torch.no_grad():
            return self.head(self.body(self._images(rows))).numpy()

    def fit(self, rows: Array, truth: Array, seen: int) -> None:
        """Learn from `seen` rows drawn at random, on a GPU if there is one."""
        device, in_16_bits = _device()
        nn.ModuleList([self.body, self.head]).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        weights = [parameter for parameter in self.body.parameters() if parameter.ndim > 1]
        others = [*(p for p in self.body.parameters() if p.ndim == 1), *self.head.parameters()]
        optimisers = Muon(weights, WEIGHT_RATE, in_16_bits), torch.optim.Adam(others, OTHER_RATE, fused=True)
        steps, losses = max(seen // BATCH, LEAST_STEPS), []
        vehicles, decoys = np.flatnonzero(truth != NO_CLASS), np.flatnonzero(truth == NO_CLASS)
        for step in progress(range(steps), "Training the network", steps):
            chosen = np.r_[self._some(vehicles, BATCH - DECOYS), self._some(decoys, DECOYS)]
            images, targets = self._varied(self._images(rows[chosen]), torch.from_numpy(truth[chosen]))
            with torch.autocast(device, torch.bfloat16, enabled=in_16_bits):
                hidden = self.body(images.to(device, memory_format=torch.channels_last))
            logits = functional.pad(self.head(hidden.float()), (0, 1))
            targets = targets.where(targets != NO_CLASS, self.classes).to(device)
            loss = functional.cross_entropy(logits, targets, label_smoothing=LABEL_SMOOTHING)
            loss.backward()  # type: ignore[no-untyped-call]
            pace = min((step + 1) / steps / WARM_UP, (1 - step / steps) / (1 - WARM_UP))
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = pace * optimiser.defaults["lr"]
                optimiser.step()
                optimiser.zero_grad()
            losses.append(loss.item())
        nn.ModuleList([self.body, self.head]).cpu().eval()
        self.losses = [round(float(part.mean()), 4) for part in np.array_split(losses, LOSSES_KEPT)]

    def emit(self, graph: Graph, rows: str) -> str:
        """With the normalisation folded into the weights."""

        def weights(layer: nn.Module) -> tuple[str, Array]:
            weight, bias = (parameter.detach().numpy() for parameter in layer.parameters())
            return graph.compact(weight), bias

        images = graph("Reshape", rows, [-1, 1, self.side, self.side])
        for pair, (_, size, stride) in zip(self.convolutions, LAYERS, strict=True):
            kernels = weights(fuse_conv_bn_eval(*pair))
            images = graph(
                "Relu", graph("Conv", images, *kernels, pads=[size // 2] * 4, strides=[stride] * 2)
            )
        means = graph("Flatten", graph("GlobalAveragePool", images))
        hidden = graph("Relu", graph("Gemm", means, *weights(fuse_linear_bn_eval(*self.dense)), transB=1))
        return graph("Gemm", hidden, *weights(self.head), transB=1)

    def _images(self, rows: Array) -> Tensor:
        return torch.tensor(rows).float().view(-1, 1, self.side, self.side)

    def _some(self, indices: Array, count: int) -> Array:
        return (
            indices[torch.randint(len(indices), (count,), generator=self.random)] if len(indices) else indices
        )

    def _varied(self, images: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
        """The first few become chimeras, and all are moved and warped a little."""
        first, second = slice(CHIMERAS), slice(CHIMERAS, 2 * CHIMERAS)
        places = torch.linspace(-1, 1, self.side)
        angle = 2 * math.pi * torch.rand(CHIMERAS, 1, 1, 1, generator=self.random)
        half = torch.sigmoid((places * angle.cos() + (places[:, None] - VEHICLE_ROW) * angle.sin()) / SEAM)
        images[first] = images[first].lerp(images[second], half)
        truth[first] = truth[first].where(truth[first] == truth[second], NO_CLASS)
        maps = WARP * torch.randn(len(images), 2, 3, generator=self.random) + torch.eye(2, 3)
        maps[..., 2].uniform_(-MOST_SHIFT, MOST_SHIFT, generator=self.random)
        grid = functional.affine_grid(maps, list(images.shape), align_corners=False)
        return functional.grid_sample(images, grid, padding_mode="border", align_corners=False), truth


def _device() -> tuple[str, bool]:
    """Where to train, and whether it multiplies in bfloat16 itself. Emulating that is far slower."""
    if torch.cuda.is_available():
        return "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    return "cpu", torch.cpu._is_avx512_bf16_supported()
