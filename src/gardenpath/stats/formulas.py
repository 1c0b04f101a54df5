"""From a formula's right-hand side to named columns."""

import re
from collections.abc import Callable, Collection, Mapping
from itertools import product
from typing import Any

import numpy as np

from gardenpath.core.errors import InputError
from gardenpath.stats.codings import MOST_COLUMNS, Coded, factor_columns
from gardenpath.stats.expressions import LONGEST_EXPRESSION

Term = tuple[str, ...]
"""The expressions that are multiplied together."""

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
    terms: list[Term],
    evaluate: Callable[[str], np.ndarray],
    *,
    beside: Collection[Term] = (),
    intercept: bool = True,
    levels: Mapping[str, object] | None = None,
) -> dict[str, np.ndarray]:
    """Return each term's columns. Labels become indicators, as in R's treatment coding.

    ``levels`` sets some factors to one label in every row.
    """
    present = {frozenset(term) for term in (*[()] * intercept, *terms, *beside)}
    columns: dict[str, np.ndarray] = {}
    for term in terms:
        factors = [
            factor_columns(
                name,
                evaluate(Coded.of(name).expression),
                has_margin=frozenset(term) - {name} in present,
                level=(levels or {}).get(name),
            )
            for name in term
        ]
        if len(columns) + np.prod([len(factor) for factor in factors]) > MOST_COLUMNS:
            raise InputError(f"With {':'.join(term)}, the model has over {MOST_COLUMNS:,} columns.")
        for parts in product(*(factor.items() for factor in factors)):
            with np.errstate(all="ignore"):
                values = np.prod([values for _, values in parts], axis=0)
            columns[":".join(name for name, _ in parts)] = values
    return columns
