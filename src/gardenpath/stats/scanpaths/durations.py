"""How long fixations last: log-normal, with the spillover of earlier fixations' marks."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln

LAGS = 2
_MEMORY = 20
# The logarithms of α − 1, of β (a second) and of θ (seconds): where they start, and their bounds.
_START, _BOUNDS = [-0.5, 1.0, -2.0], [(-4.0, 3.0), (-2.0, 4.0), (-5.0, 1.0)]


@dataclass(frozen=True, eq=False)
class Durations:
    """
    Attributes
    ----------
    logs : of the durations in milliseconds
    onsets : in seconds
    ranks : each fixation's place in its scanpath, from 0
    readers : each one's reader, from 0
    """

    logs: np.ndarray
    onsets: np.ndarray
    ranks: np.ndarray
    readers: np.ndarray


@dataclass(frozen=True, eq=False)
class DurationFit:
    """
    Attributes
    ----------
    weights : of the current fixation's columns, then of each spilling column or each of its lags
    kernels : (columns, 3) α, β and θ of each gamma kernel
    logliks : of each log duration
    """

    intercepts: np.ndarray
    weights: np.ndarray
    kernels: np.ndarray
    spread: float
    logliks: np.ndarray


@numba.njit(cache=True, fastmath=True)
def convolved(
    values: np.ndarray, onsets: np.ndarray, ranks: np.ndarray, kernel: np.ndarray, scale: float
) -> np.ndarray:
    """Return (4, n): Σ x γ(elapsed), and its derivatives by α, β and θ at a fixed ``scale``."""
    shape, rate, delay = kernel
    found = np.zeros((4, len(values)))
    for now in range(len(values)):
        for past in range(now - min(ranks[now], _MEMORY), now):
            elapsed = onsets[now] - onsets[past] + delay
            log = np.log(elapsed)
            term = values[past] * np.exp(scale + (shape - 1) * log - rate * elapsed)
            found[0, now] += term
            found[1, now] += term * log
            found[2, now] -= term * elapsed
            found[3, now] += term * ((shape - 1) / elapsed - rate)
    return found


def fit_durations(
    data: Durations,
    current: list[np.ndarray],
    spilling: list[np.ndarray],
    trained: np.ndarray,
    *,
    lagged: bool,
) -> DurationFit:
    """Fit readers' intercepts, the ``current`` fixation's columns, and ``spilling`` ones.

    Given the kernels, the rest is least squares. A reader with no trained fixation gets the mean.
    """
    counts = np.bincount(data.readers, trained)

    def reader_means(values: np.ndarray) -> np.ndarray:
        sums = np.bincount(data.readers, values * trained)
        return np.where(counts, sums / np.maximum(counts, 1), sums.sum() / counts.sum())

    def solved(columns: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        design = np.reshape([*current, *columns], (-1, len(trained)))
        own = np.array([row - reader_means(row)[data.readers] for row in [*design, data.logs]])
        sizes = np.sqrt(np.square(own).mean(1)).clip(1e-100)
        products = (scaled := own[:, trained] / sizes[:, None]) @ scaled.T
        weights = (
            np.linalg.lstsq(products[:-1, :-1], products[:-1, -1], 1e-10)[0]
            * sizes[-1]
            / sizes[:-1]
        )
        return reader_means(data.logs - weights @ design), weights, own[-1] - weights @ own[:-1]

    def unpacked(point: np.ndarray) -> np.ndarray:
        return np.exp(point.reshape(-1, 3)) + np.array([1, 0, 0])

    def convolutions(kernels: np.ndarray) -> list[np.ndarray]:
        scales = kernels[:, 0] * np.log(kernels[:, 1]) - gammaln(kernels[:, 0])
        parts = zip(spilling, kernels, scales, strict=True)
        return [convolved(values, data.onsets, data.ranks, *rest) for values, *rest in parts]

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        parts = convolutions(unpacked(point))
        _, weights, residuals = solved([part[0] for part in parts])
        squares = np.square(residuals := residuals * trained).sum()
        slopes = [
            w * part[1:] @ residuals for w, part in zip(weights[len(current) :], parts, strict=True)
        ]
        return trained.sum() * np.log(squares) / 2, -trained.sum() / squares * np.ravel(
            slopes
        ) * np.exp(point)

    kernels = np.empty((0, 3))
    columns = [
        np.roll(row, lag) * (data.ranks >= lag) for row in spilling for lag in range(1, LAGS + 1)
    ]
    if not lagged and len(spilling):
        start, bounds = _START * len(spilling), _BOUNDS * len(spilling)
        options = {"maxiter": 60, "gtol": 0.02}
        kernels = unpacked(minimize(objective, start, jac=True, bounds=bounds, options=options).x)
        columns = [part[0] for part in convolutions(kernels)]
    intercepts, weights, residuals = solved(columns)
    variance = max(np.square(residuals[trained]).mean(), 1e-12)
    logliks = -(residuals**2 / variance + np.log(2 * np.pi * variance)) / 2
    return DurationFit(intercepts, weights, kernels, variance**0.5, logliks)
