"""Rules for a watch on the sea: what is land, what is always there, and what AIS names."""

from collections.abc import Iterable

from edgerad import Rule, hookimpl


@hookimpl
def register_rules() -> Iterable[type[Rule]]:
    from edgerad_rules.ais import Ais
    from edgerad_rules.footprint import Footprint
    from edgerad_rules.known import Known
    from edgerad_rules.land import Land

    return [Ais, Footprint, Known, Land]
