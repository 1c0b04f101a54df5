"""What is read off a model's coefficients: its curves, and differences between conditions."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from gardenpath.analyses.design import Design
from gardenpath.stats import formulas
from gardenpath.stats.codings import Coded, factor_columns
from gardenpath.stats.resampling import holm

_CURVE_POINTS = 60
_MOST_LEVELS = 8

_Estimand = tuple[dict[str, Any], dict[str, float]]


def estimands(design: Design, candidate: str, rows: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Describe each, and give its weights on the intercept, the baseline and the added columns."""
    found = [*_curves(design, candidate, rows), *_conditions(design, candidate, rows)]
    names = ["Intercept", *design.baseline, *design.candidates[candidate]]
    weights = [[own.get(name, 0.0) for name in names] for _, own in found]
    return pd.DataFrame([key for key, _ in found]), np.reshape(weights, (len(found), len(names)))


def estimand_tables(estimated: list[pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Finish rows that have ``estimate``, ``se`` and ``df`` as ``curves`` and ``conditions``."""
    from scipy.special import stdtr, stdtrit

    if not (parts := [part for part in estimated if len(part)]):
        return {}
    table = pd.concat(parts, ignore_index=True)
    margin = stdtrit(table["df"], 0.975) * table["se"]
    table = table.assign(low=table["estimate"] - margin, high=table["estimate"] + margin)
    found, start, end = {}, ["response", "candidate", "term"], ["estimate", "se", "low", "high"]
    if "x" in table:
        found["curves"] = table.dropna(subset="x")[[*start, "x", *end]]
    if "first" in table:
        pairs = table.dropna(subset="first")
        p = 2 * stdtr(pairs["df"], -(pairs["estimate"] / pairs["se"]).abs()).to_numpy()
        pairs = pairs[[*start, "first", "second", "within", *end]]
        found["conditions"] = pairs.assign(p=p, p_adjusted=holm(p))
    return {name: part.reset_index(drop=True) for name, part in found.items()}


def _curves(design: Design, candidate: str, rows: np.ndarray) -> Iterator[_Estimand]:
    """A curve is shown about its mean, at observed values, without the outer half percents."""
    is_first = candidate == next(iter(design.candidates))
    for term in [*design.base_terms * is_first, *design.terms[candidate]]:
        if len(term) == 1 and (coded := Coded.of(term[0])).is_curve:
            model = design.baseline | design.candidates[candidate]
            names = factor_columns(term[0], design.evaluate(coded.expression), has_margin=True)
            columns = {name: model[name][rows] for name in names}
            values, firsts = np.unique(x := columns[coded.expression], return_index=True)
            grid = np.linspace(np.quantile(x, 0.005), np.quantile(x, 0.995), _CURVE_POINTS)
            means = {name: column.mean() for name, column in columns.items()}
            for row in firsts[np.unique(values.searchsorted(grid).clip(max=len(values) - 1))]:
                weights = {name: column[row] - means[name] for name, column in columns.items()}
                yield {"term": coded.expression, "x": x[row]}, weights


def _conditions(design: Design, candidate: str, rows: np.ndarray) -> Iterator[_Estimand]:
    """Each pair of levels, averaged over the rows, and within each level of what interacts."""
    terms, levels = [*design.base_terms, *design.terms[candidate]], {}
    for factor in dict.fromkeys(one for term in design.terms[candidate] for one in term):
        values = design.evaluate(Coded.of(factor).expression)
        if values.dtype.kind != "f" and len(own := pd.unique(values[rows])) <= _MOST_LEVELS:
            levels[factor] = sorted(own)

    def means(factor: str, fixed: dict[str, object]) -> pd.Series:
        involved = [term for term in terms if factor in term]
        columns = formulas.materialise(involved, design.evaluate, beside=terms, levels=fixed)
        return pd.Series({name: column[rows].mean() for name, column in columns.items()})

    for factor, own in levels.items():
        partners = [o for o in levels if any({factor, o} <= {*t} for t in terms) and o != factor]
        for within in [{}, *({other: level} for other in partners for level in levels[other])]:
            at = {level: means(factor, within | {factor: level}) for level in own}
            place = "".join(f"{Coded.of(name).variable} = {v}" for name, v in within.items())
            for first, second in combinations(own, 2):
                key = {"term": Coded.of(factor).variable, "first": first, "second": second}
                yield key | {"within": place or "(all)"}, (at[first] - at[second]).to_dict()
