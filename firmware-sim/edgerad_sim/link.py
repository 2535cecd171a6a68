"""The link's settings and faults, which are also flags of every command that sends."""

from dataclasses import dataclass

from edgerad import Configurable, UsageError, option, with_flags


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


with_link = with_flags("link", Link)
