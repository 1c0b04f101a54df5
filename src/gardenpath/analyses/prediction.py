"""Applying a fitted comparison to other words, as from surprisal to milliseconds."""

import os
import re

import numpy as np
import pandas as pd

from gardenpath.analyses.design import build_design
from gardenpath.analyses.variables import Variables
from gardenpath.analyses.word_table import WordTable
from gardenpath.core import tables
from gardenpath.core.errors import InputError, listing
from gardenpath.core.files import PathLike
from gardenpath.core.result import Result, load_result
from gardenpath.core.version import __version__

_DATA_DEPENDENT = re.compile(r"\b(?:s|scale|center)\(")


def predict(fitted: Result | PathLike, words: pd.DataFrame | PathLike) -> pd.DataFrame:
    """Add a column ``predicted_RESPONSE_CANDIDATE`` for each model of a `compare` result.

    A mixed model predicts for the average reader and item. A word without the earlier words
    that spillover needs is NaN.
    """
    result = fitted if isinstance(fitted, Result) else load_result(fitted)
    given = tables.read_table(words) if isinstance(words, str | os.PathLike) else words
    if result.kind != "compare":
        raise InputError(f"Predictions need a result of compare; this is of {result.kind}.")
    recorded, table = dict(given.attrs.get("provenance", {})), given.copy()
    for name in result.provenance.keys() & recorded.keys():
        then, now = (
            (one[name]["unit"], one[name].get("model"), one[name].get("parser"))
            for one in (result.provenance, recorded)
        )
        if then != now:
            raise InputError(
                f"{name} was {listing(filter(None, then))} in the fit, but is "
                f"{listing(filter(None, now))} here. Annotate both tables alike."
            )
    order = WordTable(given, stimulus_column=None, position_column=None)
    evaluate, settings = Variables(order), result.settings
    for (response, candidate), terms in result["coefficients"].groupby(
        ["response", "candidate"], sort=False
    ):
        if unusable := [term for term in terms["term"] if _DATA_DEPENDENT.search(term)]:
            raise InputError(f"{unusable[0]} depends on the fitted words. Fit a model without it.")
        formula = settings.get("formulas", {}).get(candidate, candidate)
        design = build_design(
            evaluate, settings["baseline"], {"": formula}, spillover=settings["spillover"]
        )
        known = {"Intercept": np.ones(len(order))} | design.baseline | design.candidates[""]
        if differing := set(known) ^ set(terms["term"]):
            raise InputError(f"These words and the fit differ in the columns {listing(differing)}.")
        values = terms["estimate"].fillna(0).to_numpy() @ [known[term] for term in terms["term"]]
        if settings.get("families", {}).get(response) == "binomial":
            values = 1 / (1 + np.exp(-values))
        name = re.sub(r"\W+", "_", f"predicted_{response}_{candidate}").strip("_")
        if name in table:
            raise InputError(f"There is already a column {name!r}. Rename it, or the candidate.")
        table[name] = values[order.order.word_of_row]
        recorded[name] = {
            "predictor": "predicted",
            "meaning": f"Value of {response} that a model with {settings['baseline']} and "
            f"{formula} predicts.",
            "unit": settings["responses"][response],
            "settings": {"response": response, "candidate": candidate},
            "citations": [],
            "version": 1,
            "gardenpath": __version__,
        }
    table.attrs = {"provenance": recorded}
    return table
