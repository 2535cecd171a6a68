"""The task `sar`."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.chips import Chip
from edgerad.data.records import Records
from edgerad.data.verdicts import Verdicts
from edgerad.errors import EdgeradError, InputError, naming
from edgerad.pipeline.inference import Inference, Results
from edgerad.pipeline.pipeline import Pipeline
from edgerad.roles.extractor import Extractor
from edgerad.roles.reader import ReadOptions
from edgerad.roles.task import Expects, Task
from edgerad.sources import find_chips, open_chip
from edgerad.support.progress import progress
from edgerad.support.workers import batches

if TYPE_CHECKING:
    from edgerad.live.view.feed import Feed

CHIP_BATCH, BATCH_PIXELS = 64, 2**21  # a batch ends at whichever comes first
CHIPS_FOR_WORKER = 16 * CHIP_BATCH  # enough to be worth sending the model to a worker


class SarTask(Task):
    """Vehicles in SAR chips: a class for each chip."""

    name, takes, kind = "sar", "SAR chips", "chip"
    content = "SAR imagery"
    types = (Chip,)
    parts = {  # noqa: RUF012
        "offline": "edgerad.tasks.sar.offline:OfflineSar",
        "writer": "edgerad.tasks.sar.recording:ChipWriter",
        "describe": "edgerad.tasks.sar.inspection:describe",
        "draw": "edgerad.tasks.sar.inspection:draw_file",
        "capacity": "edgerad.tasks.sar.capacity:sar_capacity",
    }

    def self_check_frame(self, values: Array, expects: Expects) -> Chip:
        return Chip(values)

    def find(self, path: Path, options: ReadOptions) -> list[Path]:
        return [entry.path for entry in find_chips(path, options=options)]

    def open(self, path: Path, options: ReadOptions) -> Chip:
        return open_chip(path, options)

    def infer(self, inference: Inference, items: Sequence[Any]) -> Results:
        results = inference.workers.chain(partial(_records, inference), batches(items, CHIPS_FOR_WORKER))
        return progress(results, "Classifying", len(items), lambda r: len(r) if isinstance(r, Records) else 1)

    def check(self, frame: Chip, expects: Expects, extractor: Extractor[Any]) -> None:
        expected_m = expects.get("pixel_spacing_m")
        if expected_m and frame.pixel_spacing_m and not 0.8 < frame.pixel_spacing_m / expected_m < 1.25:
            raise InputError(
                f"its pixels are {frame.pixel_spacing_m:g} m apart, but the model is for {expected_m:g} m; "
                "train a model on chips of this spacing"
            )

    def features(self, extractor: Extractor[Sequence[Chip]], batch: Sequence[Chip]) -> Array:
        parts = [extractor.extract(part) for part in batches(batch, CHIP_BATCH)]
        return np.ascontiguousarray(parts[0] if len(parts) == 1 else np.concatenate(parts), np.float32)

    def show(self, feed: "Feed", frame: Chip, batches: Sequence[Verdicts]) -> None:
        feed.add_chip(frame, *batches[0].records(""))


def opened_chips(inference: Inference, items: Sequence[Any]) -> Iterator[dict[int, Chip] | EdgeradError]:
    """Batches of chips, keyed by their places in `items` and bounded in memory, and each bad item's error."""
    pipeline, batch, pixels = Pipeline(inference.model), {}, 0
    for place, item in enumerate(items):
        try:
            chip = inference.opened(item)
            with naming(inference.name(item)):
                pipeline.check(chip)
        except EdgeradError as error:
            yield error
            continue
        batch[place], pixels = chip, pixels + chip.pixels.size
        if len(batch) == CHIP_BATCH or pixels >= BATCH_PIXELS:
            yield batch
            batch, pixels = {}, 0
    if batch:
        yield batch


def _records(inference: Inference, items: Sequence[Any]) -> Results:
    pipeline = Pipeline(inference.model)
    for batch in opened_chips(inference, items):
        if isinstance(batch, EdgeradError):
            yield batch
        else:
            yield pipeline.classify([*batch.values()]).records([inference.name(items[at]) for at in batch])
