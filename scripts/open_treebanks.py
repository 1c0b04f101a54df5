"""Write the data of the shipped constituency and CCG parsers.

Usage: python scripts/open_treebanks.py TREEBANKS OUT
"""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from penn_repairs import classic, closer_to_penn, flat_nominals, otherwise_typed

from gardenpath.core import files
from gardenpath.grammar.ccg import rules
from gardenpath.grammar.ccg.categories import Category, atom, functor, parse_category
from gardenpath.grammar.ccg.conversion.building import featureless
from gardenpath.grammar.ccg.conversion.treebank import convert_trees
from gardenpath.grammar.ccg.derivations import Derivation, Node, combined, inner_node
from gardenpath.grammar.penn import Phrase, PhraseTree, read_penn
from gardenpath.grammar.writing import write_trees
from gardenpath.parsers.spelling import opening_quotes

_MARKS = {",": ",", ".": ".", "?": ".", "!": ".", ";": ";", ":": ":", "-": ":", "--": ":"}
_MARKS |= {"(": "LRB", ")": "RRB", '"': "RQU"}
_QUOTING = re.compile(r"\(S\[dcl\][/\\]S\[dcl\]\)")
_RENAMED = {"CONJ[app]": ",", "CONJ": "conj", "COMMA": ",", "SEMI": ";"}


def penn_trees(path: Path, documents: set[str] | None = None) -> list[PhraseTree]:
    names = [line.split("\t")[0].rpartition("-")[0] for line in files.read_text(path).split("\n")]
    trees = (
        t
        for t, name in zip(read_penn(path), names, strict=False)
        if not documents or name in documents
    )
    return [PhraseTree(root) for tree in trees if (root := classic(tree.root))]


def ccgbank_category(text: str) -> Category:
    """The Groningen Meaning Bank copies a head's features into its modifiers."""
    text = re.sub(r"\[(nom|nam|num)\]", "", text)
    for theirs, ours in _RENAMED.items():
        text = text.replace(theirs, ours)

    def plain(category: Category) -> Category:
        if not category.slash:
            return category
        result, argument = category.parts
        is_auxiliary = category.slash == "/" and str(result) in ("S[pss]\\NP", "S[ng]\\NP")
        if result is argument and not is_auxiliary:
            return featureless(category)
        return functor(plain(result), category.slash, argument)

    return plain(parse_category(text))


def groningen(record: dict) -> Derivation | None:
    """Rebuild a derivation in CCGbank's notation, if the combinators then give it."""
    forms, opening = record["words"], opening_quotes(record["words"])
    # It analyses these otherwise than CCGbank, and some features cannot be told from copies.
    pairs = list(zip(record["pos"], record["cats"], strict=True))
    if any(tag in ("$", "EX") or (tag == "VBD" and _QUOTING.match(own)) for tag, own in pairs):
        return None

    def node(tree: int | list) -> Node | None:
        if isinstance(tree, int):
            own = ccgbank_category(record["cats"][tree])
            if forms[tree] in _MARKS and (not own.slash or own.parts[0] is own.parts[1]):
                own = atom("LQU" if tree in opening else _MARKS[forms[tree]])
            return Node(own, rules.LEXICAL, (), tree, tree)
        rule, text, *below = tree
        if not all(children := [node(child) for child in below]):
            return None
        if len(children) == 1:
            return inner_node(ccgbank_category(text), children)
        left, right = children
        if rule == "conj":
            return combined(rules.CONJUNCTION, left, right)
        kind = ">" if rule.removeprefix("g")[0] == "f" else "<"
        tried = [rules.RIGHT_MARK, rules.LEFT_MARK, rules.COORDINATION]
        tried += [rules.Rule(kind, degree) for degree in range(rules.HIGHEST_DEGREE + 1)]
        return next(filter(None, (combined(one, left, right) for one in tried)), None)

    root = node(record["tree"])
    return Derivation(forms, root) if root and not root.category.half_built else None


def half_retyped(roots: Iterable[Phrase]) -> list[PhraseTree]:
    return [PhraseTree(r.relabelled(otherwise_typed) if n % 2 else r) for n, r in enumerate(roots)]


def edited_prose(treebanks: Path) -> list[PhraseTree]:
    folder = treebanks / "masc_constituency"
    documents = pd.read_csv(folder / "documents.tsv.gz", sep="\t", dtype=str)
    is_edited = ~documents["genre"].isin(["twitter", "spam", "email", "technical"])
    return penn_trees(folder / "masc-train.tsv.gz", set(documents["doc"][is_edited]))


def main(treebanks: Path, out: Path) -> None:
    gum = treebanks / "gum_constituency"
    documents = pd.read_csv(gum / "documents.tsv.gz", sep="\t")
    is_open = set(documents["doc"][documents["text_licence"] == "open"])
    open_gum = [t for p in ("train", "dev") for t in penn_trees(gum / f"gum-{p}.tsv.gz", is_open)]
    prose = (tree.root.relabelled(flat_nominals) for tree in edited_prose(treebanks) + open_gum)
    second = half_retyped(root.relabelled(closer_to_penn) for root in prose)
    write_trees(second, out / "cfg-adapters" / "train.mrg")
    all_gum = open_gum + penn_trees(gum / "gum-test.tsv.gz", is_open)
    write_trees(half_retyped(t.root.relabelled(flat_nominals) for t in all_gum), out / "gum.mrg")
    for part in ("train", "dev", "test"):
        masc = penn_trees(treebanks / "masc_constituency" / f"masc-{part}.tsv.gz")
        derivations = [one for one in convert_trees(masc) if one.root]
        if part == "train":
            lines = files.read_text(treebanks / "ccg_gmb_silver" / "derivations.jsonl.gz")
            derivations += filter(None, (groningen(json.loads(x)) for x in lines.splitlines()))
            masc += open_gum
        trees = [PhraseTree(tree.root.relabelled(flat_nominals)) for tree in masc]
        if part != "train":
            closer = [PhraseTree(tree.root.relabelled(closer_to_penn)) for tree in trees]
            write_trees(closer, out / "cfg-adapters" / f"{part}.mrg")
        for grammar, extension, found in (("cfg", "mrg", trees), ("ccg", "auto", derivations)):
            distinct = list({tuple(tree.forms): tree for tree in found}.values())
            write_trees(distinct, out / grammar / f"{part}.{extension}")
            print(f"{grammar} {part}: {len(distinct):,} sentences")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
