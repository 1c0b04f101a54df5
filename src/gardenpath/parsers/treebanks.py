"""Training and scoring parsers on a treebank."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from gardenpath.core import defaults, files
from gardenpath.core.errors import InputError, check_choice, listing, log
from gardenpath.core.files import PathLike
from gardenpath.core.script import base_language
from gardenpath.grammar.ccg.supertags import Supertagged
from gardenpath.parsers.grammars import GRAMMARS, Grammar
from gardenpath.parsers.recipe import Recipe
from gardenpath.parsers.store import SETTINGS, ParserSource, locate_parser
from gardenpath.parsers.tokeniser import Tokeniser
from gardenpath.pretrained.source import locate

MULTILINGUAL_ENCODER = "google-bert/bert-base-multilingual-cased"
_HELD_OUT = 10


def train(
    grammar: str,
    treebank: PathLike,
    output: PathLike,
    *,
    development: PathLike | None = None,
    start_from: PathLike | None = None,
    device: str | None = None,
    progress: defaults.Progress | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Train a parser, and return the development scores of each epoch.

    The same call resumes an interrupted run from its checkpoint in ``output``.

    Parameters
    ----------
    grammar : ``"ud"``, ``"sud"``, ``"cfg"`` or ``"ccg"``
    treebank : a file, or a folder whose files have ``train`` and ``dev`` in their names. For
        ``ccg`` it holds AUTO derivations, or Penn trees with traces, which are converted.
    development : picks the best epoch; without any, every tenth sentence is held out
    start_from : a trained parser to go on from, whose encoder and adapters are kept
    settings : see `Recipe`
    """
    check_choice("The grammar", grammar, GRAMMARS)
    kind, folder = GRAMMARS[grammar], Path(output)
    start = None if start_from is None else locate_parser(start_from)
    given = {name: value for name, value in settings.items() if value is not None}
    recipe = _completed(Recipe(**kind.usual | given), kind, start)
    files.check_writable(folder, SETTINGS)
    if (folder / SETTINGS).exists():
        raise InputError(f"{folder} already holds a trained parser. Choose another -o.")
    trees = _read(treebank, "train", kind)
    if isinstance(trees[0], Supertagged):
        raise InputError(f"{treebank} has categories only. Training needs whole derivations.")
    if development is not None or (Path(treebank).is_dir() and _named(treebank, "dev", kind)):
        held_out = _read(development or treebank, "dev", kind)
    elif len(trees) < _HELD_OUT:
        raise InputError(f"{treebank} has only {len(trees)} sentences. Name a --development file.")
    else:
        log.info("Every tenth sentence is held out for development.")
        held_out = trees[::_HELD_OUT]
        del trees[::_HELD_OUT]

    from gardenpath.parsers import learning
    from gardenpath.parsers.files import save_parser
    from gardenpath.parsers.training import CHECKPOINT
    from gardenpath.pretrained.devices import choose_device

    parser = learning.new_parser(grammar, trees, recipe, choose_device(device), start)
    history = learning.learn(parser, trees, held_out, recipe, folder, progress)
    facts = {"sentences": len(trees), "development": history}
    save_parser(parser, Tokeniser.fit(trees, recipe.language), facts, folder)
    (folder / CHECKPOINT).unlink()
    return pd.DataFrame(history, pd.RangeIndex(1, len(history) + 1, name="epoch")).reset_index()


def evaluate(
    parser: PathLike,
    treebank: PathLike,
    *,
    language: str = "en",
    device: str | None = None,
    progress: defaults.Progress | None = None,
) -> pd.DataFrame:
    """Score a parser, in percent, on the treebank's own tokens.

    ``parser`` is a grammar, for the shipped parser, or a folder. ``treebank`` is a file, or a
    folder with a ``dev`` file. The second row is for the same sentences in lower case without
    punctuation.
    """
    if parser in GRAMMARS:
        source = locate_parser(None, str(parser), language)
    else:
        source = locate_parser(parser)
    written = _read(treebank, "dev", kind := GRAMMARS[source.grammar])
    spoken = [spoken for tree in written if (spoken := tree.as_transcript()).forms]

    from gardenpath.parsers.files import load_parser

    loaded, rows = load_parser(source, device), []
    for form, trees in {"written": written, "transcript": spoken}.items():
        if sentences := [tree.forms for tree in trees]:
            scores = kind.score(trees, loaded.parse(sentences, progress))
            rows.append({"text": form, "tokens": sum(map(len, sentences))} | scores)
    if kind.is_incremental:
        rows[0]["tokeniser_f1"] = source.tokeniser().f1(written)
    return pd.DataFrame(rows)


def _completed(recipe: Recipe, kind: Grammar, start: ParserSource | None) -> Recipe:
    recipe = replace(recipe, language=base_language(recipe.language))
    if start:
        settings = start.settings()
        if recipe.encoder or recipe.layer:
            raise InputError("--start-from fixes the encoder and its layer. Leave those out.")
        if GRAMMARS[start.grammar].is_incremental != kind.is_incremental:
            raise InputError(f"--start-from: a {start.grammar} parser has another network.")
        # A parser without adapters can be given some.
        adds = (
            settings["layer"] < settings["first_adapted"]
            and recipe.first_adapted <= settings["layer"]
        )
        fixed = ("language", "encoder", "layer", *(() if adds else ("first_adapted", "rank")))
        return replace(recipe, **{name: settings[name] for name in fixed})
    encoder = recipe.encoder or (kind.encoder if recipe.language == "en" else MULTILINGUAL_ENCODER)
    usual = max(1, round(locate(encoder).depth * kind.depth))
    layer = usual if recipe.layer is None else recipe.layer
    first_adapted = min(recipe.first_adapted, max(layer, 0) + 1)
    return replace(recipe, encoder=str(encoder), layer=layer, first_adapted=first_adapted)


def _named(folder: PathLike, part: str, kind: Grammar) -> Sequence[Path]:
    paths = sorted(Path(folder).iterdir())
    return [p for p in paths if part in p.name.lower() and files.extension(p) in kind.extensions]


def _read(path: PathLike, part: str, kind: Grammar) -> list[Any]:
    if Path(path).is_dir():
        if len(found := _named(path, part, kind)) != 1:
            names = listing(one.name for one in found) or "none"
            raise InputError(
                f"{path} needs one {kind.extensions[0]} file with {part!r} in its name; "
                f"it has {names}."
            )
        path = found[0]
    if not (trees := [tree for tree in kind.read(path) if tree.forms]):
        raise InputError(f"{path} holds no sentence.")
    return trees
