"""One spelling for the many ways in which the same token is typed, and its usual spacing."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from gardenpath.core.script import is_unspaced, straighten

# Written straight after the token before.
CLINGS = re.compile(r"[,.;:!?%)\]}]+$|n't$|'[a-z]{1,2}$", re.IGNORECASE)
_OPENS = re.compile(r"[(\[{$£€`]$")
_JOINS = re.compile(r"--+$|—$|/$")
_FUSED = {"can not", "gon na", "wan na", "got ta"}
_CHINESE_MARKS = str.maketrans("。「」『』", '.""""')


@lru_cache(maxsize=2**16)
def normalised(form: str, language: str) -> str:
    """Use typewriter punctuation and, for Chinese, the simplified script."""
    if form.isascii():
        return form
    form = straighten(unicodedata.normalize("NFKC", form))
    if language == "zh":
        # Traditional to simplified is many-to-one, so both scripts meet in one spelling.
        return "".join(map(_simplifier().convert, form)).translate(_CHINESE_MARKS)
    return form


def opening_quotes(forms: Sequence[str]) -> set[int]:
    """Find the straight quotation marks that open a quotation."""
    opening: set[int] = set()
    for mark in "\"'":
        places = [n for n, form in enumerate(forms) if form == mark]
        is_open = False
        for place in places:
            following = forms[place + 1] if place + 1 < len(forms) else "."
            before = forms[place - 1] if place else ""
            ends_speech = place == places[0] and len(places) % 2 and before in (*",.?!",)
            possessive = mark == "'" and before.endswith("s") and place == places[-1]
            is_open = not (is_open or ends_speech or possessive or following in (*",.?!",))
            opening.update([place] * is_open)
    return opening


def clings(forms: Sequence[str]) -> list[bool]:
    """Tell, for a treebank's tokens, which are usually written without a space before them."""
    opening = opening_quotes(forms)
    return [False][: len(forms)] + [
        bool(
            CLINGS.match(form) or _OPENS.match(before) or _JOINS.match(form) or _JOINS.match(before)
        )
        or (len(form) > 1 and form[0] in ",.;:!?" and form[-1] in "\"'")
        or place - 1 in opening
        or (form in "\"'" and place not in opening)
        or f"{before} {form}".lower() in _FUSED
        or is_unspaced(before + form)
        for place, (before, form) in enumerate(pairwise(forms), 1)
    ]


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
