"""Which child is the head, which are its arguments, and the categories of arguments."""

from gardenpath.grammar.ccg.categories import Category, atom, functor, parse_category
from gardenpath.grammar.ccg.conversion.constituents import CLAUSES, VERBS, Constituent

NP, N, PP = atom("NP"), atom("N"), atom("PP")
ADJECTIVE = parse_category("S[adj]\\NP")
NOUNS = ("NN", "NNS", "NNP", "NNPS", "NML", "NX", "CD", "QP", "FW", "PRP")
_ADJECTIVES = ("JJ", "JJR", "JJS", "ADJP", "VBN", "VBG")
_FORMS = {"VB": "b", "VBG": "ng", "VBN": "pss", "TO": "to"}
# For each label: groups of labels, in order of preference, and whether the last is taken.
_HEADS: dict[str, list[tuple[tuple[str, ...], bool]]] = {
    "VP": [((*VERBS, "TO"), False), (("VP",), False)],
    "S": [(("VP",), False), (("PRD",), False), ((*CLAUSES, "FRAG", "UCP"), True)],
    "SQ": [(VERBS, False), (("VP", "SQ", "S"), False), (("PRD",), False)],
    "SINV": [(VERBS, False), (("VP", "SINV"), False)],
    "SBARQ": [(("SQ", "SBARQ", "S", "SINV"), False)],
    "SBAR": [(("IN", "TO", "DT"), True), (("SBAR", *CLAUSES), False)],
    "PP": [
        (("IN", "TO"), True),
        (("VBG", "VBN", "RP", "SYM", "FW", "CC"), False),
        (("PP",), False),
    ],
    "ADJP": [(_ADJECTIVES, True), (("RB", "RBR", *NOUNS), True)],
    "ADVP": [(("RB", "RBR", "RBS", "ADVP", "IN", "RP", "JJ", "JJR", "JJS"), True)],
    "NP": [(("NP", "WHNP"), False), (NOUNS, True), (("JJ", "JJS", "JJR", "DT", "ADJP"), True)],
    "QP": [(("$",), False), (("CD", "QP"), True)],
    "FRAG": [((*CLAUSES, "FRAG", "VP"), False), (("NP", "ADJP"), False), (("PP", "SBAR"), False)],
    "RRC": [(("VP", "ADJP", "NP", "PP"), False)],
    "CONJP": [],
}
_HEADS |= {"NML": _HEADS["NP"], "NX": _HEADS["NP"], "PRN": _HEADS["FRAG"], "UCP": _HEADS["FRAG"]}


def head_of(node: Constituent) -> Constituent:
    if node.head:
        return node.head
    content = node.content or [child for child in node.children if not child.is_empty]
    phrases = [c for c in content if not c.tags & {"SBJ", "fronted", "topic", "object"}] or content
    for labels, from_last in _HEADS.get(node.label.removeprefix("WH"), []):
        found = [c for c in phrases if c.label in labels or c.tags.intersection(labels)]
        if found := [c for c in found if not c.is_adverbial] or found:
            is_nested = found[0].label == found[-1].label == node.label in ("ADJP", "ADVP")
            return found[-1] if from_last and not is_nested else found[0]
    return phrases[-1 if node.label in ("CONJP", "NP", "NML", "QP", "ADJP", "INTJ") else 0]


def is_argument(child: Constituent, parent: Constituent, head: Constituent) -> bool:
    """Tell an argument of the head from a modifier."""
    if child.tags & {"SBJ", "fronted", "object", "gap"}:
        return True
    if parent.head or "displaced" in child.tags or child.label in ("PRN", "EDITED"):
        return False
    kind, is_lexical = parent.label.removeprefix("WH"), head.is_word or head.label in (*VERBS, "IN")
    if parent.children.index(child) < parent.children.index(head):
        # "two years ago"
        return child.label == "NP" and is_lexical and kind in ("ADJP", "ADVP", "PP", "SBAR")
    if kind in ("PP", "SBAR"):
        following = parent.content[parent.content.index(head) + 1 :]
        phrases = [c for c in following if c.label not in ("ADVP", "RB", "PRN", "INTJ", "EDITED")]
        return is_lexical and child is (phrases or following)[0]
    if not is_lexical:
        return False
    if kind in ("NP", "NML"):
        return child.label == "SBAR" and child.first_word in ("that", "whether")
    if child.label == "PP":
        # Composition cannot carry a gap past a later argument.
        earlier = parent.children[: parent.children.index(child)]
        return _is_selected(child, kind) and not any(c.has_gap and not c.is_empty for c in earlier)
    if kind in ("VP", "SQ", "SINV") and "PRD" in child.tags:
        return True
    is_phrase = child.label in (*CLAUSES, "SBAR", "NP", "VP", "ADJP", "FRAG", "UCP")
    is_comparison = kind != "VP" and child.first_word in ("than", "as")
    is_governed = kind in ("VP", "SQ", "SINV", "ADJP", "ADVP")
    is_free = child.is_adverbial and not (child.has_gap and kind == "VP")
    return is_phrase and is_governed and not is_comparison and not is_free


def _is_selected(phrase: Constituent, parent: str) -> bool:
    if phrase.has_gap or phrase.tags & {"PRD", "PUT", "DTV"}:
        return True
    if phrase.is_adverbial or phrase.first_word == "than" or phrase.tagged("LGS"):
        return False
    if parent == "VP":
        return phrase.first_word != "by" or "CLR" in phrase.tags
    return parent in ("ADJP", "ADVP") and phrase.first_word != "as"


def verb_form(phrase: Constituent) -> str:
    """Return the feature of a verb phrase: dcl, b, to, ng, pt or pss."""
    context = set(phrase.tags)
    while phrase.children:
        phrase = phrase.content[0] if "coordination" in phrase.tags else head_of(phrase)
        context |= phrase.tags
    if phrase.label in ("VBN", "VBD") and context & {"perfect", "passive"}:
        return "pt" if "perfect" in context else "pss"
    return _FORMS.get(phrase.label, "dcl")


def category_of(node: Constituent) -> Category:
    """Return the category that a constituent has as an argument, or alone."""
    label = node.label
    if "gap" in node.tags:
        if label in ("NP", "ADJP", "VP", "PP", "ADVP"):
            return {"NP": NP, "ADJP": ADJECTIVE, "VP": _predicate("b")}.get(label, PP)
        return atom("S", "dcl")
    if "fronted" in node.tags and label in (*CLAUSES, "FRAG", "INTJ", "UCP"):
        return own if (own := _clause(node)).name == "S" else atom("S", "dcl")
    if label in ("NP", "NML", "WHNP", "QP") or (label == "SBAR" and "NOM" in node.tags):
        feature = "expl" if "expletive" in node.tags else "thr" if node.child("EX") else ""
        return atom("NP", feature if "SBJ" in node.tags else "")
    if label in ("ADJP", "ADVP", "JJ", "RB", "PRT"):
        return ADJECTIVE
    if label == "PP" and "coordination" not in node.tags:
        is_stranded = any(child.trace("*") is not None for child in node.children)
        return functor(PP, "/", NP) if is_stranded and not node.has_gap else PP
    return NP if node.is_word else _clause(node)


def _predicate(form: str) -> Category:
    return functor(atom("S", form), "\\", NP)


def _clause(node: Constituent) -> Category:
    label = node.label
    if label == "INTJ" or node.is_word or not node.content:
        return atom("S", "intj")
    if label == "VP":
        return _predicate(verb_form(node))
    if "coordination" in node.tags or node.head:
        return category_of(node.head or node.content[0])
    if label == "SBAR":
        return _subordinate(node)
    if label == "SBARQ" and node.content[0].label != "SBARQ":
        return atom("S", "wq")
    subject, head = node.tagged("SBJ"), head_of(node)
    if label in ("SQ", "SINV") and subject and not subject.is_empty:
        is_question = label == "SQ" and node.children.index(subject) > node.children.index(head)
        return atom(
            "S",
            "q" if is_question else "dcl" if not head.is_word or node.tagged("fronted") else "inv",
        )
    if head.label in VERBS:
        return _predicate(_FORMS.get(head.label, "dcl"))
    own = category_of(head)
    if subject and not subject.is_empty:
        return own.parts[0] if own.slash == "\\" else atom("S", "dcl")
    return own


def _subordinate(node: Constituent) -> Category:
    first, clause = node.content[0], node.child(*CLAUSES)
    if first.label.startswith("WH") or first.word in ("if", "whether"):
        return atom("S", "qem")
    if not first.is_word:
        inner = category_of(head_of(node))
        # An empty operator leaves its gap showing: "easy to please".
        return functor(inner, "/", NP) if _has_object_gap(head_of(node), node) else inner
    if first.word == "for":
        return atom("S", "for")
    return atom("S", "bem" if clause and category_of(clause).feature == "b" else "em")


def _has_object_gap(clause: Constituent, parent: Constituent) -> bool:
    subject = clause.tagged("SBJ")
    is_bound_here = parent.children[0].label.startswith("WH")
    return is_bound_here and clause.has_gap and not (subject and "gap" in subject.tags)
