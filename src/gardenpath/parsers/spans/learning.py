"""Fitting a constituency or CCG parser to a treebank."""

import zlib
from collections.abc import Sequence
from typing import Any

from gardenpath.parsers.recipe import Recipe
from gardenpath.parsers.spans.parser import SpanParser
from gardenpath.parsers.training import Lessons

# The layers that have a row for each item of an inventory.
OUTPUTS = {"tags": ["tagger.3"], "labels": ["labeller.1"]}
_AS_TRANSCRIPT = 0.75


def inventories(kind: type[SpanParser], trees: Sequence[Any], recipe: Recipe) -> dict[str, Any]:
    return kind.inventories([*trees, *filter(None, _transcripts(trees, recipe))])


def lessons(parser: SpanParser, trees: Sequence[Any], recipe: Recipe) -> Lessons:
    if parser.encoder.is_frozen:
        parser.encoder.remember({})
    spoken = [tree and parser.example(tree) for tree in _transcripts(trees, recipe)]
    return Lessons([*map(parser.example, trees)], spoken, _AS_TRANSCRIPT, parser.network.loss)


def _transcripts(trees: Sequence[Any], recipe: Recipe) -> list[Any]:
    """The same sentences are transcripts in every epoch, so that each is encoded only once."""
    letters = ("".join(filter(str.isalnum, "".join(tree.forms))).lower() for tree in trees)
    draws = (zlib.crc32(text.encode()) % 1000 / 1000 for text in letters)
    spoken = (
        tree.as_transcript() if draw < recipe.transcripts else None
        for tree, draw in zip(trees, draws, strict=True)
    )
    return [tree if tree and tree.forms else None for tree in spoken]
