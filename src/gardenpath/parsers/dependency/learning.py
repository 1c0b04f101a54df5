"""Fitting a dependency parser to a treebank."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError, log
from gardenpath.grammar import arc_hybrid
from gardenpath.grammar.dependencies import DependencyTree, lifted
from gardenpath.parsers import training
from gardenpath.parsers.dependency.accuracy import attachment_scores
from gardenpath.parsers.dependency.files import stored_weights
from gardenpath.parsers.dependency.lexicon import Lexicon
from gardenpath.parsers.dependency.network import Example
from gardenpath.parsers.dependency.parser import DependencyParser
from gardenpath.parsers.dependency.recipe import Recipe
from gardenpath.parsers.spelling import normalised
from gardenpath.parsers.store import ParserSource

_CALIBRATION_SENTENCES = 48
# The layers that have a row for each item of an inventory.
_OUTPUTS = {
    "labels": ["labeller.3"],
    "tags": ["tagger.3"],
    "lexicon": ["class_scores", "word_scores.2"],
}


def new_parser(
    trees: Sequence[DependencyTree], recipe: Recipe, device: str, start: ParserSource | None
) -> DependencyParser:
    """Start a parser with the treebank's words, labels and tags, afresh or from another."""
    respelled = (
        replace(tree, forms=[normalised(form, recipe.language) for form in tree.forms])
        for tree in trees
    )
    settings: dict[str, Any] = asdict(recipe) | {
        "labels": sorted({label for tree in trees for label in tree.labels}),
        "tags": sorted({tag for tree in trees for tag in tree.tags}),
        "lexicon": asdict(Lexicon.of(respelled)),
    }
    torch.manual_seed(recipe.seed)
    parser = DependencyParser(settings, device)
    if start:
        earlier, weights = start.settings(), stored_weights(start)
        changed = tuple(
            n for key, names in _OUTPUTS.items() if earlier[key] != settings[key] for n in names
        )
        kept = {name: weight for name, weight in weights.items() if not name.startswith(changed)}
        parser.network.load_state_dict(kept, strict=False)
        settings["started_from"] = start.revision
        return parser
    sample = trees[:: max(1, len(trees) // _CALIBRATION_SENTENCES)]
    if spelled := [pieces for tree in sample if (pieces := parser.spell(tree.forms[:40]))]:
        parser.network.encoder.calibrate(spelled)
    return parser


def learn(
    parser: DependencyParser,
    trees: Sequence[DependencyTree],
    development: Sequence[DependencyTree],
    recipe: Recipe,
    folder: Path,
    progress: Progress | None,
) -> list[training.Scores]:
    """Train the parser in place, and return each epoch's development scores."""
    written = [_example(parser, tree) for tree in trees]
    spoken = [_example(parser, tree.as_transcript()) for tree in trees]
    if not any(written):
        raise InputError("No sentence of the treebank has one root and is short enough.")
    if skipped := written.count(None):
        log.warning("%d sentences with several roots, or too long, are left out.", skipped)
    random, epochs = np.random.default_rng(recipe.seed), []
    for _ in range(recipe.epochs):
        as_spoken = random.random(len(trees)) < recipe.transcripts
        drawn = [
            (spoken[n] if as_spoken[n] else None) or written[n]
            for n in random.permutation(len(trees))
        ]
        examples = [example for example in drawn if example]
        sizes = [sum(map(len, example.pieces)) for example in examples]
        groups = training.batches(sizes, recipe.batch_size)
        epochs.append([[examples[n] for n in groups[g]] for g in random.permutation(len(groups))])
    content = repr((recipe, [(tree.forms, tree.heads, tree.labels) for tree in trees]))
    content += parser.settings.get("started_from", "")
    course = training.Course(
        epochs,
        lambda batch: parser.network.loss(batch, recipe.joint_weight) / recipe.batch_size,
        lambda: attachment_scores(development, parser.parse([t.forms for t in development])),
        hashlib.sha256(content.encode()).hexdigest(),
    )
    return training.fit(
        parser.network,
        course,
        folder,
        learning_rate=recipe.learning_rate,
        seed=recipe.seed,
        progress=progress,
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
