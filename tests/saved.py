"""Saves samples in each format, with independent writers, as people would."""

import io
import struct
import tarfile
import zipfile
import zlib
from hashlib import md5

import h5py
import numpy as np
import scipy.io

import edgerad
from edgerad import Capture, Radar

RECORD_17 = "1993/11/07 13:56:03"


def complex_of(iq, dtype=np.complex128):
    return (iq[..., 0] + 1j * iq[..., 1]).astype(dtype)


def samples_of(capture, pulses=None):
    return np.concatenate([block.iq for block in capture.blocks(pulses)])


def sigmf(path, iq):
    return edgerad.write_capture(Capture.from_array(iq, Radar(1000.0)), path)


def sigmf_archive(path, iq, names=("pier",)):
    with tarfile.open(path, "w") as archive:
        for name in names:
            meta = sigmf(path.with_name(f"packed-{name}"), iq)
            for file in meta, meta.with_suffix(".sigmf-data"):
                archive.add(file, f"{name}/{name}{file.suffix}")
                file.unlink()


def mat73(path, variables, **storage):
    """MATLAB's layout: a 512-byte header, transposed matrices, and complex numbers as records."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            value = np.ascontiguousarray(np.atleast_2d(value).T)
            if np.iscomplexobj(value):
                value = value.view([("real", value.real.dtype), ("imag", value.real.dtype)])
            dataset = file.create_dataset(name, data=value, **(storage if value.size > 1 else {}))
            dataset.attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def ipix(path, counts, channels=None, azimuth=128.5, date=RECORD_17, sent="A", unlimited=False):
    """`counts` is (sweep, [transmitter], cell, ADC); `channels` numbers like I, like Q, cross I, cross Q."""
    with scipy.io.netcdf_file(path, "w") as file:
        file.TX_polarization, file.Data_collection_date = sent + "\0", date + "\0"
        axes = ("nsweep", "ntxpol", "nrange", "nadc") if counts.ndim == 4 else ("nsweep", "nrange", "nadc")
        for name, length in zip(axes, counts.shape, strict=True):
            file.createDimension(name, None if unlimited and name == "nsweep" else length)
        indices = zip(
            ("adc_like_I", "adc_like_Q", "adc_cross_I", "adc_cross_Q"), channels or (), strict=False
        )
        for name, value in {"PRF": 1000, "RF_frequency": 9.39, **dict(indices)}.items():
            # SciPy misplaces a true scalar in a file that has a record dimension.
            if unlimited and "one" not in file.dimensions:
                file.createDimension("one", 1)
            file.createVariable(name, "f", ("one",) * unlimited).data[...] = value
        file.createVariable("range", "f", ("nrange",))[:] = 2574 + 15 * np.arange(counts.shape[-2])
        file.createVariable("azimuth_angle", "f", ("nsweep",))[:] = np.broadcast_to(azimuth, len(counts))
        stored = counts.view(np.int8) if counts.dtype == np.uint8 else counts
        file.createVariable("adc_data", stored.dtype.char, axes)[:] = stored


def ipix_1993(path, iq):
    counts = np.zeros((len(iq), 2, iq.shape[1], 4), np.uint8)
    counts[:, 0, :, 2:] = iq
    ipix(path, counts, (2, 3, 0, 1))


def ipix_1998(path, iq):
    counts = np.zeros((len(iq), 2, iq.shape[1], 4), np.int16)
    counts[:, 0, :, :2] = iq
    ipix(path, counts, date="1998/02/26 21:43:17")


def zipped(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def text_of(iq):
    text = io.StringIO()
    np.savetxt(text, iq.reshape(len(iq), -1), "%.7e", newline="\r\n")
    return text.getvalue()


def phoenix(path, pixels, native=b"", **fields):
    body = native + np.stack([pixels, np.zeros_like(pixels)]).astype(">f4").tobytes()
    fields = {
        "native_header_length": len(native),
        "Chip_MD5_CheckSum": md5(body).hexdigest(),
        "NumberOfColumns": pixels.shape[1],
        "NumberOfRows": pixels.shape[0],
        "PhoenixHeaderCallingSequence": "",
        "TargetType": "t72_tank",
        "DesiredDepression": 17,
        "RangePixelSpacing": 0.202148,
    } | fields
    lines = "".join(f"{key}= {value}\n" for key, value in fields.items())
    header = f"\n[PhoenixHeaderVer01.04]\nPhoenixHeaderLength= #####\n{lines}[EndofPhoenixHeader]\n"
    path.write_bytes(header.replace("#####", f"{len(header):05}").encode() + body)
    return path


def png16(path, bands):
    """(row, column, band) as a 16-bit PNG: grey and alpha, RGB or RGBA. Pillow writes none of them."""
    rows, columns, count = bands.shape
    chunks = {
        b"IHDR": struct.pack(">2I5B", columns, rows, 16, {2: 4, 3: 2, 4: 6}[count], 0, 0, 0),
        b"IDAT": zlib.compress(b"".join(b"\0" + row.tobytes() for row in bands.astype(">u2"))),
        b"IEND": b"",
    }
    framed = (len(c).to_bytes(4) + kind + c + zlib.crc32(kind + c).to_bytes(4) for kind, c in chunks.items())
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def _hdf5(path, iq):
    with h5py.File(path, "w") as file:
        file["radar/iq"] = complex_of(iq, np.complex64)


# For each file name, how to save (pulse, cell, I/Q) counts from 0 to 255 under it.
CAPTURES = {
    "plain.npy": lambda path, iq: np.save(path, complex_of(iq, np.complex64)),
    "transposed.npy": lambda path, iq: np.save(path, complex_of(iq, np.complex64).T.copy()),
    "big-fortran.npy": lambda path, iq: np.save(path, np.asfortranarray(complex_of(iq, ">c16"))),
    "pairs.npy": lambda path, iq: np.save(path, iq),
    "planes.npy": lambda path, iq: np.save(path, iq.T.copy()),
    "records.npy": lambda path, iq: np.save(
        path, iq.astype(">i2").view([("I", ">i2"), ("Q", ">i2")])[..., 0]
    ),
    "stored.npz": lambda path, iq: np.savez(path, z=complex_of(iq), time=np.arange(len(iq))),
    "packed.npz": lambda path, iq: np.savez_compressed(path, I=iq[..., 0], Q=iq[..., 1], prf=1000),
    "v5.mat": lambda path, iq: scipy.io.savemat(path, {"z": complex_of(iq), "note": "calm", "c": {"a": [1]}}),
    "transposed.mat": lambda path, iq: scipy.io.savemat(path, {"z": complex_of(iq, np.complex64).T}),
    "v4.mat": lambda path, iq: scipy.io.savemat(path, {"z": complex_of(iq), "prf": 1000}, format="4"),
    "cells.mat": lambda path, iq: scipy.io.savemat(
        path, {"runs": np.array(["calm", complex_of(iq)], object)}
    ),
    "v7.mat": lambda path, iq: scipy.io.savemat(path, {"z": complex_of(iq)}, do_compression=True),
    "columns.mat": lambda path, iq: scipy.io.savemat(
        path, {"Ihh": iq[..., 0], "Qhh": iq[..., 1], "Ivv": iq[..., 1], "Qvv": iq[..., 0]}
    ),
    "structs.mat": lambda path, iq: scipy.io.savemat(
        path,
        {"VV": {"I": iq[..., 1], "Q": iq[..., 0]}, "HH": {"I": iq[..., 0], "Q": iq[..., 1]}},
        do_compression=True,
    ),
    "csir.mat": lambda path, iq: scipy.io.savemat(path, {"Cdata": complex_of(iq), "PRI_s": 1e-3}),
    "v73.mat": lambda path, iq: mat73(path, {"z": complex_of(iq), "prf": 1000.0}),
    "v73-packed.mat": lambda path, iq: mat73(path, {"z": complex_of(iq).T}, compression="gzip"),
    "v73-structs.mat": lambda path, iq: mat73(path, {"HH/I": iq[..., 0], "HH/Q": iq[..., 1]}),
    "plain.h5": _hdf5,
    "1993.CDF": ipix_1993,
    "1998.cdf": ipix_1998,
    "archive.sigmf": sigmf_archive,
    "raw.cs16": lambda path, iq: iq.astype("<i2").tofile(path),
    "text.dat": lambda path, iq: path.write_text(text_of(iq)),
    "text.zip": lambda path, iq: zipped(path, {"README.txt": "calm", "sea/iq.dat": text_of(iq)}),
}


def options_for(name, cell_count):
    return edgerad.ReadOptions(
        1000.0,
        cells=cell_count if name.startswith(("raw", "text")) else None,
        like_channels="0,1" if name == "1998.cdf" else None,
    )
