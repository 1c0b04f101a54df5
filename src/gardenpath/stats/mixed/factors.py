"""Grouping factors, and the covariance parameters of their effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Factor:
    """
    Attributes
    ----------
    codes : (n_rows,) each row's level, from 0
    columns : (n_rows, q) what the effects multiply
    blocks : (q,) effects with the same number may correlate
    """

    name: str
    codes: np.ndarray
    levels: int
    terms: Sequence[str]
    columns: np.ndarray
    blocks: np.ndarray

    @property
    def size(self) -> int:
        return self.levels * len(self.terms)

    @cached_property
    def free(self) -> np.ndarray:
        """Mark the entries of the covariance's Cholesky factor that are parameters."""
        return np.tril(self.blocks[:, None] == self.blocks)

    @cached_property
    def whitening(self) -> np.ndarray:
        """Makes each block's columns orthonormal. That changes no model, and speeds the search."""
        gram = self.columns.T @ self.columns / len(self.codes) * (self.free | self.free.T)
        return np.linalg.inv(np.linalg.cholesky(gram + 1e-12 * np.diag(np.diag(gram)))).T

    @cached_property
    def values(self) -> np.ndarray:
        return self.columns @ self.whitening

    @cached_property
    def places(self) -> np.ndarray:
        """(n_rows, q) each value's column in the matrix Z."""
        return self.codes[:, None] * len(self.terms) + np.arange(len(self.terms))

    def times(self, effects: np.ndarray) -> np.ndarray:
        """Return each row's share of the prediction, given (levels, q) effects."""
        return np.einsum("nq,nq->n", self.values, effects[self.codes])

    def sums(self, by_row: np.ndarray) -> np.ndarray:
        """Return Zᵀv as (levels, q)."""
        totals = [np.bincount(self.codes, column * by_row, self.levels) for column in self.values.T]
        return np.column_stack(totals)

    def cross(self, other: Factor, weights: np.ndarray) -> np.ndarray:
        """Return ZᵀWZ′, dense."""
        cells, shape = self.codes * other.levels + other.codes, (self.levels, other.levels)
        found = np.empty((self.levels, len(self.terms), other.levels, len(other.terms)))
        for i, own in enumerate(self.values.T):
            for j, theirs in enumerate(other.values.T):
                sums = np.bincount(cells, own * theirs * weights, shape[0] * shape[1])
                found[:, i, :, j] = sums.reshape(shape)
        return found.reshape(self.size, other.size)

    def cross_dense(self, weighted: np.ndarray) -> np.ndarray:
        """Return ZᵀM for (n_rows, k) M."""
        return self._matrix.T @ weighted

    def diagonal(self, weights: np.ndarray) -> np.ndarray:
        """Return the (levels, q, q) blocks of ZᵀWZ."""
        blocks = self.cross_dense(self.values * weights[:, None])
        return blocks.reshape(self.levels, len(self.terms), -1)

    @cached_property
    def _matrix(self) -> csr_array:
        starts = np.arange(len(self.codes) + 1) * len(self.terms)
        content = self.values.ravel(), self.places.ravel(), starts
        return csr_array(content, (len(self.codes), self.size))


def unpacked(factors: Sequence[Factor], parameters: np.ndarray) -> list[np.ndarray]:
    """Return each factor's Λ, where ΛΛᵀ is its effects' covariance over the residual variance."""
    roots, start = [], 0
    for factor in factors:
        root = np.zeros(factor.free.shape)
        root[factor.free] = parameters[start : (start := start + int(factor.free.sum()))]
        roots.append(root)
    return roots


def packed(factors: Sequence[Factor], matrices: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([one[f.free] for f, one in zip(factors, matrices, strict=True)])
