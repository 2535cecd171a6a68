import numpy as np

import edgerad
import saved
import toys
from edgerad_sim.sar import Sensor, sar_chips


def test_the_sea_tables_come_from_the_labelled_records(cli, tmp_path):
    edgerad.write_capture(toys.capture(24_000, 8, target=4), tmp_path / "labelled")
    edgerad.write_capture(toys.capture(24_000, 8, seed=1), tmp_path / "bare")
    result = cli("reproduce", "sea", tmp_path)
    assert result.status == 0, result.err
    assert "bare" in result.err
    for title in ("Feature domains, window 512", "Separability G, window 128", "Classifiers, window 128"):
        assert title in result.out
    assert "kmeans-svm" in result.out


def test_mstar_chips_are_sorted_into_the_splits_by_their_headers(cli, tmp_path):
    types = {"howitzer": "2s1_gun", "pickup": "brdm2_truck", "tank": "zsu23-4_gun"}
    for depression_deg, count in ((17, 6), (30, 2)):
        looks = sar_chips(count, depression_deg, Sensor(depression_deg=depression_deg), list(types))
        for index, look in enumerate(looks):
            header = {"TargetType": types[look.label], "DesiredDepression": depression_deg}
            saved.phoenix(tmp_path / f"HB{depression_deg}{index:03}.000", look.chip.pixels, **header)
    result = cli("reproduce", "sar", tmp_path)
    assert result.status == 0, result.err
    assert "30 degrees: 18 chips to train, 6 to test" in result.out
    assert "pca-ksrc" in result.out
    assert result.err.count("is left out") == 3


def test_a_folder_without_originals_is_refused(cli, tmp_path):
    np.save(tmp_path / "chip.npy", np.ones((64, 64)))
    result = cli("reproduce", "sar", tmp_path)
    assert result.status == 1
    assert "no MSTAR Phoenix files" in result.err
