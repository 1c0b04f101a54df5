"""Measures of uniform information density, for many contours laid end to end."""

import numpy as np

from gardenpath.stats.regression import Clusters

ORDERED = ("local_variance", "local_relative")
"""The measures that change when a contour is shuffled."""


def uniformity(values: np.ndarray, contours: Clusters, power: float) -> dict[str, np.ndarray]:
    """Both variances divide by the contour's length (Meister et al., 2021)."""
    sizes = np.diff(contours.starts, append=len(values))
    centred = values - values.mean()
    shifts, spread = contours.sums(centred) / sizes, contours.sums(centred**2) / sizes
    steps = np.diff(values, prepend=0)
    steps[contours.starts] = 0
    means, around = shifts + values.mean(), np.maximum(spread - shifts**2, 0)
    local = np.where(sizes > 1, contours.sums(steps**2) / sizes, np.nan)
    squares = np.where(means == 0, np.nan, means**2)
    with np.errstate(invalid="ignore"):
        powered = contours.sums(values**power) / sizes
    return {
        "mean": means,
        "global_variance": around,
        "local_variance": local,
        "corpus_variance": spread,
        "global_relative": around / squares,
        "local_relative": local / squares,
        "maximum": np.maximum.reduceat(values, contours.starts),
        "power_mean": powered,
    }


def facilitation(span: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """log₂ of the mean of the rest of an utterance over that of a span; 0 if there is no rest."""
    with np.errstate(divide="ignore", invalid="ignore"):
        effects = np.where(np.isnan(rest), 0, np.log2(rest / span))
    return np.where(np.isfinite(effects), effects, np.nan)
