"""The penalised least squares of a mixed model, from cross-products alone.

The first factor, the one with most effects, is block diagonal and is eliminated by a Schur
complement. U holds the other factors' columns, then the fixed ones, then the response.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from scipy.linalg import lapack

from gardenpath.stats.mixed.factors import Factor


class Products:
    """
    Attributes
    ----------
    own : (levels, q, q) the first factor's ZᵀWZ
    across : (levels, q, m) its ZᵀWU
    rest : (m, m) UᵀWU
    spans : where each other factor's columns are in U
    """

    def __init__(self, factors: Sequence[Factor], dense: np.ndarray, weights: np.ndarray) -> None:
        first, *others = self.factors = factors
        edges = [0, *accumulate(factor.size for factor in others)]
        self.spans, self.random = [slice(*pair) for pair in pairwise(edges)], edges[-1]
        weighted, tail = dense * weights[:, None], slice(self.random, None)
        self.own = first.diagonal(weights)
        across = [*(first.cross(other, weights) for other in others), first.cross_dense(weighted)]
        self.across = np.hstack(across).reshape(first.levels, len(first.terms), -1)
        self.rest = rest = np.zeros((self.across.shape[2],) * 2)
        rest[tail, tail] = dense.T @ weighted
        for number, (factor, span) in enumerate(zip(others, self.spans, strict=True)):
            _blocks(rest[span, span], factor)[:] = factor.diagonal(weights)
            rest[span, tail] = factor.cross_dense(weighted)
            for other, beside in list(zip(others, self.spans, strict=True))[number + 1 :]:
                rest[span, beside] = factor.cross(other, weights)
        self.rest = np.triu(rest) + np.triu(rest, 1).T


def _blocks(square: np.ndarray, factor: Factor) -> np.ndarray:
    """View the (levels, q, q) diagonal blocks."""
    size, (down, along) = len(factor.terms), square.strides
    strides = size * (down + along), down, along
    return np.lib.stride_tricks.as_strided(square, (factor.levels, size, size), strides)


class Solution:
    """The best effects for given covariance parameters.

    Attributes
    ----------
    squares : the penalised residual sum of squares
    random_logdet, fixed_logdet : of the random and the fixed part of the normal equations
    """

    def __init__(self, products: Products, roots: Sequence[np.ndarray]) -> None:
        self._products, self._roots = products, roots
        own, root, random = products.own, roots[0], products.random
        inner = root.T @ own @ root + np.eye(len(root))
        lower = np.sqrt(inner) if len(root) == 1 else np.linalg.cholesky(inner)
        half = root / lower if len(root) == 1 else np.linalg.inv(lower) @ root.T
        self._shrink = half.mT @ half
        taken = _times(half, products.across).reshape(-1, len(products.rest))
        self._schur = products.rest - taken.T @ taken
        normal = self._scaled(self._scaled(self._schur).T)
        normal.ravel()[: random * (len(normal) + 1) : len(normal) + 1] += 1
        self._lower, failed = lapack.dpotrf(normal, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The model fits the responses exactly.")
        logs = 2 * np.log(self._lower.diagonal())
        self.random_logdet = 2 * np.log(lower.diagonal(0, 1, 2)).sum() + logs[:random].sum()
        self.fixed_logdet, self.squares = logs[random:-1].sum(), np.exp(logs[-1])

    def _scaled(self, matrix: np.ndarray, *, back: bool = False) -> np.ndarray:
        """Multiply the rows that belong to random effects by Λᵀ, or ``back`` by Λ."""
        found = matrix.copy()
        for root, span in zip(self._roots[1:], self._products.spans, strict=True):
            by_level = matrix[span].reshape(-1, len(root), matrix.shape[1])
            found[span] = ((root if back else root.T) @ by_level).reshape(-1, matrix.shape[1])
        return found

    @cached_property
    def _spread(self) -> np.ndarray:
        """G, whose leading columns give the inverse of the normal equations as GGᵀ."""
        return self._scaled(lapack.dtrtri(self._lower, lower=True)[0].T, back=True)

    @cached_property
    def _residual(self) -> np.ndarray:
        """The combination of U's columns that is the response less their fit."""
        return self._spread[:, -1] / self._spread[-1, -1]

    @property
    def fixed(self) -> np.ndarray:
        return -self._residual[self._products.random : -1]

    @property
    def fixed_covariance(self) -> np.ndarray:
        """Over the residual variance."""
        rows = self._spread[self._products.random : -1, :-1]
        return rows @ rows.T

    @property
    def effects(self) -> list[np.ndarray]:
        products = self._products
        first = np.einsum("lij,lj->li", self._shrink, products.across @ self._residual)
        pairs = zip(products.factors[1:], products.spans, strict=True)
        return [first, *(-self._residual[span].reshape(f.levels, -1) for f, span in pairs)]

    def slopes(self, *, restricted: bool) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each factor, the derivatives of the log determinant and of −squares by ΛΛᵀ."""
        products, columns = self._products, self._spread.shape[1] - 1
        used = columns if restricted else products.random
        spread = np.column_stack([self._spread[:, :used], self._residual])
        kept = np.eye(len(self._roots[0])) - products.own @ self._shrink
        flat = products.across.reshape(-1, len(spread)) @ spread
        parts = [(_times(kept, flat.reshape(*kept.shape[:2], -1)), (kept @ products.own).sum(0))]
        for factor, span in zip(products.factors[1:], products.spans, strict=True):
            seen = (self._schur[span] @ spread).reshape(factor.levels, len(factor.terms), -1)
            parts.append((seen, _blocks(self._schur[span, span], factor).sum(0)))
        found = []
        for seen, whole in parts:
            rows = seen.swapaxes(0, 1).reshape(len(whole), -1)
            scores = seen[..., -1].T @ seen[..., -1]
            found.append((whole - rows @ rows.T + scores, scores))
        return found

    def leverages(self) -> np.ndarray:
        """Return the variance of each row's random part, given the fixed effects."""
        products, (first, *others) = self._products, self._products.factors
        pulled = np.einsum("nij,nj->ni", self._shrink[first.codes], first.values)
        found = (pulled * first.values).sum(1)
        if not others:
            return found
        spread = self._spread[: products.random, : products.random]
        inverse, across = spread @ spread.T, products.across[..., : products.random]
        through = (across.reshape(-1, products.random) @ inverse).reshape(across.shape)
        found += np.einsum("ni,nij,nj->n", pulled, (through @ across.mT)[first.codes], pulled)
        places = np.hstack(
            [f.places + s.start for f, s in zip(others, products.spans, strict=True)]
        )
        values = np.hstack([factor.values for factor in others])
        for place, value in zip(places.T, values.T, strict=True):
            among = (inverse[place[:, None], places] * values).sum(1)
            found += value * (among - 2 * (through[first.codes, :, place] * pulled).sum(1))
        return found

    def smoothed(self, by_row: np.ndarray) -> np.ndarray:
        """Return ZCZᵀv, where C is the random effects' conditional covariance."""
        products, (first, *others) = self._products, self._products.factors
        own = np.einsum("lij,lj->li", self._shrink, first.sums(by_row))
        spread = self._spread[: products.random, : products.random]
        across = products.across[..., : products.random]
        sums = np.concatenate([np.empty(0), *(factor.sums(by_row).ravel() for factor in others)])
        rest = spread @ (spread.T @ (sums - np.einsum("li,lim->m", own, across)))
        found = first.times(own - np.einsum("lij,lj->li", self._shrink, across @ rest))
        for factor, span in zip(others, products.spans, strict=True):
            found += factor.times(rest[span].reshape(factor.levels, -1))
        return found


def _times(blocks: np.ndarray, stacked: np.ndarray) -> np.ndarray:
    return blocks * stacked if blocks.shape[1] == 1 else blocks @ stacked
