"""A stranger's plugin: a third task, which names the pitch of tones, and two live sources."""

import socket
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import edgerad
from edgerad import hookimpl

LENGTH = 64


@dataclass(frozen=True)
class Tone(edgerad.Frame):
    samples: np.ndarray


@dataclass(frozen=True)
class ToneOptions:
    title_lines: int | None = edgerad.flag_field("--title-lines", "N", "The lines to skip in each file.")


class Tones(edgerad.Task):
    """Short recordings of one tone each."""

    name, takes, kind = "tones", "tones", "tone"
    types = (Tone,)
    options = {"read": ToneOptions}  # noqa: RUF012
    parts = {"offline": "edgerad_tones_offline:OfflineTones"}  # noqa: RUF012

    def open(self, path, options):
        return Tone(np.loadtxt(path, skiprows=options.title_lines or 0))

    def check(self, frame, expects, extractor):
        if len(frame.samples) != LENGTH:
            raise edgerad.InputError(f"it has {len(frame.samples)} samples; give {LENGTH}")

    def self_check_frame(self, values, expects):
        return Tone(values)


@dataclass(kw_only=True)
class Spectrum(edgerad.Extractor):
    name, tasks = "tone-spectrum", ("tones",)

    def extract(self, frames):
        return np.abs(np.fft.rfft([tone.samples for tone in frames])).astype(np.float32)


@dataclass(kw_only=True)
class Templates(edgerad.Classifier):
    name, tasks = "tone-templates", ("tones",)
    features: str = edgerad.option("all", "A name that means nothing to edgerad")

    def fit(self, data):
        from edgerad.offline import graph_of

        rows, truth = data.rows()
        means = np.stack([rows[truth == index].mean(0) for index in range(len(data.classes))], 1)
        graph = graph_of(lambda graph, features: graph("MatMul", features, means), rows.shape[1])
        return edgerad.Fitted(graph, lambda rows: rows @ means)


@dataclass(kw_only=True)
class Loudest(edgerad.Decision):
    name, tasks = "tone-loudest", ("tones",)

    def decide(self, scores, frames):
        return {"pitch": np.array(self.classes)[scores.argmax(1)]}


@dataclass(kw_only=True)
class ToneSource(edgerad.Source):
    """Lines of samples from a TCP server, until it hangs up."""

    name = "tones"

    def open(self):
        self._lines = socket.create_connection(
            edgerad.parse_address(self.address, {"tones": 1})[1:]
        ).makefile()

    def read(self):
        line = self._lines.readline()
        self.ended = not line
        self.counts["lines"] += bool(line)
        return [Tone(np.array(line.split(), float))] if line else []

    def close(self):
        self._lines.close()
        return []


@dataclass(kw_only=True)
class VendorSource(edgerad.Source):
    """The pulses of a capture, from an antenna whose bearing jitters."""

    name = "vendor"

    def open(self):
        self._blocks = edgerad.open_capture(Path(self.address.removeprefix("vendor://"))).blocks(100)

    def read(self):
        if (block := next(self._blocks, None)) is None:
            self.ended = True
            return []
        jitter_deg = 0.01 * (block.first_pulse // 100 % 3)
        return [replace(block, radar=replace(block.radar, azimuth_deg=block.radar.azimuth_deg + jitter_deg))]


@hookimpl
def register_tasks():
    return [Tones]


@hookimpl
def register_sources():
    return [ToneSource, VendorSource]


@hookimpl
def register_extractors():
    return [Spectrum]


@hookimpl
def register_classifiers():
    return [Templates]


@hookimpl
def register_decisions():
    return [Loudest]
