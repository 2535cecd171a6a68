"""The live loop, and the bases of a task's live parts."""

from edgerad.core.live.capacity import USABLE_LOAD, WARM_UP_S, cpu_s_for_each, trial
from edgerad.core.live.hot_swap import HotSwap
from edgerad.core.live.quota import Quota
from edgerad.core.live.recorder import Writer, claim_file
from edgerad.core.live.runtime import Runtime
from edgerad.core.live.service import stop_signals
from edgerad.core.live.settings import RunSettings
from edgerad.core.live.view.feed import Item, Log, Panel
from edgerad.core.live.warning import Warnings

__all__ = [
    "USABLE_LOAD",
    "WARM_UP_S",
    "HotSwap",
    "Item",
    "Log",
    "Panel",
    "Quota",
    "RunSettings",
    "Runtime",
    "Warnings",
    "Writer",
    "claim_file",
    "cpu_s_for_each",
    "stop_signals",
    "trial",
]
