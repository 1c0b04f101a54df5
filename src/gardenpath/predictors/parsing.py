"""The one pass of a dependency parser that serves all its predictors."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gardenpath.core.script import spelling
from gardenpath.grammar.dependencies import DependencyTree
from gardenpath.parsers.store import ParserSource
from gardenpath.predictors.tokens import Tokens

if TYPE_CHECKING:
    from gardenpath.predictors.batch import Batch

_TAGGING_CONTEXT = 30


@dataclass(frozen=True)
class Request:
    """Syntactic surprisal for 1 to ``k`` derivations, or for all if that is None."""

    variant: str
    k: int | None
    best_directions: bool


@dataclass
class _Computed:
    trees: list[DependencyTree | None]
    surprisal: dict[Request, np.ndarray] = field(default_factory=dict)
    parsed: set[int] = field(default_factory=set)


class Parsing(Tokens):
    def __init__(self, batch: Batch, source: ParserSource) -> None:
        super().__init__(batch, source)
        self.requests: set[Request] = set()
        self.needs_trees = False

    @property
    def trees(self) -> list[DependencyTree | None]:
        return self._computed.trees

    def surprisal(self, request: Request) -> np.ndarray:
        """Return (n_words, k) nats, summed over each word's tokens."""
        by_token = self._computed.surprisal[request]
        sums = np.zeros((len(self._batch.words), by_token.shape[1]))
        np.add.at(sums, self.word_of_token, by_token)
        return sums

    @cached_property
    def _computed(self) -> _Computed:
        from gardenpath.parsers.dependency.surprisal import Derivations

        computed = _Computed([None] * len(self.sentences))
        for request in self.requests:
            computed.surprisal[request] = np.full((len(self.forms), request.k or 1), np.nan)
        for batch in self.parser.encode(self.sentences, self._batch.progress):
            computed.parsed.update(batch.numbers)
            weights = self.parser.weights(batch)
            if self.needs_trees:
                for number, tree in zip(
                    batch.numbers, self.parser.best_trees(batch, weights), strict=True
                ):
                    computed.trees[number] = tree
            charts: dict[Request, Derivations] = {}
            for request, values in computed.surprisal.items():
                own = weights.with_best_directions() if request.best_directions else weights
                derivations = charts.setdefault(
                    replace(request, variant=""), Derivations(own, request.k)
                )
                for number, row in zip(
                    batch.numbers, derivations.surprisal(request.variant), strict=True
                ):
                    values[self.edges[number] : self.edges[number + 1]] = row[
                        : len(self.sentences[number])
                    ]
        return computed

    @property
    def unparsed(self) -> set[int]:
        return set(range(len(self.sentences))) - self._computed.parsed

    def traces(self, sentences: Sequence[int], request: Request) -> dict[int, dict[str, Any]]:
        from gardenpath.parsers.dependency.traces import trace

        found = {}
        for number in sentences:
            for encoded in self.parser.encode([self.sentences[number]]):
                found[number] = trace(
                    self.parser, encoded, request.variant, request.k or 5, request.best_directions
                )
        return found

    def tags_in_place(self, word: int, candidates: Sequence[str]) -> list[str]:
        """Tag each candidate as if it stood in a word's place, with nothing after it.

        A candidate of several tokens gets the tag of the first that is no mark.
        """
        first = self._first_token[word]
        start = max(
            self.edges[np.searchsorted(self.edges, first, "right") - 1], first - _TAGGING_CONTEXT
        )
        cut = []
        for tokens in map(self.tokeniser.tokens, candidates):
            last = next((n for n, token in enumerate(tokens[:4]) if spelling(token)), 0)
            cut.append(tuple(tokens[: last + 1]))
        distinct = list(dict.fromkeys(filter(None, cut)))
        tags = dict(
            zip(distinct, self.parser.tag_next(self.forms[start:first], distinct), strict=True)
        )
        return [tags.get(tokens, "") for tokens in cut]

    def tags_of(self, texts: Sequence[str]) -> list[list[str]]:
        """Tag whole utterances; one that is too long gets no tags."""
        tags: list[list[str]] = [[] for _ in texts]
        for batch in self.parser.encode([self.tokeniser.tokens(text) for text in texts]):
            for number, found in zip(batch.numbers, self.parser.tag(batch), strict=True):
                tags[number] = found
        return tags
