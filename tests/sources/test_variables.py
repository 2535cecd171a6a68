"""Finding the samples, their orientation and their PRF among a file's arrays."""

import struct

import h5py
import numpy as np
import pytest
import scipy.io

import edgerad
import saved
import toys
from edgerad import ReadOptions

Z = saved.complex_of(toys.noise(600, 4))


def read(path, **options):
    return saved.complex_of(saved.samples_of(edgerad.open_capture(path, ReadOptions(1000, **options))))


def test_a_missing_prf_names_its_flag_and_a_stated_one_wins(tmp_path, refusal, caplog):
    np.save(tmp_path / "z.npy", Z)
    assert refusal(tmp_path / "z.npy") == "it does not state its PRF; give --prf HZ"
    scipy.io.savemat(tmp_path / "csir.mat", {"Cdata": Z, "PRI_s": 2e-4})
    assert edgerad.open_capture(tmp_path / "csir.mat", ReadOptions(1000)).radar.prf_hz == 5000
    assert "--prf is not used" in caplog.text


@pytest.mark.parametrize("array", [Z[:, 0], Z[:, :1], Z[:, :1].T, np.c_[Z[:, 0].real, Z[:, 0].imag]])
def test_one_cell_is_read_and_a_model_that_needs_more_says_so(array, tmp_path, cli, toy_model):
    np.save(tmp_path / "z.npy", array)
    np.testing.assert_array_equal(read(tmp_path / "z.npy"), Z[:, :1])
    result = cli("infer", toy_model, tmp_path / "z.npy", "--prf", 1000)
    assert result.status == 1
    assert "cell" in result.err.removeprefix(f"edgerad: {tmp_path}")


def test_an_ambiguous_matrix_needs_its_orientation(tmp_path, refusal):
    wide = np.tile(Z, 400)
    np.save(tmp_path / "z.npy", wide)
    assert "--orientation" in refusal(tmp_path / "z.npy", prf_hz=1000)
    np.testing.assert_array_equal(read(tmp_path / "z.npy", orientation="pulse-cell"), wide)
    np.testing.assert_array_equal(read(tmp_path / "z.npy", orientation="cell-pulse"), wide.T)
    np.testing.assert_array_equal(read(tmp_path / "z.npy", cells=600), wide.T)


def test_sdrdsp_needs_a_choice_of_pulse_and_gives_its_prf(tmp_path, refusal):
    path, wide, headers = tmp_path / "staring.mat", np.tile(Z, 200), np.zeros((600, 48))
    headers[:, 0], headers[:, 25] = 48, 1697
    scipy.io.savemat(
        path, {"amplitude_complex_T1": Z, "amplitude_complex_T2": wide, "amplitude_complex_info": headers}
    )
    assert "(amplitude_complex_T1, amplitude_complex_T2); choose one with --variable" in refusal(path)
    assert "give --variable one of" in refusal(path, variable="T3")
    capture = edgerad.open_capture(path, ReadOptions(variable="amplitude_complex_T2"))
    assert (capture.radar.prf_hz, capture.pulse_count, capture.cell_count) == (1697, 600, 800)
    scipy.io.savemat(path, {"extract": Z, "amplitude_complex_info": headers})
    assert edgerad.open_capture(path).radar.prf_hz == 1697


@pytest.mark.parametrize("name", ["columns.mat", "structs.mat"])
def test_polarisation_chooses_among_pairs(name, tmp_path, refusal):
    saved.CAPTURES[name](tmp_path / name, toys.noise(600, 4))
    np.testing.assert_array_equal(read(tmp_path / name, polarisation="vv"), Z.imag + 1j * Z.real)
    assert refusal(tmp_path / name, polarisation="HV") == "it holds no HV; give --polarisation HH or VV"


def test_any_two_real_arrays_can_be_named_as_i_and_q(tmp_path, refusal):
    np.savez(tmp_path / "z.npz", first=Z.real, second=Z.imag)
    assert "no phase" in refusal(tmp_path / "z.npz", variable="first")
    np.testing.assert_array_equal(read(tmp_path / "z.npz", variable="first,second"), Z)


def test_matlab_may_be_big_endian_and_store_each_part_in_its_own_type(tmp_path):
    def element(kind, content):
        return struct.pack(">2I", kind, len(content)) + content + bytes(-len(content) % 8)

    parts = (
        element(6, struct.pack(">2I", 0x806, 0)) + element(5, struct.pack(">2I", 599, 4)) + element(1, b"z")
    )
    parts += element(2, Z[1:].real.astype("u1").tobytes("F")) + element(
        3, (-Z[1:].imag).astype(">i2").tobytes("F")
    )
    (tmp_path / "z.mat").write_bytes(b"MATLAB 5.0".ljust(124) + b"\1\0MI" + element(14, parts))
    np.testing.assert_array_equal(scipy.io.loadmat(tmp_path / "z.mat")["z"], Z[1:].conj())
    np.testing.assert_array_equal(read(tmp_path / "z.mat"), Z[1:].conj())


def test_objects_and_links_to_other_files_are_not_followed(tmp_path, refusal):
    np.save(tmp_path / "z.npy", np.array([{"z": Z}]))
    assert "no array of numbers" in refusal(tmp_path / "z.npy")
    saved.CAPTURES["plain.h5"](tmp_path / "other.h5", toys.noise(600, 4))
    with h5py.File(tmp_path / "z.h5", "w") as file:
        file["link"] = h5py.ExternalLink(tmp_path / "other.h5", "radar/iq")
        file.create_dataset("outside", (32,), np.complex64, external=[(tmp_path / "other.h5", 0, 256)])
    assert "no array of numbers" in refusal(tmp_path / "z.h5")
