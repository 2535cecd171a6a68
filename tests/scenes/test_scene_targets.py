"""Records of targets: across tiles, on the map, in pictures, and from a watched folder."""

import csv
import json
import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import rasterio
import shapefile
import tifffile
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.warp import transform

import edgerad
from browser import chromium
from edgerad import ReadOptions, Records, Scene
from edgerad.images import watched
from edgerad.images.geojson import GeoJsonSink
from edgerad_sim.scene_files import EAST_M, EPSG, NORTH_M
from edgerad_sim.scenes import ship_scene
from programs import program
from streams import running, until


def middle(record):
    return (record["left"] + record["right"]) / 2, (record["top"] + record["bottom"]) / 2


def write_geotiff(path, pixels, **place):
    with rasterio.open(path, "w", "GTiff", *pixels.shape[::-1], 1, dtype=pixels.dtype, **place) as file:
        file.write(pixels, 1)
    return path


@pytest.mark.parametrize("model", ["ships", "cfar"])
def test_a_ship_on_a_seam_is_one_record_whatever_the_tile_size(model):
    pixels = np.tile(ship_scene(1, 256, 6, coast=False).pixels, (1, 5))
    pixels[100:107, 494:530] *= 15  # its middle is on the seam at 512
    whole, *tiled = (
        list(edgerad.infer(model, Scene.from_pixels(pixels, tile_side=side), everything=True))
        for side in (2048, 512, 150)
    )
    assert tiled == [whole, whole]
    assert sum(r["detected"] and np.allclose(middle(r), (512, 103.5), atol=12) for r in whole) == 1


def test_memory_does_not_grow_with_the_scene(tmp_path, monkeypatch):
    monkeypatch.setattr("edgerad.images.image_files.tiff.SMALL_BYTES", 1000)  # a smaller one is read whole
    block, model, peaks = (
        (ship_scene(0, 256, 1, False).pixels * 200).astype("u2"),
        edgerad.load_model("cfar"),
        [],
    )
    for count in 6, 24:
        tifffile.imwrite(tmp_path / "long.tif", np.tile(block, (count, 1)))
        tracemalloc.start()
        found = list(edgerad.infer(model, tmp_path / "long.tif", read_options=ReadOptions(tile_side=256)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert len(found) == count
    assert peaks[1] < peaks[0] + 18 * block.nbytes / 4


def test_output_does_not_depend_on_jobs(cli, coast):
    for command in "infer", "eval":
        assert cli(command, "cfar", coast, "--jobs", 2) == cli(command, "cfar", coast)


def test_a_ship_has_its_place_size_and_heading(coast):
    found = list(edgerad.infer("ships", coast / "images" / "0000.tif"))
    with (coast / "truth.csv").open() as file:
        truths = [
            row for row in csv.DictReader(file) if row.pop("image").endswith("0000.tif") and row.pop("label")
        ]
    for truth in ({name: float(value) for name, value in row.items()} for row in truths):
        (record,) = (record for record in found if np.allclose(middle(record), middle(truth), atol=4))
        column, row = middle(record)
        place = np.ravel(transform(EPSG, 4326, [EAST_M + 10 * column], [NORTH_M - 10 * row]))
        assert [record["longitude_deg"], record["latitude_deg"]] == pytest.approx(place, abs=2e-6)
        assert record["length_m"] == pytest.approx(truth["length_m"], rel=0.15)
        assert record["width_m"] < record["length_m"] / 2
        assert abs((record["heading_deg"] - truth["heading_deg"] + 90) % 180 - 90) < 5


def test_a_stated_scale_and_spacing_are_used(tmp_path):
    np.save(tmp_path / "power.npy", (scene := ship_scene(0, 256, 1, coast=False)).pixels ** 2)
    (plain,) = edgerad.infer("cfar", Scene.from_pixels(scene.pixels))
    options = ReadOptions(scale="power", pixel_spacing_m=10)
    (record,) = edgerad.infer("cfar", tmp_path / "power.npy", read_options=options)
    assert record["score"] == pytest.approx(plain["score"], abs=1e-3) and plain["length_m"] is None
    assert record["length_m"] == pytest.approx(scene.targets[0].length_m, rel=0.15)


def test_control_points_may_mirror_and_turn_a_scene_across_the_180th_meridian(tmp_path):
    def place(column, row):  # columns run south by 10 m, and rows east by 20 m, at 60 degrees south
        return (179.96 + row * 20 / 55_800 + 180) % 360 - 180, -60 - column * 10 / 111_412

    pixels = ship_scene(0, 256, 0, coast=False).pixels
    pixels[np.add.outer(np.arange(140, 160), [-2, -1, 0, 1, 2]), np.add.outer(np.arange(100, 120), [0])] *= 30
    points = [GroundControlPoint(r, c, *place(c, r)) for r in (0, 128, 256) for c in (0, 128, 256)]
    (record,) = edgerad.infer("cfar", write_geotiff(tmp_path / "a.tif", pixels, gcps=points, crs="EPSG:4326"))
    assert [record["longitude_deg"], record["latitude_deg"]] == pytest.approx(
        place(*middle(record)), abs=2e-6
    )
    assert record["longitude_deg"] < -179.9 and record["length_m"] == pytest.approx(
        np.hypot(200, 400), rel=0.1
    )
    assert record["heading_deg"] == pytest.approx(90 + np.degrees(np.arctan(0.5)), abs=2)


@pytest.mark.parametrize("crs", ["EPSG:32626", "EPSG:4326", 'LOCAL_CS["yard",UNIT["metre",1]]'])
def test_coordinates_that_are_nowhere_give_records_in_pixels(crs, tmp_path, caplog):
    place = {"crs": crs, "transform": rasterio.Affine(10, 0, 5e9, 0, -10, 3e9)}
    (record,) = edgerad.infer(
        "cfar", write_geotiff(tmp_path / "a.tif", ship_scene(0, 256, 1, False).pixels, **place)
    )
    assert record["latitude_deg"] is None and "no place on the Earth" in caplog.text


def test_without_gdal_a_geotiff_is_judged_in_pixels(cli, coast, monkeypatch):
    placed = cli("infer", "cfar", path := coast / "images" / "0000.tif", "--format", "jsonl").records
    monkeypatch.setitem(sys.modules, "rasterio", None)
    result = cli("infer", "cfar", path, "--format", "jsonl")
    assert result.status == 0 and "pip install '.[geo]'" in result.err
    assert [(middle(r), r["latitude_deg"]) for r in result.records] == [(middle(r), None) for r in placed]


def test_geojson_opens_in_ogrinfo(cli, coast, tmp_path):
    np.save(tmp_path / "nowhere.npy", ship_scene(0, 256, 1, coast=False).pixels)
    inputs = coast, tmp_path / "absent.tif", tmp_path / "nowhere.npy"
    result, records = (cli("infer", "cfar", *inputs, "--format", kind) for kind in ("geojson", "jsonl"))
    assert [feature["properties"] for feature in json.loads(result.out)["features"]] == records.records
    assert "nowhere.npy: it does not say where it lies" in result.err
    assert json.loads(cli("infer", "cfar", inputs[1], "--format", "geojson").out)["features"] == []
    (tmp_path / "ships.geojson").write_text(result.out)
    listing = subprocess.check_output([program("ogrinfo"), "-al", tmp_path / "ships.geojson"], text=True)
    assert f"Feature Count: {len(records.records)}" in listing
    assert "POINT ({longitude_deg} {latitude_deg})".format(**records.records[0]) in listing


def test_a_geojson_file_is_whole_after_each_write_and_after_a_power_cut(tmp_path):
    path, record = tmp_path / "a.geojson", {"latitude_deg": 1.0, "longitude_deg": 2.0, "label": "]}\n"}
    for count, cut in (2, None), (4, -20), (4, None):
        (sink := GeoJsonSink(path=str(path))).open()
        sink.write(Records.from_dicts("target", [record] * 2))
        assert [f["properties"] for f in json.loads(path.read_text())["features"]] == [record] * count
        path.write_bytes(path.read_bytes()[:cut])
    path.write_text("my own notes")
    with pytest.raises(edgerad.InputError, match="name a new file"):
        sink.open()
    assert path.read_text() == "my own notes"


@pytest.mark.parametrize("kind", ["degrees.geojson", "projected.geojson", "projected.shp"])
def test_targets_on_land_are_dropped_but_not_those_in_a_lake(kind, coast, tmp_path):
    found = list(edgerad.infer("cfar", path := coast / "images" / "0000.tif"))
    in_lake = next(record for record in found if middle(record)[1] < 200)
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    rings = [square * (500, 200), square[::-1] * 3 + middle(in_lake)]
    rings = [ring * (10, -10) + (EAST_M, NORTH_M) for ring in rings]
    if kind == "projected.shp":
        with shapefile.Writer(tmp_path / kind) as file:
            file.field("name")
            file.poly([ring.tolist() for ring in rings])
            file.record("land")
        (tmp_path / "projected.prj").write_text(CRS.from_epsg(EPSG).to_wkt())
    else:
        crs = {"crs": {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{EPSG}"}}}
        if kind == "degrees.geojson":
            crs, rings = {}, [np.transpose(transform(EPSG, 4326, *ring.T)) for ring in rings]
        feature = {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [r.tolist() for r in rings]},
        }
        (tmp_path / kind).write_text(json.dumps({"type": "FeatureCollection", "features": [feature], **crs}))
    kept = list(edgerad.infer("cfar", path, read_options=ReadOptions(land=tmp_path / kind)))
    assert kept == [record for record in found if record is in_lake or middle(record)[1] > 200]
    assert 1 < len(kept) < len(found)


def test_land_that_cannot_be_used_is_refused(cli, coast, tmp_path):
    (line := tmp_path / "line.json").write_text('{"type": "LineString", "coordinates": [[0, 0], [1, 1]]}')
    np.save(tmp_path / "nowhere.npy", np.ones((64, 64)))
    assert "give the land as polygons" in cli("infer", "cfar", coast, "--land", line).err
    assert (
        "where it lies"
        in cli("infer", "cfar", tmp_path / "nowhere.npy", "--land", coast / "land.geojson").err
    )
    assert cli("infer", "sea", coast, "--land", line).status == 2


def test_a_picture_frames_each_target_and_replaces_no_scene(cli, coast, tmp_path):
    path, picture = coast / "images" / "0000.tif", tmp_path / "boxes.png"
    for _ in range(2):
        records = cli("infer", "ships", path, "--picture", picture, "--format", "jsonl").records
    colours = np.asarray(Image.open(picture).convert("RGB"))
    assert colours.shape == (3 * 384, 3 * 384, 3) and records
    for record in records:
        column, row = (round(3 * place) for place in middle(record))
        assert (colours[row, int(3 * record["left"] - 2)] == (255, 210, 31)).all()
        assert colours[row - 3 : row + 3, column - 3 : column + 3].mean() > 2 * np.median(colours)
    assert cli("infer", "cfar", coast, "--picture", tmp_path / "all").status == 0
    assert sorted(file.name for file in (tmp_path / "all").iterdir()) == [
        f"000{n}.boxes.png" for n in range(3)
    ]
    Image.new("L", (9, 9)).save(own := tmp_path / "own.png")
    assert "did not draw" in cli("infer", "cfar", path, "--picture", own).err and Image.open(own).size == (
        9,
        9,
    )


def test_inspect_and_bench_know_scenes(cli, coast, tmp_path):
    about = json.loads(
        cli("inspect", coast / "images" / "0000.tif", "--json", "--picture", tmp_path / "a.png").out
    )
    assert (about["kind"], about["rows"]) == ("scene", 384) and (tmp_path / "a.png").exists()
    assert about["pixel_spacing_m"] == pytest.approx([10, 10], rel=1e-3)
    assert json.loads(cli("inspect", coast, "--json").out)["classes"] == {"ship": 15}
    (row,) = cli("bench", "cfar", "--side", 256, "--seconds", 0.01, "--format", "jsonl").records
    assert row["megapixels_a_second"] * row["seconds_a_product"] == pytest.approx(431, rel=0.2)


def test_a_watched_folder_gives_each_scene_once_it_is_whole(coast, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(watched, "LOOK_EVERY_S", 0.02)
    monkeypatch.setattr(watched, "SETTLED_S", 0.05)
    (folder := tmp_path / "incoming").mkdir()
    first, second = (coast / "images" / f"000{n}.tif" for n in range(2))
    shutil.copy(first, folder / "waiting.tif")
    land, sinks = coast / "land.geojson", [{"name": "geojson", "path": str(tmp_path / "a.geojson")}]
    with running("cfar", source=f"folder://{folder}?land={land}", sinks=sinks, silence_s=0.1) as runtime:
        (folder / "slow.tif").write_bytes(second.read_bytes()[:9999])
        until(lambda: runtime.status()["refused_frames"])
        shutil.copy(second, folder / "slow.tif")
        until(lambda: runtime.status()["scenes"] == 2)
        assert runtime.wait(0.3) and runtime.status()["state"] == "ok"
    paths, options = (folder / "waiting.tif", folder / "slow.tif"), ReadOptions(land=land)
    assert runtime.collected.of("target") == [
        *edgerad.infer("cfar", *paths, everything=True, read_options=options)
    ]
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert len(features) == runtime.status()["targets"] >= 8
    assert caplog.text.count("slow.tif: it is cut short") == 1


def test_status_goes_on_during_a_long_scene_and_a_stop_names_it(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(watched, "SETTLED_S", 0)
    monkeypatch.setattr("edgerad.core.live.runtime.STATUS_INTERVAL_S", 0.05)
    np.save(tmp_path / "long.npy", np.ones((2048, 2048), np.uint8))
    with running("ships", source=f"folder://{tmp_path}?tile=32") as runtime:
        until(lambda: len(runtime.collected.of("status")) > 5)
        assert runtime.status()["scenes"] == 0
    assert "long.npy: the run was stopped before it was finished" in caplog.text


def test_the_live_view_shows_the_latest_scene_with_its_boxes(coast, tmp_path):
    shutil.copy(coast / "images" / "0000.tif", tmp_path / "<b>.tif")
    best = max(records := [*edgerad.infer("ships", tmp_path)], key=lambda record: record["score"])
    with (
        running("ships", source=f"folder://{tmp_path}", view="127.0.0.1:0") as runtime,
        chromium() as browser,
    ):
        browser.get(runtime.view_url)
        boxes = until(lambda: browser.find_elements("css selector", "#scene-picture span"))
        picture, box = browser.find_element("css selector", "#scene-picture img").rect, boxes[0].rect
        assert len(boxes) == len(records)
        assert (box["x"] - picture["x"]) / picture["width"] == pytest.approx(best["left"] / 384, abs=0.005)
        assert (box["y"] - picture["y"]) / picture["height"] == pytest.approx(best["top"] / 384, abs=0.005)
        assert browser.find_element("id", "scene-name").text.startswith("<b>.tif")
        assert f"{best['latitude_deg']:.3f}"[:5] in browser.find_element("id", "targets").text
        assert not browser.get_log("browser")


def test_the_demo_finds_simulated_ships(cli):
    result = cli("demo", "scene", "--seconds", 1, "--speed", 10)
    targets, found, *_ = map(int, result.out.splitlines()[-1].split()[2:])
    assert result.status == 0 and targets == 8 and found >= 7
