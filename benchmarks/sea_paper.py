"""Processor time of the recipe dml-eocsvm on simulated captures, beside the Doppler transform alone."""

import time
from dataclasses import replace

import numpy as np

import edgerad
from edgerad_sea.doppler import doppler_transform
from edgerad_sim.sea import CONDITIONS, SeaSimulator, Target, sea_capture

SHAPES = (256, 128), (14, 128), (256, 512)  # cells and window, at hop 128
WINDOW_SAMPLES = 2**24
TUNED = {"extractor.taper": "hann", "extractor.entropy_width": 32, "extractor.entropy_step": 8}


def best_seconds(work, *arguments):
    turns = []
    for _ in range(3):
        start = time.process_time()
        work(*arguments)
        turns.append(time.process_time() - start)
    return min(turns)


def detect(model, capture):
    for verdicts in edgerad.Pipeline(model).run(capture):
        verdicts.records(capture.name)


def transform(window):
    tile = np.zeros((window, 240), np.complex64)
    for _ in range(WINDOW_SAMPLES // tile.size):
        doppler_transform(tile, out=tile)


def main():
    scene = replace(CONDITIONS["moderate"], cells=14)
    training = sea_capture(replace(scene, targets=(Target(cell=6, signal_to_clutter_db=5),)), 30, 0)
    print("cells  window  default  tuned  transform alone  (ns a sample)")
    for cells, window in SHAPES:
        pulses = WINDOW_SAMPLES * 128 // window // cells
        echoes = SeaSimulator(replace(scene, cells=cells), 1).read(pulses // 4)
        iq = np.stack([echoes.real, echoes.imag], axis=-1).round().astype(np.int16)
        capture = edgerad.Capture.from_array(np.tile(iq, (4, 1, 1)), scene.radar)
        per_sample = 1e9 / (pulses * cells)
        floor = best_seconds(transform, window) * per_sample
        models = [
            edgerad.train("dml-eocsvm", [training], settings={"window": window} | s) for s in ({}, TUNED)
        ]
        default, tuned = (best_seconds(detect, model, capture) * per_sample for model in models)
        print(f"{cells:5}  {window:6}  {default:7.1f}  {tuned:5.1f}  {floor:15.1f}")


if __name__ == "__main__":
    main()
