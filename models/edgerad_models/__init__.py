"""The bundled recipes, and the models made from them. Only `ships` has seen measured data."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from edgerad import hookimpl

if TYPE_CHECKING:
    import typer

FOLDER = Path(__file__).parent


@hookimpl
def register_recipes() -> Iterable[Path]:
    return sorted((FOLDER / "recipes").glob("*.toml"))


@hookimpl
def register_models() -> Iterable[Path]:
    return sorted(FOLDER.glob("*.onnx"))


@hookimpl
def register_commands(app: "typer.Typer") -> None:
    from edgerad_models.reproduce import app as papers

    app.add_typer(papers, name="reproduce")
