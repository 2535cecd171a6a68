"""Detectors of small targets in sea clutter."""

from collections.abc import Iterable
from typing import Any

from edgerad import Classifier, Decision, Extractor, Reader, Tracker, hookimpl


@hookimpl
def register_readers() -> Iterable[Reader]:
    from edgerad_sea.readers.ipix import IPIX
    from edgerad_sea.readers.matrices import MATRICES

    return [IPIX, MATRICES]


@hookimpl
def register_extractors() -> Iterable[type[Extractor[Any]]]:
    from edgerad_sea.classical import CellAveraging, NormalisedMatchedFilter
    from edgerad_sea.paper.extractor import SixFeatures
    from edgerad_sea.trackbefore.extractor import WhitenedSpectrum

    return [CellAveraging, NormalisedMatchedFilter, SixFeatures, WhitenedSpectrum]


@hookimpl
def register_classifiers() -> Iterable[type[Classifier]]:
    from edgerad_sea.classical import Anmf, CaCfar
    from edgerad_sea.paper.classifiers import (
        DmlEocsvm,
        Ensemble,
        MahalanobisMetric,
        OneClass,
        PrincipalComponents,
    )
    from edgerad_sea.trackbefore.classifier import DopplerLines

    return [DmlEocsvm, DopplerLines, Ensemble, MahalanobisMetric, OneClass, PrincipalComponents, CaCfar, Anmf]


@hookimpl
def register_decisions() -> Iterable[type[Decision[Any]]]:
    from edgerad_sea.threshold import Threshold
    from edgerad_sea.trackbefore.decision import TrackBeforeDetect

    return [Threshold, TrackBeforeDetect]


@hookimpl
def register_trackers() -> Iterable[type[Tracker]]:
    from edgerad_sea.tracking.tracker import RangeTracker

    return [RangeTracker]
