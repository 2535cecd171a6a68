"""`edgerad reproduce`."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from edgerad import EdgeradError, ReadOptions, Table, Workers, naming, with_flags

app = typer.Typer(
    help="Print a paper's tables, measured on your copy of its data.",
    epilog="Example: edgerad reproduce sar mstar",
    no_args_is_help=True,
)


@dataclass
class _Shown:
    """Passes tables on as they come, and keeps what a report and the exit status need."""

    tables: list[Table] = field(default_factory=list)
    pictured: dict[str, Any] = field(default_factory=dict)
    status: int = 0

    def tables_of(self, results: Iterable[Any]) -> Iterator[Table]:
        for result in results:
            if isinstance(result, EdgeradError):
                logging.getLogger("edgerad").error("%s", result)
                self.status = 1
            elif isinstance(result, Table):
                self.tables.append(result)
                yield result
            else:  # the paper's own method leads, whatever its rank
                found, own = result.evaluations().items(), next(iter(result.results), "")
                self.pictured = dict(sorted(found, key=lambda named: not named[0].startswith(own)))


def _add_command(paper: str, holds: str) -> None:
    @with_flags("read_options", ReadOptions, paper)
    def reproduce(
        folder: Annotated[Path, typer.Argument(metavar="FOLDER")],
        recipes: Annotated[
            list[str] | None,
            typer.Option("--recipe", "-r", metavar="RECIPE", help="Also train this recipe. Repeatable."),
        ] = None,
        report: Annotated[
            Path | None, typer.Option(metavar="FILE.html", help="Also write a report with figures.")
        ] = None,
        output_format: Annotated[
            Literal["table", "jsonl", "csv"], typer.Option("--format", help="How the tables are printed.")
        ] = "table",
        jobs: Annotated[
            int, typer.Option("--jobs", "-j", min=1, metavar="N", help="Spread the work over N processes.")
        ] = 1,
        *,
        read_options: ReadOptions,
    ) -> None:
        from edgerad.offline import print_tables, report_writer
        from edgerad_models.papers import sar, sea

        with naming(folder):
            folder.stat()
        write_report, shown = report_writer(report, recipes or []), _Shown()
        results = (sea if paper == "sea" else sar).tables(folder, recipes or [], read_options, Workers(jobs))
        print_tables(shown.tables_of(results), output_format)
        if write_report:
            flags = [f"{ReadOptions.flag(k)} {v}" for k, v in asdict(read_options).items() if v is not None]
            about = [f"Measured on {folder}.", f"Made with {' '.join(flags) or 'the default options'}"]
            write_report(f"The {paper} paper's tables", about, shown.tables, shown.pictured)
        raise typer.Exit(shown.status)

    example = f"Example: edgerad reproduce {paper} data/ --report paper.html"
    app.command(paper, help=f"{holds}\n\n{example}")(reproduce)


_add_command("sea", "The sea-clutter paper, on IPIX records: whole, or in pairs named train and test.")
_add_command("sar", "The SAR paper, on MSTAR chips: Phoenix files, copies in folders, or CSV lists.")
