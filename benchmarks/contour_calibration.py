"""How often contour's tests pass on real surprisal that is rotated within its documents.

python benchmarks/contour_calibration.py DIR/gum/words.tsv, after `reproduce contours -o DIR`
"""

import sys

import numpy as np

import gardenpath as gp
from gardenpath.analyses.contours import density

DRAWS = 60

if __name__ == "__main__":
    density.SHUFFLES = 1
    words, trees = gp.read_table(sys.argv[1]), gp.load_data("gum", "trees")
    texts = [text for _, text in words.groupby("stimulus_id") if text["sentence_index"].max() >= 30]
    rng = np.random.default_rng(0)
    for count in (1, 10, 40):
        found = {"structure": [], "harmonics": []}
        for seed in range(DRAWS):
            chosen = [texts[n] for n in rng.choice(len(texts), count, replace=False)]
            rotated = [np.roll(text["surprisal"], rng.integers(len(text))) for text in chosen]
            table = words.loc[np.concatenate([text.index for text in chosen])]
            table = table.assign(surprisal=np.concatenate(rotated))
            result = gp.contour(
                table, rst=trees[trees["doc"].isin(table["stimulus_id"])], seed=seed
            )
            for name, p in found.items():
                p.extend(result[name]["p"])
        rates = (f"{name} {np.mean(np.less(p, 0.05)):.1%} of {len(p)}" for name, p in found.items())
        print(f"{count} texts:", *rates, flush=True)
