"""The latest status, served as Prometheus metrics."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from edgerad.core.data.records import Records
from edgerad.core.roles.sink import Sink
from edgerad.core.sinks.status import all_counters, all_gauges, labelled_kinds
from edgerad.core.support.addresses import listening_on, parse_address
from edgerad.core.support.options import option

IDLE_CLIENT_S = 5  # a client that sends nothing for this long is dropped


@dataclass(kw_only=True)
class PrometheusSink(Sink):
    """Serves /metrics for Prometheus to scrape."""

    name = "prometheus"
    __hash__ = object.__hash__  # prometheus_client keeps its collectors in a dict

    address: str = option("", "Where to listen, as HOST:PORT; default 127.0.0.1:9464")

    url: str = field(default="", init=False)
    _server: Any = field(default=None, init=False, repr=False)
    _status: dict[str, Any] = field(default_factory=dict, init=False)
    _labels: Counter[str] = field(default_factory=Counter, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._address = parse_address(self.address, {"http": 9464})

    def open(self) -> None:
        from prometheus_client import CollectorRegistry, start_http_server

        if self._server is None:
            registry = CollectorRegistry()
            registry.register(self)
            with listening_on(self._address):
                self._server, _ = start_http_server(self._address.port, self._address.host, registry)
            self._server.RequestHandlerClass.timeout = IDLE_CLIENT_S
            self._server.handle_error = lambda *_: None  # a client that hangs up is no news
            self.url = f"{self._address._replace(port=self._server.server_port)}/metrics"

    def carries(self, kind: str) -> bool:
        return kind == "status" or kind in labelled_kinds()

    def write(self, records: Records) -> None:
        self.open()
        # Each is replaced whole, so that the server's thread never sees one change.
        if records.kind == "status" and len(records):
            self._status = list(records)[-1]
        elif "label" in records.columns:
            self._labels = self._labels + Counter(label or "" for label in records.columns["label"])

    def close(self) -> None:
        if self._server is not None:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def collect(self) -> Iterator[Any]:
        """Called by prometheus_client, on its own thread, for each scrape."""
        for family in self._families():
            for sample in family.samples if self.unit else ():
                sample.labels["unit"] = self.unit
            yield family

    def _families(self) -> Iterator[Any]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily

        if not (status := self._status):
            return
        about = {"model": _utf8(status["model"]), "source": _utf8(status["input"]), "state": status["state"]}
        yield InfoMetricFamily("edgerad", "The model, the source and the state", about)
        yield GaugeMetricFamily("edgerad_healthy", "1 while the state is ok", status["state"] == "ok")
        yield GaugeMetricFamily("edgerad_status_timestamp_seconds", "When these were taken", status["utc_s"])
        for name, description in all_gauges().items():
            if status.get(name) is not None:
                spelt_out = f"{name}econds" if name.endswith("_s") else name
                yield GaugeMetricFamily(f"edgerad_{spelt_out}", description, status[name])
        for name, description in all_counters().items():
            yield CounterMetricFamily(f"edgerad_{name}", description, status.get(name, 0))
        labels = CounterMetricFamily("edgerad_labels", "Records by label, empty if unknown", labels=["label"])
        for label, count in self._labels.items():
            labels.add_metric([_utf8(label)], count)
        yield labels


def _utf8(name: object) -> str:
    """A file's name may hold bytes that are not UTF-8, which would fail the whole page."""
    return str(name).encode(errors="replace").decode()
