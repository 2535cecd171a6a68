"""Packets and messages back into samples, with no sockets."""

import math
import struct
from collections import Counter

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import edgerad
from edgerad.pulses.raw.streams import StreamCompressor
from edgerad.pulses.vita.assembly import Assembler
from edgerad.pulses.vita.samples import VitaSamples
from edgerad_frontends.gnuradio.messages import MessageStream, split_header
from edgerad_frontends.ti.dca1000 import Dca1000Packets
from rawdata import compressed, describe, fmcw_scene

STREAM = np.random.default_rng(0).bytes(400 * 300)
# From GNU Radio 3.10.5: two samples, tagged with a tuple, a dict, four vectors and a pair.
TAGGED = bytes.fromhex(
    "f05f010000000000000000070000000000000000000000000000000200016b0c000000020b0000000000000005043fe000000000"
    "00000100000000000000000200016b0907020001610d0000010000000000060100000000000000000200016b0a08000000020100"
    "3f800000400000000100000000000000000200016b0a0a000000010100000000003f8000000100000000000000000200016b0a03"
    "00000001010000030100000000000000000200016b08000000020500000000000000003ff0000000000000050000000000000000"
    "3ff00000000000000100000000000000000200016b07000300000003010000803f000000400000404000008040"
)
fixtures_too = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def radar(tmp_path):
    return edgerad.load_radar(describe(tmp_path))


def dca(sizes=(400,) * 300):
    starts = np.cumsum([0, *sizes]).tolist()
    return [
        struct.pack("<I", n + 1) + at.to_bytes(6, "little") + STREAM[at : at + size]
        for n, (at, size) in enumerate(zip(starts, sizes, strict=False))
    ]


def vita(
    sizes=(400,) * 300,
    tsi=1,
    tsf=2,
    stream=7,
    bare=False,
    bits=16,
    second=1_700_000_000,
    payloads=None,
    late_samples=0,
):
    """Data packets at 128,000 samples a second, after a context packet unless they are `bare`."""
    packets, starts = [], np.cumsum([0, *sizes]).tolist()
    for at, size in zip(starts, sizes, strict=False):
        sample = at // 4 + 127_000 + late_samples
        fraction = {0: 0, 1: sample % 128_000, 2: sample % 128_000 * 10**12 // 128_000, 3: sample}[tsf]
        body = b"" if bare else struct.pack(">IQ", stream, 0x006A621E << 32)
        body += struct.pack(">I", second + sample // 128_000) * bool(tsi) + fraction.to_bytes(8) * bool(tsf)
        body += (payloads(at, size) if payloads else STREAM[at : at + size]) + bytes(4 * bare)
        packets.append(
            struct.pack(">HH", (0x0400 if bare else 0x1800) | tsi << 6 | tsf << 4, 1 + len(body) // 4) + body
        )
    context = struct.pack(
        ">HHIIqqII",
        0x4000,
        9,
        stream,
        0x08208000,
        10**10 << 20,
        128_000 << 20,
        0xA0000000 | (bits - 1) * 65,
        0,
    )
    return [context] * (not bare) + packets


def fed(assembler, packets, step=7, start_s=0.0, finish=True):
    frames = []
    for first in range(0, len(packets), step):
        batch = packets[first : first + step]
        data = np.full((len(batch), 2048), 0xEE, np.uint8)
        for row, packet in zip(data, batch, strict=True):
            row[: len(packet)] = np.frombuffer(packet, np.uint8)
        frames += assembler.feed(data, np.array([*map(len, batch)]), start_s + first / 1280)
    return frames + (assembler.flush(math.inf) if finish else [])


def content(frames):
    """The bytes of one stream, each checked to lie at its offset."""
    assert len({id(frame.stream) for frame in frames}) == 1
    assert all(frame.data.tobytes() == STREAM[frame.offset : frame.stop] for frame in frames)
    return b"".join(frame.data.tobytes() for frame in frames)


PROTOCOLS = pytest.mark.parametrize(("kind", "packets"), [(Dca1000Packets, dca), (VitaSamples, vita)])


@PROTOCOLS
@fixtures_too
@given(seed=st.integers(0, 10**6), step=st.integers(1, 40))
def test_loss_repeats_and_reordering_cost_only_the_lost_packets(radar, kind, packets, seed, step):
    rng = np.random.default_rng(seed)
    sizes = (4 * rng.integers(80, 101, 300)).tolist()
    sent, lost = packets(sizes), set(rng.integers(20, 280, 5).tolist())
    sent, before = sent[-300:], sent[:-300]
    times = [
        (n + (n > 10) * rng.uniform(0, 5), n) for n in [*range(300), *range(20, 300, 9)] if n not in lost
    ]
    frames = fed(assembler := kind(radar), before + [sent[n] for _, n in sorted(times)], step)
    lost_bytes = sum(sizes[n] for n in lost)
    assert len(content(frames)) == sum(sizes) - lost_bytes
    assert assembler.counts["lost_samples"] == lost_bytes // 4
    assert assembler.counts["late"] == len(times) - 300 + len(lost)


@PROTOCOLS
def test_a_restart_is_a_new_stream_and_a_burst_of_repeats_is_not(radar, kind, packets):
    assembler, small = kind(radar), (200,) * 600
    first = fed(assembler, packets(small) + packets(small)[:30], finish=False) + assembler.flush(2.0)
    assert (content(first), assembler.counts["restarts"]) == (STREAM, 0)
    again = fed(assembler, packets(small), start_s=5.0)
    assert (content(again), assembler.counts["restarts"]) == (STREAM, 1)
    assert again[0].stream is not first[0].stream


@PROTOCOLS
@fixtures_too
@given(st.lists(st.tuples(st.integers(20, 290), st.integers(0, 27), st.integers(0, 255)), max_size=8))
def test_damaged_copies_of_packets_never_raise_or_end_the_stream(radar, kind, packets, damage):
    sent = packets()
    for number, at, value in damage:
        sent.insert(number, sent[number][:at] + bytes([value]) + sent[number][at + 1 :])
    assembler = kind(radar)
    frames = [frame for frame in fed(assembler, sent) if isinstance(frame, edgerad.Samples)]
    assert sum(len(frame.data) for frame in frames) >= len(STREAM) - 800 * len(damage)
    assert assembler.counts["restarts"] == 0


@pytest.mark.parametrize(
    ("form", "start_utc_s"),
    [
        ({"tsi": 1}, 1_700_000_000.9921875),
        ({"tsi": 2, "second": 1_700_000_018 - 315_964_800}, 1_700_000_000.9921875),
        ({"tsi": 3, "tsf": 1}, 1_700_000_000.9921875),
        ({"tsi": 0, "tsf": 3}, None),
        ({"bare": True}, 1_700_000_000.9921875),
    ],
    ids=["utc", "gps", "posix-count", "free-running", "no-id-no-context-trailer"],
)
def test_each_kind_of_vita_timestamp_places_the_samples(radar, form, start_utc_s):
    frames = fed(VitaSamples(radar), vita(**form))
    assert content(frames) == STREAM
    assert frames[0].stream.datatype == "ci16_be"
    assert frames[0].stream.start_utc_s == pytest.approx(start_utc_s, abs=1e-6)


@pytest.mark.parametrize(("pause_s", "restarts"), [(100, 0), (100.001, 1)])
def test_a_vita_sender_that_pauses_for_no_whole_packets_has_begun_again(radar, pause_s, restarts):
    later = vita(second=1_700_000_000 + int(pause_s), late_samples=round(pause_s % 1 * 128_000))
    frames = fed(assembler := VitaSamples(radar), vita((400,) * 299 + (400 - 200 * restarts,)) + later)
    assert assembler.counts["restarts"] == restarts
    assert bool(assembler.counts["lost_samples"]) != restarts
    if restarts:
        assert content([frame for frame in frames if frame.stream is frames[-1].stream]) == STREAM
        assert frames[-1].stream.start_utc_s - frames[0].stream.start_utc_s == pytest.approx(
            pause_s, abs=1e-5
        )


@pytest.mark.parametrize("tsi", [1, 2, 3])
def test_plain_vita_without_a_description_is_refused_however_short(tsi):
    assert "--radar" in fed(Assembler(), vita(tsi=tsi))[0].cause


def gated(pulses_a_packet, second, late_samples=0, period=256):
    """Packets from a receiver that keeps 128 samples of each pulse."""
    size, packets = 512 * pulses_a_packet, vita()[:1]
    for number in range(len(STREAM) // size):
        late = late_samples + number * pulses_a_packet * period
        data = STREAM[number * size :][:size]
        packets += vita((size,), second=second, late_samples=late, payloads=lambda *_, data=data: data)[1:]
    return packets


@pytest.mark.parametrize("pulses_a_packet", [1, 2])
def test_a_gated_receiver_that_starts_again_is_no_fault_but_a_wrong_prf_is(tmp_path, pulses_a_packet):
    radar = edgerad.load_radar(describe(tmp_path, prf_hz=500))
    first = fed(assembler := VitaSamples(radar), gated(pulses_a_packet, 100), finish=False)
    assert STREAM.startswith(content(first))
    assert len(content(first)) > 0.99 * len(STREAM)
    again = fed(assembler, gated(pulses_a_packet, 200, late_samples=77), start_s=5.0)
    assert ({type(frame) for frame in again}, assembler.counts["restarts"]) == ({edgerad.Samples}, 1)
    wrong = fed(VitaSamples(radar), gated(pulses_a_packet, 100, period=300))
    assert any("prf_hz" in frame.cause for frame in wrong if isinstance(frame, edgerad.Refusal))


def test_twelve_bit_samples_are_unpacked(radar):
    values = np.frombuffer(STREAM, ">u2") & 0xFFF0

    def packed(at, size):
        bits = np.unpackbits(values[at // 2 : (at + size) // 2].astype(">u2").view(np.uint8))
        return np.packbits(bits.reshape(-1, 16)[:, :12]).tobytes()

    frames = fed(VitaSamples(radar), vita(bits=12, payloads=packed))
    np.testing.assert_array_equal(np.concatenate([frame.data for frame in frames]).view(">u2"), values)


def test_a_second_vita_sender_is_ignored_and_one_without_timestamps_is_refused(radar):
    mixed = [packet for pair in zip(vita(stream=8), vita()[20:], strict=False) for packet in pair]
    assert content(fed(VitaSamples(radar), vita()[:20] + mixed)) == STREAM
    assert "timestamp" in fed(VitaSamples(radar), vita(tsf=0))[0].cause


def test_the_tags_of_a_real_gnu_radio_message_are_skipped():
    item, start = split_header(TAGGED)
    assert (item, np.frombuffer(TAGGED[start:], np.complex64).tolist()) == (0, [1 + 2j, 3 + 4j])


def test_headers_show_a_late_start_a_loss_and_a_restart_of_a_flowgraph():
    def message(item):
        return struct.pack("<HBQQ", 0x5FF0, 1, item, 0) + STREAM[64 * item : 64 * (item + 5)]  # vectors of 8

    stream = MessageStream(counts := Counter(), 8)
    frames = stream.add([message(item) for item in (100, 105, 115)] + [TAGGED[:40]]) + stream.add(
        [message(120)]
    )
    assert len(content(frames)) == 4 * 320
    assert stream.add([message(0)])[0].stream is not frames[0].stream
    assert counts == {"packets": 6, "lost_samples": 40, "malformed": 1, "restarts": 1}


@pytest.mark.parametrize("item_bytes", [8, 64])
def test_a_loss_just_after_the_first_message_does_not_spoil_the_rest(item_bytes):
    messages = [
        struct.pack("<HBQQ", 0x5FF0, 1, 320 * n // item_bytes, 0) + STREAM[320 * n : 320 * (n + 1)]
        for n in (0, 2, 3, 4, 5)
    ]
    frames = MessageStream(Counter(), 8).add(messages)
    assert content([frame for frame in frames if frame.stream is frames[-1].stream]) == STREAM[640:1920]


def difi(payloads, word, context_flags=0x49E0, rate_hz=128_000, second=1_700_000_000):
    """As gr-difi sends: a context packet of 108 bytes, and then data with a class and picoseconds."""

    def packet(flags, sample, body):
        stamp = divmod(sample * 10**12 // rate_hz + (second + 1) * 10**12 - 10**7, 10**12)
        return struct.pack(">HHIQIQ", flags, 7 + len(body) // 4, 0, 0x006A621E << 32, *stamp) + body

    fields = struct.pack(">II40xq16xI4x", 0xFBB98000, 100, rate_hz << 20, word)
    data = [packet(0x18E0, 128 * number, row.tobytes()) for number, row in enumerate(payloads)]
    return [packet(context_flags, 0, fields), *data]


@pytest.mark.parametrize(
    ("word", "dtype", "context_flags"),
    [
        (0xA00007CF, "<i2", 0x49E0),
        (0xA00007CF, ">i2", 0x49E0),
        (0xA00003CF, "<i2", 0x49E0),
        (0xA00001CF, "<i2", 0x4900),
        (0xA00003C7, "i1", 0x49E0),
        (0xA00001C7, "i1", 0x4900),
    ],
)
def test_each_of_gr_difis_streams_gives_the_cells_of_its_samples(tmp_path, radar, word, dtype, context_flags):
    counts = (fmcw_scene() / 3)[..., None].view(float).round().astype(dtype)
    frames = fed(assembler := VitaSamples(radar), difi(counts, word, context_flags))
    iq = np.concatenate([block.iq for block in StreamCompressor(radar, "test").compressed(frames)])
    np.testing.assert_array_equal(iq.view(np.complex64)[..., 0], compressed(tmp_path, counts)[1])
    assert assembler.counts["lost_samples"] == assembler.counts["malformed"] == 0


@pytest.mark.parametrize("rate_hz", [250_000_000, 400_000_000, 6_400_000_000])
def test_utc_times_place_the_samples_of_a_fast_converter(tmp_path, rate_hz):
    keys = {
        "sample_rate_hz": rate_hz,
        "prf_hz": rate_hz / 128,
        "duration_s": 128 / rate_hz,
        "bandwidth_hz": 1e8,
    }
    rows = np.frombuffer(STREAM, np.uint8)[: 230 * 512].reshape(230, 512)
    assembler = VitaSamples(edgerad.load_radar(describe(tmp_path, **keys)))
    frames = fed(assembler, difi(rows, 0xA00003CF, rate_hz=rate_hz))
    assert (content(frames), assembler.counts["malformed"]) == (rows.tobytes(), 0)
    assert frames[0].stream.start_utc_s == pytest.approx(1_700_000_000.99999, abs=1e-6)
