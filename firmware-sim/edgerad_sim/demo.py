"""The demo: the front-end as a process of its own, the real runtime, and its answers beside the truth."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from edgerad import EdgeradError, Records, Sink
from edgerad.live import RunSettings, Runtime, stop_signals
from edgerad_sim.demo_views import SarView, SeaView
from edgerad_sim.link import Link
from edgerad_sim.raw.kinds import KINDS

ANY_PORT = "127.0.0.1:0"
POLL_S = 0.1
_START_UP_S = 8.0  # allowed for the front-end, beyond the time that it sends for


@dataclass(kw_only=True)
class Handover(Sink):
    """Passes records from the runtime's thread to the one that prints."""

    name = "demo"
    _arrivals: SimpleQueue[Records] = field(default_factory=SimpleQueue, init=False)

    def write(self, records: Records) -> None:
        self._arrivals.put(records)

    def arrivals(self, wait_s: float = 0) -> Iterator[Records]:
        """All that has come. Only the first is waited for."""
        with suppress(Empty):
            yield self._arrivals.get(timeout=wait_s)
            while True:
                yield self._arrivals.get_nowait()


def demo_settings(model: str, in_browser: bool, **others: Any) -> RunSettings:
    page = ANY_PORT if in_browser else None
    return RunSettings(model=model, view=page, control=False, watch=False, **others)


def run_demo(
    task: str, model: str, seconds: int, link: Link, in_browser: bool, front_end: str | None
) -> None:
    view, handover = SeaView(seconds) if task == "sea" else SarView(seconds, link.seed), Handover()

    def show_arrivals(wait_s: float) -> None:
        for records in handover.arrivals(wait_s):
            sys.stdout.writelines(f"{line}\n" for line in view.lines(records))
            sys.stdout.flush()

    simulator = ("raw", front_end) if front_end else (task,)
    flags = "--seed", link.seed, "--speed", link.speed, *view.flags
    with tempfile.TemporaryDirectory(prefix="edgerad-demo-") as folder, stop_signals() as caught:
        settings = demo_settings(
            model, in_browser, source=f"udp://{ANY_PORT}", rules=view.rules, state=folder
        )
        if front_end and isinstance(view, SeaView):
            radar = KINDS[front_end](view.scene)
            print(f"The front-end {front_end} sends {radar.length} raw samples of each pulse as VITA 49.")
            settings.radar = str(radar.describe(Path(folder)))
        with Runtime(settings, [handover], everything=True) as runtime:
            print(view.heading(), flush=True)
            deadline_s = time.monotonic() + seconds / link.speed + _START_UP_S
            with _front_end("sim", *simulator, "--to", runtime.source, *flags) as process:
                while process.poll() is None and not caught and time.monotonic() < deadline_s:
                    show_arrivals(POLL_S)
                if process.returncode and not caught:
                    cause = process.communicate()[1].strip()[-300:]
                    raise EdgeradError(f"the simulated front-end failed: {cause}")
    show_arrivals(0)
    status = runtime.status()
    if not (caught or status["windows"] or status["chips"]):
        raise EdgeradError(
            f"{runtime.source}: nothing was scored; check that this machine allows UDP to itself"
        )
    print(view.summary())
    lost = "lost_samples" if task == "sea" else "lost_chips"
    print(f"Link: {status['packets']:,} packets, with {status[lost]:,} {lost.replace('_', ' ')}.")


@contextmanager
def _front_end(*words: object) -> Iterator["subprocess.Popen[str]"]:
    """`edgerad WORDS` as a process that never outlives the block."""
    # -P keeps a folder named edgerad in the working directory from standing in for the installed one.
    command = [sys.executable, "-P", "-m", "edgerad", *map(str, words)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()
