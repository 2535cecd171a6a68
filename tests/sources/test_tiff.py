"""TIFF of every sample type, byte order and photometric sense gives the pixels that were saved."""

import sys

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

import edgerad
from edgerad import ReadOptions, open_chip

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

PIXELS = np.random.default_rng(0).integers(0, 128, (54, 61))
PIXELS[0, :2] = 0, 127
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "f2", "f4", "f8", "c8", "c16"]


def values(dtype):
    return (PIXELS * 1j ** np.arange(61) if dtype[0] == "c" else PIXELS).astype(dtype)


def by_gdal(path, bands, dtype=None, **settings):
    size = dict(zip(("count", "height", "width"), bands.shape, strict=True))
    with rasterio.open(path, "w", "GTiff", dtype=dtype or bands.dtype, **size, **settings) as file:
        file.write(bands)


@pytest.fixture
def path(tmp_path, monkeypatch):
    """A file's name, on an install without the `geo` extra."""
    monkeypatch.setitem(sys.modules, "rasterio", None)
    return tmp_path / "chip.tif"


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("storage", [{}, {"compression": "zlib", "tile": (16, 32), "bigtiff": True}])
def test_every_sample_type_and_byte_order(path, dtype, order, storage):
    tifffile.imwrite(path, values(dtype), byteorder=order, **storage)
    np.testing.assert_allclose(open_chip(path).pixels, PIXELS)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "f4", "f8", "c8"])
@pytest.mark.parametrize(
    "storage",
    [
        {"endianness": "BIG", "blockysize": 20},
        {"tiled": True, "blockxsize": 32, "blockysize": 16},
        {"compress": "packbits", "endianness": "BIG"},
    ],
)
def test_lzw_and_packbits_need_no_extra(path, dtype, storage):
    predictor = 2 if dtype[0] in "ui" and "compress" not in storage else 1
    by_gdal(path, values(dtype)[None], **{"compress": "lzw", "predictor": predictor} | storage)
    np.testing.assert_allclose(open_chip(path).pixels, PIXELS)


def test_complex_counts(path):
    by_gdal(path, values("c8")[None], "complex_int16", compress="lzw")
    np.testing.assert_allclose(open_chip(path).pixels, PIXELS)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("compress", ["none", "lzw"])
def test_grey_saved_as_colour_keeps_all_its_bits(path, dtype, interleave, compress):
    bands = np.stack([values(dtype)] * 3 + [np.full_like(values(dtype), 255)])
    by_gdal(
        path, bands, photometric="rgb", alpha="yes", interleave=interleave, compress=compress, blockysize=20
    )
    np.testing.assert_array_equal(open_chip(path).pixels, PIXELS)


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), (">u2", 65535), ("f4", 127)])
def test_white_may_be_zero(path, dtype, white):
    tifffile.imwrite(path, (white - PIXELS).astype(dtype), photometric="miniswhite")
    np.testing.assert_array_equal(open_chip(path).pixels, PIXELS)


def test_a_palette_is_looked_up(path):
    colours = np.tile(257 * np.arange(256, dtype="u2")[::-1], (3, 1))
    tifffile.imwrite(path, (255 - PIXELS).astype("u1"), photometric="palette", colormap=colours)
    np.testing.assert_array_equal(open_chip(path).pixels, PIXELS)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "jpeg"])
def test_it_is_turned_as_a_viewer_turns_it(path, orientation, compression):
    picture = Image.fromarray(values("u1"))
    picture.save(
        path,
        compression=compression,
        tiffinfo={274: orientation},
        **{"quality": 100} if compression == "jpeg" else {},
    )
    picture.getexif()[274] = orientation
    picture.save(path.with_suffix(".png"), exif=picture.getexif())
    np.testing.assert_allclose(open_chip(path).pixels, open_chip(path.with_suffix(".png")).pixels, atol=2)


def test_bands_that_differ_need_a_choice(path, refusal):
    parts = np.stack([values("c8").real, values("c8").imag])
    by_gdal(path, parts)
    assert "2 bands; give --variable" in refusal(path, open_chip)
    np.testing.assert_allclose(open_chip(path, ReadOptions(variable="1,2")).pixels, PIXELS)


def test_a_rare_codec_names_its_extra(path, monkeypatch):
    by_gdal(path, values("f4")[None], compress="deflate", predictor=3)
    np.testing.assert_array_equal(open_chip(path).pixels, PIXELS)
    by_gdal(path, values("f8")[None], compress="zstd", predictor=3, endianness="BIG")
    with pytest.raises(edgerad.EdgeradError, match=r"pip install '.\[geo\]'"):
        open_chip(path)
    monkeypatch.undo()
    np.testing.assert_array_equal(open_chip(path).pixels, PIXELS)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_pages_are_a_stack_and_an_overview_is_not(path, compression):
    first, second = Image.fromarray(values("u1")), Image.fromarray(values("u1")[::-1])
    first.save(path, compression=compression, save_all=True, append_images=[first.reduce(2)])
    np.testing.assert_array_equal(open_chip(path).pixels, PIXELS)
    first.save(path, compression=compression, save_all=True, append_images=[second])
    chips = [open_chip(entry.path).pixels for entry in edgerad.find_chips(path)]
    np.testing.assert_array_equal(chips, [PIXELS, PIXELS[::-1]])
