"""Fitting a dependency parser to a treebank."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from gardenpath.grammar import arc_hybrid
from gardenpath.grammar.dependencies import DependencyTree, lifted
from gardenpath.parsers.dependency.lexicon import Lexicon
from gardenpath.parsers.dependency.network import Example
from gardenpath.parsers.dependency.parser import DependencyParser
from gardenpath.parsers.recipe import Recipe
from gardenpath.parsers.spelling import normalised
from gardenpath.parsers.training import Lessons

# The layers that have a row for each item of an inventory.
OUTPUTS = {
    "labels": ["labeller.3"],
    "tags": ["tagger.3"],
    "lexicon": ["class_scores", "word_scores.2"],
}


def inventories(kind: type, trees: Sequence[DependencyTree], recipe: Recipe) -> dict[str, Any]:
    respelled = (
        replace(tree, forms=[normalised(form, recipe.language) for form in tree.forms])
        for tree in trees
    )
    return {
        "labels": sorted({label for tree in trees for label in tree.labels}),
        "tags": sorted({tag for tree in trees for tag in tree.tags}),
        "lexicon": asdict(Lexicon.of(respelled)),
    }


def lessons(parser: DependencyParser, trees: Sequence[DependencyTree], recipe: Recipe) -> Lessons:
    return Lessons(
        [_example(parser, tree) for tree in trees],
        [_example(parser, tree.as_transcript()) for tree in trees],
        recipe.transcripts,
        lambda batch: parser.network.loss(batch, recipe.joint_weight),
    )


def _example(parser: DependencyParser, tree: DependencyTree) -> Example | None:
    pieces = parser.spell(tree.forms)
    if pieces is None or (parser.settings["masks"] and list(tree.heads).count(0) != 1):
        return None
    heads = lifted(tree.heads)
    return Example(
        pieces,
        parser.entries(tree.forms),
        heads,
        [parser.labels.index(label) for label in tree.labels],
        [parser.tags.index(tag) for tag in tree.tags],
        arc_hybrid.oracle(heads),
    )
