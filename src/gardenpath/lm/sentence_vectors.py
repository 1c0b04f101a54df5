"""Whole utterances as vectors, from a sentence-embedding model."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from gardenpath.lm.sampler import unit_rows
from gardenpath.pretrained.devices import choose_device
from gardenpath.pretrained.loading import load_pretrained
from gardenpath.pretrained.source import ModelSource

_TEXTS_PER_BATCH = 16


@torch.inference_mode()
def sentence_vectors(source: ModelSource, texts: Sequence[str], device: str | None) -> np.ndarray:
    """Return (n, width) unit vectors: the last layer, mean-pooled."""
    network, tokenizer = _load(source, choose_device(device))
    distinct = sorted(dict.fromkeys(texts), key=len)
    found: dict[str, np.ndarray] = {}
    for start in range(0, len(distinct), _TEXTS_PER_BATCH):
        batch = distinct[start : start + _TEXTS_PER_BATCH]
        inputs = tokenizer(
            batch, padding=True, truncation=True, split_special_tokens=True, return_tensors="pt"
        ).to(network.device)
        sums = (network(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(1)
        found |= dict(zip(batch, sums.cpu().numpy(), strict=True))
    return unit_rows(np.array([found[text] for text in texts], float))


@lru_cache(maxsize=1)
def _load(source: ModelSource, device: str) -> tuple[Any, Any]:
    network, tokenizer = load_pretrained(source, transformers.AutoModel, unused=("pooler",))
    return network.to(device), tokenizer
