"""Distances between forecasts, at every horizon and layer (Giulianelli et al., 2026)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gardenpath.core.errors import InputError
from gardenpath.lm.forest import ROOT, pack
from gardenpath.lm.model import LanguageModel

_PACK_SIZE = 1536
_CALIBRATION_TOKENS = 512
# As a share of the layer's typical spread.
_LEAST_SPREAD = 1e-3


@dataclass(frozen=True)
class Forecasts:
    """Token sequences, each encoded alone and mean-pooled up to each horizon.

    Attributes
    ----------
    in_words : horizons count words, and not tokens
    """

    model: LanguageModel
    horizons: Sequence[int]
    layers: Sequence[int]
    in_words: bool
    precision: str

    @torch.inference_mode()
    def calibrate(self, texts: Sequence[Sequence[int]]) -> np.ndarray:
        """Return the mean and SD, (2, horizons, layers, width), of all windows of the texts."""
        size = min(_CALIBRATION_TOKENS, self.model.max_window or _CALIBRATION_TOKENS)
        pieces = [np.array(t[n : n + size]) for t in texts for n in range(0, len(t), size)]
        shape = len(self.horizons), len(self.layers), self.model.network.config.hidden_size
        sums, counts = np.zeros((2, *shape)), np.zeros(len(self.horizons))
        for paths, states in self._encoded(pieces, rough=False):
            for number, path in paths.items():
                edges = np.append(0, self._unit_ends(pieces[number]))
                rows = torch.stack([layer[path] for layer in states], 1).double().cpu().numpy()
                running = np.concatenate([np.zeros_like(rows[:1]), rows.cumsum(0)])
                for place, horizon in enumerate(self.horizons):
                    starts, stops = edges[:-horizon], edges[horizon:]
                    means = (running[stops] - running[starts]) / (stops - starts)[:, None, None]
                    sums[:, place] += means.sum(0), np.square(means).sum(0)
                    counts[place] += len(means)
        if counts.min() < 2:
            raise InputError(
                f"The calibration text is too short for a horizon of {max(self.horizons)}. "
                "Name a longer one with calibration=FILE, or use calibration=model."
            )
        mean, square = sums / counts[:, None, None]
        spread = np.sqrt(np.maximum(square - mean**2, 0) * (counts / (counts - 1))[:, None, None])
        floor = _LEAST_SPREAD * np.median(spread, -1, keepdims=True) + 1e-12
        return np.stack([mean, np.maximum(spread, floor)]).astype(np.float32)

    @torch.inference_mode()
    def distances(
        self,
        before: Sequence[list[int]],
        word: list[int],
        after: Sequence[list[int]],
        *,
        calibration: np.ndarray | None,
        distance: str,
        summary: str,
    ) -> np.ndarray:
        """Compare what was expected with the word and what follows it.

        Returns
        -------
        (2, horizons, layers) the summary of all pairs' distances and, for a mean, its
        standard error
        """
        horizons = np.array(self.horizons)
        ends = [self._reach(tokens, horizons) for tokens in before]
        ends += [len(word) + self._reach(tokens, horizons - 1) for tokens in after]
        whole = [*before, *(word + tokens for tokens in after)]
        sequences = [np.array(one[: stops.max()]) for one, stops in zip(whole, ends, strict=True)]
        device, width = self.model.device, self.model.network.config.hidden_size
        pooled = torch.empty(len(self.layers), len(horizons), len(whole), width, device=device)
        for paths, states in self._encoded(sequences, rough=True):
            bags = [path[: ends[n][h]] for h in range(len(horizons)) for n, path in paths.items()]
            nodes = torch.from_numpy(np.concatenate(bags)).to(device)
            offsets = torch.from_numpy(np.cumsum([0, *map(len, bags[:-1])])).to(device)
            for target, layer in zip(pooled, states, strict=True):
                means = torch.nn.functional.embedding_bag(nodes, layer, offsets, mode="mean")
                target[:, list(paths)] = means.unflatten(0, (len(horizons), -1))
        results = []
        for place, vectors in enumerate(pooled):
            if calibration is not None:
                mean, spread = torch.from_numpy(calibration[:, :, place, None]).to(device)
                vectors.sub_(mean).div_(spread)
            results.append(_summary(_pairs(vectors, len(before), distance), summary))
        return torch.stack(results, -1).cpu().numpy()

    def _encoded(
        self, sequences: Sequence[np.ndarray], *, rough: bool
    ) -> Iterator[tuple[dict[int, np.ndarray], list[Tensor]]]:
        for batch in pack(sequences, _PACK_SIZE):
            forest, context = batch.forest, self.model.context(fast=True, precision=self.precision)
            # First tokens have huge states, for which eight bits are too few.
            order = np.argsort(forest.depths > 0, kind="stable")
            places = np.append(np.argsort(order), ROOT)
            roots, others = np.split(order, [np.count_nonzero(forest.depths == 0)])
            steps = []
            for nodes, is_rough in ((roots, False), (others, rough)):
                if len(nodes):
                    added = forest.tokens[nodes], places[forest.parents[nodes]]
                    steps.append(context.extend(*added, layers=self.layers, rough=is_rough).layers)
            paths = {number: places[path] for number, path in batch.nodes.items()}
            yield paths, [torch.cat([step[layer] for step in steps]) for layer in self.layers]

    def _unit_ends(self, tokens: Sequence[int] | np.ndarray) -> np.ndarray:
        if not self.in_words:
            return np.arange(1, len(tokens) + 1)
        starts = np.flatnonzero(self.model.vocabulary.starts_word[np.array(tokens[1:], int)]) + 1
        return np.append(starts, len(tokens))

    def _reach(self, tokens: list[int], horizons: np.ndarray) -> np.ndarray:
        """Count the tokens within each horizon; a sample may end sooner."""
        edges = np.append(0, self._unit_ends(tokens))
        return edges[np.minimum(horizons, len(edges) - 1)]


def _pairs(vectors: Tensor, split: int, distance: str) -> Tensor:
    if distance == "euclidean":
        return torch.cdist(vectors[:, :split].double(), vectors[:, split:].double())
    vectors.div_(torch.linalg.vector_norm(vectors, dim=-1, keepdim=True).clamp_(min=1e-12))
    return (1 - vectors[:, :split] @ vectors[:, split:].mT).clamp_(min=0)


def _summary(pairs: Tensor, summary: str) -> Tensor:
    if summary != "mean":
        extreme = pairs.amin((1, 2)) if summary == "min" else pairs.amax((1, 2))
        return torch.stack([extreme, torch.full_like(extreme, torch.nan)])
    variance = pairs.mean(2).var(1) / pairs.shape[1] + pairs.mean(1).var(1) / pairs.shape[2]
    return torch.stack([pairs.mean((1, 2)), variance.sqrt()])
