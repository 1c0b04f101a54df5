"""Revealing derivations (Stanojević & Steedman, 2019): right adjuncts attach by a reveal."""

from collections import Counter
from math import inf

from gardenpath.grammar.ccg.branching import left_branching, rewritten, rotated
from gardenpath.grammar.ccg.categories import Category
from gardenpath.grammar.ccg.derivations import Node, over
from gardenpath.grammar.ccg.rules import COORDINATION, REVEAL, Rule


def revealing(left_branched: Node, passes: int | None = None) -> Node:
    """Set the right adjuncts aside, left-branch what remains, and put them back."""
    adjuncts: list[tuple[Node, tuple[Rule, int, Category]]] = []

    def without_adjunct(node: Node) -> Node:
        host, adjunct = node.children
        seeks = adjunct.category
        modifies = node.rule.kind == "<" and seeks.parts[0] is seeks.parts[1]
        if node.category is not host.category or not (modifies or node.rule == COORDINATION):
            return node
        adjuncts.append((adjunct, (node.rule, host.first, host.category)))
        return host

    root = rewritten(left_branched, without_adjunct)
    if not adjuncts:
        return root if passes is None else left_branching(root, passes)
    root = left_branching(root, passes)
    for adjunct, target in sorted(adjuncts, key=lambda pair: pair[0].first):
        root = _inserted(root, left_branching(adjunct, passes), target)
    return root


def _inserted(node: Node, adjunct: Node, target: tuple[Rule, int, Category]) -> Node:
    if node.last == adjunct.first - 1:
        return Node(node.category, REVEAL, (node, adjunct), node.first, adjunct.last, target)
    children = list(node.children)
    side = -1 if children[-1].first < adjunct.first else 0
    children[side] = _inserted(children[side], adjunct, target)
    return node.with_children(*children)


def replayed(root: Node) -> tuple[Node, Counter[int]]:
    """Parse as the revealing parser does. Return its tree, and its rotations at each leaf."""
    stack: list[Node] = []
    rotations: Counter[int] = Counter()
    for node in root.post_order():
        if node.revealed:
            adjunct, host = stack.pop(), stack.pop()
            stack.append(
                _attached(host, adjunct, node.revealed) or node.with_children(host, adjunct)
            )
        elif size := len(node.children):
            turned, turns = rotated(node.with_children(*stack[-size:]), inf)
            stack[-size:] = [turned]
            rotations[node.last] += turns
        else:
            stack.append(node)
    return stack[0], rotations


def _attached(node: Node, adjunct: Node, target: tuple[Rule, int, Category]) -> Node | None:
    rule, first, category = target
    if node.first == first and node.category is category:
        return over(category, rule, node, adjunct)
    below = _attached(node.children[-1], adjunct, target) if node.children else None
    return below and node.with_children(*node.children[:-1], below)
