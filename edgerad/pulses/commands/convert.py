"""`edgerad convert`."""

from pathlib import Path
from typing import Annotated

import typer

from edgerad.core import InputError, log, with_flags
from edgerad.pulses.captures.finding import open_capture
from edgerad.pulses.captures.sigmf import DATA, META
from edgerad.pulses.captures.sigmf_writing import copy_mark, stem_of, write_capture
from edgerad.pulses.commands.label import Start, Stop, pulses_between
from edgerad.shared.read_options import ReadOptions


@with_flags("read_options", ReadOptions, "sea")
def convert(
    path: Annotated[Path, typer.Argument(metavar="CAPTURE", help="A capture in any format.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="NAME", help="The SigMF files' name, or a folder for them."),
    ] = None,
    to_datatype: Annotated[
        str | None, typer.Option(metavar="TYPE", help="Store the samples as, say, cf32_le.")
    ] = None,
    start_s: Start = None,
    stop_s: Stop = None,
    force: Annotated[bool, typer.Option("--force", help="Replace another capture of that name.")] = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Write a capture, or a stretch of it, as SigMF with its labels. By default it goes beside the original.

    Example: edgerad convert 19931107_135603_starea.cdf --polarisation VV -o record17
    """
    output = output or path.parent
    stem = stem_of(output / path.stem if output.is_dir() else output)
    for existing in filter(Path.exists, (Path(stem + META), Path(stem + DATA))):
        if path.suffix in (META, DATA) and stem_of(existing.resolve()) == stem_of(path.resolve()):
            raise InputError(f"{existing}: this is the capture being read; give another name with -o")
        if not force:
            raise InputError(f"{existing}: it exists already; give another name with -o, or --force")
    capture = open_capture(path, read_options)
    pulses = pulses_between(capture, start_s, stop_s)
    part = capture.between(pulses.start, pulses.stop)
    from_the_start = part.first_pulse == capture.first_pulse
    fields = {"edgerad:part_of": path.name}
    if part.pulse_count == capture.pulse_count:
        fields = copy_mark(Path(capture.name))
    description = f"Converted from {path.name}"
    written = write_capture(
        part, stem + META, to_datatype, description, keep_numbers=from_the_start, fields=fields
    )
    log.info("wrote %s: %d pulses of %d cells", written, part.pulse_count, part.cell_count)
