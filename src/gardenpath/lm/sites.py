"""Each word of the texts, together with the draws that measures of it need."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gardenpath.lm.sampler import LONGEST_ACTUAL, Draws, Sampler
from gardenpath.lm.texts import Tokenised


@dataclass(frozen=True, eq=False)
class Site:
    """A word, by its place among all the words.

    Attributes
    ----------
    before : the draws before the word or, for a ``per_token`` sampler, before each token
    after : the draws after it, if they were asked for
    """

    word: int
    before: list[Draws]
    after: Draws | None


def sites(
    texts: Tokenised, words: Sequence[int], sampler: Sampler, *, after: bool = False
) -> Iterator[Site]:
    """Yield the words in no fixed order, leaving out those with no context or no known tokens."""
    from gardenpath.lm.sampling import draw

    skipped = texts.undefined | (texts.counts > LONGEST_ACTUAL)
    needs: dict[int, list[int]] = {}
    users: dict[int, list[int]] = defaultdict(list)
    for word in (word for word in words if not skipped[word]):
        first, count = int(texts.first_state[word]), int(texts.counts[word])
        needs[word] = [*range(first, first + (count if sampler.per_token else 1))]
        needs[word] += [first + count] * after
        for state in needs[word]:
            users[state].append(word)
    held: dict[int, Draws] = {}
    uses = Counter({state: len(waiting) for state, waiting in users.items()})
    for state, held[state] in draw(texts, np.array(list(users), np.int64), sampler):
        for word in users[state]:
            if all(needed in held for needed in needs[word]):
                found = [held[needed] for needed in needs[word]]
                yield Site(word, found[: len(found) - after], found[-1] if after else None)
                uses.subtract(needs[word])
                for spent in (needed for needed in needs[word] if not uses[needed]):
                    del held[spent]
