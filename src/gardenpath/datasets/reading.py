"""Data sets of reading times, ERPs and their stimuli."""

from functools import partial

import pandas as pd

from gardenpath.core.files import read_text
from gardenpath.core.tables import read_table
from gardenpath.datasets.dataset import Dataset


def _devarda(data: Dataset) -> pd.DataFrame:
    table = read_table(data.file("all_measures.csv"), text=["item"])
    # Their entropy is that of the cloze responses, and "item" is the text before the word.
    table = table.rename(columns={"item": "context", "entropy": "cloze_entropy"})
    return table.sort_values(["sent_id", "context_length"], ignore_index=True)


def _natural_stories(data: Dataset) -> pd.DataFrame:
    """The published times stand one word early, so each moves to the next word."""
    words = read_table(data.file("all_stories.tok"))[["item", "zone", "word"]]
    times = read_table(data.file("processed_wordinfo.tsv")).drop(columns="word")
    times["zone"] += 1
    table = words.merge(times, how="left", on=["item", "zone"], validate="1:1")
    return table.sort_values(["item", "zone"], ignore_index=True)


def _garden_paths(data: Dataset) -> pd.DataFrame:
    table = read_table(data.file("items/items_ClassicGP.pivot.csv"))
    return table[["item", "ambiguity"]].assign(
        construction=table["condition"].str.split("_").str[0],
        critical_word=table["disambPosition_0idx"] + 1,
        sentence=table["Sentence"],
    )


def _focal_areas(data: Dataset, corpus: str) -> pd.DataFrame:
    """The words are those that the authors' model saw: in UCL, without the last full stop."""
    texts = [line.split() for line in read_text(data.file(f"stimuli/{corpus}.txt")).splitlines()]
    table = read_table(data.file(f"regression_data/{corpus}_gpt2_k5.csv"), text=["Region"])
    places = list(zip(table["StimulusID"].astype(int) - 1, table["ContextLength"], strict=True))
    return table.assign(
        context=[" ".join(texts[text][:word]) for text, word in places],
        word=[texts[text][word] for text, word in places],
        analysed=table.notna().all(axis=1).astype(int),
    )


DEVARDA = Dataset(
    name="devarda2023",
    summary="Cloze, ratings, reading times and ERPs for 1,726 words of 205 English sentences",
    citation="de Varda, Marelli & Amenta (2023); Frank et al. (2013); Frank et al. (2015)",
    licence="none stated",
    folder="behaviour/devarda2023",
    parts={"words": _devarda},
)
NATURAL_STORIES = Dataset(
    name="naturalstories",
    summary="Mean self-paced reading times, realigned, for the 10,256 words of 10 English stories",
    citation="Futrell et al. (2021)",
    licence="CC BY-NC-SA 4.0",
    folder="behaviour/naturalstories",
    parts={
        "words": _natural_stories,
        "openings": lambda data: _natural_stories(data).query("zone <= 400").reset_index(drop=True),
    },
)
FOCAL_AREAS = Dataset(
    name="focal_areas",
    summary="Mean eye-movement measures and published focal-area surprisal: UCL, English MECO",
    citation="Giulianelli, Malagutti et al. (2024); Frank et al. (2013); Siegelman et al. (2022)",
    licence="none stated",
    folder="behaviour/focal_areas",
    parts={
        "ucl": partial(_focal_areas, corpus="ucl"),
        "meco": partial(_focal_areas, corpus="mecoL1"),
    },
)
SAP_BENCHMARK = Dataset(
    name="sap_benchmark",
    summary="72 garden-path sentences (MV/RR, NP/S, NP/Z), each with its unambiguous control",
    citation="Huang, Arehalli, Kugemoto, Muxica, Prasad, Linzen & Dillon",
    licence="MIT",
    folder="behaviour/sap_benchmark",
    parts={"sentences": _garden_paths},
)
