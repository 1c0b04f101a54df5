"""From trees to a fitted parser of any grammar."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gardenpath.core.batching import batches
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError, log
from gardenpath.grammar.writing import format_trees
from gardenpath.parsers import training
from gardenpath.parsers.base import Parser
from gardenpath.parsers.dependency import learning as dependencies
from gardenpath.parsers.files import parser_class, stored_weights
from gardenpath.parsers.grammars import GRAMMARS
from gardenpath.parsers.recipe import Recipe
from gardenpath.parsers.spans import learning as spans
from gardenpath.parsers.store import ParserSource


def _teacher(grammar: str) -> Any:
    return dependencies if GRAMMARS[grammar].is_incremental else spans


def new_parser(
    grammar: str, trees: Sequence[Any], recipe: Recipe, device: str, start: ParserSource | None
) -> Parser:
    """Start a parser with the treebank's words, labels and tags, afresh or from another."""
    teacher, kind = _teacher(grammar), parser_class(grammar)
    settings = {"grammar": grammar} | asdict(recipe) | teacher.inventories(kind, trees, recipe)
    torch.manual_seed(recipe.seed)
    parser = kind(settings, device)
    if start:
        _inherit(parser, start, teacher.OUTPUTS)
        settings["started_from"] = start.revision
    else:
        parser.calibrate([tree.forms for tree in trees])
    return parser


def _inherit(parser: Parser, start: ParserSource, outputs: dict[str, list[str]]) -> None:
    """Where the inventories differ, the tags and labels that both have keep their weights."""
    earlier, weights, fresh = start.settings(), stored_weights(start), parser.network.state_dict()
    for key, layers in outputs.items():
        if (old := earlier[key]) == (new := parser.settings[key]):
            continue
        for name in [name for name in weights if name.startswith(tuple(layers))]:
            trained = weights.pop(name)
            for row, item in enumerate(new if key != "lexicon" else ()):
                if item in old:
                    fresh[name][row] = trained[old.index(item)]
    parser.network.load_state_dict(weights, strict=False)


def learn(
    parser: Parser,
    trees: Sequence[Any],
    development: Sequence[Any],
    recipe: Recipe,
    folder: Path,
    progress: Progress | None,
) -> list[training.Scores]:
    """Train the parser in place, and return each epoch's development scores."""
    grammar = GRAMMARS[parser.settings["grammar"]]
    lessons = _teacher(parser.settings["grammar"]).lessons(parser, trees, recipe)
    if not any(lessons.written):
        raise InputError("No sentence of the treebank has one root and is short enough.")
    if skipped := sum(example is None for example in lessons.written):
        log.warning("%d sentences with several roots, or too long, are left out.", skipped)
    random, epochs = np.random.default_rng(recipe.seed), []
    for _ in range(recipe.epochs):
        as_spoken = random.random(len(trees)) < lessons.spoken_share
        drawn = [
            (lessons.spoken[n] if as_spoken[n] else None) or lessons.written[n]
            for n in random.permutation(len(trees))
        ]
        examples = [example for example in drawn if example]
        sizes = [sum(map(len, example.pieces)) for example in examples]
        groups = batches(sizes, recipe.batch_size)
        epochs.append([[examples[n] for n in groups[g]] for g in random.permutation(len(groups))])
    content = repr(recipe) + format_trees(trees) + parser.settings.get("started_from", "")
    course = training.Course(
        epochs,
        lambda batch: lessons.loss(batch) / recipe.batch_size,
        lambda: grammar.score(development, parser.parse([tree.forms for tree in development])),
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
