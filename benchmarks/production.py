"""Contours of GUM, and local entropy. The contour and the corpus are simulated."""

import tempfile
from pathlib import Path

import numpy as np
from timing import run, seconds

import gardenpath as gp

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    automaton = gp.Automaton.random(32, 64)
    print(f"Exact 5-local entropy, 32 × 64: {seconds(lambda: automaton.local_entropy(5)):.1f} s")
    words, trees = gp.load_data("gum"), gp.load_data("gum", "trees")
    words["surprisal"] = rng.gamma(2, 3, len(words))
    elapsed = seconds(lambda: gp.contour(words, rst=trees, group="genre"))
    print(f"All contour analyses, {len(words):,} words: {elapsed:.1f} s", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        drawn = words["word"].to_numpy(object)[rng.integers(len(words), size=(500_000, 20))]
        Path(folder, "corpus.txt").write_text("\n".join(map(" ".join, drawn)), "utf-8")
        run(
            "Local entropy of 10 million words",
            f"locality {folder}/corpus.txt --perturbation original -o {folder}/out",
        )
