"""Running a comparison's fits, and gathering their tables."""

from typing import Any

import numpy as np
import pandas as pd

from gardenpath.analyses import fitting
from gardenpath.analyses.design import Design
from gardenpath.analyses.estimands import estimand_tables
from gardenpath.analyses.observations import Observations
from gardenpath.analyses.word_table import WordTable
from gardenpath.core import columns, defaults
from gardenpath.core.errors import InputError, listing, log
from gardenpath.stats.resampling import holm

_COLUMNS = [
    *("response", "candidate", "n", "r2_baseline", "r2_candidate", "delta_r2", "delta_loglik"),
    *("low", "high", "p", "p_adjusted", "loglik_low", "loglik_high", "clusters"),
]


def tabulate(
    design: Design,
    values: np.ndarray,
    usable: np.ndarray,
    names: list[str],
    plan: fitting.Plan,
    progress: defaults.Progress | None,
) -> tuple[dict[str, pd.DataFrame], int]:
    """Return the result's tables, and the fewest folds that any response had."""
    sharing = _sharing_rows(design, values, usable, names, alone=bool(plan.random))
    sizes = dict(zip(names, usable.sum(0).tolist(), strict=True))

    def fitted(design: Design) -> list[Any]:
        kind: Any = fitting.Fits
        if plan.random:
            from gardenpath.analyses.mixed import MixedFits

            kind = MixedFits
        groups: list[Any] = []
        for numbers in sharing:
            shared = {names[number]: values[:, number] for number in numbers}
            groups.append(kind(design, usable[:, numbers[0]], shared, plan))
            done = (len(groups) - 1) * len(design.candidates)
            for number, candidate in enumerate(design.candidates, done + 1):
                groups[-1].fit(candidate)
                if progress:
                    progress("Fitting models", number, len(sharing) * len(design.candidates))
        return groups

    groups = fitted(design)
    found = {"comparisons": _comparisons(groups, sizes, design)}
    asked = ["coefficients", *["contrasts"] * bool(plan.contrasts)]
    for name in asked + ["models", "random_effects"] * bool(plan.random):
        found[name] = _stacked([getattr(fits, name)() for fits in groups], names)
    if bends := list(filter(None, map(design.curvature, design.candidates))):
        found["curvature"] = _stacked(
            [_comparisons(fitted(one), sizes, one) for one in bends], names
        )
    for name in {"comparisons", "contrasts", "curvature"} & set(found):
        found[name]["p_adjusted"] = holm(found[name]["p"].to_numpy())
    found |= estimand_tables([table for fits in groups for table in fits.estimands()])
    return found, min(fits.folds for fits in groups)


def _sharing_rows(
    design: Design, means: np.ndarray, usable: np.ndarray, names: list[str], *, alone: bool
) -> list[list[int]]:
    """Group the responses that have the same usable rows, unless each is fitted ``alone``."""
    sharing: dict[object, list[int]] = {}
    for number, name in enumerate(names):
        values = means[usable[:, number], number]
        if not len(values):
            reasons = pd.Series(design.gaps[design.gaps != ""]).value_counts().items()
            gaps = listing(f"{why} ({count})" for why, count in reasons) or "none"
            raise InputError(
                f"{name}: no word has both a usable response and all the predictors. "
                f"Check --where, and these gaps: {gaps}."
            )
        if np.ptp(values) <= 1e-12 * np.abs(values).max():
            log.warning("%s never varies, so its results are undefined.", name)
        else:
            sharing.setdefault(name if alone else usable[:, number].tobytes(), []).append(number)
    if not sharing:
        raise InputError(f"{listing(names)} never varies, so there is nothing to explain.")
    return list(sharing.values())


def _stacked(parts: list[pd.DataFrame], names: list[str]) -> pd.DataFrame:
    def rank(responses: pd.Series) -> pd.Series:
        return responses.map(names.index)

    return pd.concat(parts).sort_values("response", key=rank, kind="stable", ignore_index=True)


def _comparisons(groups: list[Any], sizes: dict[str, int], design: Design) -> pd.DataFrame:
    added = {name: len(own) for name, own in design.candidates.items()}
    every = pd.MultiIndex.from_product([list(sizes), list(added)], names=_COLUMNS[:2])
    fitted = pd.concat([fits.comparisons() for fits in groups]).set_index(_COLUMNS[:2])
    table = fitted.reindex(every).reset_index()
    table = table.assign(n=table["response"].map(sizes), added=table["candidate"].map(added))
    return table[[*_COLUMNS, "added", *(name for name in ("chisq", "df", "p_lr") if name in table)]]


def exclusions(
    names: list[str], observed: Observations, values: np.ndarray, design: Design, unit: str
) -> pd.DataFrame:
    """Count the measurements that were not usable, then the rows that were not modelled."""
    rows = [(name, "rows", reason, count) for name, reason, count in observed.dropped]
    for name, means in zip(names, values.T, strict=True):
        reasons = pd.Series(design.gaps[np.isfinite(means) & (design.gaps != "")]).value_counts()
        rows += [(name, unit, str(reason), int(count)) for reason, count in reasons.items()]
    rows.sort(key=lambda row: names.index(row[0]))
    table = pd.DataFrame(rows, columns=["response", "unit", "reason", "count"])
    return table.astype({"response": "str", "unit": "str", "reason": "str", "count": int})


def details(
    table: WordTable,
    design: Design,
    observed: Observations,
    usable: np.ndarray,
    names: list[str],
    words_of_rows: np.ndarray,
) -> dict[str, pd.DataFrame]:
    """Keep what the report draws, each with one row a word."""
    word = columns.labels(table.rows[table.keys.word]).to_numpy() if table.keys.word else ""
    model_columns = dict(design.baseline)
    for added in design.candidates.values():
        model_columns |= added

    def by_word(values: Any) -> pd.DataFrame:
        frame = pd.DataFrame(values, index=words_of_rows)
        if len(frame) == len(table) and frame.index.equals(pd.RangeIndex(len(table))):
            return frame.reset_index(drop=True)
        return frame[usable.any(1)].groupby(level=0).mean().reindex(range(len(table)))

    return {
        "words": pd.DataFrame(
            {"stimulus_id": np.array(table.order.names)[table.texts], "word": word}
        ),
        "variables": by_word(design.variables),
        "design": by_word(model_columns),
        "responses": pd.DataFrame(observed.means, columns=names),
        "used": by_word(dict(zip(names, usable.T, strict=True))) > 0,
    }
