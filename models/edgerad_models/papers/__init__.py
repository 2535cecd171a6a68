"""The two papers' experiments, each giving its tables under the paper's numbers."""

from collections.abc import Iterator, Sequence

from edgerad import EdgeradError, Table, UsageError
from edgerad.offline import Comparison, Recipe, load_recipe

Results = Iterator[Table | EdgeradError | Comparison]  # a report draws the figures of the comparison


def own_recipes(names: Sequence[str], task: str, **settings: int) -> dict[str, Recipe]:
    """The user's recipes, to be set beside the paper's."""
    for name in names:
        if load_recipe(name).task != task:
            raise UsageError(f"{name}: this recipe is not for the {task} paper's data; choose another")
    return {name: load_recipe(name, settings=settings) for name in names}
