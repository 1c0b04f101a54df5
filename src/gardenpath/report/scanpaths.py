"""The report's section for models of scanpaths."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gardenpath.core.result import Result
from gardenpath.report.blocks import Block, Chart, Paragraph, Section, Stepper, Table
from gardenpath.report.drawing import GREY, forest, panels, svg
from gardenpath.report.methods import Methods, series

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN_SCANPATHS, _SHOWN_FIXATIONS = 8, 600


def section(result: Result) -> Section:
    settings = result.settings
    parts: dict[str, list[Block]] = {}
    size = "{fixations:,} fixations of {readers:,} readers; {tested:,} were held out.".format(
        **settings
    )
    if "models" in result.tables:
        best = result["models"].nlargest(1, "loglik").iloc[0]
        lead = (
            f"The best model of saccades, “{best.model}”, gains {best.gain:.2f} nats a held-out "
            f"fixation over a Poisson process (95% interval {best.low:.2f} to {best.high:.2f})."
        )
        parts[""] = [Paragraph(lead, "lead"), Paragraph(size, "quiet")]
        parts["Where and when"] = [
            *_comparison(result["models"], "saccades"),
            Table(
                result["parameters"]
                .query("reader != reader or reader == ''")
                .drop(columns="reader"),
                "Shared parameters",
            ),
        ]
        parts["Predicted gaze"] = _gaze(result, best.model)
        caption = (
            "Time rescaling: if a model has the timing right, its held-out waiting times fall on "
            "the diagonal. A curve above it at the left means that very short saccades are rarer "
            "than the model expects."
        )
        parts["Check of the timing"] = [
            Chart("rescaling", _rescaling(result["rescaling"]), caption)
        ]
    else:
        parts[""] = [
            Paragraph(size + " They have no onsets, so saccades were not modelled.", "quiet")
        ]
    shared = result["duration_parameters"].query("parameter != 'intercept'").drop(columns="reader")
    parts["For how long"] = [
        *_comparison(result["durations"], "durations"),
        Table(shared, "Shared parameters"),
    ]
    parts["Methods"] = [_methods(result)]
    return Section(settings.get("title", "Scanpath models"), parts)


def _comparison(models: pd.DataFrame, name: str) -> list[Block]:
    caption = "Gains in held-out log-likelihood, with 95% intervals. Filled points exclude zero."
    shown = models.drop(columns=["step_low", "step_high"]).round(4)
    return [
        Chart(name, _gains(models), caption),
        Table(shown.rename(columns=lambda c: c.replace("_", " "))),
    ]


@svg
def _gains(models: pd.DataFrame) -> Figure:
    rest = models.iloc[1:]
    marks = rest[rest["model"].str.startswith("+")]
    views = [(rest.drop(marks.index), ["gain", "low", "high"], models["model"].iloc[0])]
    views += [(marks, ["step", "step_low", "step_high"], name) for name in marks["extends"][:1]]
    figure, axes = panels(len(views), 1.0 + 0.3 * max(len(rows) for rows, _, _ in views), across=2)
    for panel, (rows, names, base) in zip(axes, views, strict=True):
        values, low, high = rows[names].to_numpy().T
        forest(panel, list(rows["model"]), values, np.array([low, high]), (low > 0) | (high < 0))
        panel.set(title=f"over “{base}”", xlabel="nats a fixation")
    return figure


@svg
def _rescaling(table: pd.DataFrame) -> Figure:
    figure, [panel] = panels(1, 3.4)
    panel.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for name in (name for name in table.columns[1:] if not name.startswith(("+", "off"))):
        panel.plot(table["expected"], table[name], label=name)
    panel.set(xlabel="expected quantile", ylabel="1 − exp(−integrated intensity)", aspect=1)
    figure.legend(loc="outside right center")
    return figure


def _gaze(result: Result, model: str) -> list[Block]:
    fixations, process = result.details["fixations"], result.settings["processes"][model]
    paths: list[dict[str, Any]] = []
    titles, words = [], result.details["words"]["word"].to_numpy()
    for _, rows in list(fixations.groupby("scanpath"))[:_SHOWN_SCANPATHS]:
        text, shown = rows["stimulus_id"].iloc[0], []
        if (boxes := result.details.get("boxes")) is not None:
            own = boxes[boxes["stimulus_id"] == text]
            shown = [[words[row[-1]], *row[:4]] for row in own.itertuples(index=False)]
        values = rows[["x", "y", "gap", "alpha", "beta", "next_x", "next_y"]].head(_SHOWN_FIXATIONS)
        paths.append({"words": shown, "fixations": np.round(values.to_numpy(), 4).tolist()})
        titles.append(f"Reader {rows['reader'].iloc[0]}, text {text}")
    content = {"paths": paths, "screen": result.settings["screen"], "memory": process["memory"]}
    content |= {"background": process["background"], "sigma": 100 * process["variance"] ** 0.5}
    caption = (
        f"The intensity of the model “{model}” at the moment when the next fixation began. The "
        "blue dot is the last fixation, and the ring is where the eyes then went."
    )
    return [Stepper("gaze", titles, content, caption)]


def _methods(result: Result) -> Block:
    settings, methods = result.settings, Methods()
    methods.describe_predictors(result.provenance)
    if "models" in result.tables:
        methods.say(
            "Saccades were modelled as a spatio-temporal Hawkes process "
            f"{methods.cite('re2025')} on "
            "a clock that stops during fixations, fitted by penalised maximum likelihood."
        )
    methods.say(
        "Durations were modelled as log-normal, with readers’ intercepts and "
        f"{settings['spillover']} spillover of earlier fixations."
    )
    if settings["marks"]:
        methods.say(f"The marks were {series(settings['marks'])}, each scaled from 0 to 1.")
    methods.say(
        f"Models were compared on randomly held-out {settings['holdout']}, given each scanpath’s "
        f"whole history; 95% intervals bootstrap the {settings['cluster']}s."
    )
    return methods.block()
