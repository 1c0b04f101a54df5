"""Data sets of scanpaths."""

import re

import pandas as pd

from gardenpath.core.files import read_json
from gardenpath.datasets.dataset import Dataset

_LEFT, _FIRST_LINE, _LETTER, _LINE = 360, 155, 16, 64


def _fixations(data: Dataset) -> pd.DataFrame:
    corrected, rows = read_json(data.file("gold.json")), []
    for name, trial in read_json(data.file("sample.json")).items():
        sequences = (one["fixations"]["__FixationSequence__"] for one in (trial, corrected[name]))
        about = {"reader": trial["participant_id"], "age_group": trial["age_group"]}
        rows += [
            about
            | {"passage": trial["passage_id"], "onset_ms": raw["start"]}
            | {"duration_ms": raw["end"] - raw["start"], "x": raw["x"], "y": raw["y"]}
            | {"y_corrected": gold["y"], "discarded": int(gold.get("discarded", False))}
            for raw, gold in zip(*sequences, strict=True)
        ]
    return pd.DataFrame(rows)


def _boxes(data: Dataset) -> pd.DataFrame:
    """The font was Courier, so the boxes follow from the text."""
    rows = []
    for name, passage in read_json(data.file("passages.json")).items():
        for number, line in enumerate(passage["__TextBlock__"]["text"]):
            top = _FIRST_LINE + _LINE * number - _LINE // 2
            for word in re.finditer(r"\S+", line):
                left, right = (_LEFT + _LETTER * edge for edge in word.span())
                rows.append((name, word[0], left, right, top, top + _LINE))
    table = pd.DataFrame(
        rows, columns=["passage", "word", "x_left", "x_right", "y_top", "y_bottom"]
    )
    table.insert(1, "word_index", table.groupby("passage").cumcount() + 1)
    return table


CARR = Dataset(
    name="carr2022",
    summary="Scanpaths of 24 adults and 24 children, each reading one of 12 Italian passages",
    citation="Carr, Pescuma, Furlan, Ktori & Crepaldi (2022)",
    licence="CC BY 4.0",
    folder="behaviour/fixations_drift",
    parts={"boxes": _boxes, "fixations": _fixations},
)
