"""The readers and sinks that come with the runtime, offered as any plugin offers them."""

from collections.abc import Iterable

from edgerad.hookspecs import hookimpl
from edgerad.roles.reader import Reader
from edgerad.roles.sink import Sink


@hookimpl
def register_readers() -> Iterable[Reader]:
    from edgerad.sources.formats import READERS

    return READERS


@hookimpl
def register_sinks() -> Iterable[type[Sink]]:
    from edgerad.sinks.asterix import AsterixSink
    from edgerad.sinks.mqtt import MqttSink
    from edgerad.sinks.nmea import NmeaSink
    from edgerad.sinks.prometheus import PrometheusSink
    from edgerad.sinks.text import CsvSink, JsonLinesSink, TableSink

    return [AsterixSink, CsvSink, JsonLinesSink, MqttSink, NmeaSink, PrometheusSink, TableSink]
