"""Reads every waiting datagram in one system call.

A call for each would give up the interpreter lock 12,000 times a second at 4,096 cells, and wait behind
the scoring thread to get it back each time.
"""

import ctypes
import socket
import sys

import numpy as np

from edgerad.core import Array

BATCH = 256
ROW_BYTES = 9_216  # more than a jumbo frame, so that an overlong datagram shows as one

# struct msghdr and struct mmsghdr, as Linux lays them out.
_HEADER = np.dtype(
    {
        "names": ["name", "name_length", "vectors", "vector_count", "control", "control_length", "flags"],
        "formats": ["P", "I", "P", "P", "P", "P", "i"],
    },
    align=True,
)
_MESSAGE = np.dtype([("header", _HEADER), ("size", "I")], align=True)


class DatagramReader:
    def __init__(self, udp: socket.socket) -> None:
        udp.setblocking(False)
        self._udp, self._libc = udp, ctypes.CDLL(None)
        self._rows = np.zeros((BATCH, ROW_BYTES), np.uint8)
        self._vectors = np.array([(row.ctypes.data, ROW_BYTES) for row in self._rows], np.uintp)
        self._messages = np.zeros(BATCH, _MESSAGE)
        self._messages["header"]["vectors"] = [vector.ctypes.data for vector in self._vectors]
        self._messages["header"]["vector_count"] = 1
        self._pointer, self._sizes = ctypes.c_void_p(self._messages.ctypes.data), self._messages["size"]

    def read(self) -> tuple[Array, Array]:
        """Up to BATCH datagrams as (datagram, byte), and their sizes. The next call overwrites the bytes."""
        if sys.platform == "linux":
            count = max(0, self._libc.recvmmsg(self._udp.fileno(), self._pointer, BATCH, 0, None))
        else:
            count = self._read_singly()
        return self._rows[:count], self._sizes[:count].astype(np.int64)

    def _read_singly(self) -> int:
        for index, row in enumerate(self._rows):
            try:
                self._sizes[index] = self._udp.recv_into(row.data)
            except BlockingIOError:
                return index
        return BATCH
