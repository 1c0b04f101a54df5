"""Head motion and other series to take out of the scans."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import InputError, listing, log
from gardenpath.responses.region_series import key_columns, split_runs, value_columns
from gardenpath.responses.scans import Run


def attach_confounds(
    runs: list[Run], tables: Sequence[pd.DataFrame], names: Sequence[str], start: float
) -> tuple[list[Run], dict[str, object]]:
    """Give each run its confounds, from one table with a ``subject`` column or one table a run.

    Without ``names``, the motion columns are taken if there are any, and otherwise all.
    A value undefined at the first scan, as a derivative is, takes the second scan's.
    """
    if len(tables) == 1 and ({"subject", "run"} & set(keys := key_columns(tables[0]))):
        parts = split_runs(tables[0])
        found = []
        for run in runs:
            key = (
                run.subject if "subject" in keys else "1",
                run.name if {"run", "section"} & set(keys) else "1",
            )
            if key not in parts:
                raise InputError(f"{columns.source_of(tables[0])} has no rows for {run}.")
            found.append(tables[0].iloc[parts[key]])
        tables = found
    if len(tables) != len(runs):
        raise InputError(
            f"There are {len(runs)} runs but {len(tables)} tables of confounds. Give one for each "
            "run, in the same order, or one with 'subject' and 'run' columns."
        )
    attached, filled = [], 0
    for run, table in zip(runs, tables, strict=True):
        values = _values(table, run, names, start)
        filled += int(values.iloc[0].isna().sum())
        attached.append(replace(run, confounds=values.bfill()))
    used = list(dict.fromkeys(name for run in attached for name in run.confounds))
    log.info("Confounds: %s.", listing(used, 8))
    if filled:
        log.info(
            "%d confound values undefined at a first scan were filled from the second.", filled
        )
    return attached, {"confounds": used, "confounds_filled": filled}


def _default_columns(table: pd.DataFrame) -> list[str]:
    every = value_columns(table)
    return [name for name in every if re.match(r"(?i)(trans|rot)[\s_.-]", name)] or every


def _values(table: pd.DataFrame, run: Run, names: Sequence[str], start: float) -> pd.DataFrame:
    source = columns.source_of(table)
    if len(table) != len(run.times):
        raise InputError(f"{source} has {len(table)} rows for the {len(run.times)} scans of {run}.")
    if time := key_columns(table).get("time"):
        own = columns.numbers(table, time) + start
        if (wrong := np.flatnonzero(~np.isclose(own, run.times, atol=0.01))).size:
            raise InputError(
                f"{source}, row {table.index[wrong[0]]}: its time is {own[wrong[0]]:g} s, but that "
                f"scan of {run} is at {run.times[wrong[0]]:g} s."
            )
    chosen = [columns.require_column(table, name, "--confound-columns") for name in names]
    values = pd.DataFrame(
        {name: columns.numbers(table, name) for name in chosen or _default_columns(table)}
    )
    unknown = ~np.isfinite(values.to_numpy())
    unknown[:1] = np.isinf(values.to_numpy()[:1])
    if (gaps := np.argwhere(unknown)).size:
        raise InputError(
            f"{source}, row {table.index[gaps[0, 0]]}: "
            f"{values.columns[gaps[0, 1]]!r} has no value. "
            "Only a run's first scan may lack one."
        )
    return values
