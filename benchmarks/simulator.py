"""The sea simulator's cost for each sample.

python benchmarks/simulator.py
"""

import time
from dataclasses import replace

from edgerad_sim.sea import CONDITIONS, SeaSimulator, Target

SAMPLES = 8_000_000


def nanoseconds_per_sample(scene):
    simulator, pulses = SeaSimulator(scene), max(128, 65536 // scene.cells)
    blocks = SAMPLES // (pulses * scene.cells)
    start = time.process_time()
    for _ in range(blocks):
        simulator.read(pulses)
    return (time.process_time() - start) / (blocks * pulses * scene.cells) * 1e9


if __name__ == "__main__":
    moderate = CONDITIONS["moderate"]
    scenes = {f"{name}, 64 cells": scene for name, scene in CONDITIONS.items()}
    scenes["moderate, 64 cells, 1 target"] = replace(moderate, targets=(Target(20),))
    scenes |= {f"moderate, {n} cells": replace(moderate, cells=n) for n in (14, 256, 4096)}
    for name, scene in scenes.items():
        print(f"{name:30} {nanoseconds_per_sample(scene):5.1f} ns a sample")
