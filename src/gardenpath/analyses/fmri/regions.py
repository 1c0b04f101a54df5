"""The analysis of regions, and its tables."""

from typing import Any

import numpy as np
import pandas as pd

from gardenpath.analyses.fmri import bayesian
from gardenpath.analyses.fmri.calibrated import calibrated_contrast, calibrated_effects
from gardenpath.analyses.fmri.group import Group
from gardenpath.analyses.fmri.listeners import Listeners
from gardenpath.analyses.fmri.plan import INTERVAL, Plan
from gardenpath.analyses.fmri.timeline import Timeline
from gardenpath.core.defaults import ALL_REGIONS, Progress
from gardenpath.core.errors import log
from gardenpath.core.result import Result
from gardenpath.responses.atlas import region_series
from gardenpath.responses.scans import Regions, Run

ROTATIONS = 2000
_TAILS = (1 - INTERVAL) / 2, (1 + INTERVAL) / 2
_EFFECTS = ["beta", "low", "high", "delta_rmse", "p", "p_fwe", "reliable"]
_CONTRASTS = ["difference", "low", "high", "delta_rmse", "p", "p_fwe", "reliable"]
_MOST_COURSES = 6


def analyse_regions(
    runs: list[Run], regions: Regions, timeline: Timeline, plan: Plan, progress: Progress | None
) -> Result:
    timeline.check_separable(plan.terms)
    listeners, group = listen(runs, regions, timeline, progress, plan.scheduler)
    fit = bayesian.fit_hemispheres(listeners, timeline, regions.table, plan, progress)

    values = _published_effects(fit)
    if not plan.published:
        values |= calibrated_effects(listeners, group, plan.terms, plan.terms)
    names = regions.table["region"]
    effects = pd.MultiIndex.from_product([names, plan.terms], names=["region", "term"]).to_frame(
        index=False
    )
    effects = effects.assign(
        **{name: values[name].ravel() for name in dict.fromkeys([*_EFFECTS, *values])}
    )
    contrasts = [
        _contrast(pair, fit, values, listeners, group, plan, names) for pair in plan.contrasts
    ]
    empty = pd.DataFrame(columns=["region", "first", "second", *_CONTRASTS])
    fit_table = regions.table.assign(
        r2=group.held_out_r2(listeners.sums, plan.terms),
        noise_ceiling=listeners.noise_ceiling(),
    )
    tables = {
        "effects": effects,
        "contrasts": pd.concat(contrasts, ignore_index=True) if contrasts else empty,
        "diagnostics": fit.diagnostics,
        "regions": fit_table,
    }
    settings: dict[str, Any] = {
        "missing_series": listeners.missing,
        "chains": bayesian.CHAINS,
        "draws": bayesian.DRAWS,
        "rmse_draws": bayesian.RMSE_DRAWS,
        "train_scans": fit.scans[0],
        "test_scans": fit.scans[1],
        "rotations": ROTATIONS,
    }
    details = {"courses": _courses(fit_table, values["beta"], listeners, group)}
    images = {} if regions.image is None else {"regions": regions.image}
    return Result("fmri_regions", tables, details, settings, images=images)


def listen(
    runs: list[Run],
    regions: Regions,
    timeline: Timeline,
    progress: Progress | None,
    scheduler: str | None,
) -> tuple[Listeners, Group]:
    group = Group(timeline, rotations=ROTATIONS)
    listeners = Listeners(region_series(runs, regions, progress, scheduler), timeline, group)
    if listeners.missing:
        log.warning("%d series are constant or empty, and count as missing.", listeners.missing)
    return listeners, group


def _published_effects(fit: bayesian.Fit) -> dict[str, np.ndarray]:
    """Reliable means that the 99% intervals of the slope and of ΔRMSE both exclude zero."""
    mean, (low, high) = fit.slopes.mean(0, dtype=float), np.quantile(fit.slopes, _TAILS, axis=0)
    rmse_low, rmse_high = np.quantile(fit.delta_rmse, _TAILS, axis=0)
    return {
        "beta": mean,
        "low": low,
        "high": high,
        "delta_rmse": fit.delta_rmse.mean(0),
        "p": np.full_like(mean, np.nan),
        "p_fwe": np.full_like(mean, np.nan),
        "reliable": (low * high > 0) & (rmse_low > 0),
        "delta_rmse_low": rmse_low,
        "delta_rmse_high": rmse_high,
        "posterior_mean": mean,
        "posterior_low": low,
        "posterior_high": high,
    }


def _contrast(
    pair: tuple[str, str],
    fit: bayesian.Fit,
    effects: dict[str, np.ndarray],
    listeners: Listeners,
    group: Group,
    plan: Plan,
    names: pd.Series,
) -> pd.DataFrame:
    """Compare two terms or families in each region, and last over all regions."""
    first, second = (plan.members[name] for name in pair)
    in_first, in_second = (np.isin(plan.terms, side) for side in (first, second))
    draws = fit.delta_rmse @ (in_first.astype(float) - in_second)
    draws = np.column_stack([draws, np.nansum(draws, axis=1)])
    difference, (low, high) = draws.mean(0), np.quantile(draws, _TAILS, axis=0)
    has_slope = (effects["low"] * effects["high"] > 0)[:, in_first].any(1)
    reliable = (low * high > 0) & np.append(has_slope, True)
    values = dict(
        zip(_CONTRASTS, (difference, low, high, difference, np.nan, np.nan, reliable), strict=True)
    )
    if not plan.published:
        shared = [term for term in plan.terms if term not in first + second]
        values |= calibrated_contrast(first, second, shared, listeners, group)
    return pd.DataFrame(
        {"region": [*names, ALL_REGIONS], "first": pair[0], "second": pair[1], **values}
    )


def _courses(
    fits: pd.DataFrame, slopes: np.ndarray, listeners: Listeners, group: Group
) -> pd.DataFrame:
    """Keep the mean and fitted series of the best-predicted regions, for the report."""
    means = listeners.sums / np.where(listeners.counts > 0, listeners.counts, np.nan)
    fitted = group.mean_regressors() @ slopes.T
    best = fits["r2"].nlargest(_MOST_COURSES).index
    return pd.concat(
        pd.DataFrame({"region": fits["region"][n], "observed": means[:, n], "fitted": fitted[:, n]})
        for n in best
    ).reset_index(drop=True)
