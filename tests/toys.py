"""A model small enough to enumerate, and plain passes through it."""

from functools import cache

import tokenizers
import torch
import transformers

TOKENS = ["<e>", "a", "b", "Ġ", "ab", "Ġa", "Ġb", "Ġab", "bab"]


def toy_tokenizer():
    merges = [("a", "b"), ("Ġ", "ab"), ("Ġ", "a"), ("Ġ", "b"), ("b", "ab")]
    core = tokenizers.Tokenizer(tokenizers.models.BPE({t: n for n, t in enumerate(TOKENS)}, merges))
    core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = tokenizers.decoders.ByteLevel()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, bos_token="<e>", eos_token="<e>"
    )


@cache
def _network(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float64).eval()


def next_log_probabilities(folder, tokens):
    with torch.no_grad():
        logits = _network(folder)(torch.tensor([tokens])).logits[0, -1, : len(TOKENS)]
    return logits.log_softmax(0).numpy()
