"""From stimuli to whole trees."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gardenpath.core import defaults
from gardenpath.core.errors import log
from gardenpath.core.files import PathLike
from gardenpath.grammar.arc_hybrid import UNATTACHED
from gardenpath.grammar.ccg.derivations import Derivation
from gardenpath.grammar.dependencies import DependencyTree
from gardenpath.grammar.penn import Phrase, PhraseTree
from gardenpath.parsers.store import LONGEST_SENTENCE, ParserSource, locate_parser
from gardenpath.predictors.annotation import as_stimuli
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.given_trees import trees_of

_FAILED = {"cfg": PhraseTree(Phrase("")), "ccg": Derivation([], None)}


def parse(
    stimuli: Any,
    *,
    grammar: str = "ud",
    language: str = "en",
    parser: PathLike | None = None,
    tokenized: bool = False,
    device: str | None = None,
    progress: defaults.Progress | None = None,
) -> list[Any]:
    """Parse each sentence into a `DependencyTree`, a `PhraseTree` or a CCG `Derivation`.

    One that has no parse keeps its tokens with no heads or, for cfg and ccg, has no words.

    Parameters
    ----------
    stimuli : as for `annotate`. Sentences and tokens that came from trees are kept.
    parser : a folder from `train`, in place of the shipped parser for the grammar and language
    tokenized : each stimulus is one sentence, and its words are the tokens
    """
    source = locate_parser(parser, grammar, language)
    stimuli = as_stimuli(stimuli, None if tokenized else source.tokeniser().cut)
    batch = Batch(stimuli, model=defaults.MODEL, device=device, cache=False, progress=progress)
    given: list[Any]
    if given := trees_of(batch, DependencyTree):
        blanks = [
            replace(_blank(t.forms, t.comments), joined=t.joined, contractions=t.contractions)
            for t in given
        ]
    elif (given := trees_of(batch, PhraseTree)) or (given := trees_of(batch, Derivation)):
        blanks = [_blank(tree.forms, {}) for tree in given]
    elif tokenized:
        blanks = [
            _blank(list(filter(None, text.words)), {"sent_id": text.id}) for text in batch.texts
        ]
    else:
        blanks = list(_tokenised(batch, source)) if batch.texts else []

    from gardenpath.parsers.files import load_parser

    found = load_parser(source, device).parse([blank.forms for blank in blanks], progress)
    trees: list[Any] = []
    for number, (blank, tree) in enumerate(zip(blanks, found, strict=True), 1):
        if tree and isinstance(tree, DependencyTree):
            trees.append(replace(blank, heads=tree.heads, labels=tree.labels, tags=tree.tags))
        elif tree:
            trees.append(tree)
        elif len(blank):
            name = blank.comments.get("sent_id", number)
            cause = "is too long to parse" + " or has no derivation" * (grammar == "ccg")
            log.warning("Sentence %s %s; the limit is %d tokens.", name, cause, LONGEST_SENTENCE)
            unattached = replace(blank, comments=blank.comments | {"unparsed": "too long"})
            trees.append(_FAILED.get(grammar, unattached))
    return trees


def _blank(forms: Any, comments: dict[str, str]) -> DependencyTree:
    nothing = ["_"] * len(forms)
    return DependencyTree(forms, [UNATTACHED] * len(forms), nothing, nothing, comments=comments)


def _tokenised(batch: Batch, source: ParserSource) -> Iterator[DependencyTree]:
    """Yield each sentence's tokens, with the spacing and contractions that give back its text."""
    parsing, words = batch.parsing(source), batch.words["word"].tolist()
    spaced = [*(batch.space_before | batch.starts_text).tolist(), True]
    for number, forms in enumerate(parsing.sentences):
        first, last = parsing.word_of_token[[parsing.edges[number], parsing.edges[number + 1] - 1]]
        joined, contractions, count = set(), {}, 0
        for word in range(first, last + 1):
            for part in words[word].split():
                for piece in parsing.tokeniser.cut(part):
                    if (size := len(parsing.tokeniser.expand(piece))) > 1:
                        contractions[count + 1] = count + size, piece
                    joined.add(count := count + size)
                joined.remove(count)
            if words[word] and not spaced[word + 1]:
                joined.add(count)
        blank = _blank(forms, {"sent_id": "{}-{}".format(*parsing.place(number))})
        yield replace(blank, joined=frozenset(joined), contractions=contractions)
