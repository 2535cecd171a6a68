"""Chips that got no label may be stored otherwise than was assumed. These functions try the other ways."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edgerad.core import Pipeline, Verdicts, log
from edgerad.images.chips.geometry import Geometry
from edgerad.images.chips.storage import QUARTER_TURNS, likely_shadow
from edgerad.images.data.chips import Chip
from edgerad.images.scales import guess_scale, likely_scales
from edgerad.shared.read_options import ReadOptions

FEWEST_FOR_ADVICE, MOST_TRIED = 4, 16  # unknown chips: the fewest to warn of, the most to try flags on
SPACING_RATIOS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.125, 1.25, 1.375, 1.5, 1.75, 2, 2.5)  # to the model's
DEPRESSIONS_DEG = (15, 30, 45)


def other_readings(chip: Chip, geometry: Geometry) -> Iterator[Chip]:
    """The chip with each scale and shadow that it does not state and that its pixels suggest."""
    assumed = chip.scale or guess_scale(chip.pixels)
    for scale in [assumed] if chip.scale else likely_scales(chip.pixels):
        reading = replace(chip, scale=scale)
        shadow = chip.shadow or likely_shadow(geometry.brought(reading, stretch=False).pixels)
        if (scale, shadow) != (assumed, chip.shadow or "up"):
            yield replace(reading, shadow=shadow)


def with_readings(verdicts: Verdicts, readings: Sequence[Chip] | None = None) -> Verdicts:
    """With the scale and the anticlockwise turn of each chip's second reading, which are null for a first."""
    scales, turns_deg = np.full((2, verdicts.size), None)
    if readings:
        scales[:] = [chip.scale for chip in readings]
        turns_deg[:] = [90 * QUARTER_TURNS[chip.shadow or "up"] for chip in readings]
    columns = {**verdicts.columns, "reread_scale": scales, "reread_turn_deg": turns_deg}
    return replace(verdicts, columns=columns)


def with_better(first: Verdicts, second: Verdicts, places: Sequence[int]) -> tuple[Verdicts, dict[int, int]]:
    """`first`, with each chip's row replaced by its most confident labelled row in `second`, if any.

    `places` gives the row of `first` for each row of `second`. The dictionary maps each replaced row of
    `first` to the row of `second` that replaced it.
    """
    rows = np.argsort(second.columns["confidence"], kind="stable").tolist()
    chosen = {places[row]: row for row in rows if second.columns["label"][row] is not None}
    old, new = [*chosen], [*chosen.values()]
    columns = {name: np.array(column) for name, column in first.columns.items()}
    for name, column in columns.items():
        column[old] = second.columns[name][new]
    first.features[old] = second.features[new]
    return replace(first, columns=columns), chosen


def advise(pipeline: Pipeline, unknown: Sequence[Chip], unknown_count: int, count: int) -> None:
    """Say which flag would give the sample `unknown` its labels, or else which could."""
    spacing_m = Geometry.of(pipeline.model.expects).pixel_spacing_m
    trials: dict[str, Sequence[Any]] = {
        "pixel_spacing_m": [float(f"{ratio * spacing_m:.3g}") for ratio in SPACING_RATIOS],
        "scale": ["power", "quarter-power", "db"],
        "shadow": [*QUARTER_TURNS][1:],
        "depression_deg": DEPRESSIONS_DEG,
    }
    unstated = [name for name in trials if any(getattr(chip, name) is None for chip in unknown)]
    cures = []
    for name in unstated:
        for value in trials[name]:
            columns = pipeline.classify([chip.stating({name: value}) for chip in unknown]).columns
            named = np.not_equal(columns["label"], np.array(None))
            if named.mean() > 0.5:
                merit = columns.get("familiarity", columns["confidence"])[named].sum()
                # Any chip is judged more leniently at an untrained depression, so that flag ranks last.
                flag = f"{ReadOptions.flag(name)} {value}"
                cures.append((name != "depression_deg", merit, named.sum(), flag))
    advice = "they may show other vehicles than the model knows"
    if cures:
        *_, named_count, flag = max(cures)
        cure = f"{flag} gives a label to {named_count} of {len(unknown)} tried, so give it if it is true"
        advice = f"{cure}; if not, {advice}"
    elif unstated:
        advice += f", or need {' or '.join(map(ReadOptions.flag, unstated))}"
    log.warning("%d of %d chips are unknown; %s", unknown_count, count, advice)
