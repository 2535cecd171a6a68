"""The numbers in a status record, and what each means. A task adds its own through a `Counting`."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, ClassVar

from edgerad.core.registry import plugins

GAUGES = {
    "uptime_s": "Seconds since the start",
    "load": "The share of one core that the process uses",
    "backlog_s": "How long the oldest queued frame has waited",
    "loss_rate": "The share of the stream that the link lost in the last three seconds",
    "waiting_alarms": "Alarm records that wait for a sink to work again",
}
COUNTERS = {
    "packets": "Datagrams received",
    "malformed": "Datagrams dropped as malformed",
    "unknown": "Packets of a kind that edgerad does not use",
    "late": "Packets that came twice, or after their frame was given up",
    "stray": "Packets that do not belong to the stream",
    "no_context": "Data packets that came before the context that explains them",
    "restarts": "Times that the front-end began a new stream",
    "shed_blocks": "Frames dropped because detection fell behind",
    "refused_frames": "Frames and files that the model could not take",
    "tracks": "Tracks started",
    "dropped_records": "Records that a slow or failed sink did not get",
    "sink_errors": "Failed writes to sinks",
    "swaps": "Models swapped in",
    "swaps_refused": "Models refused",
    "clips": "Alarm clips that reached the disk",
}


class Counting:
    """What a task adds to status records. Its frames, verdicts and sources do the counting."""

    gauges: ClassVar[Mapping[str, str]] = {}  # each one's name and meaning
    counters: ClassVar[Mapping[str, str]] = {}  # `shed_NAME` counts NAME in the frames that were shed
    totals: ClassVar[tuple[str, ...]] = ()  # the counters that sum up a run
    lost: ClassVar[str] = ""  # the counter of what the link lost
    arrived: ClassVar[str] = ""  # and of what it delivered, in the same unit
    loses_whole_frames: ClassVar[bool] = False  # so that no verdict shows the loss

    def amount(self, frame: Any) -> int:
        """What a frame of any task adds to `arrived`."""
        return 0

    def rates(self, minute: Counter[str]) -> dict[str, float | None]:
        """The gauges that follow from what was counted in the last minute."""
        return {}


def countings() -> list[Counting]:
    return [task.part("counting", Counting)() for task in plugins().tasks()]


def all_gauges() -> dict[str, str]:
    return GAUGES | {name: text for counting in countings() for name, text in counting.gauges.items()}


def all_counters() -> dict[str, str]:
    return COUNTERS | {name: text for counting in countings() for name, text in counting.counters.items()}


def labelled_kinds() -> list[str]:
    """The kinds of record that each stand for a thing. A task with a tracker speaks through its tracks."""
    tracked = {task for offer in plugins().offers("tracker").values() for task in offer.item.tasks}
    return [task.kind for task in plugins().tasks() if task.name not in tracked]
