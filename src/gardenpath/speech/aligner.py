"""Finding each word's frames, a stretch of the recording at a time."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from gardenpath.core.script import straighten, strip_punctuation
from gardenpath.speech.viterbi import best_path, with_extra_columns

if TYPE_CHECKING:
    from gardenpath.speech.recogniser import Recogniser

_GAP, _SPEECH, _ANYTHING = -3, -2, -1
_SPOKEN_SIGNS = "&%+=§@°$£€"
# In seconds: how much is decoded at once, and how much of that waits for more evidence.
_STRETCH, _UNSETTLED = 60, 15
_MOST_LETTERS_A_SECOND = 40
_PAUSE, _LEAD, _LAG = 0.16, 0.10, 0.24
_ABOVE_SILENCE = 0.25


def aligned(
    words: Sequence[str], model: Recogniser, frames: Iterable[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Return (n_words, 3) onset, offset and confidence; NaN for a word that was not found."""
    spelled = [_states(word, model) for word in words]
    waiting = [number for number, states in enumerate(spelled) if states]
    found = np.full((len(words), 3), np.nan)
    held: list[np.ndarray] = []
    loudness, start = [], 0

    def settle(*, is_last: bool) -> None:
        nonlocal start
        scores = np.vstack(held)
        sizes = np.cumsum([len(spelled[n]) + 1 for n in waiting[: len(scores)]], dtype=int)
        count = sizes.searchsorted(2 * _MOST_LETTERS_A_SECOND * model.step * len(scores), "right")
        gaps = np.append(0, sizes[:count])
        states = np.array([_GAP, *(s for n in waiting[:count] for s in (*spelled[n], _GAP))])
        previous = np.full(len(states), -1)
        previous[gaps[1:]] = gaps[:-1]
        path = best_path(
            scores, states % scores.shape[1], previous, is_last and count == len(waiting)
        )
        firsts, stops = path.searchsorted(gaps[:-1], "right"), path.searchsorted(gaps[1:])
        keep = len(scores) if is_last else len(scores) - round(_UNSETTLED / model.step)
        done = int(np.count_nonzero(stops <= keep))
        keep = min(keep, firsts[done]) if done < count else keep
        for is_wild, run in groupby(range(done), lambda n: _SPEECH in spelled[waiting[n]]):
            heard = [n for n in run if firsts[n] < stops[n]]
            if is_wild and heard[1:]:
                _share_out(heard, [words[waiting[n]] for n in heard], firsts, stops, scores, model)
            for n in heard:
                own = np.arange(firsts[n], stops[n])
                own = own[path[own] % 2 == 1] if not is_wild else own
                confidence = np.nan if is_wild else np.exp(scores[own, states[path[own]]]).mean()
                found[waiting[n]] = start + firsts[n], start + stops[n], confidence
        del waiting[:done]
        held[:], start = [scores[keep:]], start + keep

    for scores, levels in frames:
        held.append(with_extra_columns(scores, model.blank, model.space))
        loudness.append(levels)
        if sum(map(len, held)) * model.step >= _STRETCH:
            settle(is_last=False)
    if held:
        settle(is_last=True)
    if len(timed := np.flatnonzero(~np.isnan(found[:, 0]))):
        edges = _boundaries(found[timed, :2].astype(int), np.concatenate(loudness), model.step)
        found[timed, :2] = (edges * model.step).round(3)
    return found


def _states(word: str, model: Recogniser) -> list[int]:
    """Letters with blanks between them. Any speech can stand for a numeral or a foreign script."""
    symbols: list[int] = []
    for letter in straighten(word if not any(map(str.isalnum, word)) else _core(word)):
        bare = unicodedata.normalize("NFKD", letter)[0]
        forms = [form for one in (letter, bare) for form in (one, one.upper(), one.lower())]
        if letter.isdigit() or letter in _SPOKEN_SIGNS:
            return [_SPEECH, _ANYTHING, _SPEECH]
        if known := [model.letters[form] for form in forms if form in model.letters]:
            symbols += known[:1] * (letter.isalpha() or bool(symbols))
    if not symbols:
        return [_SPEECH, _ANYTHING, _SPEECH] * any(map(str.isalpha, word))
    # Parts joined by a hyphen or a stop are spoken as separate words.
    between = model.blank if strip_punctuation(word).replace("'", "").isalpha() else _GAP
    return [state for symbol in symbols for state in (between, symbol)][1:]


def _core(word: str) -> str:
    return word if any(sign in word for sign in _SPOKEN_SIGNS) else strip_punctuation(word)


def _share_out(
    run: list[int],
    words: list[str],
    firsts: np.ndarray,
    stops: np.ndarray,
    scores: np.ndarray,
    model: Recogniser,
) -> None:
    """Part neighbouring numerals at the space nearest to each one's share of the digits."""
    heard = scores[firsts[run[0]] : stops[run[-1]], :_GAP].argmax(1)
    letters = np.flatnonzero((heard != model.blank) & (heard != model.space))
    cuts = np.flatnonzero(np.diff(np.cumsum(heard == model.space)[letters])) + 1
    shares = np.cumsum([max(1, sum(map(_length_when_spoken, word))) for word in words])
    if len(cuts) >= len(run) - 1:
        origin = firsts[run[0]]
        for place, share in enumerate(shares[:-1] / shares[-1]):
            choice = np.abs(
                cuts[: len(cuts) - (len(run) - 2 - place)] - share * len(letters)
            ).argmin()
            stops[run[place]], firsts[run[place + 1]] = (
                origin + letters[cuts[choice] - 1] + 1,
                origin + letters[cuts[choice]],
            )
            cuts = cuts[choice + 1 :]


def _length_when_spoken(character: str) -> float:
    """Roughly, in digits."""
    return 1.5 if character in "$£€%°" else float(character.isalnum() and character != "0")


def _boundaries(letters: np.ndarray, loudness: np.ndarray, step: float) -> np.ndarray:
    """Go from the frames of a word's first and last letter to its edges.

    Letters are brief spikes inside their sounds. Words in a row meet halfway between them, and
    beside a pause a word reaches as far as the sound does.
    """
    quiet, loud = np.quantile(loudness, [0.05, 0.9])
    is_silent = loudness < max(quiet, loud - 50) + _ABOVE_SILENCE * min(loud - quiet, 50)
    stops, starts = np.append(0, letters[:, 1]), np.append(letters[:, 0], len(loudness))
    beginnings = (stops + starts) / 2
    ends = beginnings.copy()
    for gap, (stop, start) in enumerate(zip(stops, starts, strict=True)):
        silent = stop + np.flatnonzero(is_silent[stop:start])
        if (
            (start - stop) * step > _LEAD + _LAG
            or gap in (0, len(letters))
            or len(silent) * step >= _PAUSE / 2
        ):
            ends[gap] = min([stop + _LAG / step, start, *silent[:1]])
            beginnings[gap] = max([start - _LEAD / step, stop, *(silent[-1:] + 1)])
    return np.column_stack([beginnings[:-1], ends[1:]])
