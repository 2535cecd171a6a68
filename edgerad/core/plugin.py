"""The sinks that suit any task, offered as a plugin offers them."""

from collections.abc import Iterable

from edgerad.core.hookspecs import hookimpl
from edgerad.core.roles.sink import Sink


@hookimpl
def register_sinks() -> Iterable[type[Sink]]:
    from edgerad.core.sinks.mqtt import MqttSink
    from edgerad.core.sinks.prometheus import PrometheusSink
    from edgerad.core.sinks.text import CsvSink, JsonLinesSink, TableSink

    return [CsvSink, JsonLinesSink, MqttSink, PrometheusSink, TableSink]
