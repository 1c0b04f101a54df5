"""Tables of BOLD with one column a region."""

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import InputError
from gardenpath.core.keys import Keys
from gardenpath.core.order import natural
from gardenpath.responses.scans import SECTION_NAMES, SUBJECT_NAMES, Run

_COUNTERS = ("volume", "scan", "tr", "session", "column_1")


def key_columns(table: pd.DataFrame) -> dict[str, str]:
    """Find the columns that say whose scan a row is, and when."""
    roles = {"subject": SUBJECT_NAMES, "run": ["run"], "section": SECTION_NAMES, "time": ["time"]}
    found = {role: columns.find_columns(table, names) for role, names in roles.items()}
    return {role: names[0] for role, names in found.items() if names}


def value_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns of series; those of text, such as remarks, are passed over."""
    skipped = {*key_columns(table).values(), *columns.find_columns(table, _COUNTERS)}
    rest = [name for name in table.columns if name not in skipped]
    return [
        name for name in rest if columns.is_mostly_numbers(table[name]) or table[name].isna().all()
    ]


def split_runs(table: pd.DataFrame) -> dict[tuple[str, str], np.ndarray]:
    """Return each participant's and run's row numbers, in order of time."""
    keys = key_columns(table)
    subjects, runs = (
        Keys(None, (keys[role],) if role in keys else (), None).stimulus_labels(table).to_numpy()
        for role in ("subject", "run" if "run" in keys else "section")
    )
    groups = pd.Series(0, index=range(len(table))).groupby([subjects, runs]).indices
    if "time" in keys:
        times = Keys(None, (), keys["time"]).positions(table)
        groups = {key: rows[np.argsort(times[rows], kind="stable")] for key, rows in groups.items()}
    return {key: groups[key] for key in sorted(groups, key=lambda key: tuple(map(natural, key)))}


def read_region_runs(
    table: pd.DataFrame, *, tr: float | None, start: float
) -> tuple[list[Run], list[str]]:
    """Return the runs and the regions' names. Without a ``time`` column, rows are ``tr`` apart."""
    source, keys, names = columns.source_of(table), key_columns(table), value_columns(table)
    if "time" not in keys and tr is None:
        raise InputError(f"{source} has no column 'time'. Add one, in seconds, or give --tr.")
    if table.empty or not names:
        raise InputError(f"{source} needs a row for each scan and a column for each region.")
    values = np.column_stack([columns.numbers(table, name) for name in names])
    times = columns.numbers(table, keys["time"]) if "time" in keys else None
    sections = columns.labels(table[keys["section"]]).to_numpy() if "section" in keys else None
    runs = []
    for (subject, name), rows in split_runs(table).items():
        own = start + (times[rows] if times is not None else np.arange(len(rows)) * (tr or 0))
        run = Run(subject, name, None if sections is None else sections[rows[0]], own, values[rows])
        steps, unknown = np.diff(own), ~np.isfinite(values[rows])
        if not steps.size:
            raise InputError(
                f"{source}, row {table.index[rows[0]]}: {run} has only this scan. Delete the row."
            )
        if (steps == 0).any():
            raise InputError(
                f"{source}, row {table.index[rows[np.argmin(steps) + 1]]}: {run} has two scans at "
                f"{own[np.argmin(steps)]:g} s. Tell them apart with 'subject' and 'run' columns."
            )
        if tr is not None and abs(np.median(steps) - tr) > 0.01 * tr:
            raise InputError(
                f"{source}: the scans are {np.median(steps):g} s apart, but --tr is {tr:g}."
            )
        if (gaps := np.argwhere(unknown & ~unknown.all(0))).size:
            raise InputError(
                f"{source}, row {table.index[rows[gaps[0, 0]]]}: "
                f"{names[gaps[0, 1]]!r} is empty for "
                f"part of {run}. Delete that scan's row, or empty the whole series."
            )
        runs.append(run)
    return runs, [str(name) for name in names]
