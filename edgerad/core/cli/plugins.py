"""`edgerad plugins`."""

import inspect
import json
import tomllib
from dataclasses import MISSING
from pathlib import Path
from typing import Annotated, Any

import typer

from edgerad.core.cli.common import Format, print_tables
from edgerad.core.errors import UsageError
from edgerad.core.hookspecs import ROLES
from edgerad.core.registry import plugins
from edgerad.core.roles.reader import Reader
from edgerad.core.support.tables import Table


def list_plugins(
    name: Annotated[
        str | None, typer.Argument(help="Show this stage's options, or this recipe's text.")
    ] = None,
    output_format: Format = "table",
) -> None:
    """List what the installed plugins offer.

    Example: edgerad plugins dml-eocsvm
    """
    offers = [(role, key, offer) for role in ROLES for key, offer in sorted(plugins().offers(role).items())]
    if name is None:
        rows = [
            {"role": role, "name": key, "plugin": offer.plugin, "summary": _summary(offer.item)}
            for role, key, offer in offers
        ]
        broken = [{"plugin": plugin, "cause": cause} for plugin, cause in plugins().broken.items()]
        print_tables([Table("Installed", rows), *[Table("Skipped", broken)] * bool(broken)], output_format)
        return
    named = [(role, offer.item) for role, key, offer in offers if key == name]
    if not named:
        raise UsageError(f"no plugin offers {name!r}; `edgerad plugins` lists the names")
    print_tables([_details(role, name, item) for role, item in named], output_format)


def _summary(item: Any) -> str:
    if isinstance(item, Reader):
        return item.description
    if not isinstance(item, Path):
        return (inspect.getdoc(item) or "").partition("\n")[0]
    if item.suffix == ".toml":
        return tomllib.loads(item.read_text("utf-8-sig")).get("description", "")
    return f"{item.stat().st_size / 1e6:.2f} MB; `edgerad inspect {item.stem}` describes it"


def _details(role: str, name: str, item: Any) -> Table:
    if not hasattr(item, "declared_options"):
        text = item.read_text("utf-8-sig") if role == "recipe" else _summary(item)
        return Table(f"{role} {name}", [], text)
    rows = []
    for option in item.declared_options():
        default = option.default if option.default_factory is MISSING else option.default_factory()
        text = "(required)" if default is MISSING else json.dumps(default)
        rows.append({"option": option.name, "default": text, "meaning": option.metadata.get("help", "")})
    return Table(f"{role} {name}: {_summary(item)}", rows)
