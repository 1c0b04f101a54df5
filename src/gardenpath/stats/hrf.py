"""From events to scans: the haemodynamic response, and slow drift."""

import numpy as np
import scipy

DURATION = 32.0
# Delay and dispersion of the peak, the same of the undershoot, and its size; as in nilearn.
SHAPES = {"spm": (6.0, 1.0, 16.0, 1.0, 0.167), "glover": (6.0, 0.9, 12.0, 0.9, 0.48)}


def response(seconds: np.ndarray, shape: str) -> np.ndarray:
    """The double-gamma response to an impulse, ``seconds`` after it."""

    def gamma(delay: float, dispersion: float) -> np.ndarray:
        power, scaled = delay / dispersion, seconds / dispersion
        return (
            np.exp(scipy.special.xlogy(power - 1, scaled) - scaled - scipy.special.gammaln(power))
            / dispersion
        )

    *parameters, undershoot = SHAPES[shape]
    return gamma(*parameters[:2]) - undershoot * gamma(*parameters[2:])


def kernel(scan_times: np.ndarray, event_times: np.ndarray, shape: str) -> scipy.sparse.csr_array:
    """Return (n_scans, n_events) responses, so that a regressor is ``kernel @ heights``."""
    order = np.argsort(event_times, kind="stable")
    first, last = np.searchsorted(event_times[order], [scan_times - DURATION, scan_times])
    counts = last - first
    scans = np.repeat(np.arange(len(scan_times)), counts)
    events = order[np.arange(counts.sum()) + (last - np.cumsum(counts))[scans]]
    values = response(scan_times[scans] - event_times[events], shape)
    return scipy.sparse.csr_array(
        (values, (scans, events)), shape=(len(scan_times), len(event_times))
    )


def drift(times: np.ndarray, period: float) -> np.ndarray:
    """Return a constant, and the cosines whose periods are above ``period`` (0 for none)."""
    step = float(np.median(np.diff(times))) if len(times) > 1 else 1.0
    length = times[-1] - times[0] + step
    orders = np.arange(1 + (min(len(times), int(2 * length / period)) if period else 0))
    return np.cos(np.pi * np.outer(times - times[0] + step / 2, orders) / length)
