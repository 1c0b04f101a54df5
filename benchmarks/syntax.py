"""The parsers, and counts from ready trees. No public peer computes these measures.

GARDENPATH_DATA=… python benchmarks/syntax.py
"""

import os
import resource
import time
from pathlib import Path

import gardenpath as gp

DATA = Path(os.environ["GARDENPATH_DATA"])
PRINCE = DATA / "brain/lpp_annotations"
VARIANTS = [
    f"syntactic_surprisal:variant={v},as={v}"
    for v in ("transitions", "prediction", "informed", "full")
]


def measure(name, read, predictors, **options):
    start = time.perf_counter()
    table = gp.annotate(read(), predictors, cache=False, **options)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    missing = table[list(table.attrs["provenance"])].isna().any(axis=1).sum()
    print(
        f"{name}: {len(table):,} words, {missing} without values, {seconds:.1f} s, "
        f"{len(table) / seconds:,.0f} words/s; peak so far {peak / 2**20:.1f} GB",
        flush=True,
    )


if __name__ == "__main__":
    words = PRINCE / "EN/lppEN_word_information.csv"
    trees = PRINCE / "EN/lppEN_tree.csv"
    derivations = DATA / "treebanks/ccg_gold_eval/wikipedia200.easyccg.auto.gz"
    measure("cfg", lambda: gp.read_stimuli(words, trees=trees), "cfg:align=position")
    measure("ccg", lambda: gp.read_stimuli(derivations), "ccg")
    story = gp.load_data("naturalstories").query("item <= 3")[["item", "zone", "word"]]
    measure("loading the span parsers", lambda: "Dogs bark.", ["cfg", "ccg"])
    for chosen in (["cfg"], ["ccg"], ["cfg", "ccg"]):
        measure(f"{' and '.join(chosen)} from text", lambda: story, chosen)
    measure("loading the parser", lambda: "Dogs bark.", VARIANTS)
    hundred = gp.read_table(words)[["word"]][:100].assign(sentence=1)
    measure("one long sentence", lambda: hundred, VARIANTS)
    measure("Le Petit Prince", lambda: words, VARIANTS)
    chinese = PRINCE / "CN/lppCN_word_information_sent_info.csv"
    columns = {"stimulus_column": "section", "sentence_column": "sentence_id"}
    measure("in Chinese", lambda: gp.read_stimuli(chinese, **columns), VARIANTS, language="zh")
