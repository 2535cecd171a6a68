"""What labelled captures lose by being turned into raw samples and compressed again.

python benchmarks/raw_round_trip.py CAPTURE...

Each cell becomes a point at its own delay, on the grid of bins and then 0.4 off it. The gate keeps
the same cells. Pd is at Pf 0.01, from the cells that are three or more from the target,
since a taper spreads an echo.
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import edgerad
from edgerad_sim.raw.kinds import KINDS
from edgerad_sim.sea import Scene


def pd(capture, target):
    scores = [record["score"] for record in edgerad.infer("sea", capture, everything=True)]
    scores = np.nan_to_num(np.array(scores, float), nan=-1e30).reshape(-1, capture.cell_count)
    clutter = scores[:, abs(np.arange(capture.cell_count) - target) >= 3]
    return (scores[:, target] > np.quantile(clutter, 0.99)).mean()


def round_trip(capture, kind, off_grid, folder, **keys):
    radar = capture.radar
    scene = Scene(cells=capture.cell_count, prf_hz=radar.prf_hz, carrier_hz=radar.carrier_hz)
    front_end = KINDS[kind](replace(scene, range_start_m=15 * (20 + off_grid)))
    cells = (
        np.concatenate([block.iq for block in capture.blocks()]).astype(np.float32).view(np.complex64)[..., 0]
    )
    samples = front_end.modulated(cells - cells.mean()) @ front_end.echoes(front_end.delays)
    samples += 30 * cells.std() * front_end.echoes(np.array([front_end.leakage_bins]))
    counts = (samples * 30_000 / abs(samples).max())[..., None].view(float).round().astype("<i2")
    (counts if front_end.datatype[0] == "c" else counts[..., 0]).tofile(folder / "raw.bin")
    with (description := front_end.describe(folder)).open("a") as file:
        file.writelines(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    return edgerad.open_capture(folder / "raw.bin", edgerad.ReadOptions(radar_file=description))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for capture in map(edgerad.open_capture, sys.argv[1:]):
            target = next(span.cell for span in capture.spans if span.label == "target")
            print(f"{Path(capture.name).stem}: Pd {pd(capture, target):.3f} as it is")
            for kind in ("fmcw", "fmcw-real", "chirp", "code"):
                found = [pd(round_trip(capture, kind, off, Path(name)), target) for off in (0, 0.4)]
                print(f"  {kind:10} {found[0]:.3f} on the grid, {found[1]:.3f} off it")
