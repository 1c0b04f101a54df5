"""What the constituency and CCG parsers share."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch

from gardenpath.lm import kernels
from gardenpath.parsers.base import Encoded, Parser
from gardenpath.parsers.spans.brackets import marginals
from gardenpath.parsers.spans.network import UNKNOWN, WIDTH, Example, SpanNetwork

Labelled = tuple[list[str], list[tuple[int, int, str]]]
"""A tree as each token's tag, and each span's start, stop and label."""

_SENTENCES_PER_RARITY = 10_000


@dataclass(frozen=True, eq=False)
class Scored:
    """One sentence.

    Attributes
    ----------
    tags : (n, tags) log probabilities
    spans, bracketed : (n + 1, n + 1) each span's score, and its chance of being bracketed
    labels : gives (m, labels) log probabilities for (m, 2) spans
    """

    forms: Sequence[str]
    tags: np.ndarray
    spans: np.ndarray
    bracketed: np.ndarray
    labels: Callable[[np.ndarray], np.ndarray]


class SpanParser(Parser):
    binary: ClassVar[bool]

    def __init__(self, settings: dict[str, Any], device: str) -> None:
        super().__init__(settings, width=WIDTH, causal=False)
        self.tags, self.labels = settings["tags"], settings["labels"]
        self._tag_numbers = {tag: number for number, tag in enumerate(self.tags)}
        self._label_numbers = {label: number for number, label in enumerate(self.labels)}
        self._marks = [number for number, tag in enumerate(self.tags) if self.is_mark(tag)]
        self.network = SpanNetwork(
            self.encoder, len(self.tags), len(self.labels), binary=self.binary
        )
        self.network.to(device).eval()

    def freeze(self) -> None:
        super().freeze()
        model = self.encoder.model
        if model.config.hidden_size >= kernels.LEAST_WIDTH and kernels.has_vnni(model.device):
            from gardenpath.parsers.spans.rounding import round_products

            round_products(self.encoder)

    @staticmethod
    def labelled(tree: Any) -> Labelled:
        raise NotImplementedError

    @staticmethod
    def is_mark(tag: str) -> bool:
        raise NotImplementedError

    def decode(self, scored: Scored) -> Any:
        raise NotImplementedError

    @classmethod
    def inventories(cls, trees: Sequence[Any]) -> dict[str, Any]:
        """List the tags and labels that a treebank has often enough to learn."""
        tags, labels = Counter[str](), Counter[str]()
        for own_tags, spans in map(cls.labelled, trees):
            tags.update(own_tags)
            labels.update(label for _, _, label in spans)
        least = 1 + len(trees) // _SENTENCES_PER_RARITY
        return {
            name: sorted(item for item, count in counts.items() if count >= least)
            for name, counts in (("tags", tags), ("labels", labels))
        }

    def example(self, tree: Any) -> Example | None:
        if (pieces := self.spell(tree.forms)) is None:
            return None
        tags, spans = self.labelled(tree)
        rows = [
            (start, stop, self._label_numbers.get(name, UNKNOWN)) for start, stop, name in spans
        ]
        numbers = [self._tag_numbers.get(tag, UNKNOWN) for tag in tags]
        return Example(pieces, numbers, np.array(rows, np.int64).reshape(-1, 3))

    def best_trees(self, batch: Encoded) -> list[Any]:
        return [self.decode(scored) for scored in self.scores(batch)]

    @torch.inference_mode()
    def scores(self, batch: Encoded) -> list[Scored]:
        scores = self.network(batch.states, [len(forms) for forms in batch.forms])
        tags, spans, potentials = (
            part.cpu().numpy().astype(float)
            for part in (
                scores.tags.log_softmax(-1),
                scores.spans,
                self.network.potentials(scores.spans),
            )
        )

        def scored(row: int, forms: Sequence[str]) -> Scored:
            @torch.inference_mode()
            def labels(wanted: np.ndarray) -> np.ndarray:
                edges = torch.from_numpy(wanted).to(scores.edges.device)
                logits = self.network.label_scores(scores.edges, row, edges)
                return logits.log_softmax(-1).cpu().numpy()

            # A word that was tagged as punctuation would lose its counts.
            words = np.flatnonzero([any(map(str.isalnum, form)) for form in forms])
            tags[row, words[:, None], self._marks] = -np.inf
            own = np.s_[row, : len(forms) + 1, : len(forms) + 1]
            chances = marginals(potentials[own].copy())
            return Scored(forms, tags[row, : len(forms)], spans[own].copy(), chances, labels)

        return [scored(row, forms) for row, forms in enumerate(batch.forms)]
