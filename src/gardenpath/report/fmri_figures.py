"""Figures of an analysis of regions."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gardenpath.core.defaults import ALL_REGIONS
from gardenpath.core.result import Result
from gardenpath.core.volume import Volume
from gardenpath.report.drawing import BLUE, GREY, ORANGE, PAGE_WIDTH, forest, panels, short, svg

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FOREST_ROWS = 12


def painted(result: Result, rows: pd.DataFrame, column: str) -> tuple[Volume, Volume]:
    """Give each region's voxels its value: all regions, and then the reliable ones alone."""
    image, rows = (
        result.images["regions"],
        rows.set_index("region").loc[result["regions"]["region"]],
    )
    step = max(1, round(2 / np.linalg.norm(image.affine[:3, 0])))
    numbers, affine = image.data[::step, ::step, ::step], image.affine @ np.diag([step] * 3 + [1])
    every = np.append(0, rows[column].fillna(0)).astype(np.float32)
    return Volume(every[numbers], affine), Volume(
        (every * np.append(0, rows["reliable"]).astype(np.float32))[numbers], affine
    )


@svg
def forests(table: pd.DataFrame, by: str, value: str, label: str) -> Figure:
    """Draw a panel for each term or contrast, with the regions where it is clearest."""
    table = table.dropna(subset=value)
    figure, axes = panels(
        table[by].nunique(), 1.0 + 0.22 * min(MOST_FOREST_ROWS, table["region"].nunique())
    )
    for panel, (name, rows) in zip(axes, table.groupby(by, sort=False), strict=True):
        if len(rows) > MOST_FOREST_ROWS:
            clarity = (rows[value].abs() / (rows["high"] - rows["low"])).fillna(rows[value].abs())
            rank = rows.assign(clarity=clarity, overall=rows["region"] == ALL_REGIONS)
            rows = rank.sort_values(["overall", "reliable", "clarity"], ascending=False).head(
                MOST_FOREST_ROWS
            )
        forest(
            panel,
            list(rows["region"]),
            rows[value].to_numpy(),
            rows[["low", "high"]].to_numpy().T,
            rows["reliable"].to_numpy(),
        )
        panel.set(title=short(name), xlabel=label)
    return figure


@svg
def delta_rmse(effects: pd.DataFrame) -> Figure:
    terms = list(effects["term"].unique())
    figure, [axes] = panels(1, 1.0 + 0.45 * len(terms))
    figure.set_figwidth(0.8 * PAGE_WIDTH)
    axes.axvline(0, color=GREY, linewidth=0.8)
    for place, (_, rows) in enumerate(
        effects.dropna(subset="delta_rmse").groupby("term", sort=False)
    ):
        heights = place + np.linspace(-0.3, 0.3, len(rows))
        if len(rows) <= MOST_FOREST_ROWS:
            axes.hlines(
                heights, rows["delta_rmse_low"], rows["delta_rmse_high"], color=GREY, linewidth=0.8
            )
        for reliable, colour in ((False, GREY), (True, BLUE)):
            own = (rows["reliable"] == reliable).to_numpy()
            axes.plot(
                rows["delta_rmse"][own], heights[own], "o", color=colour, ms=3.5, alpha=0.75, mew=0
            )
    axes.set_yticks(range(len(terms)), [short(term) for term in terms])
    axes.set(xlabel="held-out ΔRMSE", ylim=(len(terms) - 0.5, -0.5))
    return figure


@svg
def noise_ceiling(regions: pd.DataFrame) -> Figure:
    figure, [axes] = panels(1, 3.4)
    top = max(0.1, 1.1 * regions[["noise_ceiling", "r2"]].max(axis=None))
    axes.plot([0, top], [0, top], color=GREY, linewidth=0.8, linestyle="--")
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.plot(regions["noise_ceiling"], regions["r2"], "o", color=BLUE, ms=4, alpha=0.7, mew=0)
    for row in regions.nlargest(1, "r2").itertuples():
        axes.annotate(
            row.region, (row.noise_ceiling, row.r2), (4, 2), textcoords="offset points", size=8
        )
    axes.set(xlabel="noise ceiling (R²)", ylabel="held-out R² of the model", xlim=(0, top))
    return figure


@svg
def courses(table: pd.DataFrame, design: pd.DataFrame) -> Figure:
    """Draw the first section, which is long enough to judge and short enough to see."""
    first = (design["section"] == design["section"].iloc[0]).to_numpy()
    figure, axes = panels(min(4, table["region"].nunique()), 1.5, across=1, sharex=True)
    figure.set_figwidth(PAGE_WIDTH)
    for panel, (region, rows) in zip(axes, table.groupby("region", sort=False), strict=False):
        for kind, colour, width in (("observed", GREY, 1), ("fitted", ORANGE, 1.3)):
            panel.plot(
                design["time"][first], rows[kind][first], color=colour, linewidth=width, label=kind
            )
        panel.set_title(region, loc="left")
        panel.set_ylabel("BOLD (z)")
    axes[-1].set_xlabel("seconds")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure
