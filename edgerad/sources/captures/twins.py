"""Which files of a folder only repeat a SigMF recording beside them."""

import logging
from pathlib import Path

import numpy as np

from edgerad.errors import EdgeradError, reading
from edgerad.roles.reader import Reader, ReadOptions
from edgerad.sources.captures.datatypes import datatype_of
from edgerad.sources.captures.sigmf import COLLECTION, DATA, META, STATE, dataset_of, document_of, read_sigmf
from edgerad.sources.captures.sigmf_writing import copy_mark, stem_of

log = logging.getLogger("edgerad")


def captures_in(folder: Path, readers: dict[Path, Reader]) -> list[Path]:
    """The captures among these files of `folder`, each once."""
    metas = {path.with_suffix(""): path for path in readers if path.suffix.lower() == META}
    others = [path for path in readers if path.suffix.lower() not in (META, DATA, COLLECTION)]
    parts = {path for path in readers if path.name.lower().endswith((STATE, COLLECTION))}
    parts |= {path for path in readers if path.suffix.lower() == DATA and path.with_suffix("") in metas}
    if set(others) - parts:
        parts |= {_dataset(meta) for meta in metas.values()}
    twins = {
        path
        for path in set(others) - parts
        if (meta := metas.get(Path(stem_of(path.with_suffix(""))))) and _is_twin(path, readers[path], meta)
    }
    if twins:
        log.info("%s: left out %d files that have a SigMF twin", folder, len(twins))
    return [path for path in readers if path not in parts and path not in twins]


def _dataset(meta: Path) -> Path:
    try:
        with reading(meta):
            return dataset_of(meta, document_of(meta))
    except EdgeradError:  # it is reported when it is opened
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
