"""Start-up, the cache, many comparisons and a million words, as whole commands."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import comparing
import numpy as np
from timing import run

import gardenpath as gp
from gardenpath.core.defaults import MODEL

SAVE_SMALL_MODEL = f"""
import transformers as t
t.logging.disable_progress_bar()
t.GPT2LMHeadModel(t.GPT2Config(n_embd=16, n_layer=1, n_head=1)).save_pretrained("small")
t.AutoTokenizer.from_pretrained("{MODEL}").save_pretrained("small")
"""


def prepare():
    stories = gp.load_data("naturalstories")
    gp.write_table(stories, "stories.tsv")
    gp.write_table(comparing.table(), "candidates.tsv")
    Path("one.txt").write_text("The old man the boats.")
    shuffled = np.random.default_rng(0).choice(stories["word"].to_numpy(), 1_000_000)
    Path("million.txt").write_text(" ".join(shuffled))
    subprocess.run([sys.executable, "-c", SAVE_SMALL_MODEL], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare()
        os.environ["GARDENPATH_CACHE"] = folder
        run("--help", "--help")
        run("annotate, one sentence", "annotate one.txt -p surprisal -o out.tsv")
        run("annotate, Natural Stories", "annotate stories.tsv -o words.tsv")
        run("the same, cached", "annotate stories.tsv -o words.tsv")
        grid = [f"-r {name}" for name in comparing.RESPONSES] + [
            f"--add {c}" for c in comparing.CANDIDATES
        ]
        run(
            "compare, 130 × 10",
            f"compare candidates.tsv --baseline {'+'.join(comparing.BASELINE)} "
            f"{' '.join(grid)} -o b",
        )
        run(
            "annotate, one sentence, small model",
            "annotate one.txt -p surprisal --model small -o out.tsv",
        )
        run(
            "annotate, a million words, small model",
            "annotate million.txt --model small -o out.tsv",
        )
