"""The default test of added columns: sign flips of their scores, summed within clusters."""

import numpy as np

from gardenpath.stats import drift, resampling
from gardenpath.stats.regression import Basis, Clusters

FEWEST_CLUSTERS = 10
BOOTSTRAP_DRAWS = 2000


class ClusterTest:
    """Given ``texts``, neighbouring clusters of a text are merged as far as drift requires.

    Attributes
    ----------
    steps : the clusters, then ever longer runs of them
    """

    def __init__(
        self, clusters: Clusters, texts: np.ndarray | None, columns: int, seed: int
    ) -> None:
        self.clusters, self._seed = clusters, seed
        self.steps = [clusters] if texts is None else drift.ladder(clusters, texts)
        fewest = max(FEWEST_CLUSTERS, 3 * columns)
        self._coarsest = max(0, sum(len(step) >= fewest for step in self.steps) - 1)

    def scores(
        self, baseline: Basis, new: np.ndarray, unexplained: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return (n_clusters, n_columns, n_responses) scores, and each response's step.

        The baseline has been taken out of both the ``new`` columns and the responses.
        """
        wanted = drift.choose(self.steps, new, unexplained)
        steps = np.minimum(wanted, self._coarsest)
        scores = self.clusters.cross_products(new, unexplained)
        # Too few runs are long enough to be independent: test the relation inside the runs.
        if (too_slow := wanted > steps).any():
            runs = self.steps[self._coarsest]
            # The baseline's slopes inside the runs can differ from its overall ones.
            inside = Basis.empty(len(new)).extended(drift.within(runs, baseline.vectors[:, 1:]))
            local, local_new = (
                inside.residuals(drift.within(runs, part))
                for part in (unexplained[:, too_slow], new)
            )
            scores[:, :, too_slow] = self.clusters.cross_products(local_new, local)
        return scores, steps

    def p(self, scores: list[np.ndarray], steps: np.ndarray, flips: int) -> np.ndarray:
        p = np.empty(len(scores))
        for step in np.unique(steps).tolist():
            tests = np.flatnonzero(steps.ravel() == step)
            merged = [self._merged(scores[test], step) for test in tests]
            p[tests] = resampling.flip_test(merged, flips, self.rng(1))
        return p

    def effects(
        self, gains: np.ndarray, totals: np.ndarray, steps: np.ndarray, p: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Summarise (n_clusters, n_models, 2, n_responses) gains in R² and log-likelihood.

        ``totals`` has each cluster's variance to explain and its size, for a single model.
        """
        estimate = gains.sum(0) / totals.sum(0)
        bounds = np.empty((2, *estimate.shape))
        for step in np.unique(steps).tolist():
            merged = self._merged(gains, step), self._merged(totals, step)
            found = resampling.bootstrap_ratios(*merged, BOOTSTRAP_DRAWS, self.rng(2))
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
            "clusters": np.array([len(step) for step in self.steps])[steps.ravel()],
        }

    def rng(self, purpose: int) -> np.random.Generator:
        """Start afresh for each purpose, so that other responses and candidates change nothing."""
        return np.random.default_rng([self._seed, purpose])

    def _merged(self, by_cluster: np.ndarray, step: int) -> np.ndarray:
        return np.add.reduceat(by_cluster, self.clusters.of_row[self.steps[step].starts], axis=0)
