"""The packets, read by tshark and byte by byte as docs/reference/wire.md lays them out."""

import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

from edgerad import Chip, InputError, Pulses, Radar
from edgerad.core.roles.source import DEFAULT_PORT
from edgerad.images.chips.wire import chip_packets
from edgerad.live import RunSettings, Runtime
from edgerad.pulses.vita.profile import PulsePacker
from programs import program

RADAR = Radar(1000, 9.39e9, "HH", 2000, 15, None, 1_700_000_000.5)


def pcap(datagrams):
    """A capture file of raw IPv4 packets."""
    parts = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101)]
    for datagram in datagrams:
        size = len(datagram)
        ip = struct.pack(">BxH4xBB2xII", 0x45, size + 28, 64, 17, 0x7F000001, 0x7F000001)
        udp = struct.pack(">3H2x", 50000, DEFAULT_PORT, size + 8)
        parts += [struct.pack("<8xII", size + 28, size + 28), ip, udp, datagram]
    return b"".join(parts)


def test_tshark_reads_every_kind_of_packet(tmp_path):
    packer = PulsePacker(RADAR, 400, np.int16)
    packer.number = 0xABCD
    block = Pulses(np.ones((1, 400, 2), np.int16), 1501, RADAR)
    chip = Chip(np.ones((3, 3), np.uint8))
    (tmp_path / "a.pcap").write_bytes(
        pcap(packer.context(0) + packer.packets(block) + chip_packets(chip, 9.25))
    )
    names = "type", "seq", "len", "sid", "oui", "pcc", "ts_int", "ts_frac_picosecond"
    fields = [f"-evrt.{name}" for name in names] + ["-e_ws.malformed"]
    output = subprocess.check_output(
        [program("tshark"), "-nr", tmp_path / "a.pcap", "-Tfields", *fields], text=True
    )
    assert [[int(value, 0) for value in line.split()] for line in output.splitlines()] == [
        [4, 0, 27, 0xABCD0000, 0x6A621E, 1, 1_700_000_000, 500_000_000_000],
        [5, 0, 25, 0xABCD0000, 0x6A621E, 0xED01, 1_700_000_000, 500_000_000_000],
        [1, 13, 368, 0xABCD0000, 0x6A621E, 0, 1_700_000_002, 1_000_000_000],
        [1, 13, 46, 0xABCD0000 + 361, 0x6A621E, 0, 1_700_000_002, 1_000_000_000],
        [3, 0, 17, 0, 0x6A621E, 0xED02, 9, 250_000_000_000],
    ]


def test_fields_lie_at_their_documented_offsets():
    packer = PulsePacker(RADAR, 2, np.int16, fresh=True)
    signal, radar = packer.context()
    assert struct.unpack_from(">II", signal, 28) == (0xFBB98000, 100)
    assert struct.unpack_from(">q", signal, 52)[0] == 9.39e9 * 2**20
    assert struct.unpack_from(">q", signal, 76)[0] / 2**20 == pytest.approx(299_792_458 / 30)
    assert signal[100:].hex() == "a00003cf00000000"
    assert struct.unpack_from(">HHIHHIQ", radar, 28) == (1, 1, 0xA00003CF, 2, 2, 1_700_000_000, 5 * 10**11)
    assert struct.unpack_from(">4d", radar, 52) == (1000, 9.39e9, 2000, 15)
    assert np.isnan(struct.unpack_from(">d", radar, 84))
    assert radar[92:] == b"HH\0\0" + zlib.crc32(radar[28:96]).to_bytes(4)
    (data,) = packer.packets(Pulses(np.array([[[1, -2], [3, 4]]], np.int16), 0, RADAR))
    assert data[28:].hex() == "0001fffe00030004"
    (chip,) = chip_packets(Chip(np.array([[1.0, 2.0]], np.float32), 0.2, 17), 0)
    assert struct.unpack(">4HI2d2f", chip[28:]) == (0, 1, 1, 2, 0x8E0007DF, 0.2, 17, 1, 2)


@pytest.mark.parametrize("mtu", [576, 1500, 9000])
def test_packets_fit_the_mtu(mtu):
    block = Pulses(np.zeros((1, 16384, 2)), 0, RADAR)
    packets = PulsePacker(RADAR, 16384, np.float32, mtu).packets(block)
    packets += chip_packets(Chip(np.zeros((128, 128), np.float32)), 0, mtu)
    assert mtu - 8 <= max(map(len, packets)) + 28 <= mtu


def test_what_the_wire_cannot_carry_is_refused():
    with pytest.raises(InputError, match="1970 to 2105"):
        PulsePacker(Radar(1000, start_utc_s=-1), 4, np.int16)
    with pytest.raises(InputError, match="MTU of 100"):
        PulsePacker(RADAR, 4, np.int16, mtu=100)
    with pytest.raises(InputError, match="crop it"):
        chip_packets(Chip(np.zeros((2000, 2000), np.float32)), 0)


def test_the_documented_front_end_is_understood():
    program_text = (
        (Path(__file__).parents[3] / "docs" / "reference" / "wire.md")
        .read_text()
        .split("```")[1]
        .removeprefix("python")
    )
    with Runtime(RunSettings(model="sea", source="udp://127.0.0.1:0", control=False)) as runtime:
        subprocess.run([sys.executable, "-c", program_text, runtime.source.rpartition(":")[2]], check=True)
    status = runtime.status()
    assert (status["pulses"], status["cells"], status["malformed"], status["unknown"]) == (1024, 16, 0, 0)
