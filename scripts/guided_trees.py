"""Write the model-labelled trees of en-cfg's partner, followed by those of GUM.

Usage: python scripts/guided_trees.py TREEBANKS DATA OUT.mrg

en-cfg parses MASC and the Web Treebank, guided by their gold trees.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from gold_guidance import Gold, guided
from last_round import masc_trees
from open_treebanks import half_retyped
from penn_guidelines import by_the_guidelines
from silver_trees import LENGTHS

from gardenpath.grammar.conllu import read_conllu
from gardenpath.grammar.penn import Phrase, PhraseTree, read_penn
from gardenpath.grammar.writing import write_trees
from gardenpath.parsers.files import load_parser
from gardenpath.parsers.store import locate_parser


def redrawn(trees: Sequence[Gold]) -> Iterator[Phrase]:
    parser = load_parser(locate_parser("en-cfg"))
    for batch in parser.encode([tree.forms for tree in trees]):
        for number, scored in zip(batch.numbers, parser.scores(batch), strict=True):
            yield parser.decode(guided(scored, trees[number])).root


def main(treebanks: Path, data: Path, out: Path) -> None:
    web = read_conllu(treebanks / "ud_english_ewt" / "en_ewt-ud-train.conllu.gz")
    gold = [tree for tree in (*web, *masc_trees(data)) if len(tree.forms) in LENGTHS]
    trees = half_retyped(redrawn(gold)) + read_penn(data / "gum.mrg")
    write_trees([PhraseTree(by_the_guidelines(tree.root)) for tree in trees], out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
