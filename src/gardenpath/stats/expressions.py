"""Arithmetic and conditions over a table's columns.

Expressions come from study files, so they are interpreted here and never run as Python.
"""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import InputError, listing

Lag = Callable[[np.ndarray, int], np.ndarray]

LONGEST_EXPRESSION = 10_000
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def _centre(values: np.ndarray) -> np.ndarray:
    return values - values[np.isfinite(values)].mean()


_FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "I": np.asarray,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "center": _centre,
    "scale": lambda values: _centre(values) / values[np.isfinite(values)].std(ddof=1),
}
_STRING_OR_MARK = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|&&?|\|\|?|[~!](?!=)|\^""")
_SPELLED_OUT = {"&": " and ", "|": " or ", "~": " not ", "!": " not ", "^": "**"}


class Evaluator:
    """Turns an expression into a float array, or an object array of labels (None if missing).

    Attributes
    ----------
    used : the columns that the expressions so far have read
    """

    def __init__(self, table: pd.DataFrame, option: str, lag: Lag | None = None) -> None:
        self._table, self._option, self._lag = table, option, lag
        self._columns: dict[str, np.ndarray] = {}
        self.used: dict[str, None] = {}

    def __call__(self, expression: str) -> np.ndarray:
        if columns.find_columns(self._table, [expression]) and "-" not in expression:
            return self.column(expression)
        if len(expression) > LONGEST_EXPRESSION:
            raise InputError(f"{self._option} is longer than {LONGEST_EXPRESSION:,} characters.")
        try:
            tree = ast.parse(_STRING_OR_MARK.sub(_as_python, expression).strip(), mode="eval")
            with np.errstate(all="ignore"):
                return np.broadcast_to(self._visit(tree.body), len(self._table))
        except (SyntaxError, TypeError, RecursionError, MemoryError, OverflowError) as error:
            raise InputError(
                f"{self._option}: cannot understand {expression[:80]!r}. Use columns, numbers, "
                "'text', arithmetic, comparisons (==, !=, <, in), and, or, not, and the functions "
                f"{listing([*_FUNCTIONS, 'C', 'lag', 'matches', 'missing'])}. "
                "Put `backticks` around unusual column names."
            ) from error

    def column(self, name: str) -> np.ndarray:
        name = columns.require_column(self._table, name, self._option)
        self.used[name] = None
        if name not in self._columns:
            cells = self._table[name]
            if name != "word" and columns.is_mostly_numbers(cells):
                self._columns[name] = columns.numbers(self._table, name)
            else:
                self._columns[name] = self._labels(name)
        return self._columns[name]

    def _labels(self, name: str) -> np.ndarray:
        labels = columns.labels(self._table[name]).to_numpy(dtype=object)
        return np.where(labels == "", np.array(None), labels)

    def _visit(self, node: ast.expr) -> Any:
        if (name := _column_name(node)) is not None:
            if name in ("TRUE", "FALSE") and name not in self._table:
                return float(name == "TRUE")
            return self.column(name)
        match node:
            case ast.Constant(value=str() as text):
                return text
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.BinOp(op=op) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self._number(node.left), self._number(node.right))
            case ast.UnaryOp(op=ast.USub()):
                return -self._number(node.operand)
            case ast.UnaryOp(op=ast.Not()):
                return 1 - np.sign(np.abs(self._number(node.operand)))
            case ast.BoolOp():
                return self._combine(node)
            case ast.Compare():
                sides = zip(
                    [node.left, *node.comparators], node.ops, node.comparators, strict=False
                )
                return reduce(np.multiply, (self._compare(*side) for side in sides))
            case ast.Call(func=ast.Name(id=function), keywords=[]):
                return self._call(function, node.args)
        raise SyntaxError

    def _number(self, node: ast.expr) -> Any:
        value = self._visit(node)
        if np.asarray(value).dtype.kind != "f":
            raise InputError(f"{self._option}: {ast.unparse(node)} is text, not a number.")
        return value

    def _text(self, node: ast.expr) -> Any:
        if (name := _column_name(node)) is None:
            return self._visit(node)
        name = columns.require_column(self._table, name, self._option)
        self.used[name] = None
        return self._labels(name)

    def _combine(self, node: ast.BoolOp) -> np.ndarray:
        """As in R and SQL, a missing value leaves the answer missing unless the rest settles it."""
        truths = np.sign(np.abs(np.broadcast_arrays(*map(self._number, node.values))))
        decisive = float(isinstance(node.op, ast.Or))
        return np.where((truths == decisive).any(0), decisive, truths.max(0))

    def _compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> np.ndarray:
        if isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple):
            found = reduce(np.maximum, (self._compare(left, ast.Eq(), item) for item in right.elts))
            return found if isinstance(op, ast.In) else 1 - found
        if type(op) not in _OPERATORS:
            raise SyntaxError
        sides = (left, right)
        if any(isinstance(s, ast.Constant) and isinstance(s.value, str) for s in sides):
            first, second = map(self._text, sides)
        else:
            first, second = map(self._visit, sides)
        if len({np.asarray(side).dtype.kind == "f" for side in (first, second)}) > 1:
            first, second = map(self._number, sides)
        return np.where(
            pd.isna(first) | pd.isna(second), np.nan, _OPERATORS[type(op)](first, second)
        )

    def _call(self, function: str, arguments: list[ast.expr]) -> np.ndarray:
        match function, arguments:
            case _, [value] if function in _FUNCTIONS:
                return _FUNCTIONS[function](self._number(value))
            case (("C" | "factor"), [value]):
                return self._text(value)
            case "missing", [value]:
                return pd.isna(self._visit(value)).astype(float)
            case "matches", [value, ast.Constant(value=str() as pattern)]:
                try:
                    found = pd.Series(self._text(value), dtype="str").str.contains(pattern)
                except (re.error, ValueError) as error:
                    raise InputError(f"{self._option}: bad pattern {pattern!r}: {error}") from error
                return found.to_numpy(dtype=float)
            case "lag", [value, ast.Constant(value=int() as steps)] if self._lag:
                return self._lag(self._number(value), steps)
        raise SyntaxError


def rows_where(table: pd.DataFrame, condition: str) -> np.ndarray:
    """Mark the rows that meet a condition; one for which it is undefined does not."""
    verdict = Evaluator(table, "--where")(condition)
    if verdict.dtype.kind != "f":
        raise InputError(
            f"--where {condition!r} must be a condition, such as \"region == 'verb'\"."
        )
    return np.nan_to_num(verdict) != 0


def _as_python(found: re.Match[str]) -> str:
    text = found[0]
    if text[0] == "`":
        return f"_column({text[1:-1]!r})"
    return "r" + text if text[0] in "'\"" else _SPELLED_OUT[text[0]]


def _column_name(node: ast.expr) -> str | None:
    match node:
        case ast.Name(id=name) | ast.Call(ast.Name("_column"), [ast.Constant(str() as name)]):
            return name
        case ast.Attribute(value=start, attr=rest) if (first := _column_name(start)) is not None:
            return f"{first}.{rest}"
    return None
