"""Times the real runtime, with its socket and threads, while another process sends it made-up input."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from edgerad.core import EdgeradError, Model, log, plugins
from edgerad.core.live import RunSettings, Runtime
from edgerad.shared.udp import udp_address

USABLE_LOAD = 0.7  # the rest of a core is for swaps, clips, the view and a busier sea
WARM_UP_S = 1.0  # of the stream, before the timing begins
STEPS = {"packets": "receiver", "model": "detection", "records": "sink jsonl"}  # and the thread of each
Bursts = Callable[[], Iterator[tuple[float, list[bytes]]]]  # without end: seconds from the start, and packets
_POLL_S = 0.02
_PATIENCE_S = 60.0  # a trial fails if its counter stands still for this long


@contextmanager
def trial(model: Model, bursts: Bursts | None = None, **settings: Any) -> Iterator[Runtime]:
    """A quiet runtime that writes its records to nowhere, and is sent `bursts` over loopback."""
    import multiprocessing  # which `run` does without

    with TemporaryDirectory() as folder, ExitStack() as stack:
        (path := Path(folder, "model.onnx")).write_bytes(model.content)
        kinds = [plugins().task(model.task).kind, "track", "status"]
        sink = {"name": "jsonl", "path": os.devnull, "records": kinds}
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.ERROR)
        settings = {"source": "udp://:0", "sinks": [sink], "control": False, "state": False, **settings}
        runtime = stack.enter_context(Runtime(RunSettings(model=str(path), **settings)))
        if bursts is not None:
            work = bursts, udp_address(runtime.source), os.getpid()
            (sender := multiprocessing.get_context("spawn").Process(target=_send, args=work)).start()
            stack.callback(sender.join)
            stack.callback(sender.kill)
        yield runtime


def cpu_s_for_each(runtime: Runtime, counter: str, warm: float, timed: float) -> dict[str, float]:
    """Each step's processor seconds, and all of them as `load`, for one of a status counter.

    The timing begins once it has reached `warm`, and lasts for `timed` more.
    """
    start_count, start = _reach(runtime, counter, warm)
    count, end = _reach(runtime, counter, start_count + timed)
    return {step: (end[step] - start[step]) / (count - start_count) for step in end}


def _reach(runtime: Runtime, counter: str, count: float) -> tuple[int, dict[str, float]]:
    heard, heard_s = 0, time.monotonic()
    while (status := runtime.status())[counter] < count:
        if status[counter] > heard:
            heard, heard_s = status[counter], time.monotonic()
        if status["state"] == "refused" or time.monotonic() > heard_s + _PATIENCE_S:
            raise EdgeradError(f"the stream: {status['fault']}")
        runtime.wait(_POLL_S)
    clocks = {"load": time.process_time() - time.thread_time()}  # this thread only watches
    if hasattr(time, "pthread_getcpuclockid"):  # macOS has none
        threads = {thread.name: thread.ident or 0 for thread in threading.enumerate()}
        steps = {step: time.pthread_getcpuclockid(threads[name]) for step, name in STEPS.items()}
        clocks = {step: time.clock_gettime(clock) for step, clock in steps.items()} | clocks
    return status[counter], clocks


def _send(bursts: Bursts, address: tuple[str, int], parent: int) -> None:
    start_s = time.monotonic()
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        for time_s, packets in bursts():
            if os.getppid() != parent:  # it was killed
                return
            time.sleep(max(0.0, start_s + time_s - time.monotonic()))
            for packet in packets:
                udp.sendto(packet, address)
