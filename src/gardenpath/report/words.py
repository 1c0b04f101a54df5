"""The report's section for a word table."""

import pandas as pd

from gardenpath.core import columns
from gardenpath.core.defaults import TEXT
from gardenpath.core.keys import find_keys
from gardenpath.core.order import ReadingOrder
from gardenpath.report import comparison_figures
from gardenpath.report.blocks import Block, Section, ShadedText, Table
from gardenpath.report.methods import Methods
from gardenpath.report.trees import steppers


def section(table: pd.DataFrame) -> Section:
    provenance = table.attrs.get("provenance", {})
    keys = find_keys(table, word="word")
    order = ReadingOrder.of(table, keys)
    rows = table.iloc[order.first_rows]
    notes = [name for name in provenance if name in rows and provenance[name]["unit"] == TEXT]
    names = [name for name in provenance if name in rows and name not in notes] or list(
        rows.select_dtypes("float")
    )
    # A model's own measure is what people come to see.
    names.sort(
        key=lambda name: (
            {"model", "parser", "trees"}.isdisjoint(provenance.get(name, {}))
            or "context_tokens" in name
        )
    )
    values = rows[names].astype(float)
    units = {name: provenance[name]["unit"] for name in names if name in provenance}
    words = pd.DataFrame(
        {"stimulus_id": keys.stimulus_labels(rows), "word": columns.labels(rows[keys.word])}
    )
    words[notes] = rows[notes].to_numpy()
    parts: dict[str, list[Block]] = {"": [ShadedText(words, values, units)]}
    parts |= steppers(provenance)
    if names and len(rows):
        summary = values.agg(["mean", "std", "min", "max"]).T.rename(columns={"std": "SD"})
        summary.insert(0, "undefined", values.isna().sum())
        summary.insert(0, "unit", pd.Series(units))
        parts["Predictors"] = [Table(summary.reset_index(names="predictor"))]
        parts["Predictors"] += comparison_figures.correlation_chart(
            values, "Correlations over all words."
        )
    if provenance:
        methods = Methods()
        methods.describe_predictors(provenance)
        parts["Methods"] = [methods.block()]
    return Section("Word by word", parts)
