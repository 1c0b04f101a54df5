import re
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from gardenpath.core.errors import InputError
from gardenpath.predictors.base import INFORMATION
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.character_measure import CharacterMeasure, Letters
from gardenpath.predictors.registry import register

_AREA = re.compile(r"full|fixed|ahead|(?:fixed|dynamic|ahead)\d{1,3}")
_FIXED = 3


@register("focal")
@dataclass(frozen=True, kw_only=True)
class Focal(CharacterMeasure):
    """Surprisal of the characters in the word's focal area, summed over tokenisations.

    Attributes
    ----------
    area : ``full``; ``fixed``, the first three characters; ``dynamicN``, those within N of
        the middle of the region before; ``aheadN``, the region and N more; or ``ahead``,
        the region and the next
    space : which of its spaces a region owns
    region : a column whose changes start a new region; by default each word is one
    span : in place of an area, a column with a part of each word, or ``START:END`` in
        characters from the word's start
    """

    units: ClassVar = {"focal": INFORMATION}
    citations: ClassVar = ("vieira2025", "giulianelli2024b")

    area: str = "full"
    space: Literal["leading", "trailing"] = "leading"
    region: str | None = None
    span: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not _AREA.fullmatch(self.area.lower()):
            raise InputError(
                f"focal:area cannot be {self.area!r}. Use full, fixed, dynamic7, dynamic8, "
                "ahead3 to ahead7, or ahead."
            )
        if self.span and (self.region or self.area != "full"):
            raise InputError("focal: give a span, or else an area and a region.")

    def inputs(self, batch: Batch) -> dict[str, Any]:
        own = {"regions": batch.starts_unit(self.region or "none")}
        return (
            super().inputs(batch)
            | own
            | {"spans": self.span and batch.labels(self.span).to_numpy(str)}
        )

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        given = self._given_spans(batch) if self.span else None
        letters, opens = self.letters(batch), batch.starts_unit(self.context)
        text = np.cumsum(opens) - 1
        text_start = letters.starts[opens][text]
        text_stop = np.append(letters.starts[opens][1:], len(letters.text))[text]
        if given is not None:
            starts, stops = np.clip(
                letters.starts + np.nan_to_num(given).astype(int), text_start, text_stop
            )
            return {"focal": np.where(np.isnan(given[0]), np.nan, letters.sums(starts, stops))}
        region = np.cumsum(batch.starts_unit(self.region or "none") | opens)
        real = np.flatnonzero(letters.stops > letters.starts)
        _, first, of_word = np.unique(region[real], return_index=True, return_inverse=True)
        values = np.full(len(region), np.nan)
        if len(real):
            firsts = real[first]
            starts, stops = self._areas(letters, firsts, text[firsts], text_stop[firsts])
            values[real] = letters.sums(starts, stops)[of_word]
        return {"focal": values}

    def _areas(
        self, letters: Letters, firsts: np.ndarray, text: np.ndarray, text_stop: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the span of each region's area, given the region's first word."""
        starts = letters.starts[firsts] - letters.has_space[firsts] * (self.space == "leading")
        stops = np.minimum(np.append(starts[1:], len(letters.text)), text_stop)
        kind = self.area.lower().rstrip("0123456789")
        size = int(self.area[len(kind) :] or _FIXED)
        if kind == "fixed":
            stops = starts + size
        elif kind == "dynamic":
            reach = np.clip(np.roll(starts + -(-(stops - starts) // 2), 1) + size, starts, stops)
            stops = np.where(np.diff(text, prepend=-1) > 0, stops, reach)
        elif kind == "ahead":
            stops = stops + size if self.area[len(kind) :] else np.append(stops[1:], stops[-1])
        return starts, np.minimum(stops, text_stop)

    def _given_spans(self, batch: Batch) -> np.ndarray:
        """Return (2, n_words) offsets from each word's start; NaN for an empty cell."""
        assert self.span is not None
        spans = np.full((len(batch.words), 2), np.nan)
        words = batch.tokenised(self.reading).texts.words
        cells = batch.labels(self.span).str.normalize("NFC")
        for place, (word, cell) in enumerate(zip(words, cells, strict=True)):
            if (found := re.fullmatch(r"(-?\d{1,6}):(-?\d{1,6})", cell)) and cell not in word:
                spans[place] = sorted(map(int, found.groups()))
            elif cell and word.count(cell) == 1:
                spans[place] = word.index(cell), word.index(cell) + len(cell)
            elif cell:
                raise InputError(
                    f"Column {self.span!r}: {cell!r} is {word.count(cell)} times in {word!r}. Give "
                    "a part that is there once, or START:END in characters, such as 0:2."
                )
        return spans.T
