"""A recipe: the TOML file that names a model's stages and their options."""

import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import pairwise
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import Any, Self

from edgerad.core.errors import InputError, UsageError, naming
from edgerad.core.model.loading import Model
from edgerad.core.registry import plugins
from edgerad.core.roles.task import Task, new_options, option_names
from edgerad.core.support.options import Configurable, option, parse_settings

ROLES = ("extractor", "classifier", "decision")
RecipeSource = str | PathLike[str] | Mapping[str, Any]  # a name, a TOML file, or the tables of one


@dataclass(kw_only=True)
class Recipe(Configurable):
    """Each stage's table holds its `name` and its options."""

    name: str
    task: str
    extractor: dict[str, Any]
    classifier: dict[str, Any]
    decision: dict[str, Any]
    description: str = option("", "One line on what the recipe is for")
    start: str = option("", "A trained model, by its path or bundled name, that the classifier goes on from")
    seed: int = option(0, "Seeds every random choice", minimum=0, maximum=2**32 - 1)
    folds: int = option(
        3, "Consecutive blocks that the data is cut into for calibration", minimum=2, maximum=20
    )
    cross_fit: bool = option(
        True,
        "Calibrate on each block in turn, then fit on all; otherwise keep the last block for calibration",
    )
    framing: Any = field(default=None, repr=False)  # the task's options for "recipe", made of the other keys

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        name = options.get("task")
        own = option_names(plugins().task(name), "recipe") if isinstance(name, str) else []
        recipe = super().from_options({key: options[key] for key in options if key not in own})
        stated = {key: options[key] for key in own if key in options}
        recipe.framing = new_options(plugins().task(recipe.task), "recipe", stated)
        return recipe

    def __post_init__(self) -> None:
        super().__post_init__()
        self.framing = self.framing or new_options(plugins().task(self.task), "recipe")
        for role in ROLES:
            stage = self.new_stage(role)
            if self.task not in stage.tasks:
                raise UsageError(f"the {role} {stage.name} is not for {self.task} data; choose another")
        classifier = self.new_stage("classifier")
        if self.start and not classifier.can_start_from_model:
            raise UsageError(f"the classifier {classifier.name} cannot start from a model; leave out --from")
        needed = classifier.needs_extractor
        if needed not in (None, self.extractor["name"]):
            raise UsageError(
                f"the classifier {self.classifier['name']} reads only the extractor {needed}; use that"
            )

    def new_stage(self, role: str) -> Any:
        options = dict(getattr(self, role))
        return plugins().create(role, str(options.pop("name", "")), options)


def load_recipe(
    recipe: RecipeSource,
    classifier: str | None = None,
    settings: Mapping[str, Any] | None = None,
    flagged: Callable[[Task], dict[str, Any]] = lambda task: {},
) -> Recipe:
    """`settings` has keys such as `window` and `decision.pfa`. A name may end in its own, as `sea:seed=1`.

    A stage that `classifier` or a key such as `extractor.name` replaces takes its options with it.
    A classifier that needs its own extractor brings that along.
    `flagged` gives the settings that a command's flags stand for, which depend on the recipe's task.
    """
    recipe, stated = with_own_settings(recipe) if isinstance(recipe, str) else (recipe, {})
    settings = {**(settings or {}), **({"classifier.name": classifier} if classifier else {}), **stated}
    tables = {"name": "recipe", **deepcopy(dict(recipe))} if isinstance(recipe, Mapping) else _read(recipe)
    with naming(tables["name"] if isinstance(recipe, Mapping) else recipe):
        for role in ROLES:
            if (name := settings.get(f"{role}.name")) and not _names(tables.get(role), name):
                tables |= {role: {"name": name}, "name": f"{tables['name']}+{name}"}
                needed = getattr(plugins().find(role, str(name)), "needs_extractor", None)
                if needed and not _names(tables.get("extractor"), needed):
                    tables["extractor"] = {"name": needed}
        task = settings.get("task", tables.get("task"))
        own = option_names(plugins().task(task), "recipe") if isinstance(task, str) else []
        for key, value in settings.items():
            if key in own:
                continue
            *parents, leaf = key.split(".")
            table: Any = tables
            for parent in parents:
                table = table.setdefault(parent, {})
                if not isinstance(table, dict):
                    raise UsageError(f"{parent} has no options, so {key} cannot be set; set {parent} itself")
            table[leaf] = value
        chosen = Recipe.from_options(tables)
        settings |= flagged(plugins().task(chosen.task)) | stated
        if framing := {key: settings[key] for key in own if key in settings}:
            chosen.framing = chosen.framing.changed(framing)
    return chosen


def with_own_settings(word: str) -> tuple[str, dict[str, Any]]:
    """`NAME:KEY=VALUE,KEY=VALUE` as the name and its settings. A file of that very name has none."""
    if isfile(word):  # noqa: PTH113
        return word, {}
    marks = (mark.start() for mark in re.finditer(r"[:,](?=[\w.]+=)", word))
    cuts = [at for at in marks if word.count("{", 0, at) <= word.count("}", 0, at)]  # not within a table
    name, *settings = (word[start + 1 : stop] for start, stop in pairwise([-1, *cuts, len(word)]))
    return name, parse_settings(settings)


def _read(recipe: str | PathLike[str]) -> dict[str, Any]:
    path, bundled = Path(recipe), plugins().offers("recipe")
    if path.suffix == ".onnx":
        raise UsageError(f"{recipe}: a trained model is no recipe; give it to compare -m, or to train --from")
    if not path.is_file():
        if str(recipe) not in bundled:
            raise UsageError(f"{recipe}: no such recipe; give a TOML file or one of: {', '.join(bundled)}")
        path = bundled[str(recipe)].item
    with naming(recipe):
        try:
            return {"name": path.stem} | tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise InputError(f"this is not TOML in UTF-8 ({error}); correct the file") from error


def recipe_of(model: Model) -> Recipe:
    """The recipe that made a model, with its decision's options as they are now."""
    header = model.header
    tables = {role: {"name": stage["name"], **stage["options"]} for role, stage in header["stages"].items()}
    tables["decision"] |= model.new_decision().options()
    settings = {key: header["training"][key] for key in ("seed", "folds", "cross_fit")}
    framing = {key: model.expects[key] for key in option_names(plugins().task(model.task), "recipe")}
    return Recipe.from_options(
        {"name": header["recipe"], "task": model.task, **tables, **settings, **framing}
    )


def classifiers_for(recipe: Recipe) -> list[str]:
    """The other installed classifiers for this recipe's task that work with their default options."""
    names = []
    for name in sorted(set(plugins().offers("classifier")) - {recipe.classifier["name"]}):
        with suppress(UsageError):
            if recipe.task in plugins().create("classifier", name, {}).tasks:
                names.append(name)
    return names


def _names(table: object, name: str) -> bool:
    return isinstance(table, dict) and table.get("name") == name
