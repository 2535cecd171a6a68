"""The assignment of plots to tracks that has the least total cost."""

import math
from collections.abc import Sequence


def assign(costs: Sequence[dict[int, float]], miss_cost: float) -> dict[int, int]:
    """Return the track of each plot that gets one. `costs[track][plot]` holds the pairs that are allowed.

    Tracks are added one at a time, each by the cheapest chain of moves that ends on a free plot (successive
    shortest paths). Only tracks that compete are visited, so the time is linear where none do.
    """
    choices = [{**own, ~track: miss_cost} for track, own in enumerate(costs)]  # ~track stands for no plot
    owners: dict[int, int] = {}
    for track, own in enumerate(choices):
        totals, moved_from, queue = dict(own), {}, list(own)
        for plot in queue:
            if plot in owners:
                others = choices[owners[plot]]
                for other, cost in others.items():
                    total = totals[plot] - others[plot] + cost
                    if total < totals.get(other, math.inf) - 1e-9:
                        totals[other], moved_from[other] = total, plot
                        queue.append(other)
        plot = min([plot for plot in totals if plot not in owners], key=totals.__getitem__)
        while plot in moved_from:
            owners[plot] = owners[moved_from[plot]]
            plot = moved_from[plot]
        owners[plot] = track
    return {plot: track for plot, track in owners.items() if plot >= 0}
