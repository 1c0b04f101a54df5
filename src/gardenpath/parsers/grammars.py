"""What differs between the grammars: their files, scores and usual training settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gardenpath.core import defaults, files
from gardenpath.core.files import PathLike
from gardenpath.grammar.ccg.conversion.treebank import convert_trees
from gardenpath.grammar.ccg.derivations import read_auto
from gardenpath.grammar.ccg.supertags import read_supertags
from gardenpath.grammar.conllu import read_conllu
from gardenpath.grammar.penn import PENN_EXTENSIONS, read_penn
from gardenpath.parsers.dependency.accuracy import attachment_scores
from gardenpath.parsers.spans.accuracy import bracket_scores, category_scores

_BRACKETED = (*PENN_EXTENSIONS, ".tsv", ".txt")


@dataclass(frozen=True)
class Grammar:
    """
    Attributes
    ----------
    is_incremental : its parser reads from left to right, so its encoder must be causal
    extensions : of the files that `read` takes
    encoder, depth : the usual encoder for English, and the share of its blocks to use
    usual : its defaults for a `Recipe`
    """

    is_incremental: bool
    extensions: tuple[str, ...]
    read: Callable[[PathLike], Sequence[Any]]
    score: Callable[[Sequence[Any], Sequence[Any]], dict[str, float]]
    encoder: str = defaults.MODEL
    depth: float = 2 / 3
    usual: dict[str, Any] = field(default_factory=dict)


def _read_ccg(path: PathLike) -> Sequence[Any]:
    if (extension := files.extension(path)) in _BRACKETED:
        return convert_trees(path)
    return read_supertags(path) if extension == ".jsonl" else read_auto(path)


_DEPENDENCIES = Grammar(
    True,
    (".conllu",),
    read_conllu,
    attachment_scores,
)
_SPANS: dict[str, Any] = {
    "encoder": "FacebookAI/roberta-base",
    "depth": 3 / 4,
    "usual": {"first_adapted": 1000, "epochs": 6, "learning_rate": 0.002, "batch_size": 640},
}
GRAMMARS = {
    "ud": _DEPENDENCIES,
    "sud": _DEPENDENCIES,
    "cfg": Grammar(
        False,
        _BRACKETED,
        read_penn,
        bracket_scores,
        **_SPANS,
    ),
    "ccg": Grammar(
        False,
        (".auto", *_BRACKETED),
        _read_ccg,
        category_scores,
        **_SPANS,
    ),
}
