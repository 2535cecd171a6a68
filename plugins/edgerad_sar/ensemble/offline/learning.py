"""Trains the network with PyTorch, on a GPU if there is one."""

import numpy as np
import torch
from torch.nn import functional

from edgerad import Array, progress
from edgerad.offline import muon, training_device
from edgerad_sar.ensemble.offline.augmentation import moved, respeckled, with_chimeras
from edgerad_sar.ensemble.offline.network import Network
from edgerad_sar.training.fitting import NO_CLASS

VEHICLES, DECOYS = 226, 30  # in a batch
LEAST_STEPS = 60  # the layers' running statistics need about as many to settle
WEIGHT_RATE, OTHER_RATE = 0.02, 4e-3  # peak learning rates: Muon's for the body's weights, and Adam's
WARM_UP = 0.05  # the share of the steps over which the rates rise; they then fall to zero
LABEL_SMOOTHING = 0.1
LOSSES_KEPT = 50  # points of the loss curve that a model's notes hold


def learn(network: Network, rows: Array, truth: Array, seen: int, mirror: bool) -> list[float]:
    """Learn from `seen` rows drawn at random, and return the loss curve."""
    device, in_16_bits = training_device()
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    weights = [*(p for p in network.layers.parameters() if p.ndim > 1), network.dense.weight]
    others = [parameter for parameter in network.parameters() if parameter not in set(weights)]
    optimisers = muon(weights, WEIGHT_RATE, in_16_bits), torch.optim.Adam(others, OTHER_RATE, fused=True)
    steps, losses = max(seen // (VEHICLES + DECOYS), LEAST_STEPS), []
    vehicles, decoys = np.flatnonzero(truth != NO_CLASS), np.flatnonzero(truth == NO_CLASS)
    for step in progress(range(steps), "Training the network", steps):
        chosen = np.r_[_some(vehicles, VEHICLES), _some(decoys, DECOYS)]
        images, targets = with_chimeras(network.images(rows[chosen]), torch.from_numpy(truth[chosen]))
        images = moved(respeckled(images), mirror)
        with torch.autocast(device, torch.bfloat16, enabled=in_16_bits):
            hidden = network(images.to(device, memory_format=torch.channels_last))
        logits = functional.pad(network.head(hidden.float()), (0, 1))
        targets = targets.where(targets != NO_CLASS, network.head.out_features).to(device)
        loss = functional.cross_entropy(logits, targets, label_smoothing=LABEL_SMOOTHING)
        loss.backward()  # type: ignore[no-untyped-call]
        pace = min((step + 1) / steps / WARM_UP, (1 - step / steps) / (1 - WARM_UP))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = pace * optimiser.defaults["lr"]
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.item())
    network.cpu().eval()
    return [round(float(part.mean()), 4) for part in np.array_split(losses, LOSSES_KEPT)]


def _some(indices: Array, count: int) -> Array:
    return indices[torch.randint(len(indices), (count,))] if len(indices) else indices
