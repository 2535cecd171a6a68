"""Finds a scikit-learn classifier by name. It is looked up, never imported, so it runs nothing else."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from sklearn.utils import all_estimators

from edgerad import UsageError


def build_estimator(name: str, parameters: Mapping[str, Any]) -> Any:
    """`name` is a class, such as `SVC` or `sklearn.svm.SVC`."""
    known = dict(all_estimators("classifier"))
    bare = name.rpartition(".")[2] if name.startswith("sklearn.") else name
    if bare not in known:
        nearest = get_close_matches(bare, known, cutoff=0)
        raise UsageError(f"{name!r} is not a scikit-learn classifier; give one such as {', '.join(nearest)}")
    try:
        return known[bare](**{key: _nested(value) for key, value in parameters.items()})
    except TypeError as error:
        raise UsageError(f"{error}; correct the option parameters") from error


def _nested(value: Any) -> Any:
    """An ensemble's members are given as the recipe gives the ensemble itself."""
    if isinstance(value, list):
        return [_nested(item) for item in value]
    if isinstance(value, dict) and "estimator" in value:
        return build_estimator(str(value["estimator"]), value.get("parameters", {}))
    return value
