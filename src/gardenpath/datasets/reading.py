"""Data sets of reading times, ERPs and their stimuli."""

from pathlib import Path

import pandas as pd

from gardenpath.core.tables import read_table
from gardenpath.datasets.dataset import Dataset, Upstream, on_github


def _devarda(paths: dict[str, Path]) -> dict[str, pd.DataFrame]:
    table = read_table(paths["all_measures.csv"], text=["item"])
    # Their entropy is that of the cloze responses, and "item" is the text before the word.
    table = table.rename(columns={"item": "context", "entropy": "cloze_entropy"})
    return {"words": table.sort_values(["sent_id", "context_length"], ignore_index=True)}


def _natural_stories(paths: dict[str, Path]) -> dict[str, pd.DataFrame]:
    """The published times stand one word early, so each moves to the next word."""
    words = read_table(paths["all_stories.tok"])[["item", "zone", "word"]]
    times = read_table(paths["processed_wordinfo.tsv"]).drop(columns="word")
    times["zone"] += 1
    table = words.merge(times, how="left", on=["item", "zone"], validate="1:1")
    return {"words": table.sort_values(["item", "zone"], ignore_index=True)}


def _garden_paths(paths: dict[str, Path]) -> dict[str, pd.DataFrame]:
    table = read_table(paths["items/items_ClassicGP.pivot.csv"])
    tidy = table[["item", "ambiguity"]].assign(
        construction=table["condition"].str.split("_").str[0],
        critical_word=table["disambPosition_0idx"] + 1,
        sentence=table["Sentence"],
    )
    return {"sentences": tidy}


DEVARDA = Dataset(
    name="devarda2023",
    summary="Cloze, ratings, reading times and ERPs for 1,726 words of 205 English sentences",
    citation="de Varda, Marelli & Amenta (2023); Frank et al. (2013); Frank et al. (2015)",
    licence="none stated",
    folder="behaviour/devarda2023",
    url=on_github(
        "Andrea-de-Varda/prediction-resource", "7162734da00a9a3c81d5ebaec65bdf6d59e931fc"
    ),
    files=(
        Upstream(
            "all_measures.csv",
            "all_measures.csv",
            "db3ccd106220e1e3d7d64871b5f7c05a9d159ef4cb639f985b792d559686f7f6",
        ),
    ),
    convert=_devarda,
)
NATURAL_STORIES = Dataset(
    name="naturalstories",
    summary="Mean self-paced reading times, realigned, for the 10,256 words of 10 English stories",
    citation="Futrell et al. (2021)",
    licence="CC BY-NC-SA 4.0",
    folder="behaviour/naturalstories",
    url=on_github("languageMIT/naturalstories", "4700daad696e942f5aba23c957a7423d0de66612"),
    files=(
        Upstream(
            "all_stories.tok",
            "naturalstories_RTS/all_stories.tok",
            "0e4e9bd4708aaa01d8bea342696bb83cedff679c09184545483f6f3f4ba8aca3",
        ),
        Upstream(
            "processed_wordinfo.tsv",
            "naturalstories_RTS/processed_wordinfo.tsv",
            "047d2a0b84eff99d90535d1517f7fa7d466b81fbd60e990f2f08caac04d8aa56",
        ),
    ),
    convert=_natural_stories,
)
SAP_BENCHMARK = Dataset(
    name="sap_benchmark",
    summary="72 garden-path sentences (MV/RR, NP/S, NP/Z), each with its unambiguous control",
    citation="Huang, Arehalli, Kugemoto, Muxica, Prasad, Linzen & Dillon",
    licence="MIT",
    folder="behaviour/sap_benchmark",
    url=on_github("caplabnyu/sapbenchmark", "15e61066d510b5349e17740e6488c976abc3e1ac"),
    files=(
        Upstream(
            "items/items_ClassicGP.pivot.csv",
            "Surprisals/data/items_ClassicGP.pivot.csv",
            "fb743af2ea93c4eb0552984724977681ee9727022c1eb1c5ba7046ef586f40d5",
        ),
    ),
    convert=_garden_paths,
)
