"""Word measures straight from the definitions, sharing no code with the engine."""

from functools import lru_cache

import numpy as np
import torch
import transformers


@lru_cache(maxsize=1)
def load(name):
    model = transformers.AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.float64, attn_implementation="eager" if name.startswith("/") else None
    )
    return transformers.AutoTokenizer.from_pretrained(name), model.eval().requires_grad_(False)


def distributions(name, ids):
    tokenizer, model = load(name)
    return model(torch.tensor([ids])).logits[0, :, : len(tokenizer)].softmax(-1).numpy()


def measures(name, text):
    """Tokenise the whole text, and give each token to the word in which it ends."""
    tokenizer, model = load(name)
    encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
    ids = encoded.input_ids
    owner = np.array(
        [text[: max(end, start + 1)].count(" ") for start, end in encoded.offset_mapping]
    )
    p = distributions(name, [tokenizer.bos_token_id, *ids])
    pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    spaced = np.array([piece[0] in "Ġ▁ " for piece in pieces])
    is_end = np.arange(len(spaced)) == tokenizer.eos_token_id
    boundary = -np.log(p[:, spaced | is_end].sum(1))
    if not spaced[ids[0]]:
        boundary[0] = -np.log(p[0, ~spaced].sum())
    units = torch.nn.functional.normalize(
        model.get_input_embeddings().weight[: len(spaced)]
    ).numpy()
    mean = p @ units
    first = np.flatnonzero(np.diff(owner, prepend=-1))
    raw = np.add.reduceat(-np.log(p[np.arange(len(ids)), ids]), first)
    corrected = raw + np.diff(boundary[[*first, len(ids)]])
    return {
        "raw": raw,
        "surprisal": corrected,
        "probability": np.exp(-corrected),
        "entropy": -(p * np.log(p + 1e-300)).sum(1)[first],
        "expected_probability": (p**2).sum(1)[first],
        "information_value": np.add.reduceat(1 - (units[ids] * mean[:-1]).sum(1), first),
        "expected_information_value": (1 - (mean**2).sum(1))[first],
    }
