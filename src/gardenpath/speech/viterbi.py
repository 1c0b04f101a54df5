"""The likeliest path of a transcript's letters through a CTC model's frames."""

import numba
import numpy as np

# Costs in nats: of a frame of speech that the transcript lacks, and of a letter never spoken.
_EXTRA_SPEECH, _UNSPOKEN_LETTER = 4.0, 5.0
_ANY_SPEECH = 0.3
_SKIP = 3


def with_extra_columns(scores: np.ndarray, blank: int, space: int | None) -> np.ndarray:
    """Append the scores of a gap between words, and of a word that cannot be spelled."""
    silent = [blank] if space is None else [blank, space]
    speech = np.delete(scores, silent, 1).max(1)
    gap = np.maximum(np.logaddexp.reduce(scores[:, silent], 1), speech - _EXTRA_SPEECH)
    return np.column_stack([scores, gap, speech - _ANY_SPEECH, scores.max(1) - _ANY_SPEECH / 10])


@numba.njit(cache=True)
def best_path(
    scores: np.ndarray, states: np.ndarray, previous_gap: np.ndarray, to_end: bool
) -> np.ndarray:
    """Return each frame's state. Even states are blanks or gaps, and odd ones letters.

    Parameters
    ----------
    states : each one's column of ``scores``
    previous_gap : for the gap after a word, the gap before it, and otherwise −1
    to_end : the path must finish the transcript; otherwise it stops where it is likeliest
    """
    frames, size = len(scores), len(states)
    moves = np.zeros((frames + 1, size), np.uint8)
    best = np.full(size, -np.inf)
    best[0] = 0
    for frame in range(frames + 1):
        for state in range(size - 1 if frame else -1, -1, -1):
            score, move = best[state], 0
            if state and best[state - 1] > score:
                score, move = best[state - 1], 1
            is_inside = state % 2 == 1 and state > 1 and previous_gap[state - 1] < 0
            if is_inside and states[state] != states[state - 2] and best[state - 2] > score:
                score, move = best[state - 2], 2
            best[state], moves[frame, state] = score + scores[frame - 1, states[state]], move
        for state in range(size):
            before = previous_gap[state]
            if before >= 0:
                score = best[before] - _UNSPOKEN_LETTER * (state - before) / 2
                if score > best[state]:
                    best[state], moves[frame, state] = score, _SKIP
    last = size - 1 if size == 1 or best[-1] >= best[-2] else size - 2
    return _traced(moves, previous_gap, last if to_end else int(np.argmax(best)))


@numba.njit(cache=True)
def _traced(moves: np.ndarray, previous_gap: np.ndarray, state: int) -> np.ndarray:
    frames = len(moves) - 1
    path = np.zeros(frames, np.int64)
    for frame in range(frames, 0, -1):
        while moves[frame, state] == _SKIP:
            state = previous_gap[state]
        path[frame - 1] = state
        state -= int(moves[frame, state])
    return path
