"""The fields of SigMF metadata, each checked so that a bad one is named."""

import json
import re
from typing import IO, Any

from edgerad.core import InputError
from edgerad.shared.read_options import posix_time

MAX_META_BYTES = 2**24
EXTENSION = {"name": "edgerad", "version": "1.0.0", "optional": True}
ALARMS = "edgerad:alarms"  # in a clip: the zones and tracks that it was kept for

Fields = dict[str, Any]


def read_document(file: IO[bytes]) -> Fields:
    """The metadata, with its parts `global`, `captures` and `annotations` in their right shapes."""
    document = read_json(file)
    if not isinstance(header := document.get("global"), dict):
        raise InputError("its metadata has no object 'global', so it is not SigMF; add one")
    for part in "captures", "annotations":
        document[part] = objects_in(document, part)
    if not isinstance(header.get("core:extensions"), dict):  # as SigMF had them before 1.0
        for extension in objects_in(header, "core:extensions"):
            name = extension.get("name")
            if extension.get("optional") is False and name != "edgerad":
                raise InputError(
                    f"core:extensions requires {name!r}, which edgerad does not know; "
                    "if that leaves the samples' meaning alone, mark it optional"
                )
    return document


def read_json(file: IO[bytes]) -> Fields:
    if len(content := file.read(MAX_META_BYTES + 1)) > MAX_META_BYTES:
        raise InputError(f"its metadata is over {MAX_META_BYTES >> 20} MB; split the capture")
    try:
        document = json.loads(content)
    except ValueError as error:
        raise InputError(f"its metadata is not valid JSON in UTF-8 ({error}); correct it") from error
    return document if isinstance(document, dict) else {}


def objects_in(fields: Fields, key: str) -> list[Fields]:
    value = fields.get(key) or []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise _bad(key, value, "a list of objects")
    return value


def count_in(fields: Fields, key: str, default: int, least: int = 0) -> int:
    value = default if fields.get(key) is None else fields[key]
    if type(value) not in (int, float) or not least <= value < 2**64 or value % 1:
        raise _bad(key, value, f"a whole number from {least}")
    return int(value)


def real_in(fields: Fields, key: str, *, positive: bool = False) -> float | None:
    value = fields.get(key)
    lowest = 0 if positive else -1e13
    if value is not None and (type(value) not in (int, float) or not lowest < value < 1e13):
        raise _bad(key, value, "a number above zero" if positive else "a number")
    return value


def text_in(fields: Fields, key: str) -> str | None:
    if not isinstance(value := fields.get(key), str | None):
        raise _bad(key, value, "text")
    return value


def time_in(fields: Fields) -> tuple[float, float] | None:
    """The POSIX time of `core:datetime`, and the step of its last digit, in seconds."""
    if (value := fields.get("core:datetime")) in (None, ""):
        return None
    try:
        text, leap_s = re.subn(r"(?<=:59):60", ":59", value.strip().upper())
        time_s = posix_time(text) + leap_s
    except (AttributeError, ValueError) as error:
        raise _bad("core:datetime", value, "a time such as 2024-05-01T10:00:00Z") from error
    decimals = re.search(r"[.,](\d+)", text)
    return time_s, 10.0 ** -len(decimals[1]) if decimals else 1.0


def row_of(header: Fields, entry: Fields) -> int:
    """Where a segment or an annotation starts. Some writers count from core:offset, and some from 0."""
    start, offset = count_in(entry, "core:sample_start", 0), count_in(header, "core:offset", 0)
    return start - offset if start >= offset else start


def _bad(key: str, value: object, wanted: str) -> InputError:
    return InputError(f"{key} is {json.dumps(value)[:60]}; give {wanted}")
