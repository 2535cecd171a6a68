"""A product in any of its forms, and a GeoTIFF of two polarisations, is one input."""

import json
import os
import shutil
import tempfile
from datetime import UTC
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from rasterio.control import GroundControlPoint

import edgerad
import products
from edgerad import ReadOptions, open_scene
from edgerad.images.data.earth import places_of, vectors_of
from edgerad.images.image_files import gdal, tiff
from harbours import anchorage
from streams import running, until

AMPLITUDES, BOXES = anchorage()
PLACE = {"crs": "EPSG:32626", "transform": rasterio.Affine(10, 0, 4e5, 0, -10, 5e6)}


def without(ship, seed):
    pixels, (left, top, right, bottom) = AMPLITUDES.copy(), BOXES[ship].astype(int)
    pixels[top:bottom, left:right] = anchorage(seed=seed, spacing=999)[0][
        -(bottom - top) :, -(right - left) :
    ]
    return (pixels * 100).astype(np.uint16)


IMAGES = {"VH": without(0, 1), "VV": without(1, 2)}
SHOWN = ["VV", "VH", *["VV+VH"] * (len(BOXES) - 2)]


@pytest.fixture
def safe(tmp_path):
    folder = tmp_path / "downloads" / f"{products.NAME}.SAFE"
    for name in "annotation", "measurement", "preview":
        (folder / name).mkdir(parents=True)
    for name, text in products.descriptions(AMPLITUDES.shape, [*IMAGES]).items():
        (folder / name).write_text(text)
    for name, pixels in IMAGES.items():
        tifffile.imwrite(folder / "measurement" / f"{products.stem(name)}.tiff", pixels, rowsperstrip=1)
    return folder


def zipped(safe, name=products.NAME):
    return shutil.make_archive(safe.parent / name, "zip", safe.parent, safe.name)


def by_ship(records):
    """Each ship's one record, or None."""
    found = [
        [r for r in records if r["left"] < x < r["right"] and r["top"] < y < r["bottom"]]
        for x, y in (BOXES[:, :2] + BOXES[:, 2:]) / 2
    ]
    assert sum(map(len, found)) == len(records) and max(map(len, found)) == 1
    return [own[0] if own else None for own in found]


def test_a_product_is_one_input_in_any_form(safe, cli, monkeypatch):
    monkeypatch.setattr(tempfile, "SpooledTemporaryFile", None)  # nothing is unpacked to the disk
    monkeypatch.setattr(gdal, "ROWS_AT_ONCE_PIXELS", 4000)
    records = list(edgerad.infer("cfar", safe))
    assert [record["polarisations"] for record in by_ship(records)] == SHOWN
    for record in records:
        since_s = record["utc_s"] - products.START.replace(tzinfo=UTC).timestamp()
        assert since_s == pytest.approx(
            (record["top"] + record["bottom"]) / 2 * products.ROW_STEP_S, abs=1e-3
        )
    for path in safe / "manifest.safe", zipped(safe, "re{named}!"):
        found = edgerad.infer("cfar", path, read_options=ReadOptions(tile_side=96))
        assert [record | {"input": str(safe)} for record in found] == records
    for path in safe, zipped(safe):
        about = json.loads(cli("inspect", path, "--json").out)
        assert (about["polarisations"], about["time"]) == (["VV", "VH"], "2024-05-01T06:00:00Z")


def test_a_folder_gives_a_product_once_and_names_what_it_passed_over(safe, cli):
    packed = zipped(safe)
    for name in "older.tar.gz", "optical.jp2", "notes.txt":
        (safe.parent / name).write_text("x")
    result = cli("infer", "cfar", safe.parent, "--format", "jsonl")
    assert [record["input"] for record in result.records] == [packed] * len(BOXES)
    (line,) = result.err.splitlines()
    assert "passed over older.tar.gz, optical.jp2;" in line


def test_a_watched_folder_takes_products(safe):
    shutil.move(zipped(safe), safe.with_name("copy.zip"))
    with running("cfar", source=f"folder://{safe.parent}") as runtime:
        until(lambda: runtime.status()["scenes"] == 2)
    records = [record for record in runtime.collected.of("target") if record["detected"]]
    assert sorted(record["polarisations"] for record in records) == sorted(SHOWN * 2)


def test_one_polarisation_may_be_chosen_or_be_all_there_is(safe, cli):
    (safe / "measurement" / f"{products.stem('VV')}.tiff").unlink()
    assert "lacks measurement/s1a-iw-grd-vv" in cli("infer", "cfar", safe).err
    assert (
        "holds no HH; give --polarisation VH or VV" in cli("infer", "cfar", safe, "--polarisation", "hh").err
    )
    records = cli("infer", "cfar", safe, "--polarisation", "vh", "--format", "jsonl").records
    assert [record and record["polarisations"] for record in by_ship(records)] == [
        None,
        *["VH"] * (len(BOXES) - 1),
    ]
    alone = edgerad.infer("cfar", safe / "measurement" / f"{products.stem('VH')}.tiff")
    assert [(r["utc_s"], r["latitude_deg"]) for r in alone] == [
        (r["utc_s"], r["latitude_deg"]) for r in records
    ]


def test_a_product_that_cannot_be_judged_gives_one_line(safe, cli):
    assert "this is a SAR scene, not a chip" in cli("infer", "sar-demo", safe).err
    content = bytearray((whole := safe.parent / zipped(safe)).read_bytes())
    (cut := whole.with_stem(whole.stem + "_cut")).write_bytes(content[:-500])
    content[len(content) // 4] ^= 1
    whole.write_bytes(content)
    (safe / "manifest.safe").write_text((safe / "manifest.safe").read_text().replace(">GRD<", ">SLC<"))
    causes = {
        cut: "cut short",
        whole: "damaged",
        safe: "a Sentinel-1 SLC product",
        zipped(safe, "slc"): "SLC",
    }
    result = cli("infer", "cfar", *causes)
    assert (result.status, result.out) == (1, "")
    for line, (path, cause) in zip(result.err.splitlines(), causes.items(), strict=True):
        assert line.startswith(f"edgerad: {path}: ") and cause in line, line
    assert "SLC" in cli("inspect", safe).err


def seen_at(pixel, height_m):
    """The vector of what a pixel shows at a height, by Newton's method on range, Doppler and height."""
    from scipy.optimize import fsolve

    radar_m, radar_m_s = np.array(products.radar_at((pixel[1] - 0.5) * products.ROW_STEP_S))
    range_m = np.polyval(products.SLANT_RANGE_M[::-1], (pixel[0] - 0.5) * products.SPACING_M)

    def misses(place):
        sight_m = vectors_of(place, height_m) - radar_m
        return np.linalg.norm(sight_m) - range_m, sight_m @ radar_m_s / 7500

    return fsolve(misses, places_of(radar_m) + np.array([4, 0]))


def test_places_are_at_sea_level(safe, tmp_path, caplog):
    random = np.random.default_rng(0)
    pixels = random.uniform(0, [25_000, 16_000], (20, 2))
    truth_m = vectors_of(np.array([seen_at(pixel, 0) for pixel in pixels]))
    scene = open_scene(safe)
    assert np.linalg.norm(vectors_of(scene.locate(pixels)) - truth_m, axis=1).max() < 1
    (shift_m,) = scene.shifts_m(scene.locate(pixels[:1] / 100), np.array([(8, 0)]))
    assert shift_m == pytest.approx([0, -420], abs=30)  # 8 m/s, times 400 km over 7.5 km/s

    grid = [
        (c, r, random.uniform(0, 2500))
        for c in np.linspace(0, 25_000, 21)
        for r in np.linspace(0, 16_000, 10)
    ]
    points = [GroundControlPoint(r / 100, c / 100, *seen_at((c, r), h), h) for c, r, h in grid]
    with rasterio.open(
        lone := tmp_path / "lone.tif", "w", "GTiff", 250, 160, 1, "EPSG:4326", dtype="uint16", gcps=points
    ):
        pass
    assert np.linalg.norm(vectors_of(open_scene(lone).locate(pixels / 100)) - truth_m, axis=1).max() < 50
    assert "places at sea level are estimates" in caplog.text

    points = [GroundControlPoint(r / 100, c / 100, *seen_at((c, r), 500), 500) for c, r, _ in grid]
    for description, note, bounds_m in (
        ("", "1000 m out", (400, 900)),
        ("Sentinel-1A IW", "estimates", (0, 250)),
    ):
        with rasterio.open(lone, "w", "GTiff", 250, 160, 1, "EPSG:4326", dtype="uint16", gcps=points) as file:
            file.update_tags(TIFFTAG_IMAGEDESCRIPTION=description)
        errors_m = np.linalg.norm(vectors_of(open_scene(lone).locate(pixels / 100)) - truth_m, axis=1)
        assert bounds_m[0] < errors_m.min() < errors_m.max() < bounds_m[1] and note in caplog.messages[-1]


def two_bands(path, bands, names=(None, None), **settings):
    with rasterio.open(
        path, "w", "GTiff", *bands[0].shape[::-1], 2, dtype=bands[0].dtype, **PLACE, **settings
    ) as file:
        file.write(np.stack(bands))
        file.descriptions = names
    return path


def test_two_bands_are_two_polarisations(tmp_path, monkeypatch):
    def shown(path, **options):
        records = by_ship(list(edgerad.infer("cfar", path, read_options=ReadOptions(**options))))
        return [record and record["polarisations"] for record in records]

    named = two_bands(tmp_path / "named.tif", [*IMAGES.values()], ("Sigma0_VH", "Sigma0_VV"))
    assert shown(named) == SHOWN
    assert shown(named, polarisation="VV") == ["VV", None, *["VV"] * (len(BOXES) - 2)]
    assert shown(two_bands(tmp_path / "bare.tif", [*IMAGES.values()]))[:3] == [
        "band 2",
        "band 1",
        "band 1+band 2",
    ]
    samples = AMPLITUDES * np.exp(6.3j * np.random.default_rng(0).random(AMPLITUDES.shape))
    for names in (None, None), ("i_VV", "q_VV"):
        with pytest.raises(edgerad.InputError, match="1,2 for I and Q"):
            open_scene(two_bands(tmp_path / "iq.tif", [samples.real, samples.imag], names))

    # As SNAP exports it: big-endian, with one strip for each band, and the names in a tag of its own.
    bands = "".join(
        f"<Spectral_Band_Info><BAND_NAME>Sigma0_{name}</BAND_NAME></Spectral_Band_Info>" for name in IMAGES
    )
    layout = {"byteorder": ">", "planarconfig": "separate", "photometric": "minisblack", "rowsperstrip": 256}
    tags = [(65000, "s", 0, f"<Dimap_Document>{bands}</Dimap_Document>", True)]
    tifffile.imwrite(snap := tmp_path / "snap.tif", np.float32([*IMAGES.values()]), extratags=tags, **layout)
    monkeypatch.setattr(tiff, "SMALL_BYTES", 1000)
    monkeypatch.setattr(gdal, "MOST_DECODED_BYTES", 1000)
    assert shown(snap) == SHOWN


@pytest.mark.parametrize("small_bytes", [1000, 2**24])
@pytest.mark.parametrize("name", [b"h\xe4fen.tif", b"a?b#c!d{}.tif"])
def test_any_name_will_do(name, small_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(tiff, "SMALL_BYTES", small_bytes)
    path = two_bands(tmp_path / "a.tif", [IMAGES["VV"]] * 2).rename(tmp_path / os.fsdecode(name))
    scene = open_scene(path)
    assert scene.pixel_spacing_m() == pytest.approx((10, 10), abs=0.01)
    np.testing.assert_array_equal(scene.tile().pixels, IMAGES["VV"])


def test_a_lack_of_memory_is_no_damage(safe, cli, monkeypatch):
    monkeypatch.setattr(tifffile.TiffPage, "asarray", lambda *_, **__: np.empty(2**62, np.uint8))
    assert "memory ran out" in cli("infer", "cfar", safe).err


def test_a_watched_folder_knows_a_product_that_has_moved(safe, tmp_path, monkeypatch):
    monkeypatch.setattr("edgerad.images.watched.SETTLED_S", 0)
    (done := tmp_path / "incoming" / "done").mkdir(parents=True)
    archive = Path(zipped(safe))
    safe = safe.rename(done.parent / safe.name)
    for step, expected in enumerate((safe, done.parent / "later.zip")):
        if step:
            safe.rename(done / safe.name)
            archive.rename(expected)
        with running("cfar", source=f"folder://{done.parent}") as runtime:
            until(lambda: runtime.status()["scenes"])
        assert {record["input"] for record in runtime.collected.of("target")} == {str(expected)}


@pytest.mark.parametrize("zip_first", [True, False])
def test_a_watched_product_is_not_new_for_being_zipped_or_unpacked(safe, tmp_path, monkeypatch, zip_first):
    monkeypatch.setattr("edgerad.images.watched.SETTLED_S", 0)
    (folder := tmp_path / "incoming").mkdir()
    first, second = (Path(zipped(safe)), safe)[:: 1 if zip_first else -1]
    first = first.rename(folder / first.name)
    with running("cfar", source=f"folder://{folder}") as runtime:
        until(lambda: runtime.status()["scenes"])
    first.rename(tmp_path / first.name)
    second.rename(folder / second.name)
    tifffile.imwrite(newest := folder / "newest.tif", IMAGES["VV"])
    with running("cfar", source=f"folder://{folder}") as runtime:
        until(lambda: runtime.status()["scenes"])
    assert {record["input"] for record in runtime.collected.of("target")} == {str(newest)}


def test_a_blank_polarisation_is_named(safe, cli):
    tifffile.imwrite(safe / "measurement" / f"{products.stem('VH')}.tiff", 0 * IMAGES["VH"])
    assert "none of its VH pixels holds data; give another --polarisation" in cli("infer", "ships", safe).err


@pytest.mark.parametrize(("kind", "fill"), [("u2", 0), ("u2", 65535), ("f4", -99), ("f4", -9999)])
def test_a_border_that_is_not_stated_was_not_searched(tmp_path, kind, fill):
    bands = [pixels[:256, :256].astype(kind) for pixels in IMAGES.values()]
    for band in bands:
        band[:, :64] = fill
    path = two_bands(tmp_path / "bordered.tif", bands)
    footprint, *_ = edgerad.infer("ships", path, read_options=ReadOptions(footprint=True))
    assert footprint["area_km2"] == pytest.approx(2.56 * 1.92, rel=0.01)
