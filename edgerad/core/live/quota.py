"""A limit on the bytes in a folder of recordings."""

from collections.abc import Sequence
from pathlib import Path

from edgerad.core.errors import InputError, naming
from edgerad.core.support.files import check_writable


class QuotaFull(InputError):
    """There is no room, and nothing that may be deleted."""


class Quota:
    """Counts every file in the folder. Only recordings that match the pattern `expendable` are ever deleted.

    Each is deleted under all of `endings`, in their order.
    """

    def __init__(
        self, folder: Path, megabytes: float, expendable: str | None = None, endings: Sequence[str] = ()
    ) -> None:
        self.folder, self.limit_bytes = folder, int(megabytes * 1e6)
        self.in_use: Path | None = None  # the data file that is being written
        self._expendable, self._endings = expendable, endings
        with naming(folder):
            if folder.is_file():
                raise InputError("this is a file; name a folder for the recordings")
            folder.mkdir(parents=True, exist_ok=True)
            check_writable(folder / "capture")
        self.recount()

    def recount(self) -> None:
        """Look at the folder again, as its owner may have moved files away."""
        self._used_bytes = sum(path.stat().st_size for path in self.folder.iterdir() if path.is_file())

    def reserve(self, size_bytes: int) -> None:
        if self._used_bytes + size_bytes > self.limit_bytes and self._expendable:
            self._delete_oldest(self.limit_bytes - size_bytes)
        if self._used_bytes + size_bytes > self.limit_bytes:
            raise QuotaFull(
                f"{self.folder}: its quota of {self.limit_bytes / 1e6:g} MB is used up; "
                "move files away or raise the quota"
            )
        self._used_bytes += size_bytes

    def _delete_oldest(self, wanted_bytes: int) -> None:
        for data in sorted(self.folder.glob(str(self._expendable)), key=lambda path: path.stat().st_mtime_ns):
            if self._used_bytes <= wanted_bytes:
                break
            if data != self.in_use:
                for path in map(data.with_suffix, self._endings):
                    if path.is_file():
                        self._used_bytes -= path.stat().st_size
                        path.unlink()
