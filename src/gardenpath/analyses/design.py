"""The columns of the baseline and of each candidate, before any row is dropped."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gardenpath.analyses.variables import Variables
from gardenpath.core.errors import InputError
from gardenpath.stats import formulas
from gardenpath.stats.codings import BEND, Coded, factor_columns

MOST_SPILLOVER = 10

Columns = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Design:
    """Model columns, with one value a word or one a measurement.

    Attributes
    ----------
    candidates : for each, the columns that it adds to the baseline
    variables : each numeric variable of any model, unlagged
    gaps : why a row cannot be modelled, or an empty string
    base_terms, terms : of the baseline, and those that each candidate adds
    """

    baseline: Columns
    candidates: dict[str, Columns]
    variables: Columns
    gaps: np.ndarray
    evaluate: Variables
    base_terms: list[formulas.Term]
    terms: dict[str, list[formulas.Term]]

    def curvature(self, candidate: str) -> Design | None:
        """Return the design that tests a candidate's curves against straight lines."""
        added = self.candidates[candidate]
        bends = {name: added[name] for name in added if BEND.search(name)}
        straight = self.baseline | {name: added[name] for name in added if name not in bends}
        has_curve = any(Coded.of(one).is_curve for term in self.terms[candidate] for one in term)
        if not (bends and has_curve):
            return None
        return replace(
            self,
            baseline=straight,
            candidates={candidate: bends},
            base_terms=[],
            terms={candidate: []},
        )


def build_design(
    evaluate: Variables, baseline: str, add: Mapping[str, str], *, spillover: int
) -> Design:
    if not 0 <= spillover <= MOST_SPILLOVER:
        raise InputError(f"--spillover must be from 0 to {MOST_SPILLOVER}, not {spillover}.")
    variables: Columns = {}

    def columns_of(terms: list[formulas.Term], beside: list[formulas.Term]) -> Columns:
        found = formulas.materialise(terms, evaluate, beside=beside)
        for factor in (term[0] for term in terms if len(term) == 1):
            name = Coded.of(factor).expression
            if name in found and not name.startswith("lag("):
                variables[name] = found[name]
            if spillover and evaluate.spills_over(name):
                own = factor_columns(factor, evaluate.of_words(name), has_margin=True)
                for n in range(1, spillover + 1):
                    found |= {f"lag({key}, {n})": evaluate.lagged(own[key], n) for key in own}
        return found

    base_terms = formulas.parse(baseline, "--baseline")
    base, known = columns_of(base_terms, []), {frozenset(term) for term in base_terms}
    candidates, terms = {}, {}
    for label, formula in add.items():
        terms[label] = [t for t in formulas.parse(formula, "--add") if frozenset(t) not in known]
        added = columns_of(terms[label], base_terms)
        candidates[label] = {name: added[name] for name in added if name not in base}

    gaps = np.full(len(evaluate), "", object)
    everything = base | {name: added[name] for added in candidates.values() for name in added}
    is_whole = np.ones(len(evaluate), bool)
    for name in sorted(everything, key=lambda name: ("lag(" in name, name not in variables)):
        missing = ~np.isfinite(everything[name]) & is_whole
        gaps[missing], is_whole[missing] = f"{name} is missing", False
        if "lag(" in name:
            gaps[missing & evaluate.lacks_earlier_words] = "no earlier word for spillover"
    return Design(base, candidates, variables, gaps, evaluate, base_terms, terms)
