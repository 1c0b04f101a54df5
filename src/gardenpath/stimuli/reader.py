"""Choosing the reader for each kind of input."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from gardenpath.core import columns, files, tables
from gardenpath.core.errors import InputError, listing, log
from gardenpath.core.files import PathLike
from gardenpath.core.keys import ColumnNames, Keys, find_keys, split_names
from gardenpath.core.stimulus import Stimuli, Stimulus
from gardenpath.stimuli.context_rows import from_context_rows
from gardenpath.stimuli.text import Segmenter, from_text, one_row_a_word
from gardenpath.stimuli.textgrid import read_textgrid
from gardenpath.stimuli.trees import READERS, from_trees, read_trees
from gardenpath.stimuli.word_rows import from_word_rows

type Source = PathLike | pd.DataFrame
_NOT_TEXT = (".xls", ".ods", ".doc", ".docx", ".odt", ".pdf", ".rtf", ".wav", ".mp3", ".rda")


def read_stimulus(
    path: PathLike, *, tier: str | None = None, transcript: PathLike | None = None
) -> Stimulus:
    """Read one text file or TextGrid as one stimulus."""
    texts = read_stimuli(path, tier=tier, transcript=transcript).texts
    if len(texts) != 1:
        raise InputError(f"{path} holds {len(texts)} texts. Use read_stimuli.")
    return texts[0]


def read_stimuli(
    source: Source | Sequence[PathLike],
    *,
    lines: bool = False,
    word_column: str | None = None,
    stimulus_column: ColumnNames = None,
    position_column: str | None = None,
    sentence_column: str | None = None,
    context_column: str | None = None,
    text_column: str | None = None,
    tier: str | None = None,
    transcript: PathLike | None = None,
    trees: PathLike | Sequence[PathLike] = (),
    segment: Segmenter | None = None,
) -> Stimuli:
    """Read text files, TextGrids, files of trees, or one table (a file or a DataFrame).

    Parameters
    ----------
    lines : each line of a text file is a stimulus; otherwise a line break is a space
    word_column, stimulus_column, position_column, sentence_column : for one word a row.
        The first three are found by their usual names when not given.
    context_column : each row has the text before its word
    text_column : one text a row
    tier, transcript : for a TextGrid
    trees : files of CoNLL-U, Penn brackets or AUTO; each kind covers all the texts, in order
    segment : finds the words of running text in a script without spaces; see `segmenter`
    """
    sources = [source] if isinstance(source, str | os.PathLike | pd.DataFrame) else list(source)
    named = [word_column, position_column, sentence_column, context_column, text_column]
    names = [name for name in named if name] + split_names(stimulus_column)
    paths = [trees] if isinstance(trees, str | os.PathLike) else trees
    given = tuple(chain.from_iterable(map(read_trees, paths)))
    if not names and sources and all(map(_is_treebank, sources)):
        banks = [read_trees(path) for path in sources]
        texts = [from_trees(p, bank) for p, bank in zip(sources, banks, strict=True)]
        return replace(_distinct(texts), trees=(*chain.from_iterable(banks), *given))
    if not names and not any(map(_is_table, sources)):
        if transcript is not None and len(sources) > 1:
            raise InputError("--transcript belongs to one TextGrid. Annotate each by itself.")
        texts = [
            text
            for path in sources
            for text in _read_file(path, lines, tier, transcript, segment, several=len(sources) > 1)
        ]
        return replace(_distinct(texts), trees=given)

    if len(sources) != 1 or lines or tier or transcript:
        raise InputError("Give one table at a time, without --lines, --tier or --transcript.")
    if isinstance(sources[0], pd.DataFrame):
        table, name = sources[0], "1"
    else:
        wanted = [name for name in (word_column, context_column, text_column) if name]
        table, name = tables.read_numbered(sources[0], text=wanted), files.stem(sources[0])
    if table.empty:
        raise InputError(f"{columns.source_of(table)} has no rows under its header.")
    if text_column:
        return replace(_from_text_rows(table, text_column, stimulus_column, segment), trees=given)
    if sentence_column:
        sentence_column = columns.require_column(table, sentence_column, "--sentence-column")
    if context_column:
        keys = _keys(table, word_column, stimulus_column or "", "")
        context = columns.require_column(table, context_column, "--context-column")
        found = from_context_rows(
            table, keys, context_column=context, sentence_column=sentence_column
        )
        return replace(found, trees=given)
    keys = _keys(table, word_column, stimulus_column, position_column)
    log.info(
        "%s: words in %r; %s; ordered by %s.",
        columns.source_of(table),
        keys.word,
        f"texts told apart by {listing(map(repr, keys.stimulus))}" if keys.stimulus else "one text",
        repr(keys.position) if keys.position else "row",
    )
    return replace(
        from_word_rows(table, keys, name=name, sentence_column=sentence_column), trees=given
    )


def from_strings(texts: Sequence[str], segment: Segmenter | None = None) -> Stimuli:
    """Make a stimulus of each string, numbered from 1."""
    return one_row_a_word(
        [from_text(str(n), text, f"Text {n}", segment) for n, text in enumerate(texts, 1)]
    )


def _distinct(texts: list[Stimulus]) -> Stimuli:
    if repeated := [name for name, n in Counter(text.id for text in texts).items() if n > 1]:
        raise InputError(f"Two files would both be stimulus {repeated[0]!r}. Rename one.")
    return one_row_a_word(texts)


def _is_treebank(source: Source) -> bool:
    return not isinstance(source, pd.DataFrame) and files.extension(source) in READERS


def _is_table(source: Source) -> bool:
    if isinstance(source, pd.DataFrame) or files.extension(source) in tables.TABLE_EXTENSIONS:
        return True
    if files.extension(source) in (*_NOT_TEXT, ".textgrid"):
        return False
    # Spreadsheets save tab-separated tables as .txt.
    header = files.read_text(source).lstrip().partition("\n")[0].casefold().split("\t")
    return len(header) > 1 and "word" in header and len(" ".join(header).split()) < 3 * len(header)


def _keys(
    table: pd.DataFrame, word: str | None, stimulus: ColumnNames, position: str | None
) -> Keys:
    if not word and not columns.find_columns(table, columns.WORD_NAMES):
        columns.require_column(table, "word", "name it with --word-column, or give --text-column")
    return find_keys(table, word=word or None, stimulus=stimulus, position=position)


def _read_file(
    path: PathLike,
    lines: bool,
    tier: str | None,
    transcript: PathLike | None,
    segment: Segmenter | None,
    *,
    several: bool,
) -> list[Stimulus]:
    kind = files.extension(path)
    if kind == ".textgrid":
        return [read_textgrid(path, tier=tier, transcript=transcript)]
    if tier or transcript:
        raise InputError(f"--tier and --transcript go with a TextGrid, and {path} is not one.")
    if _is_treebank(path):
        raise InputError(
            f"{path} holds trees. Give it with --trees, or with no other kind of file."
        )
    if kind in _NOT_TEXT:
        raise InputError(f"{path}: save it as plain text, .xlsx, .csv or .tsv first.")
    text = files.read_text(path)
    if not lines:
        return [from_text(files.stem(path), text, str(path), segment)]
    prefix = f"{files.stem(path)}/" if several else ""
    filled = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    return [
        from_text(f"{prefix}{count}", line, f"{path}, line {number}", segment)
        for count, (number, line) in enumerate(filled, 1)
    ]


def _from_text_rows(
    table: pd.DataFrame, text_column: str, stimulus: ColumnNames, segment: Segmenter | None
) -> Stimuli:
    source = columns.source_of(table)
    cells = columns.labels(table[columns.require_column(table, text_column, "--text-column")])
    if stimulus is None:
        stimulus = columns.find_columns(table, ["stimulus_id"])
    keys = find_keys(table, word="", stimulus=stimulus, position="")
    names = keys.stimulus_labels(table) if keys.stimulus else pd.Series(np.arange(len(table)) + 1)
    if names.duplicated().any():
        raise InputError(
            f"{source}, row {table.index[names.duplicated()][0]}: an earlier row is also stimulus "
            f"{names[names.duplicated()].iloc[0]!r}. Name all the columns that tell texts apart, "
            "as in --stimulus-column item,condition."
        )
    if (empty := cells == "").any():
        log.warning("%s: rows with no text give no words: %s.", source, listing(cells.index[empty]))
    rows = zip(names, cells, table.index, strict=True)
    return one_row_a_word(
        [from_text(str(n), text, f"{source}, row {r}", segment) for n, text, r in rows], table
    )
