"""A recipe: the TOML file that names a model's stages and their options."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from edgerad.data.windows import MAX_WINDOW, MIN_WINDOW
from edgerad.errors import InputError, UsageError, naming
from edgerad.model.loading import Model
from edgerad.registry import plugins
from edgerad.support.options import Configurable, option

ROLES = ("extractor", "classifier", "decision")


@dataclass(kw_only=True)
class Recipe(Configurable):
    """Each stage's table holds its `name` and its options."""

    name: str
    task: str
    extractor: dict[str, Any]
    classifier: dict[str, Any]
    decision: dict[str, Any]
    description: str = option("", "One line on what the recipe is for")
    window: int = option(128, "Pulses in a window", minimum=MIN_WINDOW, maximum=MAX_WINDOW)
    hop: int = option(128, "Pulses from one window to the next", minimum=1, maximum=MAX_WINDOW)
    seed: int = option(0, "Seeds every random choice", minimum=0, maximum=2**32 - 1)
    folds: int = option(
        3, "Consecutive blocks that the data is cut into for calibration", minimum=2, maximum=20
    )
    cross_fit: bool = option(
        True,
        "Calibrate on each block in turn, then fit on all; otherwise keep the last block for calibration",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.job = plugins().task(self.task)  # the task itself, where `task` is its name
        for role in ROLES:
            stage = self.new_stage(role)
            if self.task not in stage.tasks:
                raise UsageError(f"the {role} {stage.name} is not for {self.task} data; choose another")
        needed = self.new_stage("classifier").needs_extractor
        if needed not in (None, self.extractor["name"]):
            raise UsageError(
                f"the classifier {self.classifier['name']} reads only the extractor {needed}; use that"
            )

    def new_stage(self, role: str) -> Any:
        options = dict(getattr(self, role))
        return plugins().create(role, str(options.pop("name", "")), options)


def load_recipe(
    recipe: str | PathLike[str], classifier: str | None = None, settings: Mapping[str, Any] | None = None
) -> Recipe:
    """Read a recipe by path or name. `settings` has keys such as `window` and `decision.pfa`.

    `classifier` takes the place of the recipe's own. One that needs its own extractor brings that along.
    """
    path, bundled = Path(recipe), plugins().offers("recipe")
    if not path.is_file():
        if str(recipe) not in bundled:
            raise UsageError(f"{recipe}: no such recipe; give a TOML file or one of: {', '.join(bundled)}")
        path = bundled[str(recipe)].item
    with naming(recipe):
        try:
            tables: dict[str, Any] = {"name": path.stem} | tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise InputError(f"this is not TOML in UTF-8 ({error}); correct the file") from error
        if classifier and not _names(tables.get("classifier"), classifier):
            tables |= {"classifier": {"name": classifier}, "name": f"{tables['name']}+{classifier}"}
            needed = plugins().find("classifier", classifier).needs_extractor
            if needed and not _names(tables.get("extractor"), needed):
                tables["extractor"] = {"name": needed}
        settings = settings or {}
        hop_is_meant = "hop" in settings or ("hop" in tables and "window" not in settings)
        for key, value in settings.items():
            *parents, leaf = key.split(".")
            table: Any = tables
            for parent in parents:
                table = table.setdefault(parent, {})
                if not isinstance(table, dict):
                    raise UsageError(f"{parent} has no options, so {key} cannot be set; set {parent} itself")
            table[leaf] = value
        chosen = Recipe.from_options(tables)
    if not hop_is_meant:  # or a shorter window would leave pulses unseen
        chosen.hop = min(chosen.hop, chosen.window)
    return chosen


def recipe_of(model: Model) -> Recipe:
    """The recipe that made a model, with its decision's options as they are now."""
    header = model.header
    tables = {role: {"name": stage["name"], **stage["options"]} for role, stage in header["stages"].items()}
    tables["decision"] |= model.new_decision().options()
    settings = {key: header["training"][key] for key in ("seed", "folds", "cross_fit")}
    windows: dict[str, int] = {key: model.expects[key] for key in ("window", "hop") if key in model.expects}
    return Recipe.from_options(
        {"name": header["recipe"], "task": model.task, **tables, **settings, **windows}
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
