"""A SigMF capture that grows as pulses arrive, and that opens however its writing ends."""

import json
import os
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import claimed, replacing
from edgerad.pulses.captures.datatypes import datatype_of
from edgerad.pulses.captures.sigmf import META
from edgerad.pulses.captures.sigmf_writing import metadata
from edgerad.pulses.data.capture import Segment, Span
from edgerad.pulses.data.pulses import Pulses

FLUSH_S = 0.5  # pulses are written this often, so a kill loses no more
_FLUSH_BYTES = 8 * 2**20  # or sooner, once this much waits
_MOST_NOTES = 10_000  # gaps and losses, past which rewriting the metadata gets slow


def lost_spans(block: Pulses) -> list[Span]:
    """A span for each run of cells that one pulse lacks."""
    if block.lost is None:
        return []
    rows = np.flatnonzero(block.lost.any(1))
    row, edge = np.nonzero(np.diff(block.lost[rows], axis=1, prepend=False, append=False))
    runs = zip(rows[row[::2]].tolist(), edge[::2].tolist(), edge[1::2].tolist(), strict=True)
    return [Span("lost", first, block.first_pulse + pulse, 1, stop - first) for pulse, first, stop in runs]


class Recording:
    """Metadata goes to the disk before the samples that it describes, so no loss is ever unmarked.

    `reserve(bytes)` is called before each write, and raises to forbid it. With `keep_numbers`, pulses
    keep the numbers that they had in the stream.
    """

    def __init__(
        self,
        data_path: Path,
        reserve: Callable[[int], None],
        header: Mapping[str, Any] | None = None,
        keep_numbers: bool = False,
    ) -> None:
        self.data_path, self.meta_path = data_path, data_path.with_suffix(META)
        self.size_bytes = self.pulse_count = 0  # of what is on the disk
        self._reserve, self._header, self._keep_numbers = reserve, header or {}, keep_numbers
        self._segments: list[Segment] = []
        self._spans: list[Span] = []
        self._waiting: list[Pulses] = []
        self._last: Pulses | None = None
        self._waiting_bytes = self._meta_bytes = self._described = 0
        self._flushed_s = time.monotonic()
        self._claim = ExitStack()  # keeps `label` off metadata that is still to be rewritten
        self._claim.enter_context(claimed(data_path))

    def takes(self, block: Pulses) -> bool:
        """Whether `block` can go in this capture, rather than in a new one."""
        last = self._last
        return last is None or (
            block.following(last) is not None
            and block.iq.dtype == last.iq.dtype
            and len(self._segments) + len(self._spans) < _MOST_NOTES
        )

    def add(self, block: Pulses) -> None:
        if len(block.iq):
            self._last = block.following(self._last) or block
            self._waiting.append(block)
            self._waiting_bytes += block.iq.nbytes
        if self._waiting_bytes >= _FLUSH_BYTES or time.monotonic() - self._flushed_s >= FLUSH_S:
            self.flush()

    def flush(self) -> None:
        blocks, self._waiting, self._waiting_bytes = self._waiting, [], 0
        self._flushed_s = time.monotonic()
        accepted = []
        try:
            for block in blocks:
                self._reserve(block.iq.nbytes)
                accepted.append(block)
        finally:
            self._write(accepted)

    def close(self) -> None:
        """Finish the capture. One that has no pulse is removed; one that was cut off stays `open`."""
        self._claim.callback(self._finish)
        with self._claim:
            self.flush()

    def _finish(self) -> None:
        if not self.pulse_count:
            self.meta_path.unlink(missing_ok=True)
            self.data_path.unlink(missing_ok=True)
        elif self.pulse_count == self._row_count():
            with suppress(OSError):  # the metadata that is there already describes it
                self._describe(is_open=False)

    def _write(self, blocks: list[Pulses]) -> None:
        for block in blocks:
            self._spans += lost_spans(block)
            last = self._segments[-1] if self._segments else None
            if last and last.first_pulse + last.pulse_count == block.first_pulse:
                self._segments[-1] = last._replace(pulse_count=last.pulse_count + len(block.iq))
            else:
                self._segments.append(Segment(self._row_count(), block.first_pulse, len(block.iq)))
        if not blocks:
            return
        if len(self._segments) + len(self._spans) > self._described:
            self._describe(is_open=True)
        try:
            with self.data_path.open("ab") as file:
                for block in blocks:
                    file.write(np.ascontiguousarray(block.iq, block.iq.dtype.newbyteorder("<")).data)
                file.flush()
                os.fsync(file.fileno())
        finally:
            self.size_bytes = self.data_path.stat().st_size
            self.pulse_count = self.size_bytes // blocks[0].iq[0].nbytes

    def _row_count(self) -> int:
        return self._segments[-1].first_row + self._segments[-1].pulse_count if self._segments else 0

    def _describe(self, is_open: bool) -> None:
        last = self._last
        assert last is not None
        layout = last.radar, last.cell_count, datatype_of(last.iq.dtype)
        document = metadata(*layout, self._segments, self._spans, keep_numbers=self._keep_numbers)
        document["global"] |= self._header
        if is_open:
            del document["global"]["edgerad:pulse_count"]
            document["global"]["edgerad:open"] = True
        content = json.dumps(document).encode() + b"\n"
        if is_open:
            self._reserve(len(content) - self._meta_bytes)
            self._meta_bytes = len(content)
        with replacing(self.meta_path) as file:
            file.write(content)
        self._described = len(self._segments) + len(self._spans)
