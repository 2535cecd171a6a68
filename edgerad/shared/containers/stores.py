"""Where samples lie: in the user's file, or in a temporary one that they are unpacked into."""

import tempfile
import weakref
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import IO, TypeVar

from edgerad.core import InputError

Listed = TypeVar("Listed")

CHUNK_BYTES = 2**20
ALWAYS_UNPACKED_BYTES = 2**24
MOST_COMPRESSION = 100  # receiver noise keeps real samples under about 10 to 1
MAX_UNPACKED_BYTES = 2**34

# Opens a file for one read. The user's files are closed between reads, so any number of captures can be held.
Store = Callable[[], AbstractContextManager[IO[bytes]]]


def in_file(path: Path) -> Store:
    whole_path = path.absolute()
    return lambda: whole_path.open("rb")


def for_unchanged_file(listing: Callable[[Path], Listed]) -> Callable[[Path], Listed]:
    """Remember the last file's listing, since each reader asks for it in turn."""
    remembered = lru_cache(1)(lambda path, *_: listing(path))

    def listed(path: Path) -> Listed:
        status = path.stat()
        return remembered(path, status.st_ino, status.st_size, status.st_ctime_ns)

    return listed


def in_temporary_file(chunks: Iterable[bytes]) -> tuple[Store, int]:
    """A store of these bytes, which is deleted with its last reference, and their number."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    holder = nullcontext(file)
    weakref.finalize(holder, file.close)
    size = sum(map(file.write, chunks))
    file.flush()
    return lambda: holder, size


def unpacked(member: IO[bytes]) -> tuple[Store, int]:
    """A store of an archive's member, and its size."""
    with member:
        return in_temporary_file(iter(lambda: member.read(CHUNK_BYTES), b""))


def check_unpacked_size(size: int, packed_size: int) -> None:
    if size > MAX_UNPACKED_BYTES or size > max(ALWAYS_UNPACKED_BYTES, MOST_COMPRESSION * packed_size):
        raise InputError(
            f"its {packed_size:,} bytes claim to unpack to {size:,}, past the limit of "
            f"{MOST_COMPRESSION} to 1 or {MAX_UNPACKED_BYTES >> 30} GB; save real samples uncompressed"
        )


def unzipped(path: Path, name: str) -> IO[bytes]:
    """Open one member of a zip archive."""
    import zipfile

    with zipfile.ZipFile(path) as archive:
        member = archive.getinfo(name)
        # zipfile unpacks other methods without a bound on memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise InputError("the archive is encrypted or not packed with deflate; unpack it first")
        check_unpacked_size(member.file_size, min(member.compress_size, path.stat().st_size))
        return archive.open(member)
