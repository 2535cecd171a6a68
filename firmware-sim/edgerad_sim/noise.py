"""Seeded Gaussian noise, white or smooth in time, as cheaply as NumPy can draw it."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Complexes = NDArray[np.complex64]

# The rms width of the spectrum of sech(t / s), times s.
_SECH_WIDTH = 1 / (math.pi * math.sqrt(12))
# The kernel is cut where it has fallen by 55 dB.
_SECH_REACH = 7.0
_TILE_STEPS = 32  # the fewest time steps that one product with the kernel gives


def generator(*seeds: int) -> np.random.Generator:
    """An independent stream for each tuple of seeds, so that one part never shifts another's."""
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seeds[0], spawn_key=seeds[1:])))


def phasor(amplitude: Floats, phase_rad: Floats) -> Complexes:
    """amplitude * exp(j phase), several times faster than NumPy's complex exponential."""
    result = np.empty(phase_rad.shape, np.complex64)
    np.multiply(np.cos(phase_rad), amplitude, out=result.real)
    np.multiply(np.sin(phase_rad), amplitude, out=result.imag)
    return result


def white_noise(rng: np.random.Generator, rows: int, columns: int) -> Complexes:
    """Circular Gaussian noise of unit power, by the Box-Muller transform."""
    bits = rng.bit_generator.random_raw(rows * columns).view(np.uint32)
    radius, angle = bits.reshape(2, rows, columns).astype(np.float32)
    radius += 0.5
    radius *= 2.0**-32
    np.log(radius, out=radius)
    np.negative(radius, out=radius)
    angle *= 2 * math.pi * 2.0**-32
    return phasor(np.sqrt(radius, out=radius), angle)


class SmoothNoise:
    """Endless circular Gaussian noise of unit power, smooth in time and independent by column.

    Its spectrum is sech squared: a rounded peak with the exponential skirts of measured clutter.
    White noise is drawn only as often as the spectrum's width demands, and one matrix product
    filters and interpolates it.
    """

    def __init__(self, rng: np.random.Generator, columns: int, width_per_step: float) -> None:
        """`width_per_step` is the spectrum's rms width in cycles per time step."""
        scale = _SECH_WIDTH / width_per_step
        spacing = max(1, int(1.2 * scale))
        reach = math.ceil(_SECH_REACH * scale / spacing)
        self._knots_per_tile = math.ceil(_TILE_STEPS / spacing)
        steps = np.arange(self._knots_per_tile * spacing)
        knot_steps = np.arange(-reach, self._knots_per_tile + reach) * spacing
        kernel = 1 / np.cosh(np.minimum(abs(steps[:, None] - knot_steps) / scale, 30))
        self._kernel = (kernel / np.linalg.norm(kernel, axis=1, keepdims=True)).astype(np.float32)
        self._rng = rng
        self._knots = white_noise(rng, 2 * reach, columns)
        self._ready = np.empty((0, columns), np.complex64)

    @classmethod
    def lasting(cls, rng: np.random.Generator, columns: int, steps: float) -> "SmoothNoise":
        """Noise whose autocorrelation falls to 1/e after `steps`."""
        return cls(rng, columns, 2.69 * _SECH_WIDTH / steps)

    def read(self, steps: int) -> Complexes:
        """The next values, (step, column). The caller may overwrite them."""
        if len(self._ready) < steps:
            fresh = self._tiles(math.ceil((steps - len(self._ready)) / len(self._kernel)))
            self._ready = np.concatenate([self._ready, fresh]) if len(self._ready) else fresh
        values, self._ready = self._ready[:steps], self._ready[steps:]
        return values

    def _tiles(self, count: int) -> Complexes:
        overlap, columns = self._knots.shape
        drawn = white_noise(self._rng, count * self._knots_per_tile, columns)
        knots = np.concatenate([self._knots, drawn])
        self._knots = knots[-overlap:]
        spans = sliding_window_view(knots.view(np.float32), self._kernel.shape[1], axis=0)
        tiles = self._kernel @ spans[:: self._knots_per_tile].swapaxes(1, 2)
        return tiles.reshape(-1, 2 * columns).view(np.complex64)
