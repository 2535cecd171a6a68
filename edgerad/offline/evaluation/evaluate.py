"""Runs a model over labelled data of either job. A bad input is noted, and the rest go on."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from edgerad.data.capture import Capture
from edgerad.data.chips import Chip
from edgerad.errors import EdgeradError
from edgerad.model.loading import Model
from edgerad.offline.dataset import Data
from edgerad.offline.overlap import share_pulses, stretch_of
from edgerad.pipeline.inference import CHIPS_IN_TASK, capture_from, expanded, opened_chips
from edgerad.roles.reader import ReadOptions
from edgerad.sources import find_captures, find_chips, one_spelling
from edgerad.support.progress import progress
from edgerad.support.tables import Table
from edgerad.support.workers import Workers, batches
from edgerad.tasks.sar.evaluation import ChipOutcome, LabelledChip, chip_outcomes, sar_tables
from edgerad.tasks.sea.evaluation import SeaOutcome, sea_outcome, sea_tables

log = logging.getLogger("edgerad")

_FLATTERED = "%s: %s was trained on this, so its figures flatter it; test on other data"


@dataclass
class Evaluation:
    """A model's outcome on each capture or chip, and the errors of the inputs that had none."""

    model: Model
    captures: list[SeaOutcome] = field(default_factory=list)
    chips: list[ChipOutcome] = field(default_factory=list)
    errors: list[EdgeradError] = field(default_factory=list)

    def add(self, result: SeaOutcome | ChipOutcome | EdgeradError) -> None:
        if isinstance(result, SeaOutcome):
            self.captures.append(result)
        elif isinstance(result, ChipOutcome):
            self.chips.append(result)
        else:
            self.errors.append(result)

    def tables(self) -> list[Table]:
        """What was measured here, then what the model noted in training."""
        if not (self.captures or self.chips):
            return []
        tables = (
            sea_tables(self.model, self.captures) if self.captures else sar_tables(self.model, self.chips)
        )
        notes = self.model.header["training"]["notes"]
        tables += [Table(title, rows) for title, rows in notes.get("tables", {}).items()]
        losses = [{"iteration": step, "loss": loss} for step, loss in enumerate(notes.get("loss", ()))]
        return tables + [Table("Loss in training", losses)] * bool(losses)


def evaluate(
    model: Model,
    data: Data,
    read_options: ReadOptions | None = None,
    workers: Workers | None = None,
    *,
    noise: bool = True,
) -> Evaluation:
    """Measure a model on paths, captures or (chip, label) pairs. `noise` adds the sweep for SAR."""
    workers, evaluation = workers or Workers(), Evaluation(model)
    sources: list[Any] = [item if isinstance(item, Capture | tuple) else Path(item) for item in data]
    if model.task == "sea":
        judge = partial(_capture_outcome, model, read_options or ReadOptions())
        for outcome in workers.map(judge, expanded(sources, find_captures)):
            evaluation.add(outcome)
        for capture in (outcome.capture for outcome in evaluation.captures):
            if any(map(partial(share_pulses, stretch_of(capture)), model.header["training"]["data"])):
                log.warning(_FLATTERED, capture.name, model.id)
        return evaluation
    entries = list(enumerate(expanded(sources, partial(find_chips, labelled=True))))
    results = workers.chain(partial(_chip_outcomes, model, noise), batches(entries, CHIPS_IN_TASK))
    for result in progress(results, "Evaluating", len(entries)):
        evaluation.add(result)
    if seen := next((outcome.name for outcome in evaluation.chips if outcome.trained_on), None):
        log.warning(_FLATTERED, seen, model.id)
    return evaluation


def _capture_outcome(model: Model, read_options: ReadOptions, item: Any) -> SeaOutcome | EdgeradError:
    try:
        return sea_outcome(
            model, capture_from(model, item[0] if isinstance(item, tuple) else item, read_options)
        )
    except EdgeradError as error:
        return error


def _chip_outcomes(
    model: Model, noise: bool, entries: Sequence[tuple[int, Any]]
) -> Iterator[ChipOutcome | EdgeradError]:
    sources = [entry[0] if isinstance(entry, tuple) else entry for _, entry in entries]
    for batch in opened_chips(model, sources):
        if isinstance(batch, EdgeradError):
            yield batch
            continue
        numbers, pairs = zip(*(entries[place] for place in batch), strict=True)
        names = [
            f"chip {n}" if isinstance(s, Chip) else str(s) for n, (s, _) in zip(numbers, pairs, strict=True)
        ]
        truths = one_spelling([label for _, label in pairs], model.classes)
        chips = list(map(LabelledChip, names, batch.values(), truths))
        yield from chip_outcomes(model, chips, numbers if noise else ())
