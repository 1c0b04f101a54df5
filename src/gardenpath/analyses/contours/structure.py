"""Where each word stands in its text's nested units, or in a discourse tree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gardenpath.core.alignment import UNMATCHED, align
from gardenpath.core.errors import InputError, listing
from gardenpath.core.script import spelling
from gardenpath.grammar.discourse import DiscourseTree

TEXT, EDU = "text", "edu"
_MOST_UNMATCHED = 0.05
_RST_LEVELS = (EDU, "edu_parent", "edu_grandparent")


@dataclass(frozen=True, eq=False)
class Level:
    """For each word: its offset in its unit, the unit's length, and its share among siblings."""

    offsets: np.ndarray
    lengths: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, opens: np.ndarray, parent_opens: np.ndarray) -> Level:
        starts, unit = np.flatnonzero(opens), np.cumsum(opens) - 1
        family = np.cumsum(parent_opens)[starts]
        first, last = (family.searchsorted(family, side) for side in ("left", "right"))
        shares = (np.arange(len(starts)) - first) / (last - first)
        lengths = np.diff(starts, append=len(opens))
        return cls(np.arange(len(opens)) - starts[unit], lengths[unit], shares[unit])

    @property
    def from_boundary(self) -> np.ndarray:
        return np.minimum(self.offsets, self.lengths - 1 - self.offsets)


@dataclass(frozen=True, eq=False)
class Structure:
    """``pushes`` and ``pops`` count the nodes that open and close just before each word."""

    levels: dict[str, Level]
    pushes: np.ndarray
    pops: np.ndarray

    def predictors(self) -> dict[str, dict[str, np.ndarray]]:
        """The four groups of Tsipidi et al. (2024)."""
        levels = self.levels.items()
        return {
            "relative position": {f"{n}_relative": one.offsets / one.lengths for n, one in levels},
            "nearest boundary": {
                f"{n}_boundary": one.from_boundary / one.lengths for n, one in levels
            },
            "hierarchical position": {f"{n}_among": one.shares for n, one in levels if n != TEXT},
            "transitions": {"pushes": self.pushes, "pops": self.pops},
        }


def nested(opens_text: np.ndarray, units: dict[str, np.ndarray]) -> Structure:
    """A unit is a run of equal labels, and also ends where any larger unit does."""
    changes = {
        name: opens_text | (np.diff(pd.factorize(labels)[0], prepend=0) != 0)
        for name, labels in units.items()
    }
    levels, outer = {TEXT: Level.of(opens_text, opens_text)}, opens_text
    pushes = opens_text.astype(np.int64)
    for name in sorted(changes, key=lambda name: changes[name].sum()):
        levels[name] = Level.of(opens := outer | changes[name], outer)
        outer, pushes = opens, pushes + opens
    return Structure(levels, pushes, pushes * ~opens_text)


def discourse(words: pd.DataFrame, trees: dict[str, DiscourseTree]) -> Structure:
    """Its levels are the elementary unit and the two nodes above it."""
    texts = words.groupby("stimulus_id", sort=False).indices
    if len(texts) == len(trees) == 1:
        trees = dict(zip(texts, trees.values(), strict=True))
    if absent := [name for name in texts if name not in trees]:
        raise InputError(
            f"--rst has no tree for {listing(absent, 5)}; its trees are {listing(trees, 5)}."
        )
    spans, parents, leaves = [], [], []
    count = 0
    for name, rows in texts.items():
        edges = rows[0] + _unit_edges(words["word"].iloc[rows].tolist(), trees[str(name)], name)
        nodes = np.array(trees[str(name)].nodes)
        spans.append(edges[nodes[:, :2]])
        parents.append(count + nodes[:, 2].clip(0))
        leaves.append(count + np.flatnonzero(nodes[:, 1] - nodes[:, 0] == 1))
        count += len(nodes)
    (starts, stops), parent, node = (
        np.vstack(spans).T,
        np.concatenate(parents),
        np.concatenate(leaves),
    )
    is_root = parent == np.arange(count)
    siblings = pd.Series(0, np.where(is_root, -1 - parent, parent)).groupby(level=0)
    shares = siblings.cumcount().to_numpy() / siblings.transform("size").to_numpy()
    node, levels = np.repeat(node, (stops - starts)[node]), {}
    for name in _RST_LEVELS:
        levels[name] = Level(
            np.arange(len(words)) - starts[node], (stops - starts)[node], shares[node]
        )
        node = parent[node]
    pushes, pops = (
        np.bincount(edge[stops > starts], minlength=len(words) + 1)[:-1] for edge in (starts, stops)
    )
    pops[starts[is_root]] = 0
    return Structure(levels, pushes, pops)


def _unit_edges(words: list[str], tree: DiscourseTree, name: object) -> np.ndarray:
    """Only the units' edges matter, so a word that the tree lacks stays with the one before."""
    tokens = [unit.split() for unit in tree.units]
    unit_of = np.repeat(np.arange(len(tokens)), [len(unit) for unit in tokens])
    firsts = align(words, [token for unit in tokens for token in unit])[:, 0]
    lost = [
        word
        for word, first in zip(words, firsts, strict=True)
        if first == UNMATCHED and spelling(word)
    ]
    units = np.maximum.accumulate(np.append(unit_of, 0)[firsts])
    if len(lost) > _MOST_UNMATCHED * len(words) or len(set(units)) < 0.8 * len(tokens):
        raise InputError(
            f"The tree and the words of {name} differ; it lacks {listing(lost, 5) or 'none'}."
        )
    return units.searchsorted(np.arange(len(tokens) + 1))
