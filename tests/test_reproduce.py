import shutil

import numpy as np
import pytest
from PIL import Image

import edgerad
import saved
import toys
from edgerad_models.papers import mstar, sar, sea
from edgerad_sim.sar import Sensor, sar_chips

TYPES = {"howitzer": "2s1_gun", "pickup": "brdm2_truck", "tank": "zsu23-4_gun"}


def table(result, title):
    return [row for row in result.records if row["table"].startswith(title)]


def test_the_sea_tables_are_those_of_compare_on_each_pair(cli, toy_recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(sea, "CLASSIFIERS", ("svm",))
    (folder := tmp_path / "ipix").mkdir()
    paths = []
    for name, pulses in (("train", 8000), ("test", 12_000)):
        iq = toys.noise(pulses, 6, seed=pulses).astype(np.float32)
        iq[:, 2] += 7 * np.c_[np.cos(phase := 0.3 * np.arange(pulses)), np.sin(phase)]
        capture = edgerad.Capture.from_array(iq, toys.RADAR, [edgerad.Span("target", 2, 0, pulses)])
        paths.append(edgerad.write_capture(capture, folder / f"ipix30-{name}"))
    edgerad.write_capture(toys.capture(seed=1), folder / "bare")
    (folder / "stray.mat").write_text("notes")
    result = cli("reproduce", "sea", folder, "-r", toy_recipe, "--format", "jsonl")
    assert result.status == 0, result.err
    assert all(name in result.err for name in ("bare", "stray.mat")) and "ipix30" not in result.err
    titles = {row["table"].partition(":")[0] for row in result.records}
    assert titles == {"Table 3", "Table 4", "Table 5", "Figure 6", "Figure 7", "Figure 8"}
    words = "compare", paths[0], "--test", paths[1], "-r", "dml-eocsvm", "-c", "svm", "--format", "jsonl"
    expected = {row["model"].split("+")[-1]: row["pd_at_equal_pf"] for row in cli(*words).records}
    found = {row["classifier"]: row["pd"] for row in table(result, "Figure 7")}
    assert found.pop(str(toy_recipe)) >= 0 and found == expected and 0.05 < found["dml-eocsvm"] < 1
    short, long = table(result, "Figure 6")
    assert (short["record"], short["paper_pd"], short["pd"]) == ("30", "above 0.80", found["dml-eocsvm"])
    assert short["accuracy"] == pytest.approx((short["pd"] + 5 * 0.99) / 6)
    assert (short["paper_f1"], long["paper_f1"]) == (None, "above 0.90")


def test_a_whole_record_is_cut_at_70_percent_and_known_by_its_time(tmp_path):
    edgerad.write_capture(toys.capture(10_000, target=2), tmp_path / "19931118_162155_stareC0000")
    (split,) = sea._splits(tmp_path, edgerad.ReadOptions())
    assert (split.name, split.train[0].pulse_count, split.test[0].pulse_count) == ("310", 7000, 3000)


def test_the_sar_tables_come_from_the_fullest_lists_and_not_from_a_few_originals(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sar, "EXPERIMENTS", [e._replace(claims=e.claims[:1]) for e in sar.EXPERIMENTS])
    monkeypatch.setattr(sar, "RECIPES", sar.RECIPES[:1])
    for degrees, count in ((17, 6), (30, 4)):
        rows = ["path,label,depression"]
        for index, look in enumerate(sar_chips(count, degrees, Sensor(depression_deg=degrees), [*TYPES])):
            np.save(tmp_path / (name := f"{degrees}-{index}.npy"), look.chip.pixels)
            rows.append(f"{name},{TYPES[look.label]},{degrees}")
            if index % count == 0:
                header = {"TargetType": TYPES[look.label], "DesiredDepression": degrees}
                saved.phoenix(tmp_path / f"HB{degrees}{index:03}.000", look.chip.pixels, **header)
        (tmp_path / f"at-{degrees}.csv").write_text("\n".join(rows))
    (tmp_path / "30-0.npy").write_text("damaged")
    (tmp_path / "README.txt").write_text("notes")
    words = "-r", "pixels", "--format", "jsonl"
    result = cli("reproduce", "sar", tmp_path, *words, "--report", tmp_path / "r.html")
    assert result.status == 0, result.err
    assert "README.txt" in result.err and "30-0.npy" in result.err and result.err.count("is left out") == 3
    counts = [(row["train"], row["paper_train"], row["test"]) for row in table(result, "Table 5")]
    assert np.sum(counts, 0).tolist() == [18, 896, 11]
    paper, own = table(result, "Table 6: 30 degrees")
    assert (paper["recipe"], paper["paper"], own["recipe"], own["paper"]) == (
        "svm-ksrc",
        97.12,
        "pixels",
        None,
    )
    (row,) = cli("compare", tmp_path / "at-17.csv", "--test", tmp_path / "at-30.csv", *words).records
    assert own["recognised"] == pytest.approx(100 * row["recognised"])
    assert "not like for like" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("17_DEG/BMP2/HB03787.000.jpeg", ("BMP2", "9563", 17)),
        ("15_DEG/BMP2/HB03333.002.jpeg", ("BMP2", "c21", 15)),
        ("15_DEG/T62/HB14931.016.jpeg", ("T62", "", 15)),
        ("TARGETS/TEST/15_DEG/T72/SN_S7/HB03333.JPG", ("T72", "s7", 15)),
        ("17_DEG/COL2/SCENE1/T72/A04/HB19377.017.png", ("T72", "a04", 17)),
        ("train/ZSU_23_4/1.png", ("ZSU234", "", 17)),
        ("test/BMP2(SN_9566)/1.jpg", ("BMP2", "9566", 15)),
        ("test/45/brdm_2/1.jpg", ("BRDM2", "", 45)),
    ],
)
def test_a_copy_is_placed_by_its_folders_and_its_name(name, expected, tmp_path):
    (path := tmp_path / "mstar" / name).parent.mkdir(parents=True)
    Image.new("L", (8, 8)).save(path)
    ((look,),) = mstar.collections(tmp_path / "mstar", edgerad.ReadOptions()).values()
    assert look[1:4] == expected


def test_an_original_is_placed_by_its_header_and_counts_once(tmp_path):
    header = {"TargetType": "t72_tank", "TargetSerNum": "812", "DesiredDepression": 15}
    (tmp_path / "again").mkdir()
    shutil.copy(saved.phoenix(tmp_path / "HB03333.016", np.ones((8, 8)), **header), tmp_path / "again")
    ((look,),) = mstar.collections(tmp_path, edgerad.ReadOptions()).values()
    assert look[1:4] == ("T72", "812", 15)


def test_a_folder_without_the_papers_data_is_refused(cli, tmp_path):
    np.save(tmp_path / "chip.npy", np.ones((64, 64)))
    result = cli("reproduce", "sar", tmp_path)
    assert result.status == 1 and "no MSTAR chips" in result.err


def test_each_paper_offers_only_its_own_flags(cli):
    at_sea, of_chips = (cli("reproduce", paper, "--help").out for paper in ("sea", "sar"))
    assert "--prf" in at_sea and "--shadow" not in at_sea and "--land" not in at_sea
    assert "--shadow" in of_chips and "--prf" not in of_chips
