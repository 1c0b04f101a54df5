"""The report's sections for reproductions and for the demo's sentence pairs."""

from typing import TYPE_CHECKING

import pandas as pd

from gardenpath.core.alignment import align
from gardenpath.core.result import Result
from gardenpath.report.blocks import Block, Chart, Paragraph, Section, Table
from gardenpath.report.drawing import BLUE, GREY, ORANGE, PAGE_WIDTH, panels, short, svg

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
    words = result.details["profiles"]
    every = "Ambiguous minus unambiguous, for each pair (grey) and on average (orange)."
    one = "The first pair of each kind. Only the unambiguous sentence has what is in brackets."
    blocks: list[Block] = [
        Paragraph(lead, "lead"),
        Chart("spikes", _differences(words), every),
        Chart("garden-paths", _profiles(words), one),
        Table(spikes, "All pairs"),
    ]
    return Section("Garden paths", {"": blocks})


@svg
def _profiles(words: pd.DataFrame) -> Figure:
    examples = words.groupby("construction", sort=False)["item"].first()
    figure, axes = panels(len(examples), 2.1, across=1)
    figure.set_figwidth(PAGE_WIDTH)
    for panel, (construction, item) in zip(axes, examples.items(), strict=True):
        pair = words[words["item"] == item]
        ambiguous, control = (pair[pair["condition"] == c] for c in ("ambiguous", "unambiguous"))
        places = align(ambiguous["word"].tolist(), control["word"].tolist())[:, 0]
        critical = control["critical_word"].iloc[0] - 1
        panel.axvspan(critical - 0.4, critical + 0.4, color=ORANGE, alpha=0.1, linewidth=0)
        panel.plot(control["surprisal"].to_numpy(), "o-", color=BLUE, ms=4, label="unambiguous")
        panel.plot(places, ambiguous["surprisal"], "o-", color=ORANGE, ms=4, label="ambiguous")
        shared = dict(zip(places, ambiguous["word"], strict=True))
        labels = [_bracketed(word, shared.get(n, "")) for n, word in enumerate(control["word"])]
        panel.set_xticks(range(len(labels)), labels)
        panel.set(ylabel="surprisal (bits)", ylim=(0, None))
        panel.set_title(construction, loc="left")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


@svg
def _differences(words: pd.DataFrame) -> Figure:
    near = words.assign(place=words["word_index"] - words["critical_word"]).query(
        "-2 <= place <= 3"
    )
    figure, axes = panels(words["construction"].nunique(), 2.6, sharey=True)
    for panel, (name, rows) in zip(axes, near.groupby("construction", sort=False), strict=True):
        wide = rows.pivot(index="place", columns=["condition", "item"], values="surprisal")
        difference = wide["ambiguous"] - wide["unambiguous"]
        panel.axhline(0, color=GREY, linewidth=0.8)
        panel.plot(difference, color=GREY, linewidth=0.7, alpha=0.6)
        panel.plot(difference.mean(axis=1), "o-", color=ORANGE, linewidth=2)
        panel.set(title=short(name), xlabel="words from the disambiguating one")
        panel.set_xticks(difference.index)
    axes[0].set_ylabel("extra surprisal (bits)")
    return figure


def _bracketed(word: str, shared: str) -> str:
    """Bracket what only the unambiguous sentence has."""
    return word if word == shared else f"{shared}({word.removeprefix(shared)})"
