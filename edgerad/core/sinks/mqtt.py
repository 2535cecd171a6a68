"""Alarms, track events, labelled records and status for an MQTT broker."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from edgerad.core.data.records import Records
from edgerad.core.errors import UsageError, naming, needs_extra
from edgerad.core.registry import plugins
from edgerad.core.roles.sink import Sink
from edgerad.core.sinks.status import labelled_kinds
from edgerad.core.support.addresses import parse_address
from edgerad.core.support.options import option

TOPICS = {"alarm": "alarms", "track": "events", "status": "stats"}
MAX_WAITING = 10_000  # messages kept for a broker that is away
LONGEST_RETRY_S = 15  # between attempts to connect
RECEIPT_S = 4.0  # how long an alarm waits for the broker's receipt, before it is tried again
FAREWELL_S = 0.4  # how long `close` waits for the broker to take "offline"


@dataclass(kw_only=True)
class MqttSink(Sink):
    """Publishes JSON under TOPIC/alarms, /events, /stats and so on, and presence under /available."""

    name = "mqtt"

    address: str = option("", "The broker, as mqtt://HOST:PORT or mqtts://HOST:PORT; default loopback")
    topic: str = option("edgerad", "What every topic starts with; the unit's name, if any, follows it")
    username: str | None = option(None, "The account at the broker")
    password_file: str | None = option(None, "A file that holds its password")
    ca_file: str | None = option(None, "The authority to trust for mqtts, in place of the system's")

    _client: Any = field(default=None, init=False, repr=False)
    _has_tried: threading.Event = field(default_factory=threading.Event, init=False)  # to connect
    _trouble: str = field(default="", init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._address = parse_address(self.address, {"mqtt": 1883, "mqtts": 8883})
        if not self._address.port:
            raise UsageError("no broker is at port 0; give its port")
        if not self.topic or not self.topic.isprintable() or set(self.topic) & set("+#"):
            raise UsageError(f"option topic is {self.topic!r}; give a name without + or #")
        if self.password_file and not self.username:
            raise UsageError("password_file needs a username; give both")
        if self.ca_file and self._address.scheme != "mqtts":
            raise UsageError("ca_file would not be used, for mqtt:// is not encrypted; write mqtts://")

    @property
    def _root(self) -> str:
        return f"{self.topic}/{self.unit}" if self.unit else self.topic

    @property
    def destination(self) -> str:
        return f"{self._address}/{self._root}"

    def open(self) -> None:
        if self._client is not None:
            return
        with needs_extra("mqtt", "the mqtt sink"):
            from paho.mqtt.client import Client
            from paho.mqtt.enums import CallbackAPIVersion

        client = Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set(self.username, self._password())
        if self._address.scheme == "mqtts":
            with naming(self.ca_file):
                client.tls_set(self.ca_file)
        client.will_set(f"{self._root}/available", "offline", qos=1, retain=True)
        client.max_queued_messages_set(MAX_WAITING)
        client.reconnect_delay_set(1, LONGEST_RETRY_S)
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_connect_fail = self._on_connect_fail
        client.connect_async(self._address.host, self._address.port, keepalive=20)
        client.loop_start()
        self._client = client

    def carries(self, kind: str) -> bool:
        return kind in labelled_kinds() or all(kind != task.kind for task in plugins().tasks())

    def write(self, records: Records) -> None:
        if not self.carries(records.kind):
            return
        from paho.mqtt.enums import MQTTErrorCode

        self.open()
        if records.kind == "alarm":
            self._has_tried.wait(RECEIPT_S)
        topic = f"{self._root}/{TOPICS.get(records.kind, records.kind + 's')}"
        if records.kind in ("status", "alarm") and self._trouble:
            raise ConnectionError(f"{self._address}: {self._trouble}")
        for record in records:
            # Events wait for the broker to come back. Status is stale by then, so it does not.
            sent = self._client.publish(topic, json.dumps(record), qos=0 if records.kind == "status" else 1)
            if sent.rc == MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:
                raise ConnectionError(
                    f"{self._address}: {MAX_WAITING} messages are waiting; check the broker"
                )
            if records.kind == "alarm":
                self._await_receipt(sent)

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with suppress(RuntimeError, ValueError):  # not connected: the broker sends the last will
                self._announce(client, "offline").wait_for_publish(FAREWELL_S)
            client.disconnect()  # its thread ends by itself; joining could wait for a connection attempt

    def _await_receipt(self, sent: Any) -> None:
        with suppress(RuntimeError):  # it is not connected
            sent.wait_for_publish(RECEIPT_S)
            if sent.is_published():
                return
        raise ConnectionError(f"{self._address}: the broker gave no receipt; check it and the network")

    def _announce(self, client: Any, availability: str) -> Any:
        """A full queue refuses QoS 1, and QoS 0 does not pass through it."""
        from paho.mqtt.enums import MQTTErrorCode

        publish = partial(client.publish, f"{self._root}/available", availability, retain=True)
        sent = publish(qos=1)
        return publish(qos=0) if sent.rc == MQTTErrorCode.MQTT_ERR_QUEUE_SIZE else sent

    def _password(self) -> str | None:
        if self.password_file is None:
            return None
        with naming(self.password_file):
            return Path(self.password_file).read_text("utf-8-sig").rstrip("\r\n")

    def _on_connect(self, client: Any, _data: object, _flags: object, reason: Any, _more: object) -> None:
        if reason.is_failure:
            self._trouble = f"the broker refused ({reason}); check username and password_file"
        else:
            self._trouble = ""
            self._announce(client, "online")
        self._has_tried.set()

    def _on_connect_fail(self, *_: object) -> None:
        self._trouble = "cannot connect; check the broker, the address and any certificate"
        self._has_tried.set()

    def _on_disconnect(self, *_: object) -> None:
        self._trouble = self._trouble or "the broker closed the connection; check that it is running"
