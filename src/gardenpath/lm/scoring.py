"""Every closed-form measure of every word, from one pass over the texts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError
from gardenpath.core.script import is_unspaced
from gardenpath.lm.forest import pack

if TYPE_CHECKING:
    from gardenpath.lm.model import LanguageModel

LONGEST_DEFAULT_WINDOW = 2048
_PACK_SIZE = 1024
_GPU_PACK_SIZE = 8192
# Shorter jobs would spend more on preparing a kernel than it saves.
_TOKENS_FOR_FAST_KERNEL = 500

_SUMMED = ("information_value", "published_information_value")
_NEEDS = {
    "information_value": "directions",
    "expected_information_value": "directions",
    "published_information_value": "published_directions",
    "published_expected_information_value": "published_directions",
}


@dataclass(frozen=True, eq=False)
class Texts:
    """Words laid end to end.

    Attributes
    ----------
    space_before : (n_words,) whether a space precedes the word
    starts_text : (n_words,) whether the model's context starts afresh at the word
    """

    words: Sequence[str]
    space_before: np.ndarray
    starts_text: np.ndarray


@dataclass(frozen=True, eq=False)
class Scores:
    """(n_words,) values for each measure, in nats where they have a unit."""

    values: dict[str, np.ndarray]
    window: int
    overlap: int
    kernel: str


def score_words(
    model: "LanguageModel",
    texts: Texts,
    measures: Collection[str],
    *,
    window: int | None = None,
    overlap: int | None = None,
    start_token: bool = True,
    progress: Progress | None = None,
) -> Scores:
    """Score words. ``raw_surprisal`` and ``context_tokens`` always come back.

    Other ``measures`` are ``corrected_surprisal``, ``sentence_end`` (the probability
    of a full stop after the word), ``entropy``, ``expected_probability``, and
    ``[published_][expected_]information_value``.
    """
    window, overlap = _window_settings(model, window, overlap)
    before = np.where(texts.starts_text, "start", np.where(texts.space_before, "space", "nothing"))
    spelled = model.vocabulary.encode_words(texts.words, before.tolist())
    counts = np.fromiter(map(len, spelled), np.int64, len(spelled))
    tokens = np.fromiter(chain.from_iterable(spelled), np.int64, counts.sum())

    # A text of n tokens has n + 1 states: one before each token, and one after the last.
    text_of_word = np.cumsum(texts.starts_text) - 1
    first_state = np.cumsum(counts) - counts + text_of_word
    text_ends = np.cumsum(np.bincount(text_of_word, counts)).astype(np.int64)
    needs_last_state = not {"corrected_surprisal", "sentence_end"}.isdisjoint(measures)
    start = model.vocabulary.start if start_token else None
    windows = _Windows(tokens, text_ends, start, window, overlap, needs_last_state)
    fast = len(tokens) >= _TOKENS_FOR_FAST_KERNEL
    states = _score_states(model, windows, measures, fast, progress)

    values = {"raw_surprisal": _sum_over_words(states["surprisal"], first_state, counts)}
    values["context_tokens"] = windows.context[first_state].astype(float)
    for name in measures:
        if name == "corrected_surprisal":
            correction = _correction(model, texts, states, first_state, counts)
            values[name] = np.maximum(values["raw_surprisal"] + correction, 0)
        elif name == "sentence_end":
            values[name] = states[name][first_state + counts]
        elif name in _SUMMED:
            values[name] = _sum_over_words(states[name], first_state, counts)
        elif name not in values:
            values[name] = states[name][first_state]
    unknown = np.repeat(np.arange(len(counts)), counts)[tokens == model.vocabulary.unknown]
    for column in values.values():
        column[counts == 0] = column[unknown] = np.nan
    return Scores(values, window, overlap, model.kernel(fast=fast))


def _window_settings(
    model: "LanguageModel", window: int | None, overlap: int | None
) -> tuple[int, int]:
    longest = model.max_window
    if window is None:
        window = min(longest or LONGEST_DEFAULT_WINDOW, LONGEST_DEFAULT_WINDOW)
    if window < 2 or (longest and window > longest):
        raise InputError(f"window={window}: {model.source.name} takes 2 to {longest} tokens.")
    if overlap is None:
        overlap = max(1, window // 5)
    if not 0 <= overlap < window:
        raise InputError(f"overlap={overlap} must be at least 0 and below the window, {window}.")
    return window, overlap


class _Windows:
    """Texts cut to the model's window, so that each state belongs to exactly one piece.

    Attributes
    ----------
    sequences : the tokens of each window
    owned : for each window, the states that its last positions give
    targets : (n_states,) the token that follows each state
    context : (n_states,) how many of the text's tokens the model saw there
    """

    def __init__(
        self,
        tokens: np.ndarray,
        text_ends: np.ndarray,
        start: int | None,
        window: int,
        overlap: int,
        needs_last_state: bool,
    ) -> None:
        self.sequences: list[np.ndarray] = []
        self.owned: list[range] = []
        self.targets = np.insert(tokens, text_ends, 0)
        self.context = np.zeros(len(self.targets), np.int64)
        lead = np.array([] if start is None else [start], np.int64)
        for number, text in enumerate(np.split(tokens, text_ends[:-1])):
            base = text_ends[number] - len(text) + number
            last = len(text) if needs_last_state else len(text) - 1
            left, state = 0, 1 - len(lead)
            while state <= last:
                right = min(left + window - len(lead), last)
                self.sequences.append(np.concatenate([lead, text[left:right]]))
                self.owned.append(range(base + state, base + right + 1))
                self.context[base + state : base + right + 1] = range(
                    state - left, right + 1 - left
                )
                state = right + 1
                left = state - max(overlap, 1 - len(lead))


def _score_states(
    model: "LanguageModel",
    windows: _Windows,
    measures: Collection[str],
    fast: bool,
    progress: Progress | None,
) -> dict[str, np.ndarray]:
    needs = {_NEEDS.get(name, name) for name in measures}
    names = {"surprisal", "boundary", "first_boundary", *measures}
    states = {name: np.full(len(windows.targets), np.nan) for name in names}
    done, total = 0, sum(map(len, windows.owned))
    size = _PACK_SIZE if model.network.model.device.type == "cpu" else _GPU_PACK_SIZE
    for batch in pack(windows.sequences, size):
        if progress:
            progress(f"Scoring with {model.source.name}", done, total)
        owned = np.fromiter(chain.from_iterable(windows.owned[n] for n in batch.nodes), np.int64)
        nodes = np.concatenate([path[-len(windows.owned[n]) :] for n, path in batch.nodes.items()])
        # Repeated texts are measured once.
        pairs, inverse = np.unique([nodes, windows.targets[owned]], axis=1, return_inverse=True)
        for name, values in model.measure(
            batch.forest, pairs[0], pairs[1], needs, fast=fast
        ).items():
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
    model: "LanguageModel",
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
