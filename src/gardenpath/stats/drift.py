"""Choosing clusters long enough to be independent.

Reading times and predictors both drift over a story. Neighbouring sentences then agree by
chance, and a test that takes them as independent passes meaningless predictors.
"""

import numpy as np

from gardenpath.stats.regression import Clusters

# Missing a tenth of a statistic's variance would move an error rate of 5% to 6%.
_VARIANCE_TO_CAPTURE = 0.9
_FEWEST_RUNS = 10


def ladder(sentences: Clusters, text_of_row: np.ndarray) -> list[Clusters]:
    """Return the sentences, then ever longer runs of them, up to whole texts."""
    texts = Clusters(text_of_row[sentences.starts])
    counts = np.diff(texts.starts, append=len(sentences))
    place = (np.arange(len(sentences)) - texts.starts[texts.of_row] + 0.5) / counts[texts.of_row]
    steps = [sentences]
    for halvings in range(int(np.log2(counts.max())) - 1, -1, -1):
        runs = texts.of_row * 2**halvings + (place * 2**halvings).astype(np.int64)
        if len(clusters := Clusters(runs[sentences.of_row])) < len(steps[-1]):
            steps.append(clusters)
    return steps


def choose(steps: list[Clusters], predictors: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Return, for each response, the first step that captures its score's variance.

    That variance follows from how much of each side's variation lies at each scale. The
    association between the two is never looked at, so the choice cannot bias the test.
    """
    if len(steps) == 1 or not predictors.size:
        return np.zeros(responses.shape[1], np.int64)
    # One slow direction among many quick ones would hardly show in their sum.
    runs = next((step for step in steps[::-1] if len(step) >= _FEWEST_RUNS), steps[0])
    means = runs.sums(predictors)
    slowest = predictors @ np.linalg.svd(means, full_matrices=False)[2][0]
    y, sides = _between(steps, responses), (predictors, slowest[:, None])
    return np.max(
        [
            _enough(steps, _between(steps, x).sum(1, keepdims=True), y, len(responses))
            for x in sides
        ],
        0,
    )


def _enough(steps: list[Clusters], x: np.ndarray, y: np.ndarray, rows: int) -> np.ndarray:
    counts = np.array([rows, *map(len, steps)])[:, None]
    inside = np.diff(x, axis=0) * np.diff(y, axis=0) / np.maximum(-np.diff(counts, axis=0), 1)
    captured = np.cumsum(inside, axis=0) + (x * y / counts)[1:]
    return np.argmax(captured >= _VARIANCE_TO_CAPTURE * captured.max(0), axis=0)


def within(clusters: Clusters, values: np.ndarray) -> np.ndarray:
    """Take out each cluster's mean, and with it the drift that outlasts a cluster."""
    means = clusters.sums(values) / clusters.sums(np.ones((len(values), 1)))
    return values - means[clusters.of_row]


def _between(steps: list[Clusters], values: np.ndarray) -> np.ndarray:
    """Sums of squares between rows, and then between the clusters of each step."""
    ones = np.ones((len(values), 1))
    between = [(step.sums(values) ** 2 / step.sums(ones)).sum(0) for step in steps]
    return np.array([(values**2).sum(0), *between])
