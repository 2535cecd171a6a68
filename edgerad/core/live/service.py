"""Living as a service: systemd's notifications, the signals that stop it, and a log that cannot block."""

import logging
import math
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from edgerad.core.errors import EdgeradError, log
from edgerad.core.support.shedding import SheddingQueue

_LOG_BYTES = 2**20  # past this, the oldest messages that wait are dropped
_GRACE_S = 0.15  # how long to wait at exit for a thread that may be stuck


def notify_systemd(message: str) -> None:
    """Send lines such as `READY=1`, if systemd asked for them."""
    if path := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link, suppress(OSError):
            link.sendto(message.encode(), socket.MSG_DONTWAIT, "\0" + path[1:] if path[0] == "@" else path)


@contextmanager
def stop_signals() -> Iterator[list[int]]:
    """Inside, SIGTERM and SIGINT are added to the list that is yielded, and do nothing else."""
    caught: list[int] = []
    numbers = signal.SIGTERM, signal.SIGINT
    before = {number: signal.signal(number, lambda given, _: caught.append(given)) for number in numbers}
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
        thread.join(_GRACE_S)
        log.handlers = handlers


@contextmanager
def prompt_exit() -> Iterator[None]:
    """If a thread that began inside is stuck when the block has ended well, exit at once with status 0.

    Python would otherwise wait for that thread's lock on standard output as it shut down.
    """
    before = set(threading.enumerate())
    yield
    deadline_s = time.monotonic() + _GRACE_S
    for thread in set(threading.enumerate()) - before:
        thread.join(max(0.0, deadline_s - time.monotonic()))
        if thread.is_alive():
            os._exit(0)
    try:
        sys.stdout.flush()
    except BrokenPipeError:  # its reader has gone; Python would fail on the same bytes, with status 120
        os._exit(0)


class Warnings:
    """About a fault that may go on for months, kept few enough for a log."""

    def __init__(self, interval_s: float = 60.0) -> None:
        self._interval_s, self._given_s = interval_s, -math.inf

    def give(self, message: str) -> None:
        """Log it, unless another was logged within the interval."""
        if time.monotonic() - self._given_s >= self._interval_s:
            self._given_s = time.monotonic()
            log.warning("%s", message)


def require_live_system() -> None:
    """A live stream is read with poll, and controlled through a Unix socket. Windows has neither."""
    if sys.platform == "win32":
        raise EdgeradError("live streams need Linux or macOS; on Windows use WSL 2, or `infer` on a file")
