"""The tasks, sources, readers and sinks that come with the runtime, offered as any plugin offers them."""

from collections.abc import Iterable

from edgerad.hookspecs import hookimpl
from edgerad.roles.reader import Reader
from edgerad.roles.sink import Sink
from edgerad.roles.source import Source
from edgerad.roles.task import Task


@hookimpl
def register_tasks() -> Iterable[type[Task]]:
    from edgerad.tasks.sar.task import SarTask
    from edgerad.tasks.scene.task import SceneTask
    from edgerad.tasks.sea.task import SeaTask

    return [SceneTask, SeaTask, SarTask]  # `inspect` asks them in this order


@hookimpl
def register_sources() -> Iterable[type[Source]]:
    from edgerad.sources.raw.stdin import StandardInput
    from edgerad.sources.vita.source import VitaSource
    from edgerad.sources.watched import FolderSource

    return [VitaSource, StandardInput, FolderSource]


@hookimpl
def register_readers() -> Iterable[Reader]:
    from edgerad.sources.captures.matrices import MATRIX
    from edgerad.sources.captures.raw import RAW
    from edgerad.sources.captures.sigmf import SIGMF, SIGMF_ARCHIVE, SIGMF_COLLECTION
    from edgerad.sources.captures.text import TEXT
    from edgerad.sources.chips.images import IMAGE
    from edgerad.sources.chips.matrices import IMAGE_MATRIX
    from edgerad.sources.scenes import arrays, pictures, sicd, tiff

    scenes = [tiff.TIFF, pictures.PICTURE, arrays.ARRAY, sicd.SICD]
    return [IMAGE, MATRIX, IMAGE_MATRIX, SIGMF, SIGMF_ARCHIVE, SIGMF_COLLECTION, TEXT, RAW, *scenes]


@hookimpl
def register_sinks() -> Iterable[type[Sink]]:
    from edgerad.sinks.asterix import AsterixSink
    from edgerad.sinks.geojson import GeoJsonSink
    from edgerad.sinks.mqtt import MqttSink
    from edgerad.sinks.nmea import NmeaSink
    from edgerad.sinks.prometheus import PrometheusSink
    from edgerad.sinks.text import CsvSink, JsonLinesSink, TableSink

    return [AsterixSink, CsvSink, GeoJsonSink, JsonLinesSink, MqttSink, NmeaSink, PrometheusSink, TableSink]
