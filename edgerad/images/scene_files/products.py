"""A Sentinel-1 product as one scene: a .SAFE folder, its manifest, or its zip, which is read in place."""

import os
import re
import zipfile
from contextlib import ExitStack, suppress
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
ZIP_TILE_SIDE = 1024  # smaller than usual, since a row of tiles of a deflated image is held in memory
_NAME = re.compile(r"S1[A-Z]_\w\w_(GRD|SLC|RAW|OCN)")
_IMAGE = re.compile(r'href="(?:\./)?measurement/([\w-]+?-([hv]{2})-[\w-]+)\.tiff"')


def is_product_folder(path: Path) -> bool:
    """By its name too, as its manifest may be the last file to be copied."""
    return (path.suffix.upper() == ".SAFE" and path.is_dir()) or os.path.isfile(path / MANIFEST)  # noqa: PTH113 (it never raises)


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
    with ExitStack() as stack:
        files = (
            _Zip(path, stack)
            if path.suffix.lower() == ".zip"
            else _Folder(path if path.is_dir() else path.parent)
        )
        manifest = files.content(MANIFEST).decode()
        kind = re.search(r":productType>(\w+)<", manifest)
        if not kind or kind[1] != "GRD":
            what = f"a Sentinel-1 {kind[1]}" if kind else "no Sentinel-1"
            raise InputError(f"it is {what} product, and only GRD is read; download the pass's GRD product")
        stems = {polarisation.upper(): stem for stem, polarisation in _IMAGE.findall(manifest)}
        if not stems:
            raise EOFError("its manifest lists no image")
        scenes = []
        for polarisation in options.choose_polarisations([*stems]):
            names = f"measurement/{stems[polarisation]}.tiff", f"annotation/{stems[polarisation]}.xml"
            if missing := [name for name in names if files.size(name) is None]:
                raise InputError(
                    f"it lacks {missing[0]}; copy it again, or give --polarisation for one that it has"
                )
            image, fields = files.image(names[0]), annotated(files.content(names[1]))
            if image.shape != fields["shape"]:
                raise InputError(f"{names[0]} is not of the size that its annotation states; give it alone")
            scene = image.scene(str(path), [0])
            scenes.append(replace(scene, polarisation=polarisation, tile_side=files.tile_side, **fields))
    return replace(scenes[0], others=scenes[1:])


class _Folder:
    tile_side: int | None = None

    def __init__(self, path: Path) -> None:
        self.path = path

    def size(self, name: str) -> int | None:
        return (self.path / name).stat().st_size if (self.path / name).is_file() else None

    def content(self, name: str) -> bytes:
        if (size := self.size(name)) is None:
            raise InputError(f"it lacks {name}; copy it again")
        if size > MOST_XML_BYTES:
            raise InputError(f"its {name} has over {MOST_XML_BYTES >> 20} MB; download the product again")
        return self._bytes(name)

    def image(self, name: str) -> Image:
        return only_page(open_image(self.path / name, Scene))

    def _bytes(self, name: str) -> bytes:
        return (self.path / name).read_bytes()


class _Zip(_Folder):
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path, self.archive = path, stack.enter_context(zipfile.ZipFile(path))
        if len(manifests := _manifests(self.archive)) != 1:
            raise InputError(f"it holds {len(manifests)} products; unpack it, and give the folder")
        self.root, self.kept = manifests[0].removesuffix(MANIFEST), KeptRows(in_memory=True)

    def size(self, name: str) -> int | None:
        return (
            self.archive.getinfo(self.root + name).file_size
            if self.root + name in self.archive.namelist()
            else None
        )

    def image(self, name: str) -> Image:
        """A deflated member is cheap to read only forwards, so its rows are kept for the tiles beside."""
        dataset = open_dataset(self.path, "Reading a product", f"/vsizip/{{{{}}}}/{self.root}{name}")
        if self.archive.getinfo(self.root + name).compress_type == zipfile.ZIP_STORED:
            return image_of(dataset)
        self.tile_side = ZIP_TILE_SIDE
        return image_of(dataset, self.kept)

    def _bytes(self, name: str) -> bytes:
        return self.archive.read(self.root + name)


PRODUCT = Reader(
    "sentinel-1", "scene", "Sentinel-1 GRD: .SAFE or zip", _is_product, read_product, exclusive=True
)
