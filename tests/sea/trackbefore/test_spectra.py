import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgerad
from edgerad_sea.trackbefore.dwell import Dwell, dwell_of
from edgerad_sea.trackbefore.neighbourhoods import cell_groups, stretches
from edgerad_sea.trackbefore.spectra import DB, doppler_spectra


@pytest.mark.parametrize("dtype", ["u1", "<i2", ">i2", "f8"])
@pytest.mark.parametrize(
    ("count", "cells", "dwell"),
    [
        (40, 14, Dwell(128, 128, 1)),
        (2, 301, Dwell(112, 112, 1)),
        (5, 3, Dwell(384, 128, 3)),
        (3, 5, Dwell(256, 64, 1, 4)),
    ],
)
def test_tiled_levels_equal_the_direct_formula(dtype, count, cells, dwell):
    """Up to one scale, and away from 0 Hz, where the offset is taken out."""
    iq = np.random.default_rng(0).integers(0, 200, (count * dwell.pulses, cells, 2)).astype(dtype)
    faults = np.zeros((count, cells), np.uint8)
    windows = edgerad.Windows(edgerad.Radar(1000.0), 0, dwell.pulses, dwell.pulses, faults, faults, iq)
    pulses = (iq @ [1, 1j]).reshape(count, -1, dwell.presummed, cells).sum(2).swapaxes(1, 2)
    pulses *= np.sin(np.pi * np.arange(pulses.shape[-1]) / pulses.shape[-1]) ** 2
    fine = np.roll(np.abs(np.fft.fft(pulses)) ** 2, dwell.pooled // 2, -1)
    expected_db = 10 * np.log10(fine.reshape(count, cells, dwell.bins, dwell.pooled).sum(-1))
    errors_db = (doppler_spectra(windows, dwell, {}).levels / DB - expected_db)[..., 2:-1]
    assert np.ptp(errors_db) < 0.3


@pytest.mark.parametrize(
    ("radar", "window", "expected"),
    [
        (edgerad.Radar(1000.0, 9.39e9), 128, (128, 128, 1)),
        (edgerad.Radar(1000.0), 512, (512, 128, 4)),
        (edgerad.Radar(1000.0), 32, (128, 128, 1)),
        (edgerad.Radar(4000.0), 128, (512, 512, 1)),
        (edgerad.Radar(4000.0), 512, (512, 512, 1)),
        (edgerad.Radar(1000.0, 3e9), 128, (304, 304, 1)),
        (edgerad.Radar(50_000.0), 8192, (8160, 1360, 1, 6)),
        (edgerad.Radar(10_000.0, 77e9), 1024, (960, 160, 6)),
        (edgerad.Radar(1000.0, burst_pulses=40, burst_period_s=0.1), 40, (32, 32, 1)),
    ],
)
def test_the_dwell_keeps_the_bins_about_as_wide_in_speed(radar, window, expected):
    faults = np.zeros((1, 1), np.uint8)
    assert dwell_of(edgerad.WindowGrid(radar, 0, window, window, faults, faults)) == Dwell(*expected)


def test_a_long_window_at_a_short_hop_gives_its_newest_pulses():
    faults = np.zeros((1, 1), np.uint8)
    assert dwell_of(edgerad.WindowGrid(edgerad.Radar(1000.0), 0, 512, 128, faults, faults)) == Dwell(
        128, 128, 1
    )


@given(st.lists(st.integers(1, 90), min_size=1, max_size=8), st.integers(1, 70))
def test_renewals_follow_the_stream_and_not_the_batches(counts, period):
    age, renewals, covered = 0, [], []
    for count in counts:
        for stretch, renews in stretches(age, count, period):
            covered += range(age + stretch.start, age + stretch.stop)
            renewals += [age + stretch.start] * renews
        age += count
    assert covered == list(range(age))
    assert renewals == [n for n in range(age) if n % period == 0 or (n < period and n.bit_count() == 1)]


@given(st.integers(1, 500), st.integers(1, 64))
def test_every_cell_is_a_member_of_its_group(cells, size):
    groups = cell_groups(cells, size)
    assert (groups.members[groups.of_cell] == np.arange(cells)[:, None]).any(axis=1).all()
    assert groups.members.max() == cells - 1
