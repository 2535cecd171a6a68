"""Drives an extractor, in the same way for training and for inference."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.chips import Chip
from edgerad.data.pulses import Radar
from edgerad.data.windows import Fault, Windows
from edgerad.errors import InputError
from edgerad.roles.extractor import Extractor
from edgerad.support.workers import batches

CHIP_BATCH = 64

# glibc gives freed memory back to the kernel beyond twice the largest block that it has freed so far.
# Without one this large, each batch would fault its pages in again, which can double its time.
np.empty(24 * 2**20, np.uint8)


def check_radar(extractor: Extractor[Any], model_prf_hz: float, radar: Radar, cell_count: int) -> None:
    """Refuse pulses whose features would not mean what they meant in training."""
    if not 1 / extractor.prf_ratio <= radar.prf_hz / model_prf_hz <= extractor.prf_ratio:
        raise InputError(
            f"its PRF is {radar.prf_hz:g} Hz, but the model is for {model_prf_hz:g} Hz; "
            "train a model on captures of this PRF alone"
        )
    if cell_count < extractor.min_cells:
        raise InputError(
            f"it has too few range cells ({cell_count}), as the extractor {extractor.name} compares each "
            f"cell with its neighbours; give a capture of {extractor.min_cells} cells or more"
        )


def never_arrived(windows: Windows) -> bool:
    """Such windows pass the extractor by, so that a gap costs less than the pulses would have."""
    return bool((windows.faults == Fault.LOST_PULSES).all())


def window_features(extractor: Extractor[Windows], windows: Windows) -> Array:
    """(window, cell, feature), NaN where a window has a fault."""
    step = max(1, extractor.batch_samples // (windows.length * windows.cell_count))
    with np.errstate(all="ignore"):  # a dead cell divides by zero, and is masked below
        parts = [
            extractor.extract(windows.part(start, start + step)) for start in range(0, windows.count, step)
        ]
    features = _stacked(parts)
    if windows.faults.any():
        features = np.where(windows.valid[..., None], features, np.float32(np.nan))
    return features


def chip_features(extractor: Extractor[Sequence[Chip]], chips: Sequence[Chip]) -> Array:
    """(chip, feature)."""
    return _stacked([extractor.extract(batch) for batch in batches(chips, CHIP_BATCH)])


def _stacked(parts: list[Array]) -> Array:
    return np.ascontiguousarray(parts[0] if len(parts) == 1 else np.concatenate(parts), np.float32)
