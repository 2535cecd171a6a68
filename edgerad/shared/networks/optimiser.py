"""The Muon optimiser. PyTorch's own takes no convolution kernels, and always works in bfloat16."""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.85
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # x becomes a x + b x^3 + c x^5 for each singular value


class Muon(torch.optim.Optimizer):
    """Steps along the momentum with its singular values brought near one.

    Weak directions then learn as fast as strong ones. It is for weights that a normalisation follows.
    """

    def __init__(self, weights: Iterable[Tensor], rate: float, in_16_bits: bool) -> None:
        super().__init__(weights, {"lr": rate})
        self.dtype = torch.bfloat16 if in_16_bits else torch.float32

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
            direction = weight.grad.add(velocity.mul_(MOMENTUM).add_(weight.grad), alpha=MOMENTUM)
            # Normalisation cancels these weights' scale, so it is fixed to keep the step size relative.
            weight *= len(weight) ** 0.5 / weight.norm()
            change = orthogonalised(direction.flatten(1).to(self.dtype))
            weight.sub_(change.view(weight.shape), alpha=group["lr"])


def orthogonalised(matrix: Tensor) -> Tensor:
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
