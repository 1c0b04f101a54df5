"""One spelling for the many ways in which the same token is typed."""

import unicodedata
from functools import cache, lru_cache
from typing import Any

from gardenpath.core.script import straighten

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


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
