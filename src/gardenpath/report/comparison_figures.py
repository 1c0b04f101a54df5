"""Figures of a model comparison."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gardenpath.core.result import Result
from gardenpath.report.blocks import Block, Chart
from gardenpath.report.drawing import BLUE, GREY, ORANGE, forest, heat_map, panels, short, svg
from gardenpath.report.methods import series
from gardenpath.stats.codings import BEND
from gardenpath.stats.regression import Basis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PANELS = 12
_MOST_FOREST_ROWS = 24
_MOST_POINTS = 800
_BINS = 10
_MOST_CORRELATED = 24
_COLLINEAR = 0.95


def needs_heat_map(table: pd.DataFrame) -> bool:
    fewer, more = sorted(table[["response", "candidate"]].nunique())
    return fewer > MOST_PANELS or more > _MOST_FOREST_ROWS


@svg
def effect_sizes(table: pd.DataFrame) -> Figure:
    if needs_heat_map(table):
        grid = table.pivot(index="candidate", columns="response", values="delta_r2")
        grid = grid.loc[table["candidate"].unique(), table["response"].unique()]
        top = max(float(grid.abs().max(axis=None)), 1e-6)
        return heat_map(grid.to_numpy(), list(grid.index), list(grid.columns), "held-out ΔR²", top)
    by, along = sorted(("response", "candidate"), key=lambda name: table[name].nunique())
    height = 1.0 + 0.3 * table[along].nunique()
    figure, axes = panels(table[by].nunique(), height, sharey=True, sharex=by == "candidate")
    for panel, (name, rows) in zip(axes, table.groupby(by, sort=False), strict=True):
        bounds, solid = rows[["low", "high"]].to_numpy().T, (rows["p_adjusted"] < 0.05).to_numpy()
        forest(panel, list(rows[along]), rows["delta_r2"].to_numpy(), bounds, solid)
        panel.set(title=short(name), xlabel="held-out ΔR²")
    return figure


def straight_terms(terms: list[str]) -> list[str]:
    """Leave out a spline's columns, the first of which is the variable: none has a slope alone."""
    curved = {BEND.sub(r"\1", term) for term in terms if BEND.search(term)}
    return [term for term in terms if term not in curved and not BEND.search(term)]


@svg
def slopes(result: Result, pairs: pd.DataFrame) -> Figure:
    """Draw the added terms' slopes, per standard deviation, with 95% intervals."""
    from scipy.special import stdtrit

    coefficients, design = result["coefficients"], result.details["design"]
    added = {name: straight_terms(terms) for name, terms in result.settings["candidates"].items()}
    rows = pairs[["response", "candidate", "clusters"]].merge(coefficients)
    rows = rows[[term in added[c] for c, term in zip(rows["candidate"], rows["term"], strict=True)]]
    rows = rows.groupby("response", sort=False).head(_MOST_FOREST_ROWS)
    sizes = rows.groupby("response", sort=False).size()
    figure, axes = panels(len(sizes), 1.0 + 0.3 * sizes.max(), across=2)
    for panel, (response, own) in zip(axes, rows.groupby("response", sort=False), strict=True):
        spread = design.loc[result.details["used"][response], own["term"]].std().to_numpy()
        is_level = own["term"].str.endswith("]").to_numpy()
        spread = np.where(is_level | (spread == 0), 1, spread)
        values = own["estimate"].to_numpy() * spread
        margin = (
            stdtrit(np.maximum(own["clusters"].to_numpy() - 1, 1), 0.975)
            * own["se"].to_numpy()
            * spread
        )
        repeated = own["term"].duplicated(keep=False)
        labels = own["term"].where(~repeated, own["term"] + " in " + own["candidate"])
        forest(panel, list(labels), values, values + [[-1], [1]] * margin, np.abs(values) > margin)
        unit = result.settings["responses"][response] or "change"
        is_binary = result.settings.get("families", {}).get(response) == "binomial"
        per = " per standard deviation" + (" or level" if is_level.any() else "")
        per = "" if is_level.all() else per
        panel.set(title=short(response), xlabel=("log odds" if is_binary else unit) + per)
    return figure


def first_terms(result: Result, pairs: pd.DataFrame) -> list[tuple[str, str, str]]:
    """List the response, candidate and term of each partial-residual plot."""
    variables, added = result.details["variables"], result.settings["candidates"]
    chosen: dict[tuple[str, str], tuple[str, str, str]] = {}
    for response, candidate in zip(pairs["response"], pairs["candidate"], strict=True):
        is_binary = result.settings.get("families", {}).get(response) == "binomial"
        for term in straight_terms(added[candidate]):
            if term in variables and not is_binary:
                chosen.setdefault((response, term), (response, candidate, term))
    return list(chosen.values())[:MOST_PANELS]


@svg
def partial_residuals(result: Result, chosen: list[tuple[str, str, str]]) -> Figure:
    figure, axes = panels(len(chosen), 2.6)
    estimates = result["coefficients"].groupby(["response", "candidate"])
    for panel, (response, candidate, term) in zip(axes, chosen, strict=True):
        used = result.details["used"][response].to_numpy()
        model = estimates.get_group((response, candidate)).set_index("term")["estimate"]
        design = result.details["design"].loc[used, model.index.drop("Intercept")]
        y, x = result.details["responses"][response].to_numpy()[used], design[term].to_numpy()
        slope = np.nan_to_num(model[term])
        residuals = Basis.intercept(len(y)).extended(design.to_numpy()).residuals(y)
        partial = y.mean() + slope * (x - x.mean()) + residuals

        every = slice(None, None, -(-len(x) // _MOST_POINTS))
        panel.plot(x[every], partial[every], ".", color=GREY, markersize=4, alpha=0.45, mew=0)
        ends = np.quantile(x, [0, 1])
        panel.plot(ends, y.mean() + slope * (ends - x.mean()), color=BLUE, linewidth=1.8)
        edges = np.unique(np.quantile(x, np.linspace(0, 1, _BINS + 1)))
        means = pd.DataFrame({"x": x, "y": partial}).groupby(np.digitize(x, edges[1:-1])).mean()
        panel.plot(means["x"], means["y"], "o", color=ORANGE, markersize=4.5, mec="white", mew=0.6)
        low, high = np.quantile(partial, [0.01, 0.99])
        if high > low:
            panel.set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
        x_unit = result.provenance.get(term, {}).get("unit")
        panel.set_xlabel(with_unit(term, x_unit))
        panel.set_ylabel(with_unit(response, result.settings["responses"][response]))
        panel.locator_params(nbins=5)
    return figure


def correlation_chart(variables: pd.DataFrame, caption: str) -> list[Block]:
    """Draw the correlations, and name any pair too close to tell apart."""
    matrix = variables.iloc[:, :_MOST_CORRELATED].corr()
    if len(matrix) < 2 or len(variables) < 3:
        return []
    if variables.shape[1] > _MOST_CORRELATED:
        caption += f" Only the first {_MOST_CORRELATED} variables are shown."
    close = np.argwhere(np.triu(matrix.abs() > _COLLINEAR, 1))
    if pairs := [f"{matrix.index[a]} with {matrix.index[b]}" for a, b in close[:5]]:
        caption += f" Above {_COLLINEAR}, and so hard to tell apart: {series(pairs)}."
    return [Chart("correlations", _correlations(matrix), caption)]


@svg
def _correlations(matrix: pd.DataFrame) -> Figure:
    lower = np.where(np.tri(len(matrix), k=-1, dtype=bool), matrix, np.nan)
    return heat_map(
        lower[1:, :-1], list(matrix.index[1:]), list(matrix.columns[:-1]), "Pearson r", 1
    )


def with_unit(name: str, unit: str | None) -> str:
    return short(f"{name} ({unit})" if unit and unit != name else name)
