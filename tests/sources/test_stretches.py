"""A stretch that was cut from a capture is no twin of it, and is known to overlap it."""

import numpy as np
import pytest

import edgerad
import saved
import toys
from edgerad.offline import make_splits

IQ = toys.noise(4000, 6)


@pytest.fixture
def original(tmp_path):
    np.savez(tmp_path / "pier.npz", z=saved.complex_of(IQ), prf=1000)
    return tmp_path / "pier.npz"


@pytest.mark.parametrize(("cut", "count"), [([], 1), (["--to", 2], 2), (["--from", 2], 2)])
def test_only_a_whole_copy_stands_for_its_original(original, cli, cut, count):
    assert cli("convert", original, *cut).status == 0
    assert len(edgerad.find_captures(original.parent)) == count


def test_a_twin_is_told_by_its_samples(original, tmp_path):
    for samples, count in (IQ, 1), (IQ[:2000], 2), (IQ[::-1], 2):
        saved.sigmf(tmp_path / "pier", samples)
        assert len(edgerad.find_captures(tmp_path)) == count


def test_the_overlap_guard_knows_stretches_and_stretches_of_them(original, tmp_path, cli):
    early, late, last = (tmp_path / f"{name}.sigmf-meta" for name in ("early", "late", "last"))
    cli("convert", original, "--to", 2, "-o", early)
    cli("convert", original, "--from", 2, "-o", late, "--to-datatype", "cf32_le")
    cli("convert", late, "--from", 1, "-o", last)
    for train, test in (original, early), (original, late), (last, original), (late, last):
        with pytest.raises(edgerad.InputError, match="also trained on"):
            make_splits("sea", [train], [test])
    for test in late, last:
        assert len(make_splits("sea", [early], [test])) == 1


@pytest.mark.parametrize(("labelled", "pulses"), [(False, [24000]), (True, [12000, 12000])])
def test_training_on_a_stretch_and_its_original_uses_each_pulse_once(tmp_path, cli, labelled, pulses):
    meta = saved.sigmf(tmp_path / "pier", toys.noise(24000, 6))
    cli("convert", meta, "--from", 4, "--to", 16, "-o", tmp_path / "late")
    if labelled:
        cli("label", tmp_path / "late.sigmf-meta", "--affected", 2)
    result = cli("train", "dml-eocsvm", tmp_path, "--classifier", "ca-cfar", "-o", tmp_path / "a.onnx")
    assert "it shares pulses with" in result.err
    trained_on = edgerad.load_model(tmp_path / "a.onnx").header["training"]["data"]
    assert [capture["pulses"] for capture in trained_on] == pulses
