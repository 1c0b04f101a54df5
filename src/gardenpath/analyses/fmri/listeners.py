"""Each participant's cleaned region series and regressors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gardenpath.analyses.fmri.group import Group
from gardenpath.analyses.fmri.timeline import Timeline, cleaned
from gardenpath.responses.scans import Run
from gardenpath.stats.hierarchical import CrossProducts


@dataclass(frozen=True, eq=False)
class _Cleaned:
    rows: np.ndarray
    regressors: np.ndarray
    series: np.ndarray
    present: np.ndarray


class Listeners:
    """The runs, grouped by participant.

    Attributes
    ----------
    sums, counts : (n_moments, n_regions) over the listeners who have that series
    missing : how many runs' series were constant or empty
    """

    def __init__(self, series: dict[Run, np.ndarray], timeline: Timeline, group: Group) -> None:
        self._terms = timeline.terms
        self._people: dict[str, list[_Cleaned]] = {}
        for run in sorted(series, key=lambda run: timeline.rows[run][0]):
            rows, nuisance = timeline.rows[run], timeline.nuisance(run)
            own = _Cleaned(
                rows, group.add(rows, nuisance), *cleaned(series[run].astype(float), nuisance)
            )
            self._people.setdefault(run.subject, []).append(own)
        self.sums, self.counts = np.zeros((2, len(timeline), len(own.present)))
        self.missing = 0
        for own in (own for runs in self._people.values() for own in runs):
            self.sums[own.rows] += own.series
            self.counts[own.rows] += own.present
            self.missing += int((~own.present).sum())

    def cross_products(
        self, moments: np.ndarray, terms: list[str], *, with_rotated: bool = False
    ) -> CrossProducts:
        """Multiply out the chosen moments, with a constant first.

        ``with_rotated`` appends each regressor less itself rotated by half its length.
        """
        parts, columns = [], [self._terms.index(term) for term in terms]
        for runs in self._people.values():
            x = np.vstack([run.regressors[:, columns][moments[run.rows]] for run in runs])
            extra = [x - np.roll(x, len(x) // 2, axis=0)] * with_rotated
            x = np.column_stack([np.ones(len(x)), x, *extra])
            pieces = np.split(
                x, np.cumsum([moments[run.rows].sum() for run in runs[:-1]], dtype=int)
            )
            y = np.vstack([run.series[moments[run.rows]] for run in runs])
            grams = sum(
                run.present[:, None, None] * (piece.T @ piece)
                for run, piece in zip(runs, pieces, strict=True)
            )
            parts.append((grams, y.T @ x, (y**2).sum(0)))
        return CrossProducts(*map(np.array, zip(*parts, strict=True)))

    @cached_property
    def disagreement(self) -> np.ndarray:
        """Sum the listeners' departures from the mean with alternating signs.

        That has the noise of `sums`, and nothing that the listeners share.
        """
        means, total = self.sums / np.maximum(self.counts, 1), np.zeros_like(self.sums)
        for number, runs in enumerate(self._people.values()):
            for run in runs:
                total[run.rows] += (-1) ** number * (run.series - means[run.rows] * run.present)
        return total

    def noise_ceiling(self) -> np.ndarray:
        """Return the share of each mean series' variance that listeners have in common."""
        squares = np.zeros_like(self.sums)
        for run in (run for runs in self._people.values() for run in runs):
            squares[run.rows] += run.series**2
        between = self.sums**2 / np.maximum(self.counts, 1)
        with np.errstate(all="ignore"):
            noise = (squares - between).sum(0) / np.maximum(self.counts - 1, 0).sum(0)
            share = 1 - noise * (self.counts > 0).sum(0) / between.sum(0)
        return np.where(self.counts.max(0) > 1, np.clip(share, 0, 1), np.nan)
