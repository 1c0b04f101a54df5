"""The report's section for a model comparison."""

import pandas as pd

from gardenpath.core.result import Result
from gardenpath.report import comparison_figures as figures
from gardenpath.report import estimands
from gardenpath.report.blocks import (
    Block,
    Chart,
    Paragraph,
    Section,
    ShadedText,
    Table,
    p_value,
)
from gardenpath.report.families import family_charts
from gardenpath.report.methods import Methods


def section(result: Result) -> Section:
    table = result["comparisons"]
    fitted = table.dropna(subset="p").fillna({"delta_r2": 0})
    strongest = fitted.nlargest(figures.MOST_PANELS, "delta_r2").sort_index()
    methods = Methods()
    methods.describe_predictors(result.provenance)
    methods.describe_comparison(result)
    parts: dict[str, list[Block]] = {
        "": _summary(result),
        "Effect sizes": _effect_sizes(result),
        "Mixed models": estimands.random_effects(result),
        "Conditions": estimands.conditions(result),
        "Curves": [*estimands.curves(result), *_curvature(result)],
        "Shape of the effects": _shapes(result, strongest, len(fitted)),
        "Predictor correlations": _correlations(result),
        "The text": [_shaded(result)] * bool((result.details["words"]["word"] != "").any()),
        "Rows left out": _exclusions(result["exclusions"]),
        "Methods": [methods.block()],
    }
    return Section(result.settings.get("title", "Model comparison"), parts)


def _summary(result: Result) -> list[Block]:
    table, settings = result["comparisons"], result.settings
    passed = table[table["p_adjusted"] < 0.05]
    best = (passed if len(passed) else table).nlargest(1, "delta_r2").iloc[0]
    effect = (
        f"held-out ΔR² = {best.delta_r2:.3f}, 95% interval {best.low:.3f} to {best.high:.3f}"
    ).replace(" -", " −")
    if pd.isna(best.delta_r2):
        effect = "too few clusters to hold any out"
    if len(table) == 1:
        verdict = "is reliably related to" if len(passed) else "is not reliably related to"
        p = p_value(best.p)
        text = f"Beyond the baseline, {best.candidate} {verdict} {best.response} "
        text += f"({effect}; p {p if '<' in p else '= ' + p})."
    else:
        text = (
            f"{len(passed)} of {len(table)} tests pass at .05 after Holm’s adjustment. "
            f"The largest {'such ' if len(passed) else ''}gain is that of {best.candidate} for "
            f"{best.response} ({effect})."
        )
    blocks: list[Block] = [
        Paragraph(text, "lead"),
        Paragraph(
            f"Baseline: {settings['baseline']}. Spillover: {settings['spillover'] or 'none'}. "
            + (f"Random effects: {settings['random']}. " if settings.get("random") else "")
            + f"Clusters: {settings['clusters']:,}, by {settings['cluster']}. "
            f"Protocol: {settings['protocol']}.",
            "quiet",
        ),
    ]
    if settings["protocol"] == "published" and not settings.get("random"):
        warning = (
            "The published test takes repeated folds as independent: its p-values are too small."
        )
        blocks.append(Paragraph(warning, "notice"))
    return blocks


def _effect_sizes(result: Result) -> list[Block]:
    table = result["comparisons"]
    caption = "Gain in held-out R² over the baseline"
    if figures.needs_heat_map(table):
        caption += ". The table below gives the intervals."
        table = table.sort_values("delta_r2", ascending=False)
    else:
        caption += ", with 95% intervals. Filled points are significant after Holm’s adjustment."
        if ((table["p_adjusted"] < 0.05) & (table["low"] < 0)).any():
            caption += " A relation can be reliable while its gain on new words may still be zero."
    if table["delta_r2"].isna().all():
        return []
    blocks = family_charts(result["comparisons"])
    if not blocks or not figures.needs_heat_map(table):
        blocks.append(Chart("effect-sizes", figures.effect_sizes(result["comparisons"]), caption))
    blocks += [
        Table(_gains(table, ["response", "candidate"]), "All comparisons" * (len(table) > 24)),
    ]
    if "contrasts" in result.tables:
        blocks.append(
            Paragraph("Candidates against each other; a positive gain favours the first.")
        )
        blocks.append(Table(_gains(result["contrasts"], ["response", "first", "second"])))
    return blocks


def _curvature(result: Result) -> list[Block]:
    if "curvature" not in result.tables:
        return []
    note = Paragraph("Each candidate’s curves against straight lines in the same variables.")
    return [note, Table(_gains(result["curvature"], ["response", "candidate"]))]


def _gains(table: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    bounds = zip(table["low"], table["high"], strict=True)
    return table[labels].assign(
        **{
            "rows": table["n"],
            "ΔR²": table["delta_r2"].round(4),
            "95% interval": [
                f"{a:.4f} to {b:.4f}".replace("-", "−") if a == a else "–" for a, b in bounds
            ],
            "Δ log-lik. per row": table["delta_loglik"].round(4),
            "p": table["p"].map(p_value),
            "Holm p": table["p_adjusted"].map(p_value),
        }
    )


def _shapes(result: Result, pairs: pd.DataFrame, total: int) -> list[Block]:
    added = result.settings["candidates"]
    pairs = pairs[[bool(figures.straight_terms(added[c])) for c in pairs["candidate"]]]
    blocks: list[Block] = []
    which = f" Shown for the {len(pairs)} largest gains." if total > figures.MOST_PANELS else ""
    if chosen := figures.first_terms(result, pairs):
        caption = (
            "Partial residuals: the response with the model’s other terms taken out. The line is "
            "the fitted slope, orange points are means of tenths of the data, and grey points "
            "are a sample of the words."
        )
        blocks.append(
            Chart("partial-residuals", figures.partial_residuals(result, chosen), caption + which)
        )
    if len(pairs):
        caption = "Slopes of the added terms, with 95% intervals, not adjusted for their number."
        blocks.append(Chart("slopes", figures.slopes(result, pairs), caption + which))
    return [*blocks, Table(result["coefficients"], "All coefficients")]


def _correlations(result: Result) -> list[Block]:
    variables = result.details["variables"][result.details["used"].any(axis=1)]
    return figures.correlation_chart(variables, "Correlations over the analysed words.")


def _shaded(result: Result) -> ShadedText:
    variables, responses = result.details["variables"], result.details["responses"]
    added = [name for names in result.settings["candidates"].values() for name in names]
    first = [name for name in dict.fromkeys(added) if name in variables][:6]
    rest = variables.drop(columns=[*first, *responses], errors="ignore")
    values = pd.concat(
        [variables[first], responses.drop(columns=first, errors="ignore"), rest], axis=1
    )
    units = {name: record["unit"] for name, record in result.provenance.items()}
    return ShadedText(result.details["words"], values, units | result.settings["responses"])


def _exclusions(table: pd.DataFrame) -> list[Block]:
    if table.empty:
        return [Paragraph("None.")]
    groups = table.groupby(["unit", "reason", "count"], sort=False)["response"]
    merged = groups.agg(", ".join).reset_index()[["reason", "count", "unit", "response"]]
    return [Paragraph("Every model of a response was fitted on the same rows."), Table(merged)]
