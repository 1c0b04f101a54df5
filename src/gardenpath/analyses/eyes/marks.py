"""What a fixation's reader and word contribute to the models."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from gardenpath.core import columns
from gardenpath.core.errors import InputError
from gardenpath.core.keys import find_keys
from gardenpath.responses import joining
from gardenpath.responses.fixations import Table, as_table
from gardenpath.responses.scanpaths import Scanpaths
from gardenpath.stats.expressions import Evaluator

DURATION, MISSING = "duration", "no value"
# Precisions of the priors that keep a reader with few fixations near the others.
_READER, _READER_BY_MARK, _MARK = 8.0, 30.0, 0.1


def word_marks(
    paths: Scanpaths, words: Table | None, names: list[str]
) -> tuple[pd.DataFrame, dict]:
    """Return each mark's value for each of ``paths.words``, and the marks' provenance."""
    table = paths.words
    if words is not None:
        given = as_table(words)
        own = table[["stimulus_id", "word_index", "word"]]
        own.attrs = {"source": "the boxes"}
        keys = find_keys(given.drop(columns=list(given.attrs.get("provenance", {}))))
        on = [f"stimulus_id={name}" for name in keys.stimulus] + ["word_index"]
        places = joining.join(given, keys, own, on=on, offset=0)
        table = given.reset_index(drop=True).reindex(places).reset_index(drop=True)
        table.attrs = given.attrs
    if "length" in names and not columns.find_columns(table, ["length"]):
        table = table.assign(length=paths.words["word"].str.len())
    evaluate = Evaluator(table, "--mark")
    values = pd.DataFrame({name: evaluate(name) for name in names if name != DURATION}, table.index)
    if text := [name for name in values if values[name].dtype.kind != "f"]:
        raise InputError(f"--mark {text[0]} must be a number.")
    recorded = table.attrs.get("provenance", {})
    return values.where(np.isfinite), {
        name: recorded[name] for name in evaluate.used if name in recorded
    }


@dataclass(frozen=True, eq=False)
class Features:
    """A column for each term, followed by its product with each reader.

    Attributes
    ----------
    marks : for each, the lowest and highest value in training, which become 0 and 1
    flagged : if a fixation lacks one of these, or is on no word, it has a column that says so,
        and all of them are 0. A mark must do better than that column alone.
    """

    readers: list[str]
    marks: dict[str, tuple[float, float]]
    flagged: list[str]

    @property
    def terms(self) -> list[str]:
        return ["Intercept", *[MISSING] * bool(self.flagged), *self.marks]

    @property
    def names(self) -> list[tuple[str, str]]:
        return [(term, reader) for term in self.terms for reader in ["", *self.readers]]

    @property
    def priors(self) -> np.ndarray:
        own = np.array([[_MARK, *[_READER_BY_MARK] * len(self.readers)]] * len(self.terms))
        own[0] = [0, *[_READER] * len(self.readers)]
        return own.ravel()

    def scaled(self, values: dict[str, np.ndarray]) -> list[np.ndarray]:
        """Return a row for each term but the intercept."""
        missing = np.isnan([values[name] for name in self.flagged]).any(0)
        rows = [
            np.where(missing & (name in self.flagged), 0, (values[name] - low) / (high - low or 1))
            for name, (low, high) in self.marks.items()
        ]
        return [missing.astype(float)] * bool(self.flagged) + rows

    def matrix(self, readers: np.ndarray, values: dict[str, np.ndarray]) -> Any:
        """``readers`` are places in ``self.readers``; −1 gets only the shared terms."""
        terms = np.vstack([np.ones(len(readers)), *self.scaled(values)]).T
        width = len(self.readers) + 1
        shared = np.broadcast_to(np.arange(terms.shape[1]) * width, terms.shape)
        own = (readers >= 0)[:, None] * bool(self.readers)
        cells = (
            np.hstack([terms, terms * own]),
            np.hstack([shared, shared + own * (readers[:, None] + 1)]),
        )
        starts = np.arange(len(readers) + 1) * 2 * terms.shape[1]
        found = scipy.sparse.csr_array(
            (cells[0].ravel(), cells[1].ravel(), starts), (len(readers), len(self.names))
        )
        found.sum_duplicates()
        return found
