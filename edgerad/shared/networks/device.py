"""Where PyTorch trains a network, and with which optimiser. Needs the `nets` extra."""

from collections.abc import Iterable
from typing import Any


def training_device() -> tuple[str, bool]:
    """The device's name, and whether it multiplies in bfloat16 itself. Emulating that is far slower."""
    import torch

    if torch.cuda.is_available():
        return "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    return "cpu", torch.cpu._is_avx512_bf16_supported()


def muon(weights: Iterable[Any], rate: float, in_16_bits: bool) -> Any:
    """The Muon optimiser, for kernels and matrices that a normalisation follows."""
    from edgerad.shared.networks.optimiser import Muon

    return Muon(weights, rate, in_16_bits)
