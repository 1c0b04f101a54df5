"""Words as a model's tokens, cut into windows that it can take."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from gardenpath.core.errors import InputError

if TYPE_CHECKING:
    from gardenpath.lm.model import LanguageModel

LONGEST_DEFAULT_WINDOW = 2048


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


class Tokenised:
    """Texts in tokens. One of n tokens has n + 1 states: before each token, and after the last.

    Attributes
    ----------
    spelled : the tokens of each word
    counts, first_state : (n_words,) how many those are, and the state before them
    targets : (n_states,) the token that follows each state; 0 at a text's end
    precision : which products the model may use; see `gardenpath.lm.routes`
    """

    def __init__(
        self,
        model: LanguageModel,
        texts: Texts,
        *,
        window: int | None = None,
        overlap: int | None = None,
        start_token: bool = True,
        precision: str = "auto",
    ) -> None:
        self.model, self.texts, self.precision = model, texts, precision
        self.window, self.overlap = _window_settings(model, window, overlap)
        start = model.vocabulary.start if start_token else None
        self.lead = np.array([] if start is None else [start], np.int64)
        before = np.where(
            texts.starts_text, "start", np.where(texts.space_before, "space", "nothing")
        )
        self.spelled = model.vocabulary.encode_words(texts.words, before.tolist())
        self.counts = counts = np.fromiter(map(len, self.spelled), np.int64, len(self.spelled))
        self.tokens = np.fromiter(chain.from_iterable(self.spelled), np.int64, counts.sum())
        self.text_of_word = np.cumsum(texts.starts_text) - 1
        self.first_state = np.cumsum(counts) - counts + self.text_of_word
        self.text_ends = np.cumsum(np.bincount(self.text_of_word, counts)).astype(np.int64)
        self.targets = np.insert(self.tokens, self.text_ends, 0)

    @property
    def undefined(self) -> np.ndarray:
        """(n_words,) whether a word has no tokens, or one that the model does not know."""
        words = np.repeat(np.arange(len(self.counts)), self.counts)
        missing = self.counts == 0
        missing[words[self.tokens == self.model.vocabulary.unknown]] = True
        return missing

    def by_text(self) -> list[np.ndarray]:
        return np.split(self.tokens, self.text_ends[:-1])


def _window_settings(
    model: LanguageModel, window: int | None, overlap: int | None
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


class Windows:
    """Texts cut to the model's window, so that each state belongs to exactly one piece.

    Attributes
    ----------
    sequences : the tokens of each window
    owned : for each window, the states that its last positions give
    context : (n_states,) how many of the text's tokens the model saw there
    """

    def __init__(self, texts: Tokenised, *, needs_last_state: bool = True) -> None:
        self.sequences: list[np.ndarray] = []
        self.owned: list[range] = []
        self.context = np.zeros(len(texts.targets), np.int64)
        lead = texts.lead
        for number, text in enumerate(texts.by_text()):
            base = texts.text_ends[number] - len(text) + number
            last = len(text) if needs_last_state else len(text) - 1
            left, state = 0, 1 - len(lead)
            while state <= last:
                right = min(left + texts.window - len(lead), last)
                self.sequences.append(np.concatenate([lead, text[left:right]]))
                self.owned.append(range(base + state, base + right + 1))
                self.context[base + state : base + right + 1] = range(
                    state - left, right + 1 - left
                )
                state = right + 1
                left = state - max(texts.overlap, 1 - len(lead))
