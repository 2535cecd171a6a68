import random
import subprocess

import pytest

import edgerad
from edgerad.pulses.sinks.asterix import data_block
from programs import program
from samples import MIDNIGHT_S, status, track

FIELDS = (
    "010_SAC 010_SIC 000_VALUE 020_TYP 140_VALUE 040_RHO 040_TH 041_LAT 041_LON 200_GSP 200_TRA 161_TRK "
    "170_CNF 170_TRE 550_NOGO 550_OVL"
)


def dissected(datagrams, folder):
    """What tshark reads in each datagram."""
    tshark, pcap = program("tshark"), folder / "asterix.pcap"
    dump = "".join(f"0000 {datagram.hex(' ')}\n" for datagram in datagrams)
    wrap = [program("text2pcap"), "-q", "-u", "8600,8600", "-", pcap]
    subprocess.run(wrap, input=dump, text=True, check=True, capture_output=True)
    read = [
        tshark,
        "-n",
        "-r",
        pcap,
        "-Y",
        "!_ws.expert",
        "-Tfields",
        *(f"-easterix.010_{f}" for f in FIELDS.split()),
    ]
    lines = subprocess.run(read, text=True, check=True, capture_output=True).stdout.splitlines()
    return [
        {
            name: int(text, 16) if text.startswith("0x") else float(text)
            for name, text in zip(FIELDS.split(), line.split("\t"), strict=True)
            if text
        }
        for line in lines
    ]


def test_presence_flags_and_length():
    assert data_block({10: b"\x01\x02", 0: b"\x01"}).hex() == "0a0007c0010201"
    assert data_block({550: b"\x80", 10: b"\x01\x02"}).hex() == "0a0009810104010280"


def test_tshark_reads_what_was_meant(sent, tmp_path):
    rng = random.Random(0)
    anywhere = [
        {
            "range_m": rng.uniform(0, 65_535),
            "bearing_deg": rng.uniform(0, 359.9),
            "latitude_deg": rng.uniform(-90, 90),
            "longitude_deg": rng.uniform(-180, 180),
        }
        for _ in range(20)
    ]
    bare = {"range_rate_m_s": None, "latitude_deg": None, "longitude_deg": None}
    records = [
        track(),
        track(event="end", track=4097, utc_s=MIDNIGHT_S - 0.001, bearing_deg=359.999, **bare),
        track(range_m=70_000.0, range_rate_m_s=3.0),
        *(status(state=state) for state in ("ok", "overloaded", "silent")),
        *(track(**place) for place in anywhere),
    ]
    full, last, far, well, overloaded, silent, *rest = dissected(
        sent("asterix", records, ",sac=9,sic=2"), tmp_path
    )

    source = {"010_SAC": 9, "010_SIC": 2}
    target = source | {"000_VALUE": 1, "020_TYP": 3, "040_RHO": 2655, "170_CNF": 0}
    assert full.pop("200_GSP") * 1852 == pytest.approx(5, abs=0.06)
    place = {"040_TH": 128, "041_LAT": 44.602, "041_LON": -63.399, "200_TRA": 308}
    assert full == pytest.approx(
        target | place | {"140_VALUE": 3600.5, "161_TRK": 7, "170_TRE": 0}, abs=0.003
    )
    assert last == target | {"140_VALUE": 0, "040_TH": 0, "161_TRK": 2, "170_TRE": 1}
    assert "040_RHO" not in far
    assert far["200_TRA"] == pytest.approx(128, abs=0.003)
    assert well == source | {"000_VALUE": 3, "140_VALUE": 60, "550_NOGO": 0, "550_OVL": 0}
    assert (overloaded["550_NOGO"], overloaded["550_OVL"], silent["550_NOGO"]) == (1, 1, 2)
    for read, meant in zip(rest, anywhere, strict=True):
        assert read["040_RHO"] == round(meant["range_m"])
        assert read["040_TH"] == pytest.approx(meant["bearing_deg"], abs=0.003)
        assert read["041_LAT"] == pytest.approx(meant["latitude_deg"], abs=1e-6)
        assert read["041_LON"] == pytest.approx(meant["longitude_deg"], abs=1e-6)


@pytest.mark.parametrize(("unknown", "remedy"), [("bearing_deg", "tracker.bearing_deg"), ("range_m", "step")])
def test_a_position_is_never_made_up(sent, unknown, remedy):
    with pytest.raises(edgerad.InputError, match=remedy):
        sent("asterix", [track(**{unknown: None})])
