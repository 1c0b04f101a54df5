"""Which columns of a table say which text, and which word of it, a row is about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import InputError, listing

ColumnNames = str | Sequence[str] | None


@dataclass(frozen=True)
class Keys:
    """Column names. No ``stimulus`` column means one text; no ``position``, row order."""

    word: str | None
    stimulus: tuple[str, ...]
    position: str | None

    def stimulus_labels(self, table: pd.DataFrame, default: str = "1") -> pd.Series:
        if not self.stimulus:
            return pd.Series(default, index=table.index, dtype="str")
        parts = [columns.labels(table[name]) for name in self.stimulus]
        for name, part in zip(self.stimulus, parts, strict=True):
            _refuse_gaps(table, name, (part == "").to_numpy())
        return parts[0].str.cat(parts[1:], sep="/") if parts[1:] else parts[0]

    def positions(self, table: pd.DataFrame) -> np.ndarray:
        if self.position is None:
            stimuli = self.stimulus_labels(table)
            return stimuli.groupby(stimuli.to_numpy()).cumcount().to_numpy() + 1.0
        values = columns.numbers(table, self.position)
        _refuse_gaps(table, self.position, ~np.isfinite(values))
        return values


def _refuse_gaps(table: pd.DataFrame, name: str, empty: np.ndarray) -> None:
    if empty.any():
        raise InputError(
            f"{columns.source_of(table)}, row {table.index[empty][0]}: column {name!r} is empty, "
            "so the row belongs nowhere. Fill it in or delete the row."
        )


def split_names(names: ColumnNames) -> list[str]:
    """Accept one name, several, or several joined by commas."""
    parts = [names] if isinstance(names, str) else names or []
    return [name.strip() for part in parts for name in part.split(",") if name.strip()]


def split_pairs(
    contrasts: Sequence[str | tuple[str, str]], choices: Sequence[str]
) -> list[tuple[str, str]]:
    """Read one contrast or several."""
    given = [contrasts] if isinstance(contrasts, str) else contrasts
    return [_split_pair(contrast, choices) for contrast in given]


def _split_pair(contrast: str | tuple[str, str], choices: Sequence[str]) -> tuple[str, str]:
    """Read ``A,B``, where A and B may hold commas of their own."""
    text = contrast if isinstance(contrast, str) else ",".join(contrast)
    for comma in (place for place, letter in enumerate(text) if letter == ","):
        first, second = text[:comma].strip(), text[comma + 1 :].strip()
        if first in choices and second in choices and first != second:
            return first, second
    raise InputError(f"--contrast {text!r} must be A,B with both among: {listing(choices)}.")


def find_keys(
    table: pd.DataFrame,
    *,
    word: str | None = None,
    stimulus: ColumnNames = None,
    position: str | None = None,
) -> Keys:
    """Take the columns given, and find the others by their usual names.

    An empty string says that there is no such column.
    """
    word = _one(table, word, columns.WORD_NAMES, "--word-column")
    position = _one(table, position, columns.POSITION_NAMES, "--position-column")
    if stimulus is not None:
        names = [
            columns.require_column(table, n, "--stimulus-column") for n in split_names(stimulus)
        ]
        return Keys(word, tuple(names), position)
    candidates = columns.find_columns(table, columns.STIMULUS_NAMES)
    for name in candidates:
        if name == "stimulus_id" or _separates_texts(table, name, word, position):
            return Keys(word, (name,), position)
    # A column called "text" often holds the word again, with its punctuation.
    if doubtful := [name for name in candidates if name.lower() != "text"]:
        raise InputError(
            f"{columns.source_of(table)}: it is not clear which rows form one text; "
            f"{listing(map(repr, doubtful))} alone cannot tell. Name the columns with "
            "--stimulus-column (several as A,B; '' for a single text) and --position-column, "
            "or, if the rows hold contexts, annotate them with --context-column."
        )
    return Keys(word, (), position)


def _one(table: pd.DataFrame, given: str | None, usual: Sequence[str], option: str) -> str | None:
    if given is None:
        return next(iter(columns.find_columns(table, usual)), None)
    return columns.require_column(table, given, option) if given else None


def _separates_texts(
    table: pd.DataFrame, name: str, word: str | None, position: str | None
) -> bool:
    codes, distinct = pd.factorize(table[name], use_na_sentinel=False)
    if len(distinct) == len(table) > 1 and (position is None or table[position].is_unique):
        return False
    if position is None:
        return np.count_nonzero(np.diff(codes)) == len(distinct) - 1
    if word is None:
        return True
    spelled = table.loc[table[word] != "", [name, position, word]].drop_duplicates()
    # A stray misspelling is reported later; many clashes mean that texts are mixed.
    return spelled.duplicated([name, position]).mean() < 0.01
