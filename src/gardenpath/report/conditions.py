"""The report's section for differences between conditions."""

from typing import TYPE_CHECKING

import pandas as pd

from gardenpath.core.result import Result
from gardenpath.report.blocks import Block, Chart, Section, Table, with_p
from gardenpath.report.drawing import forest, panels, short, svg
from gardenpath.report.methods import Methods

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def section(result: Result) -> Section:
    effects, (first, second) = result["effects"], result.settings["levels"]
    caption = (
        f"At the critical word, {first} less {second}, with 95% intervals over items. Filled "
        "points are significant after Holm’s adjustment."
    )
    blocks: list[Block] = [
        Chart("conditions", _differences(effects[effects["offset"] == 0]), caption),
        Table(with_p(effects), "All differences"),
    ]
    methods = Methods()
    methods.describe_predictors(result.provenance)
    methods.say(
        f"Conditions were compared by paired t-tests over items, adjusted over the {len(effects)} "
        f"tests {methods.cite('holm1979')}."
    )
    return Section(
        result.settings.get("title", "Conditions"), {"": blocks, "Methods": [methods.block()]}
    )


@svg
def _differences(effects: pd.DataFrame) -> Figure:
    height = 1.0 + 0.24 * effects["measure"].nunique()
    figure, axes = panels(effects["group"].nunique(), height, sharex=True, sharey=True)
    for panel, (name, rows) in zip(axes, effects.groupby("group", sort=False), strict=True):
        bounds, solid = rows[["low", "high"]].to_numpy().T, (rows["p_adjusted"] < 0.05).to_numpy()
        forest(panel, list(rows["measure"]), rows["difference"].to_numpy(), bounds, solid)
        panel.set(title=short(name), xlabel="difference")
    return figure
