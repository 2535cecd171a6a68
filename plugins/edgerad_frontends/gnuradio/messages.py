"""The messages of GNU Radio's ZeroMQ stream sinks: bare items, or with "Pass Tags" a header before them."""

import struct
from collections import Counter

import numpy as np

from edgerad import Samples, SampleStream

_HEADER = struct.Struct("<HBQQ")  # magic, version, the first item's number, tags
_MAGIC, _VERSION, _MOST_TAGS = 0x5FF0, 1, 2**20
# Serialised PMT values begin with a type. Numbers in them are big-endian.
_FIXED_BYTES = {0x00: 0, 0x01: 0, 0x03: 4, 0x04: 8, 0x05: 16, 0x06: 0, 0x0B: 8, 0x0D: 8}
_SYMBOL, _UNIFORM_VECTOR = 0x02, 0x0A
_PAIRS, _SEQUENCES = (0x07, 0x09), (0x08, 0x0C)
_UNIFORM_ITEM_BYTES = (1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16)  # u8, s8 and so on to s64; f32, f64, c32, c64


def split_header(message: bytes) -> tuple[int | None, int]:
    """The number of a message's first item, if it has a header, and where its items begin."""
    if len(message) < _HEADER.size:
        return None, 0
    magic, version, item, tags = _HEADER.unpack_from(message)
    if (magic, version) != (_MAGIC, _VERSION) or tags > _MOST_TAGS:
        return None, 0
    at = _HEADER.size
    for _ in range(tags):
        at = _after_values(message, at + 8, 3)  # its item's number; then its key, value and source
    if at > len(message):
        raise ValueError("the tags run past the message")
    return item, at


def _after_values(message: bytes, at: int, count: int) -> int:
    while count:
        kind, at, count = message[at], at + 1, count - 1
        if kind == _SYMBOL:
            at += 2 + int.from_bytes(message[at : at + 2])
        elif kind in _PAIRS:
            count += 2
        elif kind in _SEQUENCES:
            at, count = at + 4, count + int.from_bytes(message[at : at + 4])
        elif kind == _UNIFORM_VECTOR:
            length, padding = struct.unpack_from(">IB", message, at + 1)
            at += 6 + padding + length * _UNIFORM_ITEM_BYTES[message[at] & 0x7F]
        else:
            at += _FIXED_BYTES[kind]
    return at


class MessageStream:
    """Places messages in the flowgraph's stream. Headers show losses, a late start and a restart."""

    def __init__(self, counts: Counter[str], sample_bytes: int) -> None:
        self._counts, self._sample_bytes = counts, sample_bytes
        self._has_begun = False
        self.end()

    def end(self) -> None:
        """Whatever comes next is a new stream."""
        self._stream: SampleStream | None = None
        self._offset: int | None = None
        self._item_bytes = 0  # which may be a vector of samples, and is learnt from two headers
        self._last = 0, b""  # the latest message's first item, and its items

    def add(self, messages: list[bytes]) -> list[Samples]:
        placed: list[tuple[SampleStream, int, list[bytes]]] = []
        for message in messages:
            self._counts["packets"] += 1
            try:
                item, start = split_header(message)
            except (ValueError, LookupError, struct.error):
                self._counts["malformed"] += 1
                continue
            for offset, data in self._place(item, message[start:]):
                if self._stream is None or offset < (self._offset or 0):
                    self._counts["restarts"] += self._has_begun
                    self._has_begun = True
                    self._stream, self._offset = SampleStream(), None
                if offset != self._offset or not placed:
                    placed.append((self._stream, offset, []))
                    lost_bytes = 0 if self._offset is None else offset - self._offset
                    self._counts["lost_samples"] += lost_bytes // self._sample_bytes
                placed[-1][2].append(data)
                self._offset = offset + len(data)
        return [Samples(np.frombuffer(b"".join(parts), np.uint8), at, stream) for stream, at, parts in placed]

    def _place(self, item: int | None, data: bytes) -> list[tuple[int, bytes]]:
        if item is None:
            return [(self._offset or 0, data)]
        (last_item, last), self._last = self._last, (item, data)
        # A loss between two messages makes items seem smaller than they are, so the largest size holds.
        samples, rest = divmod(len(last), max(item - last_item, 1) * self._sample_bytes)
        size = samples * self._sample_bytes if item > last_item and not rest else 0
        if size <= self._item_bytes:
            return [(item * self._item_bytes, data)] if self._item_bytes else []
        self._item_bytes, self._stream = size, None
        return [(last_item * size, last), (item * size, data)]
