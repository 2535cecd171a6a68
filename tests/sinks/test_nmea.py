import datetime
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pynmeagps import VALCKSUM, NMEAReader

import edgerad
from edgerad import Records
from edgerad.pulses.sinks.nmea import NmeaSink
from edgerad.pulses.sinks.senders import MAX_CLIENTS
from samples import MIDNIGHT_S, status, track


def parsed(sentence, kind="TTM"):
    assert sentence.endswith(b"\r\n")
    assert len(sentence) <= 82
    message = NMEAReader.parse(sentence, validate=VALCKSUM)
    assert (message.talker, message.msgID) == ("RA", kind)
    return [value for name, value in vars(message).items() if not name.startswith("_")]


def test_pynmeagps_reads_what_was_meant(sent):
    unknown = dict.fromkeys(["range_rate_m_s"])
    records = [
        track(),
        track(event="new", track=108, **unknown),
        track(event="end", utc_s=MIDNIGHT_S - 0.001),
    ]
    full, bare, last = map(parsed, sent("nmea", records, ",relative=true"))
    at = datetime.time(1, 0, 0, 500_000)
    assert full == [7, 1.434, 128.0, "T", 9.7, 308.0, "T", "", "", "N", "T7", "T", "", at, "A"]
    assert bare == [8, 1.434, 128.0, "T", "", "", "", "", "", "N", "T108", "Q", "", at, "A"]
    assert (last[11], last[13]) == ("L", datetime.time(0))


@given(st.floats(0, 3e5), st.floats(0, 360), st.floats(-500, 500), st.floats(0, 4e9), st.integers(1, 10**9))
def test_any_track_makes_a_sound_sentence(range_m, bearing_deg, rate_m_s, utc_s, number):
    (event,) = track(
        range_m=range_m, bearing_deg=bearing_deg, range_rate_m_s=rate_m_s, utc_s=utc_s, track=number
    )
    fields = parsed(NmeaSink().track_message(event | {"latitude_deg": None}))
    assert fields[1] * 1852 == pytest.approx(range_m, abs=1)
    assert 0 <= fields[2] < 360
    assert isinstance(fields[13], datetime.time)


def test_open_tracks_never_share_a_number():
    sink = NmeaSink()

    def number(**changes):
        return sink.track_message(*track(**changes))[7:9]

    assert [number(track=n) for n in (7, 107, 7, 107)] == [b"07", b"08", b"07", b"08"]
    assert len({number(track=n) for n in range(200, 298)} | {b"07", b"08"}) == 100
    assert number(track=999) == b""
    assert (number(track=107, event="end"), number(track=999)) == (b"08", b"08")
    assert number(track=1234, time_s=100.0) == b"34"


def test_tcp_serves_each_client_on_loopback_and_outlives_them(opened):
    sink = opened("nmea=tcp://:0")
    address = sink.sender.address[1:]
    assert address[0] == "127.0.0.1"
    for _ in range(2 * MAX_CLIENTS):
        socket.create_connection(address).close()
        sink.write(status())
    with socket.create_connection(address, 5) as one, socket.create_connection(address, 5) as other:
        one.sendall(b"$GPGGA chatter\r\n")
        sink.write(track())
        assert parsed(one.recv(100), "TLL") == parsed(other.recv(100), "TLL")
    with pytest.raises(edgerad.EdgeradError, match=f"cannot listen on tcp://127.0.0.1:{address[1]}"):
        opened(f"nmea=tcp://:{address[1]}")


def test_a_client_that_stops_reading_is_dropped_and_never_waited_for(opened):
    sender = opened("nmea=tcp://:0").sender
    with socket.create_connection(sender.address[1:], 5) as stuck:
        for _ in range(64):
            sender.send([bytes(2**20)])
        assert 0 < len(stuck.makefile("rb").read()) < 64 * 2**20


@given(st.floats(-90, 90), st.floats(-180, 180))
def test_a_known_site_gives_the_targets_position(latitude_deg, longitude_deg):
    (event,) = track(latitude_deg=latitude_deg, longitude_deg=longitude_deg)
    number, latitude, north, longitude, east, *rest = parsed(NmeaSink().track_message(event), "TLL")
    found = abs(latitude) * {"N": 1, "S": -1}[north], abs(longitude) * {"E": 1, "W": -1}[east]
    assert found == pytest.approx((latitude_deg, longitude_deg), abs=1e-6)
    assert [number, *rest] == [7, "T7", datetime.time(1, 0, 0, 500_000), "T", ""]
    assert parsed(NmeaSink(relative=True).track_message(event))[1] == 1.434


@pytest.mark.parametrize("missing", ["range_m", "bearing_deg"])
def test_a_track_that_has_no_place_is_not_sent(missing):
    with pytest.raises(edgerad.InputError, match=f"needs a {missing.partition('_')[0]}"):
        NmeaSink().track_message(*track(**{missing: None}))


def test_an_alarm_is_raised_and_cleared_with_its_words_made_safe(sent):
    zone = "Brücke, $*\r\n" * 9
    alarms = [Records("alarm", track(event=event, zone=zone).columns) for event in ("raised", "cleared")]
    sentences = sent("nmea", alarms)
    assert [NMEAReader.parse(line).payload[:4] for line in sentences] == [
        ["010000.50", "007", condition, "V"] for condition in "AV"
    ]
    assert all(len(line) <= 82 and line.count(b",") == 5 and b" T7*" in line for line in sentences)
