"""Recognises vehicles in SAR chips."""

from collections.abc import Iterable
from typing import Any

from edgerad import Classifier, Decision, Extractor, Finder, Reader, hookimpl


@hookimpl
def register_readers() -> Iterable[Reader]:
    from edgerad_sar.readers.phoenix import PHOENIX
    from edgerad_sar.readers.sample import SAMPLE

    return [PHOENIX, SAMPLE]


@hookimpl
def register_extractors() -> Iterable[type[Extractor[Any]]]:
    from edgerad_sar.extractor import VehicleImage

    return [VehicleImage]


@hookimpl
def register_classifiers() -> Iterable[type[Classifier]]:
    from edgerad_sar.ensemble.classifier import VehicleEnsemble
    from edgerad_sar.paper.classifier import SvmKsrcFusion

    return [SvmKsrcFusion, VehicleEnsemble]


@hookimpl
def register_decisions() -> Iterable[type[Decision[Any]]]:
    from edgerad_sar.decision import OpenSet

    return [OpenSet]


@hookimpl
def register_finders() -> Iterable[type[Finder]]:
    from edgerad_sar.finder import VehicleFinder

    return [VehicleFinder]
