"""`make test-arm`: install one bundle on each Debian under qemu, and compare decisions with this machine's.

Emulation shows correctness, never speed. The data is simulated.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from edgerad import Table

BOARDS = {"bookworm": ("cortex-a53", 0xD03), "trixie": ("cortex-a72", 0xD08)}  # with the core's part number
MAX_INSTALLED_MB = 175
MIN_EQUAL_SHARE = 0.999
DECISIONS = ("input", "pulse", "cell", "detected", "confirmed", "fault", "label", "best", "event", "track")
DECISIONS += ("left", "top", "right", "bottom")
HERE = [sys.executable, "-m", "edgerad"]


def output(*words, **settings):
    return subprocess.run(
        [*map(str, words)], stdout=subprocess.PIPE, text=True, check=True, **settings
    ).stdout


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def megabytes(paths):
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def make_jobs(work):
    """The arguments of `infer` for each job: the bundled models, and the papers' methods trained here."""
    sea = ["sim", "sea", "--cells", 32, "--seconds", 40]
    output(*HERE, *sea, "--condition", "rough", "--seed", 71, "-o", work / "rough")
    output(*HERE, *sea, "--condition", "land", "--seed", 72, "-o", work / "land")
    output(*HERE, "sim", "sea", "--cells", 14, "--target", "7,5", "--seed", 73, "-o", work / "lesson")
    output(*HERE, "sim", "sar", "--per-class", 40, "--seed", 74, "-o", work / "lessons")
    strange = ["--strangers", "--depression", 15, "--seed", 75]
    output(*HERE, "sim", "sar", "--per-class", 125, *strange, "-o", work / "chips")
    output(*HERE, "train", "dml-eocsvm", work / "lesson.sigmf-meta", "-o", work / "dml.onnx")
    output(*HERE, "train", "svm-ksrc", work / "lessons", "-o", work / "ksrc.onnx")
    output(*HERE, "sim", "scene", "--count", 2, "--size", 768, "--seed", 77, "-o", work / "coast")
    captures = [work / "rough.sigmf-meta", work / "land.sigmf-meta"]
    return {
        "sea": ["sea", *captures, "--all"],
        "sea, track events": ["sea", captures[0], "--tracks"],
        "dml-eocsvm": [work / "dml.onnx", *captures, "--all"],
        "sar-demo": ["sar-demo", work / "chips"],
        "svm-ksrc": [work / "ksrc.onnx", work / "chips"],
        "ships": ["ships", work / "coast", "--all"],
        "cfar": ["cfar", work / "coast", "--all"],
    }


def emulated_python(root, cpu, part):
    """A script that stands for this system's Python on this processor, in a virtual environment too."""
    # onnxruntime dies on import if it reads the host's x86 description.
    core = "Features\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
    core += f"CPU variant\t: 0x0\nCPU part\t: {part:#x}\nCPU revision\t: 3\n\n"
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc/cpuinfo").write_text("".join(f"processor\t: {n}\n{core}" for n in range(os.cpu_count())))
    qemu = shlex.join(["qemu-aarch64-static", "-cpu", cpu, "-L", str(root), "-U", "PYTHONDONTWRITEBYTECODE"])
    script, python = root / "usr/bin/emulated", shlex.quote(str(root / "usr/bin/python3"))
    script.write_text(f'#!/bin/sh\nexec {qemu} -U PYTHONPATH -0 "$0" {python} "$@"\n')
    script.chmod(0o755)
    return script


def install(bundle, python, root):
    """Run the bundle's own installer, and return the environment that it made."""
    output("sh", bundle / "install.sh", env=os.environ | {"PYTHON": str(python), "ROOT": str(root)})
    return (root / "opt/edgerad/current").resolve()


def live_records(board, capture, count, work):
    """The first `count` records of `edgerad run` on the board, fed over loopback from this machine."""
    path = work / "live.jsonl"
    run = [*board, "run", "sea", "--source", "udp://127.0.0.1:0", "--all", "--format", "jsonl"]
    with (
        path.open("w") as file,
        subprocess.Popen(
            [*map(str, run), "--set", "control=false"], stdout=file, stderr=subprocess.PIPE, text=True
        ) as process,
    ):
        try:
            source = next(
                found[1] for line in process.stderr if (found := re.search(r"listening on (\S+)", line))
            )
            output(*HERE, "sim", "replay", capture, "--to", source, "--speed", 0.5)
            deadline_s = time.monotonic() + 60
            while path.read_text().count("\n") < count and time.monotonic() < deadline_s:
                time.sleep(0.5)
        finally:
            process.terminate()
            process.communicate()
    assert process.returncode == 0, f"edgerad run ended with status {process.returncode}"
    return parsed(path.read_text())


def compared(found, expected, keys=DECISIONS):
    """A record that is missing or extra counts as unequal."""
    pairs = list(zip(found, expected, strict=False))
    numbers = [[record.get("score", record.get("confidence")) for record in pair] for pair in pairs]
    return {
        "decisions": max(len(found), len(expected)),
        "equal": sum(all(one.get(key) == other.get(key) for key in keys) for one, other in pairs),
        "largest_score_difference": max((abs(a - b) for a, b in numbers if None not in (a, b)), default=None),
    }


def main(folder):
    work = folder / "work"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    output(*HERE, "bundle", "sea", "-o", work / "bundle")
    jobs = make_jobs(work)
    output(*HERE, "sim", "sea", "--cells", 24, "--seconds", 8, "--seed", 76, "-o", work / "short")

    def infer(command, arguments):
        return parsed(output(*command, "infer", *arguments, "--format", "jsonl"))

    expected = {job: infer(HERE, arguments) for job, arguments in jobs.items()}
    short = infer(HERE, ["sea", work / "short.sigmf-meta", "--all"])
    rows, sizes = [], []
    for debian, (cpu, part) in BOARDS.items():
        venv = install(work / "bundle", emulated_python(folder / debian, cpu, part), work / debian)
        board = [venv / "bin/edgerad"]
        for job, arguments in jobs.items():
            print(f"{debian} on {cpu}: {job}", file=sys.stderr)
            rows.append({"on": debian, "job": job, **compared(infer(board, arguments), expected[job])})
        live = live_records(board, work / "short.sigmf-meta", len(short), work)
        rows.append({"on": debian, "job": "sea, live", **compared(live, short, DECISIONS[1:])})
        sizes.append({"on": debian, "mb": megabytes((venv / "lib").rglob("*"))})  # with what ran compiled

    print(Table("The base install on aarch64", sizes).text())
    print(Table("Emulated ARM against this machine, on simulated data", rows).text())
    failures = [
        f"{row['job']} on {row['on']}: under {MIN_EQUAL_SHARE:.1%} of decisions are equal"
        for row in rows
        if not row["equal"] >= MIN_EQUAL_SHARE * row["decisions"] > 0
    ]
    if max(size["mb"] for size in sizes) >= MAX_INSTALLED_MB:
        failures.append(f"the install takes over {MAX_INSTALLED_MB} MB")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
