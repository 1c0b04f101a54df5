"""Write model-labelled trees for en-cfg, followed by those of GUM.

Usage: python scripts/silver_trees.py TREEBANKS BOOKS DATA OUT.mrg TEACHER...

BOOKS is NLTK's selection from Project Gutenberg. The teachers' probabilities are averaged.
"""

import random
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from open_treebanks import half_retyped

from gardenpath.grammar.conllu import read_conllu
from gardenpath.grammar.penn import PhraseTree, read_penn
from gardenpath.grammar.writing import write_trees
from gardenpath.parsers.files import load_parser
from gardenpath.parsers.spans.averaging import averaged
from gardenpath.parsers.spans.constituency import ConstituencyParser
from gardenpath.parsers.store import locate_parser
from gardenpath.parsers.tokeniser import Tokeniser
from gardenpath.stimuli.sentences import from_punctuation

# The other novels share passages with MCTB's test sentences, or served for development (Alice).
AUTHORS = ("austen", "bryant", "burgess", "chesterton-brown", "edgeworth")
FROM_EACH_SOURCE = 9000
LENGTHS = range(4, 101)


def book_sentences(path: Path, tokeniser: Tokeniser) -> Iterator[list[str]]:
    text = path.read_text("latin-1").replace("_", "").replace("--", " -- ").replace("`", "'")
    for words in filter(None, map(str.split, text.split("\n\n"))):
        if (numbers := from_punctuation(words)) is not None:
            for _, pairs in groupby(zip(numbers, words, strict=True), lambda pair: pair[0]):
                yield tokeniser.tokens(" ".join(word for _, word in pairs))


def sentences(treebanks: Path, books: Path, tokeniser: Tokeniser) -> list[list[str]]:
    """Mix novels with some web text, so that informal writing is not forgotten."""
    web = read_conllu(treebanks / "ud_english_ewt" / "en_ewt-ud-train.conllu.gz")
    sources = [[list(tree.forms) for tree in web[::2]]]
    for author in AUTHORS:
        paths = sorted(books.glob(f"{author}*.txt"))
        sources.append([forms for path in paths for forms in book_sentences(path, tokeniser)])
    draws, chosen = random.Random(0), []
    for source in sources:
        usable = [forms for forms in source if len(forms) in LENGTHS]
        chosen += draws.sample(usable, min(FROM_EACH_SOURCE, len(usable)))
    return draws.sample(chosen, len(chosen))


def labelled(forms: list[list[str]], teachers: list[ConstituencyParser]) -> Iterator[PhraseTree]:
    """The teachers must share their word pieces, tags and labels."""
    for batches in zip(*(teacher.encode(forms) for teacher in teachers), strict=True):
        scores = [teacher.scores(batch) for teacher, batch in zip(teachers, batches, strict=True)]
        yield from (teachers[0].decode(averaged(one)) for one in zip(*scores, strict=True))


def main(treebanks: Path, books: Path, data: Path, out: Path, *folders: Path) -> None:
    sources = [locate_parser(str(folder)) for folder in folders]
    forms = sentences(treebanks, books, sources[0].tokeniser())
    trees = labelled(forms, [load_parser(source) for source in sources])
    write_trees(half_retyped(tree.root for tree in trees) + read_penn(data / "gum.mrg"), out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
