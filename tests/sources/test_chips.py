import contextlib
import struct
import zlib

import numpy as np
import pytest
import scipy.io
from PIL import Image

import edgerad
import saved
import toys
from edgerad import open_chip

PIXELS = np.random.default_rng(0).rayleigh(30, (54, 61)).clip(0, 255).astype(np.uint8)
PHASES = np.exp(1j * np.random.default_rng(1).uniform(0, 6, PIXELS.shape))
LOSSLESS = {
    "a.png": lambda path: Image.fromarray(PIXELS).save(path),
    "rgb.PNG": lambda path: Image.fromarray(PIXELS).convert("RGBA").save(path),
    "palette.png": lambda path: Image.fromarray(PIXELS).convert("P").save(path),
    "16.png": lambda path: Image.fromarray(PIXELS.astype(np.uint16) * 257).save(path),
    "8.tif": lambda path: Image.fromarray(PIXELS).save(path, compression="tiff_lzw"),
    "16.tiff": lambda path: Image.fromarray((PIXELS.astype(np.uint16) * 200).astype(">u2")).save(path),
    "float.tif": lambda path: Image.fromarray(PIXELS * np.float32(1e-4)).save(path),
    "real.npy": lambda path: np.save(path, np.asfortranarray(PIXELS, ">f8")),
    "channel.npy": lambda path: np.save(path, PIXELS[..., None]),
    "complex.npy": lambda path: np.save(path, PIXELS * PHASES),
    "one.npz": lambda path: np.savez_compressed(path, chip=PIXELS, aspect=12.5),
    "sample.mat": lambda path: scipy.io.savemat(
        path, {"complex_img": (PIXELS * PHASES).T, "complex_img_unshifted": PHASES, "target_name": "t72"}
    ),
    "grey.npy": lambda path: np.save(path, np.dstack([PIXELS] * 3)),
    "parts.npz": lambda path: np.savez(path, real=(PIXELS * PHASES).real, imag=(PIXELS * PHASES).imag),
    "rgb16.png": lambda path: saved.png16(path, np.dstack([PIXELS] * 3).astype(int) * 7),
    "rgba16.png": lambda path: saved.png16(path, np.dstack([PIXELS] * 4).astype(int) * 7),
    "alpha16.png": lambda path: saved.png16(path, np.dstack([PIXELS] * 2).astype(int) * 7),
    "v73.mat": lambda path: saved.mat73(path, {"image": PIXELS * PHASES}),
    "HB03787.015": lambda path: saved.phoenix(path, PIXELS),
    "renamed": lambda path: saved.phoenix(path, PIXELS, native=b"12345"),
}
EVERY = LOSSLESS | {"a.jpeg": lambda path: Image.fromarray(PIXELS).save(path)}


@pytest.mark.parametrize("name", LOSSLESS)
def test_every_format_gives_the_same_magnitudes_up_to_gain(tmp_path, name):
    LOSSLESS[name](tmp_path / name)
    pixels = open_chip(tmp_path / name).pixels
    assert pixels.dtype.isnative
    np.testing.assert_allclose(pixels / pixels.max(), PIXELS / PIXELS.max(), atol=1e-6)


@pytest.mark.parametrize(
    "settings", [{}, {"progressive": True}, {"optimize": True}, {"comment": b"\xff\xc0"}]
)
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_jpeg_is_decoded_as_pillow_decodes_it(tmp_path, settings, mode):
    Image.fromarray(PIXELS).convert(mode).save(tmp_path / "a.JPG", **settings)
    with Image.open(tmp_path / "a.JPG") as image:
        np.testing.assert_array_equal(open_chip(tmp_path / "a.JPG").pixels, image.convert("L"))


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_short_chip_gets_one_line_and_nothing_else(tmp_path, refusal, capfd, name, kept):
    EVERY[name](tmp_path / name)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    assert "copy it again" in refusal(tmp_path / name, open_chip).replace("save it again", "copy it again")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", EVERY)
def test_damage_never_raises_anything_but_an_input_error(tmp_path, name):
    EVERY[name](tmp_path / name)
    content, rng = (tmp_path / name).read_bytes(), np.random.default_rng(0)
    for _ in range(30):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[rng.integers(-100, 260, 2)] = rng.choice([0, 1, 0x7F, 0x80, 0xFF], 2)
        (tmp_path / name).write_bytes(damaged)
        with contextlib.suppress(edgerad.InputError):
            assert open_chip(tmp_path / name).pixels.ndim == 2


def test_phoenix_gives_its_geometry_and_verifies_its_checksum(tmp_path, refusal, cli):
    path = saved.phoenix(tmp_path / "HB03787.000", PIXELS)
    assert (open_chip(path).pixel_spacing_m, open_chip(path).depression_deg) == (0.202148, 17)
    assert "t72_tank" in cli("inspect", path).out
    path.write_bytes(path.read_bytes()[:-1] + b"\1")
    assert "checksum" in refusal(path, open_chip)


@pytest.mark.parametrize("side", [5000, 60000])
def test_an_absurd_size_is_refused_from_the_header(tmp_path, refusal, side):
    saved.phoenix(tmp_path / "a.000", PIXELS, NumberOfRows=side)
    for name in "a.jpeg", "a.png":
        EVERY[name](tmp_path / name)
    jpeg, png = (tmp_path / "a.jpeg").read_bytes(), (tmp_path / "a.png").read_bytes()
    (tmp_path / "a.jpeg").write_bytes(
        jpeg.replace(struct.pack(">2H", 54, 61), struct.pack(">2H", side, side))
    )
    header = b"IHDR" + struct.pack(">2I", side, side) + png[24:29]
    (tmp_path / "a.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    for path in tmp_path.iterdir():
        assert "4096" in refusal(path, open_chip)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.where(PIXELS > 90, np.nan, PIXELS), "NaN"),
        (np.stack([PIXELS] * 5), "name one, as in a.npy/0"),
        (np.zeros((0, 5)), "0 x 5"),
    ],
)
def test_an_array_that_is_no_chip(tmp_path, refusal, array, cause):
    np.save(tmp_path / "a.npy", array)
    assert cause in refusal(tmp_path / "a.npy", open_chip)


def test_false_colour_and_several_pages_are_not_one_chip(tmp_path, refusal):
    Image.fromarray(np.dstack([PIXELS, 255 - PIXELS, PIXELS // 2])).save(tmp_path / "a.png")
    assert "colour" in refusal(tmp_path / "a.png", open_chip)
    Image.fromarray(PIXELS).save(tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(PIXELS)])
    assert "it holds 2 chips" in refusal(tmp_path / "a.tif", open_chip)


@pytest.mark.parametrize("name", ["a.jpeg", "real.npy", "complex.npy", "sample.mat", "HB03787.015"])
def test_a_sea_model_says_that_it_was_given_a_chip(tmp_path, cli, toy_model, name):
    (folder := tmp_path / "chips").mkdir()
    EVERY[name](folder / name)
    (tmp_path / "list.csv").write_text(f"path,label\nchips/{name},T72\n")
    result = cli("infer", toy_model, folder / name, folder, tmp_path / "list.csv")
    assert result.status == 1
    assert ["this is SAR imagery, not a capture" in line for line in result.err.splitlines()] == [True] * 3


@pytest.mark.parametrize("name", saved.CAPTURES)
def test_a_capture_is_not_taken_for_a_chip(tmp_path, refusal, name):
    saved.CAPTURES[name](tmp_path / name, toys.noise(700, 14))
    assert refusal(tmp_path / name, open_chip).startswith("this is a capture of pulses, not SAR imagery")
