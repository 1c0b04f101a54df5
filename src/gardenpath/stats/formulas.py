"""From a formula's right-hand side to named columns."""

import re
from collections.abc import Collection
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from gardenpath.core.errors import InputError
from gardenpath.stats.expressions import LONGEST_EXPRESSION, Evaluator

Term = tuple[str, ...]
"""The expressions that are multiplied together."""

MOST_COLUMNS = 1000
_MOST_PRODUCT_FACTORS = 10


def parse(formula: str, option: str) -> list[Term]:
    """Expand ``a * b``, ``(a + b)**2`` and the like. Every model has an intercept."""
    if re.fullmatch(r"\s*\w+(\s*\+\s*\w+)*\s*", formula) and not re.search(r"\b\d", formula):
        return [(name,) for name in dict.fromkeys(re.findall(r"\w+", formula))]

    import formulaic

    powers = [int(power) for power in re.findall(r"(?:\*\*|\^)\s*(\d+)", formula)]
    width = formula.count("+") + 1
    if (
        len(formula) > LONGEST_EXPRESSION
        or len(re.findall(r"(?<!\*)\*(?!\*)", formula)) >= _MOST_PRODUCT_FACTORS
        or width ** min(sum(powers), 20) > 100 * MOST_COLUMNS
        or sum(powers) > 20
    ):
        raise InputError(f"{option} expands to too many terms; a model may have {MOST_COLUMNS:,}.")
    try:
        terms = formulaic.Formula(formula.strip().removeprefix("~") or "1")
    except (formulaic.errors.FormulaicError, SyntaxError, RecursionError, ValueError) as error:
        reason = str(error).split("\n")[0]
        raise InputError(f"{option}: cannot understand {formula[:80]!r}. {reason}") from error
    if not isinstance(terms, formulaic.formula.SimpleFormula) or "1" not in map(str, terms):
        raise InputError(
            f"{option}: write only the terms, such as 'length + frequency', with no ~ or |. "
            "Every model has an intercept."
        )
    return [
        tuple(_expression(factor) for factor in term.factors) for term in terms if str(term) != "1"
    ]


def _expression(factor: Any) -> str:
    is_name = factor.eval_method.value == "lookup"
    return f"`{factor.expr}`" if is_name and "-" in factor.expr else factor.expr


def materialise(
    terms: list[Term], evaluate: Evaluator, *, beside: Collection[Term] = ()
) -> dict[str, np.ndarray]:
    """Return each term's columns. Labels become indicators, as in R's treatment coding."""
    present = {frozenset(term) for term in ((), *terms, *beside)}
    columns: dict[str, np.ndarray] = {}
    for term in terms:
        factors = [
            _factor_columns(name, evaluate(name), frozenset(term) - {name} in present)
            for name in term
        ]
        if len(columns) + np.prod([len(factor) for factor in factors]) > MOST_COLUMNS:
            raise InputError(f"With {':'.join(term)}, the model has over {MOST_COLUMNS:,} columns.")
        for parts in product(*(factor.items() for factor in factors)):
            with np.errstate(all="ignore"):
                values = np.prod([values for _, values in parts], axis=0)
            columns[":".join(name for name, _ in parts)] = values
    return columns


def _factor_columns(name: str, values: np.ndarray, drop_first: bool) -> dict[str, np.ndarray]:
    if values.dtype.kind == "f":
        return {name: values}
    codes, levels = pd.factorize(values, sort=True)
    if len(levels) > MOST_COLUMNS:
        raise InputError(f"{name} is text with {len(levels):,} different values, too many to fit.")
    return {
        f"{name}[{level}]": np.where(codes < 0, np.nan, codes == code)
        for code, level in enumerate(levels)
        if code or not drop_first or len(levels) == 1
    }
