"""Reading measurements, and setting aside those that cannot be used."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gardenpath.core import columns, tables
from gardenpath.core.errors import InputError, check_choice
from gardenpath.core.files import PathLike
from gardenpath.core.signal import Signal
from gardenpath.stats.expressions import Evaluator

_TIME = re.compile(
    r"(?<![a-z])rts?(?![a-z])|(?-i:RT)|time|dur|gaze|fix|pass|go.?past|dwell|bounded|spr|^(ffd|gd|tfd|ms)$",
    re.IGNORECASE,
)
_DERIVED = re.compile(
    r"log|resid|cent|scale|(?<![a-z])z(?![a-z])|rate|prob|count|skip|num|^n_", re.I
)
PARTICIPANT_NAMES: tuple[str, ...] = (
    "participant",
    "subject",
    "subj",
    "reader",
    "participant_id",
    "subject_id",
)
PARTICIPANT_NAMES += ("reader_id", "recording_session_label")
RESPONSE_KINDS = ("auto", "time", "other")
TRIAL_NAMES = ("trial", "trial_index", "trial_id", "trial_number")


def read_responses(
    source: PathLike | pd.DataFrame, measure: str | Sequence[str], *, kind: str = "auto"
) -> Signal:
    """Read columns of measurements, with one row a word or one a participant and word.

    Parameters
    ----------
    measure : column names, or expressions such as ``"log(rt)"``
    kind : ``"time"`` sets zero and negative values aside (a skipped word is missing, not
        0 ms) and ``"other"`` keeps them. ``"auto"`` goes by each column's name and values.
    """
    check_choice("--response-kind", kind, RESPONSE_KINDS)
    if isinstance(source, pd.DataFrame):
        table = source
    else:
        table = tables.read_numbered(source, text=PARTICIPANT_NAMES)
    if table.empty:
        raise InputError(f"{columns.source_of(table)} has no rows under its header.")
    channels = tuple(dict.fromkeys([measure] if isinstance(measure, str) else measure))
    if not channels:
        raise InputError("Name at least one response, with -r COLUMN.")
    values, units, unusable = [], [], {}
    timed: tuple[str, ...] = ()
    for channel in channels:
        probe = Evaluator(table, "--response")
        column = probe.column(channel) if channel in table else probe(channel)
        raw = {name: columns.numbers(table, name) for name in probe.used}
        own = [n for n, v in raw.items() if kind == "time" or (kind == "auto" and _is_time(n, v))]
        times, timed = [raw[name] for name in own], (*timed, *own)
        empty = np.isnan([np.zeros(len(table)), *raw.values()]).any(0)
        not_positive = (np.array([np.ones(len(table)), *times]) <= 0).any(0) & ~empty
        column = np.where(
            empty | not_positive, np.nan, column if column.dtype.kind == "f" else np.nan
        )
        undefined = ~np.isfinite(column) & ~empty & ~not_positive
        reasons = {"empty": empty, "zero or negative": not_positive, "not finite": undefined}
        unusable[channel] = np.select(list(reasons.values()), list(reasons), "")
        values.append(np.where(undefined, np.nan, column))
        units.append("ms" if times and columns.find_columns(table, [channel]) else "")
    return Signal(np.column_stack(values), table, channels, tuple(units), unusable, timed)


def read_reading_times(source: PathLike | pd.DataFrame, measure: str | Sequence[str]) -> Signal:
    """Read times in milliseconds; empty, zero and negative ones are set aside and counted."""
    return read_responses(source, measure, kind="time")


def count_participants(rows: pd.DataFrame) -> int | None:
    found = columns.find_columns(rows, PARTICIPANT_NAMES)
    return int(columns.labels(rows[found[0]]).nunique()) if found else None


def _is_time(name: str, values: np.ndarray) -> bool:
    """Tell raw times from residual or standardised ones, and from yes-or-no measures."""
    present = values[np.isfinite(values)]
    return bool(
        _TIME.search(name)
        and not _DERIVED.search(name)
        and np.count_nonzero(present < 0) < 0.25 * len(present)
        and np.median(present[present > 0] if (present > 0).any() else 0) > 20
    )
