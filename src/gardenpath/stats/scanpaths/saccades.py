"""Where and when the next fixation falls: each variant's parameters, and their fit.

Positions are in hundreds of pixels and times in seconds, on a clock that stops during fixations.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from gardenpath.stats.scanpaths.hawkes import LONGEST_MEMORY, likelihood

PIXELS = 100
_FLOOR_OF_PUBLISHED = 1e-4
_SMALLEST_VARIANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Events:
    """
    Attributes
    ----------
    gaps, is_first : see `likelihood`
    places : (n, 2)
    area : of the screen
    """

    gaps: np.ndarray
    is_first: np.ndarray
    places: np.ndarray
    area: float

    @cached_property
    def rate(self) -> float:
        """Fixations a second; α and β are of this order."""
        return float(1 / np.median(self.gaps[~self.is_first]))


@dataclass(frozen=True, eq=False)
class Process:
    """λ(τ, s) = ν + Σ α exp(−β(τ − τₘ)) N(s; A sₘ + C xₘ, σ²I).

    Attributes
    ----------
    weights : (features, 4) on the links of α and β, which are in units of ``rate``, and on
        the two shifts. The first feature is 1.
    link : ``softplus`` or ``relu``
    """

    background: float
    variance: float
    matrix: np.ndarray
    weights: np.ndarray
    rate: float
    link: str = "softplus"
    memory: int = LONGEST_MEMORY
    floor: float = 0.0

    def sources(self, places: np.ndarray, features: Any) -> np.ndarray:
        """Return (n, 4): each fixation's α, β and centre."""
        found = self.linked(np.asarray(features @ self.weights))
        found[:, 2:] += places @ self.matrix.T
        return found

    def linked(self, sums: np.ndarray) -> np.ndarray:
        rates = np.logaddexp(0, sums[:, :2]) if self.link == "softplus" else sums[:, :2].clip(0)
        return np.hstack([self.rate * rates, sums[:, 2:]])

    def evaluated(self, events: Events, features: Any, weights: np.ndarray) -> tuple:
        sources = self.sources(events.places, features)
        data = events.gaps, events.is_first, events.places, weights, sources
        return likelihood(
            *data, self.background, events.area, self.variance, self.memory, self.floor
        )

    def scores(self, events: Events, features: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return each fixation's log-likelihood, and its integrated intensity."""
        logs, integrals, *_ = self.evaluated(events, features, np.zeros(len(events.gaps)))
        return logs - integrals, integrals

    def widened(self, features: int) -> Process:
        return replace(
            self, weights=np.pad(self.weights, ((0, features - len(self.weights)), (0, 0)))
        )


def poisson(events: Events, trained: np.ndarray, *, published: bool) -> Process:
    background = trained.sum() / (events.area * events.gaps[trained].sum())
    floor = _FLOOR_OF_PUBLISHED * published
    return Process(background, 1.0, np.eye(2), np.zeros((1, 4)), events.rate, "relu", 0, floor)


def last_fixation(base: Process) -> Process:
    """A Gaussian of mass 1 a second on the last fixation, which does not decay."""
    return replace(base, weights=np.array([[1 / base.rate, 0, 0, 0]]), memory=1)


def self_exciting(base: Process, link: str) -> Process:
    start = np.array([[0.8, 1.0, 0, 0]])
    return replace(
        base, background=base.background / 10, weights=start, link=link, memory=LONGEST_MEMORY
    )


def fit(
    start: Process,
    events: Events,
    features: Any,
    trained: np.ndarray,
    *,
    free: int,
    priors: np.ndarray,
) -> Process:
    """Maximise the likelihood of the ``trained`` fixations by L-BFGS.

    Parameters
    ----------
    free : how many of α, β and the two shifts are fitted; with all four, the matrix A is too
    priors : each feature's precision, under a Gaussian prior about 0
    """
    weights, centre = trained.astype(float), events.places.mean(0)
    centred, count = events.places - centre, trained.sum()
    size = np.sqrt(start.variance)
    # Rough second derivatives, so that every parameter is on the same scale.
    support = np.asarray((features * features).T @ weights)
    precisions = np.outer(priors, [1, 1, 1 / size**2, 1 / size**2])[:, :free]
    scales = (
        np.concatenate(
            [
                [count / 10, count],
                (
                    np.outer(support, [0.3, 0.3, 1 / size**2, 1 / size**2])[:, :free] + precisions
                ).ravel(),
                np.tile(weights @ centred**2 / size**2, 2)[: 4 * (free == 4)],
            ]
        ).clip(1)
        ** 0.5
    )

    def moved(step: np.ndarray) -> Process:
        step, own = step / scales, start.weights.copy()
        own[:, :free] += step[2 : 2 + precisions.size].reshape(precisions.shape)
        turn = step[-4:].reshape(2, 2) if free == 4 else np.zeros((2, 2))
        own[0, 2:] -= turn @ centre
        background, variance = np.exp(step[:2].clip(-30, 30)) * (start.background, start.variance)
        variance = max(variance, _SMALLEST_VARIANCE)
        return replace(
            start, background=background, variance=variance, weights=own, matrix=start.matrix + turn
        )

    def objective(step: np.ndarray) -> tuple[float, np.ndarray]:
        process = moved(step)
        logs, integrals, slopes, by_background, by_variance = process.evaluated(
            events, features, weights
        )
        drives = np.asarray(features @ process.weights[:, :2])
        slopes[:, :2] *= process.rate * (
            expit(drives) if process.link == "softplus" else drives > 0
        )
        pull = precisions * process.weights[:, :free]
        gradient = [
            [by_background * process.background, by_variance * process.variance],
            (np.asarray(features.T @ slopes)[:, :free] - pull).ravel(),
            (slopes[:, 2:].T @ centred).ravel()[: 4 * (free == 4)],
        ]
        value = weights @ (logs - integrals) - (pull * process.weights[:, :free]).sum() / 2
        return -value, -np.concatenate(gradient) / scales

    options = {"maxiter": 300, "ftol": 1e-8, "gtol": 1e-2, "maxcor": 20}
    return moved(
        minimize(objective, np.zeros(len(scales)), jac=True, method="L-BFGS-B", options=options).x
    )


def simulate(
    process: Process,
    start: np.ndarray,
    count: int,
    screen: np.ndarray,
    features_at: Any,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw a scanpath's gaps and (count, 2) places by thinning.

    ``screen`` has two corners; ``features_at`` gives the features of the nth fixation at a place.
    """
    gaps, places, sources = (
        np.zeros(count),
        np.tile(start.astype(float), (count, 1)),
        np.zeros((count, 4)),
    )
    background = process.background * np.prod(screen[1] - screen[0])
    for now in range(1, count):
        sources[now - 1] = process.sources(
            places[now - 1 : now], features_at(now - 1, places[now - 1])
        )
        alive = sources[max(0, now - process.memory) : now]
        while True:
            ceiling = background + alive[:, 0].sum()
            gaps[now] += (wait := rng.exponential(1 / ceiling))
            alive[:, 0] *= np.exp(-alive[:, 1] * wait)
            chosen = np.cumsum([*alive[:, 0], background]).searchsorted(rng.random() * ceiling)
            if chosen <= len(alive):
                break
        if chosen < len(alive):
            places[now] = rng.normal(alive[chosen, 2:], np.sqrt(process.variance))
        else:
            places[now] = rng.uniform(*screen)
    return gaps, places
