"""The Doppler transform, in single precision."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray


def doppler_transform(
    pulses: NDArray[np.complex64], axis: int = 0, out: NDArray[np.complex64] | None = None
) -> NDArray[np.complex64]:
    """Unitary DFT along `axis`, 0 Hz first. `out` may be `pulses` itself."""
    # With its default norm NumPy computes in double precision, which takes four times as long.
    return np.fft.fft(pulses, axis=axis, norm="ortho", out=out)  # type: ignore[arg-type, return-value]


def apply_hann(pulses: NDArray[np.complex64]) -> None:
    """Taper (pulse, series) in place."""
    in_phase_and_quadrature = pulses.view(np.float32)
    in_phase_and_quadrature *= _hann(*in_phase_and_quadrature.shape)


@lru_cache(maxsize=4)
def _hann(length: int, width: int) -> NDArray[np.float32]:
    """The taper, repeated across a tile: multiplying by it is twice as fast as broadcasting."""
    return np.repeat(np.hanning(length + 2)[1:-1, None].astype(np.float32), width, axis=1)
