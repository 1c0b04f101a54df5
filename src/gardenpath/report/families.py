"""Figures of candidates that differ in one or two settings."""

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gardenpath.report.blocks import Block, Chart
from gardenpath.report.drawing import GREY, panels, short, svg

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CELL = re.compile(r"^(?P<family>\w+)_h(?P<horizon>\d+)_l(?P<layer>\d+)$")
_SIZE = re.compile(r"^(?P<family>\w+)_k(?P<k>\d+)$")
_MOST_PANELS = 18


def family_charts(gains: pd.DataFrame) -> list[Block]:
    """Draw what can be drawn of ``response``, ``candidate`` and ``delta_r2``."""
    blocks: list[Block] = []
    cells = gains.join(gains["candidate"].str.extract(_CELL)).dropna(subset=["family", "delta_r2"])
    if cells["candidate"].nunique() > 1:
        caption = "Held-out ΔR² of each horizon and layer by itself. The ring marks the largest."
        blocks.append(
            Chart(
                "horizons-and-layers", _maps(cells.astype({"horizon": int, "layer": int})), caption
            )
        )
    sizes = gains.join(gains["candidate"].str.extract(_SIZE)).dropna(subset=["family", "delta_r2"])
    if sizes["k"].nunique() > 1:
        caption = "Fit against k, the number of derivations that the parser keeps."
        blocks.append(Chart("fit-against-k", _curves(sizes.astype({"k": int})), caption))
    return blocks


@svg
def _maps(cells: pd.DataFrame) -> Figure:
    groups = list(cells.groupby(["response", "family"], sort=False))[:_MOST_PANELS]
    figure, axes = panels(len(groups), 2.6)
    for panel, ((response, family), rows) in zip(axes, groups, strict=True):
        grid = rows.pivot(index="layer", columns="horizon", values="delta_r2")
        top = max(float(grid.abs().max(axis=None)), 1e-6)
        image = panel.imshow(
            grid,
            cmap="RdBu_r",
            vmin=-top,
            vmax=top,
            origin="lower",
            aspect="auto",
            interpolation="none",
        )
        layer, horizon = np.unravel_index(np.nanargmax(grid), grid.shape)
        panel.plot(horizon, layer, "o", mfc="none", mec="white", mew=1.4)
        for axis, labels in ((panel.xaxis, grid.columns), (panel.yaxis, grid.index)):
            every = slice(None, None, -(-len(labels) // 10))
            axis.set_ticks(range(len(labels))[every], labels[every])
        named = f"{response}: {family}" if cells["family"].nunique() > 1 else response
        panel.set(title=short(named), xlabel="horizon", ylabel="layer")
        figure.colorbar(image, ax=panel, aspect=25).outline.set_visible(False)
    return figure


@svg
def _curves(sizes: pd.DataFrame) -> Figure:
    groups = list(sizes.groupby("response", sort=False))[:_MOST_PANELS]
    figure, axes = panels(len(groups), 3.4 if len(groups) == 1 else 2.4)
    for panel, (response, rows) in zip(axes, groups, strict=True):
        panel.axhline(0, color=GREY, linewidth=0.8)
        for family, own in rows.sort_values("k", kind="stable").groupby("family", sort=False):
            panel.plot(own["k"], own["delta_r2"], "o-", ms=4, label=short(family))
        panel.set(
            title=short(response), xlabel="k", ylabel="held-out ΔR²", xticks=rows["k"].unique()
        )
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right upper")
    return figure
