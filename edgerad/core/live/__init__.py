"""The live loop, and the bases of a task's live parts."""

from edgerad.core.live.hot_swap import HotSwap
from edgerad.core.live.quota import Quota
from edgerad.core.live.recorder import Writer, claim_file
from edgerad.core.live.runtime import Runtime
from edgerad.core.live.service import Warnings, stop_signals
from edgerad.core.live.settings import RunSettings, usual_state_folder
from edgerad.core.live.view.feed import Item, Log, Panel
