"""From a live track to a person: alarms, their clips and pictures, the outbox, and the review."""

import base64
import io
import json
import logging
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import edgerad
import toys
from edgerad.core.live.outbox import Outbox
from edgerad.core.sinks import new_sink
from edgerad_sim.sea import CONDITIONS, Target, sea_capture
from streams import command, comparable, feed, packets_of, running, send, until

ZONE = {"name": "zone", "label": "gate <b>", "range_m": [2020, 2040]}
SECRET = "s3cret-token"


class Receiver:
    """A web hook on loopback, which can be taken away and brought back at the same port."""

    def __init__(self):
        self.messages, self.port, self.takes_pictures, self.delay_s = [], 0, True, 0
        self.start()
        self.address = f"json://127.0.0.1:{self.port}/{SECRET}"

    def start(self):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(handler):
                message = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
                is_taken = self.takes_pictures or not message["attachments"]
                self.messages += [message] * is_taken
                time.sleep(self.delay_s)
                handler.send_response(200 if is_taken else 413)
                handler.end_headers()

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def ids(self):
        return [message["message"].split()[-1] for message in self.messages]


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    yield (started := Receiver())
    started.stop()


def test_an_alarm_names_its_clip_and_picture_and_can_be_reviewed(cli, toy_model, tmp_path):
    iq = np.concatenate([toys.noise(1024, seed=1), toys.noise(1536, target=2)])
    iq[:, 5] = toys.noise(len(iq), target=0, seed=2)[:, 0] * 3  # stronger, and outside the zone
    capture, folder = edgerad.Capture.from_array(iq, toys.RADAR), tmp_path / "clips"
    sinks = [{"name": name, "path": str(tmp_path / f"log.{name}")} for name in ("jsonl", "csv")]
    with running(toy_model, rules=[ZONE], clips={"folder": str(folder)}, sinks=sinks) as runtime:
        feed(runtime, packets_of(capture))
        until(lambda: runtime.status()["open_alarms"] == 1)
    raised, cleared = live = runtime.collected.of("alarm")
    offline = [r for r in edgerad.infer(toy_model, capture, tracker={}, rules=[ZONE]) if "zone" in r]
    assert comparable(live, "id", "clip", "picture") == comparable(offline)
    assert (raised["id"], raised["clip"]) == (cleared["id"], cleared["clip"])
    assert [runtime.status()[name] for name in ("alarms", "open_alarms", "clips")] == [1, 0, 1]
    assert all(raised["id"] in (tmp_path / name).read_text() for name in ("log.jsonl", "log.2.csv"))

    (note,) = json.loads(Path(raised["clip"]).read_text())["global"]["edgerad:alarms"]
    assert (note["zone"], note["track"]) == ("gate <b>", raised["track"])
    assert cli("inspect", raised["clip"], "--picture", tmp_path / "clip.svg").status == 0
    assert "Doppler and time, cell 2" in (tmp_path / "clip.svg").read_text()
    pixels = np.asarray(Image.open(raised["picture"]))[44:400, 400:]
    track, zone = (np.nonzero((pixels == rgb).all(-1))[0] for rgb in ([255, 111, 174], [255, 123, 114]))
    assert zone.min() < track.min() < track.max() < zone.max()

    moved = folder.rename(tmp_path / "last night")
    (moved / "alarms" / "x.alarm.json").write_text("{")
    listed = cli("alarms", moved, "--format", "jsonl")
    assert (listed.status, "x.alarm.json" in listed.err) == (1, True)
    assert [(a["id"], a["cleared_s"]) for a in listed.records] == [(raised["id"], cleared["time_s"])]
    assert [Path(listed.records[0][key]).is_relative_to(moved) for key in ("clip", "picture")] == [True] * 2
    assert "2023-11-14 22:13:2" in cli("alarms", moved).out


def test_notify_sends_the_words_and_the_picture_and_never_shows_its_address(
    toy_model, receiver, tmp_path, caplog
):
    caplog.set_level(logging.DEBUG)
    (tmp_path / "address").write_text(receiver.address + "\n", "utf-8-sig", newline="\r\n")
    sinks = [{"name": "notify", "address_file": str(tmp_path / "address")}]
    receiver.stop()
    with running(toy_model, rules=[ZONE], sinks=sinks, unit="north", silence_s=60) as runtime:
        feed(runtime, packets_of(toys.capture(1280, target=2)))
        until(lambda: "sink notify: the message was not taken" in str(runtime.status()["fault"]))
        assert runtime.status()["waiting_alarms"] == 1
        receiver.start()
        until(lambda: runtime.status()["state"] == "ok" and not runtime.status()["waiting_alarms"])
    ((message,), alarm) = receiver.messages, runtime.collected.of("alarm")[0]
    assert message["title"] == "Alarm, gate <b>, north"
    assert message["message"].splitlines()[::2] == [alarm["message"], f"id {alarm['id']}"]
    assert Image.open(io.BytesIO(base64.b64decode(message["attachments"][0]["base64"]))).format == "PNG"
    assert SECRET not in caplog.text + str(runtime.collected.batches)


@pytest.mark.parametrize(
    "address", [f"nowhere://{SECRET}", f"json://127.0.0.1/{SECRET} json://127.0.0.1/b", ""]
)
def test_a_wrong_address_is_refused_and_not_shown(cli, address):
    result = cli("run", "sea", "--source", ":0", "--sink", f"notify={address}")
    assert (result.status, result.err.count("\n"), SECRET in result.err) == (2, 1, False)


def test_an_address_in_the_place_of_its_file_is_not_shown(cli, tmp_path):
    (settings := tmp_path / "run.toml").write_text(
        "[[sinks]]\nname = 'notify'\naddress_file = 'json://secret'"
    )
    result = cli("run", "sea", "--source", ":0", "--config", settings)
    assert result.status == 2 and "is a URL" in result.err and "secret" not in result.err


@pytest.mark.parametrize(
    "text",
    [
        "[sinks]\nname = 'notify'\naddress = 'URL'",
        "[sinks.notify]\naddress = 'URL'",
        "sinks = ['notify=URL']",
        "[[sinks]]\nname = 'URL'",
        "[[sinks]]\nname = 'URL'\nall = 1",
        "[[sinks]]\nname = 'notify'\naddress = ['URL']",
        "[[sinks]]\nname = 'notify'\ncleared = 'URL'",
        "[[sinks]]\nname = 'notify'\n'URL' = true",
    ],
)
def test_no_slip_in_the_settings_shows_the_address(cli, tmp_path, text):
    (settings := tmp_path / "run.toml").write_text(text.replace("URL", f"json://127.0.0.1/{SECRET}"))
    result = cli("run", "sea", "--source", ":0", "--config", settings)
    assert (result.status, result.err.count("\n"), SECRET in result.err) == (2, 1, False)


def test_an_address_in_the_models_place_is_not_shown(cli):
    result = cli("run", "--source", ":0", "--sink", "notify", f"json://127.0.0.1/{SECRET}")
    assert result.status and SECRET not in result.err


def test_a_corrected_address_file_is_read_and_words_go_where_pictures_cannot(receiver, tmp_path):
    (gone := Receiver()).stop()
    (path := tmp_path / "address").write_text(gone.address)
    Image.new("L", (9, 9)).save(picture := tmp_path / "alarm.png")
    sink = new_sink({"name": "notify", "address_file": str(path)})
    alarm = edgerad.Records("alarm", {"id": ["first"], "picture": [str(picture)]})
    with pytest.raises(ConnectionError):
        sink.write(alarm)
    path.write_text(f'"{receiver.address}"')
    receiver.takes_pictures = False
    sink.write(alarm)
    assert receiver.ids() == ["first"]
    roundabout = new_sink({"name": "notify", "address_file": f"{tmp_path}/../{tmp_path.name}/address"})
    assert roundabout.destination == sink.destination


def test_a_receiver_that_is_slow_to_answer_gets_an_alarm_once(receiver):
    receiver.delay_s = 4.5  # apprise's own patience is 4 s
    new_sink({"name": "notify", "address": receiver.address}).write(
        edgerad.Records("alarm", {"id": ["first"]})
    )
    assert receiver.ids() == ["first"]


def test_notify_without_a_zone_says_that_it_sends_nothing(toy_model, receiver, caplog):
    with running(toy_model, sinks=[{"name": "notify", "address": receiver.address}]):
        assert "sink notify: no rule raises alarms" in caplog.text


def test_no_alarm_is_lost_to_a_kill_while_the_receiver_is_away(receiver, tmp_path):
    boats = (Target(4, 20), Target(11, 20, start_s=4))
    capture = sea_capture(replace(CONDITIONS["moderate"], cells=16, targets=boats), 8, seed=1)
    rule = "[[rules]]\nname = 'zone'\nrange_m = [0, 9000]"
    sinks = (
        f"[[sinks]]\nname = 'notify'\naddress = '{receiver.address}'\n[[sinks]]\nname = 'jsonl'\npath = 'log'"
    )
    (settings := tmp_path / "run.toml").write_text(f"model = 'sea'\ncontrol = false\n{rule}\n{sinks}")

    def raised():
        lines = (tmp_path / "log").read_text().splitlines(keepends=True)
        return [json.loads(line)["id"] for line in lines if '"raised"' in line and line.endswith("\n")]

    packets = packets_of(capture)
    with command("run", settings) as process:
        send(packets[:3900], process.source)
        until(lambda: receiver.messages)
        receiver.stop()
        send(packets[3900:], process.source)
        until(lambda: len(raised()) > len(receiver.messages))
    assert process.returncode == -9
    receiver.start()
    with command("run", settings):
        until(lambda: set(receiver.ids()) >= set(raised()))


def test_the_outbox_is_bounded_and_in_order_and_belongs_to_one_receiver(tmp_path, monkeypatch):
    monkeypatch.setattr("edgerad.core.live.outbox.MOST_WAITING", 3)
    mine, other = (new_sink({"name": "notify", "address": f"json://127.0.0.1/{n}"}) for n in "ab")
    for numbers in (range(2), range(2, 5)):
        Outbox(mine, tmp_path).put(edgerad.Records("alarm", {"id": [*numbers]}))
    assert len([*tmp_path.rglob("*.json")]) == len(again := Outbox(mine, tmp_path)) == 3
    assert (again.first(), len(Outbox(other, tmp_path))) == ({"id": 2}, 0)
    (tmp_path / "file").touch()
    (in_memory := Outbox(mine, tmp_path / "file")).put(edgerad.Records("alarm", {"id": [1]}))
    assert (len(in_memory), "in memory only" in in_memory.fault) == (1, True)


def test_only_the_latest_alarms_are_kept(cli, toy_model, monkeypatch):
    monkeypatch.setattr("edgerad.pulses.live.alarms.MOST_ALARMS", 2)
    with running(toy_model, rules=[ZONE | {"label": label} for label in "abc"]) as runtime:
        feed(runtime, packets_of(toys.capture(1280, target=2)))
        until(lambda: len(runtime.collected.of("alarm")) == 3)
        assert {alarm["id"] for alarm in cli("alarms", "--format", "jsonl").records} == {
            a["id"] for a in runtime.collected.of("alarm")[1:]
        }
    assert len([*runtime.settings.state_folder.rglob("*.png")]) <= 2
