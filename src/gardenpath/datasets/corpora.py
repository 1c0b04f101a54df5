"""Corpora of texts and dialogues."""

import json
from pathlib import Path

import pandas as pd

from gardenpath.core.files import read_text
from gardenpath.core.tables import read_table
from gardenpath.datasets.dataset import Dataset
from gardenpath.grammar.conllu import read_conllu

_SPLITS = ("train", "dev", "test")
_GUM = "https://raw.githubusercontent.com/amir-zeldes/gum/72ce5ac14978a324c2fd18d49484e65292cbe316"
_MAP_TASK = (
    "https://raw.githubusercontent.com/NathanDuran/Maptask-Corpus/"
    "7478ba45d1014090bef9fc8bb55705ec26e95ca3/maptask_data"
)
_GUM_WORDS = "b7a7838048385ffde51ceda75fbe217fa0f2ea18fbe1bf609954b6c51549e39a"
_MAP_TASK_WORDS = "eca4a369cc4b44d87b78788070c1b476ae043602d51ad9c46f83d4ac3f2a16d7"


def _gum_names(data: Dataset) -> list[str]:
    return [Path(name).stem for name in data.files if name.endswith(".rs4")]


def _gum_words(data: Dataset) -> pd.DataFrame:
    """A word is what stands between spaces, as in any other text."""
    paths = [data.local(f"gum_dependency/gum-{split}.conllu") for split in _SPLITS]
    if not all(paths):
        paths = [
            data.download(f"{_GUM}/dep/{name}.conllu", f"{name}.conllu")
            for name in _gum_names(data)
        ]
    rows, name, sentence, paragraph = [], "", 0, 0
    for tree in (tree for path in paths if path for tree in read_conllu(path)):
        if "newdoc id" in tree.comments:
            name, sentence, paragraph = tree.comments["newdoc id"], 0, 0
        sentence, paragraph = sentence + 1, paragraph + ("newpar" in tree.comments or not paragraph)
        rows += [(name, word, sentence, paragraph) for word in tree.text.split()]
    table = pd.DataFrame(rows, columns=["stimulus_id", "word", "sentence_index", "paragraph"])
    table = table.sort_values("stimulus_id", kind="stable", ignore_index=True)
    return data.checked(table.assign(genre=table["stimulus_id"].str.split("_").str[1]), _GUM_WORDS)


def _gum_trees(data: Dataset) -> pd.DataFrame:
    paths = [data.local(f"gum_rst/gum-rst-{split}.jsonl") for split in _SPLITS]
    if all(paths):
        lines = (line for path in paths if path for line in read_text(path).split("\n") if line)
        trees = {(record := json.loads(line))["doc"]: record["rs4"] for line in lines}
    else:
        trees = {name: read_text(data.file(f"{name}.rs4")) for name in _gum_names(data)}
    return pd.DataFrame(sorted(trees.items()), columns=["doc", "rs4"])


def _map_task(data: Dataset) -> pd.DataFrame:
    """A step begins with each run of instructions, and a turn with each change of speaker."""
    if path := data.local("utterances.tsv"):
        table = read_table(path, text=["text"])[["dialogue", "speaker", "text", "move"]]
    else:
        rows = []
        for split in ("train", "val", "test"):
            names = data.download(f"{_MAP_TASK}/metadata/{split}_split.txt", f"{split}_split.txt")
            for name in read_text(names).split():
                lines = read_text(data.download(f"{_MAP_TASK}/{split}/{name}.txt", f"{name}.txt"))
                rows += [(name, *line.split("|")) for line in lines.split("\n") if line.strip()]
        table = pd.DataFrame(rows, columns=["dialogue", "speaker", "text", "move"])
    table = table.sort_values("dialogue", kind="stable", ignore_index=True)
    table["speaker"] = table["speaker"].map({"g": "giver", "f": "follower"})
    instructs = table["move"] == "instruct"
    marks = {
        "sentence_index": pd.Series(True, table.index),
        "turn": table["speaker"] != table["speaker"].shift(),
        "step": instructs & ~instructs.shift(fill_value=False),
    }
    table = table.assign(
        **{name: new.groupby(table["dialogue"]).cumsum() for name, new in marks.items()}
    )
    table = table.assign(word=table.pop("text").str.split()).explode("word", ignore_index=True)
    return data.checked(
        table.rename(columns={"dialogue": "stimulus_id"}).astype({"word": "str"}), _MAP_TASK_WORDS
    )


GUM = Dataset(
    name="gum",
    summary="237 English texts of 15 genres, with sentences, paragraphs and discourse trees",
    citation="Zeldes (2017); Zeldes, Aoyama, Liu, Peng, Das & Gessler (2025)",
    licence="CC BY 4.0 (annotations); the texts' vary, and some are non-commercial",
    folder="treebanks",
    parts={"words": _gum_words, "trees": _gum_trees},
)
MAP_TASK = Dataset(
    name="maptask",
    summary="128 English dialogues in which one speaker guides another over a map",
    citation="The HCRC Map Task Corpus, Universities of Edinburgh and Glasgow",
    licence="CC BY-NC-SA 2.5",
    folder="behaviour/maptask",
    parts={"words": _map_task},
)
