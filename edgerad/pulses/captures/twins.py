"""Which files of a folder only repeat a SigMF recording beside them."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np

from edgerad.core import EdgeradError, Reader, log, reading
from edgerad.pulses.captures.datatypes import datatype_of
from edgerad.pulses.captures.sigmf import COLLECTION, DATA, META, STATE, dataset_of, document_of, read_sigmf
from edgerad.pulses.captures.sigmf_writing import copy_mark, stem_of
from edgerad.shared.read_options import ReadOptions


def captures_in(folder: Path, readers: dict[Path, Reader]) -> list[Path]:
    """The captures among these files of `folder`, each once."""
    metas, wholes = _metas(readers), _without_parts(readers)
    twins = {
        path
        for path in wholes
        if path.suffix.lower() != META
        if (meta := metas.get(Path(stem_of(path.with_suffix(""))))) and _is_twin(path, readers[path], meta)
    }
    if twins:
        log.info("%s: left out %d files that have a SigMF twin", folder, len(twins))
    return [path for path in wholes if path not in twins]


def raw_files_in(files: Collection[Path]) -> list[Path]:
    """Those that may hold raw samples. SigMF that states a range step, as `convert` writes it, does not."""
    wholes = _without_parts(files)
    return [path for path in wholes if path.suffix.lower() != META or not _has_cells(path)] or wholes


def _metas(files: Collection[Path]) -> dict[Path, Path]:
    return {path.with_suffix(""): path for path in files if path.suffix.lower() == META}


def _without_parts(files: Collection[Path]) -> list[Path]:
    """The files without the samples, states and collections that belong to SigMF metadata among them."""
    metas = _metas(files)
    parts = {path for path in files if path.name.lower().endswith((STATE, COLLECTION))}
    parts |= {path for path in files if path.suffix.lower() == DATA and path.with_suffix("") in metas}
    if any(path.suffix.lower() not in (META, DATA) for path in set(files) - parts):
        parts |= {_dataset(meta) for meta in metas.values()}
    return [path for path in files if path not in parts]


def _has_cells(meta: Path) -> bool:
    with suppress(EdgeradError), reading(meta):  # it is reported when it is opened
        return bool(document_of(meta)["global"].get("edgerad:range_step_m"))
    return False


def _dataset(meta: Path) -> Path:
    with suppress(EdgeradError), reading(meta):  # it is reported when it is opened
        return dataset_of(meta, document_of(meta))
    return meta.with_suffix(DATA)


def _is_twin(path: Path, reader: Reader, meta: Path) -> bool:
    """Whether the SigMF recording of the same name holds all that this file does."""
    header = {}
    try:
        with reading(meta):
            header = document_of(meta)["global"]
            if copy_mark(path).items() <= header.items() and path.stat().st_mtime <= meta.stat().st_mtime:
                return True
            copy = read_sigmf(meta, ReadOptions(None if header.get("core:sample_rate") else 1))
            first = copy.read_rows(0, 1)
            options = ReadOptions(
                copy.radar.prf_hz,
                polarisation=copy.radar.polarisation,
                cells=copy.cell_count,
                datatype=datatype_of(first.dtype),
            )
            original = reader.read(path, options)
            alike = (original.pulse_count, original.cell_count) == (copy.pulse_count, copy.cell_count)
            return alike and np.allclose(original.read_rows(0, 1), first, atol=0, equal_nan=True)
    except EdgeradError:  # it needs options or an extra, as files that get converted often do
        return bool(header) and "edgerad:part_of" not in header
