"""Probabilistic finite-state automata: their exact entropies, random ones, and samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gardenpath.core.errors import InputError
from gardenpath.stats.locality.corpus import Corpus

_MOST_WORK = 1e13
_CELLS_AT_ONCE = 200_000
_MEAN_LENGTH, _LONGEST_MEAN = 40, 10_000


@dataclass(frozen=True, eq=False)
class Automaton:
    """Entropies are in bits.

    Attributes
    ----------
    initial, stopping : (states,) probabilities
    transitions : (symbols, states, states) of emitting a symbol and moving
    """

    initial: np.ndarray
    transitions: np.ndarray
    stopping: np.ndarray

    def __post_init__(self) -> None:
        for name in ("initial", "transitions", "stopping"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), float))
        states = self.initial.shape
        if (
            len(states) != 1
            or self.stopping.shape != states
            or self.transitions.shape[1:] != states * 2
        ):
            raise InputError("An automaton's transitions must be symbols × states × states.")
        parts = self.initial, self.transitions, self.stopping
        totals = np.append(self.next_symbol.sum(1), self.initial.sum())
        if not np.allclose(totals, 1, atol=1e-6) or any((part < 0).any() for part in parts):
            raise InputError(
                "The initial weights, and each state's arcs with its stop, must sum to 1."
            )
        if np.abs(np.linalg.eigvals(self.transitions.sum(0))).max() > 1 - 1 / _LONGEST_MEAN:
            raise InputError("This automaton has states from which it (almost) never stops.")

    @classmethod
    def random(cls, states: int, symbols: int, topology: int = 0, weights: int = 0) -> Automaton:
        """Draw a deterministic automaton whose strings average 40 symbols, from two seeds."""
        rng, pairs = np.random.default_rng([states, symbols, topology]), states * symbols
        initial = np.eye(states)[rng.integers(states)]
        drawn = np.append(rng.permutation(states), rng.integers(states, size=pairs - states))
        targets = rng.permutation(drawn).reshape(states, symbols)
        favoured = rng.random((states, symbols)).argsort(1) < 2
        favoured[rng.integers(states, size=symbols), np.arange(symbols)] = True
        favoured.ravel()[rng.integers(pairs, size=max(0, round(states * (symbols / 4 - 1.5))))] = (
            True
        )
        draws = np.random.default_rng([states, symbols, topology, weights, 1]).exponential(
            0.1, favoured.shape
        )
        arcs = 0.001 + favoured * draws
        arcs *= _MEAN_LENGTH / (_MEAN_LENGTH + 1) / arcs.sum(1, keepdims=True)
        transitions = (arcs[..., None] * np.eye(states)[targets]).swapaxes(0, 1)
        return cls(initial, transitions, np.full(states, 1 / (_MEAN_LENGTH + 1)))

    @cached_property
    def next_symbol(self) -> np.ndarray:
        """(states, symbols + 1), with the end last."""
        return np.column_stack([self.transitions.sum(2).T, self.stopping])

    @cached_property
    def visits(self) -> np.ndarray:
        return np.linalg.solve(np.eye(len(self.initial)) - self.transitions.sum(0).T, self.initial)

    @property
    def mean_length(self) -> float:
        return float(self.visits.sum() - 1)

    @property
    def string_entropy(self) -> float:
        """NaN unless the automaton is deterministic."""
        if max(np.count_nonzero(self.initial), np.count_nonzero(self.transitions, 2).max()) > 1:
            return np.nan
        return _conditional(self.visits[:, None] * self.next_symbol)

    @property
    def next_symbol_entropy(self) -> float:
        return self.string_entropy / (self.mean_length + 1)

    def local_entropy(self, m: int) -> float:
        """Of the next symbol given the m − 1 before it, over positions that have so many."""
        symbols, states = self.transitions.shape[:2]
        if m < 1 or m > 40 or float(symbols) ** m * (states + 20) > _MOST_WORK:
            raise InputError(f"m = {m} is out of reach for {symbols} symbols. Use a lower --order.")
        # Single precision is three times as fast, and its errors average out over many contexts.
        kind = np.float32 if symbols**m > 1e7 else np.float64
        steps, ends = (
            self.transitions.swapaxes(0, 1).reshape(states, -1).astype(kind),
            self.next_symbol.astype(kind),
        )

        def contexts(weights: np.ndarray, missing: int) -> Iterator[np.ndarray]:
            if not missing:
                yield weights
                return
            size = max(1, _CELLS_AT_ONCE // (symbols * max(states, symbols)))
            for first in range(0, len(weights), size):
                yield from contexts(
                    (weights[first : first + size] @ steps).reshape(-1, states), missing - 1
                )

        parts = contexts(self.visits[None].astype(kind), m - 1)
        mass = (self.visits @ np.linalg.matrix_power(self.transitions.sum(0), m - 1)).sum()
        return sum(_conditional(part @ ends) for part in parts) / mass if mass else np.nan

    def sample(self, count: int, rng: np.random.Generator) -> Corpus:
        symbols, states = self.transitions.shape[:2]
        choices = np.column_stack(
            [self.transitions.swapaxes(0, 1).reshape(states, -1), self.stopping]
        )
        # Each state's cumulative probabilities, shifted by its number, make one sorted table.
        table = (
            choices.cumsum(1) / choices.sum(1, keepdims=True) + np.arange(states)[:, None]
        ).ravel()
        alive, state = (
            np.arange(count),
            rng.choice(states, count, p=self.initial / self.initial.sum()),
        )
        strings, emitted = [], []
        while len(alive):
            chosen = table.searchsorted(state + rng.random(len(state)), "right") % choices.shape[1]
            goes_on = chosen < symbols * states
            alive, (symbol, state) = alive[goes_on], np.divmod(chosen[goes_on], states)
            strings.append(alive)
            emitted.append(symbol)
        owners = np.concatenate(strings)
        return Corpus(
            np.concatenate(emitted)[owners.argsort(kind="stable")],
            np.bincount(owners, minlength=count),
            symbols,
        )

    def cross_entropy(self, corpus: Corpus) -> float:
        """Its own bits a symbol on some strings, ends included."""
        beliefs, total, starts = np.tile(self.initial, (len(corpus.lengths), 1)), 0.0, corpus.starts
        for place in range(corpus.lengths.max()):
            rows = np.flatnonzero(corpus.lengths > place)
            moved = (beliefs[rows, None] @ self.transitions[corpus.symbols[starts[rows] + place]])[
                :, 0
            ]
            beliefs[rows] = moved / (chances := moved.sum(1, keepdims=True))
            total -= np.log2(chances).sum()
        return (total - np.log2(beliefs @ self.stopping).sum()) / (corpus.lengths + 1).sum()


def _conditional(joint: np.ndarray) -> float:
    """Sum each row's mass times the entropy of its columns."""
    masses = joint @ np.ones(joint.shape[1], joint.dtype)
    return sum(
        sign * float(np.vecdot(part, np.log2(part + 1e-37)).sum(dtype=float))
        for sign, part in ((1, masses), (-1, joint))
    )
