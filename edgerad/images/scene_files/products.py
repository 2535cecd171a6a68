"""A Sentinel-1 product as one scene: a .SAFE folder, its manifest, or its zip, which is read in place."""

import os
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from edgerad.core import InputError, Reader
from edgerad.images.data.scenes import Scene
from edgerad.images.image_files.gdal import image_of, open_dataset
from edgerad.images.image_files.image import Image
from edgerad.images.image_files.readers import only_page, open_image
from edgerad.images.image_files.windows import KeptRows
from edgerad.images.scene_files.sentinel import annotated
from edgerad.shared.read_options import ReadOptions

MANIFEST = "manifest.safe"
MOST_XML_BYTES = 2**26
ZIP_TILE_SIDE = 768  # smaller than usual, since a row of tiles of a deflated image is held in memory
_NAME = re.compile(r"S1[A-Z]_\w\w_(GRD|SLC|RAW|OCN)")
_IMAGE = re.compile(r'href="(?:\./)?measurement/([\w-]+?-([hv]{2})-[\w-]+)\.tiff"')


def is_product_folder(path: Path) -> bool:
    """By its name too, as its manifest may be the last file to be copied."""
    return (path.suffix.upper() == ".SAFE" and path.is_dir()) or os.path.isfile(path / MANIFEST)  # noqa: PTH113 (it never raises)


def twin_names(name: str) -> tuple[str, ...]:
    """What a product's zip is called once it is unpacked, or its folder once it is zipped."""
    stem = name.removesuffix(".zip").removesuffix(".SAFE")
    if name.endswith(".zip"):
        return (f"{stem}.SAFE",)
    return (f"{stem}.zip", f"{name}.zip") if name.endswith(".SAFE") else ()


def _is_product(path: Path) -> bool:
    if not (name := path.name).endswith((".zip", ".ZIP")):
        return name == MANIFEST
    if _NAME.match(name):  # even if its download was cut short
        return True
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return bool(_manifests(archive))
    return False


def _manifests(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if name.rpartition("/")[2] == MANIFEST]


def read_product(path: Path, options: ReadOptions) -> Scene:
    if path.is_dir() or path.name == MANIFEST:
        root = path if path.is_dir() else path.parent
        return _product(path, root, lambda name: only_page(open_image(root / name, Scene)), options)
    with zipfile.ZipFile(path) as archive:
        if len(manifests := _manifests(archive)) != 1:
            raise InputError(f"it holds {len(manifests)} products; unpack it, and give the folder")
        inner, kept = manifests[0].removesuffix(MANIFEST), KeptRows(in_memory=True)

        def member(name: str) -> Image:
            """A deflated one is cheap to read only forwards, so its rows are kept for the tiles beside."""
            dataset = open_dataset(path, "Reading a product", f"/vsizip/{{{{}}}}/{inner}{name}")
            return image_of(dataset, kept if archive.getinfo(inner + name).compress_type else None)

        return _product(path, zipfile.Path(archive, inner), member, options, ZIP_TILE_SIDE)


def _product(
    path: Path,
    root: Path | zipfile.Path,
    image_at: Callable[[str], Image],
    options: ReadOptions,
    tile_side: int | None = None,
) -> Scene:
    def content(name: str, most_bytes: int = MOST_XML_BYTES) -> bytes:
        if not (root / name).is_file():
            choice = ", or give --polarisation for one that it has" * (name != MANIFEST)
            raise InputError(f"it lacks {name}; copy it again{choice}")
        with (root / name).open("rb") as file:
            return file.read(most_bytes)

    manifest = content(MANIFEST).decode()
    kind = re.search(r":productType>(\w+)<", manifest)
    if not kind or kind[1] != "GRD":
        what = f"a Sentinel-1 {kind[1]}" if kind else "no Sentinel-1"
        raise InputError(f"it is {what} product, and only GRD is read; download the pass's GRD product")
    if not (stems := {polarisation.upper(): stem for stem, polarisation in _IMAGE.findall(manifest)}):
        raise EOFError("its manifest lists no image")
    scenes = []
    for polarisation in options.choose_polarisations([*stems]):
        content(name := f"measurement/{stems[polarisation]}.tiff", 0)
        image, fields = image_at(name), annotated(content(f"annotation/{stems[polarisation]}.xml"))
        if image.shape != fields["shape"]:
            raise InputError(f"{name} is not of the size that its annotation states; give it alone")
        scene = image.scene(str(path), [0])
        scenes.append(replace(scene, polarisation=polarisation, tile_side=tile_side, **fields))
    return replace(scenes[0], others=scenes[1:])


PRODUCT = Reader(
    "sentinel-1", "scene", "Sentinel-1 GRD: .SAFE or zip", _is_product, read_product, exclusive=True
)
