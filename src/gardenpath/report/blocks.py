"""The pieces that a page is made of. The template draws each by its ``kind``."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

MOST_TABLE_ROWS = 200
MOST_SHADED_WORDS = 20_000
MOST_SHADED_COLUMNS = 24


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    text: str
    style: str = ""


@dataclass(frozen=True)
class Chart:
    """A figure; ``name`` is also its file's."""

    kind: ClassVar = "chart"
    name: str
    svg: str
    caption: str


@dataclass(frozen=True)
class MethodsText:
    kind: ClassVar = "methods"
    paragraph: str
    references: list[str]


@dataclass(frozen=True, eq=False)
class Table:
    """A table, folded away under ``summary`` if that is given."""

    kind: ClassVar = "table"
    frame: pd.DataFrame
    summary: str = ""

    @property
    def numeric(self) -> list[bool]:
        return [
            pd.api.types.is_numeric_dtype(kind) or name in ("p", "Holm p", "95% interval")
            for name, kind in self.frame.dtypes.items()
        ]

    @property
    def rows(self) -> list[list[str]]:
        shown = self.frame.head(MOST_TABLE_ROWS).itertuples(index=False)
        return [[number(cell) for cell in row] for row in shown]

    @property
    def hidden(self) -> int:
        return max(0, len(self.frame) - MOST_TABLE_ROWS)


@dataclass(frozen=True, eq=False)
class ShadedText:
    """Texts with each word shaded by a chosen column, and all its values on hover.

    ``words`` has ``stimulus_id`` and ``word`` in reading order, and any columns of text to show
    on hover; ``values`` has the same rows.
    """

    kind: ClassVar = "shaded"
    words: pd.DataFrame
    values: pd.DataFrame
    units: dict[str, str]

    @property
    def hidden(self) -> int:
        return max(0, len(self.words) - MOST_SHADED_WORDS)

    @property
    def notes(self) -> dict[str, list[str]]:
        texts = self.words.drop(columns=["stimulus_id", "word"]).head(MOST_SHADED_WORDS)
        return {str(name): column.fillna("").tolist() for name, column in texts.items()}

    @cached_property
    def columns(self) -> list[dict[str, Any]]:
        """Each column's name, unit, range of shades and values, for the page's script."""
        found = []
        for name, column in list(self.values.items())[:MOST_SHADED_COLUMNS]:
            values = column.to_numpy(dtype=float, na_value=np.nan)[:MOST_SHADED_WORDS]
            known = values[np.isfinite(values)]
            low, high = np.quantile(known, [0.02, 0.98]).tolist() if len(known) else (0, 0)
            cells = [float(f"{value:.5g}") if np.isfinite(value) else None for value in values]
            unit = self.units.get(str(name), "")
            found.append({"name": name, "unit": unit, "low": low, "high": high, "values": cells})
        return found

    @property
    def texts(self) -> list[tuple[str, list[tuple[str, str, str]]]]:
        """Each text's words, with the shade and tooltip that they have without scripts."""
        first = next(iter(self.columns), None)
        texts: dict[str, list[tuple[str, str, str]]] = {}
        shown = self.words.head(MOST_SHADED_WORDS)
        for place, (name, word) in enumerate(zip(shown["stimulus_id"], shown["word"], strict=True)):
            shade, tip = 0.0, ""
            if first and (value := first["values"][place]) is not None:
                shade = min(1, max(0, (value - first["low"]) / (first["high"] - first["low"] or 1)))
                tip = f"{first['name']} {number(value)} {first['unit']}"
            texts.setdefault(name, []).append((word, f"{shade:.2f}", tip))
        return list(texts.items())


@dataclass(frozen=True, eq=False)
class Stepper:
    """Sentences to step through; the ``script`` of that name draws the ``content``."""

    kind: ClassVar = "stepper"
    script: str
    titles: list[str]
    content: dict[str, Any]
    caption: str


Block = Paragraph | Chart | MethodsText | Stepper | Table | ShadedText


@dataclass(frozen=True)
class Section:
    title: str
    parts: dict[str, list[Block]] = field(default_factory=dict)


def number(value: Any) -> str:
    """Format a cell: four significant digits, a true minus sign, a dash if undefined."""
    if pd.isna(value):
        return "–"
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        text = f"{value:,.0f}" if abs(float(value)) >= 1e4 else f"{value:.4g}"
        return text.replace("-", "−")
    return str(value)


def p_value(p: float) -> str:
    if np.isnan(p):
        return "–"
    return "< .001" if p < 0.001 else f"{p:.3f}".removeprefix("0")


def with_p(table: pd.DataFrame) -> pd.DataFrame:
    shown = {name: table[name].map(p_value) for name in ("p", "p_adjusted") if name in table}
    return table.assign(**shown).rename(columns={"p_adjusted": "Holm p"})
