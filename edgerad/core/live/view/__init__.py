"""The live view: one read-only page, served from the board."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from edgerad.core.errors import needs_extra
from edgerad.core.model.loading import Model
from edgerad.core.support.addresses import parse_address

if TYPE_CHECKING:
    from edgerad.core.live.view.server import ViewServer

VIEW_PORT = 8991


def open_view(
    address: str | bool, status: Callable[[], dict[str, Any]], model: Callable[[], Model]
) -> "ViewServer":
    """Serve the page at `address`; True stands for loopback and the usual port."""
    with needs_extra("view", "the live view"):
        from edgerad.core.live.view.server import ViewServer

    where = parse_address("" if address is True else str(address), {"http": VIEW_PORT})
    return ViewServer(where, status, model)
