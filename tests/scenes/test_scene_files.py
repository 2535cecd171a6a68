"""Every way of storing a scene gives the same pixels in any window, and a bad file gives one line."""

import struct
import sys

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image, ImageOps

import edgerad
from edgerad import ReadOptions, open_scene
from edgerad.images.image_files import gdal, pictures, tiff, windows

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

COUNTS = np.random.default_rng(0).integers(1, 4000, (150, 211)).astype(np.uint16)
GREY = (COUNTS >> 4).astype(np.uint8)
COMPLEX = (COUNTS - 1j * COUNTS[::-1]).astype(np.complex64)
TINTED = np.dstack([GREY, GREY // 2, GREY // 3])
LUMINANCE = np.asarray(Image.fromarray(TINTED).convert("L"))


def by_gdal(path, pixels, **settings):
    settings = {"dtype": pixels.dtype, **settings}
    with rasterio.open(path, "w", "GTiff", *pixels.shape[::-1], 1, **settings) as file:
        file.write(pixels, 1)


WAYS = {
    "rows.tif": (COUNTS, tifffile.imwrite),
    "big-endian.tif": (COUNTS, lambda path, a: tifffile.imwrite(path, a, byteorder=">", rowsperstrip=7)),
    "tiles.tif": (COUNTS, lambda path, a: tifffile.imwrite(path, a, tile=(32, 48), bigtiff=True)),
    "deflate.tif": (
        COUNTS,
        lambda p, a: tifffile.imwrite(p, a, compression="zlib", predictor=2, rowsperstrip=9),
    ),
    "white-is-zero.tif": (GREY, lambda path, a: tifffile.imwrite(path, ~a, photometric="miniswhite")),
    "tinted.tif": (LUMINANCE, lambda path, a: tifffile.imwrite(path, TINTED)),
    "planes.tif": (
        LUMINANCE,
        lambda path, a: tifffile.imwrite(path, np.moveaxis(TINTED, 2, 0), photometric="rgb", planarconfig=2),
    ),
    "complex.tif": (COMPLEX, tifffile.imwrite),
    "complex-int16.tif": (COMPLEX, lambda path, a: by_gdal(path, a, dtype="complex_int16")),
    "complex-deflate.tif": (COMPLEX, lambda p, a: by_gdal(p, a, dtype="complex_int16", compress="deflate")),
    "lzw.tif": (COUNTS, lambda path, a: by_gdal(path, a, compress="lzw")),
    "lzw-tiles.tif": (
        COUNTS,
        lambda p, a: by_gdal(p, a, compress="lzw", predictor=2, tiled=True, blockxsize=64, blockysize=64),
    ),
    "zstd.tif": (COUNTS.astype(np.float32), lambda p, a: by_gdal(p, a, compress="zstd", predictor=3)),
    "grey.png": (GREY, lambda path, a: Image.fromarray(a).save(path)),
    "deep.png": (COUNTS, lambda path, a: Image.fromarray(a).save(path)),
    "tinted.png": (LUMINANCE, lambda path, a: Image.fromarray(TINTED).save(path)),
    "rows.npy": (COMPLEX, np.save),
    "columns.npy": (COUNTS, lambda path, a: np.save(path, np.asfortranarray(a).astype(">u2"))),
    "one-band.npy": (COUNTS, lambda path, a: np.save(path, a[None])),
}
NEED_GDAL = {"zstd.tif"}


def assert_reads_as(scene, pixels):
    assert scene.shape == pixels.shape
    for window in np.s_[0:150, 0:211], np.s_[31:97, 47:100], np.s_[31:97, 100:211], np.s_[149:150, 210:211]:
        found = scene.read(*window)
        assert found.dtype == pixels.dtype
        np.testing.assert_allclose(found, pixels[window], atol=int(pixels is LUMINANCE))


@pytest.mark.parametrize("name", WAYS)
def test_any_window_of_any_file_is_right(name, tmp_path, monkeypatch):
    pixels, write = WAYS[name]
    write(tmp_path / name, pixels)
    if name not in NEED_GDAL:
        monkeypatch.setitem(sys.modules, "rasterio", None)
    assert_reads_as(open_scene(tmp_path / name), pixels)


@pytest.fixture
def all_large(monkeypatch):
    """Every image counts as too large to decode whole, and some of its rows go to the disk."""
    for module, name in (pictures, "MOST_DECODED_BYTES"), (tiff, "MOST_DECODED_BYTES"), (tiff, "SMALL_BYTES"):
        monkeypatch.setattr(module, name, 1000)
    monkeypatch.setattr(windows, "IN_MEMORY_BYTES", 30_000)
    monkeypatch.setattr(gdal, "ROWS_AT_ONCE_PIXELS", 4000)


@pytest.mark.parametrize("name", [name for name in WAYS if not name.endswith(".npy")])
def test_a_large_image_is_read_by_rows(name, tmp_path, monkeypatch, all_large):
    pixels, write = WAYS[name]
    write(tmp_path / name, pixels)
    assert_reads_as(open_scene(tmp_path / name), pixels)
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.raises(edgerad.EdgeradError, match=r"pip install '.\[geo\]'"):
        open_scene(tmp_path / name)


def test_one_of_several_bands_must_be_chosen(tmp_path):
    path = tmp_path / "dual.tif"
    tifffile.imwrite(path, np.dstack([COUNTS, COUNTS[::-1]]), photometric="minisblack", planarconfig=1)
    with pytest.raises(edgerad.InputError, match="2 bands; give --variable 1"):
        open_scene(path)
    assert_reads_as(open_scene(path, ReadOptions(variable="2")), COUNTS[::-1])
    assert_reads_as(open_scene(path, ReadOptions(variable="1,2")), COMPLEX.conj())


def test_sicd_gives_its_samples_and_its_corners(tmp_path):
    corners = [(10.0, 50.0), (10.02, 50.001), (10.021, 49.99), (10.001, 49.989)]
    xml = (
        '<SICD xmlns="urn:SICD:1.3.0"><ImageData><NumRows>150</NumRows></ImageData><GeoData><ImageCorners>'
        + "".join(f"<ICP><Lat>{north}</Lat><Lon>{east}</Lon></ICP>" for east, north in corners)
        + "</ImageCorners></GeoData><Grid><Row><SS>0.5</SS></Row><Col><SS>0.7</SS></Col></Grid>"
        "<Timeline><CollectStart>2022-06-12T17:33:29.000000Z</CollectStart></Timeline>"
        "<SCPCOA><SCPTime>2.5</SCPTime></SCPCOA></SICD>"
    )
    with rasterio.open(path := tmp_path / "a.nitf", "w", "NITF", 211, 150, 2, dtype="float32") as file:
        file.write(np.stack([COMPLEX.real, COMPLEX.imag]))
    with pytest.raises(edgerad.InputError, match="not SICD"):
        open_scene(path)
    path.write_bytes(path.read_bytes() + xml.encode())
    assert_reads_as(scene := open_scene(path), COMPLEX)
    middles = np.array([(0.5, 0.5), (210.5, 0.5), (210.5, 149.5), (0.5, 149.5)])
    np.testing.assert_allclose(scene.locate(middles), corners, atol=1e-7, rtol=0)
    assert (scene.spacing_m, scene.shadow) == ((0.5, 0.7), "down")
    assert scene.start_utc_s == 1655055211.5


def test_each_bad_scene_gives_one_line_and_the_rest_are_done(cli, coast, tmp_path):
    causes = {}
    for name in "rows.tif", "deflate.tif", "zstd.tif", "grey.png", "rows.npy":
        WAYS[name][1](path := tmp_path / name, WAYS[name][0])
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        causes[path] = "cut short"
    tifffile.imwrite(path := tmp_path / "absurd.tif", COUNTS)
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(2**31)
    causes[path] = "at most 4,294,967,296"
    tifffile.imwrite(path := tmp_path / "pages.tif", np.stack([COUNTS, COUNTS]), photometric="minisblack")
    causes[path] = "several pages"
    WAYS["deflate.tif"][1](path := tmp_path / "scrambled.tif", COUNTS)
    with path.open("r+b") as file:
        file.seek(20_000)
        file.write(struct.pack("100x"))
    causes[path] = "damaged"
    for name, pixels in {"zeros": COUNTS * 0, "nan": COUNTS * np.nan, "stated": COUNTS * 0.0 - 99}.items():
        by_gdal(path := tmp_path / f"{name}.tif", pixels, nodata=-99 if name == "stated" else None)
        causes[path] = "none of its pixels holds data"
    result = cli("infer", "cfar", *causes, coast / "images" / "0000.tif", "--format", "jsonl")
    assert result.status == 1 and len(result.records) >= 5
    for line, (path, cause) in zip(result.err.splitlines(), causes.items(), strict=True):
        assert line.count(str(path)) == 1 and cause in line, line


def test_a_sliver_of_data_is_no_empty_scene():
    pixels = np.zeros((3000, 3000), np.uint16)
    pixels[:20, :20] = COUNTS[:20, :20]
    np.testing.assert_array_equal(edgerad.Scene.from_pixels(pixels).sample, COUNTS[:20, :20].ravel())


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("ending", [".tif", ".png"])
@pytest.mark.parametrize("is_large", [False, True])
def test_a_scene_is_turned_as_a_chip_is(orientation, ending, is_large, tmp_path, request):
    picture, path = Image.fromarray(GREY), tmp_path / f"turned{ending}"
    picture.getexif()[274] = orientation
    picture.save(path, exif=picture.getexif())
    upright = np.asarray(ImageOps.exif_transpose(picture))
    np.testing.assert_array_equal(edgerad.open_chip(path).pixels, upright)
    if is_large:
        request.getfixturevalue("all_large")
    scene = open_scene(path)
    assert scene.shape == upright.shape
    np.testing.assert_array_equal(scene.read(slice(7, 90), slice(20, 131)), upright[7:90, 20:131])


@pytest.mark.parametrize("orientation", [2, 6, 7])
def test_a_turned_pixel_keeps_its_place(orientation, tmp_path):
    pixels, path, places = np.ones_like(GREY), tmp_path / "turned.tif", []
    pixels[10, 30] = 9
    keys = (1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326)
    tags = [(33922, "d", 6, (0, 0, 0, 5, 50, 0)), (33550, "d", 3, (1e-4, 1e-4, 0)), (34735, "H", 16, keys)]
    for value in 1, orientation:
        tifffile.imwrite(path, pixels, extratags=[*tags, (274, "H", 1, value)])
        scene = open_scene(path)
        places.append(scene.locate(np.argwhere(scene.tile().pixels == 9)[:, ::-1] + 0.5))
    np.testing.assert_allclose(*places, rtol=0, atol=1e-9)


def test_a_stated_scale_and_offset_are_applied(tmp_path):
    stored = COUNTS.astype(np.int16)
    stored[0, :4] = -32768, -9999, 0, 77
    by_gdal(path := tmp_path / "db.tif", stored, nodata=77)
    with rasterio.open(path, "r+") as file:
        file.scales, file.offsets, file.units = [0.01], [-35], ["dB"]
    scene, chip, meant = open_scene(path), edgerad.open_chip(path), stored * 0.01 - 35
    assert scene.scale == chip.scale == "db"
    np.testing.assert_allclose(chip.pixels, meant, atol=1e-4)
    meant[0, :4] = meant[stored == 77] = np.nan
    np.testing.assert_allclose(scene.tile().pixels, meant, atol=1e-4)
