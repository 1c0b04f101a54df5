"""What linear and logistic mixed models share: their data, the search, and a fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gardenpath.stats.mixed.factors import Factor, packed, unpacked
from gardenpath.stats.regression import Basis

_SINGULAR = 1e-3
_MOST_STEPS = 500
# Of the deviance that one more step is expected to gain.
_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Fit:
    """
    Attributes
    ----------
    estimates, covariance : of the fixed effects; NaN for a column that the others explain
    roots : each factor's Λ, for its whitened columns
    variance : of the residuals; 1 for a logistic model
    fixed_part, random_parts : the terms of each row's linear predictor
    """

    loglik: float
    estimates: np.ndarray
    covariance: np.ndarray
    roots: list[np.ndarray]
    variance: float
    fixed_part: np.ndarray
    random_parts: list[np.ndarray]
    converged: bool

    @property
    def is_singular(self) -> bool:
        """Some variance is 0, or some correlation is ±1."""
        return any(np.linalg.svd(root, compute_uv=False).min() < _SINGULAR for root in self.roots)


class MixedModel:
    """``factors`` come back in ``self.factors``, the one with most effects first."""

    def __init__(self, basis: Basis, response: np.ndarray, factors: Sequence[Factor]) -> None:
        self.factors = sorted(factors, key=lambda factor: -factor.size)
        self._basis, self._y = basis, response
        self._x = basis.vectors * np.sqrt(len(response))

    def fit(self, start: Fit | None = None, *, restricted: bool = False) -> Fit:
        raise NotImplementedError

    def held_out(self, fit: Fit, tested: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Refit the effects without some rows; return those rows' means and log densities.

        A level that only they have is predicted at the population level.
        """
        raise NotImplementedError

    def mean(self, predictor: np.ndarray) -> np.ndarray:
        return predictor

    def covariances(self, fit: Fit) -> list[np.ndarray]:
        """Return each factor's covariance of effects, for the columns as they were given."""
        roots = (f.whitening @ root for f, root in zip(self.factors, fit.roots, strict=True))
        return [fit.variance * root @ root.T for root in roots]

    def _start(self, start: Fit | None) -> np.ndarray:
        """Λ = 0 is a saddle, so the search starts away from it."""
        sizes = [len(factor.terms) for factor in self.factors]
        if start and not start.is_singular:
            return packed(self.factors, start.roots)
        return packed(self.factors, [np.diag([0.6] + [0.2] * (size - 1)) for size in sizes])

    def _roots(self, parameters: np.ndarray) -> list[np.ndarray]:
        return unpacked(self.factors, parameters)

    def _gradient(self, roots: list[np.ndarray], slopes: list[np.ndarray]) -> np.ndarray:
        pairs = zip(slopes, roots, strict=True)
        return packed(self.factors, [(slope + slope.T) @ root for slope, root in pairs])

    def _parts(self, effects: list[np.ndarray]) -> list[np.ndarray]:
        return [factor.times(own) for factor, own in zip(self.factors, effects, strict=True)]

    def _unseen_variance(self, fit: Fit, tested: np.ndarray) -> np.ndarray:
        total = np.zeros(np.count_nonzero(tested))
        for factor, root in zip(self.factors, fit.roots, strict=True):
            is_new = np.bincount(factor.codes[~tested], minlength=factor.levels) == 0
            total += is_new[factor.codes[tested]] * np.square(factor.values[tested] @ root).sum(1)
        return total

    def _as_given(self, fixed: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Go from the orthogonal columns back to the design's own."""
        back, kept = np.linalg.inv(self._basis.upper) * np.sqrt(len(self._y)), self._basis.kept
        estimates, spread = np.full(len(kept), np.nan), np.full((len(kept),) * 2, np.nan)
        estimates[kept], spread[np.ix_(kept, kept)] = back @ fixed, back @ covariance @ back.T
        return estimates, spread


def minimise(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    precisions: np.ndarray,
) -> tuple[np.ndarray, bool]:
    """BFGS from a guess at the Hessian's diagonal; return the end, and whether it converged.

    It stops by the gain that it still expects, which SciPy's cannot, and so needs no scale.
    """
    point, inverse = start, np.diag(1 / precisions)
    value, gradient = objective(point)
    for _ in range(_MOST_STEPS):
        step = -inverse @ gradient
        if max(-step @ gradient, 1e-2 * gradient @ (gradient / precisions)) < _TOLERANCE:
            return point, True
        step /= max(1, 2 * np.abs(step).max() / max(1, np.abs(point).max()))
        for _ in range(30):
            new_value, new_gradient = objective(point + step)
            if new_value <= value + 1e-4 * (slope := step @ gradient):
                break
            step *= np.clip(np.nan_to_num(slope / (2 * (slope + value - new_value))), 0.1, 0.5)
        else:
            return point, bool(gradient @ inverse @ gradient < 1e3 * _TOLERANCE)
        change = new_gradient - gradient
        if (curvature := step @ change) > 0:
            shift = np.eye(len(point)) - np.outer(step, change) / curvature
            inverse = shift @ inverse @ shift.T + np.outer(step, step) / curvature
        else:
            inverse *= 2
        point, value, gradient = point + step, new_value, new_gradient
    return point, False
