"""Write the trees of the last round of the constituency parser en-cfg.

Usage: python scripts/last_round.py DATA SILVER.mrg PARSER OUT.mrg

The parser redraws MASC's trees in its own style, without crossing any of MASC's brackets.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from gold_guidance import NEVER, crossing
from penn_guidelines import by_the_guidelines

from gardenpath.grammar.penn import PhraseTree, read_penn
from gardenpath.grammar.writing import write_trees
from gardenpath.parsers.files import load_parser
from gardenpath.parsers.spans.brackets import marginals
from gardenpath.parsers.spans.constituency import ConstituencyParser
from gardenpath.parsers.store import locate_parser

SHORTEST = 16


def redrawn(trees: list[PhraseTree], parser: ConstituencyParser) -> Iterator[PhraseTree]:
    for batch in parser.encode([tree.forms for tree in trees]):
        for number, scored in zip(batch.numbers, parser.scores(batch), strict=True):
            potentials = np.where(crossing(trees[number]), NEVER, np.logaddexp(0, scored.spans))
            yield parser.decode(replace(scored, bracketed=marginals(potentials)))


def masc_trees(data: Path) -> list[PhraseTree]:
    gum = {tuple(tree.forms) for tree in read_penn(data / "gum.mrg")}
    prose = read_penn(data / "cfg-adapters" / "train.mrg")
    return [tree for tree in prose if tuple(tree.forms) not in gum]


def main(data: Path, silver: Path, parser: Path, out: Path) -> None:
    kept = [tree for number, tree in enumerate(read_penn(silver)) if number % 3]
    long = [tree for tree in masc_trees(data) if len(tree.forms) >= SHORTEST]
    trees = [*redrawn(long, load_parser(locate_parser(str(parser)))), *kept]
    write_trees([PhraseTree(by_the_guidelines(tree.root)) for tree in trees], out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
