"""Times each feature through the command line and the Python API, on an input and on ten times that input.

Usage: python benchmarks/sweep.py [--gigabyte] [--board] [--only PATTERN]

It prints Markdown tables of processor time and peak memory, on one core and on simulated data.
`formats.py` times the readers, and `live.py` the live stream.
"""

import argparse
import compileall
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ais import NOON, write_day

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}

EDGERAD = Path(sys.executable).with_name("edgerad")
CELLS, SECONDS, CHIPS_PER_CLASS = 50, 100, 60  # of the smaller inputs
SAMPLES, CHIPS = CELLS * SECONDS * 1000, 6 * CHIPS_PER_CLASS
PER_SAMPLE, PER_CHIP = (SAMPLES * 1e-9, "ns a sample"), (CHIPS * 1e-6, "µs a chip")
RAW_SECONDS, SCENE_SIDE, SCENES = 4, 1024, 2
PER_SECOND, PER_PIXEL = (RAW_SECONDS * 1e-3, "ms a second"), (SCENES * SCENE_SIDE**2 * 1e-9, "ns a pixel")
PRODUCT_ROWS, AIS_BYTES = 200, 10**7
PER_PRODUCT_PIXEL = 2 * PRODUCT_ROWS * 25_800 * 1e-9, "ns a pixel"  # of both polarisations
# NumPy and OpenBLAS with a board's 128-bit vectors. onnxruntime cannot be held to them.
BOARD = {"NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR", "OPENBLAS_CORETYPE": "Nehalem"}

OPEN = "import edgerad, numpy, sys; capture = edgerad.open_capture(sys.argv[1])\n"
FFT = OPEN + (
    "for block in capture.blocks(1280):\n"
    "    samples = block.iq[: len(block.iq) // 128 * 128].astype('f4').view('c8')\n"
    "    numpy.fft.fft(samples.reshape(-1, 128, capture.cell_count), axis=1, norm='ortho')"
)
READ_CHIPS = (
    "import edgerad, pathlib, sys\n"
    "for entry in edgerad.find_chips(pathlib.Path(sys.argv[1])): edgerad.open_chip(entry.path)"
)
API = "import edgerad, sys; sum(1 for _ in edgerad.infer(*sys.argv[1:]))"
ZONE = '[[rules]]\nname = "zone"\nlabel = "gate"\nrange_m = [2100, 2400]\n'
ZONE_API = "import edgerad, sys; list(edgerad.infer('sea', sys.argv[1], tracker=dict(), rules='zone.toml'))"
AIS = f"--ais day.csv --time {NOON} --footprint --format geojson"
AIS_API = (
    f"import edgerad, sys; options = edgerad.ReadOptions(time='{NOON}')\n"
    "rules = [{'name': 'ais', 'path': 'day.csv'}]\n"
    "list(edgerad.infer('ships', sys.argv[1], read_options=options, rules=rules))"
)

# What, the words with {} for the input's size, and the unit of its cost.
FEATURES = [
    ("Only reading the capture and taking its FFT", [FFT, "sea{}.sigmf-meta"], PER_SAMPLE),
    ("`infer dml-eocsvm`", "infer paper.onnx sea{}.sigmf-meta --format jsonl", PER_SAMPLE),
    ("`infer sea`", "infer sea sea{}.sigmf-meta --format jsonl", PER_SAMPLE),
    ("`edgerad.infer`, sea", [API, "sea", "sea{}.sigmf-meta"], PER_SAMPLE),
    ("`infer sea --tracks`", "infer sea sea{}.sigmf-meta --tracks", PER_SAMPLE),
    ("`infer sea --rules --alarms`", "infer sea sea{}.sigmf-meta --rules zone.toml --alarms", PER_SAMPLE),
    ("`edgerad.infer`, with a zone", [ZONE_API, "sea{}.sigmf-meta"], PER_SAMPLE),
    ("`infer sea --all`, JSON Lines", "infer sea sea{}.sigmf-meta --all --format jsonl", PER_SAMPLE),
    ("`infer sea --all`, table", "infer sea sea{}.sigmf-meta --all", PER_SAMPLE),
    ("`eval sea`", "eval sea sea{}.sigmf-meta", PER_SAMPLE),
    ("`eval sea --report`", "eval sea sea{}.sigmf-meta --report sea.html", PER_SAMPLE),
    ("`compare`, two trained models", "compare sea{}.sigmf-meta -m sea -m paper.onnx", PER_SAMPLE),
    ("`convert`", "convert sea{0}.sigmf-meta -o copy{0} --force", PER_SAMPLE),
    ("`train dml-eocsvm`", "train dml-eocsvm sea{}.sigmf-meta -o m.onnx", PER_SAMPLE),
    ("`train sea`", "train sea sea{}.sigmf-meta -o m.onnx", PER_SAMPLE),
    (
        "`infer sea --radar`, FMCW",
        "infer sea raw{0}/raw.sigmf-meta --radar raw{0}/radar.toml --tracks",
        PER_SECOND,
    ),
    (
        "`convert --radar`",
        "convert raw{0}/raw.sigmf-meta --radar raw{0}/radar.toml -o cells --force",
        PER_SECOND,
    ),
    ("Only reading the chips", [READ_CHIPS, "chips{}"], PER_CHIP),
    ("`infer svm-ksrc`", "infer ksrc.onnx chips{} --format jsonl", PER_CHIP),
    ("`infer sar-demo`", "infer sar-demo chips{} --format jsonl", PER_CHIP),
    ("`edgerad.infer`, sar-demo", [API, "sar-demo", "chips{}"], PER_CHIP),
    ("`eval sar-demo --report`, with five noise levels", "eval sar-demo chips{} --report sar.html", PER_CHIP),
    ("`train svm-ksrc`", "train svm-ksrc chips{} -o m.onnx", PER_CHIP),
    ("`infer cfar`", "infer cfar coast{} --format jsonl", PER_PIXEL),
    ("`infer ships`, GeoJSON", "infer ships coast{} --format geojson", PER_PIXEL),
    ("`edgerad.infer`, ships", [API, "ships", "coast{}"], PER_PIXEL),
    (
        "`infer ships --land --ais --footprint`",
        "infer ships coast{0} --land coast{0}/land.geojson " + AIS,
        PER_PIXEL,
    ),
    ("`edgerad.infer`, with AIS", [AIS_API, "coast{}"], PER_PIXEL),
    ("`infer ships`, a zipped product", "infer ships product{}.zip --format geojson", PER_PRODUCT_PIXEL),
    ("`infer ships --picture`", "infer ships coast{0} --picture boxes{0}", PER_PIXEL),
    ("`eval ships`", "eval ships coast{}", PER_PIXEL),
]


def run(words):
    """(processor seconds, peak MB, wall seconds) of edgerad's words, or of Python code and its arguments."""
    command = [EDGERAD, *words.split()] if isinstance(words, str) else [sys.executable, "-c", *words]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    complaint = process.stderr.read()
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{words}: {complaint.decode()}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, time.perf_counter() - started


def best(words, turns=3):
    """The best of a few turns, or of one if it is slow."""
    first = run(words)
    return min([first, *(run(words) for _ in range(turns - 1 if first[0] < 2 else 0))])


def prepare():
    compileall.compile_dir(Path(__file__).parents[1], quiet=2, rx=re.compile(r"/(\.|build)"))
    for size in (1, 10):
        run(f"sim sea -o sea{size} --cells {CELLS} --seconds {size * SECONDS} --condition rough --target 9,0")
        run(f"sim sar -o chips{size} --per-class {size * CHIPS_PER_CLASS} --seed {50 + size}")
        run(f"sim raw fmcw -o raw{size} --seconds {size * RAW_SECONDS}")
        run(f"sim scene -o coast{size} --count {size * SCENES} --size {SCENE_SIDE}")
        writing = "write_zip", f"product{size}.zip", "image.tif", str(size * PRODUCT_ROWS)
        subprocess.run([sys.executable, Path(__file__).with_name("scenes.py"), *writing], check=True)
    Path("zone.toml").write_text(ZONE)
    write_day(Path("day.csv"), "american", AIS_BYTES)
    run("sim sea -o short --cells 14 --seconds 2")
    run("sim scene -o speck --count 1 --size 256 --targets 1")
    run("train dml-eocsvm sea1.sigmf-meta -o paper.onnx")
    run("train svm-ksrc chips1 -o ksrc.onnx")


def start_up():
    chip = next(Path("chips1").glob("*/*"))
    floor_s = best(["import onnxruntime"], 7)[0]
    print(f"\n| Start-up | ms | Against `import onnxruntime`, {1e3 * floor_s:.0f} ms |\n| --- | --- | --- |")
    commands = {
        "`--help`": "--help",
        "`infer sea`, 2 s of 14 cells": "infer sea short.sigmf-meta",
        "`infer dml-eocsvm`, the same": "infer paper.onnx short.sigmf-meta",
        "`infer sar-demo`, one chip": f"infer sar-demo {chip}",
        "`infer svm-ksrc`, one chip": f"infer ksrc.onnx {chip}",
        "`infer ships`, 256 pixels a side": "infer ships speck/images/0000.tif",
    }
    for name, words in commands.items():
        seconds = best(words, 7)[0]
        print(f"| {name} | {1e3 * seconds:.0f} | {seconds / floor_s:.2f} |", flush=True)


def features(only):
    print("\n| Feature | Cost | Peak memory, MB |\n| --- | --- | --- |")
    for name, words, (per, unit) in FEATURES:
        if not re.search(only, name):
            continue
        sized = [
            words.format(n) if isinstance(words, str) else [w.replace("{}", str(n)) for w in words]
            for n in (1, 10)
        ]
        (small_s, *_), (large_s, large_mb, _) = map(best, sized)
        print(f"| {name} | {(large_s - small_s) / 9 / per:.1f} {unit} | {large_mb:.0f} |", flush=True)


def jobs():
    files = " ".join(["sea10.sigmf-meta"] * 24)
    one_s, two_s = (run(f"infer sea {files} --format jsonl --jobs {n}")[2] for n in (1, 2))
    print(f"\n24 large captures: {one_s:.1f} s, or {two_s:.1f} s with `--jobs 2`: {one_s / two_s:.2f}x.")


def gigabyte():
    run("sim sea -o huge --cells 256 --seconds 1000")
    run("sim sea -o tiny --cells 256 --seconds 30")
    for model in ("paper.onnx", "sea"):
        small_mb, large_mb = (
            run(f"infer {model} {name}.sigmf-meta --format jsonl")[1] for name in ("tiny", "huge")
        )
        print(f"`infer {model}` peaks at {small_mb:.0f} MB on 31 MB, and {large_mb:.0f} MB on 1,024 MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabyte", action="store_true", help="also measure memory on a 1 GB capture")
    parser.add_argument("--board", action="store_true", help="hold NumPy and OpenBLAS to 128-bit vectors")
    parser.add_argument("--only", default="", metavar="PATTERN", help="time only the features so named")
    given = parser.parse_args()
    os.environ |= BOARD if given.board else {}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        prepare()
        features(given.only)
        if not given.only:
            start_up()
            jobs()
        if given.gigabyte:
            gigabyte()
