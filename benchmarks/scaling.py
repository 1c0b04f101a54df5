"""Alignment, repeated studies, and one Dask worker against two.

GARDENPATH_DATA=… python benchmarks/scaling.py [align] [rerun] [workers]
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster
from timing import run, seconds
from workloads import AUDIO

import gardenpath as gp
from gardenpath.core.workers import mapped
from gardenpath.predictors.base import Predictor

STUDY = """
[stimuli]
data = "devarda2023"
context_column = "context"
[annotate]
predictors = ["frequency", "position", "surprisal"]
[[compare]]
responses = ["RTfirstpass", "N400"]
add = ["surprisal"]
"""


def align():
    published = gp.read_table(AUDIO / "words.tsv")
    Path("a.txt").write_text(" ".join(published["word"]))
    found = gp.align(AUDIO / "DownTheRabbitHoleFinal_SoundFile12.wav", "a.txt")
    errors = 1000 * np.abs(found[["onset", "offset"]] - published[["onset", "offset"]]).to_numpy()
    print(
        f"Alignment: median error {np.median(errors):.0f} ms; 90% under "
        f"{np.quantile(errors, 0.9):.0f}"
    )


def rerun():
    Path("study.toml").write_text(STUDY)
    first, again = (run(label, "run study.toml") for label in ("A study", "The same again"))
    print(f"  {again / first:.3f} of the first time")


def workers():
    """Eight tasks of 800 words; real ones are ten times as long, and so have less overhead."""
    Predictor.words_a_task = 800
    words = gp.load_data("naturalstories")["word"].to_numpy()[:6400]
    texts = [" ".join(part) for part in np.split(words, 64)]
    with LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as cluster:
        options = {"scheduler": cluster.scheduler_address, "cache": False}
        with Client(cluster) as client:
            client.run(gp.annotate, texts[:8], "surprisal", cache=False)
            # What the hardware allows: the same call on both workers at once, or on one.
            half = partial(client.run, gp.annotate, texts[:32], "surprisal", cache=False)
            alone = seconds(partial(half, workers=list(client.nthreads())[:1]))
            print(f"Two independent processes reach {2 * alone / seconds(half):.2f}x one")
        idle = seconds(lambda: list(mapped(len, [([],)] * 200, cluster.scheduler_address))) / 200
        two = seconds(lambda: gp.annotate(texts, "surprisal", **options))
        cluster.scale(1)
        cluster.sync(cluster._correct_state)
        one = seconds(lambda: gp.annotate(texts, "surprisal", **options))
    table = gp.annotate(texts, "length").assign(surprisal=np.random.default_rng(0).random(6400))
    print(
        f"One worker {6400 / one:.0f} words/s, two {6400 / two:.0f} ({one / two:.2f}x); an "
        f"empty task {1000 * idle:.1f} ms; {sum(map(len, texts)) / 6400:.0f} bytes a word out, "
        f"{len(table.to_parquet()) / 6400:.0f} back"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["GARDENPATH_CACHE"] = folder
        for part in (align, rerun, workers):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part()
