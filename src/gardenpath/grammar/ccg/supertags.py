"""Sentences that have lexical categories but no derivation, as test sets often do."""

import json
from dataclasses import dataclass

from gardenpath.core import files
from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike
from gardenpath.grammar.ccg.categories import Category, parse_category
from gardenpath.grammar.ccg.derivations import is_written_only
from gardenpath.grammar.penn import unescape


@dataclass(frozen=True)
class Supertagged:
    forms: list[str]
    categories: list[Category]

    def as_transcript(self) -> Supertagged:
        pairs = zip(self.forms, self.categories, strict=True)
        kept = [(form.lower(), own) for form, own in pairs if not is_written_only(form, own)]
        return Supertagged([form for form, _ in kept], [own for _, own in kept])


def read_supertags(path: PathLike) -> list[Supertagged]:
    """Read JSON lines, each with equally long lists ``words`` and ``cats``."""
    found = []
    for number, line in enumerate(files.read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            pairs = list(zip((record := json.loads(line))["words"], record["cats"], strict=True))
            forms = [unescape(word) for word, _ in pairs]
            found.append(Supertagged(forms, [parse_category(tag) for _, tag in pairs]))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{path}, line {number}: each of 'words' needs a category in 'cats' ({error})."
            ) from error
    return found
