"""Converting a whole treebank."""

from collections import Counter
from collections.abc import Sequence
from os import PathLike as Path

from gardenpath.core.errors import InputError, log
from gardenpath.core.files import PathLike
from gardenpath.grammar.ccg.conversion.constituents import UnconvertibleError
from gardenpath.grammar.ccg.conversion.derive import convert
from gardenpath.grammar.ccg.derivations import Derivation
from gardenpath.grammar.penn import PhraseTree, read_penn


def convert_trees(trees: PathLike | Sequence[PhraseTree]) -> list[Derivation]:
    """Convert Penn trees, or a file of them, to CCG. They need function tags and traces.

    A tree that cannot be converted gives a derivation without words.
    """
    given = read_penn(trees) if isinstance(trees, str | Path) else trees
    if not any("-SBJ" in child.label for tree in given for child in tree.root.children):
        raise InputError(
            "These trees have no function tags such as NP-SBJ, which conversion needs."
        )
    found, reasons = [], Counter[str]()
    for tree in given:
        try:
            found.append(convert(tree))
        except (UnconvertibleError, RecursionError) as error:
            found.append(Derivation([], None))
            reasons["too large" if isinstance(error, RecursionError) else str(error)] += 1
    if reasons:
        causes = "; ".join(f"{reason}: {count}" for reason, count in reasons.most_common())
        log.warning("%d of %d trees have no CCG form (%s).", reasons.total(), len(given), causes)
    return found
