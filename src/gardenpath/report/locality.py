"""The report's section for information locality."""

from typing import TYPE_CHECKING

import pandas as pd

from gardenpath.core.result import Result
from gardenpath.report.blocks import Block, Chart, Paragraph, Section, Table, with_p
from gardenpath.report.drawing import BLUE, panels, svg

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED = 10


def section(result: Result) -> Section:
    entropy, is_exact = result["local_entropy"], result.settings["exact"]
    caption = "The entropy of the next symbol given the m − 1 before it"
    caption += (
        ", computed exactly."
        if is_exact
        else (", by Kneser–Ney models. In-sample values are too low, and held-out ones too high.")
    )
    parts: dict[str, list[Block]] = {
        "Local entropy": [
            Chart("local-entropy", _entropies(entropy), caption),
            Table(entropy, "All values"),
        ]
    }
    if "learning" in result.tables:
        loss = "beyond the automaton’s own" if is_exact else "on test sentences"
        parts["Learning"] = [
            Paragraph(result.settings["preset"]["note"], "notice"),
            Chart(
                "learning",
                _learning(result),
                f"Each language’s cross-entropy {loss}, against its local entropy.",
            ),
            Table(with_p(result["correlations"])),
            Table(result["learning"], "Each run"),
        ]
    return Section(result.settings.get("title", "Information locality"), parts)


@svg
def _entropies(table: pd.DataFrame) -> Figure:
    titles = (
        {"entropy": "in sample", "held_out": "held out"}
        if table["held_out"].notna().any()
        else {"entropy": ""}
    )
    figure, axes = panels(len(titles), 3.2)
    is_named = table["language"].nunique() <= _MOST_NAMED
    for panel, (column, title) in zip(axes, titles.items(), strict=True):
        for name, rows in table.groupby("language", sort=False):
            style = {"label": name} if is_named else {"color": BLUE, "alpha": 0.4}
            panel.plot(rows["m"], rows[column], "o-", ms=3, linewidth=1, **style)
        panel.set(title=title, xlabel="m", ylabel="bits", xticks=table["m"].unique())
    if is_named:
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    return figure


@svg
def _learning(result: Result) -> Figure:
    entropy = result["local_entropy"].pivot(index="language", columns="m", values="entropy")
    column = "excess" if result.settings["exact"] else "cross_entropy"
    losses = result["learning"].pivot_table(column, "language", "architecture")
    rows = result["correlations"]
    figure, axes = panels(len(rows), 2.3, across=min(4, entropy.shape[1]), sharey="row")
    for panel, row in zip(axes, rows.itertuples(), strict=True):
        panel.plot(entropy[row.m], losses[row.architecture], "o", color=BLUE, ms=4, alpha=0.8)
        panel.set(title=f"{row.architecture}, r = {row.r:.2f}", xlabel=f"{row.m}-local entropy")
        panel.set_ylabel("bits a symbol" if row.m == 2 else "")
    return figure
