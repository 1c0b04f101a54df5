"""Writing trees of any kind in their usual format."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gardenpath.core import files
from gardenpath.core.files import PathLike
from gardenpath.grammar.ccg.derivations import Derivation, format_auto
from gardenpath.grammar.conllu import format_conllu
from gardenpath.grammar.penn import PhraseTree, format_penn


def format_trees(trees: Iterable[Any]) -> str:
    def written(number: int, tree: Any) -> str:
        if isinstance(tree, Derivation):
            return format_auto(tree, number)
        return format_penn(tree) if isinstance(tree, PhraseTree) else format_conllu(tree)

    return "".join(written(number, tree) for number, tree in enumerate(trees, 1))


def write_trees(trees: Iterable[Any], path: PathLike) -> None:
    """Write CoNLL-U, one Penn tree a line, or AUTO, by the kind of tree."""
    with files.staged(Path(path).parent) as scratch:
        (scratch / Path(path).name).write_bytes(format_trees(trees).encode())


write_conllu = write_trees
