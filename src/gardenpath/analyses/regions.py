"""Making one unit of each run of words that share a region's label."""

import numpy as np
import pandas as pd

from gardenpath.analyses.observations import places_of
from gardenpath.analyses.word_table import WordTable
from gardenpath.core import columns
from gardenpath.core.errors import InputError, log
from gardenpath.core.keys import ColumnNames, Keys
from gardenpath.core.signal import Signal
from gardenpath.responses.reader import PARTICIPANT_NAMES, TRIAL_NAMES, read_responses
from gardenpath.stats.expressions import Evaluator

# A region has the mean of these predictors, or its first word's value; any other is summed.
_AVERAGED, _OF_FIRST_WORD = ("frequency",), ("position", "context_tokens")


def by_region(
    words: WordTable, signal: Signal, region: str, *, on: ColumnNames, offset: int
) -> tuple[pd.DataFrame, Signal]:
    """Return a word table of regions, and the measurements of those that have a label."""
    region = columns.require_column(words.rows, region, "--region")
    words.order.check_constant([region])
    labels = columns.labels(words.rows[region]).to_numpy()
    starts = np.append(True, (labels[1:] != labels[:-1]) | (np.diff(words.texts) != 0))
    of_word = np.cumsum(starts) - 1
    table, rows = _regions(words, of_word, starts), signal.rows
    is_own = rows is words.order.table
    if not (is_own or on or columns.find_columns(rows, columns.POSITION_NAMES)):
        places = _by_label(table, words.keys, rows, region)
        sizes = np.ones(len(table), np.int64)
    else:
        places = np.append(of_word, [-1, -1])[places_of(words, signal, on=on, offset=offset)]
        sizes = np.bincount(of_word)
    labelled = np.append(labels[starts] != "", False)[places]
    if not labelled.all():
        log.info("%d rows are in no labelled region, and are left out.", (~labelled).sum())
    measured = _measurements(signal, places, labelled, sizes)
    keys = table.iloc[measured.pop("region number")]
    measured = measured.drop(columns=columns.find_columns(measured, columns.WORD_NAMES))
    for name in ("stimulus_id", "word_index"):
        measured[name] = keys[name].to_numpy()
    parts = [read_responses(measured, one, kind="other") for one in signal.channels]
    values = np.hstack([part.values for part in parts])
    table = table.drop(columns=[name for name in _sources(signal) if name in table and is_own])
    return table, Signal(values, measured, signal.channels, signal.units)


def _regions(words: WordTable, of_word: np.ndarray, starts: np.ndarray) -> pd.DataFrame:
    rows, recorded = words.rows, words.order.table.attrs.get("provenance", {})
    table, groups = rows[starts].reset_index(drop=True), rows.groupby(of_word)
    keys = {*words.keys.stimulus, words.keys.position, "word_index", "sentence_index"}
    for name in rows.select_dtypes("number").columns.difference(list(filter(None, keys))):
        predictor = recorded.get(name, {}).get("predictor", name)
        # Of the user's own numbers, one that never changes within a text describes the text.
        is_label = name not in recorded and rows[name].groupby(words.texts).nunique().max() <= 1
        if predictor not in _OF_FIRST_WORD and not is_label and not _is_label(rows[name], starts):
            total = groups[name].sum(skipna=False).astype(float)
            table[name] = total / groups.size() if predictor in _AVERAGED else total
    if words.keys.word:
        table[words.keys.word] = (
            columns.labels(rows[words.keys.word]).groupby(of_word).agg(" ".join)
        )
    table["stimulus_id"] = np.array(words.order.names)[words.texts[starts]]
    table["word_index"] = table.groupby("stimulus_id").cumcount() + 1
    table["region_words"] = np.bincount(of_word)
    table.attrs = dict(words.order.table.attrs)
    return table


def _is_label(values: pd.Series, starts: np.ndarray) -> bool:
    """Tell a column that is the same for all the words of every region."""
    return bool((~starts).any() and (values == values.shift())[~starts].fillna(False).all())


def _by_label(table: pd.DataFrame, keys: Keys, rows: pd.DataFrame, region: str) -> np.ndarray:
    shared = columns.find_columns(rows, [*keys.stimulus, *columns.STIMULUS_NAMES])
    names = [*(name for name in shared if columns.find_columns(table, [name])), region]
    ours, theirs = (
        pd.MultiIndex.from_arrays(
            [columns.labels(one[columns.require_column(one, n, "--region")]) for n in names]
        )
        for one in (table, rows)
    )
    named = np.flatnonzero(ours.get_level_values(-1) != "")
    if ours[named].has_duplicates:
        twice = ours[named][ours[named].duplicated()][0]
        raise InputError(
            f"--region: {', '.join(names)} do not tell regions apart; two are {twice}."
        )
    return np.append(named, -1)[ours[named].get_indexer(theirs)]


def _sources(signal: Signal) -> dict[str, bool]:
    """Return the columns behind the responses, and whether each is a time."""
    names: dict[str, None] = {}
    for channel in signal.channels:
        probe = Evaluator(signal.rows, "--response")
        probe.column(channel) if channel in signal.rows else probe(channel)
        names |= probe.used
    return {name: name in signal.times for name in names}


def _measurements(
    signal: Signal, places: np.ndarray, kept: np.ndarray, sizes: np.ndarray
) -> pd.DataFrame:
    """Sum times, which need every word of the region, and average any other response."""
    rows = signal.rows[kept].assign(**{"region number": places[kept]})
    keys = (
        columns.find_columns(rows, PARTICIPANT_NAMES)[:1]
        + columns.find_columns(rows, TRIAL_NAMES)[:1]
    )
    visits = rows.groupby([*keys, "region number"], sort=False, dropna=False).ngroup().to_numpy()
    merged = rows[~pd.Series(visits).duplicated().to_numpy()].copy()
    wanted = sizes[merged["region number"]]
    if (np.bincount(visits) > wanted).any():
        raise InputError(
            f"{columns.source_of(signal.rows)}: a word has several rows for one reader. With "
            "--region, name the readers' column 'participant', and that of repeats 'trial'."
        )
    for name, is_time in _sources(signal).items():
        values = pd.Series(columns.numbers(rows, name))
        groups = (values.where(values > 0) if is_time else values).groupby(visits)
        summary = groups.sum().where(groups.count() == wanted) if is_time else groups.mean()
        merged[name] = summary.to_numpy()
    return merged
