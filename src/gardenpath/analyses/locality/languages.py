"""The languages of a locality experiment: perturbed corpora, or automata."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from gardenpath.analyses.locality.presets import Preset
from gardenpath.core import files
from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike
from gardenpath.stats.locality.automata import Automaton
from gardenpath.stats.locality.corpus import FIXED, RANDOM, Corpus, permutation
from gardenpath.stats.locality.kneser_ney import local_entropies

LONGEST_STRING = 2000
_FEWEST_STRINGS = 10


@dataclass(frozen=True, eq=False)
class Language:
    """
    Attributes
    ----------
    family, cell : languages of a family are not independent; only those of a cell are compared
    entropies : gives (m, 2) local entropies for m = 1 to the highest: pooled, and held out
    data : gives the training, validation and test strings, and the least bits a symbol that
        the last allow if that is known
    """

    name: str
    family: str
    cell: str
    digest: str
    entropies: Callable[[int], np.ndarray]
    data: Callable[[], tuple[list[list[np.ndarray]], int, float]]


def from_corpus(
    source: PathLike | Sequence[str],
    perturbations: Sequence[str],
    seeds: int,
    preset: Preset,
    seed: int,
) -> Iterator[Language]:
    is_file = isinstance(source, str | os.PathLike)
    lines = files.read_text(source).split("\n") if isinstance(source, str | os.PathLike) else source
    corpus = Corpus.of([words for line in lines if (words := line.split())])
    if len(corpus.lengths) < _FEWEST_STRINGS or corpus.lengths.max() > LONGEST_STRING:
        raise InputError(
            f"{source if is_file else 'The corpus'} must have one sentence a line: at least "
            f"{_FEWEST_STRINGS} of them, of at most {LONGEST_STRING:,} words."
        )
    tenths = np.random.default_rng(seed).permutation(len(corpus.lengths)) % 10
    digest = hashlib.sha256(corpus.symbols.tobytes() + corpus.lengths.tobytes()).hexdigest()

    def entropies(kind: str, own_seed: int, highest: int) -> np.ndarray:
        return local_entropies(corpus.perturbed(kind, own_seed), highest, tenths == 0)

    def data(kind: str, own_seed: int) -> tuple[list[list[np.ndarray]], int, float]:
        size, own = min(corpus.size, preset.vocabulary), corpus.perturbed(kind, own_seed)
        strings = Corpus(own.symbols.clip(max=size - 1), own.lengths, size).strings()
        parts = (np.flatnonzero(part) for part in (tenths > 1, tenths == 1, tenths == 0))
        limits = None, *preset.strings[1:]
        return (
            [[strings[n] for n in part[:most]] for part, most in zip(parts, limits, strict=True)],
            size,
            np.nan,
        )

    for kind in perturbations or FIXED + RANDOM:
        permutation(kind, 1, 0)
        for number in range(1 if kind in FIXED else seeds):
            name = kind if kind in FIXED or seeds == 1 else f"{kind}-{number + 1}"
            own = kind, seed * seeds + number
            yield Language(
                name, name, "", f"{digest} {own}", partial(entropies, *own), partial(data, *own)
            )


def from_automaton(
    automaton: Automaton, name: str, family: str, preset: Preset, seed: int
) -> Language:
    def entropies(highest: int) -> np.ndarray:
        exact = [automaton.local_entropy(m) for m in range(highest, 0, -1)]
        return np.column_stack([exact[::-1], np.full(highest, np.nan)])

    def data() -> tuple[list[list[np.ndarray]], int, float]:
        rng = np.random.default_rng(seed)
        parts = [automaton.sample(count, rng) for count in preset.strings]
        return [part.strings() for part in parts], parts[0].size, automaton.cross_entropy(parts[2])

    digest = hashlib.sha256(
        b"".join(part.tobytes() for part in (automaton.initial, automaton.transitions))
    )
    return Language(
        name, family, str(automaton.transitions.shape), digest.hexdigest(), entropies, data
    )


def random_automata(preset: Preset, seed: int) -> Iterator[Language]:
    grid = product(preset.states, preset.symbols, range(preset.topologies), range(preset.weights))
    for states, symbols, topology, weights in grid:
        automaton = Automaton.random(states, symbols, seed * preset.topologies + topology, weights)
        family = f"{states}x{symbols}-{topology + 1}"
        yield from_automaton(automaton, f"{family}-{weights + 1}", family, preset, seed)


def read_automaton(path: PathLike) -> Automaton:
    content = files.read_json(path)
    try:
        return Automaton(*(content[name] for name in ("initial", "transitions", "stopping")))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(
            f"{path} needs arrays of numbers: initial, transitions and stopping."
        ) from error
