"""Range compression beside a bare FFT, and a TI file to tracks beside the openradar package's chain.

python benchmarks/raw.py [FILE.bin FILE.cfg]     else 30 s from the simulator

For the peer: pip install openradar
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import cpu_s

import edgerad
from edgerad_sim.raw.kinds import named_front_end
from edgerad_sim.raw.kits import MmWave
from edgerad_sim.sea.conditions import named_scene

SAMPLES = 2**20


class TwoReceivers(MmWave):
    receivers, transmitters, burst = 2, 1, (128, 500)


def compression(kind, cells, folder):
    """The FFT gets the one receiver that is compressed, in single precision, and a place for its result."""
    front_end = named_front_end(kind, cells=cells)
    radar = front_end.describe(folder)
    if radar.suffix == ".toml":  # with no gate
        radar.write_text(
            "".join(line for line in radar.read_text().splitlines(True) if "range_m" not in line)
        )
    preprocessor = edgerad.load_radar(radar)
    _, some = next(front_end.blocks(1))
    pulses = np.resize(some, (SAMPLES // front_end.length, some.shape[1]))
    samples = preprocessor.samples(pulses)
    fft = np.fft.fft if preprocessor.is_complex else np.fft.rfft
    out = fft(samples, norm="ortho")
    bare_s = cpu_s(lambda: fft(samples, norm="ortho", out=out), turns=7)
    own_s = cpu_s(preprocessor.compress, pulses, turns=7)
    own_ns, bare_ns = 1e9 * own_s / samples.size, 1e9 * bare_s / samples.size
    print(f"| `{kind}` | {front_end.length} | {own_ns:.1f} | {bare_ns:.1f} | {own_s / bare_s:.1f} |")


def peer_chain(path, preprocessor):
    from mmwave import dsp
    from mmwave.dataloader import DCA1000

    chirps, turns = preprocessor.burst_pulses * preprocessor.turns, preprocessor.turns
    for frame in np.fromfile(path, np.int16).reshape(
        -1, preprocessor.burst_pulses * preprocessor.pulse_values
    ):
        cube = DCA1000.organize(frame, chirps, preprocessor.receivers, preprocessor.samples_per_pulse)
        ranges = dsp.range_processing(cube, window_type_1d=dsp.Window.BLACKMAN)
        power, _ = dsp.doppler_processing(ranges, num_tx_antennas=turns, window_type_2d=dsp.Window.HAMMING)
        for series in (power.T, power):  # along Doppler and along range, as its demo does
            np.apply_along_axis(dsp.ca_, 0, series.astype(np.int64), l_bound=1.5, guard_len=4, noise_len=16)


def file_to_tracks(path, radar):
    model, options = edgerad.load_model("sea"), edgerad.ReadOptions(radar_file=radar)
    per_sample = 1e9 / (path.stat().st_size / 4)
    own_s = cpu_s(lambda: list(edgerad.infer(model, path, tracker={}, read_options=options)), turns=5)
    print(f"\nFile to tracks: {own_s * per_sample:.1f} ns a raw sample")
    try:
        peer_s = cpu_s(lambda: peer_chain(path, edgerad.load_radar(radar)), turns=2)
    except ImportError as error:
        sys.exit(f"no peer: {error}")
    print(
        f"openradar, to CFAR thresholds: {peer_s * per_sample:.1f} ns, or {peer_s / own_s:.1f} times as long"
    )


def main(folder):
    print("| Front-end | Samples a pulse | Compression, ns | Bare FFT, ns | Ratio |")
    for kind, cells in (
        ("fmcw", 64),
        ("fmcw", 800),
        ("fmcw-real", 64),
        ("chirp", 64),
        ("code", 800),
        ("ti", 48),
        ("ti", 240),
    ):
        compression(kind, cells, folder)
    if sys.argv[1:]:
        return file_to_tracks(*map(Path, sys.argv[1:]))
    board = TwoReceivers(named_scene("moderate", ["10,5,1,10"], **MmWave.usual_scene | {"prf_hz": 10_000.0}))
    return file_to_tracks(board.write(folder, 30), board.describe(folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
