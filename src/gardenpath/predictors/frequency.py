import hashlib
import importlib.metadata
import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from gardenpath.core import columns, files, tables
from gardenpath.core.errors import InputError, listing, log
from gardenpath.core.script import check_language, straighten, strip_punctuation
from gardenpath.predictors.base import Predictor
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.registry import register

_ENTRY_NAMES = ("word", "spelling", "character")
_COUNT_NAMES = ("freqcount", "wcount", "chrcount", "count", "freq", "frequency")


@dataclass(frozen=True)
class _Lexicon:
    """``zipf`` gives 0 for a word that the list lacks; such words get ``floor``."""

    zipf: Callable[[str], float]
    floor: float
    source: dict[str, Any]


@register("frequency")
@dataclass(frozen=True)
class Frequency(Predictor):
    """Log10 of the word's occurrences per billion words (the Zipf scale).

    From wordfreq, or from ``table``, a SUBTLEX file. Case and surrounding punctuation are
    ignored. Unlisted words get the list's floor; punctuation alone has no frequency.
    """

    units: ClassVar = {"frequency": "Zipf"}

    language: str | None = None
    table: str | None = None

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        if self.table is None:
            for text in batch.texts:
                check_language(text.words, self.language or "en", f"Stimulus {text.id!r}")
        lexicon = self._lexicon()
        codes, words = pd.factorize(batch.words["word"])
        zipf = np.array([lexicon.zipf(key) if (key := _key(w)) else np.nan for w in words])[codes]
        if unlisted := np.count_nonzero(zipf == 0):
            if self.table and unlisted > max(4, 0.9 * len(zipf)):
                raise InputError(
                    f"{self.table} lacks nearly all the words. Is it for this language?"
                )
            log.info("%d unlisted words get the lowest frequency, %.2f.", unlisted, lexicon.floor)
        return {"frequency": np.maximum(zipf, lexicon.floor)}

    def describe(self, batch: Batch) -> dict[str, Any]:
        lexicon = self._lexicon()
        return lexicon.source | {"floor": lexicon.floor}

    def _lexicon(self) -> _Lexicon:
        if self.table is None:
            return _wordfreq(self.language or "en")
        return _subtlex(str(self.table), hashlib.sha256(files.read_bytes(self.table)).hexdigest())


def _key(word: str) -> str:
    return strip_punctuation(straighten(unicodedata.normalize("NFC", word))).lower()


@lru_cache
def _wordfreq(language: str) -> _Lexicon:
    import langcodes
    import wordfreq

    known = sorted(wordfreq.available_languages())
    nearest, _ = langcodes.closest_match(language, known, max_distance=10)
    if nearest == "und":
        nearest = langcodes.Language.get(language).language or ""
    if nearest not in known:
        raise InputError(
            f"--language {language}: wordfreq has no such list. Give frequency:table=FILE, "
            f"or one of {listing(known, 50)}."
        )
    try:
        wordfreq.tokenize("a", nearest)
    except ImportError as error:
        raise InputError(
            f"Frequencies for {language!r} need a segmenter: pip install 'wordfreq[cjk]'"
        ) from error
    # The lists stop at one occurrence in 100 million words, or in a million for small ones.
    floor = 1.0 if nearest in wordfreq.available_languages("large") else 3.0
    source = {"list": "wordfreq", "revision": importlib.metadata.version("wordfreq")}
    return _Lexicon(lambda word: wordfreq.zipf_frequency(word, nearest), floor, source)


@lru_cache(maxsize=2)
def _subtlex(path: str, digest: str) -> _Lexicon:
    table = tables.read_numbered(path, text=_ENTRY_NAMES)
    entry, count = (
        next(iter(columns.find_columns(table, names)), None)
        or columns.require_column(table, names[0], f"expected one of {listing(names)}")
        for names in (_ENTRY_NAMES, _COUNT_NAMES)
    )
    counts = pd.Series(columns.numbers(table, count), index=table.index)
    if (bad := ~(counts >= 0) | (counts % 1 > 0)).any():
        raise InputError(f"{path}, row {bad.idxmax()}: {count!r} must be a whole count.")
    entries = columns.labels(table[entry]).str.normalize("NFC").str.lower()
    known = counts.groupby(entries).sum().to_dict()
    # Laplace smoothing, after van Heuven et al. (2014): an unlisted word counts as one.
    floor = math.log10(1e9 / (counts.sum() + len(known)))

    def zipf(word: str) -> float:
        # SUBTLEX splits words at apostrophes and hyphens; the rarest part stands for the whole.
        found = known.get(word) or min(known.get(part, 0) for part in re.split(r"['\s-]+", word))
        return floor + math.log10(found + 1) if found else 0.0

    return _Lexicon(zipf, floor, {"list": path, "revision": f"sha256:{digest}"})
