"""A SAR model's speed on one core, beside a graph with A-ConvNet's layers, and its memory.

Usage: python benchmarks/sar_speed.py [MODEL] [CHIPS] [--repeat 1]

CHIPS is a folder or a CSV list; without it, simulated JPEG chips are used. Times are processor time.
"""

import argparse
import resource
import tempfile
from collections import deque
from pathlib import Path

import numpy as np
from PIL import Image
from timing import cpu_s

import edgerad
from edgerad.offline import graph_of

ACONVNET = [
    (16, 5, True),
    (32, 5, True),
    (64, 6, True),
    (128, 5, False),
    (10, 3, False),
]  # filters, size, pool
BATCH = 64


def aconvnet():
    """Its weights are random, as only its time is used."""

    def emit(graph, rows):
        rng, images, channels = np.random.default_rng(0), graph("Reshape", rows, [-1, 1, 88, 88]), 1
        for filters, size, pool in ACONVNET:
            images = graph(
                "Conv", images, rng.normal(0, 0.05, (filters, channels, size, size)), np.zeros(filters)
            )
            images, channels = images if filters == 10 else graph("Relu", images), filters
            if pool:
                images = graph("MaxPool", images, kernel_shape=[2, 2], strides=[2, 2])
        return graph("Softmax", graph("Flatten", images))

    return edgerad.OnnxScorer(graph_of(emit, 88 * 88).SerializeToString())


def us_a_chip(work, items, batch):
    batches = [items[first : first + batch] for first in range(0, len(items), batch)]
    return cpu_s(lambda: deque(map(work, batches), 0), turns=5) / len(items) * 1e6


def simulated(folder):
    from edgerad_sim.sar import sar_chips

    for index, look in enumerate(sar_chips(64, 1000)):
        pixels = (255 * look.chip.pixels / look.chip.pixels.max()).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{index}.jpeg", quality=75)
    return folder


def report(model, paths, repeat):
    count = sum(1 for _ in edgerad.infer(model, *paths * repeat))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"model {len(model.content) / 1e6:.2f} MB; peak memory {peak_mb:.0f} MB after {count} chips")
    paths = paths[:: max(1, len(paths) // 512)]
    chips, extractor = [edgerad.open_chip(path) for path in paths], model.new_extractor()
    crops = np.random.default_rng(0).random((128, 88 * 88), np.float32)
    runs = {
        "file to record": (lambda some: list(edgerad.infer(model, *some)), paths),
        "pixels to verdict": (edgerad.Pipeline(model).classify, chips),
        "extractor": (extractor.extract, chips),
        "graph": (model.score, extractor.extract(chips)),
        "A-ConvNet's graph": (aconvnet(), crops),
    }
    times = {name: [us_a_chip(*run, batch) for batch in (BATCH, 1)] for name, run in runs.items()}
    theirs = min(times["A-ConvNet's graph"])
    print(f"{'':<18} {'us a chip':>10} {'us, alone':>10} {'x A-ConvNet':>12}")
    for name, (batched, alone) in times.items():
        print(f"{name:<18} {batched:>10.0f} {alone:>10.0f} {theirs / batched:>12.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", default="sar-demo")
    parser.add_argument("chips", nargs="?", type=Path)
    parser.add_argument("--repeat", type=int, default=1, help="passes over the chips before memory is read")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        entries = edgerad.find_chips(options.chips or simulated(Path(scratch)))
        report(edgerad.load_model(options.model), [entry.path for entry in entries], options.repeat)
