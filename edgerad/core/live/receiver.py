"""Reads a source in a thread of its own, and queues its frames."""

import threading
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from edgerad.core.data.frames import Frame
from edgerad.core.errors import EdgeradError, UsageError
from edgerad.core.live.service import require_live_system
from edgerad.core.registry import plugins
from edgerad.core.roles.source import Source
from edgerad.core.sinks.status import all_counters, countings
from edgerad.core.sources.description import load_radar
from edgerad.core.support.shedding import SheddingQueue

BACKLOG_BYTES = 32 * 2**20  # of frames that may wait for detection before they are shed
_WAIT_S = 0.002  # between looks at a full queue, for a source that can wait
_STOP_S = 1.0  # a source that is stuck for longer is left behind


def new_source(address: str) -> Source:
    """The source that the address's scheme names, not yet open. With no scheme it is `udp`."""
    scheme, marker, _ = address.partition("://")
    name = scheme if marker or scheme in plugins().offers("source") else "udp"
    return plugins().create("source", name.lower(), {"address": address})


class Receiver:
    """Listens from the moment that it is made. Take its frames from `frames`."""

    def __init__(self, address: str, radar: str | Path | None = None) -> None:
        require_live_system()
        self.source = new_source(address)
        if radar is None and self.source.needs_radar:
            raise UsageError(f"the source {address} gives raw samples; describe the radar with --radar FILE")
        self.source.radar = None if radar is None else load_radar(radar)
        self.source.open()
        self._compressor = self.source.radar and self.source.radar.new_stream(self.source.address)
        self.error: EdgeradError | None = None  # what ended the source, if it failed
        # An overflow sheds the whole backlog. Thinning it instead would leave no window complete.
        self.frames: SheddingQueue[Frame] = SheddingQueue(BACKLOG_BYTES, kept_bytes=0)
        self._shed, self._counters, self._stopping = Counter[str](), all_counters(), False
        self._countings = [counting for counting in countings() if counting.lost]
        self._arrived, self._link = Counter[str](), dict[str, int]()
        self._thread = threading.Thread(target=self._receive, name="receiver", daemon=True)
        self._thread.start()

    @property
    def counts(self) -> Counter[str]:
        return Counter({**self._source_counts(), **self._link, **self._shed.copy()})

    def stop(self) -> None:
        """Queue all that has arrived, then close `frames`."""
        self._stopping = True
        self._thread.join(_STOP_S)

    def count_shed(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            shed = {f"shed_{name}": count for name, count in frame.counts().items()}
            self._shed.update({name: shed[name] for name in shed if name in self._counters}, shed_blocks=1)

    def _source_counts(self) -> dict[str, int]:
        return {**self.source.counts.copy(), **(self._compressor.counts.copy() if self._compressor else {})}

    def _receive(self) -> None:
        try:
            try:
                while not (self._stopping or self.source.ended):
                    self._queue(self.source.read())
            finally:
                self._queue(self.source.close())
        except Exception as error:  # a source is a plugin, and may raise anything
            cause = error if isinstance(error, EdgeradError | OSError) else f"it failed with {error!r}"
            self.error = EdgeradError(f"{self.source.address}: {cause}")
        finally:
            self.frames.close()

    def _queue(self, frames: Iterable[Frame]) -> None:
        for frame in self._compressor.compressed(frames) if self._compressor else frames:
            while self.source.can_wait and not self._stopping and self.frames.size_bytes > BACKLOG_BYTES // 8:
                time.sleep(_WAIT_S)
            self.count_shed(self.frames.put(frame, frame.nbytes))
            for counting in self._countings:
                self._arrived[counting.arrived] += counting.amount(frame)
        # What was lost and what arrived are given out together, so that their ratio is right at any moment.
        counts = self._source_counts()
        self._link = {**self._arrived, **{each.lost: counts.get(each.lost, 0) for each in self._countings}}
