"""The staring radar: a scene's echoes through a receiver, for as long as one cares to read."""

import numpy as np

from edgerad import Array, Capture, Segment
from edgerad_sim.noise import Complexes, generator, white_noise
from edgerad_sim.sea.clutter import STEP_PULSES, LandClutter, RainClutter, SeaClutter
from edgerad_sim.sea.echoes import InterferenceEcho, TargetEcho
from edgerad_sim.sea.receiver import Digitiser
from edgerad_sim.sea.scene import Scene

# Samples are made in chunks that fit the cache. A chunk's length depends on the scene alone, which
# is why the samples do not depend on how they are read.
_CHUNK_SAMPLES = 1 << 16
_CHUNK_STEPS = (2, 256)
_SKIP_PULSES = 1024  # pulses that a reader skips are simulated and dropped this many at a time


class SeaSimulator:
    """An endless, seeded stream of raw counts. Targets leave the rest of a scene unchanged.

    >>> SeaSimulator(Scene(cells=8), seed=1).read(128).shape
    (128, 8)
    """

    def __init__(self, scene: Scene, seed: int = 0) -> None:
        self.scene = scene
        self._noise_rng = generator(seed, 0)
        self._clutter: list[SeaClutter | RainClutter | LandClutter]
        self._clutter = [SeaClutter(generator(seed, 1), scene)]
        if scene.rain:
            self._clutter.append(RainClutter(generator(seed, 2), scene, scene.rain))
        if scene.land:
            self._clutter.append(LandClutter(generator(seed, 3), scene, scene.land))
        self._echoes: list[TargetEcho | InterferenceEcho] = [
            TargetEcho(generator(seed, 4, number), scene, target)
            for number, target in enumerate(scene.targets)
        ]
        if scene.interference:
            self._echoes.append(InterferenceEcho(generator(seed, 5), scene, scene.interference))
        self._digitiser = Digitiser(generator(seed, 6), scene)
        steps = np.clip(_CHUNK_SAMPLES // (STEP_PULSES * scene.cells), *_CHUNK_STEPS)
        self._chunk_pulses = int(steps) * STEP_PULSES
        self._made_pulses = 0
        self._ready = np.empty((0, scene.cells), np.complex64)

    def read(self, pulses: int) -> Complexes:
        """The next pulses, (pulse, cell), as whole counts."""
        samples = np.empty((pulses, self.scene.cells), np.complex64)
        done = 0
        while done < pulses:
            if not len(self._ready):
                self._ready = self._next_chunk()
            part, self._ready = self._ready[: pulses - done], self._ready[pulses - done :]
            samples[done : done + len(part)] = part
            done += len(part)
        return samples

    def _next_chunk(self) -> Complexes:
        pulses = self._made_pulses + np.arange(self._chunk_pulses)
        self._made_pulses += self._chunk_pulses
        step_ends_s = (pulses[::STEP_PULSES] + STEP_PULSES) / self.scene.prf_hz
        samples = white_noise(self._noise_rng, len(pulses), self.scene.cells)
        for clutter in self._clutter:
            samples[:, clutter.cells] += clutter.echo(step_ends_s)
        for echo in self._echoes:
            echo.add_to(samples, pulses)
        return self._digitiser.counts(samples, pulses)


def sea_capture(scene: Scene, seconds: float, seed: int = 0, name: str = "simulated") -> Capture:
    """A labelled int16 capture that is simulated as it is read, so its length costs no memory.

    Reading backwards simulates again from the start.
    """
    pulse_count = round(seconds * scene.prf_hz)
    simulator, next_row = SeaSimulator(scene, seed), 0

    def read_rows(first: int, stop: int) -> Array:
        nonlocal simulator, next_row
        if first < next_row:
            simulator, next_row = SeaSimulator(scene, seed), 0
        for row in range(next_row, first, _SKIP_PULSES):
            simulator.read(min(_SKIP_PULSES, first - row))
        next_row = stop
        return simulator.read(stop - first)[..., None].view(np.float32).astype(np.int16)

    segments = [Segment(0, 0, pulse_count)]
    return Capture(name, scene.radar, scene.cells, segments, read_rows, scene.spans(pulse_count))
