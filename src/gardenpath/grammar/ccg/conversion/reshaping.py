"""Changes to a Penn tree that bring its bracketing to CCGbank's."""

from gardenpath.grammar.ccg.conversion.constituents import (
    CLAUSES,
    VERBS,
    Constituent,
    UnconvertibleError,
)
from gardenpath.grammar.ccg.conversion.coordination import group_conjuncts
from gardenpath.grammar.ccg.conversion.roles import verb_form

_HAVE = {"have", "has", "had", "having", "'ve", "'d", "ve", "hath", "of"}
_BE = {"be", "is", "are", "was", "were", "been", "being", "am", "'re", "'m", "get", "got", "gets"}
_NOMINALS = ("NP", "NML", "NX", "WHNP")


def reshape(root: Constituent) -> None:
    _resolve_traces(root)
    for node in root.walk():
        _mark_participles(node)
    for node in reversed(list(root.walk())):
        if node.label in _NOMINALS:
            _flatten_compounds(node)
        group_conjuncts(node)
        if node.label in ("VP", "PP", "SBAR", "SQ"):
            _split_small_clauses(node)
        if node.label in _NOMINALS:
            _raise_postmodifiers(node)


def _resolve_traces(root: Constituent) -> None:
    """Tag each extracted argument as a gap, and each moved phrase by how it moved."""
    nodes = list(root.walk())
    binders = {node.index: node for node in nodes if node.index}
    parents = {child: node for node in nodes for child in node.children}
    for node in nodes[1:]:
        if "gapping" in node.tags or node.trace("*rnr*") is not None:
            raise UnconvertibleError("gapping or right node raising")
        if parents[node].is_empty:
            continue
        if binder := binders.get(node.trace("*ich*") or ""):
            binder.tags.add("displaced")
        elif binder := binders.get(node.trace("*exp*") or ""):
            binder.tags.add("extraposed")
            parents[node].tags.add("expletive")
        elif (binder := binders.get(node.trace("*t*") or "")) and _is_argument(node):
            is_inverted = binder in parents and parents[binder].label == "SINV"
            is_quoted = node.label in (*CLAUSES, "SBAR", "FRAG", "INTJ", "UCP")
            if (is_quoted or is_inverted) and node not in binder.walk():
                binder.tags.add("fronted")
            else:
                node.tags.add("gap")
                node.index = binder.index
                binder.tags.update(["topic"] * ("TPC" in binder.tags))


def _is_argument(trace: Constituent) -> bool:
    if trace.label in ("PP", "ADVP"):
        return bool(trace.tags & {"PRD", "PUT"})
    return not trace.is_adverbial


def _mark_participles(node: Constituent) -> None:
    """The auxiliary, not the tag, tells a perfect from a passive."""
    if node.label not in ("VP", "SQ", "SINV"):
        return
    verb, inherited = node.child(*VERBS), node.tags & {"perfect", "passive"}
    for child in (child for child in node.children if child.label == "VP"):
        if verb is None:
            child.tags |= inherited
        elif verb.word in _HAVE or (verb.word == "'s" and not _is_passive(child)):
            child.tags.add("perfect")
        elif verb.word in _BE:
            child.tags.add("passive")


def _is_passive(phrase: Constituent) -> bool:
    return any(child.trace("*") is not None for child in phrase.children)


def _flatten_compounds(node: Constituent) -> None:
    """CCGbank's noun compounds all branch to the right."""
    flat: list[Constituent] = []
    for child in node.children:
        is_plain = all(c.is_word or c.label in ("ADJP", "QP") for c in child.children)
        is_compound = child.label == "NML" and is_plain and "coordination" not in child.tags
        flat += child.children if is_compound and not child.child("DT") else [child]
    node.children = flat


def _raise_postmodifiers(node: Constituent) -> None:
    """What follows the noun modifies the whole noun phrase, unless it is a complement clause."""
    if node.head or "coordination" in node.tags or node.label == "NML" or node.child("POS"):
        return
    for place, child in enumerate(node.children):
        is_relative = child.label == "SBAR" and child.children[0].label.startswith("WH")
        is_last_aside = child.label in ("PRN", "VP") and node.content[-1:] == [child]
        if child.label in ("PP", "RRC") or is_relative or is_last_aside:
            before = [c for c in node.children[:place] if not c.is_empty and not c.is_mark]
            if before and before[-1].is_word:
                node.head = node.group(0, place, node.label)
            return


def _split_small_clauses(node: Constituent) -> None:
    """``want [him to go]`` has two arguments, as has a clause whose subject was extracted."""
    if node.label == "SBAR" and not (node.content and node.content[0].is_word):
        return
    spliced: list[Constituent] = []
    for child in node.children:
        clause = child.content[0] if child.label == "SBAR" and len(child.content) == 1 else child
        has_binder = any(c.label.startswith("WH") for c in child.children)
        subject = clause.tagged("SBJ") if clause.label == "S" and not has_binder else None
        if subject is None or child.is_adverbial or child.tags & {"SBJ", "displaced", "extraposed"}:
            spliced.append(child)
            continue
        verbs = clause.child("VP")
        is_finite = verbs is not None and verb_form(verbs) == "dcl"
        is_subjunctive = (
            verbs is not None and verb_form(verbs) == "b" and "SBAR" in (node.label, child.label)
        )
        is_whole = is_finite or is_subjunctive or (subject.is_empty and verbs is not None)
        if is_whole and "gap" not in subject.tags:
            spliced.append(child)
        else:
            subject.tags = (subject.tags - {"SBJ"}) | {"object"}
            spliced += [part for part in child.children if part.is_mark and clause is not child]
            for part in clause.children:
                part.tags.update(["object"] * ("PRD" in part.tags or part is verbs))
            spliced += clause.children
    node.children = spliced
