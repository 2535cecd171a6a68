"""Processor time of each stage of the recipe sea on simulated captures, beside the Doppler transform alone.

python benchmarks/sea_stages.py
"""

import time
from dataclasses import replace

import numpy as np

import edgerad
from edgerad.pipeline.features import window_features
from edgerad.tasks.sea.windowing import Windower
from edgerad_sea.doppler import doppler_transform
from edgerad_sim.sea import CONDITIONS, SeaSimulator

SAMPLES = 2**24
SHAPES = (14, 1000.0), (256, 1000.0), (4096, 1000.0), (256, 2000.0)  # cells and PRF


def stage_seconds(model, capture):
    windower, extractor, decision = (
        Windower(model.window, model.hop),
        model.new_extractor(),
        model.new_decision(),
    )
    seconds = np.zeros(5)
    for block in capture.blocks():
        marks = [time.process_time()]
        (windows,) = windower.push(block)
        marks.append(time.process_time())
        features = window_features(extractor, windows)
        marks.append(time.process_time())
        scores = model.score(features)
        marks.append(time.process_time())
        decision.decide(scores, windows.grid)
        marks.append(time.process_time())
        seconds[:4] += np.diff(marks)
    tile = np.ones((model.window, 252), np.complex64)
    start, spectra = time.process_time(), np.empty_like(tile)
    for _ in range(SAMPLES // tile.size):
        doppler_transform(tile, out=spectra)
    seconds[4] = time.process_time() - start
    return seconds


def main():
    model = edgerad.load_model("sea")
    print("| Cells | PRF, Hz | Screening | Extractor | Graph | Decision | All | FFT alone |  (ns a sample)")
    for cells, prf_hz in SHAPES:
        scene = replace(CONDITIONS["moderate"], cells=cells, prf_hz=prf_hz)
        counts = SeaSimulator(scene).read(SAMPLES // cells)[..., None].view(np.float32).astype(np.int16)
        capture = edgerad.Capture.from_array(counts, scene.radar)
        *stages, fft = np.min([stage_seconds(model, capture) for _ in range(3)], axis=0) / SAMPLES * 1e9
        print(f"| {cells} | {prf_hz:g} |", *(f"{value:.1f} |" for value in (*stages, sum(stages), fft)))


if __name__ == "__main__":
    main()
