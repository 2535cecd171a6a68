"""Raw samples through real sockets and pipes."""

import socket
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import edgerad
from edgerad.pulses.raw.streams import StreamCompressor
from edgerad_sim.link import Link
from edgerad_sim.raw import wire
from rawdata import CHIRP, cells_of, chirps, describe, fmcw_scene, front_end, noise, opened
from streams import comparable, feed, running, send, until


def stored_records(model, path, radar):
    return comparable(
        edgerad.infer(model, path, everything=True, read_options=edgerad.ReadOptions(radar_file=radar)),
        "utc_s",
    )


def packets_in(bursts):
    return [packet for burst in bursts for packet in burst.packets]


@pytest.fixture(scope="module")
def dropped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dropped")
    samples = np.delete(fmcw_scene(1000).ravel()[50:], slice(60_000, 60_040)).astype(np.complex64)
    samples.tofile(folder / "a.cf32")
    radar = describe(folder, range_zero="leakage", datatype="cf32_le")
    return samples.view(np.uint8), edgerad.load_radar(radar), opened(folder / "a.cf32", radar)


@given(st.lists(st.integers(1, 10**6), max_size=30, unique=True))
@settings(suppress_health_check=[HealthCheck.too_slow])
def test_a_stream_gives_the_files_pulses_however_it_is_cut(dropped, cuts):
    data, radar, capture = dropped
    stream, edges = edgerad.SampleStream(), [0, *sorted(cuts), len(data)]
    pieces = [edgerad.Samples(data[a:b], a, stream) for a, b in zip(edges, edges[1:], strict=False)]  # noqa: RUF007
    blocks = list(StreamCompressor(radar, "test").compressed(pieces))
    numbers = [pulse for block in blocks for pulse in range(block.first_pulse, block.stop_pulse)]
    assert numbers == [p for block in capture.blocks() for p in range(block.first_pulse, block.stop_pulse)]
    np.testing.assert_array_equal(
        np.concatenate([b.iq for b in blocks]).view(np.complex64)[..., 0], cells_of(capture)
    )


@pytest.mark.parametrize("kind", ["fmcw", "fmcw-real", "chirp", "sdr"])
def test_plain_vita_gives_the_records_of_the_file(toy_model, tmp_path, kind):
    radar, path = front_end(kind).describe(tmp_path), front_end(kind).write(tmp_path, 0.6)
    with running(toy_model, radar=str(radar)) as runtime:
        feed(
            runtime, packets_in(wire.difi_bursts(front_end(kind), 0.6, Link(mtu=576), start_s=1_700_000_000))
        )
    assert comparable(live := runtime.collected.of("window"), "utc_s") == stored_records(
        toy_model, path, radar
    )
    assert live[0]["utc_s"] == pytest.approx(1_700_000_000 + live[0]["time_s"], abs=1e-5)


def test_a_dca1000_gives_the_records_of_its_file_through_a_swap_and_a_clip_replays(cli, toy_recipe, tmp_path):
    kit, model = front_end("ti-four-lane"), tmp_path / "ti.onnx"
    radar, path = kit.describe(tmp_path), kit.write(tmp_path, 2.5)
    assert cli("train", toy_recipe, path, "--radar", radar, "-o", model).status == 0
    packets = packets_in(wire.dca1000_bursts(wire.chunks(kit, 2.5, 1456, Link())))
    clips = {"folder": str(tmp_path / "clips"), "on": "detection"}
    with running(model, source="dca1000://127.0.0.1:0", radar=str(radar), clips=clips) as runtime:
        for half in packets[:4000], packets[4000:]:
            send(half, runtime.source.replace("dca1000", "udp"), lambda: runtime.status()["packets"])
            runtime.swap(model)
    live = comparable(runtime.collected.of("window"), "utc_s")
    assert live == stored_records(model, path, radar)
    assert sorted({record["time_s"] for record in live}) == pytest.approx(0.05 * np.arange(50))
    replayed = comparable(edgerad.infer(model, min((tmp_path / "clips").glob("*-meta"))), "utc_s")
    assert replayed and all(record in live for record in replayed)


@pytest.mark.parametrize("scheme", ["zmq", "zmq-pull"])
def test_zeromq_gives_the_records_of_the_file(toy_model, tmp_path, scheme):
    radar, path = front_end("fmcw").describe(tmp_path), front_end("fmcw").write(tmp_path, 0.6)
    with socket.create_server(("127.0.0.1", 0)) as free:
        source = f"{scheme}://127.0.0.1:{free.getsockname()[1]}"
    with running(toy_model, source=source, radar=str(radar)) as runtime:
        wire.send_raw(front_end("fmcw"), 0.6, source, Link(speed=20), iter)
        until(lambda: runtime.status()["pulses"] == 600)
    assert comparable(runtime.collected.of("window"), "utc_s") == stored_records(toy_model, path, radar)


def piped(data, *words):
    line = [sys.executable, "-m", "edgerad", *map(str, words), "--source", "-"]
    return subprocess.run(line, input=data, capture_output=True, timeout=60, check=False)


def test_standard_input_is_run_and_recorded_to_its_end(cli, tmp_path):
    radar, path = front_end("code").describe(tmp_path), front_end("code").write(tmp_path, 3)
    data = path.with_suffix(".sigmf-data").read_bytes()
    ran = piped(data, "run", "sea", "--radar", radar, "--format", "csv", "--set", "tracker.name=none")
    assert ran.returncode == 0
    assert (
        ran.stdout.count(b"\n")
        == cli("infer", "sea", path, "--radar", radar, "--format", "csv").out.count("\n")
        > 9
    )
    assert piped(data, "record", tmp_path / "kept", "--radar", radar).returncode == 0
    (kept,) = edgerad.find_captures(tmp_path / "kept")
    np.testing.assert_array_equal(cells_of(edgerad.open_capture(kept)), cells_of(opened(path, radar)))
    wrong = piped(data, "run", "sea", "--radar", describe(tmp_path, datatype="ci16_le"), "--records", "track")
    assert (wrong.returncode, wrong.stdout) == (1, b"")
    assert b"repeat every 256" in wrong.stderr


@pytest.mark.parametrize("source", ["-", "zmq://127.0.0.1:0", "dca1000://127.0.0.1:0"])
def test_a_source_of_raw_samples_needs_a_description(cli, source):
    result = cli("run", "sea", "--source", source)
    assert result.status == 2
    assert "--radar" in result.err


def test_a_stream_that_changes_from_its_description_is_a_fault_until_it_changes_back(tmp_path):
    good = fmcw_scene(1000).astype(np.complex64)
    data = np.concatenate([good, 1j * good.conj(), good]).view(np.uint8).ravel()
    stream, radar = edgerad.SampleStream("cf32_le"), edgerad.load_radar(describe(tmp_path))
    pieces = [edgerad.Samples(data[at : at + 10_240], at, stream) for at in range(0, len(data), 10_240)]
    frames = list(StreamCompressor(radar, "test").compressed(pieces))
    firsts = [frame.first_pulse for frame in frames if isinstance(frame, edgerad.Pulses)]
    assert not [first for first in firsts if 1400 < first < 2000]
    assert firsts[-1] == 2990
    assert all("swapped" in frame.cause for frame in frames if isinstance(frame, edgerad.Refusal))


def test_the_status_reports_a_stream_that_is_not_what_was_described(toy_model, tmp_path):
    radar = describe(
        tmp_path, sample_rate_hz=256_000, samples_per_pulse=250, prf_hz=1024, duration_s=1 / 1024
    )
    with running(toy_model, radar=str(radar)) as runtime:
        feed(runtime, packets_in(wire.difi_bursts(front_end("fmcw"), 0.5, Link())))
        until(lambda: runtime.status()["state"] == "refused")
        assert "repeat every 256" in runtime.status()["fault"]
    assert runtime.collected.of("window") == runtime.collected.of("track") == []


def test_the_demo_shows_a_raw_front_end(cli):
    result = cli("demo", "--front-end", "fmcw", "--seconds", 2, "--speed", 2)
    assert result.status == 0
    assert "256 raw samples" in result.out


def test_plain_vita_without_a_description_is_a_fault_that_names_the_flag(toy_model):
    packets = packets_in(wire.difi_bursts(front_end("fmcw"), 0.02, Link()))
    with running(toy_model, silence_s=1.2) as runtime:
        until(lambda: send(packets, runtime.source) or "--radar" in (runtime.status()["fault"] or ""))
    assert runtime.collected.of("window") == []


def test_a_long_block_that_goes_wrong_gives_no_pulses(tmp_path):
    good, stream = fmcw_scene(1000).astype(np.complex64), edgerad.SampleStream()
    blocks = [good, np.concatenate([good[:500], 1j * good[500:].conj()])]
    pieces = [
        edgerad.Samples(b.view(np.uint8).ravel(), n * good.nbytes, stream) for n, b in enumerate(blocks)
    ]
    frames = StreamCompressor(edgerad.load_radar(describe(tmp_path)), "test").compressed(pieces)
    assert [type(frame) for frame in frames] == [edgerad.Pulses, edgerad.Refusal]


def test_bare_floats_on_standard_input_give_each_kind_of_record_that_is_asked_for(tmp_path):
    words = ["run", "sea", "--source", "-", "--radar", describe(tmp_path), "--all", "--format", "jsonl"]
    words += ["--records", "window", "--records", "status", "--set", "control=false"]
    samples = fmcw_scene(256).astype(np.complex64).tobytes()
    result = subprocess.run([sys.executable, "-m", "edgerad", *words], input=samples, capture_output=True)
    assert (result.returncode, b'"score"' in result.stdout, b'"state"' in result.stdout) == (0, True, True)


@pytest.mark.parametrize("first_pulse", [0, 512])
def test_a_steady_echo_is_taken_for_leakage_only_if_it_was_always_there(tmp_path, first_pulse):
    samples = noise((1024, 256)) + 300 * chirps(600, 0, 1024) * (np.arange(1024) >= first_pulse)[:, None]
    data = samples.astype(np.complex64).view(np.uint8).ravel()
    stream, radar = edgerad.SampleStream("cf32_le"), edgerad.load_radar(describe(tmp_path, CHIRP))
    pieces = [edgerad.Samples(data[at : at + 2**17], at, stream) for at in range(0, len(data), 2**17)]
    frames = StreamCompressor(radar, "test").compressed(pieces)
    assert {type(frame) for frame in frames} == {edgerad.Pulses if first_pulse else edgerad.Refusal}
