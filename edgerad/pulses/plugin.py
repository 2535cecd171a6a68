"""What this folder offers, through the hooks that any plugin has."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from edgerad.core import Reader, Sink, Source, Task, hookimpl

if TYPE_CHECKING:
    import typer


@hookimpl
def register_tasks() -> Iterable[type[Task]]:
    from edgerad.pulses.task import SeaTask

    return [SeaTask]


@hookimpl
def register_sources() -> Iterable[type[Source]]:
    from edgerad.pulses.raw.stdin import StandardInput
    from edgerad.pulses.vita.source import VitaSource

    return [VitaSource, StandardInput]


@hookimpl
def register_readers() -> Iterable[Reader]:
    from edgerad.pulses.captures.matrices import MATRIX
    from edgerad.pulses.captures.raw import RAW
    from edgerad.pulses.captures.sigmf import SIGMF, SIGMF_ARCHIVE, SIGMF_COLLECTION
    from edgerad.pulses.captures.text import TEXT

    return [MATRIX, SIGMF, SIGMF_ARCHIVE, SIGMF_COLLECTION, TEXT, RAW]


@hookimpl
def register_sinks() -> Iterable[type[Sink]]:
    from edgerad.pulses.sinks.asterix import AsterixSink
    from edgerad.pulses.sinks.nmea import NmeaSink

    return [AsterixSink, NmeaSink]


@hookimpl
def register_commands(app: "typer.Typer") -> None:
    from edgerad.pulses.commands.alarms import alarms
    from edgerad.pulses.commands.convert import convert
    from edgerad.pulses.commands.label import label

    app.command()(alarms)
    app.command()(convert)
    app.command()(label)
