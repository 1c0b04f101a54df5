"""The usual reading measures of each word, for each scanpath."""

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import InputError
from gardenpath.core.keys import ColumnNames
from gardenpath.responses.fixations import Table
from gardenpath.responses.scanpaths import Scanpaths, read_fixations


def measures(
    fixations: Table,
    boxes: Table,
    *,
    region: str | None = None,
    stimulus_column: ColumnNames = None,
    column: ColumnNames = None,
    where: str | None = None,
    space: str = "half",
) -> pd.DataFrame:
    """Return a row for each reader, trial and word. A time that does not exist is NaN.

    With ``region``, a column of ``boxes``, each run of equal labels counts as one word. The
    other options are those of `read_fixations`.
    """
    paths = read_fixations(
        fixations, boxes, stimulus_column=stimulus_column, column=column, where=where, space=space
    )
    words, places = _regions(paths, region) if region else (paths.words, paths.places)
    path = paths.fixations["scanpath"].to_numpy()
    firsts = np.flatnonzero(np.diff(path, prepend=-1))
    trials = paths.fixations.iloc[firsts][["reader", "trial", "stimulus_id"]]
    texts = words.reset_index().groupby("stimulus_id")["index"].agg(["first", "size"])
    starts, sizes = texts.loc[trials["stimulus_id"]].to_numpy().T
    # Numbering the rows of the output makes every scanpath's words later than the last one's.
    shifts = np.cumsum(sizes) - sizes - starts
    cells = np.where(places < 0, -1, places + shifts[path])
    of_path = np.repeat(np.arange(len(sizes)), sizes)
    found = _measured(cells, path, paths.fixations["duration"].to_numpy(), of_path)
    own = words.iloc[np.arange(len(of_path)) - shifts[of_path]].reset_index(drop=True)
    table = trials.iloc[of_path, :2].reset_index(drop=True)
    table = pd.concat([table, own.iloc[:, :3], found], axis=1)
    for other in (own, _of_whole_trials(paths.given, path, firsts).iloc[of_path]):
        new = [name for name in other if not columns.find_columns(table, [name])]
        table = pd.concat([table, other[new].reset_index(drop=True)], axis=1)
    table.attrs = dict(words.attrs)
    return table


def _measured(
    cells: np.ndarray, path: np.ndarray, durations: np.ndarray, path_of_cell: np.ndarray
) -> pd.DataFrame:
    """A fixation on no word ends a run of fixations, and adds only to go-past time."""
    size, on_word = len(path_of_cell), cells >= 0
    reached = np.maximum.accumulate(cells)
    has_begun = (reached >= 0) & (path_of_cell[reached] == path)
    go_past = np.bincount(reached[has_begun], durations[has_begun], size)
    is_new_run = np.diff(cells, prepend=-2) != 0
    run = np.cumsum(is_new_run)[on_word]
    cells, path, durations = cells[on_word], path[on_word], durations[on_word]
    furthest = reached[on_word]
    enters = np.diff(furthest, prepend=-1) > 0
    in_first_run = run == np.maximum.accumulate(np.where(enters, run, 0))
    steps = np.where(np.diff(path) == 0, np.diff(cells), 0)

    def total(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.bincount(cells[rows], values[rows], size)

    every = np.ones(len(cells), bool)
    counts, is_read = np.bincount(cells, minlength=size), total(enters, every) > 0
    first_pass = {
        "first_fixation": total(enters, durations),
        "gaze_duration": total(in_first_run, durations),
        "go_past": go_past,
        "right_bounded": total(cells == furthest, durations),
    }
    leaves_back = total(in_first_run, np.append(steps < 0, False)) > 0
    is_returned_to = total(every, np.append(False, steps < 0)) > 0
    return pd.DataFrame(
        {name: np.where(is_read, values, np.nan) for name, values in first_pass.items()}
        | {
            "total_time": np.where(counts, total(every, durations), np.nan),
            "fixation_count": counts,
            "skip": 1 - is_read,
            "regression_out": pd.Series(leaves_back, dtype="Int64").where(is_read),
            "regression_in": pd.Series(is_returned_to, dtype="Int64").where(counts > 0),
        }
    )


def _of_whole_trials(given: pd.DataFrame, path: np.ndarray, firsts: np.ndarray) -> pd.DataFrame:
    """Keep the fixations' columns that describe a reader or a trial, such as a condition."""
    codes = {name: pd.factorize(values)[0] for name, values in given.items()}
    return given.iloc[firsts][[n for n, own in codes.items() if (own == own[firsts][path]).all()]]


def _regions(paths: Scanpaths, region: str) -> tuple[pd.DataFrame, np.ndarray]:
    words = paths.words
    if not (found := columns.find_columns(words, [region])):
        raise InputError(f"--region: the boxes need a column {region!r}, with one label a word.")
    keys = words[["stimulus_id"]].assign(label=columns.labels(words[found[0]]))
    starts = (keys != keys.shift()).any(axis=1).to_numpy()
    of_word = np.cumsum(starts) - 1
    table = words.loc[starts, ["stimulus_id"]].reset_index(drop=True)
    # The text is not called "word", so that compare joins it to a region and not to a word.
    table["region_text"] = words["word"].groupby(of_word).agg(" ".join)
    table.insert(1, found[0], keys["label"][starts].to_numpy())
    table.attrs = {}
    return table, np.append(of_word, -1)[paths.places]
