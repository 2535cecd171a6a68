"""The extractor of recipe `sea`: each cell's Doppler spectrum, set against one map of interference."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgerad import Array, Extractor, WindowGrid, Windows, option
from edgerad_sea.trackbefore import interference
from edgerad_sea.trackbefore.dwell import BINS_PER_STATE, WRAPPED_BINS, as_dwells, dwell_of
from edgerad_sea.trackbefore.spectra import DB, Spectra, at_least, doppler_spectra, steps
from edgerad_sea.trackbefore.usual import usual_levels

_FLOOR_DB = -3.0  # lower levels are speckle's nulls, which say nothing about a target
_LINE_DB = 10 * math.log10(1.5)  # under a Hann taper, a line's whole power over that at its peak
_MEASURED = ("zero_db", "strongest_bin", "sure_db", "strength_db", "land_db")


@dataclass(kw_only=True)
class WhitenedSpectrum(Extractor[Windows]):
    """Each Doppler bin over the usual sea, then each Doppler state over the map, in steps of 0.024 dB.

    Beside them it measures the `levels` themselves, and `zero_db`, that of a line as strong as the usual sea
    and noise. Of each cell's strongest echo it gives `strongest_bin`, `strength_db`, and `sure_db`, by which
    it passes all that clutter could be. `land_db` is the strength of land, and NaN at sea.
    """

    name = "whitened-spectrum"
    tasks = ("sea",)
    version, successor = 3, "sea"
    batch_samples = 2**20
    prf_ratio = math.inf

    memory_s: float = option(
        20.0, "The seconds over which the sea's usual spectrum is averaged", minimum=1, maximum=3600
    )

    @classmethod
    def migrate(cls, old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
        """A site's model keeps its window, its map, and the options of its extractor and its decision."""
        for role in "extractor", "decision":
            options, chosen = new["stages"][role]["options"], old["stages"][role]["options"]
            options.update({name: chosen[name] for name in options if name in chosen})
        site_map = {"fixed_echoes": old["calibration"].get("fixed_echoes", [])}
        return old | {"stages": new["stages"], "calibration": new["calibration"] | site_map}

    def extract(self, frames: Windows) -> Array:
        dwell = dwell_of(frames)
        dwells = as_dwells(frames, dwell.pulses, self.state)
        sound = dwells.valid.any(axis=1)
        if sound.all():
            features, measured = self._compare(doppler_spectra(dwells, dwell, self.state), dwells)
        else:
            shape = (*dwells.faults.shape, dwell.bins)
            features = np.empty(
                (*shape[:2], dwell.bins + 2 * WRAPPED_BINS + dwell.bins // BINS_PER_STATE), np.float32
            )
            measured = {name: np.full(shape[:2], np.nan, np.float32) for name in _MEASURED}
            measured["levels"] = np.zeros(shape, np.int16)
            if sound.any():
                grid = replace(dwells.grid, faults=dwells.faults[sound])
                features[sound], found = self._compare(doppler_spectra(dwells, dwell, self.state), grid)
                for name, values in found.items():
                    measured[name][sound] = values
        if (unknown := ~dwells.valid | np.isnan(measured["zero_db"])).any():
            features[unknown] = measured["land_db"][unknown] = np.nan
        frames.measured.update(measured)
        return features

    def _compare(self, spectra: Spectra, grid: WindowGrid) -> tuple[Array, dict[str, Array]]:
        """The features, and what is measured beside them."""
        levels, state = spectra.levels, self.state
        swath = interference.swath_levels(levels)
        totals = swath.sum(axis=1, dtype=np.float32)
        gains = (interference.noise_floor(totals) / len(swath[0])).astype("i2")
        afresh = interference.is_new_sea(totals.max(axis=1) / len(swath[0]) - gains, grid, state)
        steady = interference.keeps_its_phase(spectra.zero_hz, afresh, grid, state)
        bins = levels.argmax(axis=-1)
        peaks = interference.firsts_of(levels) + bins
        contrasts = interference.leakage(levels, strongest := levels.take(peaks), steady)
        np.subtract(levels, contrasts, out=contrasts)
        whitened, (zero_db, spikes_db) = np.empty_like(levels), np.empty((2, *steady.shape), np.float32)
        for rows, usual in usual_levels(levels, gains, steady, afresh, grid, self.memory_s, state):
            rise = interference.common_rise(swath[rows] - gains[rows, None, None] - usual.swath, grid, state)
            np.subtract(levels[rows], usual.typical, out=whitened[rows])
            whitened[rows] -= (gains[rows, None] + rise)[:, None]
            clear = whitened[rows] - usual.margins
            clear -= interference.rise_margins(rise, grid)[:, None]
            np.minimum(contrasts[rows], clear, out=contrasts[rows])
            zero_db[rows] = (usual.power + gains[rows, None]) / DB - _LINE_DB
            spikes_db[rows] = usual.spikes_db.take(peaks[rows] % usual.spikes_db.size)

        contrast_db = np.divide(contrasts.take(peaks), DB, dtype=np.float32)
        land = interference.is_land(levels, swath, steady) & (contrast_db < interference.PLAIN_DB)
        strength_db = np.divide(strongest, DB, dtype=np.float32) - zero_db
        zero_hz_db = np.divide(levels[..., 0], DB, dtype=np.float32) - zero_db
        land_db = np.where(land, zero_hz_db, np.float32(np.nan))
        sure_db = np.minimum(contrast_db, strength_db - spikes_db) - interference.PLAIN_DB
        measured = dict(zip(_MEASURED, (zero_db, bins, sure_db, strength_db, land_db), strict=True))
        return _features(whitened, contrasts), measured | {"levels": levels}


def _features(whitened: Array, contrasts: Array) -> Array:
    highest = contrasts.reshape(-1)
    for shift in range(1, BINS_PER_STATE // 2 + 1):
        highest = np.maximum(highest[:-shift], highest[shift:])
    highest = highest[::BINS_PER_STATE].reshape(*whitened.shape[:2], -1)
    both = np.concatenate(
        [whitened[..., -WRAPPED_BINS:], whitened, whitened[..., :WRAPPED_BINS], highest], axis=-1
    )
    return at_least(both, steps(_FLOOR_DB)).astype(np.float32)
