"""Reading a table of fixations, in any of the usual column names."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gardenpath.core import columns, tables
from gardenpath.core.errors import InputError, log
from gardenpath.core.files import PathLike
from gardenpath.core.keys import ColumnNames, Keys, split_names
from gardenpath.responses.reader import PARTICIPANT_NAMES, TRIAL_NAMES
from gardenpath.stats.expressions import rows_where

type Table = pd.DataFrame | PathLike

NAMES: dict[str, Sequence[str]] = {
    "reader": PARTICIPANT_NAMES,
    "trial": TRIAL_NAMES,
    "stimulus": [name for name in columns.STIMULUS_NAMES if name != "text"],
    "order": ("fixation_index", "current_fix_index", "fix_index", "fixation_number", "fixid"),
    "onset": (
        "onset_ms",
        "onset",
        "current_fix_start",
        "start_ms",
        "start",
        "start_time",
        "onset_s",
    ),
    "end": ("offset_ms", "offset", "current_fix_end", "end_ms", "end", "end_time", "stop"),
    "duration": (
        "duration_ms",
        "duration",
        "current_fix_duration",
        "fix_duration",
        "dur",
        "duration_s",
    ),
    "x": ("x", "current_fix_x", "gaze_x", "fix_x", "x_pos", "location_x", "xs"),
    "y": ("y", "current_fix_y", "gaze_y", "fix_y", "y_pos", "location_y", "ys"),
    "position": (*columns.POSITION_NAMES, "current_fix_interest_area_id"),
    "word": (*columns.WORD_NAMES, "current_fix_interest_area_label"),
}
# No one's typical fixation lasts under 5 ms or over 5 s.
_SECONDS_BELOW = 5


def as_table(source: Table) -> pd.DataFrame:
    table = (
        source
        if isinstance(source, pd.DataFrame)
        else tables.read_numbered(source, text=PARTICIPANT_NAMES)
    )
    if table.empty:
        raise InputError(f"{columns.source_of(table)} has no rows under its header.")
    return table


def roles_of(table: pd.DataFrame, given: ColumnNames = None) -> dict[str, list[str]]:
    """Find the column of each role. ``given`` names some, as ``y=y_corrected``."""
    roles = {role: columns.find_columns(table, names)[:1] for role, names in NAMES.items()}
    for role, _, name in (pair.partition("=") for pair in split_names(given)):
        if role not in NAMES or not name:
            raise InputError(f"--column must be ROLE=NAME, with a role among {', '.join(NAMES)}.")
        roles[role] = [columns.require_column(table, name, "--column")]
    return roles


def labels_of(table: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    return Keys(None, tuple(names), None).stimulus_labels(table)


def ordered(
    table: pd.DataFrame, roles: dict[str, list[str]], where: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Sort the fixations by scanpath and time. Return those rows, and their tidy columns.

    ``onset`` and ``duration`` are in milliseconds.
    """
    source = columns.source_of(table)
    if where and (table := table[rows_where(table, where)]).empty:
        raise InputError(f"{source}: no fixation meets --where {where!r}.")
    numbers = {
        role: columns.numbers(table, roles[role][0]) if roles[role] else np.full(len(table), np.nan)
        for role in ("order", "onset", "end", "duration", "x", "y")
    }
    if not (roles["duration"] or (roles["onset"] and roles["end"])):
        raise InputError(
            f"{source} has no durations. Name their column with --column duration=NAME."
        )
    duration = numbers["duration"] if roles["duration"] else numbers["end"] - numbers["onset"]
    tidy = pd.DataFrame(
        {role: labels_of(table, roles[role]) for role in ("reader", "trial", "stimulus")}
    )
    tidy.insert(0, "scanpath", tidy.groupby(list(tidy), sort=False).ngroup())
    tidy = tidy.assign(onset=numbers["onset"], duration=duration, x=numbers["x"], y=numbers["y"])
    clock = next((role for role in ("onset", "order") if roles[role]), None)
    faults = {"a fixation's duration must be above 0": ~(duration > 0) | np.isinf(duration)}
    if clock:
        faults[f"its {clock} is empty"] = ~np.isfinite(numbers[clock])
        faults[f"its scanpath has that {clock} twice; name repeats with --column trial=NAME"] = (
            tidy[["scanpath"]].assign(at=numbers[clock]).duplicated().to_numpy()
        )
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"{source}, row {table.index[rows.argmax()]}: {fault}. Mend or delete it."
            )
    order = np.lexsort((numbers[clock] if clock else np.arange(len(tidy)), tidy["scanpath"]))
    table, tidy = table.iloc[order], tidy.iloc[order].copy()
    steps = {
        "duration": tidy["duration"],
        "onset": tidy["onset"].diff()[~tidy["scanpath"].diff().ne(0)],
    }
    for name, values in steps.items():
        if len(values := values.dropna()) and values.median() < _SECONDS_BELOW:
            log.info("%s: the %ss are taken to be in seconds.", source, name)
            tidy[name] *= 1000
    return table, tidy
