"""The categories and rules that the CCG chart may use, as tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gardenpath.grammar.ccg import rules
from gardenpath.grammar.ccg.categories import Category, parse_category
from gardenpath.grammar.ccg.derivations import Derivation, Node

_UNSEEN = -3.0
_RARITY_WEIGHT = 0.5


class Tables(NamedTuple):
    """Categories are numbers.

    Attributes
    ----------
    pairs : (categories, categories) for a left and a right category, their first row of
        ``parents``, or 0. Each pair's rows end with a parent of −1.
    chains_from : (categories + 1,) where each category's unary chains start in ``tops``
    labels : each category's label, or −1
    """

    pairs: np.ndarray
    parents: np.ndarray
    rule_scores: np.ndarray
    chains_from: np.ndarray
    tops: np.ndarray
    chain_scores: np.ndarray
    labels: np.ndarray
    is_whole: np.ndarray


def unary_chains(root: Node) -> Iterator[tuple[Node, list[Category]]]:
    """Yield each leaf or binary node, with its category and those of the unary nodes above it."""
    waiting = [root]
    while waiting:
        node, chain = waiting.pop(), []
        while len(node.children) == 1:
            chain.append(node.category)
            node = node.children[0]
        yield node, [node.category, *reversed(chain)]
        waiting += node.children


def seen_rules(derivations: Sequence[Derivation], least: int) -> dict[str, Any]:
    """Count the binary rules (left, right, parent) and the unary chains (from the bottom up)."""
    binary, unary = Counter[tuple[Category, ...]](), Counter[tuple[Category, ...]]()
    for root in (derivation.root for derivation in derivations if derivation.root):
        for node, chain in unary_chains(root):
            unary.update([tuple(chain)] * (len(chain) > 1))
            if node.children:
                binary[(*(child.category for child in node.children), node.category)] += 1
    return {
        name: {" ".join(map(str, rule)): count for rule, count in counts.items() if count >= least}
        for name, counts in (("binary_rules", binary), ("unary_rules", unary))
    }


class Grammar:
    """The treebank's rules, and application, coordination and punctuation for any category."""

    def __init__(self, settings: dict[str, Any]) -> None:
        binary, unary = (
            {tuple(map(parse_category, rule.split())): n for rule, n in settings[name].items()}
            for name in ("binary_rules", "unary_rules")
        )
        lexical = [parse_category(tag) for tag in settings["tags"]]
        known = dict.fromkeys([*lexical, *(one for rule in [*binary, *unary] for one in rule)])
        known |= {result: None for one in lexical for result in _results(one)}
        known |= {one.as_conjunct(True): None for one in known if not one.is_punctuation}
        self.categories = list(known)
        numbers = {category: number for number, category in enumerate(self.categories)}
        totals = Counter[Category]()
        for rule, count in [*binary.items(), *unary.items()]:
            totals[rule[-1]] += count

        def rarity(rule: tuple[Category, ...], count: int) -> float:
            return _RARITY_WEIGHT * np.log(count / totals[rule[-1]])

        general = _general_rules(self.categories)
        scores = {rule: _UNSEEN for rule in general if rule[1] in known and rule[2] in known}
        for rule, count in binary.items():
            changes_type = rules.binary_rule(rule[2], *rule[:2]) == rules.TYPE_CHANGE
            scores[rule] = rarity(rule, count) if changes_type else 0.0
        by_pair = defaultdict(list)
        for (left, right, parent), score in scores.items():
            by_pair[numbers[left], numbers[right]].append((numbers[parent], score))
        pairs, rows = np.zeros((len(known), len(known)), np.int32), [(-1, 0.0)]
        for pair, own in by_pair.items():
            pairs[pair] = len(rows)
            rows += [*own, (-1, 0.0)]
        self.chains = sorted(unary, key=lambda chain: numbers[chain[0]])
        bottoms = np.array([numbers[chain[0]] for chain in self.chains], np.int64)
        labels = {label: number for number, label in enumerate(settings["labels"])}
        self.tables = Tables(
            pairs,
            np.array([parent for parent, _ in rows]),
            np.array([score for _, score in rows]),
            bottoms.searchsorted(np.arange(len(known) + 1)),
            np.array([numbers[chain[-1]] for chain in self.chains], np.int64),
            np.array([rarity(chain, unary[chain]) for chain in self.chains], float),
            np.array([labels.get(str(category), -1) for category in known]),
            np.array([not category.half_built for category in known]),
        )


def _results(category: Category) -> Iterator[Category]:
    while category.slash:
        yield (category := category.parts[0])


def _general_rules(categories: Sequence[Category]) -> Iterator[tuple[Category, ...]]:
    by_shape = defaultdict(list)
    for category in categories:
        by_shape[_shape(category)].append(category)
    joiners = [one for one in categories if one.is_punctuation or one.is_atom("conj")]
    for one in (category for category in categories if not category.half_built):
        tried = [(rules.COORDINATION, one, one.as_conjunct(True))]
        for other in by_shape[_shape(one.parts[1])] if one.slash else ():
            tried.append(
                (rules.FORWARD, one, other) if one.slash == "/" else (rules.BACKWARD, other, one)
            )
        for joiner in joiners:
            tried += [(rules.LEFT_MARK, joiner, one), (rules.RIGHT_MARK, one, joiner)]
            tried += [(rules.CONJUNCTION, joiner, one)] * (not one.is_punctuation)
        for rule, left, right in tried:
            if parent := rules.combine(rule, left, right):
                yield left, right, parent


def _shape(category: Category) -> object:
    parts = tuple(map(_shape, category.parts))
    return category.name, category.slash, category.half_built, parts
