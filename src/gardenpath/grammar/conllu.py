"""CoNLL-U files."""

import re
from collections.abc import Iterator

import conllu
from conllu.exceptions import ParseException

from gardenpath.core import files
from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike
from gardenpath.grammar.dependencies import DependencyTree, ancestors

MOST_TOKENS = 2000
_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
# Left as text: parsing them is most of the library's work, and they are not used.
_UNPARSED = dict.fromkeys(("xpos", "feats", "deps", "misc"), lambda line, field: line[field])


def read_conllu(path: PathLike) -> list[DependencyTree]:
    """Read a file's trees. Empty nodes are skipped."""
    trees = []
    for line, block in _blocks(files.read_text(path)):
        try:
            tokens = conllu.parse_token_and_metadata(block, _FIELDS, _UNPARSED)
            if tokens:
                trees.append(_tree(tokens))
        except (ParseException, ValueError) as error:
            raise InputError(f"{path}, the sentence at line {line}: {error}") from error
    if not trees:
        raise InputError(f"{path} holds no CoNLL-U sentence.")
    return trees


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    line, seen = 1, 0
    for block in re.finditer(r"(?:^[^\S\n]*\S.*\n?)+", text, re.MULTILINE):
        line, seen = line + text.count("\n", seen, block.start()), block.start()
        yield line, block[0]


def _tree(tokens: conllu.TokenList) -> DependencyTree:
    if any("deprel" not in token for token in tokens):
        raise ValueError("each line needs CoNLL-U's ten columns, separated by tabs.")
    words = [token for token in tokens if not isinstance(token["id"], tuple)]
    ranges = [t for t in tokens if isinstance(t["id"], tuple) and t["id"][1] == "-"]
    heads = [word["head"] for word in words]
    if not 0 < len(words) <= MOST_TOKENS:
        raise ValueError(f"it must have 1 to {MOST_TOKENS} words.")
    if [word["id"] for word in words] != list(range(1, len(words) + 1)):
        raise ValueError("its words are not numbered 1, 2, 3, …; is an empty line missing?")
    if any(head is None or not 0 <= head <= len(words) for head in heads):
        raise ValueError("each word needs a HEAD: 0, or the number of a word of the sentence.")
    if any(0 not in ancestors(heads, token) for token in range(1, len(words) + 1)):
        raise ValueError("its heads form a cycle.")
    contractions = {t["id"][0]: (t["id"][2], t["form"]) for t in ranges}
    if any(not first <= last <= len(words) for first, (last, _) in contractions.items()):
        raise ValueError("a multiword token reaches past its words.")
    tight = [t["id"] for t in words + ranges if "SpaceAfter=No" in t.get("misc", "")]
    return DependencyTree(
        [word["form"] for word in words],
        heads,
        [word["deprel"] for word in words],
        [word["upos"].upper() for word in words],
        [word["xpos"] for word in words],
        frozenset(number[2] if isinstance(number, tuple) else number for number in tight),
        contractions,
        {key: value or "" for key, value in tokens.metadata.items() if key != "text"},
    )


def format_conllu(tree: DependencyTree) -> str:
    """Write one sentence, with its closing empty line. A negative head is left blank."""
    tokens: list[dict[str, object]] = []
    for form, span in tree.surface():
        spacing: dict[str, object] = {"misc": "SpaceAfter=No"} if span[-1] in tree.joined else {}
        if len(span) > 1:
            tokens.append(spacing | {"id": (span[0], "-", span[-1]), "form": form})
        for number in span:
            head = tree.heads[number - 1]
            word = {"id": number, "form": tree.forms[number - 1], "upos": tree.tags[number - 1]}
            word |= {"head": head if head >= 0 else None, "deprel": tree.labels[number - 1]}
            tokens.append(word | (spacing if len(span) == 1 else {}))
    rows = [conllu.Token(dict.fromkeys(_FIELDS) | token) for token in tokens]
    return conllu.TokenList(rows, conllu.Metadata(tree.comments | {"text": tree.text})).serialize()
