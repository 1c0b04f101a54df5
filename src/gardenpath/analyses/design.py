"""The columns of the baseline and of each candidate, before any row is dropped."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gardenpath.analyses.word_table import WordTable
from gardenpath.core.errors import InputError
from gardenpath.stats import formulas
from gardenpath.stats.expressions import Evaluator

MOST_SPILLOVER = 10

Columns = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Design:
    """Model columns with one value a word.

    Attributes
    ----------
    candidates : for each, the columns that it adds to the baseline
    variables : each numeric variable of any model, unlagged
    gaps : (n_words,) why a word cannot be modelled, or an empty string
    used : the word table's columns that were read
    """

    baseline: Columns
    candidates: dict[str, Columns]
    variables: Columns
    gaps: np.ndarray
    used: list[str]


def build_design(
    words: WordTable, baseline: str, add: Mapping[str, str], *, spillover: int, fill_lags: bool
) -> Design:
    """Evaluate the formulas. ``fill_lags`` makes a lag 0 where there is no earlier word."""
    if not 0 <= spillover <= MOST_SPILLOVER:
        raise InputError(f"--spillover must be from 0 to {MOST_SPILLOVER}, not {spillover}.")
    earlier: dict[int, np.ndarray] = {}

    def lag(values: np.ndarray, steps: int) -> np.ndarray:
        if steps not in earlier:
            earlier[steps] = words.earlier(steps)
        lagged = np.append(values, np.nan)[earlier[steps]]
        return np.nan_to_num(lagged) if fill_lags else lagged

    evaluate = Evaluator(words.rows, "in a formula", lag)
    variables: Columns = {}

    def columns_of(terms: list[formulas.Term], beside: list[formulas.Term]) -> Columns:
        found = formulas.materialise(terms, evaluate, beside=beside)
        for name in [term[0] for term in terms if len(term) == 1 and term[0] in found]:
            if not name.startswith("lag("):
                variables[name] = values = found[name]
                if spillover and not _is_counter(values):
                    found |= {f"lag({name}, {n})": lag(values, n) for n in range(1, spillover + 1)}
        return found

    base_terms = formulas.parse(baseline, "--baseline")
    base, known = columns_of(base_terms, []), {frozenset(term) for term in base_terms}
    candidates = {}
    for label, formula in add.items():
        terms = [term for term in formulas.parse(formula, "--add") if frozenset(term) not in known]
        added = columns_of(terms, base_terms)
        candidates[label] = {name: added[name] for name in added if name not in base}
    words.order.check_constant(evaluate.used)

    gaps = np.full(len(words), "", object)
    everything = base | {name: added[name] for added in candidates.values() for name in added}
    for name in sorted(everything, key=lambda name: ("lag(" in name, name not in variables)):
        missing = ~np.isfinite(everything[name]) & (gaps == "")
        if "lag(" in name:
            at_start = np.any([rows < 0 for rows in earlier.values()], axis=0)
            gaps[missing & at_start] = "no earlier word for spillover"
            missing &= ~at_start
        gaps[missing] = f"{name} is missing"
    return Design(base, candidates, variables, gaps, list(evaluate.used))


def _is_counter(values: np.ndarray) -> bool:
    """A position's lag is only the position less one; it has no spillover."""
    steps = np.diff(values)
    return bool(len(steps)) and np.mean(steps == 1) > 0.6
