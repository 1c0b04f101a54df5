"""The report's section for information contours."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gardenpath.core.result import Result
from gardenpath.report.blocks import Block, Chart, Paragraph, Section, Table, with_p
from gardenpath.report.drawing import BLUE, GREY, ORANGE, PAGE_WIDTH, forest, panels, short, svg
from gardenpath.report.methods import Methods

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GAINS = ["n", "delta_r2", "low", "high", "p", "p_adjusted"]


def section(result: Result) -> Section:
    found, column, uid = result.tables, result.settings["column"], result["uid"]
    units = [name for name in result.settings["units"] if name != "text"]
    if "harmonics" in found:
        units = [
            n
            for n in found["harmonics"].sort_values("delta_r2", ascending=False)["unit"]
            if n in units
        ]
    caption = f"The start of the first texts. Grey lines open each {units[0]}"
    caption += ", and the orange curve is its fitted sinusoids." if "harmonics" in found else "."
    parts: dict[str, list[Block]] = {
        "": [
            Paragraph(
                f"The contour of {column} in {len(uid):,} texts, with {uid['words'].sum():,} "
                "words.",
                "lead",
            ),
            Chart("contours", _contours(result.details["words"], units[0], column), caption),
        ],
        "Uniformity": [
            Paragraph(
                "Means, beside shuffled texts’ (with their 95% range). Lower is more uniform."
            ),
            Table(with_p(found["shuffled"])),
            Table(uid, "Each text"),
        ],
    }
    if "groups" in found:
        caption = "Means over texts, with 95% intervals. Filled points differ from the rest."
        parts["Groups"] = [
            Chart("groups", _groups(found["groups"]), caption),
            Table(with_p(found["groups"]), "All differences"),
        ]
    if "rate" in found:
        caption = "Information of sentences by position, relative to others of the same length."
        parts["Information rate"] = [
            Chart("rate", _rate(found["sentences"]), caption),
            Paragraph("Slopes on the log of a sentence’s position, beyond its log length."),
            Table(with_p(found["rate"])),
        ]
    if "facilitation" in found:
        note = "Facilitation: log₂ of the rest of an utterance over a repeated construction in it."
        parts["Constructions"] = [
            Paragraph(note),
            Table(with_p(found["facilitation"])),
            Table(found["constructions"], "Each use"),
        ]
    caption = "Gain in held-out R², with 95% intervals. Filled points pass Holm’s test."
    if "structure" in found:
        parts["Structured context"] = [
            Chart("structure", _structure(found["structure"]), caption),
            Table(with_p(found["structure"][["structure", "group", *_GAINS]]), "All comparisons"),
        ]
    if "harmonics" in found:
        caption = "Amplitude of each order. The dashed line is what noise alone would give."
        parts["Harmonics"] = [
            Table(with_p(found["harmonics"][["unit", *_GAINS]])),
            Chart("amplitudes", _amplitudes(found["amplitudes"]), caption),
        ]
    parts["Methods"] = [_methods(result)]
    return Section(result.settings.get("title", "Information contours"), parts)


@svg
def _contours(words: pd.DataFrame, unit: str, column: str) -> Figure:
    figure, axes = panels(words["stimulus_id"].nunique(), 2.4, across=1)
    figure.set_figwidth(PAGE_WIDTH)
    for panel, (name, rows) in zip(axes, words.groupby("stimulus_id", sort=False), strict=True):
        for place in np.flatnonzero(rows[f"opens {unit}"]):
            panel.axvline(place - 0.5, color=GREY, linewidth=0.7)
        panel.plot(rows["value"].to_numpy(), color=BLUE, linewidth=1)
        if f"wave {unit}" in rows:
            panel.plot(
                rows[f"wave {unit}"].to_numpy() + rows["value"].mean(), color=ORANGE, linewidth=1.8
            )
        panel.set_xticks(
            range(len(rows)), [word[:12] for word in rows["word"]], rotation=90, size=5.5
        )
        panel.tick_params(axis="x", length=0)
        panel.set(ylabel=short(column), xlim=(-1, len(rows)))
        panel.set_title(short(name, 80), loc="left")
    return figure


@svg
def _groups(table: pd.DataFrame) -> Figure:
    table = table[table["measure"].isin(["mean", "global_variance", "local_variance"])]
    figure, axes = panels(3, 1 + 0.22 * table["group"].nunique(), sharey=True)
    for panel, (name, rows) in zip(axes, table.groupby("measure", sort=False), strict=True):
        means, solid = rows["mean"].to_numpy(), (rows["p_adjusted"] < 0.05).to_numpy()
        bounds = means + [[-1.96], [1.96]] * rows["se"].to_numpy()
        forest(
            panel,
            list(rows["group"]),
            means,
            bounds,
            solid,
            np.average(means, weights=rows["texts"]),
        )
        panel.set_xlabel(str(name).replace("_", " "))
    return figure


@svg
def _rate(sentences: pd.DataFrame) -> Figure:
    names = [name for name in ("in_context", "isolated") if name in sentences]
    figure, axes = panels(len(names), 2.8, sharey=True)
    bins = np.floor(2 * np.log2(sentences["position"]))
    for panel, name in zip(axes, names, strict=True):
        relative = sentences[name] / sentences.groupby("words")[name].transform("mean")
        table = sentences[["position"]].assign(value=relative)
        for speaker, rows in table.groupby(sentences.get("speaker", 0 * bins)):
            means = (groups := rows.groupby(bins)).mean()[
                groups.size() >= min(10, groups.size().median())
            ]
            panel.plot(means["position"], means["value"], "o-", ms=3, label=short(speaker))
        panel.set(xscale="log", xlabel="position in the text", title=name.replace("_", " "))
        panel.xaxis.set_major_formatter("{x:g}")
        panel.xaxis.set_minor_formatter("")
    axes[0].set_ylabel("relative information")
    if "speaker" in sentences:
        axes[0].legend()
    return figure


@svg
def _structure(table: pd.DataFrame) -> Figure:
    figure, axes = panels(table["structure"].nunique(), 2.4, sharex=True, sharey=True)
    for panel, (name, rows) in zip(axes, table.groupby("structure", sort=False), strict=True):
        bounds, solid = rows[["low", "high"]].to_numpy().T, (rows["p_adjusted"] < 0.05).to_numpy()
        forest(panel, list(rows["group"]), rows["delta_r2"].to_numpy(), bounds, solid)
        panel.set(title=name, xlabel="held-out ΔR²")
    return figure


@svg
def _amplitudes(table: pd.DataFrame) -> Figure:
    figure, axes = panels(table["unit"].nunique(), 2.2, sharey=True)
    for panel, (name, rows) in zip(axes, table.groupby("unit", sort=False), strict=True):
        panel.bar(rows["order"], rows["amplitude"], color=BLUE)
        panel.plot(rows["order"], rows["noise"], "--", color=ORANGE, linewidth=1)
        panel.set(title=short(name), xlabel="cycles a unit", ylabel="amplitude")
        panel.locator_params(axis="x", integer=True)
    return figure


def _methods(result: Result) -> Block:
    methods, settings = Methods(), result.settings
    methods.describe_predictors(result.provenance)
    methods.say(
        f"Uniformity measures were compared with those of {settings['shuffles']} shuffles "
        "within each text."
    )
    if "structure" in result.tables:
        smoothed = f", averaged over {settings['smooth']} words," * (settings["smooth"] > 1)
        methods.say(
            f"The contour{smoothed} was regressed by least squares on word length and the previous "
            "value, and then also on each group of position predictors. Sinusoids, scaled to each "
            "unit’s length, were added to a baseline that also had the position in the text and "
            "flags near boundaries. Gains are cross-validated, and tests flip the signs of scores "
            "summed within texts or runs of sentences, adjusted within each table "
            f"{methods.cite('holm1979')}."
        )
    return methods.block()
