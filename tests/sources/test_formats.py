"""What holds for every capture format."""

import contextlib
import struct
import subprocess
import sys
import tracemalloc
import zlib

import h5py
import numpy as np
import pytest

import edgerad
import saved
import toys
from edgerad import ReadOptions
from edgerad.pulses.captures import matrices

IQ = toys.noise(700, 14, target=2)
IQ[::50] = 250  # past the range of a signed byte


@pytest.fixture(params=saved.CAPTURES)
def saved_file(request, tmp_path):
    path = tmp_path / request.param
    saved.CAPTURES[request.param](path, IQ)
    return path, saved.options_for(request.param, 14)


def test_samples_and_scores_are_those_of_the_sigmf_twin(saved_file, toy_model, tmp_path):
    path, options = saved_file
    np.testing.assert_array_equal(saved.samples_of(edgerad.open_capture(path, options)), IQ)
    found, twin = (
        [record["score"] for record in edgerad.infer(toy_model, file, everything=True, read_options=options)]
        for file in (path, saved.sigmf(tmp_path / "twin", IQ))
    )
    assert len(found) == 5 * 14
    assert found == twin


def test_any_stretch_can_be_read_in_any_order(saved_file, monkeypatch):
    monkeypatch.setattr(matrices, "READ_AHEAD_PULSES", 100)
    capture, rng = edgerad.open_capture(*saved_file), np.random.default_rng(0)
    np.testing.assert_array_equal(saved.samples_of(capture, 37), IQ)
    for first, count in zip(rng.integers(0, 600, 15), rng.integers(1, 100, 15), strict=True):
        rows = capture.read_rows(int(first), int(first + count))
        assert rows.flags.c_contiguous
        assert rows.dtype.isnative
        np.testing.assert_array_equal(rows, IQ[first : first + count])


@pytest.mark.parametrize("kept", [0, 0.002, 0.501, 0.801])
def test_a_truncated_file_is_refused(saved_file, kept, refusal):
    path, options = saved_file
    content = path.read_bytes()
    path.write_bytes(content[: int(kept * len(content))])
    assert "; " in refusal(path, **vars(options))


def test_damage_never_raises_anything_but_an_input_error(saved_file):
    path, options = saved_file
    content, rng = path.read_bytes(), np.random.default_rng(0)
    for _ in range(20):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[rng.integers(-150, 600, 3)] = rng.choice([0, 1, 0x7F, 0x80, 0xFF], 3)
        path.write_bytes(damaged)
        with contextlib.suppress(edgerad.InputError):
            capture = edgerad.open_capture(path, options)
            assert len(saved.samples_of(capture)) == capture.pulse_count


@pytest.mark.parametrize("name", ["transposed.npy", "stored.npz", "v73.mat", "1998.cdf", "raw.cs16"])
def test_memory_is_a_small_part_of_the_file(name, tmp_path):
    path = tmp_path / name
    saved.CAPTURES[name](path, np.tile(IQ, (200, 1, 1)))
    tracemalloc.start()
    pulses = sum(len(b.iq) for b in edgerad.open_capture(path, saved.options_for(name, 14)).blocks(1024))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pulses == 140_000
    assert peak < path.stat().st_size / 4


def huge_npy(path):
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<c8", "fortran_order": False, "shape": (2**40, 14)}
        )


def huge_mat(path):
    """A compressed variable that begins honestly with 2**24 x 14 complex zeros."""
    plane = 8 * 14 * 2**24
    start = struct.pack("<10I", 14, 2 * plane + 56, 6, 8, 0x806, 0, 5, 8, 2**24, 14)
    packed = zlib.compress(start + struct.pack("<2H4s2I", 1, 1, b"z", 9, plane) + bytes(2**20))
    path.write_bytes(b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<2I", 15, len(packed)) + packed)


def huge_hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("z", (2**30, 14), np.complex64, compression="gzip")


def huge_netcdf(path):
    saved.ipix_1993(path, IQ)
    path.write_bytes(path.read_bytes().replace(struct.pack(">I", 700), struct.pack(">I", 2**31 - 1), 1))


BOMBS = {
    "huge.npy": (huge_npy, "cut short"),
    "huge.npz": (lambda p: np.savez_compressed(p, np.zeros((2**17, 9), np.complex128)), "claim to unpack"),
    "huge.mat": (huge_mat, "claim to unpack"),
    "huge.h5": (huge_hdf5, "claim to unpack"),
    "huge.cdf": (huge_netcdf, "cut short"),
    "huge.zip": (lambda path: saved.zipped(path, {"iq.dat": b"0 0\n" * (2**22 + 1)}), "claim to unpack"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_huge_claim_is_refused_before_memory_is_spent(name, tmp_path, refusal):
    make, cause = BOMBS[name]
    make(tmp_path / name)
    tracemalloc.start()
    message = refusal(tmp_path / name, prf_hz=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert cause in message
    assert peak < 2**23


@pytest.mark.parametrize("last", ["v7.mat", "1993.CDF", "plain.h5"])
def test_only_matlab_netcdf_and_hdf5_need_an_extra(tmp_path, last):
    names = ["plain.npy", "packed.npz", "raw.cs16", "text.zip", last]
    for name in names:
        saved.CAPTURES[name](tmp_path / name, IQ)
    script = """
import sys
sys.modules.update(scipy=None, h5py=None)
import edgerad
try:
    for name in sys.argv[1:]:
        print(edgerad.open_capture(name, edgerad.ReadOptions(1000, cells=14)).pulse_count)
except edgerad.EdgeradError as error:
    print(error)
"""
    lines = subprocess.check_output(
        [sys.executable, "-c", script, *names], cwd=tmp_path, text=True
    ).splitlines()
    assert lines[:-1] == ["700"] * 4
    assert lines[-1].startswith(f"{last}: ")
    assert lines[-1].endswith("pip install '.[formats]'")


def test_raw_iq_names_the_flags_that_it_lacks(tmp_path, refusal):
    path = tmp_path / "pier.bin"
    path.write_bytes(b"header" + IQ.astype(">f4").tobytes())
    assert "give --datatype TYPE (such as ci16_le) and --prf HZ, or --radar" in refusal(path, cells=14)
    assert "not whole pulses" in refusal(path, prf_hz=1000, cells=14, datatype="cf32_be")
    options = ReadOptions(1000, range_step_m=15, cells=14, datatype="cf32_be", header_bytes=6)
    capture = edgerad.open_capture(path.rename(tmp_path / "any.name"), options)
    np.testing.assert_array_equal(saved.samples_of(capture), IQ)
    assert capture.radar.range_step_m == 15


def test_a_folder_gives_each_capture_once(tmp_path):
    for name in "a.npy", "b.npy":
        saved.CAPTURES["plain.npy"](tmp_path / name, IQ)
    saved.sigmf(tmp_path / "a", IQ)
    for stray in "a.state.npz", "notes.txt", "._b.npy", "overview.png":
        (tmp_path / stray).write_text("wind 12 knots")
    (tmp_path / "detections.csv").write_text("input,pulse,cell\nb.npy,0,1\n")
    assert [path.name for path in edgerad.find_captures(tmp_path)] == ["a.sigmf-meta", "b.npy"]


@pytest.mark.parametrize("name", ["v5.mat", "v7.mat", "structs.mat"])
@pytest.mark.parametrize("kept", [0.1, 0.3, 0.45])
def test_an_unfinished_download_of_a_matlab_file_is_refused(tmp_path, refusal, name, kept):
    saved.CAPTURES[name](path := tmp_path / name, np.tile(IQ, (9, 1, 1)) + toys.noise(6300, 14))
    content = path.read_bytes()
    path.write_bytes(content[: int(kept * len(content))].ljust(len(content), b"\0"))
    assert "copy it again" in refusal(path, prf_hz=1000)
