"""Finding columns by name, and reading their cells as numbers or labels."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gardenpath.core.errors import InputError, suggestion

WORD_NAMES = ("word", "words", "ia", "ia_label", "eachword", "token")
STIMULUS_NAMES = (
    *("stimulus_id", "stimulus", "text_id", "text", "story_id", "story", "item_id", "item"),
    *("trialid", "sent_id", "sentence_id", "section", "passage", "unique_paragraph_id"),
)
POSITION_NAMES = (
    *("word_index", "position", "word_position", "word_pos", "word_number", "wordn"),
    *("zone", "ianum", "ia_id"),
)
SENTENCE_NAMES = ("sentence_index", "sentence", "sentence_id")

_MISSING = ["", "na", "nan", "n/a", "#n/a", "null", "none", ".", "-", "--", "–", "—"]
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_GROUPED = r"[1-9][0-9]{{0,2}}(?:[{0} '’][0-9]{{3}})+"
_NUMBER = {
    point: rf"[+-]?(?:(?:[0-9]+|{_GROUPED.format(group)})(?:[{point}][0-9]*)?|[{point}][0-9]+)"
    rf"{_EXPONENT}|[+-]?(?i:inf)"
    for point, group in (".,", ",.")
}


def source_of(table: pd.DataFrame) -> str:
    return table.attrs.get("source", "the table")


def _fold(name: object) -> str:
    return re.sub(r"[\s_.-]", "", str(name)).casefold()


def find_columns(table: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """Return the columns that go by these names, ignoring case, spaces and underscores."""
    found = []
    for name in names:
        if name in table.columns:
            found.append(name)
        elif len(alike := [col for col in table.columns if _fold(col) == _fold(name)]) == 1:
            found.append(alike[0])
    return list(dict.fromkeys(found))


def require_column(table: pd.DataFrame, name: str, option: str) -> str:
    if found := find_columns(table, [name]):
        return found[0]
    raise InputError(
        f"{source_of(table)} has no column {name!r} ({option}). {suggestion(name, table.columns)}"
    )


def labels(column: pd.Series) -> pd.Series:
    """Read cells as text, so that ``07`` and ``7`` differ but ``7`` and ``7.0`` do not."""
    if pd.api.types.is_float_dtype(column) and (column.dropna() % 1 == 0).all():
        column = column.astype("Int64")
    return column.astype("str").fillna("").str.strip()


def numbers(table: pd.DataFrame, name: str) -> np.ndarray:
    """Read a column as floats, or name the first cell that is not a number."""
    column = table[name]
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=float, na_value=np.nan)
    cells = _Cells(column)
    if (values := cells.parse(cells.decimal_mark())) is not None:
        return values[cells.codes]
    reason, culprits = cells.complaint()
    row = int(np.flatnonzero(culprits[cells.codes])[0])
    raise InputError(
        f"{source_of(table)}, row {table.index[row]}, column {name!r}: {column.iloc[row]!r} "
        f"{reason}"
    )


def is_mostly_numbers(column: pd.Series) -> bool:
    """Tell a numeric column, perhaps with typing errors, from a column of categories."""
    if pd.api.types.is_numeric_dtype(column):
        return True
    cells = _Cells(column)
    numeric = cells.fits["."] | cells.fits[","]
    return not isinstance(column.dtype, pd.CategoricalDtype) and (
        (numeric & ~cells.missing).sum() > (~numeric).sum()
    )


def with_numbers(table: pd.DataFrame, *, text: Collection[str] = ()) -> pd.DataFrame:
    """Turn text columns into numbers wherever that loses nothing."""
    pending = {
        name: _Cells(column)
        for name, column in table.items()
        if name not in text and isinstance(column.dtype, pd.StringDtype)
    }
    marks = {name: cells.decimal_mark() for name, cells in pending.items()}
    evidence = set(marks.values()) - {None}
    usual = evidence.pop() if len(evidence) == 1 else None
    typed = table.copy()
    for name, cells in pending.items():
        values = cells.parse(marks[name] or usual)
        if values is not None and not cells.are_identifiers(values):
            typed[name] = cells.as_array(values)
    return typed


class _Cells:
    """A column's distinct cells, and the decimal marks under which each is a number."""

    def __init__(self, column: pd.Series) -> None:
        self.codes, distinct = pd.factorize(column.astype("str").fillna(""))
        # Arrow is called directly, as pandas' string methods take longer than a column's work.
        text = pc.utf8_normalize(pa.array(distinct, pa.large_string()), form="NFKC")
        self._text = pc.replace_substring(pc.utf8_trim_whitespace(text), "−", "-")
        self.missing = np.asarray(pc.is_in(pc.utf8_lower(self._text), pa.array(_MISSING)))
        self.fits = {mark: self.missing | self._are(pattern) for mark, pattern in _NUMBER.items()}

    def _are(self, pattern: str) -> np.ndarray:
        return np.asarray(pc.match_substring_regex(self._text, f"^(?:{pattern})$"))

    def _have_commas(self) -> np.ndarray:
        return np.asarray(pc.match_substring(self._text, ","))

    def decimal_mark(self) -> str | None:
        """Return the mark that the cells settle, if they do."""
        possible = [mark for mark, fits in self.fits.items() if fits.all()]
        return possible[0] if len(possible) == 1 else None

    def parse(self, mark: str | None) -> np.ndarray | None:
        if mark is None and self._have_commas().any():
            return None
        if not self.fits[mark := mark or "."].all():
            return None
        digits = pc.replace_substring_regex(self._text, f"[^0-9a-zA-Z{mark}+-]", "")
        digits = pc.if_else(self.missing, "nan", pc.replace_substring(digits, ",", "."))
        return np.array(digits.cast(pa.float64()))

    def are_identifiers(self, values: np.ndarray) -> bool:
        """Leading zeros, very long digits, or ``1.1`` beside ``1.10`` mark labels."""
        present = values[~self.missing]
        return bool(
            not len(present)
            or self._are("0[0-9]+|[0-9]{16,}").any()
            or len(np.unique(present)) < len(self._text.filter(pa.array(~self.missing)).unique())
        )

    def as_array(self, values: np.ndarray) -> np.ndarray | pd.api.extensions.ExtensionArray:
        if not (self.missing | self._are("[+-]?[0-9]+")).all():
            return values[self.codes]
        if self.missing.any():
            return pd.array(values[self.codes], dtype="Int64")
        return values[self.codes].astype(np.int64)

    def complaint(self) -> tuple[str, np.ndarray]:
        point, comma = self.fits["."], self.fits[","]
        if (neither := ~(point | comma)).any():
            return "is not a number. Correct it or leave the cell empty.", neither
        if point.all():
            reason = "could have a decimal comma or a thousands comma. Write it without a comma."
            return reason, self._have_commas()
        return "has a decimal comma, but other cells have a point. Use one of them.", ~point
