"""Where records go."""

from collections.abc import Mapping
from typing import Any

from edgerad.errors import UsageError
from edgerad.registry import plugins
from edgerad.stages import Sink


def new_sink(description: str | Mapping[str, Any], options: Mapping[str, Any] | None = None) -> Sink:
    """A sink, not yet open, from `NAME`, `NAME=WHERE`, or a table of `name` and options.

    `options` are those that a command line adds.
    """
    if isinstance(description, str):
        name, _, where = description.partition("=")
        declared = plugins().find("sink", name).declared_options()
        if where and not declared:
            raise UsageError(f"sink {name} has no options; write its name alone")
        given = {declared[0].name: where} if where else {}
    else:
        given = dict(description)
        name = str(given.pop("name", ""))
    return plugins().create("sink", name, given | dict(options or {}))
