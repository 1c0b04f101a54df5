"""Least squares for many responses at once, in and out of sample."""

from dataclasses import dataclass

import numpy as np

_ALIASED = 1e-7
# On orthonormal columns, this gives the pseudo-inverse's answer when a fold is singular.
_RIDGE = 1e-10


@dataclass(frozen=True, eq=False)
class Basis:
    """Orthonormal columns that span a design, so that ``design[:, kept] = vectors @ upper``.

    A column that earlier ones already explain is left out.
    """

    vectors: np.ndarray
    upper: np.ndarray
    kept: np.ndarray

    @classmethod
    def empty(cls, rows: int) -> Basis:
        return cls(np.empty((rows, 0)), np.empty((0, 0)), np.empty(0, bool))

    @classmethod
    def intercept(cls, rows: int) -> Basis:
        return cls(np.full((rows, 1), rows**-0.5), np.array([[rows**0.5]]), np.array([True]))

    @property
    def rank(self) -> int:
        return self.vectors.shape[1]

    def extended(self, columns: np.ndarray) -> Basis:
        """Add (n_rows, n_columns) by Gram-Schmidt, twice over for accuracy."""
        rank, most = self.rank, self.rank + columns.shape[1]
        vectors, upper = np.empty((len(columns), most), order="F"), np.zeros((most, most))
        vectors[:, :rank], upper[:rank, :rank] = self.vectors, self.upper
        kept = []
        for column in columns.T:
            rest, weights = column, np.zeros(rank)
            for _ in range(2):
                step = rest @ vectors[:, :rank]
                rest, weights = rest - vectors[:, :rank] @ step, weights + step
            size = np.linalg.norm(rest)
            spread = np.linalg.norm(column - column.mean())
            kept.append(size > _ALIASED * spread + 1e-13 * np.linalg.norm(column))
            if kept[-1]:
                vectors[:, rank], upper[:rank, rank], upper[rank, rank] = rest / size, weights, size
                rank += 1
        return Basis(
            vectors[:, :rank], upper[:rank, :rank], np.append(self.kept, kept).astype(bool)
        )

    def residuals(self, responses: np.ndarray) -> np.ndarray:
        return responses - self.vectors @ (self.vectors.T @ responses)

    def left_out_error(self, responses: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """Return the squared error when each block of rows, given by its first, is left out."""
        parts = (
            np.split(values, blocks[1:]) for values in (self.vectors, self.residuals(responses))
        )
        return np.sum(
            [
                np.square(np.linalg.pinv(np.eye(len(own)) - own @ own.T, rtol=1e-6) @ left).sum(0)
                for own, left in zip(*parts, strict=True)
            ],
            axis=0,
        )


class Clusters:
    """Groups of rows that may depend on one another. Rows must be sorted by group."""

    def __init__(self, labels: np.ndarray) -> None:
        is_first = np.append(True, labels[1:] != labels[:-1])
        self.of_row = np.cumsum(is_first) - 1
        self.starts = np.flatnonzero(is_first)

    def __len__(self) -> int:
        return len(self.starts)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, axis=0)

    def cross_products(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return (n_clusters, n_left, n_right) sums of products."""
        return np.stack([self.sums(left * column[:, None]) for column in right.T], axis=2)


def coefficients(
    basis: Basis,
    responses: np.ndarray,
    clusters: Clusters | None,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return (n_columns, n_responses) estimates and standard errors; NaN where aliased.

    With clusters the errors are cluster-robust (CR1); without, they are classical. With
    ``weights``, the rows are those combinations of the coefficients.
    """
    rows, inverse = len(responses), np.linalg.inv(basis.upper)
    kept = basis.kept
    if weights is not None:
        inverse, kept = weights[:, kept] @ inverse, np.ones(len(weights), bool)
    residuals = basis.residuals(responses)
    if clusters is None:
        variances = np.outer((inverse**2).sum(1), (residuals**2).sum(0) / (rows - basis.rank))
    else:
        influence = clusters.cross_products(basis.vectors @ inverse.T, residuals)
        small_sample = len(clusters) / (len(clusters) - 1) * (rows - 1) / (rows - basis.rank)
        variances = small_sample * (influence**2).sum(0)
    estimates, errors = np.full((2, len(kept), responses.shape[1]), np.nan)
    estimates[kept] = inverse @ (basis.vectors.T @ responses)
    errors[kept] = np.sqrt(variances)
    return estimates, errors


@dataclass(frozen=True, eq=False)
class HeldOut:
    """How well a model predicts rows that it was not fitted on.

    Attributes
    ----------
    r2_loss : (n_rows, n_responses) each row's share of 1 - R², averaged over folds
    log_density : (n_rows, n_responses) Gaussian, with the training residual variance
    fold_r2 : (n_repeats * n_folds, n_responses) about each fold's own mean
    """

    r2_loss: np.ndarray
    log_density: np.ndarray
    fold_r2: np.ndarray


class CrossValidation:
    """Repeated folds of whole clusters, shared by every model of some responses.

    Each fold's fit takes its own cross-products from the total; nothing is refitted.

    Attributes
    ----------
    variance_share : (n_rows, n_responses) each row's share of the variance to explain
    """

    def __init__(
        self,
        responses: np.ndarray,
        clusters: Clusters,
        folds: int,
        repeats: int,
        rng: np.random.Generator,
    ) -> None:
        self._responses = responses - responses.mean(0)
        self._splits = [
            _Split(rng.permutation(len(clusters))[clusters.of_row] % folds, folds)
            for _ in range(repeats)
        ]
        self._weights = []
        self.variance_share = np.zeros_like(self._responses)
        for split in self._splits:
            tested = split.by_fold(_padded(self._responses))
            squares = (tested - tested.sum(1, keepdims=True) / split.sizes) ** 2 * split.is_real
            spread = squares.sum(1, keepdims=True)
            # R² is undefined in a fold whose responses are all equal.
            defined = spread > 1e-12 * spread.sum(0)
            weights = defined / np.where(defined, spread, 1) / np.maximum(defined.sum(0), 1)
            self._weights.append(np.where(defined, weights, 0))
            self.variance_share += split.by_row(squares * weights) / repeats

    def score(self, basis: Basis) -> HeldOut:
        rank, rows = basis.rank, len(self._responses)
        joined = _padded(np.column_stack([basis.vectors, self._responses]))
        cross, squares = basis.vectors.T @ self._responses, (self._responses**2).sum(0)
        losses, fold_r2 = np.zeros((2, rows, len(squares))), []
        for split, weights in zip(self._splits, self._weights, strict=True):
            tested = split.by_fold(joined)
            x, y = tested[..., :rank], tested[..., rank:]
            own = x.mT @ tested
            training_cross = cross - own[..., rank:]
            slopes = np.linalg.solve((1 + _RIDGE) * np.eye(rank) - own[..., :rank], training_cross)
            training_error = (
                squares - np.einsum("frk,frk->fk", y, y) - (slopes * training_cross).sum(1)
            )
            variance = np.maximum(training_error, 1e-12 * squares)[:, None] / (rows - split.sizes)
            errors = np.square(y - x @ slopes)
            losses[0] += split.by_row(errors * weights)
            losses[1] += split.by_row(errors / variance + np.log(2 * np.pi * variance))
            fold_r2.append(
                1 - errors.sum(1) * weights[:, 0] * np.count_nonzero(weights[:, 0], axis=0)
            )
        losses /= len(self._splits)
        return HeldOut(losses[0], -losses[1] / 2, np.concatenate(fold_r2))


class _Split:
    """Rearranges rows as (n_folds, largest fold, …), padded with zeros, and back."""

    def __init__(self, fold_of_row: np.ndarray, folds: int) -> None:
        sizes = np.bincount(fold_of_row, minlength=folds)
        is_real = np.arange(sizes.max()) < sizes[:, None]
        order = np.argsort(fold_of_row, kind="stable")
        self._rows = np.full(is_real.shape, len(fold_of_row))
        self._rows[is_real] = order
        self._places = np.empty_like(order)
        self._places[order] = np.flatnonzero(is_real)
        self.sizes, self.is_real = sizes[:, None, None], is_real[..., None]

    def by_fold(self, padded: np.ndarray) -> np.ndarray:
        return padded.take(self._rows, axis=0)

    def by_row(self, folded: np.ndarray) -> np.ndarray:
        return folded.reshape(-1, folded.shape[-1]).take(self._places, axis=0)


def _padded(values: np.ndarray) -> np.ndarray:
    return np.vstack([values, np.zeros(values.shape[1])])
