"""Results that gather other results: a grid's cells, and our figures beside published ones."""

import numpy as np
import pandas as pd

from gardenpath.core.defaults import PER_NAT
from gardenpath.core.errors import InputError
from gardenpath.core.result import Result
from gardenpath.stats.expressions import Evaluator
from gardenpath.stats.resampling import holm
from gardenpath.studies.study_file import Study

_GATHERED = {"compare": "comparisons", "fmri_regions": "effects", "fmri_separate": "effects"}


def across_grid(study: Study, words: dict[str, pd.DataFrame], results: dict[str, Result]) -> Result:
    """``cell`` spells out each row's choices, and ``words`` names its word table."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for annotation in study.annotations:
        for analysis in annotation.analyses:
            if name := _GATHERED.get((result := results[analysis.name]).kind):
                cell = ", ".join(f"{axis} = {choice}" for axis, choice in analysis.choices.items())
                keys = {
                    "analysis": analysis.section.options["name"],
                    "words": annotation.name,
                    "cell": cell,
                }
                parts.setdefault(name, []).append(
                    result[name].assign(**keys)[[*keys, *result[name]]]
                )
    found = {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}
    if "comparisons" in found:
        found["comparisons"]["p_adjusted"] = holm(found["comparisons"]["p"].to_numpy())
    if len(models := _models(words)):
        found["models"] = models
    return Result("grid", found)


def _models(words: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Perplexity is by word, so tokenisers compare; and on the words that all models scored."""
    rows, nats = [], []
    for name, table in words.items():
        records = table.attrs["provenance"].items()
        for column, record in [(c, r) for c, r in records if r["predictor"] == "surprisal"][:1]:
            rows.append((name, record["model"], record["revision"], record.get("parameters")))
            distinct = table.drop_duplicates(["stimulus_id", "word_index"])
            nats.append(distinct[column].to_numpy(float) / PER_NAT[record["unit"]])
    if len({len(values) for values in nats}) == 1:
        nats = [values[np.isfinite(nats).all(0)] for values in nats]
    table = pd.DataFrame(rows, columns=["words", "model", "revision", "parameters"])
    return table.assign(perplexity=[np.exp(np.nanmean(values)) for values in nats])


def beside_published(study: Study, results: dict[str, Result]) -> Result:
    rows = []
    for section in study.published:
        figures = section.options
        with section.blamed("values"):
            if figures["compare"] not in results:
                raise InputError("published figures cannot be set beside a grid.")
            table = _keyed(results[figures["compare"]])
            ours = dict(
                zip(table.index, Evaluator(table, "measure")(figures["measure"]), strict=True)
            )
            for response, values in figures["values"].items():
                for candidate, value in (
                    values.items() if isinstance(values, dict) else [("", None)]
                ):
                    if (response, candidate) not in ours or not isinstance(value, int | float):
                        raise InputError(
                            "write values as RESPONSE = { CANDIDATE = number }, for pairs that "
                            f"were compared; {response!r} is not so."
                        )
                    rows.append(
                        (figures["source"], response, candidate, ours[response, candidate], value)
                    )
    table = pd.DataFrame(rows, columns=["source", "response", "candidate", "ours", "published"])
    notes = {one.options["source"]: one.options.get("note", "") for one in study.published}
    table["difference"] = table["ours"] - table["published"]
    return Result("reproduction", {"reproduction": table}, settings={"notes": notes})


def _keyed(result: Result) -> pd.DataFrame:
    """A condition's effect goes by its group and offset, as ``NPZ+1``, and by its measure."""
    if result.kind == "compare":
        return result["comparisons"].set_index(["response", "candidate"])
    effects = result["effects"]
    return effects.set_index([effects["group"] + "+" + effects["offset"].astype(str), "measure"])
