"""The report's sections for fMRI."""

import numpy as np
import pandas as pd

from gardenpath.core.result import Result
from gardenpath.report import fmri_figures as figures
from gardenpath.report.blocks import Block, Chart, Paragraph, Section, Table
from gardenpath.report.brain import brain_map
from gardenpath.report.comparison_figures import correlation_chart
from gardenpath.report.fmri_methods import describe_fmri
from gardenpath.report.methods import series

_MOST_NAMED = 6
_MAP = "Reliable values are in full colour on the surface, and alone in the glass brain."
_UNCALIBRATED = (
    "The published rule takes scans and listeners as independent. On real data it calls "
    "meaningless predictors reliable far too often; use it only to replicate."
)


def regions(result: Result) -> Section:
    effects, contrasts = result["effects"], result["contrasts"]
    contrasts = contrasts.assign(contrast=contrasts["first"] + " vs " + contrasts["second"])
    many = effects["region"].nunique() > figures.MOST_FOREST_ROWS
    which = f", in each one’s {figures.MOST_FOREST_ROWS} clearest regions" * many
    slopes = f"Slopes with 99% intervals{which}. Filled points are reliable."
    rmse = (
        "How much worse the hierarchical model predicts held-out scans when a regressor is "
        "rotated by half its length. Each point is a region; reliable ones are blue."
    )
    parts: dict[str, list[Block]] = {
        "": _opening(result, [_tally(effects, "term", "beta", "positive", "negative")]),
        "On the brain": _region_maps(result, effects, "term", "beta", "slope"),
        "Slopes": [
            Chart("slopes", figures.forests(effects, "term", "beta", "SD of BOLD per SD"), slopes),
            Table(
                effects.sort_values(["reliable", "p"], ascending=[False, True]).iloc[:, :9],
                "All effects",
            ),
        ],
        "Held-out gain": [Chart("delta-rmse", figures.delta_rmse(effects), rmse)],
        "Contrasts": _contrasts(result, contrasts, which),
        "How much is explained": _fit(result),
        "Regressors": _regressors(result),
        "Diagnostics": [*_convergence(result), *_inputs(result)],
        "Methods": [describe_fmri(result).block()],
    }
    return Section(result.settings.get("title", "fMRI: regions"), parts)


def voxels(result: Result) -> Section:
    clusters = result["clusters"]
    maps: list[Block] = []
    tally = [
        (name, int((own := clusters[clusters["map"] == name])["voxels"].sum()), len(own))
        for name in result.settings["maps"]
    ]
    for name, stem in result.settings["maps"].items():
        figure = brain_map(result.images[f"{stem}_z"], result.images[f"{stem}_thresholded"], "z")
        maps += [Paragraph(name, "lead"), Chart(f"brain-{stem}", figure, _MAP)]
    summary = Table(pd.DataFrame(tally, columns=["map", "reliable voxels", "clusters"]))
    parts: dict[str, list[Block]] = {
        "": _opening(result, [summary]),
        "On the brain": maps,
        "Clusters": [Table(clusters) if len(clusters) else Paragraph("None.")],
        "Regressors": _regressors(result),
        "Diagnostics": [Table(result["diagnostics"], "Participants"), *_inputs(result)],
        "Methods": [describe_fmri(result).block()],
    }
    return Section(result.settings.get("title", "fMRI: voxels"), parts)


def _opening(result: Result, summary: list[Block]) -> list[Block]:
    settings = result.settings
    size = (
        f"{settings['voxels']:,} voxels"
        if "voxels" in settings
        else f"{len(result['regions'])} regions"
    )
    facts = (
        f"{settings['participants']} participants, {len(result['design']):,} scans of the story, "
        f"{settings['words']:,} words, {size}. Controls: "
        f"{', '.join(settings['controls']) or 'none'}. "
        f"Protocol: {settings['protocol']}."
    )
    warning = [Paragraph(_UNCALIBRATED, "notice")] * (settings["protocol"] == "published")
    return [Paragraph(facts, "quiet"), *warning, *summary]


def _tally(table: pd.DataFrame, by: str, value: str, above: str, below: str) -> Table:
    rows = []
    for name, own in table.groupby(by, sort=False):
        own = own[own["reliable"]].sort_values(value, key=np.abs, ascending=False)
        places = ", ".join(own["region"].head(_MOST_NAMED)) + " …" * (len(own) > _MOST_NAMED)
        rows.append((name, (own[value] > 0).sum(), (own[value] < 0).sum(), places or "none"))
    return Table(
        pd.DataFrame(rows, columns=[by, above, below, "reliable regions, strongest first"])
    )


def _region_maps(
    result: Result, table: pd.DataFrame, by: str, value: str, label: str
) -> list[Block]:
    blocks: list[Block] = []
    for number, (name, rows) in enumerate(
        table.groupby(by, sort=False) if result.images else (), 1
    ):
        figure = brain_map(*figures.painted(result, rows, value), label)
        blocks += [Paragraph(str(name), "lead"), Chart(f"brain-{by}-{number}", figure, _MAP)]
    return blocks


def _contrasts(result: Result, contrasts: pd.DataFrame, which: str) -> list[Block]:
    if contrasts.empty:
        return []
    label = "difference in " + (
        "ΔRMSE" if result.settings["protocol"] == "published" else "correlation"
    )
    caption = f"A positive difference favours the first. Intervals are 99%{which}."
    return [
        _tally(contrasts, "contrast", "difference", "first better", "second better"),
        Chart("contrasts", figures.forests(contrasts, "contrast", "difference", label), caption),
        *_region_maps(result, contrasts, "contrast", "difference", label),
    ]


def _fit(result: Result) -> list[Block]:
    table, blocks = result["regions"].dropna(subset=["noise_ceiling", "r2"]), []
    if len(table):
        caption = (
            "The ceiling is the share of a region’s mean series that listeners have in common; "
            "no model can expect to lie above the dashed line."
        )
        blocks.append(Chart("noise-ceiling", figures.noise_ceiling(table), caption))
    figure = figures.courses(result.details["courses"], result["design"])
    return [
        *blocks,
        Chart("time-courses", figure, "The listeners’ mean series in the best-predicted regions."),
    ]


def _convergence(result: Result) -> list[Block]:
    table = result["diagnostics"]
    worst = table.groupby("model").agg(
        **{
            "parameters": ("rhat", "size"),
            "largest R-hat": ("rhat", "max"),
            "smallest ESS": ("ess", "min"),
        }
    )
    blocks: list[Block] = [Table(worst.astype({"smallest ESS": int}).reset_index())]
    if table["rhat"].max() >= 1.01:
        blocks.append(
            Paragraph("An R-hat of 1.01 or more means that the chains disagree.", "notice")
        )
    return [
        *blocks,
        Table(
            table[table["parameter"] != "region_slope"].drop(columns="region"),
            "Population parameters",
        ),
    ]


def _inputs(result: Result) -> list[Block]:
    settings = result.settings
    counts = {
        "words without a time were left out": settings["untimed_words"],
        "series were constant or empty, and so missing": settings.get("missing_series", 0),
        "confound values at a first scan were filled from the second": settings["confounds_filled"],
    } | {
        f"words had no {term} and took its mean": n for term, n in settings["filled_values"].items()
    }
    notes = [f"{count:,} {what}" for what, count in counts.items() if count]
    return [
        Paragraph(series(notes) + "." if notes else "Nothing was filled or left out."),
        Table(result["runs"], "Runs"),
    ]


def _regressors(result: Result) -> list[Block]:
    caption = "Correlations of the convolved regressors."
    return correlation_chart(result["design"].iloc[:, 2:], caption)
