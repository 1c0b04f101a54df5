"""Inputs for timing every command: real data, cut or repeated to a size of 1 or 10."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import gardenpath as gp

DATA = Path(os.environ["GARDENPATH_DATA"])
AUDIO = DATA / "brain/alice_audio"


def repeated(table, column, size):
    return pd.concat(
        table.assign(**{column: f"{n}-" + table[column].astype(str)}) for n in range(size)
    )


def write_inputs(folder, size):
    """Surprisal is simulated wherever it is only an input."""
    rng = np.random.default_rng(0)

    def scored(words):
        return words.assign(surprisal=rng.gamma(2, 3, len(words)))

    stories = gp.load_data("naturalstories")
    words = scored(gp.annotate(stories, ["length", "frequency", "position"]))
    words = words.drop(columns=["item", "zone"])
    times = pd.read_csv(DATA / "behaviour/naturalstories/rts_by_reader.csv.gz")
    times = times[times["subj"].isin(times["subj"].unique()[: 18 * size])]
    gum, trees = gp.load_data("gum"), gp.load_data("gum", "trees")
    sentences = gum.groupby(["stimulus_id", "sentence_index"])["word"].agg(" ".join)
    pairs = gp.read_stimuli(
        repeated(gp.load_data("sap_benchmark"), "item", size),
        text_column="sentence",
        stimulus_column="item,construction,ambiguity",
    )
    tables = {
        "stories": stories.query("item <= @size"),
        "words": repeated(words, "stimulus_id", size),
        "once": words,
        "times": times.rename(columns={"item": "stimulus_id"}),
        "pairs": scored(gp.annotate(pairs, "length")),
        "fixations": pd.concat(
            gp.load_data("carr2022", "fixations").assign(trial=n) for n in range(size)
        ),
        "boxes": gp.load_data("carr2022"),
        "heard": scored(gp.load_data("alice")),
        "bold": repeated(gp.load_data("alice", "bold"), "subject", size),
        "gum": scored(gum[gum["stimulus_id"].isin(trees["doc"][:: 10 // size])]),
    }
    for name, table in tables.items():
        gp.write_table(table, folder / f"{name}.tsv")
    trees.to_json(folder / "rst.jsonl", orient="records", lines=True)
    (folder / "corpus.txt").write_text("\n".join(rng.choice(sentences, 7000 * size)), "utf-8")
    penn = gp.read_trees(DATA / "treebanks/masc_constituency/masc-train.tsv.gz")[::5]
    gp.write_trees(penn[: 500 * size], folder / "trees.mrg")
    gp.write_trees(penn[: 50 * size], folder / "few.mrg")
    gp.write_trees(
        [d for d in gp.convert_trees(penn[: 500 * size]) if d.root], folder / "trees.auto"
    )
    samples, rate = soundfile.read(AUDIO / "DownTheRabbitHoleFinal_SoundFile12.wav")
    soundfile.write(folder / "speech.wav", np.tile(samples, size), rate)
    (folder / "speech.txt").write_text(
        " ".join([*gp.read_table(AUDIO / "words.tsv")["word"]] * size)
    )
