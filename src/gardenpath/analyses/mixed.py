"""Fitting and testing every candidate as a mixed model of single measurements."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from gardenpath.analyses.design import Columns, Design
from gardenpath.analyses.estimands import estimands
from gardenpath.analyses.fitting import Plan, check_rows
from gardenpath.core.errors import InputError, log
from gardenpath.stats.cluster_test import FEWEST_CLUSTERS, ClusterTest
from gardenpath.stats.mixed.formula import check_size
from gardenpath.stats.mixed.linear import LinearModel
from gardenpath.stats.mixed.logistic import LogisticModel
from gardenpath.stats.mixed.model import Fit, MixedModel
from gardenpath.stats.regression import Basis, Clusters

BASELINE = "(baseline)"
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class _Fitted:
    """``fit`` is by maximum likelihood, and ``shown`` by REML if that was asked for."""

    fit: Fit
    shown: Fit
    rank: int
    r2: float
    losses: np.ndarray
    covariances: list[np.ndarray]


class MixedFits:
    """All the models of one response, on the same rows and folds. It stands in for `Fits`."""

    def __init__(
        self, design: Design, usable: np.ndarray, values: dict[str, np.ndarray], plan: Plan
    ) -> None:
        [(self._name, response)], rows = values.items(), np.flatnonzero(usable)
        self._rows = rows = rows[np.argsort(plan.cluster_of_row[rows], kind="stable")]
        self._design, self._plan, self._y = design, plan, response[rows]
        check_rows(self._name, len(rows), design)
        is_binary = bool(np.isin(self._y, (0, 1)).all())
        if plan.family == "binomial" and not is_binary:
            raise InputError(f"--family binomial: {self._name} has values other than 0 and 1.")
        self.family = "binomial" if is_binary and plan.family != "gaussian" else "gaussian"
        self._factors = sorted((e.factor(rows) for e in plan.random), key=lambda f: -f.size)
        check_size(self._factors)
        clusters, added = (
            Clusters(plan.cluster_of_row[rows]),
            max(map(len, design.candidates.values())),
        )
        self._test = ClusterTest(clusters, plan.drifting_texts(rows), added, plan.seed)
        self._has_clusters = len(clusters) >= max(FEWEST_CLUSTERS, added + 2)
        self.folds = _FOLDS * self._has_clusters
        self._fold_of_row = self._test.rng(0).permutation(len(clusters))[clusters.of_row] % _FOLDS
        self._baseline = Basis.intercept(len(rows)).extended(self._matrix(design.baseline))
        self._fitted = {BASELINE: self._fit(BASELINE, self._model(self._baseline), self._baseline)}
        self._scores: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def fit(self, candidate: str) -> None:
        added = self._matrix(self._design.candidates[candidate])
        model = self._model(basis := self._baseline.extended(added))
        fit = (fitted := self._fit(candidate, model, basis)).fit
        self._fitted[candidate] = fitted
        # Effects that span clusters, such as a reader's, would make the clusters dependent.
        cluster, known = self._test.clusters.of_row, fit.fixed_part.copy()
        for factor, part in zip(model.factors, fit.random_parts, strict=True):
            home = np.empty(factor.levels, np.int64)
            home[factor.codes] = cluster
            known += part * (home[factor.codes] != cluster).any()
        known -= added @ np.nan_to_num(fit.estimates[len(self._baseline.kept) :])
        unexplained = self._baseline.residuals((self._y - model.mean(known))[:, None])
        new = basis.vectors[:, self._baseline.rank :]
        self._scores[candidate] = self._test.scores(self._baseline, new, unexplained)

    def _model(self, basis: Basis) -> MixedModel:
        kind = LogisticModel if self.family == "binomial" else LinearModel
        return kind(basis, self._y, self._factors)

    def _fit(self, name: str, model: MixedModel, basis: Basis) -> _Fitted:
        try:
            shown = fit = model.fit(None if name == BASELINE else self._fitted[BASELINE].fit)
            if self._plan.reml and self.family == "gaussian":
                shown = model.fit(fit, restricted=True)
            losses = np.zeros((len(self._y), 2))
            for tested in (self._fold_of_row == fold for fold in range(self.folds)):
                means, densities = model.held_out(fit, tested)
                losses[tested] = np.column_stack([np.square(self._y[tested] - means), -densities])
        except np.linalg.LinAlgError as error:
            raise InputError(f"{self._name}: the model {name} predicts it perfectly.") from error
        if not (fit.converged and shown.converged):
            log.warning("%s, %s: the fit did not converge. Simplify --random.", self._name, name)
        elif shown.is_singular:
            log.warning(
                "%s, %s: singular fit; a variance is 0 or a correlation ±1.", self._name, name
            )
        r2 = 1 - np.square(self._y - model.mean(fit.fixed_part)).mean() / self._y.var()
        by_cluster = self._test.clusters.sums(losses)
        return _Fitted(fit, shown, basis.rank, r2, by_cluster, model.covariances(shown))

    def comparisons(self) -> pd.DataFrame:
        from scipy.special import chdtrc

        base, names = self._fitted[BASELINE], list(self._scores)
        fitted = [self._fitted[name] for name in names]
        chisq = np.array([max(0, 2 * (one.fit.loglik - base.fit.loglik)) for one in fitted])
        df = np.array([one.rank - base.rank for one in fitted])
        p = ratio = np.where(df > 0, chdtrc(np.maximum(df, 1), chisq), 1)
        steps = np.array([own for _, own in self._scores.values()])
        if self._has_clusters and not self._plan.published:
            scores = [own[:, :, 0] for own, _ in self._scores.values()]
            p = np.maximum(ratio, self._test.p(scores, steps, self._plan.flips))
        table = {"response": self._name, "candidate": names, "r2_baseline": base.r2}
        table |= {
            "r2_candidate": [one.r2 for one in fitted],
            "chisq": chisq,
            "df": df,
            "p_lr": ratio,
        }
        gains = [base.losses - one.losses for one in fitted]
        return pd.DataFrame(table | self._effects(gains, steps, p))

    def contrasts(self) -> pd.DataFrame:
        pairs = self._plan.contrasts
        gains = [self._fitted[b].losses - self._fitted[a].losses for a, b in pairs]
        steps = np.array([np.maximum(self._scores[a][1], self._scores[b][1]) for a, b in pairs])
        p = self._test.p([gain[:, 1:] for gain in gains], steps, self._plan.flips)
        table = pd.DataFrame(pairs, columns=["first", "second"]).assign(n=len(self._y))
        table.insert(0, "response", self._name)
        return table.assign(**self._effects(gains, steps, p if self.folds else p * np.nan))

    def _effects(self, gains: list[np.ndarray], steps: np.ndarray, p: np.ndarray) -> dict:
        by_row = np.column_stack([np.square(self._y - self._y.mean()), np.ones(len(self._y))])
        totals = self._test.clusters.sums(by_row)[:, None, :, None]
        found = self._test.effects(np.stack(gains, 1)[..., None], totals, steps, p)
        undefined = [] if self.folds else found.keys() - {"p", "p_adjusted", "clusters"}
        return found | dict.fromkeys(undefined, p * np.nan)

    def coefficients(self) -> pd.DataFrame:
        rows = [
            (self._name, name, *row)
            for name, fit in ((name, self._fitted[name].shown) for name in self._scores)
            for row in zip(
                ["Intercept", *self._design.baseline, *self._design.candidates[name]],
                fit.estimates,
                np.sqrt(fit.covariance.diagonal()),
                strict=True,
            )
        ]
        return pd.DataFrame(rows, columns=["response", "candidate", "term", "estimate", "se"])

    def estimands(self) -> list[pd.DataFrame]:
        """The degrees of freedom are those of the factor with fewest levels, which is cautious."""
        found, df = [], min(factor.levels for factor in self._factors) - 1
        for name in self._scores:
            (keys, weights), fit = (
                estimands(self._design, name, self._rows),
                self._fitted[name].shown,
            )
            variances = np.einsum("ki,ij,kj->k", weights, np.nan_to_num(fit.covariance), weights)
            values = {"estimate": weights @ np.nan_to_num(fit.estimates), "se": np.sqrt(variances)}
            found.append(keys.assign(response=self._name, candidate=name, df=df, **values))
        return found

    def models(self) -> pd.DataFrame:
        random = sum(int(f.free.sum()) for f in self._factors) + (self.family == "gaussian")
        rows = [
            {"response": self._name, "candidate": name, "family": self.family, "n": len(self._y)}
            | {"parameters": one.rank + random, "loglik": one.fit.loglik}
            | {"aic": 2 * (one.rank + random - one.fit.loglik)}
            | ({"reml_loglik": one.shown.loglik} if one.shown is not one.fit else {})
            | {"singular": one.shown.is_singular, "converged": one.shown.converged}
            for name, one in self._fitted.items()
        ]
        return pd.DataFrame(rows)

    def random_effects(self) -> pd.DataFrame:
        rows: list[tuple] = []
        for name, one in self._fitted.items():
            for factor, covariance in zip(self._factors, one.covariances, strict=True):
                start, terms = (name, factor.name, factor.levels), factor.terms
                spreads = np.sqrt(covariance.diagonal())
                rows += [(*start, term, "sd", sd) for term, sd in zip(terms, spreads, strict=True)]
                rows += [
                    (*start, f"{terms[i]}, {terms[j]}", "correlation", covariance[i, j] / product)
                    for i, j in combinations(range(len(terms)), 2)
                    if factor.free[j, i] and (product := spreads[i] * spreads[j] or np.nan)
                ]
            if self.family == "gaussian":
                rows.append(
                    (name, "Residual", len(self._y), "Residual", "sd", one.shown.variance**0.5)
                )
        names = ["candidate", "group", "levels", "term", "statistic", "estimate"]
        return pd.DataFrame([(self._name, *row) for row in rows], columns=["response", *names])

    def _matrix(self, columns: Columns) -> np.ndarray:
        return np.reshape([v[self._rows] for v in columns.values()], (-1, len(self._rows))).T
