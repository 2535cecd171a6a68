"""Where PyTorch trains a network. Needs the `nets` extra."""


def training_device() -> tuple[str, bool]:
    """The device's name, and whether it multiplies in bfloat16 itself. Emulating that is far slower."""
    import torch

    if torch.cuda.is_available():
        return "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    return "cpu", torch.cpu._is_avx512_bf16_supported()
