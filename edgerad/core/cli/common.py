"""The arguments and the error reporting that commands share."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, TypeVar

import typer

from edgerad.core.data.records import Records
from edgerad.core.errors import EdgeradError, UsageError, log
from edgerad.core.registry import plugins
from edgerad.core.support.options import parse_settings
from edgerad.core.support.tables import Table

T = TypeVar("T")

ModelName = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model file, or a bundled one such as sea or ships.")
]
Format = Annotated[
    Literal["table", "jsonl", "csv"], typer.Option("--format", help="How records are printed.")
]
Everything = Annotated[
    bool, typer.Option("--all", help="Print all that was scored, and not only what was detected.")
]
RulesFile = Annotated[
    str | None,
    typer.Option(
        "--rules", metavar="FILE.toml", help="Rules that drop records, add to them or raise alarms."
    ),
]
Pfa = Annotated[float | None, typer.Option(help="The false-alarm rate to ask for, such as 0.001.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change an option; `edgerad plugins NAME` lists them."),
]
Jobs = Annotated[
    int, typer.Option("--jobs", "-j", min=1, metavar="N", help="Spread the work over N processes.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Send the work to this Dask scheduler's cluster.")
]


def print_tables(tables: Iterable[Table], output_format: str) -> None:
    """Print tables as `--format` asks: table, jsonl or csv."""
    if output_format == "table":
        for place, table in enumerate(tables):
            print("\n" * bool(place) + table.text(), end="", flush=True)
        return
    sink = plugins().create("sink", output_format, {})
    for table in tables:
        sink.write(Records.from_dicts("figure", table.flat_rows()))


def decision_options(pfa: float | None, settings: list[str] | None) -> dict[str, Any]:
    """What --pfa and --set change in a trained model, where only the decision can change."""
    changes = {key.removeprefix("decision."): value for key, value in parse_settings(settings or []).items()}
    return changes if pfa is None else changes | {"pfa": pfa}


def add_settings(tables: dict[str, Any], settings: Mapping[str, Any], plain: Collection[str] = ()) -> None:
    """Put each of --set's keys in the table that it names. Any other is the decision's, unless `plain`."""
    for key, value in settings.items():
        table, name = key.split(".", 1) if "." in key else ("decision", key)
        if key in plain:
            tables[key] = value
        elif isinstance(tables.get(table), dict):
            tables[table][name] = value
        else:
            known = " or ".join(name for name in tables if isinstance(tables[name], dict))
            raise UsageError(f"--set {key}: there is no such table; use {known}")


class Failures:
    """Reports bad inputs as they come, and ends the command with status 1 if there were any."""

    def __init__(self) -> None:
        self.count = 0

    def report(self, errors: Iterable[EdgeradError]) -> None:
        for error in errors:
            log.error("%s", error)
            self.count += 1

    def sifted(self, results: Iterable[T | EdgeradError]) -> Iterator[T]:
        for result in results:
            if isinstance(result, EdgeradError):
                self.report([result])
            else:
                yield result

    def exit(self) -> None:
        raise typer.Exit(1 if self.count else 0)
