"""The report's sections for reproductions and for the demo's sentence pairs."""

from typing import TYPE_CHECKING

import pandas as pd

from gardenpath.core.result import Result
from gardenpath.report.blocks import Block, Chart, Paragraph, Section, Table
from gardenpath.report.drawing import BLUE, ORANGE, panels, svg

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def reproduction(result: Result) -> Section:
    parts: dict[str, list[Block]] = {}
    for source, rows in result["reproduction"].groupby("source", sort=False):
        note = Paragraph(result.settings["notes"][source])
        parts[str(source)] = [note, Table(rows.drop(columns="source").round(4))]
    return Section("Our figures beside the published ones", parts)


def garden_paths(result: Result) -> Section:
    spikes = result["spikes"]
    lead = (
        f"The word that resolves the ambiguity is {spikes['difference'].mean():.1f} bits more "
        "surprising, on average, than the same word in the unambiguous sentence. It is more "
        f"surprising in {(spikes['difference'] > 0).sum()} of {len(spikes)} pairs."
    )
    caption = "One pair of each construction. The band marks the disambiguating word."
    chart = Chart("garden-paths", _profiles(result.details["profiles"]), caption)
    return Section(
        "Garden paths", {"": [Paragraph(lead, "lead"), chart, Table(spikes, "All pairs")]}
    )


@svg
def _profiles(words: pd.DataFrame) -> "Figure":
    examples = words.groupby("construction", sort=False)["item"].first()
    figure, axes = panels(len(examples), 2.0, across=1)
    figure.set_figwidth(8)
    for panel, (construction, item) in zip(axes, examples.items(), strict=True):
        pair = words[words["item"] == item]
        ambiguous, control = (pair[pair["condition"] == c] for c in ("ambiguous", "unambiguous"))
        panel.axvspan(-0.4, 0.4, color=ORANGE, alpha=0.1, linewidth=0)
        for rows, colour in ((control, BLUE), (ambiguous, ORANGE)):
            style = {"color": colour, "markersize": 4, "label": rows["condition"].iloc[0]}
            panel.plot(rows["place"], rows["surprisal"], "o-", **style)
        shared = set(ambiguous["word"])
        labels = [word if word in shared else _bracketed(word, shared) for word in control["word"]]
        panel.set_xticks(control["place"], labels)
        panel.set(title=construction, ylabel="surprisal (bits)", ylim=(0, None))
    axes[0].legend(loc="lower left", ncols=2)
    return figure


def _bracketed(word: str, shared: set[str]) -> str:
    """Bracket what only the unambiguous sentence has."""
    return f"{word[:-1]}({word[-1]})" if word[:-1] in shared else f"({word})"
