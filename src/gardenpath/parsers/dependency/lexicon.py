"""The words that the parser generates, sorted into classes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from gardenpath.grammar.dependencies import DependencyTree

END = " end"
_OTHER = " other"
_LEAST_COUNT = 3
_OWN_CLASSES = 300
_LEAST_SIGNATURE_COUNT = 40


@dataclass(frozen=True)
class Lexicon:
    """Entries in lower case, and the class of each.

    Common words are classes by themselves, and the others go by their usual tag. A rare or
    unknown word is generated as its signature: its shape and ending.
    """

    entries: list[str]
    classes: list[int]

    @classmethod
    def of(cls, trees: Iterable[DependencyTree]) -> Lexicon:
        tags: dict[str, Counter[str]] = defaultdict(Counter)
        forms: Counter[str] = Counter()
        for tree in trees:
            forms.update(tree.forms)
            for form, tag, fine in zip(tree.forms, tree.tags, tree.fine_tags, strict=True):
                tags[form.lower()][f" {tag} {fine}"] += 1
        words = sorted(tags, key=lambda word: -tags[word].total())
        named = {END: END, _OTHER: _OTHER}
        for rank, word in enumerate(words):
            if tags[word].total() >= _LEAST_COUNT:
                named[word] = word if rank < _OWN_CLASSES else tags[word].most_common(1)[0][0]
        rare = Counter(s for form in forms if form.lower() not in named for s in _signatures(form))
        named |= {s: s for s, count in rare.items() if count >= _LEAST_SIGNATURE_COUNT}
        numbers = {name: number for number, name in enumerate(dict.fromkeys(named.values()))}
        return cls(list(named), [numbers[name] for name in named.values()])

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {entry: number for number, entry in enumerate(self.entries)}

    def encode(self, forms: Sequence[str]) -> list[int]:
        """Return the entry of each token, and then of the sentence's end."""
        return [*map(self._find, forms), self._numbers[END]]

    def _find(self, form: str) -> int:
        if (number := self._numbers.get(form.lower())) is not None:
            return number
        return next(self._numbers[s] for s in (*_signatures(form), _OTHER) if s in self._numbers)


def _signatures(form: str) -> list[str]:
    """From the most specific to the least. The leading space keeps them apart from words."""
    if any(letter.isdigit() for letter in form):
        return [" number"]
    if not any(letter.isalpha() for letter in form):
        return [" symbol"]
    shape = "Upper" if form[0].isupper() else "lower" if form[0].islower() else min(len(form), 4)
    return [f" {shape} {form[-2:].lower()}", f" {shape} -{form[-1].lower()}", f" {shape}"]
