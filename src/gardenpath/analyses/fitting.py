"""Fitting and testing every candidate, for responses that share their rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gardenpath.analyses.design import Columns, Design
from gardenpath.analyses.estimands import estimands
from gardenpath.core.errors import InputError
from gardenpath.stats import resampling
from gardenpath.stats.cluster_test import FEWEST_CLUSTERS, ClusterTest
from gardenpath.stats.regression import Basis, Clusters, CrossValidation, HeldOut, coefficients

if TYPE_CHECKING:
    from gardenpath.stats.mixed.formula import Effects

PUBLISHED_FLIPS = 10_000
_FOLDS = 10
# With this many predictions, how the folds fell no longer matters.
_ROWS_TO_HOLD_OUT = 300_000
_FEWEST_ROWS_A_FOLD = 20


@dataclass(frozen=True, eq=False)
class Plan:
    """What stays the same for every group of responses."""

    published: bool
    cluster_name: str
    cluster_of_row: np.ndarray
    text_of_row: np.ndarray
    contrasts: Sequence[tuple[str, str]]
    flips: int
    seed: int
    random: Sequence[Effects] = ()
    family: str = "auto"
    reml: bool = False

    def drifting_texts(self, rows: np.ndarray) -> np.ndarray | None:
        """Return the rows' texts, if their clusters may need merging."""
        merges = self.cluster_name == "sentence" and not self.published
        return self.text_of_row[rows] if merges else None

    @property
    def repeats(self) -> int:
        if self.random or self.published:
            return 1 if self.random else 100
        return int(np.clip(_ROWS_TO_HOLD_OUT // len(self.cluster_of_row), 1, 10))


class Fits:
    """All the models of some responses, on the same words and folds."""

    def __init__(
        self, design: Design, usable: np.ndarray, means: dict[str, np.ndarray], plan: Plan
    ) -> None:
        rows = np.flatnonzero(usable)
        self._rows = rows = rows[np.argsort(plan.cluster_of_row[rows], kind="stable")]
        self._design, self._names, self._plan = design, list(means), plan
        self._y = responses = self._matrix(means)
        self._clusters = clusters = Clusters(plan.cluster_of_row[rows])
        added = self._check_size()
        self._test = ClusterTest(clusters, plan.drifting_texts(rows), added, plan.seed)
        self.folds = max(2, min(_FOLDS, len(clusters), len(rows) // _FEWEST_ROWS_A_FOLD))
        fold_units = Clusters(np.arange(len(rows))) if plan.published else clusters
        self._validation = CrossValidation(
            responses, fold_units, self.folds, plan.repeats, self._test.rng(0)
        )
        self._baseline = Basis.intercept(len(rows)).extended(self._matrix(design.baseline))
        self._unexplained = self._baseline.residuals(responses)
        self._baseline_held_out = self._validation.score(self._baseline)
        self._fitted: dict[str, _Candidate] = {}
        self._estimands: list[pd.DataFrame] = []

    def fit(self, candidate: str) -> None:
        added = self._design.candidates[candidate]
        basis = self._baseline.extended(self._matrix(added))
        new = basis.vectors[:, self._baseline.rank :]
        held_out = self._validation.score(basis) if new.size else self._baseline_held_out
        scores, steps = self._test.scores(self._baseline, new, self._unexplained)
        estimates, errors = np.empty((2, len(basis.kept), len(self._names)))
        for step in set(steps.tolist()):
            clusters, chosen = (
                None if self._plan.published else self._test.steps[step],
                steps == step,
            )
            estimates[:, chosen], errors[:, chosen] = coefficients(
                basis, self._y[:, chosen], clusters
            )
        keys, weights = estimands(self._design, candidate, self._rows)
        for number, name in enumerate(self._names if len(keys) else ()):
            own = self._test.steps[steps[number]]
            robust = None if self._plan.published else own
            values, spread = coefficients(basis, self._y[:, [number]], robust, weights)
            df = len(own) - 1 if robust else len(self._rows) - basis.rank
            table = keys.assign(response=name, candidate=candidate, df=df)
            self._estimands.append(table.assign(estimate=values[:, 0], se=spread[:, 0]))
        self._fitted[candidate] = _Candidate(
            r2=self._r2(basis.residuals(self._y)),
            gains=self._gains(held_out),
            fold_gains=held_out.fold_r2 - self._baseline_held_out.fold_r2,
            scores=scores,
            steps=steps,
            terms=["Intercept", *self._design.baseline, *added],
            estimates=estimates,
            errors=errors,
        )

    def comparisons(self) -> pd.DataFrame:
        fitted = list(self._fitted.values())
        steps = np.array([one.steps for one in fitted])
        if self._plan.published:
            gains = np.hstack([one.fold_gains for one in fitted])
            p = resampling.one_sided_flip_test(gains, PUBLISHED_FLIPS, self._test.rng(1))
        else:
            scores = [one.scores[:, :, n] for one in fitted for n in range(len(self._names))]
            p = self._test.p(scores, steps, self._plan.flips)
        return pd.DataFrame(
            {
                "response": self._names * len(fitted),
                "candidate": np.repeat(list(self._fitted), len(self._names)),
                "n": len(self._rows),
                "r2_baseline": np.tile(self._r2(self._unexplained), len(fitted)),
                "r2_candidate": np.concatenate([one.r2 for one in fitted]),
                **self._effects(np.stack([one.gains for one in fitted], axis=1), steps, p),
            }
        )

    def contrasts(self) -> pd.DataFrame:
        """Compare candidates with each other, by flipping each cluster's difference in loss."""
        pairs = self._plan.contrasts
        gains = np.stack([self._fitted[a].gains - self._fitted[b].gains for a, b in pairs], axis=1)
        steps = np.array(
            [np.maximum(self._fitted[a].steps, self._fitted[b].steps) for a, b in pairs]
        )
        losses = gains[:, :, 0].reshape(len(gains), -1, 1).swapaxes(0, 1)
        return pd.DataFrame(
            {
                "response": self._names * len(pairs),
                "first": np.repeat([a for a, _ in pairs], len(self._names)),
                "second": np.repeat([b for _, b in pairs], len(self._names)),
                "n": len(self._rows),
                **self._effects(gains, steps, self._test.p(list(losses), steps, self._plan.flips)),
            }
        )

    def coefficients(self) -> pd.DataFrame:
        fitted = self._fitted.values()
        terms = [term for one in fitted for term in one.terms]
        candidates = np.repeat(list(self._fitted), [len(one.terms) for one in fitted])
        return pd.DataFrame(
            {
                "response": self._names * len(terms),
                "candidate": np.repeat(candidates, len(self._names)),
                "term": np.repeat(terms, len(self._names)),
                "estimate": np.concatenate([one.estimates.ravel() for one in fitted]),
                "se": np.concatenate([one.errors.ravel() for one in fitted]),
            }
        )

    def estimands(self) -> list[pd.DataFrame]:
        return self._estimands

    def _effects(
        self, gains: np.ndarray, steps: np.ndarray, p: np.ndarray
    ) -> dict[str, np.ndarray]:
        shares = self._clusters.sums(self._validation.variance_share)
        sizes = self._clusters.sums(np.ones_like(self._y))
        return self._test.effects(gains, np.stack([shares, sizes], axis=1)[:, None], steps, p)

    def _gains(self, held_out: HeldOut) -> np.ndarray:
        before = self._baseline_held_out
        by_row = [before.r2_loss - held_out.r2_loss, held_out.log_density - before.log_density]
        return np.stack([self._clusters.sums(gain) for gain in by_row], axis=1)

    def _r2(self, residuals: np.ndarray) -> np.ndarray:
        return 1 - (residuals**2).mean(0) / self._y.var(0)

    def _matrix(self, columns: Columns) -> np.ndarray:
        return (
            np.array([values[self._rows] for values in columns.values()])
            .reshape(-1, len(self._rows))
            .T
        )

    def _check_size(self) -> int:
        """Return the most columns that a candidate adds."""
        added = max(map(len, self._design.candidates.values()))
        needed = max(FEWEST_CLUSTERS, added + 2)
        if len(self._clusters) < needed:
            raise InputError(
                f"{self._names[0]}: too few clusters for a test. The {len(self._rows)} usable "
                f"words fall into {len(self._clusters)} (by {self._plan.cluster_name}), and "
                f"{needed} are needed. Use more texts, or a finer --cluster."
            )
        check_rows(self._names[0], len(self._rows), self._design)
        return added


def check_rows(response: str, rows: int, design: Design) -> None:
    columns = 1 + len(design.baseline) + max(map(len, design.candidates.values()))
    if rows < 2 * (columns + 1):
        raise InputError(
            f"{response}: {rows} usable words are too few for a model of {columns} columns. "
            "Use fewer terms, or less --spillover."
        )


@dataclass(frozen=True, eq=False)
class _Candidate:
    r2: np.ndarray
    gains: np.ndarray
    fold_gains: np.ndarray
    scores: np.ndarray
    steps: np.ndarray
    terms: list[str]
    estimates: np.ndarray
    errors: np.ndarray
