"""The half of the task `tones` that trains and measures. A file's folder names its class."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from edgerad_tones import LENGTH, Tones

import edgerad
from edgerad.offline import Evaluation, OfflineTask


def files_in(data):
    return [path for folder in data for path in Tones().find(Path(folder), None)]


class ToneEvaluation(Evaluation):
    def measure(self):
        return {"pitch": edgerad.Table("Pitch", [self.summary([self])])}

    @classmethod
    def summary(cls, evaluations):
        return {"right": float(np.mean([right for found in evaluations for right in found.outcomes]))}


class OfflineTones(OfflineTask):
    def gather(self, recipe, data, empty, options):
        paths = files_in(data)
        classes, truth = np.unique([path.parent.name for path in paths], return_inverse=True)
        extraction = edgerad.Extraction(Tones(), recipe.new_stage("extractor"), {})
        (features,) = extraction.features(*(Tones().open(path, options) for path in paths))
        return replace(empty, classes=classes.tolist(), examples=[edgerad.Examples(features, truth)])

    def self_check_values(self, recipe):
        return np.sin(np.arange(LENGTH))

    def evaluate(self, inference, data, thorough):
        records = (record for records in inference.records(data) for record in records)
        return ToneEvaluation(inference.model, (r["pitch"] == Path(r["input"]).parent.name for r in records))
