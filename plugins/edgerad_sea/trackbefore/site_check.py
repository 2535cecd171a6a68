"""Whether the site's map is of this site. Two piers may have the same cells, and state no bearing."""

import logging
from collections.abc import Sequence

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State
from edgerad_sea.trackbefore.site import Echo, cells_of, is_floating, is_land

log = logging.getLogger("edgerad")

# An echo is there while it has time in hand. Each window uses up its own length, and one that shows the echo
# earns that length over its kind's share. So an echo stays while that share of the windows shows it.
_SHARES = {"fixed": 0.25, "moored": 0.04}
_FIRST_S, _MOST_S = 5.0, 30.0  # in hand at the start, and at most


def is_this_site(
    echoes: Sequence[Echo],
    grid: WindowGrid,
    scores: Array,
    speeds_m_s: Array,
    strengths_db: Array,
    state: State,
) -> Array:
    """(window,): whether most of the map's echoes have lately been seen where it has them."""
    shown = {"fixed": is_land(grid), "moored": is_floating(scores, speeds_m_s, strengths_db)}
    changes_s = np.empty((grid.count, len(echoes)))
    for column, echo in enumerate(echoes):
        cells = cells_of(echo)
        judged = grid.valid[:, cells].sum(1)
        is_seen = shown[echo["kind"]][:, cells].sum(1) >= (judged / 2 if echo["kind"] == "fixed" else 1)
        changes_s[:, column] = (judged > 0) * grid.hop_s * (is_seen / _SHARES[echo["kind"]] - 1)
    in_hand_s = state.get("site_s", np.full(len(echoes), _FIRST_S))
    for row in changes_s:
        row[:] = in_hand_s = np.minimum(np.maximum(in_hand_s + row, 0), _MOST_S)
    state["site_s"], there = in_hand_s, np.count_nonzero(changes_s, axis=1)
    if not (is_site := 2 * there > len(echoes)).all() and "site_doubted" not in state:
        state["site_doubted"] = np.array(True)
        log.warning(
            "only %d of the %d echoes on the model's map of the site are seen, so the map is not used "
            "while that lasts; if this is another site, train there",
            *(there.min(), len(echoes)),
        )
    return is_site
