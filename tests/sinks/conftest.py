import socket

import pytest

from edgerad.core.sinks import new_sink, parse_sink


@pytest.fixture
def opened():
    """Open sinks from their command-line words, and close them after the test."""
    sinks = []

    def open_sink(text):
        sinks.append(new_sink(parse_sink(text)))
        sinks[-1].open()
        return sinks[-1]

    yield open_sink
    for sink in sinks:
        sink.close()


@pytest.fixture
def receiver():
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(5)
        yield udp


@pytest.fixture
def sent(opened, receiver):
    """The datagram that a sink sends for each of the records."""

    def send(name, records, options=""):
        sink = opened(f"{name}=udp://127.0.0.1:{receiver.getsockname()[1]}{options}")
        return [sink.write(each) or receiver.recv(2000) for each in records]

    return send
