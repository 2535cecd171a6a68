"""Ranks candidates that were tested on the same data, and says whether the winner's lead is real."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.offline.evaluation import Tallies
from edgerad.core.support.tables import Estimate, Table


class Place(NamedTuple):
    name: str
    rate: float  # the mean over the seeds
    lead: Estimate  # over the next place
    spread: float | None  # the standard deviation over the seeds, where there are several


def ranked(candidates: Mapping[str, Sequence[Tallies]]) -> list[Place]:
    """From each candidate's tallies with each seed: the best first, over the parts that all were tried on."""
    runs = [tallies for by_seed in candidates.values() for tallies in by_seed]
    parts = [part for part in runs[0] if all(tallies.get(part, (0, 0))[1] for tallies in runs)]
    if not parts:
        return []
    counts, rates = {}, {}
    for name, by_seed in candidates.items():
        found = np.array([[tallies[part] for part in parts] for tallies in by_seed], float)
        counts[name], rates[name] = found.mean(0), np.divide(*found.sum(1).T)
    order = sorted(rates, key=lambda name: -rates[name].mean())
    return [
        Place(
            name,
            float(rates[name].mean()),
            paired_lead(counts[name], counts[behind], (rates[name], rates[behind])) if behind else Estimate(),
            float(rates[name].std(ddof=1)) if len(rates[name]) > 1 else None,
        )
        for name, behind in zip_longest(order, order[1:])
    ]


def paired_lead(ahead: Array, behind: Array, by_seed: Sequence[Sequence[float]] = ()) -> Estimate:
    """How far one rate is above another, from (block, 2) successes and trials on the same blocks.

    What makes a block hard for both cancels. The interval is Student's, as blocks may be few. `by_seed` has
    each side's rate with every seed: the variance of their mean is added, with Welch's degrees of freedom.
    """
    from scipy.special import stdtrit

    rates = [blocks[:, 0].sum() / blocks[:, 1].sum() for blocks in (ahead, behind)]
    lead, count = float(rates[0] - rates[1]), len(ahead)
    if count < 2:
        return Estimate(lead, -1.0, 1.0)
    errors = [
        (b[:, 0] - rate * b[:, 1]) / b[:, 1].sum() for b, rate in zip((ahead, behind), rates, strict=True)
    ]
    samples = [count * (errors[0] - errors[1]), *(np.array(side) for side in by_seed if len(side) > 1)]
    variances, freedoms = np.transpose([(x.var(ddof=1) / len(x), len(x) - 1) for x in samples])
    total = variances.sum()
    half = float(stdtrit(1 / np.sum((variances / total) ** 2 / freedoms), 0.975) * total**0.5) if total else 0
    return Estimate(lead, max(lead - half, -1.0), min(lead + half, 1.0))


def verdict_table(places: Sequence[Place], ranked_by: str, notes: Sequence[str]) -> Table:
    if not places:
        return Table(
            "Verdict: none, as the test data holds nothing to rank by",
            [],
            "\n".join(filter(None, ("Give data that is labelled with what the candidates know.", *notes))),
        )
    best, *others = places
    if not others:
        title = f"{best.name} is the only candidate"
    elif (best.lead.low or 0) > 1e-9:  # more than rounding
        title = f"{best.name} is best"
    else:
        title = f"this data cannot tell {best.name} from {others[0].name}"
    rows = [
        {"model": name, "rank": rank, "rate": rate, "lead": lead}
        | ({} if spread is None else {"spread": spread})
        for rank, (name, rate, lead, spread) in enumerate(places, 1)
    ]
    note = (
        "In brackets: the 95% interval of each lead, paired on the same data. One that holds 0 is no proof."
    )
    headings = {"rate": ranked_by, "lead": "lead over the next", "spread": "deviation over the seeds"}
    return Table(f"Verdict: {title}", rows, "\n".join(filter(None, (note, *notes))), headings, decimals=4)
