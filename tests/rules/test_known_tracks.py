"""The rules `known` and `ais` on tracks: what is known or named raises no alarm, and the rest does."""

import math
import socket
from contextlib import closing, contextmanager

import numpy as np
import pytest
from pyais import encode_dict

import edgerad
import toys
from beams import alarms_of, events, through
from streams import feed, packets_of, running, until

NORTH_M, EAST_M = 111_132.9 - 559.8, 111_412.8 - 93.5  # a degree of each, on the equator
SITE = {"latitude_deg": 0, "longitude_deg": 0, "bearing_deg": 0}


@pytest.fixture(autouse=True)
def quick_feed(monkeypatch):
    monkeypatch.setattr("edgerad_rules.ais_feed.GATHER_S", 0.01)


@contextmanager
def opened(name, is_live=False, **options):
    with closing(rule := edgerad.plugins().create("rule", name, options)):
        rule.is_live = is_live
        rule.open()
        yield rule


def test_a_buoy_is_held_back_but_not_a_boat_that_passes_it_or_leaves_it():
    buoy, passing, leaving = 2250 + np.sin(np.arange(30)), np.arange(2310, 2190, -4), np.arange(2250, 2300, 1)
    for range_m in ([2245, 2255], [[100, 200], [2245, 2255]]):
        with opened("known", range_m=range_m) as known:
            assert through([known], events(buoy)) == []
            assert through([known], events(passing, track=2)) == events(passing, track=2)
            first = through([known], events(leaving, track=3))[0]
            assert (first["event"], first["range_m"]) == ("new", 2271)
    with opened("known", range_m=[2000, 3000]) as moorings:
        assert alarms_of(events(passing[5:]), moorings)[0]["time_s"] == 3
    with pytest.raises(edgerad.UsageError, match="nearest and the farthest"):
        edgerad.plugins().create("rule", "known", {"range_m": [[1, 2], [3]]})


def northwards(ranges_m, track=1):
    """A track on a beam that points north from where the equator meets the prime meridian."""
    return [
        row | SITE | {"latitude_deg": row["range_m"] / NORTH_M, "utc_s": 1.7e9 + row["time_s"]}
        for row in events(ranges_m, track)
    ]


def sentences(north_m, east_m=0.0, speed_m_s=0.0, course_deg=0, mmsi=219000001):
    place = {"lat": north_m / NORTH_M, "lon": east_m / EAST_M, "speed": speed_m_s * 3600 / 1852}
    messages = [{"type": 1, "course": course_deg, **place}, {"type": 5, "shipname": "PILOT"}]
    lines = (line for message in messages for line in encode_dict({"mmsi": mmsi, **message}, talker_id="AI"))
    return [line.encode() + b"\r\n" for line in lines]


def logged(tmp_path, lines):
    (path := tmp_path / "ais.nmea").write_bytes(b"".join(b"\\c:1699999999*00\\" + line for line in lines))
    return opened("ais", path=str(path))


@pytest.mark.parametrize(
    ("vessel", "is_named"),
    [
        ((2290, 60, 5, 180), True),
        ((2290, 300, 5, 180), False),  # outside the beam
        ((2600, 0, 5, 180), False),
        ((2290, 0, 5, 0), False),  # there, but going the other way
    ],
)
def test_a_track_is_named_by_the_vessel_that_agrees_with_it(tmp_path, vessel, is_named):
    with logged(tmp_path, sentences(*vessel)) as ais:
        last = through([ais], northwards(np.arange(2285, 2200, -5)))[-2]
        assert (last["mmsi"], last["vessel_name"]) == ((219000001, "PILOT") if is_named else (None, None))
        assert bool(alarms_of(northwards(np.arange(2285, 2200, -5), 2), ais, unnamed=True)) != is_named


def test_a_boat_beside_a_vessel_does_not_share_its_name(tmp_path):
    rows = sorted(northwards([2250] * 20) + northwards([2280] * 20, 2), key=lambda row: row["time_s"])
    with logged(tmp_path, sentences(2255)) as ais:
        assert [alarm["track"] for alarm in alarms_of(rows, ais, unnamed=True)] == [2, 2]


def test_tracks_with_no_place_are_unnamed_and_the_rule_says_why(tmp_path):
    with logged(tmp_path, sentences(2250)) as ais:
        assert alarms_of(events([2250] * 9, latitude_deg=None), ais, unnamed=True)
        assert "set tracker.latitude_deg" in ais.fault


def test_a_tcp_feed_is_tried_until_it_answers_and_may_split_its_lines(monkeypatch):
    monkeypatch.setattr("edgerad_rules.ais_feed.RECONNECT_S", 0.2)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(20)
        with opened("ais", True, address=f"tcp://:{server.getsockname()[1]}") as ais:
            until(lambda: "cannot be reached" in str(ais.fault))
            server.listen()
            server.accept()[0].close()
            with server.accept()[0] as link:
                for byte in b"\xff junk\n" + b"".join(sentences(2250)):
                    link.sendall(bytes([byte]))
                until(lambda: through([ais], northwards([2250] * 2))[0]["vessel_name"] == "PILOT")
                assert ais.fault is None


def test_when_the_feed_falls_silent_health_says_so_and_the_alarm_is_raised(toy_model):
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        address = udp.getsockname()
    zone = {"name": "zone", "range_m": [2000, 2060], "unnamed": True}
    rules = [{"name": "ais", "address": f"udp://:{address[1]}", "silence_s": 1.5}, zone]
    packets = packets_of(toys.capture(4096, target=2))
    with running(toy_model, rules=rules, tracker=SITE, silence_s=60) as runtime:
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            for part in np.array_split(np.arange(2500), math.ceil(2500 / 64)):
                udp.sendto(b"".join(sentences(2030)), address)
                feed(runtime, packets[part[0] : part[-1] + 1])
        assert until(lambda: runtime.collected.of("track"))[0]["mmsi"] == 219000001
        until(lambda: "is silent, so no track is named" in str(runtime.status()["fault"]))
        assert (runtime.status()["state"], runtime.collected.of("alarm")) == ("degraded", [])
        feed(runtime, packets[2500:])
        assert until(lambda: runtime.collected.of("alarm"))[0]["mmsi"] is None


def test_known_places_say_once_that_tracks_have_no_place(tmp_path, caplog):
    (path := tmp_path / "buoys.csv").write_text("latitude,longitude\n0.02,0\n")
    rule = {"name": "known", "path": str(path)}
    assert list(edgerad.infer("sea", toys.capture(4096, 12, target=4), tracker={}, rules=rule))
    assert caplog.text.count("tracks have no place") == 1
