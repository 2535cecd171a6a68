"""Where samples lie: in the user's file, or in a temporary one that a compressed stream is unpacked into."""

import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from edgerad.data.arrays import Array
from edgerad.errors import InputError

CHUNK_BYTES = 2**20
ALWAYS_UNPACKED_BYTES = 2**24
MOST_COMPRESSION = 100  # receiver noise keeps real samples under about 10 to 1
MAX_UNPACKED_BYTES = 2**34


def cut_short() -> InputError:
    return InputError("it is shorter than its header says, so it is cut short or damaged; copy it again")


def check_unpacked_size(size: int, packed_size: int) -> None:
    if size > MAX_UNPACKED_BYTES or size > max(ALWAYS_UNPACKED_BYTES, MOST_COMPRESSION * packed_size):
        raise InputError(
            f"its {packed_size:,} bytes claim to unpack to {size:,}, past the limit of "
            f"{MOST_COMPRESSION} to 1 or {MAX_UNPACKED_BYTES >> 30} GB; save real samples uncompressed"
        )


class Store:
    """`size` bytes that can be read in any order. They are never mapped, as mapped pages stay in memory."""

    size: int

    def opened(self, stop: int) -> AbstractContextManager[IO[bytes]]:
        """A file that holds at least the first `stop` bytes."""
        raise NotImplementedError

    def read(self, offset: int, count: int) -> bytes:
        return self.rows(offset, 1, count, 0).tobytes()

    def rows(self, offset: int, count: int, row_bytes: int, stride: int) -> Array:
        """(row, byte) of uint8, for rows that begin `stride` bytes apart."""
        stop = offset + (count - 1) * stride + row_bytes
        if offset < 0 or row_bytes < 0 or stop > self.size:
            raise cut_short()
        with self.opened(stop) as file:
            # Rows a power of two apart would fight over the same cache lines when they are transposed.
            rows = np.empty((count, row_bytes + 64 * (count > 1)), np.uint8)[:, :row_bytes]
            for index, row in enumerate(rows):
                file.seek(offset + index * stride)
                if file.readinto(row) != row_bytes:  # type: ignore[attr-defined]
                    raise InputError("it became shorter while it was being read; copy it again")
        return rows


class FileStore(Store):
    """A file, which is open only during a read, so that any number of captures can be held."""

    def __init__(self, path: Path) -> None:
        self.path, self.size = path.absolute(), path.stat().st_size

    def opened(self, stop: int) -> AbstractContextManager[IO[bytes]]:
        return self.path.open("rb", buffering=512)  # a read that is larger bypasses the buffer


class Unpacked(Store):
    """A stream's bytes, unpacked only as far as they are asked for."""

    def __init__(self, chunks: Iterable[bytes], size: int, packed_size: int) -> None:
        self.size, self._packed_size = size, packed_size
        self._chunks, self._done = iter(chunks), 0
        self._file = tempfile.SpooledTemporaryFile(4 * CHUNK_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    @classmethod
    def whole(cls, chunks: Iterable[bytes]) -> "Unpacked":
        """All of a stream whose length is not known beforehand."""
        store = cls((), 0, MAX_UNPACKED_BYTES)
        store.size = store._done = sum(store._file.write(chunk) for chunk in chunks)
        return store

    @contextmanager
    def opened(self, stop: int) -> Iterator[IO[bytes]]:
        if stop > CHUNK_BYTES:  # a header may be read whatever follows it
            check_unpacked_size(self.size, self._packed_size)
        self._file.seek(self._done)
        # Asking for the last byte runs the stream to its end, where its checksum is verified.
        while self._done < stop or stop == self.size:
            if (chunk := next(self._chunks, None)) is None:
                break
            self._done += self._file.write(chunk)
            if self._done > self.size:
                raise InputError("it unpacks to more than its header says, so it is damaged; copy it again")
        if self._done < stop:
            raise cut_short()
        yield self._file

    def unpack(self) -> None:
        self.read(self.size, 0)


def inflated(read: Callable[[int, int], bytes], offset: int, size: int) -> Iterator[bytes]:
    """The zlib stream of `size` bytes at `offset`, in chunks that start small."""
    stream, step, stop = zlib.decompressobj(), 512, offset + size
    while not stream.eof:
        packed = stream.unconsumed_tail
        if not packed:
            packed = read(offset, min(step, stop - offset))
            offset += len(packed)
        try:
            chunk = stream.decompress(packed, step)
        except zlib.error as error:
            raise InputError("its compressed samples are damaged; copy it again") from error
        if not (packed or chunk or stream.eof):
            raise cut_short()
        yield chunk
        step = min(2 * step, CHUNK_BYTES)
