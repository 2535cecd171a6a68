"""Rules for a watch on the sea: what is land, what is always there, and what AIS names."""

from collections.abc import Iterable

from edgerad import Rule, Sink, hookimpl


@hookimpl
def register_rules() -> Iterable[type[Rule]]:
    from edgerad_rules.ais import Ais
    from edgerad_rules.footprint import Footprint
    from edgerad_rules.known import Known
    from edgerad_rules.land import Land
    from edgerad_rules.zone import Zone

    return [Ais, Footprint, Known, Land, Zone]


@hookimpl
def register_sinks() -> Iterable[type[Sink]]:
    from edgerad_rules.notify import NotifySink

    return [NotifySink]
