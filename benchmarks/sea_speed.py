"""Processor time of the sea recipes and of the simulator, in ns a sample, beside the Doppler transform alone.

python benchmarks/sea_speed.py stages|paper|simulator
"""

import time
from dataclasses import replace

import numpy as np
import typer
from timing import cpu_s

import edgerad
from edgerad.pulses.windowing.windower import Windower
from edgerad_sea.doppler import doppler_transform
from edgerad_sim.sea import CONDITIONS, SeaSimulator, Target, sea_capture

SAMPLES, HOP, SEA = 2**24, 128, CONDITIONS["moderate"]
TUNED = {"extractor.taper": "hann", "extractor.entropy_width": 32, "extractor.entropy_step": 8}
app = typer.Typer()


def simulated(scene, samples):
    counts = SeaSimulator(scene).read(samples // scene.cells)[..., None].view(np.float32).astype(np.int16)
    return edgerad.Capture.from_array(counts, scene.radar)


def transform_ns(window):
    tile = np.ones((window, 252), np.complex64)
    spectra, count = np.empty_like(tile), SAMPLES // tile.size
    seconds = cpu_s(lambda: [doppler_transform(tile, out=spectra) for _ in range(count)])
    return seconds / SAMPLES * 1e9 * window / HOP


def stage_seconds(model, capture):
    windower = Windower(model.expects["window"], model.expects["hop"])
    extractor, decision, seconds = model.new_extractor(), model.new_decision(), np.zeros(4)

    def timed(stage, work, *arguments):
        start = time.process_time()
        result = work(*arguments)
        seconds[stage] += time.process_time() - start
        return result

    for block in capture.blocks():
        (windows,) = timed(0, list, windower.push(block))
        scores = timed(2, model.score, timed(1, edgerad.plugins().task("sea").features, extractor, windows))
        timed(3, decision.decide, scores, windows.grid)
    return seconds


def detect(model, capture):
    for verdicts in edgerad.Pipeline(model).run(capture):
        verdicts.records(capture.name)


@app.command(help="Each stage of the recipe sea.")
def stages():
    model = edgerad.load_model("sea")
    print("| Cells | PRF, Hz | Screening | Extractor | Graph | Decision | All | FFT alone |")
    for cells, prf_hz in (14, 1000), (256, 1000), (4096, 1000), (256, 2000):
        capture = simulated(replace(SEA, cells=cells, prf_hz=prf_hz), samples := max(SAMPLES, cells * 2**15))
        each = np.min([stage_seconds(model, capture) for _ in range(3)], axis=0) / samples * 1e9
        print(f"| {cells} | {prf_hz} |", *(f"{ns:.1f} |" for ns in (*each, sum(each), transform_ns(HOP))))


@app.command(help="The recipe dml-eocsvm, from samples to records.")
def paper():
    training = [sea_capture(replace(SEA, cells=14, targets=(Target(6, signal_to_clutter_db=5),)), 30, 0)]
    print("| Cells | Window | Default | Tuned | The Doppler transform alone |")
    for cells, window in (256, 128), (14, 128), (256, 512):
        capture = simulated(replace(SEA, cells=cells), samples := SAMPLES * HOP // window)
        models = [edgerad.train("dml-eocsvm", training, settings={"window": window} | s) for s in ({}, TUNED)]
        each = [cpu_s(detect, model, capture) / samples * 1e9 for model in models]
        print(f"| {cells} | {window} |", *(f"{ns:.1f} |" for ns in (*each, transform_ns(window))))


@app.command(help="The sea simulator, in each condition.")
def simulator():
    scenes = {f"{name}, 64 cells": scene for name, scene in CONDITIONS.items()}
    scenes["moderate, 64 cells, 1 target"] = replace(SEA, targets=(Target(20),))
    scenes |= {f"moderate, {n} cells": replace(SEA, cells=n) for n in (14, 256, 4096)}
    for name, scene in scenes.items():
        blocks = [max(HOP, 65536 // scene.cells)] * 40
        seconds = cpu_s(lambda read, sizes: [len(read(n)) for n in sizes], SeaSimulator(scene).read, blocks)
        print(f"{name:30} {seconds / (sum(blocks) * scene.cells) * 1e9:5.1f}")


if __name__ == "__main__":
    app()
