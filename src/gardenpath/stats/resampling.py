"""Sign-flip tests, the cluster bootstrap, and Holm's adjustment."""

from collections.abc import Iterator, Sequence

import numpy as np

_CELLS_AT_ONCE = 4_000_000
_FIRST_FLIPS = 9_999
# Once this many flips have beaten the data, more would not change the verdict.
_SETTLED = 50
_TIE = 1 - 1e-5


def _chunks(total: int, width: int) -> Iterator[int]:
    size = max(1, _CELLS_AT_ONCE // width)
    return (min(size, total - done) for done in range(0, total, size))


def _signs(rng: np.random.Generator, flips: int, clusters: int) -> np.ndarray:
    bits = np.unpackbits(np.frombuffer(rng.bytes(-(-flips * clusters // 8)), np.uint8))
    return bits[: flips * clusters].reshape(flips, clusters) * np.float32(2) - np.float32(1)


def flip_test(scores: Sequence[np.ndarray], flips: int, rng: np.random.Generator) -> np.ndarray:
    """Test, two-sided, whether each (n_clusters, n_columns) array of scores is centred on 0.

    The statistic is the quadratic form of the summed scores in their own cross-products,
    which no flip changes. Only small p-values get more than the first 9,999 flips.
    """
    whitened = [_whitened(array) for array in scores]
    beaten, tried = np.zeros((2, len(scores)))
    active, done = np.arange(len(scores)), 0
    while len(active) and done < flips:
        stacked = np.hstack([whitened[test] for test in active])
        starts = np.cumsum([0, *(whitened[test].shape[1] for test in active[:-1])])
        observed = np.add.reduceat(stacked.sum(0) ** 2, starts) * _TIE - 1e-9
        more = min(flips - done, max(_FIRST_FLIPS, 3 * done))
        for count in _chunks(more, max(stacked.shape)):
            flipped = np.square(_signs(rng, count, len(stacked)) @ stacked)
            if len(starts) < stacked.shape[1]:
                flipped = np.add.reduceat(flipped, starts, axis=1)
            beaten[active] += np.count_nonzero(flipped >= observed, axis=0)
        tried[active] = done = done + more
        active = active[beaten[active] < _SETTLED]
    return (1 + beaten) / (1 + tried)


def _whitened(scores: np.ndarray) -> np.ndarray:
    if not scores.any():
        return np.zeros((len(scores), 1), np.float32)
    vectors, sizes, _ = np.linalg.svd(scores, full_matrices=False)
    return vectors[:, sizes > 1e-9 * sizes[0]].astype(np.float32)


def one_sided_flip_test(
    differences: np.ndarray, flips: int, rng: np.random.Generator
) -> np.ndarray:
    """The published test of (n_folds, n_tests) gains. It takes folds as independent."""
    beaten = np.zeros(differences.shape[1])
    threshold = differences.sum(0) - 1e-12
    for count in _chunks(flips, max(differences.shape)):
        beaten += (_signs(rng, count, len(differences)) @ differences >= threshold).sum(0)
    return (1 + beaten) / (1 + flips)


def bootstrap_ratios(
    numerators: np.ndarray, denominators: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Return 95% intervals (2, ...) for ratios of sums, resampling the first axis."""
    clusters, ratios = len(numerators), []
    for count in _chunks(draws, clusters):
        picks = (
            rng.integers(clusters, size=(count, clusters)) + clusters * np.arange(count)[:, None]
        )
        weights = (
            np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)
        )
        with np.errstate(all="ignore"):
            ratios.append(
                np.tensordot(weights, numerators, 1) / np.tensordot(weights, denominators, 1)
            )
    return np.quantile(np.nan_to_num(np.concatenate(ratios)), [0.025, 0.975], axis=0)


def holm(p: np.ndarray) -> np.ndarray:
    """Control the family-wise error rate over the p-values that are not NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted
