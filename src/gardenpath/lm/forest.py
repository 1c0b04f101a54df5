"""Token sequences stored as trees, so that a shared prefix is computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

ROOT = -1

Numbers = Sequence[int] | np.ndarray


@dataclass(frozen=True, eq=False)
class Forest:
    """Nodes in an order that puts every parent before its children.

    Attributes
    ----------
    tokens, parents, depths : (n_nodes,); a root has parent ``ROOT`` and depth 0
    """

    tokens: np.ndarray
    parents: np.ndarray
    depths: np.ndarray

    def __len__(self) -> int:
        return len(self.tokens)

    @classmethod
    def empty(cls) -> Forest:
        return cls(*np.empty((3, 0), np.int64))

    def grown(self, tokens: Numbers, parents: Numbers) -> Forest:
        """Add nodes; a parent is an earlier node, old or new, or ``ROOT``."""
        parents = np.asarray(parents, np.int64)
        depths = np.concatenate([self.depths, np.zeros_like(parents)])
        for node, parent in enumerate(parents.tolist(), len(self)):
            if not ROOT <= parent < node:
                raise ValueError(f"Node {node} cannot have parent {parent}.")
            depths[node] = 0 if parent == ROOT else depths.item(parent) + 1
        tokens = np.concatenate([self.tokens, np.asarray(tokens, np.int64)])
        return Forest(tokens, np.concatenate([self.parents, parents]), depths)

    def first(self, size: int) -> Forest:
        return Forest(self.tokens[:size], self.parents[:size], self.depths[:size])

    @cached_property
    def _run_starts(self) -> list[int]:
        """For each node, the first of the consecutive nodes that lead to it."""
        nodes = np.arange(len(self))
        return np.maximum.accumulate(np.where(self.parents == nodes - 1, 0, nodes)).tolist()

    def runs(self, node: int) -> Iterator[slice]:
        """Yield a node and its ancestors, upwards, as slices of consecutive nodes."""
        starts = self._run_starts
        while node != ROOT:
            yield slice(starts[node], node + 1)
            node = self.parents.item(starts[node])

    def path(self, node: int) -> list[int]:
        """Return the nodes from a root down to ``node``."""
        nodes = []
        while node != ROOT:
            nodes.append(node)
            node = self.parents.item(node)
        return nodes[::-1]


@dataclass(frozen=True, eq=False)
class Pack:
    """One forward pass: a forest, and the nodes of each sequence in it by number."""

    forest: Forest
    nodes: dict[int, np.ndarray]


def pack(sequences: Sequence[np.ndarray], size: int) -> Iterator[Pack]:
    """Merge sequences into forests of about ``size`` nodes.

    In sorted order a sequence shares its longest prefix with the one before it.
    """
    order = sorted(range(len(sequences)), key=lambda number: sequences[number].tobytes())
    tokens: list[int] = []
    parents: list[int] = []
    nodes: dict[int, np.ndarray] = {}
    previous = path = np.empty(0, np.int64)
    for number in order:
        sequence = sequences[number]
        shared = _shared_length(previous, sequence)
        new = len(sequence) - shared
        # Starting afresh repeats the shared prefix, so a long one earns a larger pack.
        if tokens and new and len(tokens) + new > size + 4 * shared:
            yield Pack(Forest.empty().grown(tokens, parents), nodes)
            tokens, parents, nodes, shared, new = [], [], {}, 0, len(sequence)
        path = np.concatenate([path[:shared], np.arange(len(tokens), len(tokens) + new)])
        tokens += sequence[shared:].tolist()
        parents += [ROOT, *path.tolist()][shared:-1]
        nodes[number], previous = path, sequence
    if nodes:
        yield Pack(Forest.empty().grown(tokens, parents), nodes)


def _shared_length(first: np.ndarray, second: np.ndarray) -> int:
    length = min(len(first), len(second))
    differences = np.flatnonzero(first[:length] != second[:length])
    return int(differences[0]) if len(differences) else length
