"""Plain VITA 49 streams of raw samples, as DIFI and software radios send them. See docs/reference/wire.md."""

import math
from collections import deque

import numpy as np

from edgerad.core import Array, Frame, Refusal
from edgerad.pulses.data.samples import SampleStream, sample_bytes
from edgerad.pulses.raw.packets import LEAST_RESTART_S, SampleAssembler, SamplePackets
from edgerad.pulses.raw.preprocessor import Preprocessor
from edgerad.pulses.vita.backlog import BACKLOG_S, remember
from edgerad.pulses.vita.gating import SLACK_SAMPLES, Gate
from edgerad.pulses.vita.plain import CONTEXT, DATA, DATA_WITH_ID, Batch, Context, Layout, batch_of, epoch_of
from edgerad.pulses.vita.sequencing import MAX_HELD_BYTES
from edgerad.shared import vita

# Batches kept to learn where pulses begin; packets out of step before that is learnt again.
_MOST_LEARNING_BATCHES, _MOST_MISFITS = 1024, 64
_NO_TIME = "its packets have no fractional timestamp to place them by; turn timestamps on in the sender"
_NO_FORMAT = "its samples are in a format that is not read; send signed integers of 4 to 16 bits, or float32"
_OUT_OF_STEP = "its timestamps do not follow the described pulses; correct prf_hz or burst_period_s"
_CELLS = "it sends range cells in edgerad's profile, not raw samples; leave out --radar"


class VitaSamples(SampleAssembler):
    """Packets are placed by their timestamps, since four bits cannot count losses."""

    counts_from_start, slack_samples = False, SLACK_SAMPLES

    def __init__(self, radar: Preprocessor) -> None:
        super().__init__(radar)
        self._contexts: dict[int, Context] = {}
        self._epochs_s: dict[object, int] = {}  # as a fast converter's samples since 1970 overflow 64 bits
        self._gates: dict[object, Gate | list[Batch]] = {}  # each sender's, or what it will be learnt from
        self._waiting: deque[tuple[float, Layout, int, Array]] = deque()  # for their context
        self._misfits = self._last_time = 0
        self._has_jumped = False  # whether its clock jumped since the last packets that all fitted
        self._refusal: str | None = None

    @property
    def pending(self) -> bool:
        return super().pending or bool(self._waiting)

    def parse(self, data: Array, sizes: Array, now_s: float) -> list[SamplePackets]:
        words = data[:, : (max(int(sizes.max()), 28) + 3) // 4 * 4].view(">u4")
        first = words[:, 0].astype(np.int64)
        sound = (sizes >= 8) & (sizes < data.shape[1]) & (sizes == 4 * (first & 0xFFFF))
        self.counts["malformed"] += len(sizes) - int(np.count_nonzero(sound))
        groups = first >> 20 << 32 | np.where(first >> 28 == DATA, 0, words[:, 1])
        for group in np.unique(groups[sound])[::-1].tolist():  # context comes first
            layout, stream_id = Layout.of(group >> 32), group & 0xFFFFFFFF
            rows = words[sound & (groups == group)]
            if layout.kind <= DATA_WITH_ID:
                self._waiting.append((now_s, layout, stream_id, rows))
            elif layout.kind == CONTEXT:
                self._take_context(stream_id, rows[-1, layout.payload : rows[-1, 0] & 0xFFFF])
            else:
                self.counts["unknown"] += len(rows)
                if (int(rows[0, 0]) >> 16 & 0xFFF0) << 32 | int(rows[0, 3]) == vita.RADAR_CONTEXT:
                    self._refusal = _CELLS
        return []

    def flush(self, now_s: float = math.inf) -> list[Frame]:
        """A sender that gives no context in time is taken to send the description's type, big-endian."""
        waiting = self._waiting
        while waiting:
            arrived_s, layout, stream_id, rows = waiting[0]
            if stream_id not in self._contexts:
                if now_s < arrived_s + BACKLOG_S and sum(each[3].nbytes for each in waiting) < MAX_HELD_BYTES:
                    if not any(each[2] in self._contexts for each in waiting):
                        break
                    self.counts["no_context"] += len(waiting.popleft()[3])
                    continue
                datatype = (self.radar.datatype or "ci16_be").replace("_le", "_be")
                remember(self._contexts, stream_id, Context(datatype, 0))
            waiting.popleft()
            self.take(self._placed(layout, stream_id, rows), arrived_s if math.isinf(now_s) else now_s)
        refusal, self._refusal = self._refusal, None
        frames = super().flush(now_s)
        return [Refusal(refusal)] if refusal and (refusal in (_CELLS, _OUT_OF_STEP) or not frames) else frames

    def _take_context(self, stream_id: int, words: Array) -> None:
        if context := self._contexts.get(stream_id, Context("ci16_be")).updated(words):
            remember(self._contexts, stream_id, context)
        else:
            self.counts["malformed"] += 1

    def _placed(self, layout: Layout, stream_id: int, rows: Array) -> list[SamplePackets]:
        context = self._contexts[stream_id]
        if not (layout.fraction_type and context.datatype):
            self._refusal = _NO_TIME if context.datatype else _NO_FORMAT
            return []
        rate_hz = context.sample_rate_hz or self.radar.sample_rate_hz
        size = sample_bytes(context.datatype) * self.radar.receivers
        epoch_s = epoch_of(layout, rows, rate_hz, self._epochs_s.get((stream_id, layout), 0))
        remember(self._epochs_s, (stream_id, layout), epoch_s)
        batches = [batch_of(layout, rows, context.bits, size, rate_hz, epoch_s)]
        self.counts["malformed"] += len(rows) - len(batches[0].times)
        if not len(batches[0].times):
            return []
        sender = stream_id, layout, context, epoch_s
        if isinstance(gate := self._gates.get(sender, []), list):
            batches = [*gate[-_MOST_LEARNING_BATCHES:], *batches]
            times, counts = (np.concatenate([batch[column] for batch in batches]) for column in (0, 1))
            learnt = Gate.learnt(self.radar, times, counts)
            remember(self._gates, sender, batches if learnt is None else learnt)
            if learnt is None:
                return []
            gate = learnt
        start_utc_s = layout.utc_s(epoch_s + gate.origin / rate_hz)
        stream = SampleStream(context.datatype, context.sample_rate_hz, context.carrier_hz, start_utc_s)
        placed = []
        for times, counts, payloads in batches:
            places, fits = gate.stored(times, counts)
            self.counts["stray"] += len(fits) - int(np.count_nonzero(fits))
            self._note_fit(times, bool(fits.all()), rate_hz)
            packets = SamplePackets((sender, gate.origin), stream, places * size, counts * size, payloads)
            placed += [packets.only(fits)] if fits.any() else []
        if self._misfits > _MOST_MISFITS:  # the radar began again, or its description is wrong
            self._refusal = None if self._has_jumped else _OUT_OF_STEP
            self._gates[sender], self._misfits, self._last_time, self._has_jumped = [], 0, 0, False
        return placed

    def _note_fit(self, times: Array, all_fit: bool, rate_hz: float) -> None:
        if all_fit:
            self._misfits, self._has_jumped = 0, False
        else:
            self._misfits += len(times)
            steps = np.abs(np.diff(times, prepend=self._last_time))
            self._has_jumped |= bool(self._last_time and steps.max() > LEAST_RESTART_S * rate_hz)
        self._last_time = int(times[-1]) if len(times) else self._last_time
