"""The combinators."""

from functools import cache
from typing import NamedTuple

from gardenpath.grammar.ccg.categories import Category, functor, match

HIGHEST_DEGREE = 2


class Rule(NamedTuple):
    """``>`` and ``<`` of degree 0 are application, and of higher degrees composition."""

    kind: str
    degree: int = 0

    def __str__(self) -> str:
        return f"{self.kind}B{self.degree}".removesuffix("1") if self.degree else self.kind


FORWARD, BACKWARD = Rule(">"), Rule("<")
COORDINATION, CONJUNCTION, SUBSTITUTION = Rule("&"), Rule("cj"), Rule("<Sx")
LEFT_MARK, RIGHT_MARK = Rule("lp"), Rule("rp")
LEXICAL, RAISING, TYPE_CHANGE, REVEAL = Rule(""), Rule("T"), Rule("tc"), Rule("R")

_IN_ORDER = [Rule(kind, degree) for kind in "><" for degree in range(HIGHEST_DEGREE + 1)]
_IN_ORDER += [COORDINATION, CONJUNCTION, SUBSTITUTION, LEFT_MARK, RIGHT_MARK]
_CONJUNCTIONS = ("conj", ",", ";", ":", ".")


@cache
def combine(rule: Rule, left: Category, right: Category) -> Category | None:
    """Return what a binary rule gives, or None if it does not apply."""
    if rule.kind == ">":
        return _compose(left, "/", right, rule.degree)
    if rule.kind == "<":
        return _compose(right, "\\", left, rule.degree)
    if rule == COORDINATION:
        return left if right.half_built and match(left, right.as_conjunct(False)) else None
    if rule == CONJUNCTION:
        return right.as_conjunct(True) if left.name in _CONJUNCTIONS else None
    if rule == SUBSTITUTION:
        if left.slash == right.slash == "/" and match(left.parts[1], right.parts[1]):
            return _compose(right.parts[0], "\\", left, 1)
        return None
    mark, other = (left, right) if rule == LEFT_MARK else (right, left)
    return other if rule in (LEFT_MARK, RIGHT_MARK) and mark.is_punctuation else None


def _compose(main: Category, slash: str, other: Category, degree: int) -> Category | None:
    if main.slash != slash or main.half_built or other.half_built:
        return None
    passed_on = []
    for _ in range(degree):
        if not other.slash:
            return None
        passed_on.append((other.slash, other.parts[1]))
        other = other.parts[0]
    if (features := match(main.parts[1], other)) is None:
        return None
    result = main.parts[0].filled(features[0])
    for own_slash, argument in reversed(passed_on):
        result = functor(result, own_slash, argument.filled(features[1]))
    return result


def is_crossed(degree: int, left: Category) -> bool:
    """Tell whether a backward composition passes on a forward slash first."""
    for _ in range(degree - 1):
        left = left.parts[0]
    return degree > 0 and left.slash == "/"


@cache
def binary_rule(parent: Category, left: Category, right: Category) -> Rule:
    """Return the first rule that gives the parent; files do not store them."""
    for rule in _IN_ORDER:
        if combine(rule, left, right) is parent:
            return rule
    is_modifier = parent is functor(right, "\\", right)
    return CONJUNCTION if left.name in _CONJUNCTIONS and is_modifier else TYPE_CHANGE


def unary_rule(parent: Category, child: Category) -> Rule:
    if not parent.slash or (inner := parent.parts[1]).slash in ("", parent.slash):
        return TYPE_CHANGE
    fits = match(parent.parts[0], inner.parts[0]) and match(inner.parts[1], child)
    return RAISING if fits else TYPE_CHANGE
