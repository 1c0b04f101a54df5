"""What the parser has in mind at each token of a sentence, for a report to draw."""

from typing import Any

import numpy as np

from gardenpath.grammar import arc_hybrid
from gardenpath.parsers.base import Encoded
from gardenpath.parsers.dependency.chart import IMPOSSIBLE
from gardenpath.parsers.dependency.parser import DependencyParser
from gardenpath.parsers.dependency.surprisal import Derivations

_MOST_TREES = 5


def trace(
    parser: DependencyParser, sentence: Encoded, variant: str, k: int, best_directions: bool
) -> dict[str, Any]:
    """Describe a batch of one sentence. A probability is a share of all derivations so far."""
    weights = parser.weights(sentence, best_directions=best_directions)
    best, every = Derivations(weights, k), Derivations(weights, None)
    chart = best.ranking(variant)
    scores = chart.partial[0, :, :_MOST_TREES, 0].cpu().numpy()
    shares = np.exp(scores - every.ranking(variant).partial[0, :, :, 0].cpu().numpy())
    [forms], steps = sentence.forms, []
    for token in range(1, len(forms) + 1):
        ranks = np.flatnonzero(scores[token] > IMPOSSIBLE / 2).tolist()
        heads = [arc_hybrid.heads_of(chart.partial_actions(0, token, rank)) for rank in ranks]
        labels = parser.label(sentence.states.expand(len(heads), -1, -1), heads)
        trees = zip(shares[token].round(4).tolist(), heads, labels, strict=False)
        steps.append([{"p": p, "heads": own, "labels": names} for p, own, names in trees])
    return {
        "tokens": list(forms),
        "steps": steps,
        "syntactic": best.surprisal(variant)[0].T.round(5).tolist(),
        "full": best.surprisal("full")[0, :, -1].round(4).tolist(),
    }
