"""Discourse trees in the formats of Rhetorical Structure Theory."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from gardenpath.core import files
from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike

EXTENSIONS = (".rs3", ".rs4", ".dis", ".jsonl")
_DIS_PIECE = re.compile(
    r"_!(.*?)_!|\(\s*span\s+(\d{1,9})\s+(\d{1,9})\s*\)|\(\s*leaf\s+(\d+)", re.DOTALL
)


@dataclass(frozen=True)
class DiscourseTree:
    """
    Attributes
    ----------
    units : the text of each elementary discourse unit
    nodes : each one's first unit, the unit after its last, and its parent or −1; parents first
    """

    units: list[str]
    nodes: list[tuple[int, int, int]]

    @classmethod
    def of(cls, units: list[str], spans: set[tuple[int, int]]) -> DiscourseTree:
        if not units:
            raise ValueError("it has no discourse units")
        spans = spans | {(0, len(units))} | {(n, n + 1) for n in range(len(units))}
        nodes: list[tuple[int, int, int]] = []
        parent = -1
        for start, stop in sorted(spans, key=lambda span: (span[0], -span[1])):
            while parent >= 0 and nodes[parent][1] <= start:
                parent = nodes[parent][2]
            if not 0 <= start < stop <= (nodes[parent][1] if parent >= 0 else len(units)):
                raise ValueError(
                    f"the span of units {start + 1} to {stop} does not fit in the tree"
                )
            nodes.append((start, stop, parent))
            parent = len(nodes) - 1
        return cls(units, nodes)


def read_discourse(path: PathLike) -> dict[str, DiscourseTree]:
    """Read a file or a folder of them. A tree is named by its file, or by ``doc`` in JSON lines."""
    if Path(path).is_dir():
        paths = sorted(p for p in Path(path).iterdir() if files.extension(p) in EXTENSIONS)
        return {name: tree for one in paths for name, tree in read_discourse(one).items()}
    text = files.read_text(path)
    if files.extension(path) != ".jsonl":
        return from_records(
            [{"doc": files.stem(path), "rs4" if text.lstrip()[:1] == "<" else "dis": text}], path
        )
    try:
        return from_records([json.loads(line) for line in text.split("\n") if line.strip()], path)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not JSON lines: {error}.") from error


def from_records(records: list[Mapping[Any, Any]], source: object) -> dict[str, DiscourseTree]:
    trees = {}
    for number, record in enumerate(records, 1):
        try:
            xml = record.get("rs4") or record.get("rs3")
            trees[str(record["doc"])] = _from_xml(xml) if xml else _from_dis(record["dis"])
        except (KeyError, AttributeError, TypeError) as error:
            raise InputError(
                f"{source}, tree {number}: it needs 'doc', and 'rs4' or 'dis'."
            ) from error
        except (ValueError, ElementTree.ParseError) as error:
            raise InputError(f"{source}, tree {number} is no discourse tree: {error}.") from error
    return trees


def _from_dis(text: str) -> DiscourseTree:
    pieces = _DIS_PIECE.findall(text)
    units = [unit.replace("<P>", " ") for unit, first, _, leaf in pieces if not first and not leaf]
    if [leaf for *_, leaf in pieces if leaf] != [str(n + 1) for n in range(len(units))]:
        raise ValueError("its leaves must be numbered from 1, each with its text between _! marks")
    return DiscourseTree.of(units, {(int(a) - 1, int(b)) for _, a, b, _ in pieces if a})


def _from_xml(text: str) -> DiscourseTree:
    """A satellite points to its nucleus, so a node has one span without and one with them."""
    root = ElementTree.fromstring(text.lstrip())
    joining = {rel.get("name") for rel in root.iter("rel") if rel.get("type") == "multinuc"}
    segments = list(root.iter("segment"))
    nodes = {node.get("id"): node for node in [*segments, *root.iter("group")]}
    children = defaultdict(list)
    for name, node in nodes.items():
        children[node.get("parent") if node.get("parent") in nodes else ""].append(name)
    order = list(children[""])
    for name in order:
        order += children[name] if name else []
    if len(order) != len(nodes):
        raise ValueError("its parents form a cycle")
    own = {node.get("id"): [n] for n, node in enumerate(segments)}
    whole: dict[str | None, list[int]] = {}
    spans = set()
    for name in reversed(order):
        is_joined = nodes[name].get("type") == "multinuc"
        core, satellites = own.get(name, []), list[int]()
        for child in children[name] if name else []:
            relation = nodes[child].get("relname")
            is_core = relation == "span" or (is_joined and relation in joining)
            (core if is_core else satellites).extend(whole[child])
        for units in filter(None, (core, core + satellites)):
            spans.add((min(units), max(units) + 1))
        whole[name] = [min(units), max(units)] if (units := core + satellites) else []
    return DiscourseTree.of(["".join(node.itertext()) for node in segments], spans)
