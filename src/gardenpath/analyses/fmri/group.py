"""The default tests, on the listeners' mean series.

Scans are autocorrelated, and all listeners share their response to whatever the model
omits. So the evidence is not the number of scans or people, but whether the predictor fits
this story better than it would have if its values had fallen on other words.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gardenpath.analyses.fmri.story import WORD_RATE
from gardenpath.analyses.fmri.timeline import Timeline
from gardenpath.stats import rotation
from gardenpath.stats.regression import Basis

Chunks = Iterable[np.ndarray]
"""Sums over listeners, as (n_moments, some channels) at a time."""

# Rotations by under 50 words, either way, are too like the real order to count towards enough.
_NEIGHBOURS = 100


class Group:
    """Sums of cleaned regressors over listeners, to be tested against sums of their series."""

    def __init__(self, timeline: Timeline, *, rotations: int) -> None:
        self._timeline, self._rotations = timeline, rotations
        self._listeners = np.zeros(len(timeline))
        self._sums = np.zeros((len(timeline), len(timeline.terms) + 1))

    def add(self, rows: np.ndarray, nuisance: np.ndarray) -> np.ndarray:
        """Count in one run, and return its regressors with its nuisance taken out."""
        regressors = np.column_stack([self._timeline.regressors, self._timeline.word_rate])[rows]
        regressors -= nuisance @ (nuisance.T @ regressors)
        self._listeners[rows] += 1
        self._sums[rows] += regressors
        return regressors[:, :-1]

    @property
    def listeners(self) -> np.ndarray:
        return self._listeners[:, None]

    def mean_regressors(self) -> np.ndarray:
        return self._sums[:, :-1] / self.listeners

    def test(self, term: str, others: Sequence[str], chunks: Chunks) -> rotation.Verdict:
        """Rotate what the other terms leave of this one; the estimate is its slope."""
        timeline = self._timeline
        by_word = term in timeline.heights and term != WORD_RATE
        basis = self._basis(others, with_word_rate=by_word)
        if by_word:
            words = Basis.intercept(timeline.kernel.shape[1])
            for name in (name for name in others if name in timeline.heights):
                words = words.extended(timeline.heights[name][:, None])
            values = words.residuals(timeline.heights[term]) * timeline.scales[term]
            versions = timeline.kernel.astype(np.float32) @ rotation.rotations(
                values, self._rotations
            )
            versions *= np.sqrt(self.listeners, dtype=np.float32)
            enough = len(values) >= rotation.FEWEST_ROTATIONS + _NEIGHBOURS
        else:
            versions = self._in_time(basis.residuals(self._column(term)))
            enough = len(timeline) >= rotation.FEWEST_ROTATIONS
        return rotation.rotation_test(
            versions, basis.vectors, self._weighted(chunks), is_testable=enough
        )

    def contrast(
        self,
        first: Sequence[str],
        second: Sequence[str],
        others: Sequence[str],
        chunks: Chunks,
        *,
        pooled: bool = False,
    ) -> rotation.Verdict:
        """Compare the others plus the first terms with the others plus the second."""
        shared = self._basis(
            [*others, *(term for term in first if term in second)], with_word_rate=False
        )
        sides = []
        for terms in (first, second):
            model = shared.extended(np.column_stack([self._column(term) for term in terms]))
            sides.append([self._in_time(column) for column in model.vectors[:, shared.rank :].T])
        return rotation.contrast_test(
            sides[0], sides[1], shared.vectors, self._weighted(chunks), pooled=pooled
        )

    def held_out_r2(self, sums: np.ndarray, terms: Sequence[str]) -> np.ndarray:
        """Return how much of each mean series these terms predict in left-out blocks."""
        own = [self._timeline.terms.index(term) for term in terms]
        series = sums / np.sqrt(self.listeners)
        model = Basis.empty(len(series)).extended(self._sums[:, own] / np.sqrt(self.listeners))
        with np.errstate(invalid="ignore"):
            return 1 - model.left_out_error(series, self._timeline.blocks()) / (series**2).sum(0)

    def _in_time(self, weighted: np.ndarray) -> np.ndarray:
        """Rotate a regressor in time. Each moment keeps its own number of listeners."""
        weights = np.sqrt(self.listeners, dtype=np.float32)
        return rotation.rotations(weighted / weights[:, 0], self._rotations) * weights

    def _column(self, term: str) -> np.ndarray:
        return self._sums[:, self._timeline.terms.index(term)] / np.sqrt(self._listeners)

    def _basis(self, terms: Sequence[str], *, with_word_rate: bool) -> Basis:
        weights = np.sqrt(self.listeners)
        columns = [self._timeline.drift() * weights, *(self._column(term) for term in terms)]
        columns += [self._sums[:, -1:] / weights] * with_word_rate
        return Basis.empty(len(weights)).extended(np.column_stack(columns))

    def _weighted(self, chunks: Chunks) -> Iterator[np.ndarray]:
        weights = (self.listeners**-0.5).astype(np.float32)
        return (np.multiply(chunk, weights, dtype=np.float32) for chunk in chunks)
