"""The latest status, served as Prometheus metrics."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from edgerad.data.records import Records
from edgerad.roles.sink import Sink
from edgerad.support.addresses import parse_address
from edgerad.support.options import option


@dataclass(kw_only=True)
class PrometheusSink(Sink):
    """Serves /metrics for Prometheus to scrape."""

    name = "prometheus"

    address: str = option("", "Where to listen, as HOST:PORT; default 127.0.0.1:9464")

    url: str = field(default="", init=False)
    _server: Any = field(default=None, init=False, repr=False)
    _status: dict[str, Any] = field(default_factory=dict, init=False)
    _labels: Counter[str] = field(default_factory=Counter, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._address = parse_address(self.address, {"http": 9464})

    def open(self) -> None:
        from edgerad.sinks.metrics_server import MetricsServer

        if self._server is None:
            self._server = MetricsServer(self._address, lambda: "".join(self._metrics()))
            self.url = f"{self._address._replace(port=self._server.server_address[1])}/metrics"

    def carries(self, kind: str) -> bool:
        return kind in ("status", "chip")

    def write(self, records: Records) -> None:
        self.open()
        # Each is replaced whole, so that the server's thread never sees one change.
        if records.kind == "status" and len(records):
            self._status = list(records)[-1]
        elif records.kind == "chip":
            self._labels = self._labels + Counter(label or "" for label in records.columns["label"])

    def close(self) -> None:
        if self._server is not None:
            self._server.stop()
            self._server = None

    def _metrics(self) -> Iterator[str]:
        from edgerad.data.status import COUNTERS, GAUGES

        status = self._status
        if not status:
            return
        about = _labelled(model=status["model"], source=status["input"], state=status["state"])
        yield _family("info", "gauge", "The model, the source and the state", {about: 1})
        yield _family("healthy", "gauge", "1 while the state is ok", {"": int(status["state"] == "ok")})
        yield _family("status_timestamp_seconds", "gauge", "When these were taken", {"": status["utc_s"]})
        for name, description in GAUGES.items():
            if status.get(name) is not None:
                spelt_out = f"{name}econds" if name.endswith("_s") else name
                yield _family(spelt_out, "gauge", description, {"": status[name]})
        for name, description in COUNTERS.items():
            yield _family(f"{name}_total", "counter", description, {"": status.get(name, 0)})
        if chips := {_labelled(label=label): count for label, count in self._labels.items()}:
            yield _family("labels_total", "counter", "Chips by label, which is empty for unknown ones", chips)


def _family(name: str, kind: str, description: str, samples: Mapping[str, float]) -> str:
    lines = [f"edgerad_{name}{labels} {value}\n" for labels, value in samples.items()]
    return f"# HELP edgerad_{name} {description}\n# TYPE edgerad_{name} {kind}\n{''.join(lines)}"


def _labelled(**labels: object) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    return "{" + ",".join(f'{name}="{str(value).translate(escapes)}"' for name, value in labels.items()) + "}"
