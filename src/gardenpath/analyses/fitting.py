"""Fitting and testing every candidate, for responses that share their rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gardenpath.analyses.design import Columns, Design
from gardenpath.core.errors import InputError
from gardenpath.stats import drift, resampling
from gardenpath.stats.regression import Basis, Clusters, CrossValidation, HeldOut, coefficients

FEWEST_CLUSTERS = 10
BOOTSTRAP_DRAWS = 2000
PUBLISHED_FLIPS = 10_000
_FOLDS = 10
_FEWEST_ROWS_A_FOLD = 20


@dataclass(frozen=True, eq=False)
class Plan:
    """What stays the same for every group of responses."""

    published: bool
    cluster_name: str
    cluster_of_word: np.ndarray
    text_of_word: np.ndarray
    contrasts: Sequence[tuple[str, str]]
    flips: int
    seed: int

    @property
    def repeats(self) -> int:
        return 100 if self.published else 10


class Fits:
    """All the models of some responses, on the same words and folds."""

    def __init__(
        self, design: Design, usable: np.ndarray, means: dict[str, np.ndarray], plan: Plan
    ) -> None:
        rows = np.flatnonzero(usable)
        self._rows = rows = rows[np.argsort(plan.cluster_of_word[rows], kind="stable")]
        self._design, self._names, self._plan = design, list(means), plan
        self._y = responses = self._matrix(means)
        self._clusters = clusters = Clusters(plan.cluster_of_word[rows])
        fewest = self._check_size()
        self._steps = [clusters]
        if plan.cluster_name == "sentence" and not plan.published:
            self._steps = drift.ladder(clusters, plan.text_of_word[rows])
        self._coarsest = max(0, sum(len(step) >= fewest for step in self._steps) - 1)
        self.folds = max(2, min(_FOLDS, len(clusters), len(rows) // _FEWEST_ROWS_A_FOLD))
        fold_units = Clusters(np.arange(len(rows))) if plan.published else clusters
        self._validation = CrossValidation(
            responses, fold_units, self.folds, plan.repeats, self._rng(0)
        )
        self._baseline = Basis.intercept(len(rows)).extended(self._matrix(design.baseline))
        self._unexplained = self._baseline.residuals(responses)
        self._baseline_held_out = self._validation.score(self._baseline)
        self._fitted: dict[str, _Candidate] = {}

    def fit(self, candidate: str) -> None:
        added = self._design.candidates[candidate]
        basis = self._baseline.extended(self._matrix(added))
        new = basis.vectors[:, self._baseline.rank :]
        held_out = self._validation.score(basis) if new.size else self._baseline_held_out
        wanted = drift.choose(self._steps, new, self._unexplained)
        steps = np.minimum(wanted, self._coarsest)
        scores = self._clusters.cross_products(new, self._unexplained)
        # Too few runs are long enough to be independent: test the relation inside the runs.
        if (too_slow := wanted > steps).any():
            local = drift.within(self._steps[self._coarsest], self._unexplained[:, too_slow])
            local_new = drift.within(self._steps[self._coarsest], new)
            scores[:, :, too_slow] = self._clusters.cross_products(local_new, local)
        estimates, errors = np.empty((2, len(basis.kept), len(self._names)))
        for step in set(steps.tolist()):
            clusters, chosen = None if self._plan.published else self._steps[step], steps == step
            estimates[:, chosen], errors[:, chosen] = coefficients(
                basis, self._y[:, chosen], clusters
            )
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
            p = resampling.one_sided_flip_test(gains, PUBLISHED_FLIPS, self._rng(1))
        else:
            scores = [one.scores[:, :, n] for one in fitted for n in range(len(self._names))]
            p = self._flip_test(scores, steps)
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
                **self._effects(gains, steps, self._flip_test(list(losses), steps)),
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

    def _merged(self, by_cluster: np.ndarray, step: int) -> np.ndarray:
        return np.add.reduceat(by_cluster, self._clusters.of_row[self._steps[step].starts], axis=0)

    def _flip_test(self, scores: list[np.ndarray], steps: np.ndarray) -> np.ndarray:
        p = np.empty(len(scores))
        for step in np.unique(steps).tolist():
            tests = np.flatnonzero(steps.ravel() == step)
            merged = [self._merged(scores[test], step) for test in tests]
            p[tests] = resampling.flip_test(merged, self._plan.flips, self._rng(1))
        return p

    def _effects(
        self, gains: np.ndarray, steps: np.ndarray, p: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Summarise (n_clusters, n_models, 2, n_responses) gains in R² and log-likelihood."""
        shares = self._clusters.sums(self._validation.variance_share)
        sizes = self._clusters.sums(np.ones_like(self._y))
        totals = np.stack([shares, sizes], axis=1)[:, None]
        estimate = gains.sum(0) / totals.sum(0)
        bounds = np.empty((2, *estimate.shape))
        for step in np.unique(steps).tolist():
            merged = self._merged(gains, step), self._merged(totals, step)
            found = resampling.bootstrap_ratios(*merged, BOOTSTRAP_DRAWS, self._rng(2))
            np.copyto(bounds, found, where=(steps == step)[:, None])
        low, high = bounds
        return {
            "delta_r2": estimate[:, 0].ravel(),
            "delta_loglik": estimate[:, 1].ravel(),
            "low": low[:, 0].ravel(),
            "high": high[:, 0].ravel(),
            "p": p,
            "p_adjusted": p,
            "loglik_low": low[:, 1].ravel(),
            "loglik_high": high[:, 1].ravel(),
            "clusters": np.array([len(step) for step in self._steps])[steps.ravel()],
        }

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

    def _rng(self, purpose: int) -> np.random.Generator:
        """Start afresh for each purpose, so that other responses and candidates change nothing."""
        return np.random.default_rng([self._plan.seed, purpose])

    def _check_size(self) -> int:
        """Return the fewest clusters that a test of these candidates needs."""
        added = max(map(len, self._design.candidates.values()))
        needed = max(FEWEST_CLUSTERS, added + 2)
        if len(self._clusters) < needed:
            raise InputError(
                f"{self._names[0]}: too few clusters for a test. The {len(self._rows)} usable "
                f"words fall into {len(self._clusters)} (by {self._plan.cluster_name}), and "
                f"{needed} are needed. Use more texts, or a finer --cluster."
            )
        if len(self._rows) < 2 * (columns := 2 + len(self._design.baseline) + added):
            raise InputError(
                f"{self._names[0]}: {len(self._rows)} usable words are too few for a model of "
                f"{columns - 1} columns. Use fewer terms, or less --spillover."
            )
        return max(FEWEST_CLUSTERS, 3 * added)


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
