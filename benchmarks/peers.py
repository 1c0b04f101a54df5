"""Other tools' ways to get GPT-2's surprisal. Each loads once and scores at a batch size."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

WINDOW, OVERLAP = 1024, 204


def batches(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def windows(tokens):
    """Cut a text where gardenpath cuts it, so that each token has the same context."""
    step = WINDOW - OVERLAP
    return [tokens[left : left + WINDOW] for left in range(0, max(1, len(tokens) - OVERLAP), step)]


def plain_loop(name, sort=False):
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
    start = tokenizer.bos_token_id

    @torch.inference_mode()
    def score(texts, size):
        encoded = tokenizer(texts, verbose=False).input_ids
        pieces = [
            (text, number, piece)
            for text, tokens in enumerate(encoded)
            for number, piece in enumerate(windows(tokens))
        ]
        if sort:
            pieces.sort(key=lambda item: len(item[2]))
        costs = [{} for _ in texts]
        for batch in batches(pieces, size):
            width = max(len(piece) for _, _, piece in batch)
            ids = torch.tensor([[start, *p] + [start] * (width - len(p)) for _, _, p in batch])
            logits = model(ids[:, :-1], use_cache=False).logits
            scored = -logits.log_softmax(-1).gather(2, ids[:, 1:, None])[..., 0]
            for (text, number, piece), row in zip(batch, scored, strict=True):
                costs[text][number] = row[OVERLAP if number else 0 : len(piece)]
        return [torch.cat([parts[n] for n in sorted(parts)]).numpy() for parts in costs]

    return score


def sorted_loop(name):
    return plain_loop(name, sort=True)


def _as_windows(tokenizer, texts):
    """These tools take no long texts, so they get the windows as texts."""
    encoded = tokenizer(texts, verbose=False).input_ids
    return [tokenizer.decode(piece[: WINDOW - 2]) for ids in encoded for piece in windows(ids)]


def minicons(name):
    from minicons.scorer import IncrementalLMScorer

    scorer = IncrementalLMScorer(name)

    def score(texts, size):
        for batch in batches(_as_windows(scorer.tokenizer, texts), size):
            scorer.token_score(batch, surprisal=True, bos_token=True)

    return score


def surprisal(name):
    from surprisal import CausalHuggingFaceModel

    model = CausalHuggingFaceModel(name)

    def score(texts, size):
        for batch in batches(_as_windows(model.tokenizer, texts), size):
            model.surprise(batch)

    return score


def wordsprobability(name):
    from wordsprobability.models.bow_lm import EnglishGpt2Small

    model = type("Named", (EnglishGpt2Small,), {"model_name": name})()

    def score(texts, size):
        for text in texts:
            model.get_predictions(text)

    return score


PEERS = {
    "transformers loop": plain_loop,
    "transformers loop, sorted by length": sorted_loop,
    "minicons": minicons,
    "surprisal": surprisal,
    "wordsprobability": wordsprobability,
}
