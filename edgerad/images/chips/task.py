"""The task `sar`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from edgerad.core import (
    Array,
    Decision,
    EdgeradError,
    Expects,
    Extractor,
    Inference,
    Model,
    Pipeline,
    Records,
    Results,
    Task,
    UsageError,
    Verdicts,
    batches,
    joined_float32,
    log,
    naming,
    plugins,
    progress,
)
from edgerad.images.chip_files.finding import find_chips, open_chip
from edgerad.images.chip_files.lists import ChipEntry
from edgerad.images.chips import rereading
from edgerad.images.chips.geometry import ChipFramer, Geometry
from edgerad.images.chips.large_images import chip_or_scene
from edgerad.images.data.chips import Chip
from edgerad.images.data.scenes import Scene
from edgerad.images.data.targets import Targets
from edgerad.images.options import PictureOptions, SizeOptions
from edgerad.images.pictures import drawing_run
from edgerad.shared.read_options import ReadOptions

CHIP_BATCH, BATCH_PIXELS = 64, 2**21  # a batch ends at whichever comes first
CHIPS_FOR_WORKER = 16 * CHIP_BATCH  # enough to be worth sending the model to a worker


@dataclass(frozen=True)
class ChipVerdicts(Verdicts):
    chips: Sequence[Chip]  # as the extractor was given them


class SarTask(Task):
    """Vehicles in SAR chips: a class for each chip."""

    name, takes, kind = "sar", "SAR chips", "chip"
    types = (Chip,)
    options = {"read": ReadOptions, "infer": PictureOptions, "bench": SizeOptions}  # noqa: RUF012
    parts = {  # noqa: RUF012
        "offline": "edgerad.images.chips.offline:OfflineSar",
        "writer": "edgerad.images.chips.live:ChipWriter",
        "hot_swap": "edgerad.images.chips.live:ChipHotSwap",
        "packets": "edgerad.images.chips.wire:ChipCollector",
        "counting": "edgerad.images.counting:ChipCounting",
        "panel": "edgerad.images.view.panel:ImagePanel",
        "describe_any": "edgerad.images.chips.inspection:describe",
        "draw": "edgerad.images.chips.inspection:draw_file",
        "capacity": "edgerad.images.chips.capacity:sar_capacity",
    }

    def self_check_frame(self, values: Array, expects: Expects) -> Chip:
        return Chip(values)

    def kinds(self) -> list[str]:
        return [self.kind, "target"]

    def find(self, path: Path, options: ReadOptions) -> list[Any]:
        return find_chips(path, options=options)

    def open(self, path: Path, options: ReadOptions) -> Chip:
        return open_chip(path, options)

    def run(self, pipeline: Pipeline, opened: Chip | Scene) -> Iterator[Verdicts]:
        if not isinstance(opened, Scene):
            return pipeline.push(opened)
        offers = plugins().offers("finder").values()
        finders = [offer.item for offer in offers if self.name in offer.item.tasks]
        if not finders:
            raise UsageError("it is a scene, and no installed plugin finds the chips in one; cut them out")
        return iter([Targets.in_any_polarisation(opened, partial(finders[-1]().find, pipeline))])

    def infer(self, inference: Inference, items: Sequence[Any]) -> Results:
        if folder := inference.options.explain:
            with naming(folder):
                folder.mkdir(parents=True, exist_ok=True)
        run = drawing_run(self, inference, items)
        is_spread = inference.workers.jobs > 1 or inference.workers.scheduler
        in_scenes = is_spread and isinstance(next(opened_images(inference, items[:1]), None), Scene)
        shares = batches(list(enumerate(items)), 1 if in_scenes else CHIPS_FOR_WORKER)
        results = inference.workers.chain(partial(_records, inference, run), shares)
        labels: list[Any] = []
        shown = progress(results, "Classifying", len(items), lambda result: len(_chip_labels(result)) or 1)
        for result in shown:
            labels += _chip_labels(result)
            yield result
        advise_if_mostly_unknown(inference, items, labels)

    def check(self, frame: Chip, expects: Expects, extractor: Extractor[Any]) -> None:
        Geometry.of(expects).check(frame)

    def new_framer(self, expects: Expects) -> ChipFramer:
        return ChipFramer(expects)

    def features(self, extractor: Extractor[Sequence[Chip]], batch: Sequence[Chip]) -> Array:
        parts = batches(batch, CHIP_BATCH)
        return joined_float32([extractor.checked_features(part, (len(part),)) for part in parts])

    def verdicts(self, model: Model, decision: Decision[Any], batch: Any, features: Any) -> ChipVerdicts:
        """A chip that gets no label is read once more, if its pixels suggest another way of storing."""
        verdicts = rereading.with_readings(super().verdicts(model, decision, batch, features))
        seen = list(batch)
        readings = [
            (place, reading)
            for place, label in enumerate(verdicts.columns["label"].tolist())
            if label is None and batch.geometry.depression_deg  # the first release's models run as they did
            for reading in rereading.other_readings(batch.given[place], batch.geometry)
        ]
        if readings:
            places, others = zip(*readings, strict=True)
            chips = [*map(batch.geometry.brought, others)]
            second = super().verdicts(model, decision, chips, self.features(model.new_extractor(), chips))
            verdicts, chosen = rereading.with_better(
                verdicts, rereading.with_readings(second, others), places
            )
            seen = [chips[chosen[place]] if place in chosen else chip for place, chip in enumerate(seen)]
        return ChipVerdicts(verdicts.model, verdicts.columns, verdicts.features, seen, kind=self.kind)


def _chip_labels(result: Records | EdgeradError) -> list[Any]:
    return result.columns["label"] if isinstance(result, Records) and result.kind == SarTask.kind else []


def opened_chips(inference: Inference, items: Sequence[Any]) -> Iterator[dict[int, Chip] | EdgeradError]:
    """Batches of chips, keyed by their places in `items` and bounded in memory, and each bad item's error."""
    images = opened_images(inference, items, find_scenes=False)
    return (batch for batch in images if not isinstance(batch, Scene))


def opened_images(
    inference: Inference, items: Sequence[Any], find_scenes: bool = True
) -> Iterator[dict[int, Chip] | Scene | EdgeradError]:
    """As `opened_chips`, but an image that is much larger than the model's chips comes as a scene."""
    pipeline, pixels, batch = Pipeline(inference.model), 0, dict[int, Chip]()
    options, geometry = inference.read_options, Geometry.of(inference.model.expects)
    for place, item in enumerate(items):
        try:
            if not isinstance(item, ChipEntry | Scene if find_scenes else ChipEntry):
                item = inference.opened(item)
            chip = chip_or_scene(item, options, geometry) if find_scenes else open_chip(item, options)
            if isinstance(chip, Scene):
                yield from filter(None, (batch, chip))
                batch, pixels = {}, 0
                continue
            with naming(_name(inference, items[place])):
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


def _name(inference: Inference, item: Any) -> str:
    return inference.name(item.path if isinstance(item, ChipEntry) else item)


def advise_if_mostly_unknown(inference: Inference, items: Sequence[Any], labels: Sequence[Any]) -> None:
    """`labels` are those that the good items got."""
    unknown_count = labels.count(None)
    if unknown_count < max(rereading.FEWEST_FOR_ADVICE, len(labels) // 2 + 1):
        return
    pipeline, unknown = Pipeline(inference.model), []
    for batch in opened_chips(inference, items[:: -(-len(items) // (2 * rereading.MOST_TRIED))]):
        if not isinstance(batch, EdgeradError):
            found = pipeline.classify([*batch.values()]).columns["label"]
            unknown += [chip for chip, label in zip(batch.values(), found, strict=True) if label is None]
    rereading.advise(pipeline, unknown[: rereading.MOST_TRIED], unknown_count, len(labels))


def _records(inference: Inference, run: Callable[..., Any], numbered: Sequence[tuple[int, Any]]) -> Results:
    pipeline, (numbers, items) = Pipeline(inference.model), zip(*numbered, strict=True)
    for batch in opened_images(inference, items):
        if isinstance(batch, Scene):
            yield from inference.judge(batch, batch.name, run)
            continue
        if isinstance(batch, EdgeradError):
            yield batch
            continue
        if inference.options.picture:
            log.warning(
                "--picture draws scenes, and passed over %d chips; for those, give --explain", len(batch)
            )
        names = [_name(inference, items[at]) for at in batch]
        verdicts = pipeline.classify([*batch.values()])
        yield from inference.rules.on_verdicts(verdicts, records := verdicts.records(names))
        yield from inference.rules.finish()
        if inference.options.explain and isinstance(verdicts, ChipVerdicts):
            from edgerad.images.chips.explaining import explain

            for at, chip, record in zip(batch, verdicts.chips, records, strict=True):
                name = f"{numbers[at] + 1:04}-{Path(record['input']).name[:100]}.png"
                explain(pipeline, chip, record, inference.options.explain / name)
