"""The report's section for fMRI predictors that were tested one at a time."""

import pandas as pd

from gardenpath.core.defaults import ALL_REGIONS
from gardenpath.core.result import Result
from gardenpath.report.blocks import Block, Paragraph, Section, Table, p_value
from gardenpath.report.families import family_charts
from gardenpath.report.methods import Methods, series

_MOST_REGIONS = 8


def section(result: Result) -> Section:
    effects, contrasts, settings = result["effects"], result["contrasts"], result.settings
    terms = effects.groupby("term", sort=False)
    summary = terms.agg(
        **{"mean ΔR²": ("delta_r2", "mean"), "reliable regions": ("reliable", "sum")}
    )
    summary["least family-wise p"] = terms["p_fwe"].min().map(p_value)
    gains = terms["delta_r2"].mean().reset_index().assign(region="mean over regions")
    if effects["region"].nunique() <= _MOST_REGIONS:
        gains = pd.concat([gains, effects], ignore_index=True)
    lead = (
        f"{(summary['reliable regions'] > 0).sum()} of {len(summary)} predictors are reliable in "
        "some region. Tests are corrected over regions, and not over predictors."
    )
    parts: dict[str, list[Block]] = {
        "": [
            Paragraph(lead, "lead"),
            *family_charts(gains.rename(columns={"region": "response", "term": "candidate"})),
            Table(summary.reset_index()),
        ]
    }
    if len(contrasts):
        pooled = contrasts[contrasts["region"] == ALL_REGIONS].set_index(["first", "second"])
        regional = contrasts[contrasts["region"] != ALL_REGIONS].groupby(["first", "second"])
        table = (
            pooled[["difference", "low", "high"]]
            .astype(float)
            .round(4)
            .assign(p=pooled["p"].map(p_value))
        )
        table["reliable regions"] = regional["reliable"].sum().astype(int)
        note = (
            "Correlation with the mean series, first less second, over all regions; 99% intervals."
        )
        parts["Contrasts"] = [Paragraph(note), Table(table.reset_index())]
    methods = Methods()
    methods.describe_predictors(result.provenance)
    methods.say(
        f"Each predictor was convolved with a haemodynamic response and added by itself to the "
        f"controls ({series(settings['controls'] or ['none'])}). Its gain in R² was measured on "
        f"left-out blocks of the mean series of {settings['participants']} listeners. It was "
        f"tested against up to {settings['rotations']:,} rotations of its values over the words, "
        "with the largest statistic controlling the family-wise error over regions."
    )
    return Section(
        settings.get("title", "fMRI, one predictor at a time"),
        parts | {"Methods": [methods.block()]},
    )
