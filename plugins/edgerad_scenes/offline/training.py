"""Trains the network: labelled pictures in, weights out, with a checkpoint to go on from after a kill."""

import logging
from pathlib import Path
from statistics import fmean
from typing import cast

import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from edgerad import InputError, progress, replacing
from edgerad.offline import training_device
from edgerad_scenes.offline.crops import Crops
from edgerad_scenes.offline.loss import detection_loss
from edgerad_scenes.offline.network import Network

BATCH = 12  # crops in a step
RATE = 2.5e-3  # the learning rate at its highest
WEIGHT_DECAY = 0.08
WARM_STEPS = 100  # the rate rises over these
FALLING_SHARE = 0.5  # and falls to nothing over this last share of the run
AVERAGE_EVERY = 10  # steps between updates of the averaged weights
AVERAGE_MEMORY = 0.95  # the share of the averaged weights that an update keeps
CHECKPOINT_EVERY = 100  # steps
REPORT_EVERY = 500  # steps from one line of the log to the next

log = logging.getLogger("edgerad")


class Trainer:
    """The network and its optimisers: Muon for the convolutions, which needs fewer steps than Adam."""

    def __init__(self, classes: int, steps: int, seed: int) -> None:
        device, self._bfloat16 = training_device()
        self.device = torch.device(device)
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            self.network = Network(classes).to(self.device)
        self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        memory = min(AVERAGE_MEMORY, steps / (steps + 100))  # a short run forgets its start sooner
        update = get_ema_multi_avg_fn(memory)  # type: ignore[no-untyped-call]
        self.average = AveragedModel(self.network, multi_avg_fn=update, use_buffers=True)
        named = dict(self.network.named_parameters())
        self._kernels = [named.pop(name) for name in list(named) if name.endswith("convolution.weight")]
        self._matrices = [_as_matrix(kernel.detach()) for kernel in self._kernels]  # Muon takes only matrices
        self.optimisers = [
            torch.optim.Muon(self._matrices, RATE, WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(named.values(), RATE, weight_decay=0, fused=True),
        ]

    def step(self, pixels: Tensor, truth: Tensor, rate: float) -> float:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat16):
            outputs = self.network(pixels.to(self.device))
        loss = detection_loss(outputs, truth.to(self.device))
        self.network.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 10.0)
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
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

    @property
    def _parts(self) -> list[torch.nn.Module | torch.optim.Optimizer]:
        return [self.network, self.average, *self.optimisers]


def _as_matrix(kernel: Tensor) -> Tensor:
    """A view (output, all else) of a kernel that is stored with its channels last."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def learning_rate(step: int, steps: int) -> float:
    return RATE * min((step + 1) / WARM_STEPS, 1, (steps - step) / (FALLING_SHARE * steps))


def train_network(crops: Crops, classes: int, steps: int, seed: int, checkpoint: Path) -> Network:
    """Returns the averaged network. A run goes on from `checkpoint` where that exists."""
    trainer = Trainer(classes, steps, seed)
    done = trainer.restore(checkpoint) if checkpoint.exists() else 0
    log.info("%d of %d steps are done; the checkpoint is %s", done, steps, checkpoint)
    losses = []
    for step in progress(range(done + 1, steps + 1), "Training", steps - done):
        pixels, truth = map(torch.from_numpy, crops.batch(step - 1, BATCH))
        losses.append(trainer.step(pixels, truth, learning_rate(step - 1, steps)))
        if step % AVERAGE_EVERY == 0 or step == steps:
            trainer.average.update_parameters(trainer.network)
        if step % CHECKPOINT_EVERY == 0 or step == steps:
            trainer.save(checkpoint, step)
        if step % REPORT_EVERY == 0:
            log.info("step %d of %d: loss %.3f", step, steps, fmean(losses[-REPORT_EVERY:]))
    return cast(Network, trainer.average.module).cpu().eval()
