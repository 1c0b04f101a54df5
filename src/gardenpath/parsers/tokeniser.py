"""Cutting written words into a treebank's tokens, by a classifier of the gaps between letters.

It sees one written word at a time, so a word's tokens never depend on later words. In a
script without spaces it is a word segmenter.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from gardenpath.core.script import is_unspaced
from gardenpath.grammar.dependencies import DependencyTree
from gardenpath.parsers.spelling import clings, normalised

_BUCKETS = 2**18
_REACH = 4
# Each feature is the text from so many letters before the gap to so many after it.
_SPANS = [(-1, 0), (0, 1), (-2, -1), (1, 2), (-1, 1), (-2, 0), (0, 2), (-2, 1), (-1, 2), (-2, 2)]
_SPANS += [(-3, 0), (0, 3), (-4, 0), (0, 4), (-3, 1), (-1, 3)]
_PENALTY = 0.05


@dataclass(frozen=True, eq=False)
class Tokeniser:
    """
    Attributes
    ----------
    weights : of the hashed features of a gap
    expansions : written forms whose tokens are spelled otherwise, such as French ``du``
    """

    language: str
    weights: np.ndarray
    expansions: dict[str, list[str]]
    _known: dict[str, list[str]] = field(default_factory=dict, repr=False)

    def cut(self, word: str) -> list[str]:
        """Return pieces that join to give the word, which has no white space."""
        if word not in self._known:
            scores = [self.weights[row].sum(dtype=float) for row in _features(word, self.language)]
            edges = [0, *(np.flatnonzero(np.array(scores) > 0) + 1).tolist(), len(word)]
            self._known[word] = [word[start:stop] for start, stop in pairwise(edges)]
        return self._known[word]

    def expand(self, piece: str) -> list[str]:
        return self.expansions.get(piece, [piece])

    def tokens(self, text: str) -> list[str]:
        return [t for word in text.split() for piece in self.cut(word) for t in self.expand(piece)]

    @classmethod
    def fit(cls, trees: Sequence[Any], language: str) -> Tokeniser:
        from scipy.optimize import minimize
        from scipy.sparse import csr_array
        from scipy.special import expit

        random = np.random.default_rng(0)
        examples = Counter(tuple(word) for tree in trees for word in _written_words(tree))
        for pieces in [pieces for pieces in examples if is_unspaced("".join(pieces))]:
            # Users also bring such text already cut, into words of their own.
            cuts = np.flatnonzero(random.random(len(pieces) - 1) < 0.7) + 1
            examples.update(pieces[a:b] for a, b in pairwise([0, *cuts.tolist(), len(pieces)]))
        examples.update({tuple(map(str.lower, pieces)) for pieces in examples} - set(examples))
        rows, is_cut, counts = [], [], []
        for pieces, count in examples.items():
            word = "".join(pieces)
            rows += _features(word, language)
            is_cut += np.isin(np.arange(1, len(word)), np.cumsum([*map(len, pieces)])).tolist()
            counts += [np.sqrt(count)] * (len(word) - 1)
        edges = np.cumsum([0, *map(len, rows)])
        columns = np.fromiter((feature for row in rows for feature in row), np.int32, edges[-1])
        design = csr_array((np.ones(len(columns)), columns, edges), (len(rows), _BUCKETS))
        signs, weight = np.where(is_cut, 1.0, -1.0), np.array(counts)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            margins = signs * (design @ weights)
            value = weight @ np.logaddexp(0, -margins) + _PENALTY * weights @ weights / 2
            return value, _PENALTY * weights - design.T @ (weight * signs * expit(-margins))

        fit = minimize(
            loss, np.zeros(_BUCKETS), jac=True, method="L-BFGS-B", options={"maxiter": 150}
        )
        return cls(language, fit.x.astype(np.float16), _expansions(trees))

    def f1(self, trees: Sequence[DependencyTree]) -> float:
        """Score, in percent, the pieces into which it cuts the trees' text."""
        shared = total = 0
        for pieces in (word for tree in trees for word in _written_words(tree)):
            gold, found = (
                set(pairwise(np.cumsum([0, *map(len, one)]).tolist()))
                for one in (pieces, self.cut("".join(pieces)))
            )
            shared, total = shared + 2 * len(gold & found), total + len(gold) + len(found)
        return 100 * shared / total


def _written_words(tree: Any) -> Iterator[list[str]]:
    """Yield the pieces of each stretch without a space. ``didn't`` is ``did`` and ``n't``."""
    if not isinstance(tree, DependencyTree):
        # Other treebanks do not record spaces.
        starts = [place for place, clung in enumerate(clings(tree.forms)) if not clung]
        yield from (tree.forms[a:b] for a, b in pairwise([*starts, len(tree.forms)]))
        return
    word: list[str] = []
    surface = tree.surface()
    for (form, span), (following, _) in zip(surface, [*surface[1:], ("", None)], strict=True):
        parts = [tree.forms[token - 1] for token in span]
        word += ["".join(part.split()) for part in (parts if "".join(parts) == form else [form])]
        if not following or not (span[-1] in tree.joined or is_unspaced(form + following)):
            if word := list(filter(None, word)):
                yield word
            word = []


def _expansions(trees: Sequence[DependencyTree]) -> dict[str, list[str]]:
    seen: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for tree in (tree for tree in trees if isinstance(tree, DependencyTree)):
        for form, span in tree.surface():
            seen[form][tuple(tree.forms[token - 1] for token in span)] += 1
    usual = {form: counts.most_common(1)[0][0] for form, counts in seen.items()}
    return {form: list(parts) for form, parts in usual.items() if "".join(parts) != form}


def _features(word: str, language: str) -> list[list[int]]:
    own = [normalised(letter, language) for letter in word]
    letters = [" "] * _REACH + [letter.lower() for letter in own] + [" "] * _REACH
    shapes = " " * _REACH + "".join(map(_shape, own)) + " " * _REACH
    lexicon = _frequencies(language) if is_unspaced(word) else {}
    is_link = any(mark in word for mark in ("://", "www.", "@"))
    rows = []
    for gap in range(_REACH + 1, _REACH + len(word)):
        around = shapes[gap - 1 : gap + 1]
        found = [f"link {is_link} {around}", f"{shapes[gap - 3 : gap + 3]}"]
        for start, stop in _SPANS:
            text = "".join(letters[gap + start : gap + stop])
            found.append(f"{start} {stop} {text}")
            if lexicon:
                found.append(f"{start} {stop} often {lexicon.get(text, 0)}")
            else:
                found.append(f"{start} {stop} like {shapes[gap + start : gap + stop]}")
        if len(word) <= 20:
            before, after = "".join(letters[:gap]), "".join(letters[gap:])
            found += [f"{before}|{letters[gap]}", f"{around[0]}|{after}", f"{before}||{after}"]
        rows.append([zlib.crc32(feature.encode()) % _BUCKETS for feature in found])
    return rows


def _shape(letter: str) -> str:
    if letter.isalpha():
        return "A" if letter.isupper() else "a" if letter.islower() else "x"
    return "9" if letter.isdigit() else letter[:1] or " "


@cache
def _frequencies(language: str) -> dict[str, int]:
    """A large word list knows the words that a small treebank lacks."""
    import wordfreq

    if language not in wordfreq.available_languages():
        return {}
    bands = enumerate(wordfreq.get_frequency_list(language))
    return {word: 1 + band // 50 for band, words in bands for word in words}
