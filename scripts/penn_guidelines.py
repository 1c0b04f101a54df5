"""Rules of the Penn guidelines that parsers trained on MASC and GUM break, for their own trees."""

from collections.abc import Callable

from gardenpath.grammar.penn import PUNCTUATION, Phrase

Rule = Callable[[Phrase], Phrase]

_MODIFIERS = ("PP", "SBAR", "VP", "ADJP", "S")
_CLAUSES = ("S", "SINV", "SQ", "SBARQ", "FRAG")


def by_the_guidelines(tree: Phrase) -> Phrase:
    for rule in RULES:
        tree = tree.relabelled(lambda node, rule=rule: node if node.word else rule(node))
    return tree


def _kinds(node: Phrase) -> list[str]:
    return [child.category for child in node.children if child.label not in PUNCTUATION]


def _text(node: Phrase) -> str:
    return " ".join(leaf.word or "" for leaf in node.leaves()).lower()


def _spliced(node: Phrase, place: int, *parts: Phrase) -> Phrase:
    """Put ``parts``, or else a child's own children, in its place."""
    children = list(node.children)
    children[place : place + 1] = parts or children[place].children
    return node._replace(children=tuple(children))


def modifiers_are_sisters(node: Phrase) -> Phrase:
    first, *rest = node.children
    is_modified = node.category == first.category == "NP" and _kinds(first)[:1] == ["NP"]
    later = [*_kinds(first)[1:], *_kinds(node)[1:]]
    if is_modified and rest and _kinds(first)[1:] and all(kind in _MODIFIERS for kind in later):
        return _spliced(node, 0)
    return node


def adjectives_hold_their_complements(node: Phrase) -> Phrase:
    first, kinds = node.children[0], _kinds(node)
    if node.category == "ADJP" and kinds[:1] == ["ADJP"] and not first.word:
        is_bare = len(first.children) == 1 and kinds[1:] == ["PP"]
        return _spliced(node, 0) if is_bare or kinds[1:] == ["S"] else node
    return node


def small_words_stay_bare(node: Phrase) -> Phrase:
    first = node.children[0]
    if first.word or len(node.children) == 1:
        return node
    words = node.category, first.category, _text(first)
    is_degree = words[:2] == ("ADJP", "ADVP") and len(first.children) == 1
    is_bare = words in (("SBAR", "ADVP", "even"), ("NP", "QP", "a few"), ("NP", "QP", "a hundred"))
    return _spliced(node, 0) if is_bare or is_degree else node


def so_joins_clauses(node: Phrase) -> Phrase:
    for place, child in enumerate(node.children):
        is_later = any(earlier.category in _CLAUSES for earlier in node.children[:place])
        if node.category == child.category == "S" and is_later and len(child.children) > 1:
            first, *rest = child.children
            if _text(first) == "so":
                clause = rest if _kinds(child)[1:] == ["S"] else [Phrase("S", tuple(rest))]
                return _spliced(node, place, *first.leaves(), *clause)
    return node


def inversions_are_named(node: Phrase) -> Phrase:
    if node.category != "S":
        return node
    for place, child in enumerate(node.children):
        if child.category == "VP" and _kinds(child) == ["VP", "NP"] and "NP" not in _kinds(node):
            node = _spliced(node, place)
            break
    kinds = _kinds(node)
    is_inverted = "NP" in kinds and "VP" in kinds[: kinds.index("NP")] and kinds.count("VP") == 1
    return node._replace(label="SINV") if is_inverted else node


def objects_and_places_make_no_clause(node: Phrase) -> Phrase:
    for place, child in enumerate(node.children):
        if (node.category, child.category) == ("VP", "S") and _kinds(child) == ["NP", "PP"]:
            return _spliced(node, place) if place == 1 else node
    return node


def back_stands_alone(node: Phrase) -> Phrase:
    for place, child in enumerate(node.children):
        if node.category == "VP" and child.category == "ADVP" and _kinds(child)[1:] == ["PP"]:
            first, *rest = child.children
            if first.word == "back":
                return _spliced(node, place, Phrase("ADVP", (first,)), *rest)
    return node


RULES: list[Rule] = [
    modifiers_are_sisters,
    adjectives_hold_their_complements,
    small_words_stay_bare,
    so_joins_clauses,
    inversions_are_named,
    objects_and_places_make_no_clause,
    back_stands_alone,
]
