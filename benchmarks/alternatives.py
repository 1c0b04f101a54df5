"""Sampling beside ``transformers.generate``, and characters beside genlm-bytes, in one run.

    python benchmarks/alternatives.py [sampling] [rounding] [characters]

Models are loaded and warm, and nothing is cached. The peers use float32.
"""

import asyncio
import sys
import time

import numpy as np
import pandas as pd
import torch
import transformers

import gardenpath as gp
from gardenpath.core.defaults import MODEL
from gardenpath.lm.forest import pack

SAMPLING = {(512, 5): 3, (50, 10): 12}
CONTEXTS_FOR_ROUNDING = 20
CHARACTERS_FOR_THE_PEER = 3


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def sampling():
    """Both sides draw untruncated samples after the same contexts, of de Varda's usual kind."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    network = transformers.AutoModelForCausalLM.from_pretrained(MODEL)
    rows = gp.load_data("devarda2023")[["context", "word"]].sample(60, random_state=0)

    def generate(contexts, samples, length):
        for context in contexts:
            tokens = torch.tensor([tokenizer.encode(tokenizer.bos_token + context)])
            options = {"do_sample": True, "top_k": 0, "pad_token_id": tokenizer.eos_token_id}
            options |= {"num_return_sequences": samples, "max_new_tokens": length}
            network.generate(tokens, attention_mask=torch.ones_like(tokens), **options)

    def ours(words, samples, length):
        stimuli = gp.read_stimuli(words, context_column="context")
        gp.annotate(stimuli, f"sequence_entropy:samples={samples},length={length}", cache=False)

    generate(["To warm up"], 4, 2)
    ours(rows[:1], 50, 5)
    ours(rows[:1], 200, 3)
    stories = gp.load_data("naturalstories")["word"].tolist()

    def after(length, count):
        ends = range(length, length + 800 * count, 800)
        contexts = [" ".join(stories[end - length : end]) for end in ends]
        return pd.DataFrame({"context": contexts, "word": [stories[end] for end in ends]})

    jobs = [("de Varda's contexts", rows[:count], *sizes) for sizes, count in SAMPLING.items()]
    jobs += [("10 words of context", after(10, count), *sizes) for sizes, count in SAMPLING.items()]
    for context, words, samples, length in [*jobs, ("100 words of context", after(100, 2), 50, 10)]:
        name = f"{samples} × {length}, {context}"
        sizes = samples, length
        peer = timed(lambda w=words, s=sizes: generate(w["context"], *s))[0] / len(words)
        own = timed(lambda w=words, s=sizes: ours(w, *s))[0] / len(words)
        print(
            f"{name}: generate {peer:.2f} s, ours {own:.2f} s a word; {peer / own:.1f}x", flush=True
        )


def rounding():
    """Score the samples again in float32, and weight them to the float32 distribution."""
    model, stories = gp.load_model(MODEL), gp.load_data("naturalstories")["word"].tolist()
    shifts, errors = [], []

    def entropy(drawn, word):
        sequences = [np.array([*context, *row[:-1]]) for row in drawn.tokens.clip(0)]
        [whole] = pack(sequences, 10**6)
        nodes = np.concatenate([whole.nodes[n][-5:] for n in range(len(drawn))])
        targets, route = drawn.tokens.clip(0).ravel(), model.routes.floats()
        exact = model.measure(whole.forest, nodes, targets, {"entropy"}, route)
        costs, entropies = (
            (exact[name].reshape(-1, 5) * (drawn.tokens >= 0)).sum(1)
            for name in ("surprisal", "entropy")
        )
        own, weights = drawn.token_entropies.sum(1), np.exp(-costs - drawn.log_probabilities)
        shifts.append(own.mean() - np.average(entropies, weights=weights))
        return own

    for n in range(CONTEXTS_FOR_ROUNDING):
        *before, word = stories[500 * n : 500 * n + 3 + n]
        context = [model.vocabulary.start, *model.vocabulary.encode([" ".join(before)])[0]]
        rows = pd.DataFrame({"context": [" ".join(before)], "word": [word]})
        stimuli = gp.read_stimuli(rows, context_column="context")
        errors.append(gp.annotate(stimuli, gp.generalised_surprisal("h", entropy))["h_se"].item())
    print(
        f"Sequence entropy at 512 × 5 moves by {np.mean(shifts):.3f} nats on average, and by "
        f"{np.sqrt(np.mean(np.square(shifts))):.3f} (root mean square); SE {np.mean(errors):.3f}"
    )


def characters():
    from genlm.backend import load_model_by_name
    from genlm.bytes import BeamParams, ByteBeamState

    texts = list(gp.load_data("devarda2023")["sentence"].unique())
    model = load_model_by_name(MODEL, backend="hf", llm_opts={"hf_opts": {"dtype": torch.float32}})

    async def read(start, text):
        beam, values = start, []
        for byte in text.encode():
            values.append(-(await beam.logp_next())[byte])
            beam = await (beam.prune() << byte)
        return values

    async def peer(some, together):
        model.clear_cache()
        start = await ByteBeamState.initial(model, BeamParams(K=5))
        began = time.perf_counter()
        if together:
            values = await asyncio.gather(*(read(start, text) for text in some))
        else:
            values = [await read(start, text) for text in some]
        seconds = time.perf_counter() - began
        await start.cleanup()
        return np.concatenate(values), seconds

    asyncio.run(peer(["Up"], False))
    gp.character_surprisal(texts[-40:], cache=False)
    rates = []
    for together, some in ((False, texts[:1]), (True, texts[:CHARACTERS_FOR_THE_PEER])):
        theirs, seconds = asyncio.run(peer(some, together))
        rates.append(len(theirs) / seconds)
        print(f"genlm-bytes, {len(some)} at once: {rates[-1]:.1f} characters/s", flush=True)
    stories = gp.load_data("naturalstories")["word"]
    for name, some in {
        "1 sentence": texts[:1],
        "100 sentences": texts[:100],
        "a story of 400 words": " ".join(stories[:400]),
    }.items():
        seconds, table = timed(
            lambda some=some: gp.character_surprisal(some, unit="nats", cache=False)
        )
        rate = len(table) / seconds
        print(f"ours, {name}: {rate:.0f} characters/s; {rate / max(rates):.1f}x", flush=True)
        if name == "100 sentences":
            gap = np.median(abs(table["surprisal"][: len(theirs)] - theirs))
            print(f"  median difference from genlm-bytes: {gap:.5f} nats")


if __name__ == "__main__":
    for job in (sampling, rounding, characters):
        if job.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            job()
