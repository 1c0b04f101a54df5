"""CCG categories. Equal ones are the same object, so they are quick to compare."""

import re
from dataclasses import dataclass
from functools import cache

_LONGEST = 400
_PIECE = re.compile(r"[()/\\]|([^()/\\\[\]]+)(?:\[([^\[\]]*)\])?|.")
_IGNORED = re.compile(r"\[(?:nb|X)\]")
_PUNCTUATION = {",", ".", ";", ":", "LRB", "RRB", "LQU", "RQU"}


@dataclass(frozen=True, eq=False, repr=False)
class Category:
    """An atom, with ``name`` and ``feature``; or a functor, with ``slash`` and ``parts``.

    Attributes
    ----------
    parts : the result and the argument
    half_built : a conjunction and its second conjunct, written ``[conj]``
    """

    name: str
    feature: str
    slash: str
    parts: tuple[Category, ...]
    half_built: bool

    def __repr__(self) -> str:
        text = self.name + (f"[{self.feature}]" if self.feature else "")
        if self.slash:
            text = self.slash.join(f"({part})" if part.slash else str(part) for part in self.parts)
        return text + "[conj]" * self.half_built

    @property
    def is_punctuation(self) -> bool:
        return self.name in _PUNCTUATION and not self.half_built

    def is_atom(self, name: str) -> bool:
        return self.name == name and not self.half_built

    def as_conjunct(self, half_built: bool) -> Category:
        return _interned(self.name, self.feature, self.slash, self.parts, half_built)

    def filled(self, features: dict[str, str]) -> Category:
        """Give each bare atom the feature of its name."""
        if not features:
            return self
        if self.slash:
            return functor(
                self.parts[0].filled(features), self.slash, self.parts[1].filled(features)
            )
        return self if self.feature else atom(self.name, features.get(self.name, ""))


_interned = cache(Category)


def atom(name: str, feature: str = "") -> Category:
    return _interned(name, feature, "", (), False)


def functor(result: Category, slash: str, argument: Category) -> Category:
    return _interned("", "", slash, (result, argument), False)


def match(wanted: Category, given: Category) -> tuple[dict[str, str], dict[str, str]] | None:
    """Return the features that ``given`` supplies and those that ``wanted`` does, if they fit."""
    supplied: tuple[dict[str, str], dict[str, str]] = {}, {}
    pairs = [(wanted, given)]
    for one, other in pairs:
        if (one.name, one.slash, one.half_built) != (other.name, other.slash, other.half_built):
            return None
        pairs += zip(one.parts, other.parts, strict=True)
        if one.feature != other.feature:
            if one.feature and other.feature:
                return None
            supplied[bool(one.feature)][one.name] = one.feature or other.feature
    return supplied


@cache
def parse_category(text: str) -> Category:
    """Read a category such as ``(S[dcl]\\NP)/NP``. Slashes associate to the left."""
    bare = _IGNORED.sub("", text).removesuffix("[conj]")
    # A slip in CCGbank.
    bare = bare.removesuffix("/") if bare == "((S[b]\\NP)/NP)/" else bare
    levels: list[list] = [[]]
    for piece in _PIECE.finditer(bare if len(bare) <= _LONGEST else "]"):
        level, awaits_operand = levels[-1], len(levels[-1]) != 1
        if piece[0] == "(" and awaits_operand:
            levels.append([])
        elif piece[0] in "/\\" and not awaits_operand:
            level.append(piece[0])
        elif (piece[1] and awaits_operand) or (
            piece[0] == ")" and not awaits_operand and levels[1:]
        ):
            operand = atom(piece[1], piece[2] or "") if piece[1] else levels.pop()[0]
            levels[-1][:] = [
                functor(levels[-1][0], levels[-1][1], operand) if levels[-1] else operand
            ]
        else:
            levels.append([])
            break
    if len(levels) != 1 or len(levels[0]) != 1:
        raise ValueError(f"{text[:60]!r} is not a CCG category.")
    return levels[0][0].as_conjunct(text.endswith("[conj]"))
