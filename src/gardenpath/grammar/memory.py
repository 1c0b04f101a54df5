"""Memory costs on a dependency tree, after Gibson's (2000) dependency locality theory."""

from collections.abc import Collection

import numpy as np

from gardenpath.grammar.dependencies import PUNCTUATION, DependencyTree

REFERENTS = ("NOUN", "PROPN", "VERB")
EVENTS = ("dependency_length", "dlt_integration")
STATES = ("dlt_storage", "open_dependencies")


def memory_costs(tree: DependencyTree, referents: Collection[str] = REFERENTS) -> np.ndarray:
    """Return (tokens, 4): the ``EVENTS`` at each token, and the ``STATES`` after it.

    Punctuation and the root's arc do not count, and punctuation has no values.
    """
    spoken = tree.without_punctuation()
    size = len(spoken) + 1
    arcs = [sorted((token, head)) for token, head in enumerate(spoken.heads, 1) if head]
    starts, ends = np.array(arcs, int).reshape(-1, 2).T
    is_referent = np.array([False, *(tag in referents for tag in spoken.tags)])
    seen = np.cumsum(is_referent)
    # A later token is awaited from the first arc that leads to it.
    awaited_from = np.arange(size)
    np.minimum.at(awaited_from, ends, starts)
    costs = [
        np.bincount(ends, ends - starts, size),
        is_referent + np.bincount(ends, seen[ends - 1] - seen[starts], size),
        np.cumsum(np.bincount(awaited_from, minlength=size) - 1),
        np.cumsum(np.bincount(starts, minlength=size) - np.bincount(ends, minlength=size)),
    ]
    values = np.full((len(tree), len(costs)), np.nan)
    values[[tag != PUNCTUATION for tag in tree.tags]] = np.transpose(costs)[1:]
    return values
