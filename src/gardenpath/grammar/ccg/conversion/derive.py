"""Giving each constituent a derivation with the category that its context asks for.

A constituent with a gap comes back with one more argument, which composition carries up to
the word that binds it.
"""

from collections.abc import Sequence
from dataclasses import replace

from gardenpath.grammar.ccg import rules
from gardenpath.grammar.ccg.categories import Category, atom, functor, match, parse_category
from gardenpath.grammar.ccg.conversion.building import (
    absorb,
    changed,
    is_modifier,
    join,
    leaf,
    mark,
    modifier,
)
from gardenpath.grammar.ccg.conversion.constituents import (
    CLAUSES,
    Constituent,
    UnconvertibleError,
)
from gardenpath.grammar.ccg.conversion.reshaping import reshape
from gardenpath.grammar.ccg.conversion.roles import (
    ADJECTIVE,
    NP,
    PP,
    N,
    category_of,
    head_of,
    is_argument,
)
from gardenpath.grammar.ccg.derivations import Derivation, Node, combined, inner_node
from gardenpath.grammar.penn import PhraseTree

_DETERMINER = functor(NP, "/", N)
_DETERMINERS = ("DT", "PRP$", "WDT", "WP$", "WP")
_PRONOUNS = ("PRP", "EX", "DT", "WP", "WDT", "PRP$")
_NOUN_MODIFIER = parse_category("NP\\NP")
_SUPERLATIVE = parse_category("S[asup]\\NP")
# The first word of these takes what follows it as an argument.
_CHAINS: dict[tuple[str, ...], Category] = {
    ("so", "that"): atom("S", "em"),
    ("in", "order"): N,
    ("in", "case"): N,
}
_CHAINS |= dict.fromkeys(
    [(word, "of") for word in ("because", "instead", "out")] + [("due", "to")], PP
)
_CHAINS |= {("at", word): _SUPERLATIVE for word in ("least", "most", "best", "first")}


def convert(tree: PhraseTree) -> Derivation:
    """Convert a tree that has function tags and traces, or raise `UnconvertibleError`."""
    if not tree.forms:
        raise UnconvertibleError("no words")
    reshape(root := Constituent.of(tree.root))
    node = _derive(root, category := category_of(root))
    leaves = [part.first for part in node.post_order() if not part.children]
    if leaves != list(range(len(tree.forms))) or not match(node.category, category):
        raise UnconvertibleError("a gap has no binder")
    return Derivation(tree.forms, node)


def _derive(node: Constituent, category: Category) -> Node:
    if node.is_word:
        return leaf(node, category)
    overt = [child for child in node.children if not child.is_empty]
    if not overt:
        raise UnconvertibleError("a head is missing")
    if node.label == "PRN" and overt[0].label == "-LRB-" and len(node.content) == 1:
        return _parenthesis(node, category)
    if node.content and (overt[0].is_mark or overt[-1].is_mark):
        edge = overt[-1] if overt[-1].is_mark else overt[0]
        rest = _derive(_without(node, edge), category)
        if edge is overt[-1]:
            return absorb(rest, mark(edge), rules.RIGHT_MARK)
        return absorb(mark(edge), rest, rules.LEFT_MARK)
    if "coordination" in node.tags:
        return _coordination(node, category)
    if special := _fixed_phrase(node, category) or _wh_phrase(node, category):
        return special
    if node.label in ("SBAR", "SBARQ") and not node.head and (clause := _wh_clause(node, category)):
        return clause
    if node.label in ("NP", "WHNP") and not node.head and (phrase := _noun_phrase(node, category)):
        return phrase
    return _headed(node, category)


def _without(node: Constituent, child: Constituent) -> Constituent:
    return replace(node, children=[other for other in node.children if other is not child])


def _part(node: Constituent, children: Sequence[Constituent], label: str = "") -> Constituent:
    return Constituent(label or node.label, list(children))


def _headed(node: Constituent, category: Category) -> Node:
    """The head takes its right siblings, nearest first, and then its left siblings."""
    head = head_of(node)
    place = node.children.index(head)
    lefts = [child for child in node.children[:place] if not child.is_empty]
    rights = [c for c in node.children[place + 1 :] if not c.is_empty or "gap" in c.tags]
    steps: list[tuple[Node, str, bool]] = []
    gaps = [child for child in rights if child.is_empty]
    for child in [*lefts, *gaps, *(child for child in reversed(rights) if child not in gaps)]:
        on_left = child in lefts
        if child.is_mark:
            steps.append((mark(child), "mark", on_left))
        elif "topic" in child.tags:
            own = category_of(child) if child.label != "ADVP" else PP
            topic = functor(atom("S"), "/", functor(atom("S"), "/", own))
            steps.append((changed(_derive(child, own), topic), ">", True))
        elif is_argument(child, node, head):
            own = _argument_category(child, node)
            category = functor(category, "\\" if on_left else "/", own)
            if child not in gaps:
                steps.append((_argument(child, own), "<" if on_left else ">", on_left))
        else:
            own = modifier(category, "/" if on_left else "\\")
            steps.append((_adjunct(child, own), ">" if on_left else "<", on_left))
    built = _head(head, node, category)
    for other, kind, on_left in reversed(steps):
        left, right = (other, built) if on_left else (built, other)
        if kind == "mark":
            built = absorb(left, right, rules.LEFT_MARK if on_left else rules.RIGHT_MARK)
        else:
            built = join(left, right, kind)
    return built


def _head(head: Constituent, parent: Constituent, category: Category) -> Node:
    if is_modifier(category) and parent.label in ("PRN", "RRC", "FRAG", "SBAR", "UCP"):
        return _adjunct(head, category)
    if "PRD" in head.tags and head.label in ("NP", "PP") and category.slash == "\\":
        return changed(_derive(head, category_of(head)), category)
    return _derive(head, category)


def _argument_category(child: Constituent, parent: Constituent) -> Category:
    is_clause = child.label in ("S", "SBAR", "SBARQ", "PP", "ADJP", "ADVP", "FRAG", "UCP")
    if "SBJ" in child.tags and is_clause and not child.is_empty:
        return NP
    return NP if parent.label == "PP" and child.label == "ADVP" else category_of(child)


def _argument(child: Constituent, category: Category) -> Node:
    if child.label == "SBAR" and category.slash == "/":
        return _derive(child, category.parts[0])
    if category is NP and child.label in ("ADVP", "ADJP"):
        return changed(_derive(child, N), NP)
    if category is NP and child.label not in ("SBAR", "WHNP"):
        return changed(_derive(child, category_of(child)), NP)
    if "fronted" in child.tags and child.label in CLAUSES and category_of(_bare(child)).slash:
        return changed(_derive(child, category_of(_bare(child))), category)
    return _derive(child, category)


def _bare(node: Constituent) -> Constituent:
    return replace(node, tags=node.tags - {"fronted"})


def _adjunct(child: Constituent, category: Category) -> Node:
    """A clause keeps its own category and changes type, so that verbs need no new ones."""
    is_predicate = child.label in ("ADJP", "RRC") and category is _NOUN_MODIFIER
    is_bare_clause = child.label == "SBAR" and [c.label for c in child.content] == ["S"]
    if (
        child.label == "SBAR"
        and not is_bare_clause
        and any(c.is_empty and c.index for c in child.children)
    ):
        # After an empty operator, "for" or "than" takes the clause with its gap.
        if child.first_word == "for" or len(child.content) != 2:
            return changed(_derive(child, atom("S", "for")), category)
        clause = _derive(child.content[1], category_of(child.content[1]))
        return join(_derive(child.content[0], functor(category, "/", clause.category)), clause, ">")
    is_clause = child.label in (*CLAUSES, "VP") or is_predicate or is_bare_clause
    if is_clause and (own := category_of(child)) is not PP:
        return changed(_argument(child, own), category)
    return _derive(child, category)


def _parenthesis(node: Constituent, category: Category) -> Node:
    """An opening bracket makes a modifier of what is none by itself."""
    inside, overt = node.content[0], [child for child in node.children if not child.is_empty]
    rest = _part(node, overt[1:], "FRAG")
    if inside.label in ("PP", "ADVP", "SBAR", "VP", "RB") or not is_modifier(category):
        return absorb(mark(overt[0]), _derive(rest, category), rules.LEFT_MARK)
    built = _derive(_part(node, overt[1:], "NP") if inside.is_word else rest, category_of(inside))
    return join(leaf(overt[0], functor(category, "/", built.category)), built, ">")


def _coordination(node: Constituent, category: Category) -> Node:
    overt = [child for child in node.children if not child.is_empty]
    has_own = category is category_of(node) and node.label != "NP"

    def conjunct(child: Constituent) -> Node:
        if is_modifier(category):
            return _adjunct(child, category)
        if child.is_word or not (has_own or category is NP):
            return _derive(child, category)
        return _derive(child, category_of(child) if child.label != "NP" or has_own else category)

    if len(overt) % 2 == 0 or any("parting" not in child.tags for child in overt[1::2]):
        raise UnconvertibleError("a coordination has no conjunction")
    built = conjunct(overt[-1])
    for parting, child in zip(overt[-2::-2], overt[-3::-2], strict=True):
        left = conjunct(child)
        joiner = mark(parting) if parting.is_mark else _derive(parting, atom("conj"))
        # Unlike conjuncts take the category of the first.
        fits = match(left.category, built.category)
        half = (built if fits else left).category.as_conjunct(True)
        whole = combined(rules.COORDINATION, left, inner_node(half, [joiner, built]))
        assert whole is not None
        built = whole
    return built


def _noun_phrase(node: Constituent, category: Category) -> Node | None:
    """Derive a phrase with a determiner or a noun of its own; others are simply headed."""
    overt, content = [child for child in node.children if not child.is_empty], node.content
    if len(content) > 1 and content[-1].label == "POS":
        owner = _derive(_part(node, overt[:-1], "NP"), NP)
        return join(owner, leaf(overt[-1], functor(category, "\\", NP)), "<")
    if not content or category is N:
        return None
    places = [n for n, child in enumerate(overt[:-1]) if _is_determiner(child)]
    head = head_of(_part(node, overt[places[-1] + 1 :] if places else overt, "NP"))
    if head.label in ("NP", "WHNP") and not (places and places[-1] < overt.index(head)):
        return None
    if places and (head.is_word or head.label in ("NML", "QP", "ADJP", "NX", "NP", *head.tags)):
        determiner = overt[place := places[-1]]
        own = functor(NP if category.is_atom("NP") else category, "/", N)
        noun = _derive(_part(node, overt[place + 1 :], "NML"), N)
        built = join(_derive(determiner, own), noun, ">")
        for child in reversed(overt[:place]):
            if child.is_mark:
                built = absorb(mark(child), built, rules.LEFT_MARK)
            else:
                built = join(_derive(child, modifier(built.category, "/")), built, ">")
        return built
    if not category.is_atom("NP") or head.label in _PRONOUNS:
        return None
    return changed(_derive(_part(node, overt, "NML"), N), NP)


def _is_determiner(node: Constituent) -> bool:
    is_owner = node.label == "NP" and [child.label for child in node.content[-1:]] == ["POS"]
    return node.label in _DETERMINERS or is_owner


def _fixed_phrase(node: Constituent, category: Category) -> Node | None:
    """Derive sums, dates and the phrases of several words that act as one."""
    overt = [child for child in node.children if not child.is_empty]
    words = tuple(child.word for child in overt)
    if len(overt) < 2 or node.head:
        return None
    is_sum = overt[0].label == "$" and overt[0].place is not None
    if is_sum or (words[:2] in _CHAINS and (len(overt) == 2 or node.label != "QP")):
        if node.label in ("NP", "NML") and category is not N:
            return None
        own = _CHAINS.get(words[:2], atom("N", "num"))
        rest = _part(node, overt[1:], "SBAR" if own is N else "QP" if own.name == "N" else "")
        rest.children[0].label = "IN" if own in (N, PP) else rest.children[0].label
        return join(leaf(overt[0], functor(category, "/", own)), _derive(rest, own), ">")
    if node.label == "QP" and len(overt) > 2 and (words[1] == "than" or words[:2] in _CHAINS):
        own = modifier(category, "/")
        if words[1] == "than":
            than = leaf(overt[1], functor(own, "\\", ADJECTIVE))
            bound = join(_derive(overt[0], ADJECTIVE), than, "<")
        else:
            bound = _derive(_part(node, overt[:2], "ADVP"), own)
        return join(bound, _derive(_part(node, overt[2:]), category), ">")
    is_date = [child.label for child in overt[-3:]] in (["CD", ",", "CD"], ["NNP", ",", "CD"])
    if node.label == "NML" and is_date:
        day = _part(node, overt[:-2])
        return _headed(Constituent("NML", [day, *overt[-2:]], head=day), category)
    return None


def _wh_clause(node: Constituent, category: Category) -> Node | None:
    """The wh-phrase takes the clause with whatever it lacks."""
    overt = [child for child in node.children if not child.is_empty]
    place = next((n for n, child in enumerate(overt[:-1]) if child.label.startswith("WH")), None)
    if place is None:
        return None
    if place:
        rest = _part(node, overt[place:])
        return _headed(Constituent(node.label, [*overt[:place], rest], head=rest), category)
    body = _part(node, overt[1:], "FRAG")
    clause = _derive(body, category_of(body))
    return join(_derive(overt[0], functor(category, "/", clause.category)), clause, ">")


def _wh_phrase(node: Constituent, category: Category) -> Node | None:
    """In ``how many``, ``in which`` and ``some of which`` the wh-word is the functor."""
    content = node.content
    if not node.label.startswith("WH") or len(content) < 2 or len(content) < len(node.children):
        return None
    first, last = content[0], content[-1]
    if first.word in ("how", "however") or (node.label == "WHNP" and first.label == "WHADJP"):
        if first.is_word:
            own = _DETERMINER if category.slash and category.parts[1] is N else ADJECTIVE
            own = _DETERMINER if last.word in ("many", "much") else own
        else:
            own = N
        rest = _part(node, content[1:], "NML" if own is N else "ADJP")
        return join(_derive(first, functor(category, "/", own)), _derive(rest, own), ">")
    if node.label == "WHPP" and len(content) == 2 and first.is_word:
        piped = leaf(first, functor(_NOUN_MODIFIER, "/", NP))
    elif last.label == "WHPP" and len(last.content) == 2 and last.content[0].is_word:
        owner = changed(_derive(_part(node, content[:-1], "NP"), NP), parse_category("NP/(NP\\NP)"))
        piped = join(owner, leaf(last.content[0], functor(_NOUN_MODIFIER, "/", NP)), ">")
        last = last.content[1]
    else:
        return None
    return join(piped, _derive(last, functor(category, "\\", piped.category)), "<")
