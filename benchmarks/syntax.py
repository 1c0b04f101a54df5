"""Syntactic surprisal, and counts from ready trees. No public peer computes these measures.

GARDENPATH_DATA=… python benchmarks/syntax.py
"""

import os
import resource
import tempfile
import time
from functools import partial
from pathlib import Path

from timing import seconds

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
    elapsed, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    missing = table[list(table.attrs["provenance"])].isna().any(axis=1).sum()
    print(
        f"{name}: {len(table):,} words, {missing} without values, {elapsed:.1f} s, "
        f"{len(table) / elapsed:,.0f} words/s; peak so far {peak / 2**20:.1f} GB",
        flush=True,
    )


if __name__ == "__main__":
    words = PRINCE / "EN/lppEN_word_information.csv"
    trees = gp.read_trees(DATA / "treebanks/masc_constituency/masc-dev.tsv.gz")
    with tempfile.TemporaryDirectory() as folder:
        derivations = [one for one in gp.convert_trees(trees) if one.root]
        for name, file, own in (("cfg", "a.mrg", trees), ("ccg", "a.auto", derivations)):
            gp.write_trees(own, path := Path(folder, file))
            gp.annotate(ready := gp.read_stimuli(path), name)
            measure(name, partial(gp.read_stimuli, path), name)
            print(
                "  already read: "
                f"{len(ready.rows) / seconds(partial(gp.annotate, ready, name), 3):,.0f} words/s"
            )
    del trees, derivations, ready
    measure("loading the parser", lambda: "Dogs bark.", VARIANTS)
    hundred = gp.read_table(words)[["word"]][:100].assign(sentence=1)
    measure("one long sentence", lambda: hundred, VARIANTS)
    measure("Le Petit Prince", lambda: words, VARIANTS)
    chinese = PRINCE / "CN/lppCN_word_information_sent_info.csv"
    columns = {"stimulus_column": "section", "sentence_column": "sentence_id"}
    measure("in Chinese", lambda: gp.read_stimuli(chinese, **columns), VARIANTS, language="zh")
