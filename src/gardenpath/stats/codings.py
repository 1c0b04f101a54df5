"""The columns of one factor of a term: a number, a curve, or the contrasts of some labels."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from gardenpath.core.errors import InputError, listing

MOST_COLUMNS = 1000
_USUAL_CURVE, _WIGGLIEST_CURVE = 4, 20
_CALL = re.compile(r"""(s|C)\((.+?)(?:,\s*(?:df\s*=\s*)?(\w+|'[^']*'|"[^"]*"))?\)""", re.DOTALL)
# How `_curve` names all but a spline's first column; the group is its variable.
BEND = re.compile(r"\bs\((.*)\)\[\d+\]")
_CODINGS = ("sum", "diff")


class Coded(NamedTuple):
    """``s(x, 5)`` and ``C(x, sum)`` taken apart; any other factor is only an expression."""

    expression: str
    is_curve: bool = False
    option: str = ""

    @classmethod
    def of(cls, factor: str) -> Coded:
        found = _CALL.fullmatch(factor)
        if not found or found[2].count("(") != found[2].count(")"):
            return cls(factor)
        is_curve = found[1] == "s"
        return cls(found[2] if is_curve else f"C({found[2]})", is_curve, found[3] or "")

    @property
    def variable(self) -> str:
        return self.expression[2:-1] if self.expression.startswith("C(") else self.expression


def factor_columns(
    factor: str, values: np.ndarray, *, has_margin: bool, level: object = None
) -> dict[str, np.ndarray]:
    """With ``level``, every row is coded as if it had that label."""
    coded = Coded.of(factor)
    if coded.is_curve:
        return _curve(coded, values)
    if values.dtype.kind == "f":
        return {factor: values}
    codes, levels = pd.factorize(values, sort=True)
    if len(levels) > MOST_COLUMNS:
        raise InputError(
            f"{factor} is text with {len(levels):,} different values, too many to fit."
        )
    labels, table = _contrasts(coded, levels.tolist(), has_margin and len(levels) > 1)
    if level is not None:
        codes = np.full(len(codes), levels.tolist().index(level))
    name = coded.variable if coded.option else factor
    return {
        f"{name}[{label}]": np.append(row, np.nan)[codes]
        for label, row in zip(labels, table, strict=True)
    }


def _contrasts(coded: Coded, levels: list[str], has_margin: bool) -> tuple[list[str], np.ndarray]:
    """Return each column's label, and its value at each level."""
    count, reference = len(levels), coded.option[1:-1]
    if coded.option not in ("", *_CODINGS) and reference not in levels:
        raise InputError(
            f"C({coded.variable}, {coded.option}): give sum, diff, or a reference level in "
            f"quotes. The levels are {listing(levels)}."
        )
    if not has_margin:
        return levels, np.eye(count)
    if coded.option == "diff":
        steps = [f"{later} - {earlier}" for earlier, later in pairwise(levels)]
        table = np.triu(np.ones((count - 1, count)), 1)
        return steps, table - table.mean(1, keepdims=True)
    first = levels.index(reference) if reference in levels and coded.option != "sum" else 0
    table = np.delete(np.eye(count), first, 0) - (coded.option == "sum") / count
    return levels[:first] + levels[first + 1 :], table


def _curve(coded: Coded, values: np.ndarray) -> dict[str, np.ndarray]:
    """A natural cubic spline with knots at quantiles (Harrell's basis). It starts with x itself."""
    name, size = coded.expression, int(coded.option) if coded.option.isdecimal() else 0
    size = size if coded.option else _USUAL_CURVE
    if values.dtype.kind != "f" or not 2 <= size <= _WIGGLIEST_CURVE:
        raise InputError(f"s({name}) needs numbers, and from 2 to {_WIGGLIEST_CURVE} columns.")
    known = values[np.isfinite(values)]
    knots = (
        np.unique(np.quantile(known, np.linspace(0.05, 0.95, size + 1))) if len(known) else known
    )
    if len(knots) < 3:
        raise InputError(f"s({name}): {name} has too few different values for a curve.")
    cubes = np.maximum(values - knots[:, None], 0) ** 3 / np.ptp(knots) ** 2
    bends = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    bends = (bends[:-1] - bends[-1]) * np.ptp(knots)
    return {name: values} | {f"s({name})[{n}]": bend for n, bend in enumerate(bends, 1)}
