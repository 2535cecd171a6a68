"""The bytes of a model file: a standard ONNX file whose last metadata entry is a digest of all before it."""

import hashlib
import re
from pathlib import Path

from edgerad.core.errors import ModelError

FORMAT_VERSION = 1
MAX_BYTES = 512 * 2**20
FORMAT_KEY, HEADER_KEY, REFERENCE_KEY = "edgerad.format", "edgerad.header", "edgerad.reference"

# Protobuf for one more `metadata_props` entry (field 14, 82 bytes): a 14-byte key, then a 64-byte value.
_DIGEST_ENTRY = b"\x72\x52\x0a\x0eedgerad.sha256\x12\x40"
_DIGEST_LENGTH = 64


def sealed(onnx_bytes: bytes) -> bytes:
    return onnx_bytes + _DIGEST_ENTRY + hashlib.sha256(onnx_bytes).hexdigest().encode()


def read_bytes(path: Path) -> bytes:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise ModelError(f"a model is a regular file of at most {MAX_BYTES >> 20} MB; name an .onnx file")
    return path.read_bytes()


def verified_digest(content: bytes) -> str:
    """The file's digest, checked before onnxruntime parses anything."""
    version = re.search(re.escape(FORMAT_KEY.encode()) + rb"\x12.(\d+)", content, re.DOTALL)
    if version is None:
        raise ModelError("this is no edgerad model, or it is cut short; copy it again or run `edgerad train`")
    if int(version[1]) > FORMAT_VERSION:
        raise ModelError(
            f"its format {int(version[1])} is newer than this edgerad's ({FORMAT_VERSION}); upgrade edgerad"
        )
    if sealed(content[: -len(_DIGEST_ENTRY) - _DIGEST_LENGTH]) != content:
        raise ModelError("it is damaged or was edited, for its digest does not match; copy or train it again")
    return content[-_DIGEST_LENGTH:].decode()
