"""Words per second for GPT-2 surprisal, beside the peers, in one run.

    python benchmarks/scoring.py [sentences] [pairs] [stories]

Models are loaded and warm, and nothing is cached. Each peer gets its best batch size. The
fastest tools then take turns, and the median of the rounds counts.
"""

import statistics
import sys
import time

import numpy as np
from peers import PEERS
from transformers import AutoTokenizer

import gardenpath as gp
from gardenpath.core.defaults import MODEL

ROUNDS = 5
FINALISTS = 3
TOKENIZER = AutoTokenizer.from_pretrained(MODEL)
RAW = "surprisal:boundary=raw"
OURS = {"raw": RAW, "corrected": "surprisal", "raw, int16": f"{RAW},precision=int16"}


def jobs():
    stories = gp.load_data("naturalstories").groupby("item")["word"].agg(" ".join)
    return {
        "sentences": (list(gp.load_data("devarda2023")["sentence"].unique()), [16, 32, 64]),
        "pairs": (list(gp.load_data("sap_benchmark")["sentence"]), [16, 32, 64]),
        "stories": (list(stories), [1, 2]),
    }


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def per_word(text, costs):
    """Sum token costs over words, each of which starts at a token with a space."""
    starts = [token.startswith("Ġ") for token in TOKENIZER.tokenize(text, verbose=False)]
    return np.add.reduceat(costs, [0, *np.flatnonzero(starts)])


def measure(job, texts, sizes, peers):
    words = sum(len(text.split()) for text in texts)
    print(f"\n{job}: {len(texts)} texts, {words:,} words")
    tried = {}
    for name, score in peers.items():
        own_sizes = [1] if name == "wordsprobability" else sizes
        tried[name] = min((seconds(lambda s=score, n=n: s(texts, n)), n) for n in own_sizes)
        print(
            f"  {name} (batch {tried[name][1]}): {words / tried[name][0]:.0f} words/s", flush=True
        )

    direct = peers["transformers loop"](texts, 1)
    exact = np.concatenate([per_word(*pair) for pair in zip(texts, direct, strict=True)])
    for name in ("raw", "raw, int16"):
        table = gp.annotate(texts, OURS[name], unit="nats", cache=False)
        kernel, errors = (
            table.attrs["provenance"]["surprisal"]["kernel"],
            table["surprisal"] - exact,
        )
        print(
            f"  {kernel}: differs from the float32 loop by {errors.pow(2).mean() ** 0.5:.5f} nats "
            f"(root mean square), and at most {errors.abs().max():.5f}"
        )

    finalists = sorted(tried, key=tried.get)[:FINALISTS]
    work = {name: lambda name=name: peers[name](texts, tried[name][1]) for name in finalists}
    for name, predictor in OURS.items():
        work[name] = lambda predictor=predictor: gp.annotate(texts, predictor, cache=False)
    count = ROUNDS if words < 5000 else 3
    rounds = [{name: seconds(run) for name, run in work.items()} for _ in range(count)]
    rates = {name: words / statistics.median(one[name] for one in rounds) for name in work}
    best = max(rates[name] for name in finalists)
    for name, rate in rates.items():
        ratio = f"; {rate / best:.2f}x the fastest peer" if name in OURS else ""
        print(f"  final: {name}: {rate:.0f} words/s{ratio}", flush=True)


if __name__ == "__main__":
    loaded = {name: load(MODEL) for name, load in PEERS.items()}
    for score in loaded.values():
        score(["A short text to warm up on."], 1)
    for job, (texts, sizes) in jobs().items():
        if job in sys.argv[1:] or len(sys.argv) == 1:
            measure(job, texts, sizes, loaded)
