"""The linear mixed model, by its profiled deviance and that deviance's gradient."""

from functools import cached_property

import numpy as np

from gardenpath.stats.mixed.factors import Factor, packed
from gardenpath.stats.mixed.model import Fit, MixedModel, minimise
from gardenpath.stats.mixed.system import Products, Solution


class LinearModel(MixedModel):
    @cached_property
    def _least_squares(self) -> np.ndarray:
        return self._x.T @ self._y / len(self._y)

    @cached_property
    def _dense(self) -> np.ndarray:
        """Taking the ordinary fit out of the response keeps the cross-products accurate."""
        return np.column_stack([self._x, self._y - self._x @ self._least_squares])

    @cached_property
    def _products(self) -> Products:
        return Products(self.factors, self._dense, np.ones(len(self._y)))

    def fit(self, start: Fit | None = None, *, restricted: bool = False) -> Fit:
        """Maximise the likelihood or, if ``restricted``, the REML criterion."""
        rows, columns = self._x.shape
        free = rows - columns * restricted
        # The criterion is defined for the design's own columns.
        rescaling = np.log(self._basis.upper.diagonal() ** 2 / rows).sum()

        def deviance(solution: Solution) -> float:
            logdet = solution.random_logdet + restricted * (solution.fixed_logdet + rescaling)
            return logdet + free * (1 + np.log(2 * np.pi * solution.squares / free))

        def slopes(roots: list[np.ndarray]) -> tuple[float, list[np.ndarray], list[np.ndarray]]:
            solution = Solution(self._products, roots)
            logdets, squares = zip(*solution.slopes(restricted=restricted), strict=True)
            scale = free / solution.squares
            whole = [logdet - scale * own for logdet, own in zip(logdets, squares, strict=True)]
            return deviance(solution), whole, list(logdets)

        def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            value, whole, _ = slopes(roots := self._roots(parameters))
            return value, self._gradient(roots, whole)

        roots = self._roots(self._start(start))
        for _ in range(1 if start else 2):
            _, whole, logdets = slopes(roots)
            stepped = [
                _scored(*part) for part in zip(self.factors, roots, whole, logdets, strict=True)
            ]
            roots, precisions = map(list, zip(*stepped, strict=True))
        best, converged = minimise(
            objective, packed(self.factors, roots), packed(self.factors, precisions)
        )
        solution = Solution(self._products, roots := self._roots(best))
        fixed, variance = solution.fixed + self._least_squares, solution.squares / free
        return Fit(
            -deviance(solution) / 2,
            *self._as_given(fixed, variance * solution.fixed_covariance),
            roots,
            variance,
            self._x @ fixed,
            self._parts(solution.effects),
            converged,
        )

    def held_out(self, fit: Fit, tested: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # A trace of weight keeps a column that only the tested rows have from being singular.
        weights = np.where(tested, 1e-9, 1.0)
        solution = Solution(Products(self.factors, self._dense, weights), fit.roots)
        fixed = self._x @ (solution.fixed + self._least_squares)
        means = (fixed + sum(self._parts(solution.effects)))[tested]
        variance = solution.squares / weights.sum() * (1 + self._unseen_variance(fit, tested))
        errors = np.square(self._y[tested] - means)
        return means, -(errors / variance + np.log(2 * np.pi * variance)) / 2


def _scored(
    factor: Factor, root: np.ndarray, slope: np.ndarray, logdet: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Take a Fisher scoring step, as if all levels were alike; return Λ and its precisions."""
    mask, levels = factor.free | factor.free.T, factor.levels
    typical = logdet * mask / levels + 1e-6 * np.eye(len(root))
    inverse = np.linalg.inv(typical)
    sizes, axes = np.linalg.eigh(root @ root.T - inverse @ (slope * mask) @ inverse / levels)
    # Stay off the boundary, and within reach of the last point.
    most = 100 * max(np.square(root).sum(), 1)
    sizes = sizes.clip(min(0.03 / typical.max(), 0.01), most)
    root = np.linalg.cholesky((axes * sizes) @ axes.T * mask)
    pulled = typical @ root
    information = np.outer(typical.diagonal(), (root * pulled).sum(0)) + pulled**2
    return root, 2 * levels * information + np.sqrt(levels) * typical.diagonal()[:, None]
