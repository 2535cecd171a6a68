"""Living as a service: systemd's notifications, the signals that stop it, and a log that cannot block."""

import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from edgerad.live.shedding import SheddingQueue

log = logging.getLogger("edgerad")

_LOG_BYTES = 2**20
_LOG_FLUSH_S = 0.1


def notify_systemd(message: str) -> None:
    """Send lines such as `READY=1`, if systemd asked for them."""
    if path := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link, suppress(OSError):
            link.sendto(message.encode(), socket.MSG_DONTWAIT, "\0" + path[1:] if path[0] == "@" else path)


@contextmanager
def stop_signals() -> Iterator[list[int]]:
    """Inside, SIGTERM and SIGINT are added to the list that is yielded, and do nothing else."""
    caught: list[int] = []

    def note(number: int, frame: FrameType | None) -> None:
        caught.append(number)

    before = {number: signal.signal(number, note) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _QueuedLog(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.records: SheddingQueue[logging.LogRecord] = SheddingQueue(_LOG_BYTES, _LOG_BYTES)

    def emit(self, record: logging.LogRecord) -> None:
        self.records.put(record, 0)


@contextmanager
def background_log() -> Iterator[None]:
    """Write the log from a thread, since standard error can block just as standard output can."""
    handlers, queued = log.handlers, _QueuedLog()

    def write() -> None:
        while (record := queued.records.get()) is not None:
            for handler in handlers:
                with suppress(OSError):
                    handler.handle(record)

    thread = threading.Thread(target=write, name="log", daemon=True)
    thread.start()
    log.handlers = [queued]
    try:
        yield
    finally:
        queued.records.close()
        thread.join(_LOG_FLUSH_S)
        log.handlers = handlers


def leave_stuck_output() -> None:
    """Exit now if a thread is stuck writing, for Python would wait on its stream's lock as it shut down."""
    if any(thread.name == "log" or thread.name.startswith("sink ") for thread in threading.enumerate()):
        os._exit(1 if sys.exception() else 0)
