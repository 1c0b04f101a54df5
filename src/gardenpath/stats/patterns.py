"""Shorthands for many columns, and for many candidates."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from gardenpath.core.errors import InputError

# A name with an underscore and a star, such as ias_* or ias_h*_l12.
_PATTERN = re.compile(r"(?<![\w`])(\w*_\w*)\*(?!\*)[\w*]*")
_EACH = re.compile(r"\s*each\((.+)\)\s*")
_LABELLED = re.compile(r"\s*(\w+)\s*=(?!=)(.+)", re.DOTALL)
_COMPANIONS = ("_se", "_flag", "_context_tokens")


def matching(pattern: str, columns: Sequence[str]) -> list[str]:
    """Return the columns that fit, apart from standard errors and flags."""
    found = [c for c in columns if fnmatchcase(c, pattern) and not c.endswith(_COMPANIONS)]
    if not found:
        raise InputError(f"No column fits the pattern {pattern!r}.")
    return found


def _is_pattern(found: re.Match[str], columns: Sequence[str]) -> bool:
    """``a_b*c`` is a product if there is a column ``a_b``."""
    return found[1] not in columns


def columns_or_itself(term: str, columns: Sequence[str]) -> list[str]:
    found = _PATTERN.fullmatch(term)
    return matching(term, columns) if found and _is_pattern(found, columns) else [term]


def expand(formula: str, columns: Sequence[str]) -> str:
    """Replace each pattern by the sum of its columns."""
    is_sum = re.fullmatch(r"[\w\s+]*", _PATTERN.sub("", formula)) is not None

    def summed(found: re.Match[str]) -> str:
        if not _is_pattern(found, columns):
            return found[0]
        terms = " + ".join(matching(found[0], columns))
        return terms if is_sum else f"({terms})"

    return _PATTERN.sub(summed, formula)


def candidates(given: Iterable[str], columns: Sequence[str]) -> dict[str, str]:
    """Name each formula: ``LABEL = formula``, ``each(PATTERN)``, or a formula by itself."""
    found: dict[str, str] = {}
    for text in given:
        if each := _EACH.fullmatch(text):
            found |= {name: name for name in matching(each[1].strip(), columns)}
            continue
        label, formula = named.groups() if (named := _LABELLED.fullmatch(text)) else (text, text)
        formula = expand(formula.strip(), columns)
        if found.setdefault(label.strip(), formula) != formula:
            raise InputError(f"Two candidates are both named {label!r}.")
    return found
