"""Does a predictor explain responses beyond a baseline?"""

import os
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gardenpath.analyses import fitting
from gardenpath.analyses.design import Design, build_design
from gardenpath.analyses.observations import Observations, observe
from gardenpath.analyses.word_table import WordTable
from gardenpath.core import columns, defaults, tables
from gardenpath.core.errors import InputError, check_choice, listing, log
from gardenpath.core.files import PathLike
from gardenpath.core.keys import ColumnNames, split_pairs
from gardenpath.core.result import Result
from gardenpath.core.signal import Signal
from gardenpath.core.version import __version__
from gardenpath.responses.reader import read_responses
from gardenpath.stats import patterns
from gardenpath.stats.resampling import holm

_COLUMNS = [
    *("response", "candidate", "n", "r2_baseline", "r2_candidate", "delta_r2", "delta_loglik"),
    *("low", "high", "p", "p_adjusted", "loglik_low", "loglik_high", "clusters"),
]
# So that an adjusted p-value can go down to .005, however many tests there are.
_FLIPS_PER_TEST = 200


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
    protocol : ``"default"``, or ``"published"`` for Giulianelli et al.'s (2024) procedure
    response_kind : see `read_responses`
    on, offset : how separate measurements find their words; see docs/compare.md
    stimulus_column, position_column : for a word table that `annotate` did not make

    Returns
    -------
    Tables ``comparisons``, ``coefficients``, ``exclusions``, and ``contrasts`` if asked for.
    """
    check_choice("--protocol", protocol, ("default", "published"))
    if not add or seed < 0:
        raise InputError("Name at least one candidate with --add, and use a --seed of 0 or more.")
    given = tables.read_numbered(words) if isinstance(words, str | os.PathLike) else words
    if given.empty:
        raise InputError(f"{columns.source_of(given)} has no rows.")
    known = list(map(str, given.columns))
    formulas = patterns.candidates([add] if isinstance(add, str) else add, known)
    candidates = list(formulas)
    table = WordTable(given, stimulus_column=stimulus_column, position_column=position_column)
    if not isinstance(responses, Signal):
        responses = read_responses(given, responses, kind=response_kind)
    observed = observe(table, responses, where=where, on=on, offset=offset)
    published = protocol == "published"
    design = build_design(
        table, patterns.expand(baseline, known), formulas, spillover=spillover, fill_lags=published
    )
    if responses.rows is given and (
        both := [name for name in design.variables if name in responses.channels]
    ):
        raise InputError(f"{both[0]!r} is also a response, so it cannot be a predictor here.")
    cluster_name, cluster_of_word = table.clusters(cluster)
    names = list(responses.channels)
    pairs = split_pairs(contrast, candidates)
    flips = max(10_000, _FLIPS_PER_TEST * len(names) * len(candidates)) - 1
    plan = fitting.Plan(published, cluster_name, cluster_of_word, table.texts, pairs, flips, seed)

    usable = np.isfinite(observed.means) & (design.gaps == "")[:, None]
    exclusions = _exclusions(names, observed, design)
    groups = _fit_all(design, observed.means, usable, names, plan, progress)
    sizes = dict(zip(names, usable.sum(0).tolist(), strict=True))
    found = {"comparisons": _comparisons(groups, sizes, candidates)}
    added = {name: len(own) for name, own in design.candidates.items()}
    found["comparisons"]["added"] = found["comparisons"]["candidate"].map(added)
    found["coefficients"] = _stacked([fits.coefficients() for fits in groups], names)
    if pairs:
        found["contrasts"] = _stacked([fits.contrasts() for fits in groups], names)
    for name in {"comparisons", "contrasts"} & set(found):
        found[name]["p_adjusted"] = holm(found[name]["p"].to_numpy())
    found["exclusions"] = exclusions

    settings = {
        "baseline": baseline,
        "candidates": {name: list(added) for name, added in design.candidates.items()},
        "responses": dict(zip(names, responses.units, strict=True)),
        "spillover": spillover,
        "where": where,
        "protocol": protocol,
        "participants": observed.participants,
        "cluster": cluster_name,
        "clusters": len(np.unique(cluster_of_word[usable.any(1)])),
        "folds": min(fits.folds for fits in groups),
        "repeats": plan.repeats,
        "flips": fitting.PUBLISHED_FLIPS if published else flips,
        "bootstrap_draws": fitting.BOOTSTRAP_DRAWS,
        "seed": seed,
        "gardenpath": __version__,
    }
    recorded = given.attrs.get("provenance", {})
    provenance = {name: recorded[name] for name in design.used if name in recorded}
    details = _details(table, design, observed, usable, names)
    notes = [
        name for name in recorded if recorded[name]["unit"] == defaults.TEXT and name in table.rows
    ]
    details["words"][notes] = table.rows[notes].to_numpy()
    return Result("compare", found, details, settings, provenance)


def _fit_all(
    design: Design,
    means: np.ndarray,
    usable: np.ndarray,
    names: list[str],
    plan: fitting.Plan,
    progress: defaults.Progress | None,
) -> list[fitting.Fits]:
    """Fit together the responses that have the same usable words."""
    sharing: dict[bytes, list[int]] = {}
    for number, name in enumerate(names):
        values = means[usable[:, number], number]
        if not len(values):
            reasons = pd.Series(design.gaps[design.gaps != ""]).value_counts().items()
            gaps = listing(f"{why} ({count})" for why, count in reasons) or "none"
            raise InputError(
                f"{name}: no word has both a usable response and all the predictors. "
                f"Check --where, and these gaps: {gaps}."
            )
        if np.ptp(values) <= 1e-12 * np.abs(values).max():
            log.warning("%s never varies, so its results are undefined.", name)
        else:
            sharing.setdefault(usable[:, number].tobytes(), []).append(number)
    if not sharing:
        raise InputError(f"{listing(names)} never varies, so there is nothing to explain.")

    groups: list[fitting.Fits] = []
    total = len(sharing) * len(design.candidates)
    for numbers in sharing.values():
        shared = {names[number]: means[:, number] for number in numbers}
        fits = fitting.Fits(design, usable[:, numbers[0]], shared, plan)
        for done, candidate in enumerate(
            design.candidates, len(groups) * len(design.candidates) + 1
        ):
            fits.fit(candidate)
            if progress:
                progress("Fitting models", done, total)
        groups.append(fits)
    return groups


def _stacked(parts: list[pd.DataFrame], names: list[str]) -> pd.DataFrame:
    def rank(responses: pd.Series) -> pd.Series:
        return responses.map(names.index)

    return pd.concat(parts).sort_values("response", key=rank, kind="stable", ignore_index=True)


def _comparisons(
    groups: list[fitting.Fits], sizes: dict[str, int], candidates: list[str]
) -> pd.DataFrame:
    every = pd.MultiIndex.from_product([list(sizes), candidates], names=_COLUMNS[:2])
    fitted = pd.concat([fits.comparisons() for fits in groups]).set_index(_COLUMNS[:2])
    table = fitted.reindex(every).reset_index()
    return table.assign(n=table["response"].map(sizes))[_COLUMNS]


def _exclusions(names: list[str], observed: Observations, design: Design) -> pd.DataFrame:
    """Count the measurements that were not averaged, then the words that were not modelled."""
    rows = [(name, "rows", reason, count) for name, reason, count in observed.dropped]
    for name, means in zip(names, observed.means.T, strict=True):
        reasons = pd.Series(design.gaps[np.isfinite(means) & (design.gaps != "")]).value_counts()
        rows += [(name, "words", str(reason), int(count)) for reason, count in reasons.items()]
    rows.sort(key=lambda row: names.index(row[0]))
    table = pd.DataFrame(rows, columns=["response", "unit", "reason", "count"])
    return table.astype({"response": "str", "unit": "str", "reason": "str", "count": int})


def _details(
    table: WordTable, design: Design, observed: Observations, usable: np.ndarray, names: list[str]
) -> dict[str, pd.DataFrame]:
    """Keep what the report draws, each with one row a word."""
    word = columns.labels(table.rows[table.keys.word]).to_numpy() if table.keys.word else ""
    model_columns = dict(design.baseline)
    for added in design.candidates.values():
        model_columns |= added
    return {
        "words": pd.DataFrame(
            {"stimulus_id": np.array(table.order.names)[table.texts], "word": word}
        ),
        "variables": pd.DataFrame(design.variables),
        "design": pd.DataFrame(model_columns),
        "responses": pd.DataFrame(observed.means, columns=names),
        "used": pd.DataFrame(usable, columns=names),
    }
