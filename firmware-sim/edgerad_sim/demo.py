"""The demo: the front-end as a process of its own, the real runtime, and its answers beside the truth."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from edgerad import EdgeradError, Records, Sink, UsageError, load_model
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
    put: Callable[[Records], None]

    def __post_init__(self) -> None:
        """It has no options to check."""

    def write(self, records: Records) -> None:
        self.put(records)


def run_demo(
    task: str,
    model: str,
    seconds: int,
    seed: int,
    speed: float,
    in_browser: bool,
    front_end: str | None = None,
) -> None:
    link = Link(speed=speed)
    if (found := load_model(model).task) != task:
        raise UsageError(f"{model}: this is a {found} model; run: edgerad demo {found} --model {model}")
    view = SeaView(seconds) if task == "sea" else SarView(seconds, seed)
    if front_end and not isinstance(view, SeaView):
        raise UsageError("--front-end simulates the sea; leave it out for SAR")
    arrivals: SimpleQueue[Records] = SimpleQueue()

    def show_arrivals(wait_s: float) -> None:
        try:
            while True:
                sys.stdout.writelines(f"{line}\n" for line in view.lines(arrivals.get(timeout=wait_s)))
                sys.stdout.flush()
                wait_s = 0
        except Empty:
            return

    page = ANY_PORT if in_browser else None
    settings = partial(
        RunSettings, model=model, source=f"udp://{ANY_PORT}", view=page, control=False, watch=False
    )
    simulator = ("raw", front_end) if front_end else (task,)
    with (
        _description(front_end, view) as radar,
        tempfile.TemporaryDirectory(prefix="edgerad-demo-") as state,
        stop_signals() as caught,
        Runtime(
            settings(radar=radar, rules=view.rules, state=state),
            [Handover(put=arrivals.put)],
            everything=True,
        ) as runtime,
    ):
        print(view.heading(), flush=True)
        deadline_s = time.monotonic() + seconds / link.speed + _START_UP_S
        with _front_end(
            "sim", *simulator, "--to", runtime.source, "--seed", seed, "--speed", speed, *view.flags
        ) as process:
            while process.poll() is None and not caught and time.monotonic() < deadline_s:
                show_arrivals(POLL_S)
            if process.returncode and not caught:
                raise EdgeradError(
                    f"the simulated front-end failed: {process.communicate()[1].strip()[-300:]}"
                )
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
def _description(front_end: str | None, view: SeaView | SarView) -> Iterator[str | None]:
    """The file for --radar, if the front-end gives raw samples."""
    if front_end is None or not isinstance(view, SeaView):
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        radar = KINDS[front_end](view.scene)
        print(f"The front-end {front_end} sends {radar.length} raw samples of each pulse as VITA 49.")
        yield str(radar.describe(Path(folder)))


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
