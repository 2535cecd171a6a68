"""What `edgerad inspect` says of a model, and the readable form of any description."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from edgerad.core.errors import EdgeradError, ModelError
from edgerad.core.model import modelfile
from edgerad.core.model.loading import Model
from edgerad.core.model.scorer import OnnxScorer
from edgerad.core.support.tables import table_lines
from edgerad.core.support.text import printable

Description = dict[str, Any]

LONGEST_LIST = 12


def describe_model(path: Path) -> Description:
    """A model's header, and the `problem` that keeps it from running here, if there is one."""
    content = modelfile.read_bytes(path)
    digest = modelfile.verified_digest(content)
    try:
        header, problem = Model(content).header, None
    except EdgeradError as error:
        header, problem = _header_alone(content), str(error)
    name = {"kind": "model", "id": f"{header.get('recipe')}@{digest[:8]}"}
    return name | {"bytes": len(content), "sha256": digest, "problem": problem} | header


def _header_alone(content: bytes) -> Description:
    try:
        return dict(json.loads(OnnxScorer(content).metadata[modelfile.HEADER_KEY]))
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError("its description cannot be read; train it again") from error


def readable(description: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    """Lines of names and values. Long lists are cut short."""
    width = max((len(printable(key)) for key in description), default=0)
    for key, value in description.items():
        name = indent + printable(key)
        if value and isinstance(value, dict):
            yield name
            yield from readable(value, indent + "  ")
        elif value and isinstance(value, list) and all(isinstance(row, dict) for row in value):
            yield name
            yield from (f"{indent}  {line}" for line in table(value[:LONGEST_LIST]))
            if len(value) > LONGEST_LIST:
                yield f"{indent}  and {len(value) - LONGEST_LIST} more"
        else:
            yield f"{name:<{len(indent) + width}}  {_shown(value)}"


def table(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    return [line.rstrip() for line in table_lines(rows, _shown)]


def _shown(value: Any) -> str:
    if value is None or value in ([], {}):
        return "-"
    if isinstance(value, list):
        if len(value) > LONGEST_LIST and not isinstance(value[0], str):
            ends = "" if isinstance(value[0], list) else f", {_shown(value[0])} to {_shown(value[-1])}"
            return f"{len(value)} values{ends}"
        return ", ".join(f"[{_shown(item)}]" if isinstance(item, list) else _shown(item) for item in value)
    return f"{value:.7g}" if isinstance(value, float) else printable(str(value))
