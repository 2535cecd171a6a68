"""The bundled recipes, and the models trained from them on simulated data."""

from collections.abc import Iterable
from pathlib import Path

from edgerad import hookimpl

FOLDER = Path(__file__).parent


@hookimpl
def register_recipes() -> Iterable[Path]:
    return sorted((FOLDER / "recipes").glob("*.toml"))


@hookimpl
def register_models() -> Iterable[Path]:
    return sorted(FOLDER.glob("*.onnx"))
