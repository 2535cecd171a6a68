"""A trained model, loaded and checked."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.errors import EdgeradError, InputError, ModelError, UsageError, log, naming
from edgerad.core.model import modelfile
from edgerad.core.model.scorer import OnnxScorer, score_features
from edgerad.core.model.self_check import SelfCheck, alike, self_check_features
from edgerad.core.registry import plugins
from edgerad.core.roles.classifier import Diagnostics
from edgerad.core.roles.decision import Decision
from edgerad.core.roles.extractor import Extractor
from edgerad.core.roles.task import option_names
from edgerad.core.support.text import withheld


class Model:
    """The content of a model file, with any options of its decision (such as `pfa`) changed.

    It holds no stream's memory: that is in a `Pipeline`.
    """

    feature_count: int

    def __init__(self, content: bytes, decision_options: Mapping[str, Any] | None = None) -> None:
        self.content, self.digest = content, modelfile.verified_digest(content)
        self.graph = OnnxScorer(content)
        self.decision_options: dict[str, Any] = {}
        try:
            self.header: dict[str, Any] = json.loads(self.graph.metadata[modelfile.HEADER_KEY])
            self.task: str = self.header["task"]
            self._task = plugins().task(self.task)
            self.id = f"{self.header['recipe']}@{self.digest[:8]}"
            self.classes: Sequence[str] = self.header["classes"]
            self.expects: dict[str, Any] = self.header["input"]
            self._scorer: Callable[[Array], Array] = self.graph
            self.successor = self._migrate()
            if not self.successor:
                if self.header["stages"]["classifier"]["own_scorer"]:
                    self._scorer = self._new_stage("classifier").load(self.graph)
                self._replay(SelfCheck.from_text(self.graph.metadata[modelfile.REFERENCE_KEY]))
            self.new_decision()
        except UsageError as error:
            raise ModelError(str(error)) from error
        except (LookupError, TypeError, ValueError) as error:
            raise ModelError(
                f"its description does not fit its plugins ({error!r}); train it again"
            ) from error
        self.set_options(decision_options or {})

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers are sent the file's bytes, and load them once."""
        return _shared_model, (self.content, json.dumps(self.decision_options))

    def set_options(self, decision_options: Mapping[str, Any]) -> None:
        """Change the decision's options from those that it was trained with, and check them."""
        inputs = {f"tracker.{name}": name for name in option_names(self._task, "input")}
        self.decision_options = {inputs.get(key, key): value for key, value in decision_options.items()}
        self.new_decision()
        self.expects = self.header["input"] | self.input_options()
        self._task.new_framer(self.expects)

    def with_input_options(self, tracker: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """Options that act on the input may be given among a tracker's: a model with those, and the rest."""
        own = {key: tracker[key] for key in option_names(self._task, "input") if key in tracker}
        model = object.__new__(type(self))  # shares the graph; `copy` would go through `__reduce__`
        vars(model).update(vars(self))
        model.set_options(self.decision_options | own)
        return model, {key: value for key, value in tracker.items() if key not in own}

    def input_options(self) -> dict[str, Any]:
        """Those of `decision_options` that act on the input."""
        inputs = option_names(self._task, "input")
        return {key: value for key, value in self.decision_options.items() if key in inputs}

    def new_extractor(self) -> Extractor[Any]:
        return self._new_stage("extractor")

    def new_decision(self) -> Decision[Any]:
        inputs = option_names(self._task, "input")
        own = {key: value for key, value in self.decision_options.items() if key not in inputs}
        decision = self._new_stage("decision", **own)
        decision.classes, decision.calibration = self.classes, self.header["calibration"]
        return decision

    def score(self, features: Array) -> Array:
        """(..., feature) -> (..., score), unless the task's features are not rows."""
        return score_features(self._scorer, features) if self._task.scores_rows else self._scorer(features)

    def check_task(self, item: object) -> None:
        """Refuse a frame or an opened input that belongs to another task."""
        if not isinstance(item, self._task.types):
            other = plugins().task_of(item)
            raise InputError(
                f"the model {self.id} takes {self._task.takes}, not {other.takes}; use a {other.name} model"
            )

    def diagnostics(self) -> Diagnostics:
        """Its classifier's, or none where that plugin is not installed, as it need not be."""
        try:
            return self._new_stage("classifier").diagnostics()
        except EdgeradError:
            return Diagnostics()

    def _new_stage(self, role: str, **changes: Any) -> Any:
        saved = self.header["stages"][role]
        stage = plugins().find(role, saved["name"])
        if not (stage.oldest_version or stage.version) <= saved["version"] <= stage.version:
            raise ModelError(
                f"it needs version {saved['version']} of the {role} {saved['name']}, but {stage.version} is "
                "installed; install the matching plugin or train it again"
            )
        return plugins().create(role, saved["name"], saved["options"] | changes)

    def _migrate(self) -> str | None:
        """If the extractor has outgrown this graph, take that of its successor, and give its name."""
        saved = self.header["stages"]["extractor"]
        stage: Any = plugins().find("extractor", saved["name"])
        if not stage.successor or saved["version"] >= (stage.oldest_version or stage.version):
            return None
        new = Model(modelfile.read_bytes(plugins().offers("model")[stage.successor].item))
        self.graph, self._scorer, self.feature_count = new.graph, new._scorer, new.feature_count
        self.header = stage.migrate(self.header, new.header)
        return str(stage.successor)

    def _replay(self, saved: SelfCheck) -> None:
        extractor = self.new_extractor()
        unchanged = extractor.version == self.header["stages"]["extractor"]["version"]
        if unchanged and not alike(
            self_check_features(self._task, extractor, saved.frame, self.expects), saved.features
        ):
            raise ModelError(
                f"the extractor {extractor.name} no longer gives the features that it gave in training; "
                "install the matching plugin or train it again"
            )
        if not alike(self.score(saved.features), saved.scores):
            raise ModelError("its graph gives other scores here than it did in training; train it again")
        self.feature_count = np.shape(saved.features)[-1]


@lru_cache(maxsize=2)
def _shared_model(content: bytes, decision_options: str) -> Model:
    return Model(content, json.loads(decision_options))


def model_path(model: str | PathLike[str]) -> Path:
    """The file at this path or, failing that, the bundled model of this name."""
    path, bundled = Path(model), plugins().offers("model")
    if not path.is_file() and str(model) in bundled:
        return bundled[str(model)].item
    if not path.is_file() and str(model) in plugins().offers("recipe"):
        demo = f", or try {model}-demo on simulated data" if f"{model}-demo" in bundled else ""
        raise ModelError(
            f"{model}: this is a recipe; make a model with `edgerad train {model} DATA -o MODEL`{demo}"
        )
    if not path.exists():
        raise ModelError(
            f"{withheld(model)}: no such file; give a model's path or a bundled name ({', '.join(bundled)})"
        )
    return path


def load_model(model: str | PathLike[str], **decision_options: Any) -> Model:
    """Load a model by path or bundled name, as in `load_model("sea", pfa=0.001)`."""
    with naming(withheld(model)):
        loaded = Model(modelfile.read_bytes(model_path(model)), decision_options)
    if loaded.successor:
        log.warning(
            "%s: an earlier release trained it, so the graph of the bundled model %s runs in its place, with "
            "this file's settings; train it again to fit the graph to your data",
            model,
            loaded.successor,
        )
    return loaded
