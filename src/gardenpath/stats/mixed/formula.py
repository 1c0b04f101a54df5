"""Random effects in lme4's notation, such as ``(1 + surprisal | reader) + (1 | item)``."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd

from gardenpath.core.errors import InputError
from gardenpath.stats import formulas
from gardenpath.stats.expressions import LONGEST_EXPRESSION
from gardenpath.stats.mixed.factors import Factor
from gardenpath.stats.regression import Basis

MOST_CROSSED = 6000
_MOST_CELLS = 2e8
_MOST_EFFECTS = 40
_NO_INTERCEPT = re.compile(r"^\s*(0|-\s*1)\s*(\+|$)|(\+\s*0|-\s*1)\s*$")


@dataclass(frozen=True, eq=False)
class Effects:
    """The random effects of one grouping factor, for all rows.

    Attributes
    ----------
    codes : each row's level, or −1 if it has none
    blocks : the columns that may correlate
    """

    name: str
    codes: np.ndarray
    blocks: list[dict[str, np.ndarray]]

    @property
    def missing(self) -> np.ndarray:
        columns = [values for block in self.blocks for values in block.values()]
        return (self.codes < 0) | ~np.isfinite(columns).all(0)

    def factor(self, rows: np.ndarray) -> Factor:
        codes, levels = pd.factorize(self.codes[rows])
        if not 1 < len(levels) < len(rows):
            raise InputError(
                f"--random: {self.name} has {len(levels)} levels in {len(rows)} usable rows. "
                "It needs at least two, and some of them repeated."
            )
        parts = [np.column_stack(list(block.values()))[rows] for block in self.blocks]
        for block, part in zip(self.blocks, parts, strict=True):
            if not (kept := Basis.empty(len(rows)).extended(part).kept).all():
                raise InputError(
                    f"--random: {list(block)[kept.argmin()]} adds nothing to the other effects "
                    f"of {self.name}. Leave it out."
                )
        terms = [name for block in self.blocks for name in block]
        numbers = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
        return Factor(self.name, codes, len(levels), terms, np.hstack(parts), numbers)


def random_effects(formula: str, evaluate: Callable[[str], np.ndarray]) -> list[Effects]:
    found: dict[str, Effects] = {}
    for left, bar, right in _terms(formula):
        has_intercept = not _NO_INTERCEPT.search(left)
        terms = formulas.parse(_NO_INTERCEPT.sub("", left), "--random")
        nested = [part.strip() for part in right.split("/")]
        for name in accumulate(nested, lambda outer, inner: f"{outer}:{inner}"):
            if name not in found:
                found[name] = Effects(name, _codes(name, evaluate), [])
            own = found[name]
            blocks = [{"Intercept": np.ones(len(own.codes))}] * has_intercept
            for term in terms:
                blocks.append(
                    formulas.materialise([term], evaluate, beside=terms, intercept=has_intercept)
                )
            joined = {key: values for block in blocks for key, values in block.items()}
            if not joined or sum(map(len, own.blocks)) + len(joined) > _MOST_EFFECTS:
                raise InputError(f"--random: {name} must have from 1 to {_MOST_EFFECTS} effects.")
            own.blocks.extend(blocks if bar == "||" else [joined])
    return list(found.values())


def check_size(factors: list[Factor]) -> None:
    *crossed, largest = sorted(factor.size for factor in factors)
    if sum(crossed) > MOST_CROSSED or largest * sum(crossed) > _MOST_CELLS:
        raise InputError(
            f"--random is too large: {largest:,} effects of one factor are crossed with "
            f"{sum(crossed):,} of others. The others may have {MOST_CROSSED:,}, and the product "
            f"may be {_MOST_CELLS:,.0f}. Use fewer slopes."
        )


def _codes(name: str, evaluate: Callable[[str], np.ndarray]) -> np.ndarray:
    codes = np.zeros(1, np.int64)
    for part in name.split(":"):
        own, levels = pd.factorize(evaluate(f"C({part.strip()})"))
        codes = np.where((codes < 0) | (own < 0), -1, pd.factorize(codes * len(levels) + own)[0])
    return codes


def _terms(formula: str) -> list[tuple[str, ...]]:
    """Return each bracketed term's effects, its bar, and its grouping."""
    depths = accumulate((letter == "(") - (letter == ")") for letter in formula)
    marked = (
        "\0" if letter == "+" and not depth else letter
        for letter, depth in zip(formula, depths, strict=True)
    )
    pattern = re.compile(r"\s*\(([^|]+)(\|\|?)([^|()]*[^\s|()])\s*\)\s*")
    parts = "".join(marked).split("\0") if len(formula) <= LONGEST_EXPRESSION else [""]
    terms = [found.groups() for part in parts if (found := pattern.fullmatch(part))]
    if len(terms) < len(parts):
        raise InputError(
            f"--random: cannot understand {formula[:80]!r}. Write only the random terms, as in "
            "'(1 + surprisal | reader) + (1 | item)'."
        )
    return terms
