"""Signs that raw samples are not what their description says, whatever the waveform."""

import numpy as np

from edgerad import Array, Finding, Preprocessor

_LARGEST, _SMALLEST = 1e15, 1e-15  # the sizes that a converter's floats lie between
# The least period, and the least number of pulses, in which a repeat is sought.
_SHORTEST_PULSE, _FEWEST_PULSES = 16, 16
_WHITENING_LINES = 4  # a repeating signal's spectrum is lines, and whitening must not flatten them
_SIGNIFICANT = 8.0  # standard deviations of the correlation of noise
_WEAK_SHARE, _AS_STRONG = 0.2, 0.8  # of the best correlation: what shows a repeat, and what rivals the best
_LEAKAGE_BINS = 3  # the first range bins, which hold the leakage
_CLEAR_LINE = 1000.0  # in power: a Doppler line is this far above the median, and within this of 0 Hz's
_SAME_RECEIVER = 30.0  # two receivers differ this much more, in power, than one does from its next pulse
_CLIPPED_SHARE = 0.005  # of the samples, at their least or greatest value
_OVERRULE = "or set checks = false if the description is right"


def not_numbers(samples: Array) -> list[Finding]:
    """Bytes that are read as the wrong type give absurd floats."""
    sizes = np.abs(samples.view(np.float32))
    absurd = np.count_nonzero(~(sizes < _LARGEST) | ((sizes < _SMALLEST) & (sizes > 0)))
    if absurd > sizes.size // 100:
        remedy = 'correct datatype in the radar\'s description, as with datatype = "ci16_le"'
        return [Finding("type", f"read as floats, many samples are absurd or not numbers; {remedy}")]
    return []


def wrong_length(samples: Array) -> list[Finding]:
    """Whether (pulse, receiver, sample) repeats at another length than its rows have.

    It looks at the envelope, since Doppler turns the phase from one pulse to the next.
    """
    count, receivers, length = samples.shape
    if count < _FEWEST_PULSES or not np.isfinite(samples).all():
        return []
    series = samples.ravel() - samples.mean()
    flattened = whitened(np.fft.fft(series, norm="ortho"), _WHITENING_LINES * count)
    sharpened = np.abs(np.fft.ifft(flattened, norm="ortho"))
    spectrum = whitened(np.fft.rfft(sharpened - sharpened.mean(), norm="ortho"), _WHITENING_LINES * count)
    correlation = np.fft.irfft(np.abs(spectrum) ** 2, len(series), norm="ortho")[: len(series) // 4 + 1]
    if not correlation[0] > 0:
        return []
    correlation /= correlation[0]
    correlation[:_SHORTEST_PULSE] = 0
    best = correlation.max()
    if best < _SIGNIFICANT / np.sqrt(len(series)):
        return []
    peaks = np.flatnonzero(correlation >= _AS_STRONG * best)
    found = int(common if (common := np.gcd.reduce(peaks)) >= _SHORTEST_PULSE else peaks[0])
    # Strong targets of different speeds can cancel at any one multiple of the length, but not at most.
    multiples = np.flatnonzero(np.abs(correlation[::length]) >= _WEAK_SHARE * best)
    step = int(np.gcd.reduce(multiples[multiples > 2]))
    is_borne_out = step and receivers % step == 0 and len(multiples) >= _WEAK_SHARE * (count // 4)
    is_peak = correlation[length : receivers * length + 1 : length].max() >= _AS_STRONG * best
    if (is_borne_out or is_peak) and not (peaks[0] < length and length % peaks[0] == 0):
        return []
    text = (
        f"the samples repeat every {found}, but the radar's description has a pulse length of {length}; "
        f"correct samples_per_pulse, receivers or datatype, {_OVERRULE}"
    )
    return [Finding("length", text)]


def taking_turns(samples: Array) -> list[Finding]:
    """Whether the leakage of FMCW (pulse, sample) differs by turns, as it does between antennas."""
    count = len(samples) // 12 * 12
    if not count:
        return []
    leakage = np.fft.fft(samples[:count])[:, :_LEAKAGE_BINS]
    lines = (np.abs(np.fft.fft(leakage, axis=0)) ** 2).sum(axis=1)
    for turns in (4, 3, 2):
        if lines[count // turns] > max(_CLEAR_LINE * np.median(lines), lines[0] / _CLEAR_LINE):
            sign = f"the leakage repeats every {turns} pulses, as if antennas took turns or sent a phase code"
            return [unlike("turns", sign, "correct the receivers and transmitters")]
    return []


def repeated_receivers(samples: Array) -> list[Finding]:
    """Whether the later receivers of (pulse, receiver, sample) are really the earlier ones' next pulse."""
    steady, half = samples.mean(axis=0, dtype=np.complex128), samples.shape[1] // 2
    if half < 2 or samples.shape[1] % 2:
        return []
    apart = np.mean(np.abs(steady[half:] - steady[:half]) ** 2)
    if not np.mean(np.abs(steady[1] - steady[0]) ** 2) > _SAME_RECEIVER * apart:
        return []
    return [unlike("turns", f"the steady echoes repeat every {half} receivers", "correct the receivers")]


def clipping(samples: Array) -> list[Finding]:
    values = samples.view(np.float32)
    low, high = values.min(), values.max()
    share = (np.count_nonzero(values == low) + np.count_nonzero(values == high)) / values.size
    if share > _CLIPPED_SHARE and low < high:
        text = f"{share:.1%} of the samples are clipped, which makes false echoes; lower the receiver's gain"
        return [Finding("clipping", text, fatal=False)]
    return []


def swapped(sign: str, radar: Preprocessor) -> Finding:
    """A reversed sweep looks the same, and the wrong one of the two remedies would reverse every speed."""
    options = radar.options()
    remedy = f"set swap_iq = {str(not options['swap_iq']).lower()}"
    if other := {"up": "down", "down": "up"}.get(options.get("sweep", "")):
        remedy = f'if the sweep is really {other} set sweep = "{other}", and otherwise {remedy}'
    return unlike("swap", f"{sign}, so I and Q seem swapped", remedy)


def unlike(kind: str, sign: str, remedy: str) -> Finding:
    return Finding(kind, f"{sign}; {remedy} in the radar's description, {_OVERRULE}")


def misplaced(sign: str, sample: int, radar: Preprocessor) -> Finding:
    by_leakage = 'set range_zero = "leakage" in the radar\'s description'
    remedy = by_leakage if radar.is_one_series else radar.start_remedy
    remedy += ', or set range_zero = "first" if pulses do begin at sample 0'
    return Finding("start", f"{sign} at sample {sample} of the pulse; {remedy}")


def whitened(spectrum: Array, bins: int) -> Array:
    """A spectrum divided by its root mean square over about so many neighbouring bins."""
    starts = np.linspace(0, len(spectrum), max(len(spectrum) // bins, 1), endpoint=False).astype(int)
    sizes = np.diff(starts, append=len(spectrum))
    levels = np.sqrt(np.add.reduceat(np.abs(spectrum).astype(np.float64) ** 2, starts) / sizes)
    level = np.interp(np.arange(len(spectrum)), starts + (sizes - 1) / 2, levels)
    return spectrum * (1 / (level + 1e-30)).astype(np.float32)
