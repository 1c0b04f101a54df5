"""Bringing MASC's and GUM's trees into the classic Penn style, with their text mended."""

import re
from itertools import count

from gardenpath.grammar.penn import PUNCTUATION, TRACE, Phrase
from gardenpath.parsers.spelling import normalised, opening_quotes

# MASC's working files spell some characters in markup, and lost others to "?".
_MARKUP = {"<bracket>": "[", "<$$bracket>": "]", "RSQUO": "'", "&#39;": "'", "$$": "/"}
_LOST_APOSTROPHE = re.compile(r"(?<=^[nO])\?(?=\w)|^\?(?=(?:s|ll|re|ve|m|d)$)")
_QUOTE_TAGS = ('"', "``", "''", "'")
_WH_PHRASES = ("NP", "ADVP", "PP", "ADJP")
_OPENING, _CLOSING = "-LRB-", "-RRB-"


def classic(tree: Phrase) -> Phrase | None:
    """Keep traces, function tags and NML, which the CCG conversion reads."""
    mended = _without_speaker(tree.relabelled(_mended)).without(_is_markup)
    if mended is None or not _overt(mended):
        return None
    bracketed = _with_parentheticals(mended)
    return bracketed and _with_marks(bracketed.relabelled(_hyphens_joined)).relabelled(_rebracketed)


def flat_nominals(node: Phrase) -> Phrase:
    spliced = [c.children if c.category in ("NML", "NX") else (c,) for c in node.children]
    return node._replace(children=tuple(child for group in spliced for child in group))


def _overt(node: Phrase) -> list[Phrase]:
    return [leaf for leaf in node.leaves() if leaf.label != TRACE]


def _mended(node: Phrase) -> Phrase:
    if node.word is None:
        is_link = any(leaf.label == "ADD" for leaf in node.leaves())
        return node._replace(label="LINK") if node.category == "REF" and is_link else node
    if node.label == TRACE:
        return node
    word, tag = node.word, node.category
    for markup, character in _MARKUP.items():
        word = word.replace(markup, character)
    word = normalised(_LOST_APOSTROPHE.sub("'", word), "en")
    if "?" in word and tag in ("POS", "HYPH", *_QUOTE_TAGS):
        word = {"POS": "'", "HYPH": "-"}.get(tag, '"')
    if word in ("(", "[", ")", "]"):
        tag = _OPENING if word in "([" else _CLOSING
    return Phrase({"ADD": "NNP", "PRO$": "PRP$"}.get(tag, tag), (), word.replace("`", "'"))


def _is_markup(node: Phrase) -> bool:
    return node.label in ("CODE", "SU", "LINK") or (node.word == "?" and node.label in "LS SYM")


def _without_speaker(node: Phrase) -> Phrase:
    """Scripts start with ``NAME:``. Any other reference is a parenthetical."""
    children = node.children
    if len(children) > 2 and children[0].category == "REF" and children[1].word == ":":
        node = node._replace(children=children[2:])
    return node.relabelled(lambda n: n._replace(label="PRN") if n.category == "REF" else n)


def _with_parentheticals(tree: Phrase) -> Phrase | None:
    """MASC hangs brackets anywhere. Put each pair inside a PRN, or drop it."""
    pairs, waiting, place = [], [], 0
    for leaf in _overt(tree):
        if leaf.label == _OPENING:
            waiting.append((place, leaf))
        elif leaf.label != _CLOSING:
            place += 1
        elif waiting and (opened := waiting.pop())[0] < place:
            pairs.append((opened[0], place, opened[1], leaf))
    bare = tree.without(lambda node: node.label in (_OPENING, _CLOSING))
    for start, stop, *marks in pairs:
        if bare and stop - start < place:
            bare = _bracketed(bare, start, stop, marks)
    return bare if place else None


def _bracketed(node: Phrase, start: int, stop: int, marks: list[Phrase]) -> Phrase:
    children, edges = list(node.children), [0]
    for child in children:
        edges.append(edges[-1] + sum(x.label not in (_OPENING, _CLOSING) for x in _overt(child)))
    if start in edges and stop in edges:
        first, last = len(edges) - 1 - edges[::-1].index(start), edges.index(stop)
        inside = children[first:last]
        if len(inside) == 1 and inside[0].category == "PRN":
            inside = list(inside[0].children)
        children[first:last] = [Phrase("PRN", (marks[0], *inside, marks[1]))]
    for n, child in enumerate(node.children):
        if edges[n] <= start and stop <= edges[n + 1] and stop - start < edges[n + 1] - edges[n]:
            children[n] = _bracketed(child, start - edges[n], stop - edges[n], marks)
    return node._replace(children=tuple(children))


def _hyphens_joined(node: Phrase) -> Phrase:
    """``well - known`` becomes one token, as in the classic treebank and in CCGbank."""
    children = list(node.children)
    if not any(child.label == "HYPH" for child in children):
        return node
    while hyphens := [n for n in range(1, len(children) - 1) if children[n].label == "HYPH"]:
        before, after = _overt(children[hyphens[0] - 1]), _overt(children[hyphens[0] + 1])
        if not before or not after or {before[-1].label, after[0].label} & PUNCTUATION:
            break
        is_noun = after[0].label[:2] in ("NN", "CD") and node.category in ("NP", "QP", "NML")
        tag = after[0].label if is_noun or node.category == "VP" else "JJ"
        tag = {"ADVP": "RB", "INTJ": "UH"}.get(node.category, tag)
        joined = Phrase(tag, (), f"{before[-1].word}-{after[0].word}")
        children[hyphens[0] - 1 : hyphens[0] + 2] = [*before[:-1], joined, *after[1:]]
    if len(children) == 1 and node.label in ("NML", "QP", "PP"):
        return children[0]
    return node._replace(children=tuple(children))


def _rebracketed(node: Phrase) -> Phrase:
    """Undo the habits in which MASC or GUM departs from the Penn guidelines."""
    children, kind = list(node.children), node.category
    if not children:
        return node
    first, last = children[0], children[-1]
    if kind in ("ADJP", "ADVP") and first.category == kind and len(children) > 1:
        if len(first.children) == 1 and children[1].category in ("PP", "S", "SBAR"):
            children[:1] = first.children
    elif kind == "NP" and first.category == "QP" and len(first.children) > 1:
        *amount, end = first.children
        if end.word == "of" and len(children) > 1:
            part = Phrase(
                "NP", (first._replace(children=tuple(amount)),) if amount[1:] else (*amount,)
            )
            children = [part, Phrase("PP", (end, Phrase("NP", tuple(children[1:]))))]
        elif [leaf.label for leaf in _overt(first)] == ["$", "CD"]:
            children[:1] = first.children
    elif kind == "NP" and last.category == "PRN" and children[1:] and children[-2].word:
        children = [Phrase("NP", tuple(children[:-1])), last]
    elif kind == "UCP" and {c.category for c in children if c.word is None} == {"S"}:
        return node._replace(label="S" + node.label[3:])
    elif kind in ("SBAR", "SBARQ") and len(children) == 2 and first.category in _WH_PHRASES:
        children[0] = first.relabelled(_as_question)
    return node._replace(children=tuple(children))


def _as_question(node: Phrase) -> Phrase:
    asks = node.word is None and any(leaf.label[0] == "W" for leaf in node.leaves())
    return node._replace(label="WH" + node.category) if asks and node.label[0] != "W" else node


def _with_marks(tree: Phrase) -> Phrase:
    """Give marks the classic tags, and lift one-word modifiers out of their brackets."""
    forms = [leaf.word or "" for leaf in _overt(tree)]
    opening, places = opening_quotes(forms), count()

    def retagged(node: Phrase) -> Phrase:
        if node.word is None:
            if node.category not in ("NP", "NML"):
                return node
            lifted = (
                child.children[0]
                if len(child.children) == 1
                and "-" in (child.children[0].word or "")[1:]
                and child.category in ("ADJP", "VP")
                and n + 1 < len(node.children)
                else child
                for n, child in enumerate(node.children)
            )
            return node._replace(children=tuple(lifted))
        if node.label == TRACE:
            return node
        place, word = next(places), node.word
        if node.label in _QUOTE_TAGS:
            return node._replace(label="``" if place in opening else "''")
        if node.label == "," and word == "?" and forms[place + 1 : place + 2] != ['"']:
            word = "--"
        if node.label in (",", ".", ":", "HYPH", "NFP"):
            ends = set(word) <= set(".?!") and not word.startswith("..")
            return Phrase("," if word == "," else "." if ends else ":", (), word)
        return node

    return tree.relabelled(retagged)


def closer_to_penn(node: Phrase) -> Phrase:
    """Flatten what the Penn Treebank leaves flat and MASC does not."""
    children = list(node.children)
    if not children:
        return node
    first, kind = children[0], node.category
    second = children[1] if children[1:] else Phrase("")
    opening = next(iter(_overt(second)), Phrase(""))
    is_base = all(child.word or child.category in ("ADJP", "QP") for child in first.children)
    if kind == first.category == "NP" and is_base and len(children) == 2:
        is_complement = second.category == "SBAR" and second.children[0][::2] == ("IN", "that")
        if is_complement or (second.category == "S" and opening.label == "TO"):
            children[:1] = first.children
    elif kind == first.category == "ADJP" and second.category == "PP":
        children[:1] = [first] if opening.word in ("than", "as") else first.children
    elif kind == "S":
        is_so = [
            c.category == "ADVP" and [x.word.lower() for x in _overt(c)] == ["so"] for c in children
        ]
        children = [_overt(c)[0] if so else c for c, so in zip(children, is_so, strict=True)]
    elif kind == "UCP" and {c.category for c in children if not c.word} <= {
        "S",
        "SQ",
        "SBARQ",
        "SINV",
    }:
        return node._replace(label="S")
    return node._replace(children=tuple(children))


def otherwise_typed(node: Phrase) -> Phrase:
    """Cut hyphenated words apart and use single quotation marks, as other people's tokens do."""
    children: list[Phrase] = []
    for child in node.children:
        parts = (
            re.split("(-)", child.word)
            if re.fullmatch(r"[A-Za-z]+(-[A-Za-z]+)+", child.word or "")
            else []
        )
        children += [Phrase(":" if part == "-" else child.label, (), part) for part in parts] or [
            child
        ]
    return node._replace(children=tuple(children), word="'" if node.word == '"' else node.word)
