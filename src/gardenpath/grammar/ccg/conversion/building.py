"""Joining the parts of a derivation."""

from gardenpath.grammar.ccg import rules
from gardenpath.grammar.ccg.categories import Category, atom, functor, parse_category
from gardenpath.grammar.ccg.conversion.constituents import Constituent, UnconvertibleError
from gardenpath.grammar.ccg.derivations import Node, combined, inner_node
from gardenpath.grammar.ccg.rules import Rule

_MARKS = {"``": "LQU", "''": "RQU", '"': "RQU", "-LRB-": "LRB", "-LSB-": "LRB"}
_MARKS |= {"-RRB-": "RRB", "-RSB-": "RRB", ",": ",", ".": "."}
_RAISED_SUBJECT = parse_category("S/(S\\NP)")


def leaf(word: Constituent, category: Category) -> Node:
    assert word.place is not None
    return Node(category, rules.LEXICAL, (), word.place, word.place)


def mark(word: Constituent) -> Node:
    return leaf(word, atom(";" if word.word == ";" else _MARKS.get(word.label, ":")))


def changed(node: Node, category: Category) -> Node:
    return inner_node(category, [node])


def join(left: Node, right: Node, kind: str) -> Node:
    """Apply the functor on the left (``>``) or right (``<``), composing past any gap."""
    for degree in range(rules.HIGHEST_DEGREE + 1):
        if node := combined(Rule(kind, degree), left, right):
            return node
    if kind == "<" and left.category.is_atom("NP"):
        return join(changed(left, _RAISED_SUBJECT), right, ">")
    raise UnconvertibleError("a gap cannot be passed up")


def absorb(left: Node, right: Node, rule: Rule) -> Node:
    node = combined(rule, left, right)
    assert node is not None
    return node


def modifier(head: Category, slash: str) -> Category:
    """Return what modifies a head from the left (``/``) or from the right (``\\``).

    Modifiers have no features, and reach a verb that still lacks objects by composition.
    """
    for _ in range(rules.HIGHEST_DEGREE):
        if head.slash == "/" and not is_modifier(head) and head.parts[0].name != "NP":
            head = head.parts[0]
    if head.slash == "\\" and head.parts[0].slash and not is_modifier(head):
        head = head.parts[0]
    if head.slash == "\\" and head.parts[1].name == "S" and head.parts[1].feature:
        head = head.parts[0]
    return functor(featureless(head), slash, featureless(head))


def is_modifier(category: Category) -> bool:
    if not category.slash or category.parts[0] is not category.parts[1]:
        return False
    return category.parts[0] is featureless(category.parts[0])


def featureless(category: Category) -> Category:
    if category.slash:
        return functor(
            featureless(category.parts[0]), category.slash, featureless(category.parts[1])
        )
    return category if category.feature == "adj" else atom(category.name)
