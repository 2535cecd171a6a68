import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgerad import UsageError
from edgerad.core.sinks import new_sink, parse_sink
from edgerad.core.support.addresses import parse_address


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("prometheus", {"name": "prometheus"}),
        ("csv=a, b=c.csv", {"name": "csv", "path": "a, b=c.csv"}),
        ("jsonl=2027", {"name": "jsonl", "path": "2027"}),
        ("asterix=udp://display:8600,sac=1", {"name": "asterix", "address": "udp://display:8600", "sac": 1}),
        ('jsonl,records=["track","status"]', {"name": "jsonl", "records": ["track", "status"]}),
    ],
)
def test_command_line_words_become_a_table(text, table):
    assert parse_sink(text) == table


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mqt", "choose from: asterix"),
        ("asterix,sac=256", "from 0 to 255"),
        ("nmea=http://plotter", "udp://HOST:10110 or tcp://HOST:10110"),
        ("nmea=:99999", "no address"),
        ("prometheus=9464", "no address"),
        ("mqtt,topic=a/#", "without"),
        ("mqtt,ca_file=ca.pem", "not encrypted"),
        ("mqtt=mqtt://me:secret@broker", "no user name or password"),
    ],
)
def test_mistakes_are_named_before_anything_opens(text, cause):
    with pytest.raises(UsageError, match=cause) as caught:
        new_sink(parse_sink(text))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("", "udp://127.0.0.1:1"),
        ("tcp://", "tcp://127.0.0.1:2"),
        (":0", "udp://127.0.0.1:0"),
        ("[::1]:5", "udp://[::1]:5"),
    ],
)
def test_what_an_address_leaves_out_is_loopback_and_the_usual_port(text, meant):
    assert str(parse_address(text, {"udp": 1, "tcp": 2})) == meant


@given(st.text("udp:/[]1.a@%é ", max_size=12))
def test_any_text_is_an_address_or_a_usage_error(text):
    try:
        address = parse_address(text, {"udp": 1})
    except UsageError:
        return
    assert parse_address(str(address), {"udp": 1}) == address
