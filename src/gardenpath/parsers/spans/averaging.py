"""Several constituency parsers' scores of one sentence, made into one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logsumexp

from gardenpath.parsers.spans.parser import Scored


def averaged(opinions: Sequence[Scored]) -> Scored:
    """Average the chances of each tag, and of each span with each label."""
    chances = np.array([one.bracketed * expit(one.spans) for one in opinions]) + 1e-9

    def labels(spans: np.ndarray) -> np.ndarray:
        own = chances[:, spans[:, 0], spans[:, 1], None]
        return logsumexp([one.labels(spans) for one in opinions], 0, own / own.sum(0))

    tags = logsumexp([one.tags for one in opinions], 0, 1 / len(opinions))
    certain = np.full_like(chances[0], np.inf)
    return Scored(opinions[0].forms, tags, certain, chances.mean(0), labels)


def renumbered(scored: Scored, tags: Sequence[int], labels: Sequence[int]) -> Scored:
    """Put the tags and labels in another parser's order; -1 is one that these scores lack."""

    def picked(values: np.ndarray, columns: Sequence[int]) -> np.ndarray:
        return np.pad(values, [(0, 0), (0, 1)], constant_values=-np.inf)[:, columns]

    return replace(
        scored,
        tags=picked(scored.tags, tags),
        labels=lambda spans: picked(scored.labels(spans), labels),
    )
