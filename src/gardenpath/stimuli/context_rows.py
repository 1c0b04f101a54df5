"""Tables in which each row has a target word and the text before it."""

import bisect
from collections import defaultdict

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import InputError
from gardenpath.core.keys import Keys
from gardenpath.core.stimulus import Stimuli
from gardenpath.stimuli import sentences
from gardenpath.stimuli.text import from_words, with_keys


def from_context_rows(
    table: pd.DataFrame, keys: Keys, *, context_column: str, sentence_column: str | None
) -> Stimuli:
    """Rebuild the texts. Words that occur only in contexts are read but get no row."""
    source = columns.source_of(table)
    assert keys.word is not None
    targets = columns.labels(table[keys.word]).tolist()
    contexts = columns.labels(table[context_column]).tolist()
    if "" in targets:
        raise InputError(f"{source}, row {table.index[targets.index('')]}: the word is empty.")
    # Each row's text so far, with a space at the end so that prefixes stop at whole words.
    prefixes = [" ".join(f"{c} {t}".split()) + " " for c, t in zip(contexts, targets, strict=True)]
    if keys.stimulus:
        text_of_row, names = pd.factorize(keys.stimulus_labels(table))
    else:
        text_of_row, _ = pd.factorize(_chain(prefixes))
        names = [str(number + 1) for number in range(text_of_row.max(initial=-1) + 1)]

    marks = columns.labels(table[sentence_column]).to_numpy() if sentence_column else None
    texts, word_of_row, total = [], np.empty(len(table), np.int64), 0
    for number, rows in pd.Series(text_of_row).groupby(text_of_row).indices.items():
        longest = max(rows, key=lambda row: len(prefixes[row]))
        for row in rows:
            if not prefixes[longest].startswith(prefixes[row]):
                raise InputError(
                    f"{source}, rows {table.index[row]} and {table.index[longest]}: both are in "
                    f"text {names[number]!r}, but neither continues the other. Add the column "
                    "that tells them apart to --stimulus-column, or leave that option out."
                )
        stops = [prefixes[row].count(" ") for row in rows]
        spans = [
            (stop - len(targets[row].split()), stop) for row, stop in zip(rows, stops, strict=True)
        ]
        words, places = _with_whole_targets(prefixes[longest].split(), spans)
        if None in places:
            row = table.index[rows[places.index(None)]]
            raise InputError(f"{source}, row {row}: its target overlaps another row's target.")
        numbers = None
        if marks is not None:
            known = pd.Series(marks[rows], index=places).groupby(level=0).first()
            numbers = sentences.from_labels(known.reindex(range(len(words))).bfill().to_numpy())
        texts.append(from_words(names[number], words, source, numbers=numbers))
        word_of_row[rows] = total + np.array(places)
        total += len(words)
    return with_keys(texts, table, word_of_row)


def _with_whole_targets(
    words: list[str], spans: list[tuple[int, int]]
) -> tuple[list[str], list[int | None]]:
    """Keep a target of several words as one unit; return the units and each span's place."""
    units: list[str] = []
    stops, place_of, start = dict(spans), {}, 0
    while start < len(words):
        stop = stops.get(start, start + 1)
        place_of[start, stop] = len(units)
        units.append(" ".join(words[start:stop]))
        start = stop
    return units, [place_of.get(span) for span in spans]


def _chain(prefixes: list[str]) -> np.ndarray:
    """Give each row the number of a text that extends it.

    Where several texts begin alike, each takes at most one of the equal rows, and the
    nearest in the table. In descending order, a prefix follows all that extend it.
    """
    rows_with = defaultdict(list)
    for row, prefix in enumerate(prefixes):
        rows_with[prefix].append(row)
    text_of_row = np.empty(len(prefixes), np.int64)
    pending: list[tuple[str, list[int]]] = []
    for prefix in sorted(rows_with, reverse=True):
        later: list[int] = []
        while pending and pending[-1][0].startswith(prefix):
            later += pending.pop()[1]
        later.sort()
        rows = rows_with[prefix]
        for row in rows:
            if not later:
                text_of_row[row] = row
                continue
            place = bisect.bisect(later, row)
            if place == len(later) or (place and row - later[place - 1] < later[place] - row):
                place -= 1
            text_of_row[row] = text_of_row[later.pop(place)]
        pending.append((prefix, later + rows))
    return text_of_row
