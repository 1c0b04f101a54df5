"""Beam summing: the probability of each byte under a token model (Vieira et al., 2025)."""

from collections.abc import Generator
from dataclasses import dataclass, field
from math import exp, inf, log, nan
from typing import NamedTuple

import numpy as np

from gardenpath.lm.spellings import Spellings

_BYTES_REDONE = 32
_WIDEST_RETRY = 512


@dataclass(eq=False)
class Path:
    """Finished tokens that spell the text up to ``start``.

    The rest is filled in once the model has been asked what follows. Entry m of each list
    concerns the next m + 1 bytes of the text.

    Attributes
    ----------
    node : in the model's context
    beginning, longer : the mass of the tokens that begin with those bytes, and of those
        among them that go on
    finished : the paths that end in a token of exactly those bytes
    """

    log_probability: float
    start: int
    parent: Path | None = None
    token: int = -1
    node: int | None = None
    beginning: list[float] = field(default_factory=list)
    longer: list[float] = field(default_factory=list)
    finished: list[list[Path]] = field(default_factory=list)

    def learn(self, probabilities: np.ndarray, text: bytes, spellings: Spellings) -> None:
        """Keep what matters of the next-token distribution, given in the order of spelling."""
        ranges = spellings.ranges(text[self.start :])
        for length, (start, longer, stop) in enumerate(ranges, 1):
            exact = probabilities[start:longer].tolist()
            self.longer.append(float(probabilities[longer:stop].sum()))
            self.beginning.append(self.longer[-1] + sum(exact))
            self.finished.append(
                [
                    Path(self.log_probability + log(p), self.start + length, self, token)
                    for p, token in zip(exact, spellings.tokens[start:longer].tolist(), strict=True)
                ]
            )


class _Hypothesis(NamedTuple):
    log_weight: float
    path: Path


def byte_surprisals(root: Path, size: int, beam: float) -> Generator[list[Path], None, list[float]]:
    """Return the surprisal of each of ``size`` bytes, yielding the paths that must learn first.

    If no hypothesis can go on, the last bytes are read again with twice the beam, which
    changes no earlier value. Bytes that even then cannot be spelled are NaN.
    """
    values: list[float] = []
    beams = [[_Hypothesis(0.0, root)]]
    width = beam
    while (place := len(beams) - 1) < size:
        kept = beams[-1][: None if width == inf else int(width)]
        if unknown := [path for _, path in kept if path.node is None]:
            yield unknown
        peak, ahead, following = kept[0].log_weight, 0.0, []
        for _, path in kept:
            if (read := place - path.start) < len(path.beginning):
                ahead += exp(path.log_probability + log(path.beginning[read]) - peak)
                if path.longer[read]:
                    weight = path.log_probability + log(path.longer[read])
                    following.append(_Hypothesis(weight, path))
                following += [_Hypothesis(new.log_probability, new) for new in path.finished[read]]
        if following:
            beams.append(sorted(following, key=lambda one: -one.log_weight))
            if place == len(values):
                total = sum(exp(weight - peak) for weight, _ in kept)
                values.append(max(0.0, log(total / max(ahead, 1e-300))))
                width = beam
        elif width < _WIDEST_RETRY:
            width *= 2
            del beams[max(1, len(values) - _BYTES_REDONE) :]
        else:
            break
    return values + [nan] * (size - len(values))
