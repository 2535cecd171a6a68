"""`edgerad sim` and `edgerad demo`. Every start of edgerad imports this, so the work is imported late."""

import itertools
import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from edgerad import (
    ReadOptions,
    UsageError,
    WrongTaskError,
    find_chips,
    load_model,
    naming,
    open_capture,
    open_chip,
    parse_address,
    progress,
    with_flags,
)
from edgerad_sim.link import Link, with_link

if TYPE_CHECKING:
    from edgerad_sim.sender import Burst

log = logging.getLogger("edgerad")
sim = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Simulate a radar front-end, to files or over UDP.\n\nExample: edgerad sim sea -o practice",
)

ENDLESS_S = 1e9  # the length of a capture that is sent until stopped
DEMO_MODELS = {"sea": "sea", "sar": "sar-demo", "scene": "ships"}
To = Annotated[
    str | None, typer.Option(metavar="udp://HOST:PORT", help="Send to this address, in real time.")
]
Rate = Annotated[float, typer.Option(metavar="HZ", min=0.01, max=1e4, help="Chips sent each second.")]


@sim.command()
@with_link
def sea(
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Write a labelled SigMF capture.")
    ] = None,
    to: To = None,
    condition: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="calm, moderate, rough, high, glassy, land, rain, squall, falloff, interference, rising, "
            "clipping, gain, offsets, spur or sidelobes.",
        ),
    ] = "moderate",
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CELL[,DB[,M/S[,FROM[,TO[,LENGTH]]]]]",
            help="A target: its cell, power against the clutter, range rate, first and last second, and "
            "length in metres. Repeatable. By default one floats and one approaches.",
        ),
    ] = None,
    clutter_only: Annotated[bool, typer.Option("--clutter-only", help="No targets.")] = False,
    seconds: Annotated[
        float | None,
        typer.Option(help="How long to simulate. By default 60 to a file, and endless over UDP."),
    ] = None,
    cells: Annotated[int, typer.Option(help="Range cells.")] = 64,
    prf: Annotated[float, typer.Option(metavar="HZ", help="Pulses each second.")] = 1000,
    carrier: Annotated[float, typer.Option(metavar="HZ", help="The carrier frequency.")] = 9.39e9,
    range_step: Annotated[float, typer.Option(metavar="M", help="The distance between cells.")] = 15,
    *,
    link: Link,
) -> None:
    """Simulate a staring radar over the sea.

    Example: edgerad sim sea --to udp://127.0.0.1:4991 --condition rough --target 20,-5 --drop 0.01
    """
    from edgerad_sim.folders import write_sea
    from edgerad_sim.sea import sea_capture
    from edgerad_sim.sea.conditions import named_scene
    from edgerad_sim.sender import pulse_bursts

    _check_destination(output, to, link)
    radar = {"cells": cells, "prf_hz": prf, "carrier_hz": carrier, "range_step_m": range_step}
    scene = named_scene(condition, _targets(target, clutter_only), **radar)
    if seconds is not None and not 1 / prf <= seconds <= ENDLESS_S:
        raise UsageError(f"--seconds is {seconds:g}; give a time from one pulse to {ENDLESS_S:g}")
    capture = sea_capture(scene, seconds or (60 if output else ENDLESS_S), link.seed)
    if output:
        log.info("wrote %s", write_sea(capture, output, f"Simulated: {condition} sea, seed {link.seed}"))
    else:
        _send(pulse_bursts(capture, link), to, link, seconds)


@sim.command()
@with_link
def sar(
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Write a folder of class folders.")
    ] = None,
    to: To = None,
    per_class: Annotated[
        int | None, typer.Option(min=1, max=10**6, help="Chips a class: by default 100, or endless over UDP.")
    ] = None,
    depression: Annotated[float, typer.Option(metavar="DEG", help="The angle below the horizon.")] = 17,
    size: Annotated[int, typer.Option(metavar="PIXELS", help="A chip's side, at 0.2 m a pixel.")] = 128,
    strangers: Annotated[bool, typer.Option("--strangers", help="Add bare ground and a hut.")] = False,
    rate: Rate = 5,
    *,
    link: Link,
) -> None:
    """Simulate SAR chips of six invented vehicles.

    Example: edgerad sim sar -o chips --per-class 200 --depression 15
    """
    from edgerad_sim.folders import write_sar
    from edgerad_sim.sar import STRANGERS, VEHICLES, Sensor, sar_looks
    from edgerad_sim.sender import chip_bursts

    _check_destination(output, to, link)
    labels = [*VEHICLES, *(STRANGERS if strangers else ())]
    count = len(labels) * (per_class or 100)
    looks = sar_looks(link.seed, Sensor(depression, size), labels)
    if output:
        write_sar(itertools.islice(looks, count), count, output)
        log.info("wrote %d chips to %s", count, output)
    else:
        chips = (look.chip for look in itertools.islice(looks, per_class and count))
        _send(chip_bursts(chips, rate, link), to, link, per_class and count / rate)


@sim.command()
def scene(
    output: Annotated[
        Path, typer.Option("-o", "--output", help="Write a folder of images and their labels.")
    ],
    count: Annotated[int, typer.Option(min=1, max=10**4, help="How many scenes to write.")] = 4,
    size: Annotated[int, typer.Option(metavar="PIXELS", help="A scene's side.")] = 1024,
    targets: Annotated[int, typer.Option(min=0, help="Ships or vehicles in each scene.")] = 8,
    vehicles: Annotated[
        bool, typer.Option("--vehicles", help="Vehicles among trees and buildings, at 0.2 m a pixel.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other data.")] = 0,
) -> None:
    """Simulate whole SAR scenes of ships off a coast, at 10 m a pixel, as labelled GeoTIFF files.

    Example: edgerad sim scene -o coast --count 2
    """
    from edgerad_sim.sar import VEHICLES
    from edgerad_sim.scene_files import write_scenes
    from edgerad_sim.scenes import ship_scene, vehicle_scene

    simulate = vehicle_scene if vehicles else ship_scene
    scenes = (simulate(seed * 10**4 + number, size, targets) for number in range(count))
    first = next(scenes)  # so that a refusal leaves no folder behind
    shown = progress(itertools.chain([first], scenes), "Imaging", count)
    write_scenes(shown, [*VEHICLES] if vehicles else ["ship"], output)
    log.info("wrote %d scenes to %s", count, output)


@sim.command()
@with_link
@with_flags("read_options", ReadOptions, "sea")
def replay(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A capture; or a chip, or a folder or list of them.")
    ],
    to: Annotated[str, typer.Option(metavar="udp://HOST:PORT", help="Where to send it.")],
    now: Annotated[bool, typer.Option("--now", help="Stamp it with the present time, not its own.")] = False,
    rate: Rate = 5,
    *,
    link: Link,
    read_options: ReadOptions,
) -> None:
    """Send a recording as a front-end would, sample for sample.

    Example: edgerad sim replay pier.sigmf-meta --to udp://127.0.0.1:4991 --speed 4
    """
    from edgerad_sim.sender import chip_bursts, pulse_bursts

    try:
        capture = None if file.is_dir() else open_capture(file, read_options)
    except WrongTaskError:
        capture = None
    if capture is None:
        entries = find_chips(file, options=read_options)
        chips = (open_chip(entry, read_options) for entry in entries)
        _send(chip_bursts(chips, rate, link), to, link, len(entries) / rate)
        return
    if now:
        capture = replace(capture, radar=replace(capture.radar, start_utc_s=None))
    with naming(file):
        seconds = (capture.stop_pulse - capture.first_pulse) / capture.radar.prf_hz
        _send(pulse_bursts(capture, link), to, link, seconds)


@sim.command()
@with_link
def raw(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="FRONT-END", help="fmcw, fmcw-real, chirp, code, sdr, ti, ti-four-lane or infineon."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FOLDER", help="Write the samples and their description."),
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Send in real time, to what --source would name.")
    ] = None,
    condition: Annotated[str, typer.Option(metavar="NAME", help="The sea, as for `sim sea`.")] = "moderate",
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="CELL[,DB[,M/S[,FROM[,TO]]]]", help="A target, as for `sim sea`."),
    ] = None,
    clutter_only: Annotated[bool, typer.Option("--clutter-only", help="No targets.")] = False,
    seconds: Annotated[
        float | None,
        typer.Option(min=0.1, max=ENDLESS_S, help="How long: by default 20, or endless with --to."),
    ] = None,
    cells: Annotated[int | None, typer.Option(help="The range cells that hold sea.")] = None,
    *,
    link: Link,
) -> None:
    """Simulate a front-end's raw samples, for --radar.

    Example: edgerad sim raw ti -o harbour --seconds 10
    """
    from edgerad_sim.raw.kinds import named_front_end
    from edgerad_sim.raw.wire import send_raw

    _check_destination(output, to, link)
    changes = {} if cells is None else {"cells": cells}
    front_end = named_front_end(kind, condition, _targets(target, clutter_only), link.seed, **changes)
    if output is None:
        watch = partial(_shown, to=to, seconds=seconds)
        count = send_raw(front_end, seconds or ENDLESS_S, str(to), link, watch)
        log.info("sent %d packets to %s", count, to)
        return
    with naming(output):
        output.mkdir(parents=True, exist_ok=True)
        if any(output.iterdir()):
            raise UsageError("it is not empty; name a new folder")
        samples = front_end.write(output, seconds or 20)
        log.info("wrote %s, for --radar %s", samples, front_end.describe(output))


def demo(
    task: Annotated[Literal["sea", "sar", "scene"], typer.Argument(help="Which job to show.")] = "sea",
    model: Annotated[str | None, typer.Option(help="A model to use in place of the bundled one.")] = None,
    view: Annotated[bool, typer.Option("--view", help="Serve the live view for a browser too.")] = False,
    seconds: Annotated[
        int | None, typer.Option(min=1, max=3600, help="How long to run. By default 16, or 300 with --view.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other data.")] = 1000,
    speed: Annotated[float, typer.Option(help="Run at this multiple of real time.")] = 1,
    front_end: Annotated[
        Literal["fmcw", "fmcw-real", "chirp", "code"] | None,
        typer.Option(help="Send the sea as this front-end's raw samples."),
    ] = None,
) -> None:
    """Watch a model judge a simulated front-end, over UDP on this machine, beside the truth.

    Example: edgerad demo sar
    """
    from edgerad_sim.demo import run_demo
    from edgerad_sim.scene_demo import run_scene_demo

    model, seconds = model or DEMO_MODELS[task], seconds or (300 if view else 16)
    if front_end and task != "sea":
        raise UsageError(f"--front-end sends the sea; leave it out of demo {task}")
    found = load_model(model).task
    if task == "scene" and found in ("scene", "sar"):
        run_scene_demo(found, model, seconds, Link(speed=speed, seed=seed), view)
    elif task == found:
        run_demo(task, model, seconds, Link(speed=speed, seed=seed), view, front_end)
    else:
        raise UsageError(f"{model}: this is a {found} model; run: edgerad demo {found} --model {model}")


def _check_destination(output: Path | None, to: str | None, link: Link) -> None:
    if (output is None) == (to is None):
        raise UsageError("give either -o, to write, or --to udp://HOST:PORT, to send")
    if output and link != Link(seed=link.seed):
        raise UsageError("speed and faults belong to the link, not to files; leave them out or use --to")


def _targets(given: list[str] | None, clutter_only: bool) -> list[str] | None:
    if given and clutter_only:
        raise UsageError("--clutter-only allows no --target; choose one")
    return [] if clutter_only else given


def _send(bursts: Iterable["Burst"], to: str | None, link: Link, seconds: float | None) -> None:
    from edgerad.live import DEFAULT_PORT
    from edgerad_sim.sender import send

    address = parse_address(str(to), {"udp": DEFAULT_PORT})
    log.info("sent %d packets to %s", send(_shown(bursts, address, seconds), address, link), address)


def _shown(bursts: Iterable["Burst"], to: object, seconds: float | None) -> Iterable["Burst"]:
    """The same bursts, with a progress bar."""
    shown_s = 0.0

    def advance_s(burst: "Burst") -> float:
        nonlocal shown_s
        step_s, shown_s = burst.time_s - shown_s, burst.time_s
        return step_s

    return progress(bursts, f"Sending to {to}", seconds, advance_s)
