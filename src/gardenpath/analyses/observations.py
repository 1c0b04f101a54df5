"""One value for each word and response, with an account of every row left out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gardenpath.analyses.word_table import WordTable
from gardenpath.core.errors import log
from gardenpath.core.keys import ColumnNames
from gardenpath.core.signal import Signal
from gardenpath.responses import joining
from gardenpath.responses.reader import count_participants
from gardenpath.stats.expressions import rows_where


@dataclass(frozen=True, eq=False)
class Observations:
    """Responses averaged over participants.

    Attributes
    ----------
    means : (n_words, n_responses), NaN where a word has no usable value
    dropped : response, reason and count for the measurements that no mean includes
    places, values : each measurement's word, and (n_rows, n_responses) with NaN if not usable
    """

    means: np.ndarray
    dropped: list[tuple[str, str, int]]
    participants: int | None
    places: np.ndarray
    values: np.ndarray
    _rows: pd.DataFrame
    _words: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        return _beside(self._rows, self._words, self.places)


def places_of(words: WordTable, signal: Signal, *, on: ColumnNames, offset: int) -> np.ndarray:
    if signal.rows is words.order.table:
        return words.order.word_of_row
    return joining.join(words.rows, words.keys, signal.rows, on=on, offset=offset)


def observe(
    words: WordTable, signal: Signal, *, where: str | None, on: ColumnNames, offset: int
) -> Observations:
    """Give each measurement to its word, filter, and average."""
    places = places_of(words, signal, on=on, offset=offset)
    unmatched = {
        "no such word in the word table": places == joining.NO_WORD,
        "its word differs from the word table's": places == joining.OTHER_WORD,
    }
    if where:
        passes = rows_where(_beside(signal.rows, words.rows, places), where)
        unmatched["excluded by --where"] = ~passes & (places >= 0)

    means, dropped, kept = [], [], ~np.any(list(unmatched.values()), axis=0)
    participants = count_participants(signal.rows[kept])
    for channel, values in zip(signal.channels, signal.values.T, strict=True):
        usable = kept & np.isfinite(values)
        own = signal.unusable.get(channel, np.full(len(values), "empty"))[kept & ~usable]
        counts = {reason: rows.sum() for reason, rows in unmatched.items()}
        counts |= pd.Series(own).value_counts().to_dict()
        ranked = sorted(counts.items(), key=lambda pair: -pair[1])
        dropped += [(channel, str(reason), int(count)) for reason, count in ranked if count]
        totals = np.bincount(places[usable], values[usable], len(words))
        with np.errstate(invalid="ignore"):
            means.append(totals / np.bincount(places[usable], minlength=len(words)))
        if participants:
            log.info(
                "%s: %d participants; %d of %d rows usable%s.",
                *(channel, participants, usable.sum(), len(usable)),
                "".join(f", {n} {reason}" for name, reason, n in dropped if name == channel),
            )
    single = np.where(kept[:, None], signal.values, np.nan)
    return Observations(
        np.column_stack(means),
        dropped,
        participants,
        places.clip(0),
        single,
        signal.rows,
        words.rows,
    )


def _beside(rows: pd.DataFrame, words: pd.DataFrame, places: np.ndarray) -> pd.DataFrame:
    """Put each word's own columns beside its measurements."""
    extra = words.loc[:, ~words.columns.isin(rows.columns)].iloc[np.maximum(places, 0)]
    return pd.concat([rows, extra.set_axis(rows.index)], axis=1)
