"""The most right-branching and the most left-branching form of a derivation."""

from collections.abc import Callable
from itertools import count

from gardenpath.grammar.ccg import rules
from gardenpath.grammar.ccg.categories import parse_category
from gardenpath.grammar.ccg.derivations import Node, combined, over
from gardenpath.grammar.ccg.rules import BACKWARD, FORWARD, HIGHEST_DEGREE, RAISING, Rule

_NP, _RAISED = parse_category("NP"), parse_category("S/(S\\NP)")
_COMPOSITION = Rule(">", 1)


def rewritten(node: Node, rewrite: Callable[[Node], Node]) -> Node:
    """Rewrite each binary node in post-order. An unchanged tree is the same object."""
    if not (children := node.children):
        return node
    left = rewritten(children[0], rewrite)
    if len(children) == 1:
        return node if left is children[0] else node.with_children(left)
    right = rewritten(children[1], rewrite)
    return rewrite(
        node if left is children[0] and right is children[1] else node.with_children(left, right)
    )


def _same_or_none(old: Node, new: Node | None) -> Node | None:
    return new if new and new.category is old.category else None


def rotated(node: Node, highest: float = HIGHEST_DEGREE) -> tuple[Node, int]:
    """Turn ``(x >Bn y) >Bm z`` into ``x >B(m+n−1) (y >Bm z)``, and so on down; count the turns."""
    if node.rule.kind != ">" or (left := node.children[0]).rule.kind != ">" or not left.rule.degree:
        return node, 0
    rule, (x, y) = Rule(">", node.rule.degree + left.rule.degree - 1), left.children
    inner = combined(node.rule, y, node.children[1])
    if rule.degree > highest or not inner or not _same_or_none(node, combined(rule, x, inner)):
        return node, 0
    inner, turns = rotated(inner, highest)
    return over(node.category, rule, x, inner), turns + 1


def _lowered(node: Node) -> Node:
    left, right = node.children
    if node.rule == FORWARD and left.rule == RAISING:
        return _same_or_none(node, combined(BACKWARD, left.children[0], right)) or node
    return node


def right_branching(root: Node) -> Node:
    return rewritten(rewritten(root, lambda node: rotated(node)[0]), _lowered)


def left_branching(root: Node, passes: int | None = None) -> Node:
    """Rewrite until nothing changes, or for so many passes."""
    for _ in count() if passes is None else range(passes):
        if (new := rewritten(root, _leftward)) is root:
            break
        root = new
    return root


def _leftward(node: Node) -> Node:
    """Apply the first rule that is well typed and keeps the node's category."""
    x, right = node.children
    if len(right.children) != 2:
        return node
    y, z = right.children
    new = None
    if node.rule == BACKWARD and right.rule == FORWARD:
        if x.category is _NP and node.category.is_atom("S"):
            new = combined(FORWARD, combined(_COMPOSITION, over(_RAISED, RAISING, x), y), z)
    elif node.rule == FORWARD and right.rule == BACKWARD:
        if y.category is _NP and right.category.is_atom("S"):
            new = combined(FORWARD, combined(_COMPOSITION, x, over(_RAISED, RAISING, y)), z)
    elif node.rule.kind == right.rule.kind == "<" and right.rule.degree:
        new = _backward_turn(node)
    elif node.rule.kind == ">":
        new = _pushed(x, node.rule.degree, right)
    return _same_or_none(node, new) or node


def _backward_turn(node: Node) -> Node | None:
    """``x <Bm (y <Bn z)`` becomes ``(x <Bm y) <B(m+n−1) z``."""
    (x, right), (y, z) = node.children, node.children[1].children
    degree, inner = node.rule.degree + right.rule.degree - 1, combined(node.rule, x, y)
    if degree > HIGHEST_DEGREE or not inner or not (new := combined(Rule("<", degree), inner, z)):
        return None
    both = rules.is_crossed(node.rule.degree, x.category) and rules.is_crossed(
        right.rule.degree, y.category
    )
    if rules.is_crossed(degree, inner.category) != (both and degree > 0):
        return None
    return new.with_children(_leftward(inner), z)


def _pushed(x: Node, degree: int, into: Node) -> Node | None:
    """Compose x with the leftmost part of its neighbour that will take it, but not into an NP."""
    own = into.rule.degree
    if into.rule.kind != ">" or own > degree or (own == 0 and into.category.is_atom("NP")):
        return None
    (y, z), deeper = into.children, degree - own + 1
    left = _pushed(x, deeper, y)
    if left is None and deeper <= HIGHEST_DEGREE:
        left = combined(Rule(">", deeper), x, y)
    return combined(into.rule, left, z)
