"""Where a model would put the full stops in a text that has none."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gardenpath.core.defaults import Progress
from gardenpath.lm.scoring import score_words
from gardenpath.lm.texts import Texts, Tokenised

if TYPE_CHECKING:
    from gardenpath.lm.model import LanguageModel

# Given more context, a model learns that the text is unpunctuated and stops expecting marks.
_WINDOW = 32


def sentence_end_odds(
    model: LanguageModel,
    words: Sequence[str],
    space_before: np.ndarray,
    progress: Progress | None,
) -> np.ndarray:
    """Log odds, after each word, of a full stop and a fresh start against running on.

    Each reading is judged by the next two words.
    """
    running = Texts(words, space_before, np.arange(len(words)) == 0)
    windowed = Tokenised(model, running, window=_WINDOW, overlap=_WINDOW // 2)
    values = score_words(windowed, ["sentence_end"], progress).values
    pairs = [
        w for pair in zip(map(str.capitalize, words[1:]), words[2:], strict=False) for w in pair
    ]
    openings = Texts(pairs, np.repeat(space_before[2:], 2), np.arange(len(pairs)) % 2 == 0)
    afresh = score_words(Tokenised(model, openings), [], progress).values["raw_surprisal"]
    running_on = values["raw_surprisal"][1:-1] + values["raw_surprisal"][2:]
    odds = np.log(values["sentence_end"][:-2]) - afresh.reshape(-1, 2).sum(1) + running_on
    return np.nan_to_num(np.append(odds, [np.nan] * 2), nan=-np.inf)
