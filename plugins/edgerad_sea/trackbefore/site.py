"""The site's map: the land and the moored objects that were there all through training.

They start no track. An echo in the same cell still does if it is under way or much stronger.
"""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from edgerad import CLUTTER, Array, WindowGrid
from edgerad_sea.trackbefore.threshold import LEAST_CONFIRMING_SCORE

log = logging.getLogger("edgerad")

Echo = dict[str, Any]  # a row of the map, as the model file holds it

_FLOATING_M_S = 0.9  # anything slower may be only rocking
_PARTS = 3  # an echo must be seen in each of this many parts of the training time
_LAND_SHARE, _MOORED_SHARE = 0.5, 0.1  # of the windows of each part

_NEWCOMER_DB = 10.0  # an echo this far above the mapped one's 90th percentile is another target
# A map applies to a capture whose ranges agree within this many cells, and its bearing within this angle.
_SAME_RANGE, _SAME_BEARING_DEG = 0.01, 0.5
_LISTED = 12  # the most echoes that training names one by one


class Survey(NamedTuple):
    """One stretch of training data. The arrays are (window, cell)."""

    grid: WindowGrid
    truth: Array
    scores: Array
    speeds_m_s: Array
    strengths_db: Array  # NaN where the window shows no line


def learn_site(surveys: Sequence[Survey]) -> list[Echo]:
    """Captures of one view are taken together. Nothing is learned where ranges are unknown."""
    views: dict[tuple[Any, ...], list[Survey]] = defaultdict(list)
    for survey in surveys:
        if survey.grid.radar.range_step_m is not None:
            view = _view_of(survey.grid)
            same = next((key for key in views if _same_view(dict(key), view)), tuple(view.items()))
            views[same].append(survey)
    echoes = [echo for alike in views.values() for echo in _echoes(alike)]
    for echo in echoes[:_LISTED]:
        log.info("learned a %(kind)s echo from %(from_m)g m to %(to_m)g m, which will start no track", echo)
    if len(echoes) > _LISTED:
        log.info("and %d more; `edgerad inspect MODEL --json` lists them all", len(echoes) - _LISTED)
    return echoes


def in_view(echoes: Sequence[Echo], grid: WindowGrid) -> list[Echo]:
    """Those that were learned with these range cells and this bearing."""
    return [echo for echo in echoes if _same_view(echo, _view_of(grid))]


def cells_of(echo: Echo) -> slice:
    first, last = (
        round((echo[end] - echo["range_start_m"]) / echo["range_step_m"]) for end in ("from_m", "to_m")
    )
    return slice(first, last + 1)


def ceilings_db(echoes: Sequence[Echo], grid: WindowGrid) -> Array:
    """(cell,): the strength up to which a floating echo is a mapped one; -inf where there is none."""
    ceilings = np.full(grid.cell_count, -np.inf)
    for echo in echoes:
        ceilings[cells_of(echo)] = echo["strength_db"] + _NEWCOMER_DB
    return ceilings


def is_land(grid: WindowGrid) -> Array:
    """(window, cell), from what the extractor measured."""
    return ~np.isnan(_land_db(grid))


def is_floating(scores: Array, speeds_m_s: Array, strengths_db: Array) -> Array:
    """(window, cell): whether the window shows an echo that is not under way."""
    shown = (scores > LEAST_CONFIRMING_SCORE) & ~np.isnan(strengths_db)
    return shown & ~(np.abs(speeds_m_s) > _FLOATING_M_S)


def is_mapped(ceilings: Array, speeds_m_s: Array, strengths_db: Array) -> Array:
    """(window, cell). What has no measured speed or strength is taken for the mapped echo."""
    under_way = (np.abs(speeds_m_s) > _FLOATING_M_S) & (strengths_db > -np.inf)
    return (ceilings > -np.inf) & ~under_way & ~(strengths_db > ceilings)


def _land_db(grid: WindowGrid) -> Array:
    return grid.measured.get("land_db", np.full(grid.faults.shape, np.nan))


def _echoes(surveys: Sequence[Survey]) -> Iterator[Echo]:
    grids, *columns = zip(*surveys, strict=True)
    truth, scores, speeds_m_s, strengths_db = map(np.concatenate, columns)
    grid, land_db = grids[0], np.concatenate([_land_db(grid) for grid in grids])
    unlabelled = ((truth == CLUTTER) | np.isnan(scores)).all(axis=0)
    floating = is_floating(scores, speeds_m_s, strengths_db)
    land = _throughout(~np.isnan(land_db), _LAND_SHARE) & unlabelled
    moored = _throughout(floating, _MOORED_SHARE) & unlabelled & ~land
    moored_db = np.where(floating, strengths_db, np.nan)
    for kind, cells, levels_db in ("fixed", land, land_db), ("moored", moored, moored_db):
        for first, stop in np.flatnonzero(np.diff(np.r_[0, cells, 0])).reshape(-1, 2):
            from_m, to_m = grid.radar.range_m(np.array([first, stop - 1])).round(3).tolist()
            strength_db = round(float(np.nanquantile(levels_db[:, first:stop], 0.9)), 1)
            yield {"kind": kind, "from_m": from_m, "to_m": to_m, "strength_db": strength_db, **_view_of(grid)}


def _throughout(seen: Array, share: float) -> Array:
    return np.all([part.sum(axis=0) > share * len(part) for part in np.array_split(seen, _PARTS)], axis=0)


def _view_of(grid: WindowGrid) -> dict[str, Any]:
    radar = grid.radar
    return {
        "azimuth_deg": radar.azimuth_deg,
        "range_start_m": radar.range_start_m or 0.0,
        "range_step_m": radar.range_step_m or math.nan,
        "cells": grid.cell_count,
    }


def _same_view(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """An unknown bearing is the same only as another unknown one."""
    bearings = one["azimuth_deg"], other["azimuth_deg"]
    if None in bearings:
        same_bearing = bearings == (None, None)
    else:
        same_bearing = abs((bearings[0] - bearings[1] + 180) % 360 - 180) <= _SAME_BEARING_DEG
    start_m, step_m = (abs(one[key] - other[key]) for key in ("range_start_m", "range_step_m"))
    same_ranges = start_m + step_m * one["cells"] <= _SAME_RANGE * one["range_step_m"]
    return same_bearing and same_ranges and one["cells"] == other["cells"]
