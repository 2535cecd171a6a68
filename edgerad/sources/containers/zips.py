"""The members of a zip archive, which are never extracted under their own names."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edgerad.errors import InputError
from edgerad.sources.containers.stores import CHUNK_BYTES, FileStore, Store, Unpacked

_LOCAL_HEADER = struct.Struct("<26xHH")  # the lengths of a member's name and extra field


@contextmanager
def _archive(path: Path) -> Iterator[zipfile.ZipFile]:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
            raise InputError(f"the archive is cut short or damaged ({error}); copy it again") from error


def members(path: Path) -> list[zipfile.ZipInfo]:
    """The archive's files, without the hidden ones that archivers add."""
    with _archive(path) as archive:
        return [
            member
            for member in archive.infolist()
            if member.filename[-1:] != "/" and not Path(member.filename).name.startswith(".")
        ]


def chunks(path: Path, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """A member's content. The archive is closed again if only the first chunk, a small one, is taken."""
    # zipfile unpacks other methods without a bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
        raise InputError("the archive is encrypted or not packed with deflate; unpack it first")
    with _archive(path) as archive, archive.open(member) as file:
        head = file.read(2**14)
    yield head
    with _archive(path) as archive, archive.open(member) as file:
        file.seek(len(head))
        yield from iter(lambda: file.read(CHUNK_BYTES), b"")


def located(path: Path, member: zipfile.ZipInfo) -> tuple[Store, int]:
    """Where a member's content begins: in the archive itself unless it is compressed."""
    if member.compress_type != zipfile.ZIP_STORED or member.flag_bits & 1:
        packed_size = min(member.compress_size, path.stat().st_size)
        return Unpacked(chunks(path.absolute(), member), member.file_size, packed_size), 0
    store = FileStore(path)
    lengths = _LOCAL_HEADER.unpack(store.read(member.header_offset, _LOCAL_HEADER.size))
    offset = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
    store.size = min(store.size, offset + member.file_size)
    return store, offset
