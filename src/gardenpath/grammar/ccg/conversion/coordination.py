"""Finding the conjuncts among a constituent's children."""

from itertools import pairwise

from gardenpath.grammar.ccg.conversion.constituents import CLAUSES, VERBS, Constituent

CONJUNCTIONS = ("CC", "CONJP")
_SEPARATORS = (",", ":", ".")
_ASIDES = ("ADVP", "RB", "PRN", "INTJ", "UH", "EDITED")
_NOUNS = ("NN", "NNS", "NNP", "NNPS", "NML", "NX")
_KINDS = {
    **dict.fromkeys((*CLAUSES, "FRAG", "UCP"), "S"),
    **dict.fromkeys(VERBS, "V"),
    **dict.fromkeys(("JJ", "JJR", "JJS", "ADJP"), "A"),
    **dict.fromkeys(_NOUNS, "N"),
    **dict.fromkeys(("IN", "TO", "RP"), "P"),
}


def group_conjuncts(node: Constituent) -> None:
    """Gather each coordination under a node whose children are conjuncts and what parts them."""
    if "coordination" in node.tags or node.head:
        return
    while conjuncts := _conjuncts(node):
        first, last = conjuncts[0], conjuncts[-1]
        if node.label in ("NP", "NML") and _kind(first) == "N":
            conjuncts = _with_premodifiers(node, conjuncts)
            first, last = conjuncts[0], conjuncts[-1]
        start, stop = node.children.index(first), node.children.index(last) + 1
        is_all = node.content[0] is first and node.content[-1] is last
        whole = node if is_all and not first.is_word and _kind(first) != "N" else None
        if whole is None:
            whole = node.group(start, stop, first.label, *first.tags - {"gap"})
        whole.tags.add("coordination")
        for before, after in pairwise(conjuncts):
            _absorb_modifiers(whole, before, after)
        if whole is node:
            return


def _kind(node: Constituent) -> str:
    return _KINDS.get(node.label, node.label)


def _conjuncts(node: Constituent) -> list[Constituent]:
    content = node.content
    for place, child in enumerate(content[1:-1], 1):
        if child.label in CONJUNCTIONS and content[place - 1].label not in CONJUNCTIONS:
            before = content[:place][::-1]
            after = [c for c in content[place + 1 :] if c.label not in CONJUNCTIONS]
            if after:
                return _extended(node, *_nearest_alike(before, after))
    # Lists without a conjunction, and appositives, which CCGbank treats alike.
    for one, other in pairwise(c for c in content if c.label not in _ASIDES):
        is_phrase = _kind(one) == _kind(other) == _kind(node) or node.label == "UCP"
        is_plain = not (one.is_word or other.is_word or one.is_adverbial or other.is_adverbial)
        has_role = (one.tags | other.tags) & {"SBJ", "TPC", "PRD", "displaced", "coordination"}
        if is_phrase and is_plain and not has_role - {"coordination"} and _parted(node, one, other):
            return _extended(node, one, other)
    return []


def _nearest_alike(before: list[Constituent], after: list[Constituent]) -> list[Constituent]:
    left, right = ([c for c in side if c.label not in _ASIDES] or side for side in (before, after))
    pairs = sorted((i + j, i, j) for i in range(len(left)) for j in range(len(right)))
    alike = ([left[i], right[j]] for _, i, j in pairs if _kind(left[i]) == _kind(right[j]))
    if left[0].is_word and _kind(left[0]) != "N":
        return [left[0], right[0]]
    return next(alike, [left[0], right[0]])


def _parted(node: Constituent, one: Constituent, other: Constituent) -> bool:
    between = node.children[node.children.index(one) + 1 : node.children.index(other)]
    return any(child.label in (*_SEPARATORS, *CONJUNCTIONS) for child in between)


def _extended(node: Constituent, left: Constituent, right: Constituent) -> list[Constituent]:
    """Add the like phrases of a longer list, on both sides."""
    found, content = [left, right], node.content
    for step, end in ((-1, 0), (1, -1)):
        for other in content[content.index(found[end]) :: step][1:]:
            pair = (other, found[0]) if step < 0 else (found[-1], other)
            is_alike = _kind(other) == _kind(found[end]) or node.label == "UCP"
            if other.label in (*CONJUNCTIONS, *_ASIDES) and other.label != found[end].label:
                continue
            if is_alike and _parted(node, *pair) and other.is_adverbial == left.is_adverbial:
                found.insert(0 if step < 0 else len(found), other)
            elif not (other.is_word and _kind(left) == "N"):
                break
    return found


def _with_premodifiers(node: Constituent, nouns: list[Constituent]) -> list[Constituent]:
    """In ``salt and black pepper mills`` a conjunct runs to the next mark or conjunction."""
    runs = []
    for noun in nouns:
        start = stop = node.children.index(noun)
        while start and _kind(node.children[start - 1]) in ("N", "A", "V", "CD"):
            start -= 1
        while stop + 1 < len(node.children) and _kind(node.children[stop + 1]) in ("N", "CD"):
            stop += 1
        runs.append(node.group(start, stop + 1, "NML"))
    return runs


def _absorb_modifiers(whole: Constituent, before: Constituent, after: Constituent) -> None:
    """Whatever else stands between two conjuncts modifies the one on its side of the parting."""
    # An earlier call may have wrapped the first conjunct.
    start = next(n for n, child in enumerate(whole.children) if before in (child, child.head))
    between = whole.children[start + 1 : whole.children.index(after)]
    partings = [c for c in between if c.label in CONJUNCTIONS]
    parting = (partings or [c for c in between if c.label in _SEPARATORS] or between or [after])[0]
    parting.tags.add("parting")
    middle = whole.children.index(parting)
    for head, first, stop in (
        (after, middle + 1, whole.children.index(after) + 1),
        (whole.children[start], start, middle),
    ):
        if stop - first > 1:
            whole.group(first, stop, head.label, *head.tags - {"coordination"}).head = head
