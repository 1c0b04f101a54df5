"""The report's section that sets a grid's cells side by side."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from gardenpath.core.result import Result
from gardenpath.report.blocks import Block, Chart, Paragraph, Section, Table, with_p
from gardenpath.report.comparison_figures import MOST_PANELS
from gardenpath.report.drawing import forest, panels, short, svg

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CELLS = 30
_TESTS = ["analysis", "response", "candidate"]


def section(result: Result) -> Section:
    parts: dict[str, list[Block]] = {}
    comparisons, models = (result.tables.get(name) for name in ("comparisons", "models"))
    if models is not None and models["model"].nunique() > 1:
        parts["Language models"] = [Table(models.drop(columns="revision"))]
        if comparisons is not None:
            caption = (
                "Each model’s gain in held-out log-likelihood, with its 95% interval, against its "
                "size and its perplexity by word on these stimuli."
            )
            parts["Language models"].insert(
                0, Chart("models", _models(comparisons.merge(models)), caption)
            )
    if comparisons is not None:
        shown = [
            "analysis",
            "cell",
            "response",
            "candidate",
            "n",
            "delta_r2",
            "delta_loglik",
            "p",
            "p_adjusted",
        ]
        note = "Holm’s adjustment here is over the whole grid."
        parts["Comparisons"] = [
            Chart("cells", _cells(comparisons), "Gain in held-out R², with 95% intervals."),
            Paragraph(note),
            Table(with_p(comparisons[shown]), "All cells"),
        ]
    if (effects := result.tables.get("effects")) is not None:
        groups = effects.groupby(["analysis", "cell", "term"], sort=False)
        summary = groups.agg(reliable=("reliable", "sum"), largest=("delta_rmse", "max"))
        note = "Reliable regions and the largest ΔRMSE in each cell; not adjusted over the grid."
        parts["Brain regions"] = [Paragraph(note), Table(summary.reset_index())]
    return Section("Across the grid", parts)


@svg
def _models(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 3.4, sharey=True)
    lines = list(table.groupby([*_TESTS, table.groupby([*_TESTS, "model"]).cumcount()], sort=False))
    for panel, axis in zip(axes, ("parameters", "perplexity"), strict=True):
        for (_, response, candidate, _), rows in lines[:MOST_PANELS]:
            rows = rows.sort_values(axis)
            errors = (rows[["loglik_low", "loglik_high"]].T - rows["delta_loglik"]).abs()
            label = short(f"{response}: {candidate}")
            panel.errorbar(
                rows[axis], rows["delta_loglik"], errors, marker="o", ms=4, lw=1, label=label
            )
        for row in lines[0][1].itertuples():
            place = getattr(row, axis), row.delta_loglik
            panel.annotate(
                row.model.rpartition("/")[2], place, (4, 4), textcoords="offset points", size=7.5
            )
        panel.set(xscale="log", xlabel=axis + " (millions)" * (axis == "parameters"))
        panel.margins(x=0.2)
        scale = 1e6 if axis == "parameters" else 1
        low, high = panel.get_xlim()
        digits = "1235" if high > 4 * low else "123456789"
        for set_format in (panel.xaxis.set_major_formatter, panel.xaxis.set_minor_formatter):
            set_format(partial(_tick, scale=scale, digits=digits))
    axes[0].set_ylabel("Δ log-likelihood a row")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _tick(value: float, _: int, *, scale: float, digits: str) -> str:
    return f"{value / scale:g}" if f"{value:e}"[0] in digits else ""


@svg
def _cells(table: pd.DataFrame) -> Figure:
    # A candidate that is named after its cell is one row of its response's panel.
    by = _TESTS if table.duplicated(_TESTS).any() else _TESTS[:2]
    groups = [(key, rows.head(_MOST_CELLS)) for key, rows in table.groupby(by, sort=False)][
        :MOST_PANELS
    ]
    figure, axes = panels(len(groups), 1 + 0.36 * max(len(rows) for _, rows in groups), across=2)
    for panel, (key, rows) in zip(axes, groups, strict=True):
        bounds, solid = rows[["low", "high"]].to_numpy().T, (rows["p_adjusted"] < 0.05).to_numpy()
        forest(
            panel,
            list(rows["cell"].str.replace(r"\S*/", "", regex=True)),
            rows["delta_r2"].to_numpy(),
            bounds,
            solid,
        )
        panel.set(title=short(": ".join(key[1:])), xlabel="held-out ΔR²")
    return figure
