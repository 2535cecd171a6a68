"""Where records go."""

import re
from collections.abc import Mapping
from typing import Any

from edgerad.core.errors import UsageError
from edgerad.core.registry import plugins
from edgerad.core.roles.sink import Sink
from edgerad.core.support.options import parse_settings


def parse_sink(text: str) -> dict[str, Any]:
    """Read `NAME[=WHERE][,KEY=VALUE...]` as the table that TOML would give. WHERE is the first option."""
    first, *settings = re.split(r",(?=\w+=)", text)
    name, _, where = first.partition("=")
    if "://" in name:  # not shown, since an address may hold a secret
        raise UsageError("--sink has an address and no name; write NAME=ADDRESS, as in notify=ADDRESS")
    table = {"name": name}
    declared = plugins().find("sink", name).declared_options()
    if where and not declared:
        raise UsageError(f"sink {name} has no options; write its name alone")
    return table | ({declared[0].name: where} if where else {}) | parse_settings(settings)


def new_sink(table: Mapping[str, Any]) -> Sink:
    """A sink, not yet open, from its `name` and its options."""
    options = dict(table)
    return plugins().create("sink", str(options.pop("name", "")), options)
