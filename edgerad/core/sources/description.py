"""Reads the file that `--radar` names: TOML, or a vendor's own file that a preprocessor knows."""

import json
import shutil
from pathlib import Path
from typing import Any

from edgerad.core.errors import InputError, UsageError, naming
from edgerad.core.registry import plugins
from edgerad.core.roles.front_end import FrontEnd
from edgerad.core.support.files import LARGEST_SETTINGS_BYTES, read_toml


def load_radar(path: str | Path) -> Any:
    """The preprocessor that a radar's description sets up.

    >>> load_radar("profile.cfg").radar().max_speed_m_s
    """
    with naming(path):
        try:
            kind, options = read_description(Path(path))
            preprocessor = kind.from_options(options)
            preprocessor.check()
        except UsageError as error:  # the fault is in a file, not on the command line
            raise InputError(str(error)) from error
    return preprocessor


def read_description(path: Path) -> tuple[type[FrontEnd], dict[str, Any]]:
    """A description's preprocessor and options. An option that is a `Path` is relative to the file."""
    if found := _vendor_file(path):
        return found
    if path.suffix.lower() == ".json":
        raise InputError("no preprocessor knows this JSON file; give the one with the radar's own settings")
    options = read_toml(path)
    if "base" in options:
        with naming(base := path.parent / str(options.pop("base"))):
            if not (found := _vendor_file(base)):
                raise InputError("no preprocessor knows this kind of file; name a vendor's file as base")
        kind, options = found[0], found[1] | options
    elif "waveform" in options:
        kind = plugins().find("preprocessor", str(options.pop("waveform")).lower())
    else:
        choices = ", ".join(plugins().offers("preprocessor"))
        raise InputError(f"it names no waveform; add the key waveform, with one of: {choices}")
    for declared in kind.declared_options():
        if declared.type is Path and isinstance(options.get(declared.name), str):
            options[declared.name] = path.parent / options[declared.name]
    return kind, options


def write_description(preprocessor: FrontEnd, path: Path) -> None:
    """Write a TOML description that stands alone, but for copies beside it of the files that it names."""
    lines = []
    for key, value in {"waveform": preprocessor.name, **preprocessor.options()}.items():
        if isinstance(value, Path):
            value = shutil.copyfile(value, path.with_name(f"{path.stem}-{key}{value.suffix}")).name
        if value is not None:
            lines.append(f"{key} = {json.dumps(value)}\n")
    path.write_text("".join(lines), "utf-8")


def _vendor_file(path: Path) -> tuple[type[FrontEnd], dict[str, Any]] | None:
    if not path.is_file() or path.stat().st_size > LARGEST_SETTINGS_BYTES:
        path.stat()
        raise InputError("this is no description of a radar; name its TOML file, or its vendor's settings")
    for offer in plugins().offers("preprocessor").values():
        if (options := offer.item.read_vendor_file(path)) is not None:
            return offer.item, options
    return None
