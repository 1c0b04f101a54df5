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
from gardenpath.grammar.conllu import read_conllu
from gardenpath.grammar.dependencies import DependencyTree
from gardenpath.lm.source import locate
from gardenpath.parsers.dependency.accuracy import attachment_scores
from gardenpath.parsers.dependency.recipe import Recipe
from gardenpath.parsers.store import GRAMMARS, SETTINGS, ParserSource, locate_parser
from gardenpath.parsers.tokeniser import Tokeniser

MULTILINGUAL_ENCODER = "google-bert/bert-base-multilingual-cased"
_HELD_OUT = 10
_FIXED_BY_START = ("encoder", "layer", "first_adapted", "rank")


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
    grammar : ``"ud"`` or ``"sud"``
    treebank : a CoNLL-U file, or a folder whose files have ``train`` and ``dev`` in their names
    development : picks the best epoch; without any, every tenth sentence is held out
    start_from : a trained parser to go on from, whose encoder and adapters are kept
    settings : see `Recipe`
    """
    check_choice("The grammar", grammar, GRAMMARS)
    start = None if start_from is None else locate_parser(start_from)
    recipe, folder = _completed(Recipe(**settings), start), Path(output)
    files.check_writable(folder, SETTINGS)
    if (folder / SETTINGS).exists():
        raise InputError(f"{folder} already holds a trained parser. Choose another -o.")
    trees = _read(treebank, "train")
    if development is not None or (Path(treebank).is_dir() and _named(Path(treebank), "dev")):
        held_out = _read(development or treebank, "dev")
    elif len(trees) < _HELD_OUT:
        raise InputError(f"{treebank} has only {len(trees)} sentences. Name a --development file.")
    else:
        log.info("Every tenth sentence is held out for development.")
        held_out = trees[::_HELD_OUT]
        del trees[::_HELD_OUT]

    from gardenpath.lm.loading import choose_device
    from gardenpath.parsers.dependency import learning
    from gardenpath.parsers.dependency.files import save_parser
    from gardenpath.parsers.training import CHECKPOINT

    parser = learning.new_parser(trees, recipe, choose_device(device), start)
    history = learning.learn(parser, trees, held_out, recipe, folder, progress)
    facts = {"grammar": grammar, "sentences": len(trees), "development": history}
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
    """Score a parser, in percent, on the treebank's own tokens, punctuation included.

    ``parser`` is ``"ud"``, ``"sud"`` or a folder. ``treebank`` is a file, or a folder with a
    ``dev`` file. The second row is for the same sentences in lower case without punctuation.
    """
    if parser in GRAMMARS:
        source = locate_parser(None, str(parser), language)
    else:
        source = locate_parser(parser)
    written = _read(treebank, "dev")
    spoken = [spoken for tree in written if len(spoken := tree.as_transcript())]

    from gardenpath.parsers.dependency.files import load_parser

    loaded, rows = load_parser(source, device), []
    for form, trees in {"written": written, "transcript": spoken}.items():
        if trees:
            scores = attachment_scores(trees, loaded.parse([t.forms for t in trees], progress))
            rows.append({"text": form, "tokens": sum(map(len, trees))} | scores)
    rows[0]["tokeniser_f1"] = source.tokeniser().f1(written)
    return pd.DataFrame(rows)


def _completed(recipe: Recipe, start: ParserSource | None) -> Recipe:
    recipe = replace(recipe, language=base_language(recipe.language))
    if start:
        settings = start.settings()
        if recipe.encoder or recipe.layer:
            raise InputError("--start-from fixes the encoder and its layer. Leave those out.")
        return replace(recipe, **{name: settings[name] for name in (*_FIXED_BY_START, "language")})
    encoder = recipe.encoder or (
        defaults.MODEL if recipe.language == "en" else MULTILINGUAL_ENCODER
    )
    layer = max(1, round(locate(encoder).depth * 2 / 3)) if recipe.layer is None else recipe.layer
    return replace(recipe, encoder=str(encoder), layer=layer)


def _named(folder: Path, part: str) -> Sequence[Path]:
    paths = sorted(folder.iterdir())
    return [p for p in paths if part in p.name.lower() and files.extension(p) == ".conllu"]


def _read(path: PathLike, part: str) -> list[DependencyTree]:
    if not Path(path).is_dir():
        return read_conllu(path)
    if len(found := _named(Path(path), part)) != 1:
        names = listing(one.name for one in found) or "none"
        raise InputError(
            f"{path} needs one .conllu file with {part!r} in its name; it has {names}."
        )
    return read_conllu(found[0])
