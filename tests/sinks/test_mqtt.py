import getpass
import json
import queue
import socket
import subprocess
import sys
import time

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

import edgerad
import toys
from edgerad import Records
from programs import program
from samples import chips, status, track
from streams import feed, packets_of, running, until


def eventually(attempt, *errors):
    deadline = time.monotonic() + 20
    while True:
        try:
            return attempt()
        except errors:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def complaint(sink):
    """What the sink says once it has noticed that something is wrong."""

    def attempt():
        with pytest.raises(ConnectionError) as caught:
            sink.write(status())
        return str(caught.value)

    return eventually(attempt, pytest.fail.Exception)


class Broker:
    """A real mosquitto on a loopback port, which keeps its subscribers' sessions on disk."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.process, self.clients = folder, None, []

    def start(self, *settings):
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", "persistence true"]
        lines += [f"persistence_location {self.folder}/", *(settings or ["allow_anonymous true"])]
        (config := self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        self.process = subprocess.Popen([program("mosquitto"), "-c", config], stderr=subprocess.DEVNULL)
        eventually(lambda: socket.create_connection(("127.0.0.1", self.port)).close(), OSError)

    def stop(self, *, kill=True):
        (self.process.kill if kill else self.process.terminate)()
        self.process.wait()

    def subscribe(self, topic):
        """A function that waits for the next (topic, text). The subscription lasts through restarts."""
        messages, client = queue.Queue(), Client(CallbackAPIVersion.VERSION2, topic, clean_session=False)
        client.on_message = lambda _, __, message: messages.put((message.topic, message.payload.decode()))
        client.on_subscribe = lambda *_: messages.put("subscribed")
        client.connect("127.0.0.1", self.port)
        client.subscribe(topic, qos=1)
        client.loop_start()
        self.clients.append(client)
        assert messages.get(timeout=20) == "subscribed"
        return lambda: messages.get(timeout=20)


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path)
    yield broker
    for client in broker.clients:
        client.disconnect()
    if broker.process:
        broker.stop()


def test_each_kind_has_its_topic_between_online_and_offline(broker, opened):
    broker.start()
    heard = broker.subscribe("pier/#")
    sink = opened(f"mqtt=:{broker.port},topic=pier")
    assert heard() == ("pier/available", "online")
    ship = Records.from_dicts("target", [{"label": "ship"}])
    for topic, records in [
        ("events", track()),
        ("chips", chips("T72")),
        ("targets", ship),
        ("stats", status()),
    ]:
        sink.write(records)
        assert heard() == (f"pier/{topic}", json.dumps(*records))
    sink.close()
    assert heard() == ("pier/available", "offline")
    assert broker.subscribe("pier/available")() == ("pier/available", "offline")


def test_events_wait_in_order_while_the_broker_is_killed_and_restarted(broker, opened):
    broker.start()
    heard = broker.subscribe("edgerad/events")
    broker.stop(kill=False)  # which saves the subscription
    broker.start()
    available = broker.subscribe("edgerad/available")
    sink = opened(f"mqtt=:{broker.port}")
    assert available()[1] == "online"
    broker.stop()
    assert f"mqtt://127.0.0.1:{broker.port}" in complaint(sink)
    for number in range(1, 51):
        sink.write(track(track=number))
    broker.start()
    assert [json.loads(heard()[1])["track"] for _ in range(50)] == list(range(1, 51))
    assert broker.subscribe("+/available")()[1] == "online"
    sink.write(status())


def test_alarms_outlast_a_restart_while_the_broker_is_away(broker, toy_model):
    zone = {"name": "zone", "range_m": [0, 9000]}
    settings = {"unit": "north", "rules": [zone], "sinks": [{"name": "mqtt", "address": f":{broker.port}"}]}
    with running(toy_model, **settings) as first:
        feed(first, packets_of(toys.capture(1280, target=2)))
        until(lambda: first.status()["waiting_alarms"])
    broker.start()
    heard = broker.subscribe("edgerad/north/alarms")
    with running(toy_model, **settings) as second:
        assert [json.loads(heard()[1]) for _ in range(2)] == first.collected.of("alarm")
        until(lambda: not second.status()["waiting_alarms"])


def test_the_last_will_tells_of_a_killed_process(broker):
    broker.start()
    heard = broker.subscribe("edgerad/available")
    code = "from edgerad.core.sinks.mqtt import MqttSink\n"
    code += f"s = MqttSink(address=':{broker.port}'); s.open(); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as process:
        assert heard()[1] == "online"
        process.kill()
    assert heard()[1] == "offline"


def test_an_absent_broker_is_reported_and_the_wait_is_bounded(broker, opened, monkeypatch):
    monkeypatch.setattr("edgerad.core.sinks.mqtt.MAX_WAITING", 2)
    sink = opened(f"mqtt=:{broker.port}")
    assert "cannot connect" in complaint(sink)
    sink.write(chips("a", "b"))
    with pytest.raises(ConnectionError, match="2 messages are waiting"):
        sink.write(track())


def test_tls_and_passwords(broker, opened, tmp_path):
    key, certificate, accounts = tmp_path / "key.pem", tmp_path / "broker.pem", tmp_path / "accounts"
    certify = "req -x509 -newkey ed25519 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    for command in (
        [program("openssl"), *certify.split(), "-keyout", key, "-out", certificate],
        [program("mosquitto_passwd"), "-c", "-b", accounts, "radar", "right"],
    ):
        subprocess.run(command, check=True, capture_output=True)
    broker.start(f"certfile {certificate}", f"keyfile {key}", f"password_file {accounts}")
    for password in ("right", "wrong"):
        (tmp_path / password).write_text(f"{password}\n")
    account = f"mqtt=mqtts://:{broker.port},username=radar,password_file={tmp_path}"
    assert "certificate" in complaint(opened(f"{account}/right"))
    assert "refused" in complaint(opened(f"{account}/wrong,ca_file={certificate}"))
    sink = opened(f"{account}/right,ca_file={certificate}")
    eventually(lambda: 1 / sink._client.is_connected(), ZeroDivisionError)
    sink.write(status())


def test_a_missing_extra_names_its_install_command(broker, opened, monkeypatch):
    monkeypatch.setitem(sys.modules, "paho.mqtt.client", None)
    with pytest.raises(edgerad.EdgeradError, match=r"pip install '\.\[mqtt\]'"):
        opened(f"mqtt=:{broker.port}")


def test_it_says_online_when_the_broker_returns_to_a_full_queue(broker, opened, monkeypatch):
    monkeypatch.setattr("edgerad.core.sinks.mqtt.MAX_WAITING", 2)
    sink = opened(f"mqtt=:{broker.port}")
    complaint(sink)
    sink.write(chips("a", "b"))
    broker.start()
    assert broker.subscribe("edgerad/available")()[1] == "online"
