"""The two calls that most programs need: `train` and `infer`."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from os import PathLike
from typing import TYPE_CHECKING, Any

from edgerad.core.errors import EdgeradError
from edgerad.core.model.loading import Model, load_model
from edgerad.core.pipeline.inference import Inference, listed
from edgerad.core.pipeline.rules import Rules, Tables, rule_tables
from edgerad.core.support.workers import Workers

if TYPE_CHECKING:
    from edgerad.core.offline.task import Data


def train(
    recipe: str | PathLike[str] | Mapping[str, Any],
    data: "Data",
    output: str | PathLike[str] | None = None,
    *,
    classifier: str | None = None,
    settings: Mapping[str, Any] | None = None,
    read_options: Any = None,
    workers: Workers | None = None,
) -> Model:
    """Train a recipe (a name, a file or a dict) on paths, or labelled inputs in memory. `output` saves it.

    >>> train("dml-eocsvm", ["pier.sigmf-meta"], "pier.onnx", settings={"decision.pfa": 0.001})
    """
    from edgerad.core.offline.recipe import load_recipe
    from edgerad.core.offline.training import train_and_save

    chosen = load_recipe(recipe, classifier, settings)
    return train_and_save(chosen, recipe, listed(data), output, read_options, workers)


def infer(
    model: Model | str | PathLike[str],
    *inputs: Any,
    everything: bool = False,
    tracker: Mapping[str, Any] | None = None,
    rules: str | PathLike[str] | Tables | None = None,
    read_options: Any = None,
    workers: Workers | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield the records of `edgerad infer`, for paths or inputs in memory.

    `everything` is `--all`. With `tracker`, the tracker's options, it yields track events instead.
    `rules` is a TOML file of rules, or a dict for each.

    >>> [record["range_m"] for record in infer("sea", "pier.sigmf-meta")]
    """
    loaded = model if isinstance(model, Model) else load_model(model)
    with closing(Rules(rule_tables(rules))) as opened:
        inference = Inference(loaded, read_options, workers or Workers(), everything, tracker, rules=opened)
        for result in inference.records(inputs):
            if isinstance(result, EdgeradError):
                raise result
            yield from result
