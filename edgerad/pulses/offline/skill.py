"""Whether a detector ranks targets above clutter: the labelled ones, or else a tone that is added."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np

from edgerad.core import Array, Decision, Examples
from edgerad.core.offline import Skill
from edgerad.pulses.data.capture import CLUTTER, TARGET, Capture
from edgerad.pulses.data.windows import WindowGrid
from edgerad.shared.offline.measures import NO_SKILL, beats_chance

TONE_WINDOWS, TONE_CELLS = 48, 32  # the part of a capture that a tone is added to
# A detector may have learned one kind of target, so it need see only one of these.
TONES = [*product((10, 0), (0.2, -0.1, 0.02))]  # dB above the cell's clutter, and cycles a pulse
# A target often hidden by waves has a small ROC area, so Pd > CLEAR_PD + CLEAR_RATIO * Pf passes too.
CLEAR_PD, CLEAR_RATIO = 0.05, 3
SCORE_REMEDY = "the score must rise for a target, and a wrapped graph must know this recipe's features"


def detection_skill(
    decision: Decision[WindowGrid],
    held_out: Sequence[Examples],
    clutter: Capture,
    scored: Callable[[Capture], Sequence[Examples]],
) -> Skill:
    """`clutter` is a short stretch to add tones to, and `scored` gives a capture's scores."""
    score, detected, truth = _judged(decision, held_out)
    is_target, is_clutter = truth == TARGET, truth == CLUTTER
    pf = float(detected[is_clutter].sum() / max(is_clutter.sum(), 1))
    summary = f"Pf {pf:.2g} in {is_clutter.sum():,} clutter windows"
    if is_target.any() and is_clutter.any():
        area, passed = _ranking(score[is_target], score[is_clutter])
        pd = float(detected[is_target].mean())
        passed |= pd > CLEAR_PD + CLEAR_RATIO * pf
        return Skill(
            f"Pd {pd:.2f} in {is_target.sum():,} target windows, at {summary}; "
            f"area under the ROC {area:.2f}, where chance is 0.5",
            "" if passed else f"{NO_SKILL}; check the labelled target's cell and time; {SCORE_REMEDY}",
        )
    summary += "; no target is labelled there, so Pd is not known"
    area, passed = 0.0, False
    for cell, plain, with_tone in _toned(clutter):
        without, added = (_judged(decision, scored(each), cell)[0] for each in (plain, with_tone))
        if not (len(without) and len(added)):
            return Skill(summary)
        area, passed = _ranking(added, without)
        if passed:
            return Skill(summary)
    summary += f", but a strong tone that was added went unseen (area under the ROC {area:.2f})"
    return Skill(summary, f"{NO_SKILL}; {SCORE_REMEDY}")


def _judged(
    decision: Decision[WindowGrid], sequences: Sequence[Examples], cells: int | slice = slice(None)
) -> Array:
    """(score, detected, truth) by (window,), of the windows that have a score."""
    parts: list[Array] = [np.empty((3, 0), np.float32)]
    for sequence in sequences:
        if sequence.grid is not None:
            decision.reset()
            with np.errstate(invalid="ignore"):
                columns = decision.decide(sequence.values, sequence.grid)
            each = np.array([columns["score"], columns["detected"], sequence.truth], np.float32)[..., cells]
            parts.append(each[:, np.isfinite(each[0]) & sequence.grid.valid[:, cells]])
    return np.hstack(parts)


def _ranking(targets: Array, clutter: Array) -> tuple[float, bool]:
    """The chance that a target outscores clutter (Mann and Whitney's U), and whether it beats a guess."""
    ordered = np.sort(clutter)
    beaten = np.searchsorted(ordered, targets, "left") + np.searchsorted(ordered, targets, "right")
    area = float(beaten.mean() / (2 * len(clutter)))
    return area, beats_chance(area, 0.5, np.sqrt((1 / len(targets) + 1 / len(clutter)) / 12))


def _toned(capture: Capture) -> Iterator[tuple[int, Capture, Capture]]:
    """A cell of middling power, and the cells round it without and with each tone in it."""
    iq = np.concatenate([block.iq for block in capture.blocks()]).astype(np.float32)
    power = np.nan_to_num(iq.var(0).sum(-1))
    chosen = int(np.argsort(power)[len(power) // 2])
    first = max(0, min(chosen - TONE_CELLS // 2, len(power) - TONE_CELLS))
    samples = np.ascontiguousarray(iq[:, first : first + TONE_CELLS]).view(np.complex64)[..., 0]
    plain = Capture.from_array(samples, capture.radar)
    for level_db, cycles in TONES:
        toned = samples.copy()
        amplitude = np.sqrt(power[chosen] * 10 ** (level_db / 10))
        toned[:, chosen - first] += amplitude * np.exp(2j * np.pi * cycles * np.arange(len(toned)))
        yield chosen - first, plain, Capture.from_array(toned, capture.radar)
