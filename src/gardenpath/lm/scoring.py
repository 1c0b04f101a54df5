"""Every closed-form measure of every word, from one pass over the texts."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from gardenpath.core.defaults import Progress
from gardenpath.core.script import is_unspaced
from gardenpath.lm.forest import pack
from gardenpath.lm.texts import Texts, Tokenised, Windows

if TYPE_CHECKING:
    from gardenpath.lm.model import LanguageModel
    from gardenpath.lm.routes import Route

_PACK_SIZE = 1024
_GPU_PACK_SIZE = 8192
# Shorter jobs would spend more on preparing a kernel than it saves.
_TOKENS_FOR_FAST_KERNEL = 500
_TOKENS_FOR_COMPILED_KERNELS = 1000

_SUMMED = ("information_value", "published_information_value", "similarity:")
_NEEDS = {
    "information_value": "directions",
    "expected_information_value": "directions",
    "published_information_value": "published_directions",
    "published_expected_information_value": "published_directions",
}


@dataclass(frozen=True, eq=False)
class Scores:
    """(n_words,) values for each measure, in nats where they have a unit."""

    values: dict[str, np.ndarray]
    kernel: str


def score_words(
    texts: Tokenised, measures: Collection[str], progress: Progress | None = None
) -> Scores:
    """Score words. ``raw_surprisal`` always comes back.

    Other ``measures`` are ``corrected_surprisal``, ``sentence_end`` (the probability
    of a full stop after the word), ``entropy``, ``expected_probability``,
    ``[published_][expected_]information_value``, and ``similarity:ALPHA``.
    """
    model, counts, first_state = texts.model, texts.counts, texts.first_state
    needs_last_state = not {"corrected_surprisal", "sentence_end"}.isdisjoint(measures)
    windows = Windows(texts, needs_last_state=needs_last_state)
    route = _route(texts)
    states = _score_states(texts, windows, measures, route, progress)

    values = {"raw_surprisal": _sum_over_words(states["surprisal"], first_state, counts)}
    for name in measures:
        if name == "corrected_surprisal":
            correction = _correction(model, texts.texts, states, first_state, counts)
            values[name] = np.maximum(values["raw_surprisal"] + correction, 0)
        elif name == "sentence_end":
            values[name] = states[name][first_state + counts]
        elif name.startswith(_SUMMED):
            values[name] = _sum_over_words(states[name], first_state, counts)
        elif name not in values:
            values[name] = states[name][first_state]
    undefined = texts.undefined
    for column in values.values():
        column[undefined] = np.nan
    return Scores(values, route.name)


def _route(texts: Tokenised) -> Route:
    routes, size = texts.model.routes, len(texts.tokens)
    if size >= _TOKENS_FOR_COMPILED_KERNELS:
        return routes.for_scoring(texts.precision)
    return routes.floats(fast=size >= _TOKENS_FOR_FAST_KERNEL)


def _score_states(
    texts: Tokenised,
    windows: Windows,
    measures: Collection[str],
    route: Route,
    progress: Progress | None,
) -> dict[str, np.ndarray]:
    model = texts.model
    needs = {_NEEDS.get(name, name) for name in measures}
    names = {"surprisal", "boundary", "first_boundary", *measures}
    states = {name: np.full(len(texts.targets), np.nan) for name in names}
    done, total = 0, sum(map(len, windows.owned))
    size = _PACK_SIZE if model.device.type == "cpu" else _GPU_PACK_SIZE
    for batch in pack(windows.sequences, size):
        if progress:
            progress(f"Scoring with {model.source.name}", done, total)
        owned = np.fromiter(chain.from_iterable(windows.owned[n] for n in batch.nodes), np.int64)
        nodes = np.concatenate([path[-len(windows.owned[n]) :] for n, path in batch.nodes.items()])
        # Repeated texts are measured once.
        pairs, inverse = np.unique([nodes, texts.targets[owned]], axis=1, return_inverse=True)
        for name, values in model.measure(batch.forest, pairs[0], pairs[1], needs, route).items():
            if name in states:
                states[name][owned] = values[inverse.ravel()]
        done += len(owned)
    if progress:
        progress(f"Scoring with {model.source.name}", total, total)
    return states


def _sum_over_words(values: np.ndarray, first_state: np.ndarray, counts: np.ndarray) -> np.ndarray:
    edges = np.column_stack([first_state, first_state + counts]).ravel()
    return np.add.reduceat(values, edges)[::2]


def _correction(
    model: LanguageModel,
    texts: Texts,
    states: dict[str, np.ndarray],
    first_state: np.ndarray,
    counts: np.ndarray,
) -> np.ndarray:
    """Return ``b(c·w) - b(c)``, which charges a word for its own ending, not its neighbour's.

    Where no space marks a boundary, there is nothing to move.
    """
    real = np.flatnonzero(counts)
    text = np.cumsum(texts.starts_text)[real]
    is_first, is_last = np.diff(text, prepend=-1) > 0, np.diff(text, append=np.inf) > 0
    opens = texts.space_before[real] & ~is_first
    closes = np.append(opens[1:], False)
    for at_edge, marked in ((is_first, opens), (is_last, closes)):
        marked[at_edge] = [not is_unspaced(texts.words[word]) for word in real[at_edge]]
    before = states["boundary"][first_state[real]]
    if not model.vocabulary.adds_space:
        bare = texts.starts_text[real]
        before[bare] = states["first_boundary"][first_state[real][bare]]
    after = states["boundary"][(first_state + counts)[real]]
    correction = np.zeros(len(counts))
    correction[real] = np.where(closes, after, 0) - np.where(opens, before, 0)
    return correction
