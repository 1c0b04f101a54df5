"""The layout of a table as people save it: separator, quoting and header row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from gardenpath.core.errors import InputError

_SAMPLE_LINES = 200
_QUOTED = re.compile(r' *"(?:[^"]|"")*" *')


def split_cells(text: str, source: str, *, tabs: bool) -> pd.DataFrame:
    """Split delimited text into string cells, indexed by row number from 1."""
    lines = [line for line in text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()]
    if not lines:
        raise InputError(f"{source} is empty.")
    separator = _find_separator(lines)
    quoted = '"' in text and _uses_quoting(text, separator or "\t", tabs or separator == "\t")
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator or "\t",
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        raise InputError(
            f"{source}, row {len(rows) + 1}: a quotation mark is not closed ({error}). Write "
            'a mark inside a cell as "" and quote the cell, or save the file tab-separated.'
        ) from error
    return with_header(rows, source)


def with_header(rows: list[list[str]], source: str) -> pd.DataFrame:
    """Find the header among rows of cells; drop titles above it and empty rows."""
    numbers = [number for number, row in enumerate(rows) if "".join(row).strip()]
    if not numbers:
        raise InputError(f"{source} is empty.")
    sample = [rows[number] for number in numbers[:_SAMPLE_LINES]]
    first = _find_header(sample)
    names = [name.strip() for name in sample[first]]
    if _lacks_name_for_row_numbers(sample, first):
        first, names = first - 1, ["", *(name.strip() for name in sample[first - 1])]
    numbers, width = numbers[first + 1 :], len(names)
    body = [rows[number] for number in numbers]
    for place, row in enumerate(body):
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{source}, row {numbers[place] + 1}: {len(row)} cells under {width} "
                    "column names. Put quotation marks around cells that hold the separator."
                )
            body[place] = (row + [""] * width)[:width]
    cells = pd.DataFrame(body, index=pd.Index(numbers) + 1, columns=range(width), dtype="str")
    kept = [column for column in range(width) if names[column] or (cells[column] != "").any()]
    names = [names[column] or f"column_{column + 1}" for column in kept]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{source} has two columns named {repeated[0]!r}. Rename one.")
    return cells[kept].set_axis(names, axis="columns")


def _usual(widths: Sequence[int]) -> tuple[int, int]:
    """Return the commonest width (of equals, the largest) and how often it occurs."""
    return max(Counter(widths).items(), key=lambda item: (item[1], item[0]))


def _find_separator(lines: list[str]) -> str | None:
    sample = "\n".join(lines)
    # Lone quotation marks can hide separators, and quoted cells can hold them: try both.
    # The sample may end inside a cell of many lines.
    readings = [lines, re.sub(r'"[^"]*(?:"|\Z)', "", sample).split("\n")]
    fits: dict[str, float] = {}
    for separator in "\t;,| ":
        for reading in readings:
            width, count = _usual([line.strip(" ").count(separator) + 1 for line in reading])
            # A separator that the first line lacks may be a character in every word.
            share = (count + 0.5 * (separator in reading[0])) / (len(reading) + 0.5)
            if width > 1 and (separator != " " or (share == 1 and not fits)):
                fits[separator] = max(share, fits.get(separator, 0))
    return max(fits, key=fits.__getitem__, default=None)


def _uses_quoting(text: str, separator: str, literal_by_default: bool) -> bool:
    """Decide whether quotation marks wrap cells or belong to the words."""
    lines = [line for line in text.split("\n") if line.strip()]
    widths = [line.count(separator) + 1 for line in lines]
    width, _ = _usual(widths)
    header = widths.index(width)
    if len(set(widths)) > 1:
        # Read literally the rows are uneven, which quoted separators or line breaks may explain.
        if _is_even_when_quoted(lines, separator, titles=False):
            return True
        if set(widths[header:]) != {width} or max(widths) > width:
            return not literal_by_default or _is_even_when_quoted(lines, separator, titles=True)
    marked = [cell for line in lines if '"' in line for cell in line.split(separator)]
    marked = [cell for cell in marked if '"' in cell]
    wrapped = [cell for cell in marked if _QUOTED.fullmatch(cell)]
    if not literal_by_default:
        return all(_QUOTED.fullmatch(cell) for cell in marked if cell.lstrip().startswith('"'))
    if len(wrapped) < len(marked):
        return False
    # Excel wraps exactly the cells with a comma, even between tabs.
    commas = [cell.count(",") for cell in wrapped]
    by_excel = len(wrapped) > 1 and all(commas) and sum(commas) == text.count(",")
    return by_excel or '"' in lines[header] or any('""' in cell for cell in wrapped)


def _is_even_when_quoted(lines: list[str], separator: str, *, titles: bool) -> bool:
    try:
        rows = list(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error:
        return False
    first = _find_header(rows[:_SAMPLE_LINES]) if titles else 0
    return len({len(row) for row in rows[first:]}) == 1


def _find_header(rows: list[list[str]]) -> int:
    """Return the first row that fills most of the table's width."""
    filled = [[column for column, cell in enumerate(row) if cell.strip()] for row in rows]
    width, _ = _usual([columns[-1] + 1 if columns else 0 for columns in filled])
    cells, _ = _usual([len(columns) for columns in filled])
    for number, columns in enumerate(filled):
        if columns and columns[-1] + 1 >= width and 2 * len(columns) >= cells:
            return number
    return 0


def _lacks_name_for_row_numbers(rows: list[list[str]], first: int) -> bool:
    """R's ``write.table`` numbers the rows and leaves that column out of the header."""
    return first > 0 and len(rows[first - 1]) == len(rows[first]) - 1 and rows[first][0].isdigit()
