"""Runs a model over many inputs. A bad input's error takes its place in the results, and the rest go on."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from edgerad.data.capture import Capture
from edgerad.data.chips import Chip
from edgerad.data.records import FAULT_NAMES, Records, Verdicts
from edgerad.data.windows import Fault
from edgerad.errors import EdgeradError, InputError, UsageError, naming
from edgerad.model.loading import Model
from edgerad.pipeline.features import CHIP_BATCH
from edgerad.pipeline.pipeline import Pipeline, check_chip
from edgerad.registry import plugins
from edgerad.roles.reader import ReadOptions
from edgerad.roles.tracker import Tracker
from edgerad.sources import find_captures, find_chips, open_capture, open_chip, pairs_once
from edgerad.support.progress import progress
from edgerad.support.workers import Workers, batches

log = logging.getLogger("edgerad")

DEFAULT_TRACKER = "range"
BATCH_PIXELS = 2**21
CHIPS_IN_TASK = 16 * CHIP_BATCH  # enough to be worth sending the model to a worker
_REMEDIES = {
    Fault.NOT_FINITE: "check the receiver and the datatype",
    Fault.DEAD: "check the receiver and the datatype",
    Fault.SATURATED: "lower the receiver's gain",
    Fault.LOST_PULSES: "check the link",
    Fault.NO_REFERENCE: "give a longer capture, or one with more sound cells",
}

Source = Path | Capture | Chip
T = TypeVar("T")


def infer_records(
    model: Model, sources: Sequence[Source], everything: bool, read_options: ReadOptions, workers: Workers
) -> Iterator[Records | EdgeradError]:
    """Records in the order of `sources`. Folders and lists stand for what they hold."""
    if model.task == "sea":
        judge = partial(_capture_records, model, everything, read_options)
        return workers.chain(judge, expanded(sources, find_captures))
    items = expanded(sources, lambda path: [entry.path for entry in find_chips(path)])
    results = workers.chain(partial(_chip_records, model), batches(items, CHIPS_IN_TASK))
    return progress(results, "Classifying", len(items), lambda r: len(r) if isinstance(r, Records) else 1)


def infer_tracks(
    model: Model, sources: Sequence[Source], tracker: Tracker, read_options: ReadOptions
) -> Iterator[Records | EdgeradError]:
    """Track events in the order of `sources`. Each capture's tracks end with it, and numbers go on."""
    if model.task != "sea":
        raise UsageError(f"the model {model.id} classifies SAR chips, which have no tracks; use a sea model")
    for item in expanded(sources, find_captures):
        name = ""
        try:
            capture = capture_from(model, item, read_options)
            name = capture.name
            for verdicts in judged(model, capture):
                with naming(name):
                    events = tracker.update(verdicts)
                yield events.with_input(name)
        except EdgeradError as error:
            yield error
        yield tracker.finish().with_input(name)


def new_tracker(options: Mapping[str, Any]) -> Tracker:
    """The tracker that `options` describes: an optional `name`, and that tracker's own options."""
    own = dict(options)
    return plugins().create("tracker", str(own.pop("name", DEFAULT_TRACKER)), own)


def expanded(sources: Sequence[Source], find: Callable[[Path], list[T]]) -> list[T | Source | EdgeradError]:
    items: list[T | Source | EdgeradError] = []
    for source in pairs_once(sources):
        try:
            items += find(source) if isinstance(source, Path) else [source]
        except EdgeradError as error:
            items.append(error)
    return items


def capture_from(model: Model, item: Source | EdgeradError, read_options: ReadOptions) -> Capture:
    if isinstance(item, EdgeradError):
        raise item
    if isinstance(item, Chip):
        raise model.wrong_task("sar")
    return item if isinstance(item, Capture) else open_capture(item, read_options)


def judged(model: Model, capture: Capture) -> Iterator[Verdicts]:
    """A capture's verdicts, with progress. Its sensor faults are logged at the end."""
    if capture.stop_pulse - capture.first_pulse < model.window:
        raise InputError(
            f"{capture.name}: its {capture.pulse_count} pulses do not fill one window of {model.window}; "
            "give a longer capture"
        )
    faults = np.zeros((len(Fault), capture.cell_count), np.int64)
    windows = capture.pulse_count / model.hop
    for verdicts in progress(Pipeline(model).run(capture), capture.name, windows, lambda v: len(v.features)):
        assert verdicts.grid is not None
        if verdicts.grid.faults.any():
            faults += (verdicts.grid.faults == np.arange(len(Fault))[:, None, None]).sum(1)
        else:
            faults[Fault.NONE] += verdicts.grid.count
        yield verdicts
    for fault, remedy in _REMEDIES.items():
        if fault == Fault.NO_REFERENCE and faults[Fault.NONE].any():  # some warming up is usual
            continue
        if len(cells := np.flatnonzero(faults[fault])):
            where = ", ".join(map(str, cells[:8])) + (f" and {len(cells) - 8} more" if len(cells) > 8 else "")
            message = "%s: fault %s left %d windows without a score, in cell %s; %s"
            log.warning(message, capture.name, FAULT_NAMES[fault], faults[fault].sum(), where, remedy)


def _capture_records(
    model: Model, everything: bool, read_options: ReadOptions, item: Source | EdgeradError
) -> Iterator[Records | EdgeradError]:
    try:
        capture = capture_from(model, item, read_options)
        for verdicts in judged(model, capture):
            yield verdicts.records(capture.name, everything=everything)
    except EdgeradError as error:
        yield error


def _chip_records(model: Model, items: Sequence[Source | EdgeradError]) -> Iterator[Records | EdgeradError]:
    pipeline = Pipeline(model)
    for batch in opened_chips(model, items):
        if isinstance(batch, EdgeradError):
            yield batch
        else:
            names = ["chip" if isinstance(items[place], Chip) else str(items[place]) for place in batch]
            yield pipeline.classify([*batch.values()]).records(names)


def opened_chips(
    model: Model, items: Sequence[Source | EdgeradError]
) -> Iterator[dict[int, Chip] | EdgeradError]:
    """Batches of chips, keyed by their places in `items` and bounded in memory, and each bad item's error."""
    batch, pixels = {}, 0
    for place, item in enumerate(items):
        try:
            batch[place] = _chip_from(model, item)
        except EdgeradError as error:
            yield error
            continue
        pixels += batch[place].pixels.size
        if len(batch) == CHIP_BATCH or pixels >= BATCH_PIXELS:
            yield batch
            batch, pixels = {}, 0
    if batch:
        yield batch


def _chip_from(model: Model, item: Source | EdgeradError) -> Chip:
    if isinstance(item, EdgeradError):
        raise item
    if isinstance(item, Capture):
        raise model.wrong_task("sea")
    chip = item if isinstance(item, Chip) else open_chip(item)
    with naming("chip" if isinstance(item, Chip) else item):
        check_chip(model, chip)
    return chip
