"""A pretrained model, cut short and perhaps made causal, that gives each token a vector."""

import re
from collections.abc import Sequence
from inspect import signature
from itertools import chain
from typing import Any

import numpy as np
import peft
import torch
import transformers
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from gardenpath.core.errors import InputError
from gardenpath.lm.vocabulary import Vocabulary
from gardenpath.parsers.spelling import CLINGS, clings
from gardenpath.pretrained.loading import load_pretrained
from gardenpath.pretrained.source import ModelSource

_MOST_PIECES = 12


class Encoder(nn.Module):
    """Low-rank adapters (Hu et al., 2022) on the blocks from ``first_adapted`` to ``layer``.

    A token is represented by its last piece, at ``layer`` and at half that depth; or, unless
    the encoder is ``causal``, at each third of it.
    """

    def __init__(
        self,
        source: ModelSource,
        *,
        layer: int,
        first_adapted: int,
        rank: int,
        width: int,
        causal: bool = True,
    ) -> None:
        super().__init__()
        self.model, tokenizer = load_pretrained(
            source,
            transformers.AutoModel,
            unused=("pooler",),
            adjust=lambda config: _cut_short(config, layer, causal),
        )
        self._vocabulary = Vocabulary(tokenizer, self.model.config, len(tokenizer))
        self._start, self._end = self._vocabulary.start or 0, self._vocabulary.end or 0
        self._layers = (layer // 2, layer) if causal else (layer // 3, 2 * layer // 3, layer)
        self._causal, self.is_frozen = causal, first_adapted > layer
        # RoBERTa's positions start at 2.
        self.longest = getattr(self.model.config, "max_position_embeddings", 2050) - 2
        self._identity = source.name, source.revision, layer
        self.remember({}, 0)
        if causal:
            self._check_causal(source.name)
        if targets := _linear_layers(self.model, first_adapted):
            transposed = isinstance(self.model.get_submodule(targets[0]), Conv1D)
            adapters = peft.LoraConfig(
                r=rank, lora_alpha=2 * rank, target_modules=targets, fan_in_fan_out=transposed
            )
            peft.inject_adapter_in_model(adapters, self.model)
        features = len(self._layers) * self.model.config.hidden_size
        # A few dimensions of these models dwarf the rest.
        self.centre = nn.Parameter(torch.zeros(features), requires_grad=False)
        self.spread = nn.Parameter(torch.ones(features), requires_grad=False)
        self.project = nn.Sequential(nn.Dropout(0.15), nn.Linear(features, width), nn.GELU())

    def train(self, mode: bool = True) -> Encoder:
        super().train(mode)
        self.model.eval()
        return self

    def spell(self, forms: Sequence[str]) -> list[list[int]]:
        """Return the pieces of the start, each token, and the end."""
        # Whether a quotation mark opens can depend on later tokens.
        clinging = [bool(CLINGS.match(f)) for f in forms] if self._causal else clings(forms)
        before = ["nothing" if clung else "space" for clung in clinging]
        spelled = self._vocabulary.encode_words(forms, before)
        blank = [self._vocabulary.unknown or self._end]
        return [[self._start], *(ids[:_MOST_PIECES] or blank for ids in spelled), [self._end]]

    def forward(self, sentences: Sequence[list[list[int]]]) -> Tensor:
        """Return (batch, most tokens + 2, width); what lies past a sentence's end is padding."""
        if self._causal or not self.is_frozen:
            return self.projected(self.features(sentences))
        keys = [tuple(map(tuple, sentence)) for sentence in sentences]
        found = {key: self._memory.get(key) for key in keys}
        if new := [key for key, features in found.items() if features is None]:
            # Always rounded, so that a sentence's values do not depend on being remembered.
            for key, row in zip(new, self.features(new).half().cpu(), strict=True):
                found[key] = row[: len(key)].clone()
                if len(self._memory) < self._most_remembered:
                    self._memory[key] = found[key]
        rows = nn.utils.rnn.pad_sequence([found[key] for key in keys], batch_first=True)
        return self.projected(rows.to(self.centre))

    def remember(self, memory: dict[Any, Any], sentences: float = np.inf) -> None:
        """Keep what an encoder without adapters computes, for later epochs or another parser."""
        self._memory = memory.setdefault(self._identity, {})
        self._most_remembered = sentences

    def continued(self, start: list[list[int]], endings: Sequence[list[list[int]]]) -> Tensor:
        """Return (endings, width) for the last token of each, encoding their start only once."""
        device, rows = self.centre.device, [list(chain.from_iterable(one)) for one in endings]
        shared = padded([list(chain.from_iterable(start))], device)
        # Releases of transformers differ in what they call it.
        name = "cache" if "cache" in signature(self.model.forward).parameters else "past_key_values"
        cache = self.model(input_ids=shared, attention_mask=shared >= 0, use_cache=True)[name]
        cache.batch_repeat_interleave(len(rows))
        states = self._states(padded(rows, device, self._end), shared.shape[1], **{name: cache})
        return self.projected(self._picked(states, padded([[len(r) - 1] for r in rows], device)))[
            :, 0
        ]

    def projected(self, features: Tensor) -> Tensor:
        return self.project((features - self.centre) / self.spread)

    @torch.no_grad()
    def calibrate(self, sentences: Sequence[list[list[int]]]) -> None:
        rows = zip(self.features(sentences), sentences, strict=True)
        features = torch.cat([row[1 : len(sentence)] for row, sentence in rows])
        self.centre.copy_(features.mean(0))
        self.spread.copy_(features.std(0).clamp(min=1e-2))

    def features(self, sentences: Sequence[Sequence[Sequence[int]]]) -> Tensor:
        device = self.centre.device
        pieces = padded([list(chain.from_iterable(one)) for one in sentences], device, self._end)
        lasts = padded([np.cumsum([len(ids) for ids in one]) - 1 for one in sentences], device)
        seen = None
        if not self._causal:
            seen = (torch.arange(pieces.shape[1], device=device) <= lasts.amax(1)[:, None]).long()
        with torch.autocast(device.type, torch.bfloat16, self.training and _has_bfloat16(device)):
            states = self._states(pieces, mask=seen)
        return self._picked(states, lasts)

    def _picked(self, states: tuple[Tensor, ...], lasts: Tensor) -> Tensor:
        chosen = [
            states[layer].take_along_dim(lasts[..., None], 1).float() for layer in self._layers
        ]
        return torch.cat([nn.functional.layer_norm(one, one.shape[-1:]) for one in chosen], -1)

    def _states(
        self, pieces: Tensor, cached: int = 0, mask: Tensor | None = None, **cache: Any
    ) -> tuple[Tensor, ...]:
        # Padding on the right needs no mask: a causal model cannot see it.
        if mask is None:
            mask = pieces.new_ones(len(pieces), cached + pieces.shape[1])
        options = {"use_cache": bool(cache), "output_hidden_states": True}
        return self.model(input_ids=pieces, attention_mask=mask, **options, **cache).hidden_states

    def _check_causal(self, name: str) -> None:
        first, second = self._states(torch.tensor([[5, 6, 7], [5, 6, 8]]))[-1][:, 1]
        if not torch.allclose(first, second, atol=1e-4):
            raise InputError(f"The encoder {name!r} cannot be kept from seeing later words.")

    def merge_adapters(self) -> None:
        """Fold the adapters into the weights, which makes them free but ends training."""
        for module in self.model.modules():
            if isinstance(module, peft.tuners.lora.LoraLayer):
                module.merge()


def padded(rows: Sequence[Any], device: torch.device, fill: int = 0) -> Tensor:
    table = np.full((len(rows), max(map(len, rows))), fill, np.int64)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(table).to(device)


def _cut_short(config: Any, layer: int, causal: bool) -> None:
    if not 1 <= layer <= config.num_hidden_layers:
        raise InputError(f"--layer must be from 1 to {config.num_hidden_layers} for this encoder.")
    config.num_hidden_layers, config.is_decoder = layer, causal
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:layer]
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"  # The same function, in one kernel.


def _linear_layers(model: nn.Module, first: int) -> list[str]:
    return [
        name
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear | Conv1D)
        and (block := re.search(r"\.(\d+)\.", name))
        and int(block[1]) + 1 >= first
    ]


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported()
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
