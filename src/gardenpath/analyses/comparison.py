"""Does a predictor explain responses beyond a baseline?"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gardenpath.analyses import fitting
from gardenpath.analyses.design import Design, build_design
from gardenpath.analyses.observations import observe
from gardenpath.analyses.regions import by_region
from gardenpath.analyses.tabulation import details, exclusions, tabulate
from gardenpath.analyses.variables import Variables
from gardenpath.analyses.word_table import WordTable
from gardenpath.core import columns, defaults, tables
from gardenpath.core.errors import InputError, choices
from gardenpath.core.files import PathLike
from gardenpath.core.keys import ColumnNames, split_pairs
from gardenpath.core.result import Result
from gardenpath.core.signal import Signal
from gardenpath.core.version import __version__
from gardenpath.responses.reader import RESPONSE_KINDS, read_responses
from gardenpath.stats import patterns
from gardenpath.stats.cluster_test import BOOTSTRAP_DRAWS

# So that an adjusted p-value can go down to .005, however many tests there are.
_FLIPS_PER_TEST = 200


@choices(
    protocol=("default", "published"),
    family=("auto", "gaussian", "binomial"),
    response_kind=RESPONSE_KINDS,
)
def compare(
    words: pd.DataFrame | PathLike,
    responses: Signal | str | Sequence[str],
    *,
    add: str | Sequence[str],
    baseline: str = defaults.BASELINE,
    spillover: int = 0,
    cluster: str | None = None,
    where: str | None = None,
    contrast: Sequence[str | tuple[str, str]] = (),
    random: str | None = None,
    family: str = "auto",
    reml: bool = False,
    region: str | None = None,
    protocol: str = "default",
    response_kind: str = "auto",
    on: ColumnNames = None,
    offset: int = 0,
    stimulus_column: ColumnNames = None,
    position_column: str | None = None,
    seed: int = 0,
    progress: defaults.Progress | None = None,
) -> Result:
    """Compare the baseline with the baseline plus each candidate, on identical rows and folds.

    Parameters
    ----------
    words : a word table, or its file
    responses : columns of ``words``, or measurements from `read_responses`
    add : a formula for each candidate, such as ``"surprisal + entropy"``, ``"all = ias_*"``
        or ``"each(ias_*)"``
    spillover : also enter each variable for this many preceding words
    cluster : ``"stimulus"``, ``"sentence"`` or a column; what folds and tests keep whole
    where : a condition that rows must meet
    contrast : pairs of candidates to test against each other, as ``"A,B"`` or ``(A, B)``
    random : fit mixed models of single measurements, such as ``"(1 | reader) + (1 | item)"``
    family, reml : for those, ``"gaussian"`` or ``"binomial"``; and whether estimates are by REML
    region : a column whose runs of equal labels are analysed in place of words
    protocol : ``"default"``, or ``"published"`` for Giulianelli et al.'s (2024) procedure
    response_kind : see `read_responses`
    on, offset : how separate measurements find their words; see docs/compare.md
    stimulus_column, position_column : for a word table that `annotate` did not make

    Returns
    -------
    Tables ``comparisons``, ``coefficients``, ``exclusions``, and those of docs/compare.md.
    """
    if not random and (reml or family == "binomial"):
        raise InputError("--reml and --family go with --random.")
    if not add or seed < 0:
        raise InputError("Name at least one candidate with --add, and use a --seed of 0 or more.")
    given = tables.read_numbered(words) if isinstance(words, str | os.PathLike) else words
    if given.empty:
        raise InputError(f"{columns.source_of(given)} has no rows.")
    known = list(map(str, given.columns))
    formulas = patterns.candidates([add] if isinstance(add, str) else add, known)
    candidates = list(formulas)
    if random and not isinstance(responses, Signal) and _lists_trials(given, position_column):
        if spillover:
            raise InputError("--spillover needs the words' order. Name it with --position-column.")
        stimulus_column = stimulus_column or columns.find_columns(given, columns.STIMULUS_NAMES)[:1]
        cluster = cluster or "stimulus"
    table = WordTable(given, stimulus_column=stimulus_column, position_column=position_column)
    if not isinstance(responses, Signal):
        responses = read_responses(given, responses, kind=response_kind)
    if region:
        given, responses = by_region(table, responses, region, on=on, offset=offset)
        table = WordTable(given, stimulus_column="stimulus_id", position_column="word_index")
        on, offset = "stimulus_id,word_index", 0
    observed = observe(table, responses, where=where, on=on, offset=offset)
    published, baseline = protocol == "published", patterns.expand(baseline, known)
    evaluate = Variables(
        table, fill_lags=published and not random, measurements=observed if random else None
    )
    design = build_design(evaluate, baseline, formulas, spillover=spillover)
    names = list(responses.channels)
    if (random or responses.rows is given) and (
        both := [n for n in design.variables if n in names]
    ):
        raise InputError(f"{both[0]!r} is also a response, so it cannot be a predictor here.")
    cluster_name, cluster_of_word = table.clusters(cluster)
    words_of_rows = observed.places if random else np.arange(len(table))
    plan = fitting.Plan(
        published,
        cluster_name,
        cluster_of_word[words_of_rows],
        table.texts[words_of_rows],
        split_pairs(contrast, candidates),
        max(10_000, _FLIPS_PER_TEST * len(names) * len(candidates)) - 1,
        seed,
        _random_effects(random, design) if random else (),
        family,
        reml,
    )
    values = observed.values if random else observed.means
    usable = np.isfinite(values) & (design.gaps == "")[:, None]
    found, folds = tabulate(design, values, usable, names, plan, progress)
    found["exclusions"] = exclusions(names, observed, values, design, "rows" if random else "words")
    shown = details(table, design, observed, usable, names, words_of_rows)

    settings = {
        "baseline": baseline,
        "candidates": {name: list(added) for name, added in design.candidates.items()},
        "responses": dict(zip(names, responses.units, strict=True)),
        "formulas": formulas,
        "random": random,
        "reml": reml,
        "families": dict(found["models"][["response", "family"]].to_numpy()) if random else {},
        "region": region,
        "spillover": spillover,
        "where": where,
        "protocol": protocol,
        "participants": observed.participants,
        "cluster": cluster_name,
        "clusters": len(np.unique(plan.cluster_of_row[usable.any(1)])),
        "folds": folds,
        "repeats": plan.repeats,
        "flips": fitting.PUBLISHED_FLIPS if published else plan.flips,
        "bootstrap_draws": BOOTSTRAP_DRAWS,
        "seed": seed,
        "gardenpath": __version__,
    }
    recorded = given.attrs.get("provenance", {})
    provenance = {name: recorded[name] for name in evaluate.used if name in recorded}
    notes = [
        name for name in recorded if recorded[name]["unit"] == defaults.TEXT and name in table.rows
    ]
    shown["words"][notes] = table.rows[notes].to_numpy()
    return Result("compare", found, shown, settings, provenance)


def _lists_trials(table: pd.DataFrame, position_column: str | None) -> bool:
    """Tell a table with a row for each trial of an experiment, and no word positions."""
    return not (position_column or columns.find_columns(table, columns.POSITION_NAMES))


def _random_effects(formula: str, design: Design) -> list[Any]:
    """Also mark the rows that lack a group or a slope's variable."""
    from gardenpath.stats.mixed.formula import random_effects

    found = random_effects(formula, design.evaluate)
    for effects in found:
        design.gaps[effects.missing & (design.gaps == "")] = (
            f"{effects.name} or its slope is missing"
        )
    return found
