"""A comparison's curves, conditions and random effects."""

from typing import TYPE_CHECKING

from gardenpath.core.result import Result
from gardenpath.report.blocks import Block, Chart, Paragraph, Table, with_p
from gardenpath.report.comparison_figures import MOST_PANELS, with_unit
from gardenpath.report.drawing import BLUE, GREY, panels, svg

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def curves(result: Result) -> list[Block]:
    if "curves" not in result.tables:
        return []
    caption = (
        "Each curve about its mean, with a pointwise 95% band; the word’s own effect, without "
        "spillover. Ticks mark the tenths of the data."
    )
    return [Chart("curves", _curves(result), caption)]


@svg
def _curves(result: Result) -> Figure:
    groups = list(result["curves"].groupby(["response", "candidate", "term"], sort=False))[
        :MOST_PANELS
    ]
    figure, axes = panels(len(groups), 2.8)
    for panel, ((response, _, term), rows) in zip(axes, groups, strict=True):
        panel.axhline(0, color=GREY, linewidth=0.8)
        panel.fill_between(rows["x"], rows["low"], rows["high"], color=BLUE, alpha=0.2, linewidth=0)
        panel.plot(rows["x"], rows["estimate"], color=BLUE)
        if term in result.details["variables"]:
            tenths = result.details["variables"][term].quantile([n / 10 for n in range(1, 10)])
            panel.plot(tenths, [0.02] * 9, "|", color=GREY, transform=panel.get_xaxis_transform())
        is_binary = result.settings.get("families", {}).get(response) == "binomial"
        panel.set_xlabel(with_unit(str(term), result.provenance.get(term, {}).get("unit")))
        panel.set_ylabel(
            with_unit(
                str(response), "log odds" if is_binary else result.settings["responses"][response]
            )
        )
    return figure


def conditions(result: Result) -> list[Block]:
    if "conditions" not in result.tables:
        return []
    note = "The first level less the second, averaged over the other terms, with 95% intervals."
    return [Paragraph(note), Table(with_p(result["conditions"]))]


def random_effects(result: Result) -> list[Block]:
    if "models" not in result.tables:
        return []
    models, blocks = result["models"], []
    for fault, rows in {
        "did not converge": ~models["converged"],
        "is singular, with a variance of 0 or a correlation of ±1": models["singular"],
    }.items():
        if names := [
            f"{r} with {c}" for r, c in models.loc[rows, ["response", "candidate"]].to_numpy()
        ]:
            blocks.append(Paragraph(f"The fit {fault}: {'; '.join(names)}.", "notice"))
    ratios = result["comparisons"][["response", "candidate", "chisq", "df", "p_lr"]]
    return [
        *blocks,
        Paragraph("Likelihood-ratio tests against the baseline."),
        Table(with_p(ratios.rename(columns={"chisq": "χ²", "p_lr": "p"}))),
        Table(result["random_effects"], "Random effects"),
        Table(models, "Likelihoods"),
    ]
