"""A chip model, given images much larger than its chips."""

import numpy as np
import pytest
from PIL import Image

import edgerad
from edgerad import Chip, ReadOptions, Scene
from edgerad_sim.sar import sar_chips
from edgerad_sim.scene_demo import counted
from edgerad_sim.scene_files import write_scene
from edgerad_sim.scenes import vehicle_scene
from streams import running, until

FIELD = vehicle_scene(3, 480, 8, clutter=False)


@pytest.fixture(scope="module")
def model():
    return edgerad.load_model("sar-demo")


def found_in(model, pixels, **options):
    return list(edgerad.infer(model, Scene.from_pixels(pixels), read_options=ReadOptions(**options)))


def test_vehicles_are_named_and_trees_and_buildings_are_not(model):
    scene = vehicle_scene(1, 768, 16)
    counts = counted(scene, found_in(model, scene.pixels))
    assert counts["found"] == 16 and counts["named"] >= 14 and counts["false"] <= 1 < counts["unknown"]
    assert found_in(model, vehicle_scene(1, 384, 0, clutter=False).pixels) == []


def test_records_do_not_depend_on_the_tile_size(model):
    pixels = vehicle_scene(2, 768, 20).pixels[:, 30:]
    whole, tiled = (found_in(model, pixels, tile_side=side) for side in (2048, 141))
    assert len(whole) >= 20
    for one, other in zip(whole, tiled, strict=True):
        assert one.pop("closest", [{}])[0].get("label") == other.pop("closest", [{}])[0].get("label")
        assert one == pytest.approx(other, abs=2e-3)


@pytest.mark.parametrize(
    ("store", "options"),
    [
        (lambda a: 20 * np.log10(a) - 30, {}),
        (lambda a: a * np.exp(1j * a), {}),
        (np.square, {"scale": "power"}),
        (lambda a: (4 * (20 * np.log10(a) + 20)).clip(0, 255).astype(np.uint8), {"scale": "db"}),
    ],
)
def test_any_unit_gives_the_same_vehicles(model, store, options):
    counts = counted(FIELD, found_in(model, store(FIELD.pixels), **options))
    assert counts["found"] == 8 and counts["named"] >= 7 and counts.total() == 16 + counts["named"]


def test_other_spacings_and_shadows_are_taken_as_stated(model, caplog):
    turned = np.rot90(np.asarray(Image.fromarray(FIELD.pixels).resize((720, 720), Image.Resampling.BICUBIC)))
    records = found_in(model, turned.clip(0), pixel_spacing_m=0.2 / 1.5, shadow="left")
    assert len(records) == 8 and sum(r["label"] in {t.label for t in FIELD.targets} for r in records) >= 7
    assert all(2 < r["length_m"] < 11 and r["heading_deg"] is None for r in records)
    assert (
        not any(r["label"] for r in found_in(model, np.sqrt(FIELD.pixels))) and "give --scale" in caplog.text
    )


def test_vehicles_that_are_parked_close_are_told_apart(model):
    pixels, looks = vehicle_scene(0, 384, 0, clutter=False).pixels, sar_chips(1, seed=2)
    for place, look in enumerate(looks):
        chip = look.chip.pixels / np.sqrt(np.mean(look.chip.pixels[-16:] ** 2))
        pixels[100:228, 50 * place : 50 * place + 50] = chip[:, 39:89]  # 10 m apart, from the very edge
    records = sorted(found_in(model, pixels), key=lambda record: record["left"])
    assert [record["best"] for record in records] == [look.label for look in looks]


@pytest.mark.parametrize("padding", ["constant", "edge", "median", "nan", "complex", "ground"])
def test_a_padded_chip_gives_one_record(model, padding, tmp_path):
    look, widths = sar_chips(1, seed=4)[1], [(100, 400), (300, 60)]
    if padding == "ground":
        pixels = np.random.default_rng(0).choice(look.chip.pixels[-16:].ravel(), (628, 488))
        pixels[100:228, 300:428] = look.chip.pixels
    else:
        how = {"constant_values": np.nan} if padding in ("nan", "complex") else {"mode": padding}
        pixels = np.pad(look.chip.pixels * (1j if padding == "complex" else 1), widths, **how)
    np.save(tmp_path / "padded.npy", pixels)
    (record,) = edgerad.infer(model, tmp_path / "padded.npy")
    assert record["label"] == look.label
    assert record["left"] < 364 < record["right"] and record["top"] < 164 < record["bottom"]


def test_chips_and_scenes_keep_their_order_and_a_map_gives_places(cli, model, tmp_path):
    write_scene(FIELD, scene := tmp_path / "field.tif")
    np.save(chip := tmp_path / "chip.npy", (look := sar_chips(1)[0]).chip.pixels)
    records = cli(
        "infer", "sar-demo", chip, scene, chip, "--format", "jsonl", "--picture", tmp_path / "all"
    ).records
    assert [record["input"] for record in records] == [str(chip), *[str(scene)] * 8, str(chip)]
    assert "left" not in records[0] and records[0]["label"] == look.label
    assert all(
        r["latitude_deg"] == pytest.approx(27.122, abs=0.001) and "confidence" in r for r in records[1:-1]
    )
    assert [file.name for file in (tmp_path / "all").iterdir()] == ["field.boxes.png"]
    assert len([*edgerad.infer(model, Chip(FIELD.pixels))]) == 8
    with running("sar-demo", source=f"folder://{tmp_path}", view="127.0.0.1:0") as runtime:
        until(lambda: runtime.status()["scenes"] == runtime.status()["chips"] == 1)
    assert [record for record in runtime.collected.of("target") if record["detected"]] == records[1:-1]
