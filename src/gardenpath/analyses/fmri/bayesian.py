"""The published analysis of regions: one hierarchical model a hemisphere, and held-out ΔRMSE."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gardenpath.analyses.fmri.listeners import Listeners
from gardenpath.analyses.fmri.plan import Plan
from gardenpath.analyses.fmri.timeline import Timeline
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError, log
from gardenpath.stats import hierarchical
from gardenpath.stats.convergence import summarise

CHAINS, DRAWS, RMSE_DRAWS = 4, 1000, 500
_PUBLISHED_SCANS, _PUBLISHED_SKIPPED = 400, 10
_GAP_SECONDS = 20.0


@dataclass(frozen=True, eq=False)
class Fit:
    """The posterior of all hemispheres.

    Attributes
    ----------
    slopes, delta_rmse : (n_draws, n_regions, n_terms); NaN for a region without data
    scans : how many moments of the story trained and tested the model
    """

    slopes: np.ndarray
    delta_rmse: np.ndarray
    diagnostics: pd.DataFrame
    scans: tuple[int, int]


def split(timeline: Timeline, published: bool) -> tuple[np.ndarray, np.ndarray]:
    """Mark the moments that train and those that test. All listeners are split alike."""
    usable = np.ones(len(timeline), bool)
    if published:
        usable[:_PUBLISHED_SKIPPED] = usable[1:][np.diff(timeline.stretch_of_row) > 0] = False
    order = np.where(usable, np.cumsum(usable) - 1, -1)
    if published and usable.sum() >= 2 * _PUBLISHED_SCANS:
        return order // _PUBLISHED_SCANS == 0, order // _PUBLISHED_SCANS == 1
    gap = min(round(_GAP_SECONDS / np.median(np.abs(np.diff(timeline.times)))), usable.sum() // 5)
    half = (usable.sum() - gap) // 2
    return usable & (order < half), order >= usable.sum() - half


def fit_hemispheres(
    listeners: Listeners,
    timeline: Timeline,
    regions: pd.DataFrame,
    plan: Plan,
    progress: Progress | None,
) -> Fit:
    train, test = split(timeline, plan.published)
    training = listeners.cross_products(train, plan.terms)
    testing = listeners.cross_products(test, plan.terms, with_rotated=True)
    if not training.yy.any():
        raise InputError("No region varies in the first half of the scans.")
    slopes = np.full((CHAINS * DRAWS, len(regions), len(plan.terms)), np.nan, np.float32)
    delta_rmse = np.full((RMSE_DRAWS, *slopes.shape[1:]), np.nan)
    sides, diagnostics = regions["hemisphere"].replace("", "unlabelled").to_numpy(), []
    has_data = training.yy.sum(0) > 0
    for number, side in enumerate(sorted(set(sides[has_data]))):
        own = np.flatnonzero((sides == side) & has_data)
        rng = np.random.default_rng([plan.seed, number])
        posterior = hierarchical.sample(
            training.of_regions(own), rng, chains=CHAINS, draws=DRAWS, progress=progress
        )
        totals = posterior.regions + posterior.population[:, :, None].astype(np.float32)
        slopes[:, own] = totals.reshape(-1, *totals.shape[2:])[..., 1:]
        every = slice(None, None, CHAINS * DRAWS // RMSE_DRAWS)
        thinned = (
            part[:, every].reshape(RMSE_DRAWS, *part.shape[2:])
            for part in (totals, posterior.participants)
        )
        delta_rmse[:, own] = _delta_rmse(testing.of_regions(own), *thinned)
        diagnostics.append(
            _diagnose(posterior, totals, plan.terms, regions["region"].iloc[own]).assign(model=side)
        )
    table = pd.concat(diagnostics, ignore_index=True)
    if (worst := table["rhat"].max()) >= 1.01:
        log.warning("The largest R-hat is %.3f, so the chains have not quite converged.", worst)
    return Fit(
        slopes,
        delta_rmse,
        table[["model", *table.columns[:-1]]],
        (int(train.sum()), int(test.sum())),
    )


def _delta_rmse(
    data: hierarchical.CrossProducts, regions: np.ndarray, people: np.ndarray
) -> np.ndarray:
    """Return the RMSE with each regressor rotated, less the RMSE with none.

    After the k + 1 columns of X, ``data`` has each regressor less its rotated self. Adding
    that, times its slope, to the residual gives the residual of the rotated model.
    """
    width = regions.shape[2]
    people = people.astype(float).swapaxes(0, 1)
    found = np.empty((len(regions), data.yy.shape[1], width - 1))
    for region in range(data.yy.shape[1]):
        xx, xy = data.xx[:, region], data.xy[:, region, None]
        slopes = people + regions[:, region]
        left = xy - slopes @ xx[:, :width]
        error = data.yy[:, region].sum() - np.einsum(
            "pdk,pdk->d", slopes, left[..., :width] + xy[..., :width]
        )
        changes = (
            2 * left[..., width:] + slopes[..., 1:] * np.einsum("pkk->pk", xx)[:, None, width:]
        )
        rotated = error[:, None] + np.einsum("pdk,pdk->dk", slopes[..., 1:], changes)
        with np.errstate(invalid="ignore"):
            found[:, region] = (
                np.sqrt(rotated / xx[:, 0, 0].sum()) - np.sqrt(error / xx[:, 0, 0].sum())[:, None]
            )
    return found


def _diagnose(
    posterior: hierarchical.Posterior, totals: np.ndarray, terms: list[str], regions: pd.Series
) -> pd.DataFrame:
    names = [("intercept", "", ""), ("sigma", "", "")]
    names += [
        (kind, term, "") for kind in ("slope", "sd_participant", "sd_region") for term in terms
    ]
    names += [("region_slope", term, region) for region in regions for term in terms]
    draws = [posterior.population[..., :1], posterior.sigma[..., None]]
    draws += [
        part[..., 1:]
        for part in (posterior.population, posterior.participant_sd, posterior.region_sd)
    ]
    draws.append(totals[..., 1:].reshape(CHAINS, DRAWS, -1))
    labels = pd.DataFrame(names, columns=["parameter", "term", "region"]).replace("", np.nan)
    return labels.join(summarise(np.concatenate(draws, axis=2)))
