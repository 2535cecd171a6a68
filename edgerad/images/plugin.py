"""What this folder offers, through the hooks that any plugin has."""

from collections.abc import Iterable

from edgerad.core import Reader, Sink, Source, Task, hookimpl


@hookimpl
def register_tasks() -> Iterable[type[Task]]:
    from edgerad.images.chips.task import SarTask
    from edgerad.images.scenes.task import SceneTask

    return [SceneTask, SarTask]


@hookimpl
def register_sources() -> Iterable[type[Source]]:
    from edgerad.images.watched import FolderSource

    return [FolderSource]


@hookimpl
def register_readers() -> Iterable[Reader]:
    from edgerad.images.chip_files.matrices import IMAGE_MATRIX
    from edgerad.images.image_files.readers import READERS
    from edgerad.images.scene_files import arrays, products, sicd

    return [*READERS, IMAGE_MATRIX, arrays.ARRAY, sicd.SICD, products.PRODUCT]


@hookimpl
def register_sinks() -> Iterable[type[Sink]]:
    from edgerad.images.geojson import GeoJsonSink

    return [GeoJsonSink]
