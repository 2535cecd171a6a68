"""Reads SigMF, edgerad's own format: one channel for each range cell, and the PRF as the sample rate."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import accumulate, islice
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from edgerad.core import InputError, Reader, log, named
from edgerad.pulses.captures.datatypes import joined_rows, row_reader, sample_type
from edgerad.pulses.captures.sigmf_fields import (
    Fields,
    count_in,
    objects_in,
    read_document,
    read_json,
    real_in,
    row_of,
    text_in,
)
from edgerad.pulses.captures.sigmf_segments import segments_of, spans_of
from edgerad.pulses.data.capture import Capture, Origin
from edgerad.pulses.data.pulses import MAX_CELLS
from edgerad.pulses.data.samples import value_type
from edgerad.shared.containers.stores import Store, check_unpacked_size, in_file, unpacked, unzipped
from edgerad.shared.read_options import ReadOptions

META, DATA, STATE, COLLECTION = ".sigmf-meta", ".sigmf-data", ".state.npz", ".sigmf-collection"
MAX_ARCHIVE_MEMBERS = 1024
RADAR_NUMBERS = ("range_start_m", "range_step_m", "azimuth_deg", "burst_period_s")
RADAR_FIELDS = ("polarisation", *RADAR_NUMBERS, "burst_pulses")


class Recording(NamedTuple):
    """Metadata, and the `size` bytes of samples that lie at `offset` in a store."""

    document: Fields
    store: Store
    offset: int
    size: int


def read_sigmf(path: Path, options: ReadOptions) -> Capture:
    capture = capture_of(str(path), recording := in_pair(path), options)
    has_state = recording.document["global"].get("edgerad:state")
    return replace(capture, state_path=path.with_suffix(STATE)) if has_state else capture


def read_archive(path: Path, options: ReadOptions) -> Capture:
    return capture_of(str(path), in_archive(path, options), options)


def in_pair(path: Path) -> Recording:
    document = document_of(path)
    data = dataset_of(path, document)
    if not data.is_file():
        raise InputError(f"its samples, {data.name}, are missing; keep the two files together")
    return Recording(document, in_file(data), 0, data.stat().st_size)


def in_archive(path: Path, options: ReadOptions) -> Recording:
    """A tar or a zip of SigMF recordings. A plain tar is read where it lies."""
    import tarfile
    import zipfile

    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            document, data = _chosen(zipped.namelist(), lambda name: unzipped(path, name), options)
        store, size = unpacked(unzipped(path, data))
        return Recording(document, store, 0, size)
    with tarfile.open(path) as archive:
        files: dict[str, tarfile.TarInfo] = {}
        for member in islice(archive, MAX_ARCHIVE_MEMBERS):
            check_unpacked_size(member.offset_data + member.size, path.stat().st_size)
            files |= {member.name: member} if member.isreg() and not member.issparse() else {}
        document, data = _chosen(files, archive.extractfile, options)
        store, offset, size = in_file(path), files[data].offset_data, files[data].size
        if not hasattr(archive.fileobj, "raw"):  # it is compressed
            store, offset = unpacked(archive.extractfile(data))[0], 0  # type: ignore[arg-type]
            archive.fileobj.read(2**20)  # to the stream's end, where its checksum is verified
    return Recording(document, store, offset, size)


def read_collection(path: Path, options: ReadOptions) -> Capture:
    recordings = {meta.stem: meta for meta in recordings_of(path)}
    return read_sigmf(recordings[options.choose_member(list(recordings))], options)


def recordings_of(collection: Path) -> list[Path]:
    """The metadata files that a collection lists."""
    with collection.open("rb") as file:
        streams = objects_in(read_json(file).get("collection") or {}, "core:streams")
    if not streams:
        raise InputError("core:streams lists no recordings; name a recording's own file")
    return [collection.parent / (str(text_in(s, "name")).removesuffix(META) + META) for s in streams]


def sibling(path: Path, suffix: str) -> Path:
    """The other file of a pair, with its ending in the same case."""
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def document_of(path: Path) -> Fields:
    """The metadata of the pair that this file belongs to."""
    if not (meta := sibling(path, META)).is_file():
        raise InputError(f"its metadata, {meta.name}, is missing; keep the two files together")
    with meta.open("rb") as file:
        return read_document(file)


def dataset_of(path: Path, document: Fields) -> Path:
    """A recording's samples. Another tool's file may have any name, but lies beside its metadata."""
    name = text_in(document["global"], "core:dataset")
    data = path.parent / Path(name).name if name else sibling(path, DATA)
    if document["global"].get("core:metadata_only") and not data.is_file():
        raise InputError("core:metadata_only says that it comes without samples; give a whole recording")
    return data


def _chosen(
    names: Iterable[str], open_member: Callable[[str], IO[bytes] | Any], options: ReadOptions
) -> tuple[Fields, str]:
    """The metadata of an archive's recording, and the name of its samples."""
    members = {Path(name): name for name in names if not PurePosixPath(name).name.startswith("._")}
    stems = [name.removesuffix(META) for name in members.values() if name.endswith(META)]
    if stems:
        with open_member(meta := options.choose_member(stems) + META) as file:
            document = read_document(file)
        if (data := dataset_of(Path(meta), document)) in members:
            return document, members[data]
    raise InputError("it holds no whole SigMF pair; copy it again")


def capture_of(name: str, recording: Recording, options: ReadOptions) -> Capture:
    document, store, offset, size = recording
    header, captures = document["global"], document["captures"] or [{}]
    if header.get("core:datatype") is None:
        raise InputError("its metadata lacks core:datatype; add that field")
    # For a preprocessor, a row is one raw sample of each receiver, and may be real.
    dtype = (value_type if options.radar_file else sample_type)(header["core:datatype"])
    parts = 1 + header["core:datatype"].startswith("c")
    cell_count = count_in(header, "core:num_channels", 1, least=1)
    if cell_count > MAX_CELLS:
        raise InputError(f"core:num_channels claims {cell_count:,} range cells; keep to {MAX_CELLS:,}")
    # Each segment's samples may follow a header, which shifts all the later ones.
    shifts = list(accumulate(count_in(entry, "core:header_bytes", 0) for entry in captures))
    size -= shifts[-1] + count_in(header, "core:trailing_bytes", 0)
    row_count = _row_count(header, size, cell_count * parts * dtype.itemsize)
    within = [captures[0], *(entry for entry in captures[1:] if row_of(header, entry) < row_count)]
    if any(row_of(header, entry) > row_count for entry in captures) and not header.get("edgerad:open"):
        log.warning("%s: it lists segments past its %d pulses, so it may be cut short", name, row_count)
    stated: Fields = {field: real_in(header, f"edgerad:{field}") for field in RADAR_NUMBERS}
    stated["burst_pulses"] = count_in(header, "edgerad:burst_pulses", 0) or None
    stated["polarisation"] = text_in(header, "edgerad:polarisation")
    stated["prf_hz"] = real_in(header, "core:sample_rate", positive=True)
    radar = options.radar(name, carrier_hz=real_in(captures[0], "core:frequency") or None, **stated)
    segments, radars = segments_of(header, within, row_count, radar)
    starts = {0: shifts[0]}
    for entry, shift in zip(within[1:], shifts[1:], strict=False):
        starts |= {row_of(header, entry): shift} if entry.get("core:header_bytes") else {}
    read_rows = joined_rows(
        {row: row_reader(store, offset + by, dtype, cell_count, parts) for row, by in starts.items()}
    )
    spans = [] if options.radar_file else spans_of(name, document, segments, cell_count)
    capture = Capture(name, radars[0][1], cell_count, segments, read_rows, spans, later_radars=radars[1:])
    if digest := text_in(header, "edgerad:cut_from"):
        return replace(capture, origin=Origin(digest, count_in(header, "edgerad:cut_at", 0)))
    return capture


def _row_count(header: Fields, size: int, row_bytes: int) -> int:
    """A recorder marks its capture `edgerad:open`, so that one cut off in mid-pulse still opens."""
    rows, rest = divmod(size, row_bytes)
    if size <= 0 or (rows == 0 and header.get("edgerad:open")):
        raise InputError("it holds no samples; record or copy it again")
    if not header.get("edgerad:open") and (rest or rows != count_in(header, "edgerad:pulse_count", rows)):
        raise InputError(
            f"its {size:,} bytes are not the whole pulses that its metadata describes, so it is truncated or "
            "mislabelled; copy it again, or correct core:datatype and core:num_channels"
        )
    return rows


_is_archive = named(".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")

SIGMF = Reader("sigmf", "sea", "SigMF metadata and data", named(META, DATA), read_sigmf)
SIGMF_ARCHIVE = Reader(
    "sigmf-archive", "sea", "A SigMF archive, plain or compressed", _is_archive, read_archive
)
SIGMF_COLLECTION = Reader("sigmf-collection", "sea", "A SigMF collection", named(COLLECTION), read_collection)
