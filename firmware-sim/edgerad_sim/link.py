"""The link's settings and faults, which are also flags of every command that sends."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

import typer

from edgerad import Configurable, UsageError, option


@dataclass(kw_only=True)
class Link(Configurable):
    """How packets are sent, and what goes wrong on the way."""

    speed: float = option(1.0, "Send at this multiple of real time.", minimum=1e-3, maximum=1e6)
    mtu: int = option(1500, "The largest IP packet, in bytes.", minimum=576, maximum=9000)
    drop: float = option(0.0, "The share of packets that are lost.", minimum=0, maximum=1)
    repeat: float = option(0.0, "The share of packets that arrive twice.", minimum=0, maximum=1)
    reorder: float = option(0.0, "The share of packets that are up to 5 ms late.", minimum=0, maximum=1)
    stall_every: float | None = option(None, "Seconds from one stall to the next.", minimum=0.01)
    restart_every: float | None = option(None, "Seconds from one restart to the next.", minimum=0.01)
    outage: float = option(1.0, "Seconds that a stall or a restart lasts.", minimum=0)
    seed: int = option(0, "The same seed gives the same data and the same faults.", minimum=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(every_s and every_s <= self.outage for every_s in (self.stall_every, self.restart_every)):
            raise UsageError(f"outages of {self.outage:g} s would never end; give a shorter --outage")

    def is_down(self, time_s: float) -> bool:
        return any(
            every_s and time_s >= every_s and time_s % every_s < self.outage
            for every_s in (self.stall_every, self.restart_every)
        )


def with_link(command: Callable[..., None]) -> Callable[..., None]:
    """Put the link's flags in the place of a command's parameter `link: Link`."""
    flags = [
        inspect.Parameter(
            field.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=Annotated[field.type, typer.Option(help=field.metadata["help"])],
        )
        for field in Link.declared_options()
    ]

    @wraps(command)
    def linked(**arguments: Any) -> None:
        link = Link(**{flag.name: arguments.pop(flag.name) for flag in flags})
        command(**arguments, link=link)

    own = [
        parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "link"
    ]
    linked.__signature__ = inspect.Signature(own + flags)  # type: ignore[attr-defined]
    linked.__annotations__ = {parameter.name: parameter.annotation for parameter in own + flags}
    return linked
