"""One value for each word and response, with an account of every row left out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gardenpath.analyses.word_table import WordTable
from gardenpath.core.errors import InputError, log
from gardenpath.core.keys import ColumnNames
from gardenpath.core.signal import Signal
from gardenpath.responses import joining
from gardenpath.responses.reader import count_participants
from gardenpath.stats.expressions import Evaluator


@dataclass(frozen=True, eq=False)
class Observations:
    """Responses averaged over participants.

    Attributes
    ----------
    means : (n_words, n_responses), NaN where a word has no usable value
    dropped : response, reason and count for the measurements that no mean includes
    """

    means: np.ndarray
    dropped: list[tuple[str, str, int]]
    participants: int | None


def observe(
    words: WordTable, signal: Signal, *, where: str | None, on: ColumnNames, offset: int
) -> Observations:
    """Give each measurement to its word, filter, and average."""
    is_own = signal.rows is words.order.table
    if is_own:
        places = words.order.word_of_row
    else:
        places = joining.join(words.rows, words.keys, signal.rows, on=on, offset=offset)
    reasons = np.select(
        [places == joining.NO_WORD, places == joining.OTHER_WORD],
        ["no such word in the word table", "its word differs from the word table's"],
        "",
    ).astype(object)
    if where:
        table = signal.rows if is_own else _beside(signal.rows, words.rows, places)
        verdict = Evaluator(table, "--where")(where)
        if verdict.dtype.kind != "f":
            raise InputError(
                f"--where {where!r} must be a condition, such as \"region == 'verb'\"."
            )
        passes = np.nan_to_num(verdict) != 0
        reasons[~passes & (places >= 0)] = "excluded by --where"

    means, dropped = [], []
    participants = count_participants(signal.rows[reasons == ""])
    for channel, values in zip(signal.channels, signal.values.T, strict=True):
        own = signal.unusable.get(channel, np.where(np.isfinite(values), "", "empty"))
        why = np.where(reasons == "", own, reasons)
        usable = why == ""
        counts = pd.Series(why[~usable]).value_counts().items()
        dropped += [(channel, str(reason), int(count)) for reason, count in counts]
        totals = np.bincount(places[usable], values[usable], len(words))
        with np.errstate(invalid="ignore"):
            means.append(totals / np.bincount(places[usable], minlength=len(words)))
        if participants:
            log.info(
                "%s: %d participants; %d of %d rows usable%s.",
                *(channel, participants, usable.sum(), len(usable)),
                "".join(f", {n} {reason}" for name, reason, n in dropped if name == channel),
            )
    return Observations(np.column_stack(means), dropped, participants)


def _beside(rows: pd.DataFrame, words: pd.DataFrame, places: np.ndarray) -> pd.DataFrame:
    """Put each word's own columns beside its measurements."""
    extra = words.loc[:, ~words.columns.isin(rows.columns)].iloc[np.maximum(places, 0)]
    return pd.concat([rows, extra.set_axis(rows.index)], axis=1)
