"""Trains the network: labelled pictures in, weights out, with a checkpoint to go on from after a kill."""

import logging
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from edgerad import InputError, progress, replacing
from edgerad.offline import muon, training_device
from edgerad_scenes.offline.crops import Crops
from edgerad_scenes.offline.loss import detection_loss
from edgerad_scenes.offline.network import Network

BATCH = 12  # crops in a step
KERNEL_RATE, OTHER_RATE = 0.012, 2.5e-3  # peak learning rates: Muon's for the kernels, and Adam's
WARM_STEPS = 100  # the rate rises over these
FALLING_SHARE = 0.5  # and falls to nothing over this last share of the run
AVERAGE_EVERY = 10  # steps between updates of the averaged weights
AVERAGE_MEMORY = 0.95  # the share of the averaged weights that an update keeps
CHECKPOINT_EVERY = 100  # steps
REPORT_EVERY = 500  # steps from one line of the log to the next

log = logging.getLogger("edgerad")


class Trainer:
    """The network and its optimisers: Muon for the convolutions, which needs fewer steps than Adam."""

    def __init__(self, network: Network, steps: int) -> None:
        self.device, self._bfloat16 = training_device()
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        memory = min(AVERAGE_MEMORY, steps / (steps + 100))  # a short run forgets its start sooner
        update = get_ema_multi_avg_fn(memory)  # type: ignore[no-untyped-call]
        self.average = AveragedModel(self.network, multi_avg_fn=update, use_buffers=True)
        named = dict(self.network.named_parameters())
        kernels = [named.pop(name) for name in list(named) if name.endswith("convolution.weight")]
        self.optimisers = [
            muon(kernels, KERNEL_RATE, self._bfloat16),
            torch.optim.Adam(named.values(), OTHER_RATE, fused=True),
        ]
        self._parts: list[Any] = [self.network, self.average, *self.optimisers]  # that a checkpoint holds

    def step(self, pixels: Tensor, truth: Tensor, pace: float) -> float:
        with torch.autocast(self.device, torch.bfloat16, enabled=self._bfloat16):
            outputs = self.network(pixels.to(self.device))
        loss = detection_loss(outputs, truth.to(self.device))
        self.network.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 10.0)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = pace * optimiser.defaults["lr"]
            optimiser.step()
        return loss.item()

    def save(self, path: Path, done: int) -> None:
        with replacing(path) as partial:
            torch.save({"done": done, "parts": [part.state_dict() for part in self._parts]}, partial)

    def restore(self, path: Path) -> int:
        """Returns the number of steps done."""
        try:
            saved = torch.load(path, self.device, weights_only=True)
            for part, state in zip(self._parts, saved["parts"], strict=True):
                part.load_state_dict(state)
        except Exception as error:  # PyTorch's errors share no base class
            raise InputError(f"{path}: this checkpoint is damaged; delete it to train afresh") from error
        return saved["done"]


def train_network(network: Network, crops: Crops, steps: int, peak: float, checkpoint: Path) -> Network:
    """Returns the averaged network. `peak` scales the rates. A run goes on from any `checkpoint`."""
    trainer = Trainer(network, steps)
    done = trainer.restore(checkpoint) if checkpoint.exists() else 0
    log.info("%d of %d steps are done; the checkpoint is %s", done, steps, checkpoint)
    losses = []
    for step in progress(range(done + 1, steps + 1), "Training", steps - done):
        pixels, truth = map(torch.from_numpy, crops.batch(step - 1, BATCH))
        pace = peak * min(step / WARM_STEPS, 1, (steps - step + 1) / (FALLING_SHARE * steps))
        losses.append(trainer.step(pixels, truth, pace))
        if step % AVERAGE_EVERY == 0 or step == steps:
            trainer.average.update_parameters(trainer.network)
        if step % CHECKPOINT_EVERY == 0 or step == steps:
            trainer.save(checkpoint, step)
        if step % REPORT_EVERY == 0:
            log.info("step %d of %d: loss %.3f", step, steps, fmean(losses[-REPORT_EVERY:]))
    return cast(Network, trainer.average.module).cpu().eval()
