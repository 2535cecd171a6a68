"""The sources `zmq` and `zmq-pull`, which connect to a flowgraph's sink."""

import time
from dataclasses import dataclass
from typing import ClassVar

from edgerad import EdgeradError, Samples, Source, needs_extra, parse_address, sample_bytes
from edgerad_frontends.gnuradio.messages import MessageStream

DEFAULT_PORT = 5555
_POLL_MS = 50  # less than ZeroMQ takes to connect again, so that an end is seen before the next start
_GATHER_S = 0.004  # a block costs much the same however few messages it holds
_BLOCK_BYTES, _LARGEST_MESSAGE_BYTES = 2**20, 2**24
_LAST_READS = 64  # at the end: enough to empty the queue, and bounded in case messages keep coming


@dataclass(kw_only=True)
class Subscriber(Source):
    """Raw samples from GNU Radio's ZMQ PUB Sink."""

    name = "zmq"
    needs_radar = True
    socket_type: ClassVar[str] = "SUB"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._address = parse_address(self.address, {self.name: DEFAULT_PORT})

    def open(self) -> None:
        with needs_extra("zmq", "A ZeroMQ source"):
            import zmq

        assert self.radar is not None
        self.address, self.loss_advice = str(self._address), "use a ZMQ PUSH Sink, or lower the sample rate"
        self._messages = MessageStream(self.counts, sample_bytes(self.radar.datatype))
        self._context = zmq.Context()
        self._socket = self._context.socket(getattr(zmq, self.socket_type))
        self._socket.maxmsgsize, self._socket.ipv6 = _LARGEST_MESSAGE_BYTES, ":" in self._address.host
        if self.socket_type == "SUB":
            self._socket.subscribe(b"")
        self._endings = self._socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        try:
            self._socket.connect(str(self._address._replace(scheme="tcp")))
        except zmq.ZMQError as error:
            self._context.destroy(linger=0)
            raise EdgeradError(f"{self.address}: cannot connect ({error}); correct the address") from error

    def read(self) -> list[Samples]:
        if self._socket.poll(0):
            return self._waiting()
        # Only once its last message is read does a flowgraph's end mean that the next begins afresh.
        while self._endings.poll(0):
            self._endings.recv_multipart()
            self._messages.end()
        if self._socket.poll(_POLL_MS):
            time.sleep(_GATHER_S)
        return self._waiting()

    def close(self) -> list[Samples]:
        try:
            return [samples for _ in range(_LAST_READS) for samples in self._waiting()]
        finally:
            self._context.destroy(linger=0)

    def _waiting(self) -> list[Samples]:
        messages, size = [], 0
        while size < _BLOCK_BYTES and self._socket.poll(0):
            messages.append(self._socket.recv_multipart()[-1])  # a PUB sink may send its key first
            size += len(messages[-1]) + 256
        return self._messages.add(messages)


@dataclass(kw_only=True)
class Puller(Subscriber):
    """Raw samples from GNU Radio's ZMQ PUSH Sink, which waits rather than lose any."""

    name = "zmq-pull"
    can_wait = True
    socket_type = "PULL"
