"""Ranks candidates that were tested on the same data, and says whether the winner's lead is real."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from edgerad.core.offline.measures import paired_lead
from edgerad.core.support.tables import Estimate, Table

Tallies = Mapping[Hashable, tuple[float, float]]  # successes and trials, for each part of the data


class Place(NamedTuple):
    name: str
    rate: float
    lead: Estimate  # over the next place


def ranked(candidates: Mapping[str, Tallies]) -> list[Place]:
    """The best first, over the parts that every candidate was tried on."""
    first, *others = candidates.values()
    parts = [part for part in first if all(found.get(part, (0, 0))[1] for found in (first, *others))]
    if not parts:
        return []
    counts = {name: np.array([found[part] for part in parts], float) for name, found in candidates.items()}
    rates = {name: float(np.divide(*blocks.sum(0))) for name, blocks in counts.items()}
    order = sorted(rates, key=lambda name: -rates[name])
    return [
        Place(name, rates[name], Estimate() if behind is None else paired_lead(counts[name], counts[behind]))
        for name, behind in zip_longest(order, order[1:])
    ]


def verdict_table(places: Sequence[Place], ranked_by: str) -> Table:
    if not places:
        return Table(
            "Verdict: none, as the test data holds nothing to rank by", [], "Label it, and try again."
        )
    best, *others = places
    if not others:
        title = f"{best.name} is the only candidate"
    elif (best.lead.low or 0) > 0:
        title = f"{best.name} is best"
    else:
        title = f"this data cannot tell {best.name} from {others[0].name}"
    rows = [
        {"model": name, "rank": rank, "rate": rate, "lead": lead}
        for rank, (name, rate, lead) in enumerate(places, 1)
    ]
    note = (
        "In brackets: the 95% interval of each lead, paired on the same data. One that holds 0 is no proof."
    )
    return Table(f"Verdict: {title}", rows, note, {"rate": ranked_by, "lead": "lead over the next"})
