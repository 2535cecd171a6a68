"""`edgerad run` as its own process on one core, fed simulated sea over loopback from another core.

python benchmarks/live.py                      every case, 20 s each
python benchmarks/live.py wide --seconds 600   the long run

Linux only. The case `view` needs Chromium and Selenium.
"""

import argparse
import itertools
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

import edgerad
from edgerad.core.live.control import request
from edgerad_sim.link import Link
from edgerad_sim.sea import CONDITIONS, Target, sea_capture
from edgerad_sim.sender import pulse_bursts, send, with_faults

PRF_HZ, WINDOW = 1000, 128
*OTHER_CORES, RUNTIME_CORE = sorted(os.sched_getaffinity(0))


def looped_sea(cells, seconds):
    """A few seconds of sea over and over, as simulating it afresh would take the sender's whole core."""
    loop_s = 2.048 if cells > 1000 else 16.384
    made = sea_capture(replace(CONDITIONS["moderate"], cells=cells), loop_s, seed=1)
    iq = np.concatenate([block.iq for block in made.blocks()])
    whole = [edgerad.Segment(0, 0, int(seconds * PRF_HZ) // WINDOW * WINDOW)]
    return edgerad.Capture("sea", made.radar, cells, whole, lambda a, b: iq[np.arange(a, b) % len(iq)])


class Run:
    """A running `edgerad run`, what it has printed, and when each piece came."""

    def __init__(self, process, folder):
        self.process, self.folder, self.chunks = process, folder, []
        if not (first := process.stderr.readline()).startswith("edgerad: listening on"):
            sys.exit(first)
        self.address = edgerad.parse_address(first.split()[3], {"udp": 0, "dca1000": 0})
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def read(self):
        while chunk := os.read(self.process.stdout.fileno(), 2**20):
            self.chunks.append((time.monotonic(), chunk))

    def cpu_s(self):
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9

    def memory_mb(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6

    def send(self, bursts):
        """Send in real time, and return the share of a core that the runtime took meanwhile."""
        cpu_s, start_s = self.cpu_s(), time.monotonic()
        send(bursts, self.address, Link())
        return (self.cpu_s() - cpu_s) / (time.monotonic() - start_s)

    def stop(self):
        """The last status record, with how the process ended."""
        start_s = time.monotonic()
        self.process.terminate()
        ended = f"SIGTERM gave exit {self.process.wait()} in {time.monotonic() - start_s:.2f} s"
        self.reader.join()
        return json.loads((self.folder / "status.jsonl").read_text().splitlines()[-1]) | {"ended": ended}

    def records(self):
        return [json.loads(line) for line in b"".join(chunk for _, chunk in self.chunks).splitlines()]


@contextmanager
def running(model, *flags, scheme="udp"):
    with tempfile.TemporaryDirectory() as folder:
        words = [
            "run",
            model,
            "--source",
            f"{scheme}://127.0.0.1:0",
            "--control",
            f"{folder}/control",
            *flags,
        ]
        words += ["--format", "jsonl", "--sink", f"jsonl={folder}/status.jsonl,records=status"]
        line = ["taskset", "-c", str(RUNTIME_CORE), sys.executable, "-m", "edgerad", *words]
        with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield Run(process, Path(folder))
            finally:
                process.kill()


def wide(model, seconds):
    capture, memory_mb = looped_sea(4096, seconds), []

    def watched(run):
        for burst in pulse_bursts(capture, Link()):
            if burst.time_s >= len(memory_mb):
                memory_mb.append(run.memory_mb())
                run.chunks.clear()
            yield burst

    with running(model) as run:
        load, peak_mb = run.send(watched(run)), run.memory_mb("VmHWM")
        status = run.stop()
    quarters = ", ".join(f"{np.median(part):.0f}" for part in np.array_split(memory_mb, 4))
    return (
        f"4,096 cells: {capture.pulse_count - status['pulses']} of {capture.pulse_count:,} pulses missing, "
        f"{status['lost_samples']} samples lost, {load:.0%} of a core; "
        f"{quarters} MB by quarter, peak {peak_mb:.0f}; {status['ended']}"
    )


def latency(model, seconds):
    due_s = []

    def timed(bursts):
        for burst in bursts:
            yield burst._replace(packets=[])  # the sender waits until it is due
            due_s.append(time.monotonic())
            yield burst

    with running(model, "--all") as run:
        load = run.send(timed(pulse_bursts(looped_sea(256, seconds), Link())))
        time.sleep(0.3)
        run.stop()
    loaded = edgerad.load_model(model)
    came_s = np.repeat([at_s for at_s, _ in run.chunks], [chunk.count(b"\n") for _, chunk in run.chunks])
    sent_s = due_s[loaded.expects["window"] - 1 :: loaded.expects["hop"]]
    ms = 1e3 * (came_s[255::256] - sent_s)
    median, slow, worst = np.percentile(ms, [50, 99, 100])
    return (
        f"256 cells, last pulse to last record: median {median:.1f} ms, 99th percentile {slow:.1f}, "
        f"worst {worst:.1f}, of {len(ms)} windows; {load:.0%} of a core"
    )


def idle(model, seconds):
    with running(model) as run:
        time.sleep(1)
        cpu_s = run.cpu_s()
        time.sleep(min(seconds, 30))
        return f"{(run.cpu_s() - cpu_s) / min(seconds, 30):.2%} of a core, {run.memory_mb():.0f} MB"


def swaps(model, seconds):
    loaded, swapping, refused, memory_mb = edgerad.load_model(model), [True], 0, []
    bursts = itertools.takewhile(lambda _: swapping, pulse_bursts(looped_sea(1024, 10 * seconds), Link()))
    seconds = min(seconds, 60)
    with running(model, "--all") as run:
        sender = threading.Thread(target=run.send, args=[bursts])
        sender.start()
        start_s = time.monotonic()
        for number in range(100):
            time.sleep(max(0, start_s + seconds * (number + 1) / 100 - time.monotonic()))
            content = loaded.content[:-9] if number % 5 == 4 else loaded.content
            try:  # a change of pfa leaves the decision's memory behind, and so needs the full warm-up
                options = {"pfa": [0.01, 0.02][number // 2 % 2]}
                request(str(run.folder / "control"), "swap", content, name="m", options=options)
            except edgerad.ModelError:
                refused += 1
            memory_mb.append(run.memory_mb())
        swapping.clear()
        sender.join()
        status = run.stop()
    found = [(record["pulse"], record["cell"], record["fault"]) for record in run.records()]
    expected = 1024 * (
        (status["pulses"] + status["shed_pulses"] - loaded.expects["window"]) // loaded.expects["hop"] + 1
    )
    distinct = len({place[:2] for place in found})
    unscored = sum(bool(fault) for pulse, _, fault in found if pulse > 2 * PRF_HZ)
    return (
        f"1,024 cells, {status['swaps']} swaps and {refused} refused: {expected - distinct} of {expected:,} "
        f"windows lost, {len(found) - distinct} repeated, {unscored} unscored after the first 2 s; "
        f"{memory_mb[24]:.0f} MB after 25, {memory_mb[-1]:.0f} after 100"
    )


def loss(model, seconds):
    cells = np.arange(8, 256, 16)
    targets = tuple(Target(int(cell), (-15, -12, -9, -6)[n % 4]) for n, cell in enumerate(cells))
    made = sea_capture(replace(CONDITIONS["rough"], cells=256, targets=targets), min(seconds, 120), seed=2)
    capture = edgerad.Capture.from_array(np.concatenate([block.iq for block in made.blocks()]), made.radar)
    results = []
    for link in (Link(), Link(drop=0.01)):
        with running(model, "--all") as run:
            run.send(with_faults(pulse_bursts(capture, link), link))
            run.stop()
        cell, detected = np.array([(record["cell"], record["detected"]) for record in run.records()]).T
        distance = np.abs(cell[:, None] - cells).min(1)
        pd, pf = detected[distance == 0].mean(), detected[distance > 2].mean()
        results.append(f"{link.drop:.0%} lost: Pd {pd:.3f}, Pf {pf:.4f}")
    return "; ".join(results)


def view(model, seconds):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from browser import chromium

    capture, loads = looped_sea(4096, min(seconds, 60)), {}
    for case in ("no view", "no browser", "an open browser"):
        with running(model, *["--view-at", "127.0.0.1:0"] * (case != "no view")) as run, ExitStack() as stack:
            if case == "an open browser":
                browser = stack.enter_context(chromium())
                browser.get(run.process.stderr.readline().split()[-1])
            load = run.send(pulse_bursts(capture, Link()))
            if case == "an open browser":
                assert browser.find_element("id", "state").text == "live"
            loads[case] = f"{load:.1%} ({run.memory_mb():.0f} MB, {run.stop()['lost_samples']} samples lost)"
    return "4,096 cells, share of a core: " + "; ".join(f"{case} {load}" for case, load in loads.items())


RULES = """
[[rules]]
name = "known"
range_m = [2290, 2310]
[[rules]]
name = "ais"
address = "udp://127.0.0.1:{port}"
[[rules]]
name = "zone"
range_m = [2000, 4000]
unnamed = true
"""


def rules(model, seconds):
    """Three runtimes at once, so that each meets the same machine. The first alarms are left out."""
    from pyais import encode_dict

    scene = replace(
        CONDITIONS["moderate"], cells=256, targets=tuple(Target(c, 5) for c in (20, 60, 100, 200))
    )
    made = sea_capture(scene, min(seconds, 60) + 10, seed=1)
    capture = edgerad.Capture.from_array(np.concatenate([block.iq for block in made.blocks()]), made.radar)
    places = np.random.default_rng(0).uniform(-0.1, 0.1, (100, 2)).tolist()
    reports = [{"type": 1, "mmsi": 219000000 + n, "lat": y, "lon": x} for n, (x, y) in enumerate(places)]
    sentences = itertools.cycle(encode_dict(report, talker_id="AI")[0].encode() for report in reports)
    site = [f"--set=tracker.{name}_deg=0" for name in ("latitude", "longitude", "bearing")]
    with ExitStack() as stack:
        folder, runs, ports = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}, {}
        for case in ("no rule", "known, ais and zone", "with 10 AIS messages a second"):
            with socket.socket(type=socket.SOCK_DGRAM) as probe:
                probe.bind(("127.0.0.1", 0))
                ports[case] = probe.getsockname()
            (folder / "rules.toml").write_text(RULES.format(port=ports[case][1]))
            flags = [*site, f"--set=state={folder}", *["--rules", folder / "rules.toml"] * bool(runs)]
            runs[case] = stack.enter_context(running(model, "--records", "track,alarm", *flags))
        udp, before, told_s = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)), {}, 0.0
        start_s = time.monotonic()
        for burst in pulse_bursts(capture, Link()):
            time.sleep(max(0.0, start_s + burst.time_s - time.monotonic()))
            for run, packet in itertools.product(runs.values(), burst.packets):
                udp.sendto(packet, run.address[1:])
            if burst.time_s > told_s:
                udp.sendto(next(sentences), ports[case])
                told_s += 0.1
            if burst.time_s > 10 and not before:
                before = {name: run.cpu_s() for name, run in runs.items()}
        costs = {name: (run.cpu_s() - before[name]) / min(seconds, 60) for name, run in runs.items()}
        alarms = [run.stop()["alarms"] for run in runs.values()]
    shown = (f"{name} {1000 * cost:.1f} ({cost / costs['no rule'] - 1:+.1%})" for name, cost in costs.items())
    return f"256 cells and 4 tracks, CPU ms a second: {'; '.join(shown)}; alarms {alarms}"


CASES = {case.__name__: case for case in (wide, latency, idle, swaps, loss, view, rules)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--model", default="sea")
    given = parser.parse_args()
    os.sched_setaffinity(0, OTHER_CORES or [RUNTIME_CORE])
    for name in given.cases or CASES:
        print(f"{name:8}", CASES[name](given.model, given.seconds), flush=True)
