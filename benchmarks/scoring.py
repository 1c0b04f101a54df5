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
RAW, CORRECTED = "surprisal:boundary=raw", "surprisal"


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

    table = gp.annotate(texts, RAW, unit="nats", cache=False)
    direct = peers["transformers loop"](texts, 1)
    ours = table.groupby("stimulus_id", sort=False)["surprisal"]
    error = max(
        abs(values.to_numpy() - per_word(text, costs)).max()
        for text, costs, (_, values) in zip(texts, direct, ours, strict=True)
    )
    kernel = table.attrs["provenance"]["surprisal"]["kernel"]
    print(f"  kernel: {kernel}; largest difference from the float32 loop: {error:.5f} nats")

    finalists = sorted(tried, key=tried.get)[:FINALISTS]
    work = {name: lambda name=name: peers[name](texts, tried[name][1]) for name in finalists}
    for name, predictor in (("gardenpath, raw", RAW), ("gardenpath, corrected", CORRECTED)):
        work[name] = lambda predictor=predictor: gp.annotate(texts, predictor, cache=False)
    count = ROUNDS if words < 5000 else 2
    rounds = [{name: seconds(run) for name, run in work.items()} for _ in range(count)]
    rates = {name: words / statistics.median(one[name] for one in rounds) for name in work}
    for name, rate in rates.items():
        ratio = f"; ours (raw) is {rates['gardenpath, raw'] / rate:.2f}x" if name in peers else ""
        print(f"  final: {name}: {rate:.0f} words/s{ratio}", flush=True)


if __name__ == "__main__":
    loaded = {name: load(MODEL) for name, load in PEERS.items()}
    for score in loaded.values():
        score(["A short text to warm up on."], 1)
    for job, (texts, sizes) in jobs().items():
        if job in sys.argv[1:] or len(sys.argv) == 1:
            measure(job, texts, sizes, loaded)
