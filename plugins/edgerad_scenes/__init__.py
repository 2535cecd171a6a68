"""Finds ships, or any labelled targets, in whole SAR scenes."""

from collections.abc import Iterable
from typing import Any

from edgerad import Classifier, Decision, Extractor, hookimpl


@hookimpl
def register_extractors() -> Iterable[type[Extractor[Any]]]:
    from edgerad_scenes.extractor import Brightness

    return [Brightness]


@hookimpl
def register_classifiers() -> Iterable[type[Classifier]]:
    from edgerad_scenes.cfar import SceneCfar
    from edgerad_scenes.network import BoxNetwork
    from edgerad_scenes.outside import OutsideDetector

    return [BoxNetwork, SceneCfar, OutsideDetector]


@hookimpl
def register_decisions() -> Iterable[type[Decision[Any]]]:
    from edgerad_scenes.decision import ScoredBoxes

    return [ScoredBoxes]
