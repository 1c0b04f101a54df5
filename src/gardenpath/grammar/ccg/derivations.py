"""CCG derivations, and the AUTO format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gardenpath.core import files
from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike
from gardenpath.core.garbage import uncollected
from gardenpath.grammar.ccg import rules
from gardenpath.grammar.ccg.categories import Category, parse_category
from gardenpath.grammar.ccg.rules import Rule
from gardenpath.grammar.penn import escape, unescape

# A leaf's word may itself be an angle bracket, so a leaf ends only at ">)".
_PIECE = re.compile(
    r"\(\s*<L\s+(\S+)\s+(\S+\s+\S+\s+\S+\s.*?)>\s*\)|\(\s*<T\s+(\S+)\s.*?\d\s*>|(\))|\S"
)
_CCGBANK_FIELDS = 4
_WORKING_MARKS = ("(", "[", "--", "-", ":", ",")


class Node(NamedTuple):
    """``first`` and ``last`` are leaves, counted from 0.

    Attributes
    ----------
    revealed : for a reveal, the adjunct's own rule, and its target's first leaf and category
    """

    category: Category
    rule: Rule
    children: tuple[Node, ...]
    first: int
    last: int
    revealed: tuple[Rule, int, Category] | None = None

    def post_order(self) -> Iterator[Node]:
        waiting, backwards = [self], []
        while waiting:
            backwards.append(node := waiting.pop())
            waiting += node.children
        return reversed(backwards)

    def with_children(self, *children: Node) -> Node:
        return Node(
            self.category, self.rule, children, children[0].first, children[-1].last, self.revealed
        )


def over(category: Category, rule: Rule, *children: Node) -> Node:
    return Node(category, rule, children, children[0].first, children[-1].last)


def combined(rule: Rule, left: Node | None, right: Node | None) -> Node | None:
    """Apply a rule, if both sides exist and it fits them."""
    if left is None or right is None:
        return None
    category = rules.combine(rule, left.category, right.category)
    return Node(category, rule, (left, right), left.first, right.last) if category else None


@dataclass(frozen=True, eq=False)
class Derivation:
    """A sentence. One without words marks where a parser failed."""

    forms: list[str]
    root: Node | None

    @property
    def categories(self) -> list[Category]:
        nodes = self.root.post_order() if self.root else ()
        return [node.category for node in nodes if not node.children]

    def as_transcript(self) -> Derivation:
        """Return it in lower case without punctuation, whose work type changes take over."""
        kept: list[str] = []

        def spoken(node: Node) -> Node | None:
            if node.children:
                children = list(filter(None, map(spoken, node.children)))
                return inner_node(node.category, children) if children else None
            if is_written_only(self.forms[node.first], node.category):
                return None
            kept.append(self.forms[node.first].lower())
            return node._replace(first=len(kept) - 1, last=len(kept) - 1)

        return Derivation(kept, self.root and spoken(self.root))


def is_written_only(form: str, category: Category) -> bool:
    return category.is_punctuation or form in _WORKING_MARKS


def format_auto(derivation: Derivation, name: object) -> str:
    """Write an ``ID=`` line and, unless the parse failed, the derivation.

    There are no parts of speech, and every head is given as 0.
    """

    def written(node: Node) -> str:
        category = str(node.category)
        if node.children:
            below = " ".join(map(written, node.children))
            return f"(<T {category} 0 {len(node.children)}> {below} )"
        return f"(<L {category} XX XX {escape(derivation.forms[node.first])} {category}>)"

    return f"ID={name}\n" + (written(derivation.root) + "\n" if derivation.root else "")


@uncollected()
def read_auto(path: PathLike) -> list[Derivation]:
    """Read one derivation a line, as CCGbank, EasyCCG and depccg write them."""
    found: list[Derivation] = []
    awaited = False
    for number, line in enumerate(files.read_text(path).split("\n"), 1):
        if line.lstrip().upper().startswith("ID="):
            found += [Derivation([], None)] * awaited
            awaited = True
        elif line.strip() and not line.startswith("#"):
            try:
                found.append(parse_auto(line))
            except ValueError as error:
                raise InputError(f"{path}, line {number}: {error}") from error
            awaited = False
    if not found:
        raise InputError(f"{path} holds no derivation.")
    return found + [Derivation([], None)] * awaited


def parse_auto(line: str) -> Derivation:
    forms: list[str] = []
    parents: list[Category] = []
    children: list[list[Node]] = [[]]
    for leaf, fields, inner, closing in _PIECE.findall(line):
        if leaf:
            parts = fields.split()
            children[-1].append(
                Node(parse_category(leaf), rules.LEXICAL, (), len(forms), len(forms))
            )
            forms.append(unescape(parts[2 if len(parts) <= _CCGBANK_FIELDS else 0]))
        elif inner:
            parents.append(parse_category(inner))
            children.append([])
        elif closing and parents and len(children[-1]) in (1, 2):
            category, own = parents.pop(), children.pop()
            children[-1].append(inner_node(category, own))
        else:
            raise ValueError("a node must be (<L …>), or (<T …> with one or two nodes inside).")
    if parents or len(children[0]) != 1:
        raise ValueError("a line must hold one whole derivation; check its brackets.")
    # This is how depccg reports a failure.
    return Derivation([], None) if forms == ["FAILED"] else Derivation(forms, children[0][0])


def inner_node(category: Category, children: list[Node]) -> Node:
    """Make a node by the first rule that gives its category. Unary X ⇒ X is no node."""
    below = [child.category for child in children]
    if len(children) == 2:
        return over(category, rules.binary_rule(category, *below), *children)
    return (
        children[0]
        if category is below[0]
        else over(category, rules.unary_rule(category, *below), *children)
    )
