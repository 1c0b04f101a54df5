"""Character surprisal from a token model, with many stretches of text read side by side."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from gardenpath.core.errors import InputError
from gardenpath.lm.beam import Path, byte_surprisals
from gardenpath.lm.branching import Passage, Stems, stems
from gardenpath.lm.texts import Tokenised

if TYPE_CHECKING:
    from torch import Tensor

_WARM_UP = 4
_LONGEST_WINDOW = 1024
_PATHS_AT_ONCE = 13_000
_PATHS_PER_BYTE_AND_BEAM = 0.35


@dataclass(frozen=True)
class _Stretch:
    """Bytes that one beam reads; the first ``skipped`` only fill the beam."""

    context: np.ndarray
    text: bytes
    skipped: int
    first_byte: int


class Characters:
    """The texts in stretches of ``stretch`` tokens.

    A stretch sums over the tokenisations of its own bytes and of the four tokens before it,
    given the tokeniser's usual tokens for what is earlier. By default it is as long as leaves
    the model room for some context, and for tokenisations longer than the usual one.
    """

    def __init__(self, texts: Tokenised, *, beam: int, stretch: int | None) -> None:
        self._texts, self._beam = texts, beam or inf
        self._spellings = texts.model.vocabulary.spellings
        spelling = self._spellings.of_token
        [probe] = texts.model.vocabulary.encode(["a a"])
        if b"".join(spelling[token] for token in probe).lstrip() != b"a a":
            raise InputError(f"The tokens of {texts.model.source.name} do not spell out the text.")
        self._pieces = [spelling[token] for token in texts.tokens.tolist()]
        self._offsets = np.cumsum([0, *map(len, self._pieces)])
        limit = texts.model.max_window or 2 * _LONGEST_WINDOW
        longest = min(limit, _LONGEST_WINDOW) * 3 // 8
        if not 1 <= (stretch := longest if stretch is None else stretch) <= longest:
            raise InputError(f"With {texts.model.source.name}, stretch can be 1 to {longest}.")
        room = min(limit // 2, 4 * (stretch + _WARM_UP))
        self.stretches = list(self._cut(stretch, max(2, min(texts.window, limit - room) - 1)))

    def _cut(self, stretch: int, most_context: int) -> Iterator[_Stretch]:
        texts, step = self._texts, most_context // 2
        for begin, end in pairwise([0, *texts.text_ends.tolist()]):
            # Without a start token, nothing predicts the first token.
            for start in range(first := begin + 1 - len(texts.lead), end, stretch):
                early, stop = max(first, start - _WARM_UP), min(end, start + stretch)
                # Contexts begin at few places, so that stretches can share them.
                left = begin + max(0, -((most_context - (early - begin)) // step) * step)
                yield _Stretch(
                    np.concatenate([texts.lead, texts.tokens[left:early]]),
                    b"".join(self._pieces[early:stop]),
                    int(self._offsets[start] - self._offsets[early]),
                    int(self._offsets[start]),
                )

    def read(self, wanted: Collection[int]) -> Iterator[tuple[int, list[float]]]:
        """Yield the number of each wanted stretch, with its bytes' surprisals in nats."""
        # Stretches of like length finish together, and so keep the batches full.
        waiting = sorted(wanted, key=lambda number: len(self.stretches[number].text))
        while waiting:
            paths = (
                len(self.stretches[waiting[-1]].text)
                * min(self._beam, 100)
                * _PATHS_PER_BYTE_AND_BEAM
            )
            count = max(1, int(_PATHS_AT_ONCE / max(1, paths)))
            waiting, chosen = waiting[:-count], waiting[-count:]
            passages = (Passage(self.stretches[n].context, np.array([n])) for n in chosen)
            for group in stems(self._texts, passages, at_once=count):
                yield from self._read_together(group)

    def _read_together(self, group: Stems) -> Iterator[tuple[int, list[float]]]:
        pairs = zip(group.states.tolist(), group.nodes.tolist(), strict=True)
        roots = [(number, Path(0.0, 0, node=node)) for number, node in pairs]
        self._learn(group, group.final, roots)
        readers = {
            number: byte_surprisals(root, len(self.stretches[number].text), self._beam)
            for number, root in roots
        }
        limit = self._texts.model.max_window or inf
        while readers:
            asked: list[tuple[int, Path]] = []
            for number, reader in list(readers.items()):
                try:
                    asked += [(number, path) for path in next(reader)]
                except StopIteration as finished:
                    del readers[number]
                    yield number, finished.value[self.stretches[number].skipped :]
            depths, fitting, parents = group.context.forest.depths, [], []
            for number, path in asked:
                assert path.parent is not None and path.parent.node is not None
                # A path with more tokens than the model takes learns nothing, and so ends.
                path.node = path.parent.node
                if depths[path.node] + 1 < limit:
                    fitting.append((number, path))
                    parents.append(path.node)
            if fitting:
                step = group.context.extend([path.token for _, path in fitting], parents)
                for (_, path), node in zip(fitting, step.nodes.tolist(), strict=True):
                    path.node = node
                self._learn(group, step.final, fitting)

    def _learn(self, group: Stems, final: Tensor, paths: list[tuple[int, Path]]) -> None:
        rows = group.context.head(len(final)).probabilities(final, self._spellings.tokens)
        for (number, path), probabilities in zip(paths, rows, strict=True):
            path.learn(probabilities, self.stretches[number].text, self._spellings)

    def by_word(self, values: dict[int, list[float]]) -> list[np.ndarray]:
        """Sum bytes into characters: each word's space, or 0, and then its own characters.

        A word is all NaN if the tokeniser changes or drops any of it.
        """
        texts, by_byte = self._texts, np.full(self._offsets[-1], np.nan)
        for number, found in values.items():
            first = self.stretches[number].first_byte
            by_byte[first : first + len(found)] = found
        edges = np.append(0, np.cumsum(texts.counts)).tolist()
        words = []
        for word, start, stop in zip(texts.texts.words, edges, edges[1:], strict=False):
            spelled, own = b"".join(self._pieces[start:stop]), word.encode()
            if spelled in (own, b" " + own) and word:
                costs = by_byte[self._offsets[start] : self._offsets[stop]]
                costs = np.append([0.0] * (spelled == own), costs)
                firsts = np.cumsum([0, 1, *(len(letter.encode()) for letter in word[:-1])])
                words.append(np.add.reduceat(costs, firsts))
            else:
                words.append(np.full(len(word) + 1, np.nan))
        return words
