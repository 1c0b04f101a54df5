"""The logistic mixed model, by the Laplace approximation, as ``glmer`` fits it."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from gardenpath.stats.mixed.factors import packed
from gardenpath.stats.mixed.model import Fit, MixedModel, minimise
from gardenpath.stats.mixed.system import Products, Solution

_MOST_STEPS = 60
_SETTLED = 1e-7


class _Mode(NamedTuple):
    solution: Solution
    predictor: np.ndarray


class LogisticModel(MixedModel):
    def mean(self, predictor: np.ndarray) -> np.ndarray:
        return expit(predictor)

    def _mode(
        self,
        roots: list[np.ndarray],
        predictor: np.ndarray,
        *,
        fixed: np.ndarray | None = None,
        weights: np.ndarray | float = 1.0,
    ) -> _Mode:
        """Find the likeliest random effects, and fixed ones unless given, by Newton's method."""
        offset, columns = (0.0, self._x) if fixed is None else (self._x @ fixed, self._x[:, :0])
        for _ in range(_MOST_STEPS):
            chances = expit(predictor)
            variances = np.maximum(chances * (1 - chances), 1e-10)
            working = predictor - offset + (self._y - chances) / variances
            products = Products(
                self.factors, np.column_stack([columns, working]), variances * weights
            )
            solution = Solution(products, roots)
            step = (
                offset + columns @ solution.fixed + sum(self._parts(solution.effects)) - predictor
            )
            size = np.abs(step).max()
            predictor = predictor + step / max(1, size / 3)
            if size < _SETTLED:
                break
        return _Mode(solution, predictor)

    def fit(self, start: Fit | None = None, *, restricted: bool = False) -> Fit:
        parameters = self._start(start)
        count = len(parameters)
        last = self._mode(self._roots(parameters), np.zeros(len(self._y)))
        precisions = 2 / last.solution.fixed_covariance.diagonal()

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal last
            roots = self._roots(point[:count])
            solution, predictor = last = self._mode(roots, last.predictor, fixed=point[count:])
            chances = expit(predictor)
            residuals, variances = self._y - chances, chances * (1 - chances)
            # The log determinant moves with the weights, and those with the mode.
            pull = variances * (1 - 2 * chances) * solution.leverages()
            pull -= variances * solution.smoothed(pull)
            slopes, penalty = [], 0.0
            logdets = (logdet for logdet, _ in solution.slopes(restricted=False))
            for factor, root, logdet in zip(self.factors, roots, logdets, strict=True):
                scores = factor.sums(residuals)
                slopes.append(logdet + (factor.sums(pull) - scores).T @ scores)
                penalty += np.square(scores @ root).sum()
            value = penalty + solution.random_logdet - 2 * self._densities(predictor).sum()
            gradient = self._gradient(roots, slopes), self._x.T @ (pull - 2 * residuals)
            return value, np.concatenate(gradient)

        # A parameter is known better, the more levels its factor has.
        sizes = [np.full(factor.free.shape, 4.0 * factor.levels) for factor in self.factors]
        scales = np.concatenate([packed(self.factors, sizes), precisions])
        best, converged = minimise(objective, np.append(parameters, last.solution.fixed), scales)
        deviance, gradient = objective(best)
        parts = self._parts(last.solution.effects)
        steps = 1e-3 / np.sqrt(scales)
        hessian = np.array([objective(best + step)[1] - gradient for step in np.diag(steps)])
        hessian /= steps[:, None]
        covariance = 4 * np.linalg.pinv(hessian + hessian.T, hermitian=True)[count:, count:]
        fixed, roots = best[count:], self._roots(best[:count])
        return Fit(
            -deviance / 2,
            *self._as_given(fixed, covariance),
            roots,
            1.0,
            self._x @ fixed,
            parts,
            converged,
        )

    def _densities(self, predictor: np.ndarray) -> np.ndarray:
        return log_expit(np.where(self._y > 0, predictor, -predictor))

    def held_out(self, fit: Fit, tested: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        start = fit.fixed_part + sum(fit.random_parts)
        predictor = self._mode(fit.roots, start, weights=np.where(tested, 1e-9, 1.0)).predictor
        return expit(predictor[tested]), self._densities(predictor)[tested]
