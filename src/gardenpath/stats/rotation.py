"""Rotation tests of regressors against autocorrelated series, for any number of channels.

Both keep the series as they are, and ask how often the predictor would do as well by luck.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

FEWEST_ROTATIONS = 100
_TIE = 1 - 1e-5


@dataclass(frozen=True, eq=False)
class Verdict:
    """(n_channels,) results, NaN for a constant channel or if no test was possible.

    Attributes
    ----------
    estimate, se : the effect, and its spread under the null hypothesis
    z : their ratio
    p, p_fwe : two-sided; alone, and family-wise over the channels by the largest statistic
    """

    estimate: np.ndarray
    se: np.ndarray
    z: np.ndarray
    p: np.ndarray
    p_fwe: np.ndarray


def _judge(
    chunks: Iterable[np.ndarray],
    statistics: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]],
    is_testable: bool,
) -> Verdict:
    """``statistics`` gives estimates, errors, and (n_versions, n_channels), the real one first."""
    parts, largest = [], np.zeros(1, np.float32)
    for chunk in chunks:
        estimate, se, versions = statistics(chunk)
        sizes = np.abs(versions, out=versions)
        largest = np.maximum(largest, sizes.max(1))
        p = np.count_nonzero(sizes >= sizes[0] * _TIE, axis=0) / len(sizes)
        parts.append(np.where(sizes.any(0), [estimate, se, sizes[0], p], np.nan))
    estimate, se, size, p = np.hstack(parts)
    p_fwe = 1 - np.searchsorted(np.sort(largest), size * _TIE) / len(largest)
    p_fwe[np.isnan(size)] = np.nan
    with np.errstate(all="ignore"):
        z = estimate / se
    if not is_testable:
        se[:] = z[:] = p[:] = p_fwe[:] = np.nan
    return Verdict(estimate, se, z, p, p_fwe)


def rotations(values: np.ndarray, most: int) -> np.ndarray:
    """Return (n, n_versions): the values, then all their circular shifts or evenly spaced ones.

    Every version must have the same neighbours. Leaving out the near shifts, or sampling at
    random, would favour the real one, as its neighbours are those that would match its luck.
    """
    count = min(most, len(values))
    shifts = np.arange(count) * len(values) // count
    doubled = np.tile(values.astype(np.float32), 2)
    return np.lib.stride_tricks.sliding_window_view(doubled, len(values))[shifts].T


def _squares(columns: np.ndarray) -> np.ndarray:
    return np.einsum("rc,rc->c", columns, columns)


def _units(regressors: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return what the orthonormal ``others`` leave of each column, at length 1, and its length."""
    regressors = regressors - others @ (others.T @ regressors)
    sizes = np.linalg.norm(regressors, axis=0)
    return (regressors / np.maximum(sizes, 1e-30)).astype(np.float32), sizes


def rotation_test(
    regressors: np.ndarray, others: np.ndarray, chunks: Iterable[np.ndarray], *, is_testable: bool
) -> Verdict:
    """Compare a regressor's partial correlation with those of its rotated versions.

    ``regressors`` is (n_scans, n_versions), ``others`` is orthonormal, and each chunk is
    (n_scans, n_channels). The estimate is the real regressor's slope.
    """
    others = others.astype(np.float32)
    units, sizes = _units(regressors, others)
    overlap = units[:, 0] @ units

    def statistics(series: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        versions = units.T @ series
        real, shared, total = (
            versions[0],
            overlap @ versions,
            _squares(versions),
        )
        # The spread that remains once the fitted effect is taken out of the series.
        left = np.maximum(total - 2 * real * shared + real**2 * (overlap @ overlap), 0)
        free = max(len(versions) - overlap @ overlap, 1)
        slope, se = real / sizes[0], np.sqrt(left / free) / sizes[0]
        unexplained = _squares(series) - _squares(others.T @ series)
        versions /= np.sqrt(np.maximum(unexplained, 1e-30))
        return slope, se, versions

    return _judge(chunks, statistics, is_testable)


def contrast_test(
    first: Sequence[np.ndarray],
    second: Sequence[np.ndarray],
    shared: np.ndarray,
    chunks: Iterable[np.ndarray],
    *,
    pooled: bool,
) -> Verdict:
    """Test whether two sets of regressors add equally much to the orthonormal ``shared`` ones.

    Each side has (n_scans, n_versions) for each of its orthonormal columns. The estimate is
    the difference between the two fits' correlations with the series. That is the series'
    product with the difference of the fits, once each has length 1, so rotating that
    difference gives its null distribution. ``pooled`` averages over a chunk's channels.
    """
    shared = shared.astype(np.float32)
    sides = [[_units(versions, shared)[0] for versions in side] for side in (first, second)]
    bases = [
        np.array([column[:, 0] for column in side], np.float32).reshape(-1, len(shared))
        for side in sides
    ]
    count = [*first, *second][0].shape[1]

    def statistics(series: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        total = np.linalg.norm(series, axis=0)
        slopes = [basis @ series for basis in bases]
        sizes = np.array([np.linalg.norm(own, axis=0) for own in slopes])
        weights = [own / np.maximum(size, 1e-30) for own, size in zip(slopes, sizes, strict=True)]
        common = bases[0].T @ weights[0] + bases[1].T @ weights[1]
        share = sizes.sum(0) / np.maximum(_squares(common), 1e-30)
        left = series - shared @ (shared.T @ series) - share * common
        versions, by_chance = np.zeros((count, len(total)), np.float32), np.zeros_like(sizes)
        for number, sign in enumerate((1, -1)):
            for column, weight in zip(sides[number], weights[number], strict=True):
                products = column.T @ left
                by_chance[number] += _squares(products) / count
                versions += np.multiply(products, sign * weight, out=products)
        if len(first) != len(second):
            # The side with more columns fits more noise.
            larger = int(len(second) > len(first))
            extra = abs(len(first) - len(second)) / len(sides[larger])
            sizes[larger] = np.sqrt(np.maximum(sizes[larger] ** 2 - extra * by_chance[larger], 0))
        versions[0] = sizes[0] - sizes[1]
        versions /= np.where(total > 0, total, 1)
        if pooled:
            versions = versions[:, total > 0].mean(1, keepdims=True)
        estimate, spread = versions[0].copy(), np.sqrt(np.square(versions).mean(0))
        # The fits' difference has another length in each channel.
        return estimate, spread, versions / np.maximum(spread, 1e-30)

    return _judge(chunks, statistics, len(shared) >= FEWEST_ROTATIONS)
