import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import zoom

import edgerad
import saved
from edgerad import Chip, ReadOptions
from edgerad.core.offline.recipe import load_recipe
from edgerad.core.offline.training import gather
from edgerad.images.chips.explaining import evidence
from edgerad.images.chips.geometry import Geometry
from edgerad.images.chips.rereading import other_readings
from edgerad.images.chips.storage import likely_shadow, upright
from edgerad.images.scales import likely_scales
from edgerad_sim.sar import Sensor, sar_chips

pytestmark = pytest.mark.filterwarnings("error")
GEOMETRY = Geometry(0.2, 0.2, 17, (15, 17))


def picture(values):
    return np.round(255 * (values - values.min()) / np.ptp(values)).astype(np.uint8)


def decibels(pixels, span=200):
    return np.maximum(20 * np.log10(pixels / pixels.max()), -span)


WAYS = {
    "power": (np.square, {"scale": "power"}),
    "quarter power": (lambda pixels: picture(np.sqrt(pixels)), {"scale": "quarter-power"}),
    "decibels": (decibels, {"scale": "db"}),
    "positive decibels": (lambda pixels: decibels(pixels) + 120, {"scale": "db"}),
    "a picture of 45 dB": (lambda pixels: picture(decibels(pixels, 45)), {"scale": "db"}),
    "a picture of 70 dB": (lambda pixels: picture(decibels(pixels, 70)), {"scale": "db"}),
    "70 dB from 0 to 1": (lambda pixels: decibels(pixels, 70) / 70 + 1, {"scale": "db"}),
    "shadow left": (np.rot90, {"shadow": "left"}),
    "shadow down": (lambda pixels: np.rot90(pixels, 2), {"shadow": "down"}),
    "shadow right": (lambda pixels: np.rot90(pixels, 3), {"shadow": "right"}),
}


@pytest.fixture(scope="module")
def looks():
    return sar_chips(3, 77)


def labelled(looks, chips, model="sar-demo"):
    """The shares with a right label and with a wrong one."""
    pairs = [(r["label"], look.label) for r, look in zip(edgerad.infer(model, *chips), looks, strict=True)]
    return np.mean([a == b for a, b in pairs]), np.mean([a not in (b, None) for a, b in pairs])


@pytest.mark.parametrize("way", WAYS)
def test_a_stated_way_of_storing_is_undone(way, looks):
    (store, stated), pixels = WAYS[way], looks[0].chip.pixels
    found = upright(Chip(store(pixels), **stated)).pixels
    assert np.corrcoef(found.ravel(), pixels.ravel())[0, 1] > 0.99
    # Patchy ground widens the speckle's law a little, and with it what a picture is taken to span.
    assert np.median(decibels(found + 1e-9)) == pytest.approx(np.median(decibels(pixels)), rel=0.12)


@pytest.mark.parametrize("way", WAYS)
def test_one_that_is_not_stated_is_found(way, looks):
    store, stated = WAYS[way]
    chips = [Chip(store(look.chip.pixels)) for look in looks]
    if "scale" in stated:
        assert all(stated["scale"] in likely_scales(chip.pixels) for chip in chips)
    else:
        assert np.mean([likely_shadow(chip.pixels) == stated["shadow"] for chip in chips]) > 0.9
    right, wrong = labelled(looks, chips)
    assert right > 0.8
    assert not wrong


def test_a_chip_that_was_read_again_says_so(looks):
    plain = looks[0].chip.pixels
    stored = [
        Chip(plain),
        Chip(np.rot90(100 + 20 * np.log10(plain))),
        Chip(np.rot90(100 + 20 * np.log10(plain)), scale="db", shadow="left"),
    ]
    found = [
        (r["label"], r["reread_scale"], r["reread_turn_deg"]) for r in edgerad.infer("sar-demo", *stored)
    ]
    assert found == [(looks[0].label, *reading) for reading in [(None, None), ("db", 270), (None, None)]]


def test_eval_says_how_many_chips_were_read_again(looks, tmp_path, cli):
    (folder := tmp_path / looks[0].label).mkdir()
    np.save(folder / "plain.npy", plain := looks[0].chip.pixels)
    np.save(folder / "turned.npy", np.rot90(100 + 20 * np.log10(plain)))
    assert "Chips read again, turned or rescaled: 1." in " ".join(
        cli("eval", "sar-demo", tmp_path).out.split()
    )


def test_a_plain_chip_has_no_other_reading(looks):
    assert not [reading for look in looks for reading in other_readings(look.chip, GEOMETRY)]


def resized(looks, spacing_m, stated_m=None):
    return [Chip(zoom(look.chip.pixels, 0.2 / spacing_m, order=1), stated_m) for look in looks]


@pytest.mark.parametrize("spacing_m", [0.1, 0.15, 0.25, 0.3])
def test_another_spacing_is_right_if_stated(spacing_m, looks):
    assert labelled(looks, resized(looks, spacing_m, spacing_m))[0] > 0.9


@pytest.mark.parametrize("spacing_m", [0.1, 0.15, 0.25, 0.3])
def test_another_spacing_is_not_wrong_if_not_stated(spacing_m, looks):
    assert labelled(looks, resized(looks, spacing_m))[1] < 0.06


def test_range_is_stretched_by_the_cosines_after_the_chip_is_turned():
    pixels = np.zeros((101, 101))
    pixels[40:61, 30:71] = 1
    found = GEOMETRY.brought(Chip(pixels, 0.4, 45, shadow="left"))
    bright = found.pixels > 0.5
    stretch = np.cos(np.radians(17)) / np.cos(np.radians(45))
    assert (bright.any(1).sum(), bright.any(0).sum()) == pytest.approx((82 * stretch, 42), abs=1)
    assert np.argwhere(bright).mean(0) == pytest.approx((np.array(bright.shape) - 1) / 2, abs=0.1)
    assert (found.pixel_spacing_m, found.depression_deg, found.untrained_deg) == (0.2, 45, 28)


def test_a_model_of_the_first_release_is_given_chips_as_it_was():
    chip = Chip(np.ones((9, 9)), 0.24, 45)
    assert Geometry.of({}).brought(chip).pixels is chip.pixels


@given(
    st.tuples(st.integers(1, 50), st.integers(1, 50)),
    st.sampled_from([0, 1e-200, 1, -1, 1e30]),
    st.sampled_from([None, 1e-9, 0.07, 1.6]),
    st.sampled_from([None, -30, 0, 90]),
    st.sampled_from([None, "power", "quarter-power", "db"]),
)
def test_any_chip_is_brought_to_finite_pixels_of_a_bounded_size(shape, gain, spacing_m, angle_deg, scale):
    chip = Chip(gain * np.random.default_rng(0).pareto(1, shape), spacing_m, angle_deg, scale=scale)
    for reading in [chip, *other_readings(chip, GEOMETRY)]:
        pixels = GEOMETRY.brought(reading).pixels
        assert np.isfinite(pixels).all()
        assert 1 <= min(pixels.shape) <= max(pixels.shape) <= 1024


def test_a_header_goes_before_a_column_and_a_column_before_a_flag(tmp_path):
    saved.phoenix(tmp_path / "HB1.000", np.ones((8, 8)))
    np.save(tmp_path / "a.npy", np.ones((8, 8)))
    rows = "path;Depression (deg);pixel_spacing;Scale\nHB1.000;44;9;db\na.npy;30,5;;Quarter power\n"
    (tmp_path / "list.csv").write_text(rows)
    options = ReadOptions(depression_deg=60, pixel_spacing_m=0.5, shadow="left")
    first, second = (edgerad.open_chip(entry, options) for entry in edgerad.find_chips(tmp_path / "list.csv"))
    own = edgerad.open_chip(tmp_path / "HB1.000")
    assert (first.depression_deg, first.scale) == (own.depression_deg, "magnitude")
    found = second.depression_deg, second.pixel_spacing_m, second.scale, second.shadow
    assert found == (30.5, 0.5, "quarter-power", "left")


@pytest.mark.parametrize("cells", ["depression\na.npy,steep", "depression\na.npy,0.3", "shadow\na.npy,north"])
def test_a_bad_cell_is_refused_by_its_line(cells, tmp_path):
    (tmp_path / "list.csv").write_text(f"path,{cells}")
    with pytest.raises(edgerad.InputError, match=f"line 2: {cells.split()[0]} is"):
        edgerad.find_chips(tmp_path / "list.csv")


def test_the_logarithm_of_a_zero_is_dark(tmp_path):
    np.save(tmp_path / "a.npy", np.r_[-np.inf, np.arange(63.0)].reshape(8, 8))
    chip = edgerad.open_chip(tmp_path / "a.npy")
    assert (chip.scale, chip.pixels.min()) == ("db", 0)


def test_training_chips_are_brought_to_one_geometry_too(training, unseen, quick):
    stored = [(Chip(np.rot90(zoom(chip.pixels, 1.6, order=1) ** 2)), label) for chip, label in training]
    options = ReadOptions(depression_deg=17, pixel_spacing_m=0.125, scale="power", shadow="left")
    model = edgerad.train("svm-ksrc", stored, settings=quick("svm-ksrc"), read_options=options)
    assert (model.expects["pixel_spacing_m"], model.expects["working_spacing_m"]) == (0.125, 0.2)
    records = edgerad.infer(model, *(chip for chip, _ in unseen))
    assert np.mean([r["best"] == label for r, (_, label) in zip(records, unseen, strict=True)]) >= 0.9


def test_a_stated_depression_helps_the_papers_method(training, quick):
    model = edgerad.train("svm-ksrc", training, settings=quick("svm-ksrc"))
    looks = sar_chips(30, 4, Sensor(depression_deg=38), sorted({label for _, label in training}))
    stated, unstated = (
        np.mean(
            [r["best"] == look.label for r, look in zip(edgerad.infer(model, *chips), looks, strict=True)]
        )
        for chips in ([look.chip for look in looks], [Chip(look.chip.pixels) for look in looks])
    )
    assert stated > unstated + 0.05


def test_training_warns_of_unbalanced_classes_and_turned_chips(training, caplog):
    few = [(Chip(np.rot90(chip.pixels)), label) for chip, label in training[0::3] + training[1:15:3]]
    with caplog.at_level(logging.WARNING):
        gather(load_recipe("sar"), few)
    assert f"unbalanced, with 40 chips of {few[0][1]!r} and 5 of {few[-1][1]!r}" in caplog.text
    assert "give --shadow left" in caplog.text


def test_a_batch_of_unknowns_is_told_its_cure(looks, cli, tmp_path):
    for index, look in enumerate(looks):
        np.save(tmp_path / f"{index:02}.npy", zoom(look.chip.pixels, 2, order=1))
    assert (
        "of 18 chips are unknown; --pixel-spacing 0.1 gives a label" in cli("infer", "sar-demo", tmp_path).err
    )
    assert "unknown" not in cli("infer", "sar-demo", tmp_path, "--pixel-spacing", "0.1").err


def test_the_evidence_lies_on_the_vehicle_and_its_shadow(looks):
    pipeline = edgerad.Pipeline(edgerad.load_model("sar-demo"))
    shares = evidence(pipeline, looks[4].chip, looks[4].label)
    assert np.hypot(*(np.array(np.unravel_index(shares.argmax(), shares.shape)) - 48)) < 28
    assert np.abs(shares[:, :8]).max() < 0.2 * shares.max()


def test_explain_draws_each_chip_and_changes_no_record(looks, cli, tmp_path):
    for name, pixels in {"a": np.rot90(looks[0].chip.pixels), "b": np.zeros((5, 7))}.items():
        (tmp_path / name).mkdir()
        np.save(tmp_path / name / "chip.npy", pixels)
    words = "infer", "sar-demo", tmp_path / "a", tmp_path / "b", "--format", "jsonl"
    assert cli(*words, "--explain", tmp_path / "why").records == cli(*words).records
    first, second = sorted((tmp_path / "why").iterdir())
    assert (first.name, second.name) == ("0001-chip.npy.png", "0002-chip.npy.png")
    drawn = np.asarray(Image.open(first))[44::4, :384:4, 0]
    assert np.corrcoef(drawn.ravel(), np.sqrt(looks[0].chip.pixels[16:112, 16:112]).ravel())[0, 1] > 0.99


def test_dark_ground_in_a_few_grey_levels_is_not_taken_for_decibels():
    assert likely_scales(np.random.default_rng(0).rayleigh(0.7, (96, 96)).astype(np.uint8)) == ["magnitude"]
