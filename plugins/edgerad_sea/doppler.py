"""The Doppler transform, in single precision."""

import numpy as np
from numpy.typing import NDArray


def doppler_transform(
    pulses: NDArray[np.complex64], axis: int = 0, out: NDArray[np.complex64] | None = None
) -> NDArray[np.complex64]:
    """Unitary DFT along `axis`, 0 Hz first. `out` may be `pulses` itself."""
    # With its default norm NumPy computes in double precision, which takes four times as long.
    return np.fft.fft(pulses, axis=axis, norm="ortho", out=out)  # type: ignore[return-value]
