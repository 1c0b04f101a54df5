"""What a word's writing says about spacing, spelling and language."""

import unicodedata
from collections.abc import Sequence

import regex

from gardenpath.core.errors import InputError

_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\u3001-\u303f\u30fc\uff01-\uff65]"
)
_WORD_SPACE = regex.compile(
    rf"(?=\p{{L}}){_UNSPACED.pattern}[^\S\n]+(?=\p{{L}}){_UNSPACED.pattern}"
)
_CLAUSE = regex.compile(rf"{_UNSPACED.pattern}{{5}}|\p{{L}}[。，！？]")
_NOT_SPELLING = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_EDGE_PUNCTUATION = regex.compile(r"^[^\p{L}\p{N}]+|(?<=[\p{L}\p{M}\p{N}])[^\p{L}\p{M}\p{N}]+$")
_LETTER = regex.compile(r"\p{L}")
_SCRIPTS = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hira", "Kana"], "Kore": ["Hang"]}
_TWO_SCRIPTS = {"sr", "sh", "bs"}
_STRAIGHT = str.maketrans("‘’‚‛“”„‟–—", "''''\"\"\"\"--") | {ord("…"): "..."}


def is_unspaced(text: str) -> bool:
    """Tell whether the text uses a script that puts no spaces between words."""
    return not text.isascii() and _UNSPACED.search(text) is not None


def runs_on(text: str) -> bool:
    """Tell a short text in an unspaced script from words that spaces or lines set apart."""
    return _CLAUSE.search(text) is not None and _WORD_SPACE.search(text) is None


def unspaced_length(text: str) -> int:
    return 0 if text.isascii() else len(_UNSPACED.findall(text))


def spelling(word: str) -> str:
    """Reduce a word to its letters and digits, so that two sources can be compared."""
    return _NOT_SPELLING.sub("", unicodedata.normalize("NFKC", word).casefold())


def strip_punctuation(word: str) -> str:
    return _EDGE_PUNCTUATION.sub("", word)


def straighten(text: str) -> str:
    """Replace typographic quotes, dashes and ellipses by typewriter ones."""
    return text.translate(_STRAIGHT)


def base_language(language: str) -> str:
    """Reduce a code such as ``zh-TW`` to its language."""
    return regex.split("[-_]", language.lower())[0]


def check_language(words: Sequence[str], language: str, place: str) -> None:
    """Refuse words most of which are in a script that the language does not use."""
    import langcodes

    try:
        tag = langcodes.Language.get(language)
        script = tag.maximize().script or "Latn"
    except ValueError as error:
        raise InputError(f"--language {language!r} is not a code such as en or de.") from error
    scripts = ["Latn", "Cyrl"] if tag.language in _TWO_SCRIPTS else _SCRIPTS.get(script, [script])
    native = regex.compile("|".join(rf"\p{{Script={name}}}" for name in scripts))
    foreign = [word for word in words if not native.search(word) and _LETTER.search(word)]
    if 2 * len(foreign) > len(words):
        raise InputError(
            f"{place}: words such as {foreign[0]!r} are not in the script of {language!r}. "
            "Name the text's language with --language."
        )
