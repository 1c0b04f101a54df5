"""Where words stood on the screen, and which of them a point falls on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import InputError

EDGES = {
    "left": ("x_left", "left", "ia_left", "x_min", "x_start", "x1", "top_left_x", "start_x"),
    "right": ("x_right", "right", "ia_right", "x_max", "x_end", "x2", "end_x"),
    "top": ("y_top", "top", "ia_top", "y_min", "y_start", "y1", "top_left_y", "start_y"),
    "bottom": ("y_bottom", "bottom", "ia_bottom", "y_max", "y_end", "y2", "end_y"),
}
SPACES = {"half": 0.5, "before": 1.0, "after": 0.0}
"""How much of the space before a word belongs to that word."""

_CELLS_AT_ONCE = 4_000_000
_WIDEST_SPACE = 2.5


def read_edges(table: pd.DataFrame) -> pd.DataFrame | None:
    """Return each row's box, or None if the table has only words."""
    found = {edge: columns.find_columns(table, names)[:1] for edge, names in EDGES.items()}
    edges = pd.DataFrame(
        {edge: columns.numbers(table, own[0]) for edge, own in found.items() if own}
    )
    if not edges.shape[1]:
        return None
    for start, stop, size in (("left", "right", "width"), ("top", "bottom", "height")):
        if stop not in edges and start in edges and (own := columns.find_columns(table, [size])):
            edges[stop] = edges[start] + columns.numbers(table, own[0])
    if absent := [edge for edge in EDGES if edge not in edges]:
        raise InputError(f"{columns.source_of(table)} needs a column {EDGES[absent[0]][0]!r}.")
    edges["top"], edges["bottom"] = np.sort(edges[["top", "bottom"]]).T
    if (bad := ~((edges["left"] < edges["right"]) & (edges["top"] < edges["bottom"]))).any():
        raise InputError(
            f"{columns.source_of(table)}, row {table.index[bad.argmax()]}: this box has a missing "
            "edge or no area. Its left edge must be less than its right."
        )
    return edges[list(EDGES)]


@dataclass(frozen=True, eq=False)
class Layout:
    """One screen.

    Attributes
    ----------
    boxes : (n_words, 4) left, right, top and bottom, in reading order
    words, letters : (n_words,) each one's row in a table of words, and its length
    """

    boxes: np.ndarray
    words: np.ndarray
    letters: np.ndarray

    def locate(self, x: np.ndarray, y: np.ndarray, space: str) -> tuple[np.ndarray, np.ndarray]:
        """Return each point's word or −1, and its character, from 1; 0 is a space before it."""
        left, right, top, bottom = self.boxes.T
        start, stop = self._widened(SPACES[space])
        words = np.empty(len(x), np.int64)
        for first in range(0, len(x), step := max(1, _CELLS_AT_ONCE // len(left))):
            across, down = x[first : first + step, None], y[first : first + step, None]
            inside = (start <= across) & (across < stop) & (top <= down) & (down < bottom)
            words[first : first + step] = np.where(inside.any(1), inside.argmax(1), -1)
        # A recorded box often takes in a space, which shows in a common pitch of n + 1 letters.
        width = right - left
        padded = np.std(width / (self.letters + 1)) < np.std(width / self.letters)
        pitch = width / (self.letters + padded)
        lead = padded * SPACES[space] * pitch
        characters = np.floor((x - (left + lead)[words]) / pitch[words]) + 1
        return words, np.where(words < 0, np.nan, characters.clip(0, self.letters[words] + 1))

    def _widened(self, share: float) -> tuple[np.ndarray, np.ndarray]:
        """Share out the spaces between boxes. A line's ends get as much as its spaces."""
        left, right, top, bottom = self.boxes.T
        order = np.lexsort((left, top))
        gaps = left[order][1:] - right[order][:-1]
        letter = np.median((right - left) / self.letters)
        is_space = (
            (top[order][1:] < bottom[order][:-1]) & (gaps >= 0) & (gaps < _WIDEST_SPACE * letter)
        )
        usual = np.median(gaps[is_space]) if is_space.any() else 0.0
        gaps = np.concatenate([[usual], np.where(is_space, gaps, usual), [usual]])
        start, stop = left.copy(), right.copy()
        start[order] -= share * gaps[:-1]
        stop[order] += (1 - share) * gaps[1:]
        return start, stop
