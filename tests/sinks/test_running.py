"""A stream in, and the same track out of every kind of sink."""

import csv
import json
import urllib.request

from pynmeagps import NMEAReader

import edgerad
import toys
from edgerad.core.sinks import parse_sink
from edgerad.live import RunSettings, Runtime


def test_a_live_track_reaches_each_sink(cli, toy_model, opened, receiver, tmp_path):
    capture = edgerad.write_capture(toys.capture(4096, target=2), tmp_path / "pier")
    port = receiver.getsockname()[1]
    sinks = [f"jsonl={tmp_path}/t.jsonl", f"csv={tmp_path}/t.csv", f"nmea=:{port}", f"asterix=:{port}"]
    site = {"latitude_deg": 44.6, "longitude_deg": -63.4}
    settings = RunSettings(
        model=str(toy_model), source="udp://:0", control=False, tracker=site, sinks=[*map(parse_sink, sinks)]
    )
    metrics = opened("prometheus=:0")
    with Runtime(settings, [metrics]) as runtime:
        cli("sim", "replay", capture, "--to", runtime.source, "--speed", 8)
        datagrams = {}
        while len(datagrams) < 3:  # a sentence, a target report and a status message
            datagram = receiver.recv(200)
            kind = "nmea" if datagram.startswith(b"$") else "status" if len(datagram) == 13 else "report"
            datagrams.setdefault(kind, datagram)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(metrics.url) as page:
            assert f'source="{runtime.source}"' in page.read().decode()

    events = [json.loads(line) for line in (tmp_path / "t.jsonl").read_text().splitlines()]
    assert (events[0]["event"], events[-1]["event"], events[0]["range_m"]) == ("new", "end", 2030)
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [float(row["latitude_deg"]) for row in rows] == [event["latitude_deg"] for event in events]
    assert abs(NMEAReader.parse(datagrams["nmea"]).targetlat - events[0]["latitude_deg"]) < 1e-5
    assert (2030).to_bytes(2) in datagrams["report"]
