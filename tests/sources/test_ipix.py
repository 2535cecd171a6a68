import numpy as np
import pytest

import edgerad
import saved
from edgerad import Radar, ReadOptions, Span

BYTES = np.random.default_rng(0).integers(0, 255, (301, 2, 14, 4), np.uint8)


def read(path, **options):
    return saved.samples_of(edgerad.open_capture(path, ReadOptions(**options)), 100)


@pytest.mark.parametrize("unlimited", [False, True])
@pytest.mark.parametrize(
    ("polarisation", "transmitter", "channels"),
    [(None, 0, [3, 2]), ("HV", 0, [0, 1]), ("VH", 1, [0, 1]), ("VV", 1, [3, 2])],
)
def test_1993_is_unsigned_and_names_its_channels(tmp_path, polarisation, transmitter, channels, unlimited):
    saved.ipix(tmp_path / "a.cdf", BYTES, (3, 2, 0, 1), unlimited=unlimited)
    found = read(tmp_path / "a.cdf", polarisation=polarisation)
    np.testing.assert_array_equal(found, BYTES[:, transmitter][..., channels])


def test_a_renamed_record_keeps_its_radar_and_labels(tmp_path):
    saved.ipix(tmp_path / "renamed.nc", BYTES, (0, 1, 2, 3))
    capture = edgerad.open_capture(tmp_path / "renamed.nc")
    assert capture.radar == Radar(1000, 9.39e9, "HH", 2574, 15, 128.5, 752680563)
    labels = {7: "affected", 8: "target", 9: "affected", 10: "affected"}
    assert capture.spans == [Span(label, cell, 0, 301) for cell, label in labels.items()]
    saved.ipix(tmp_path / "19931107_135603_starea.cdf", BYTES, (0, 1, 2, 3), date="1993/11/07 14:00:00")
    assert not edgerad.open_capture(tmp_path / "19931107_135603_starea.cdf").spans


def test_one_transmitted_polarisation_has_no_axis(tmp_path, refusal):
    saved.ipix(tmp_path / "a.cdf", BYTES[:, 1], (0, 1, 2, 3), sent="V")
    assert edgerad.open_capture(tmp_path / "a.cdf").radar.polarisation == "VV"
    np.testing.assert_array_equal(read(tmp_path / "a.cdf", polarisation="VH"), BYTES[:, 1, :, 2:])
    assert refusal(tmp_path / "a.cdf", polarisation="HH") == "it holds no HH; give --polarisation VH or VV"


@pytest.mark.parametrize(("offsets", "like"), [((543, 559, 489, 528), 0), ((489, 528, 543, 559), 2)])
def test_1998_tells_the_like_pair_by_its_offset(tmp_path, offsets, like):
    counts = BYTES.astype(np.int16) - 127 + np.int16(offsets)
    saved.ipix(tmp_path / "a.cdf", counts, date="1998/02/26 21:43:17")
    np.testing.assert_array_equal(read(tmp_path / "a.cdf"), counts[:, 0, :, like : like + 2])
    np.testing.assert_array_equal(read(tmp_path / "a.cdf", like_channels="2,3"), counts[:, 0, :, 2:])


def test_1998_with_other_offsets_names_the_flag(tmp_path, refusal):
    saved.ipix(tmp_path / "a.cdf", BYTES.astype(np.int16))
    assert "--like-channels" in refusal(tmp_path / "a.cdf")


@pytest.mark.parametrize("unlimited", [False, True])
def test_a_turning_antenna_is_refused_but_jitter_about_north_is_not(tmp_path, refusal, unlimited):
    path, sweeps = tmp_path / "a.cdf", np.arange(len(BYTES))
    for azimuth in 128 + sweeps / 100, (350 + sweeps) % 360, 128 + 5 * np.sin(sweeps * np.pi / 150):
        saved.ipix(path, BYTES, (0, 1, 2, 3), azimuth, unlimited=unlimited)
        assert "scanning" in refusal(path)
    saved.ipix(path, BYTES, (0, 1, 2, 3), 0.02 * np.sin(sweeps) % 360, unlimited=unlimited)
    assert edgerad.open_capture(path).pulse_count == len(BYTES)
