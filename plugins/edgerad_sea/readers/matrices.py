"""The (pulse, range) matrices of Yantai's SDRDSP and of the CSIR's Fynmeet radar."""

import logging
from dataclasses import replace
from pathlib import Path

from edgerad import Capture, Reader, ReadOptions, holding, read_matrix, read_variables

log = logging.getLogger("edgerad")

SAMPLES = r"Cdata|amplitude_complex(_T\d)?"
NAMES = f"{SAMPLES}|amplitude_complex_info"  # extracts keep the headers, but rename the samples
HEADER_WORDS, PRF_COLUMN = 48, 25  # of SDRDSP's header for each pulse, whose first word is its own length


def read_samples(path: Path, options: ReadOptions) -> Capture:
    variables = read_variables(path)
    headers = variables.get("amplitude_complex_info")
    if headers and not headers.is_complex and headers.shape[1:] == (HEADER_WORDS,) and not options.prf_hz:
        words = headers.load().ravel().tolist()
        if words[:1] == [HEADER_WORDS] and (prf_hz := float(words[PRF_COLUMN])) > 0:
            log.info("%s: took the PRF, %g Hz, from amplitude_complex_info; --prf overrides it", path, prf_hz)
            options = replace(options, prf_hz=prf_hz)
    return read_matrix(path, options, variables, down=SAMPLES)


MATRICES = Reader("sdrdsp-csir", "sea", "SDRDSP and CSIR", holding(NAMES), read_samples, exclusive=True)
