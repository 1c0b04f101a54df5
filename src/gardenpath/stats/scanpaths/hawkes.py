"""The log-likelihood of a spatio-temporal Hawkes process, with its gradient, in linear time."""

import numba
import numpy as np

LONGEST_MEMORY = 256
_NEGLIGIBLE_DECAY = np.exp(-30.0)


@numba.njit(cache=True, fastmath=True)
def likelihood(
    gaps: np.ndarray,
    is_first: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    sources: np.ndarray,
    background: float,
    area: float,
    variance: float,
    memory: int,
    floor: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float]:
    """Score each fixation but a scanpath's first, given those before it.

    Parameters
    ----------
    gaps : (n,) the time since the previous fixation ended
    weights : (n,) of each fixation in the gradient
    sources : (n, 4) the α, β and centre with which each fixation excites later ones
    memory : how many earlier fixations count, at most
    floor : is added to the intensity inside the logarithm

    Returns
    -------
    Each fixation's log intensity and integrated intensity; and the gradient of the weighted
    log-likelihood by ``sources``, ``background`` and ``variance``.
    """
    logs, integrals, slopes = np.zeros(len(gaps)), np.zeros(len(gaps)), np.zeros(sources.shape)
    decays, ages, densities = np.ones(len(gaps)), np.zeros(len(gaps)), np.zeros(memory)
    by_background = by_variance = 0.0
    oldest, peak = 0, 1 / (2 * np.pi * variance)
    for now in range(len(gaps)):
        if is_first[now]:
            oldest = now
            continue
        oldest, gap, weight = max(oldest, now - memory), gaps[now], weights[now]
        while oldest < now and decays[oldest] < _NEGLIGIBLE_DECAY:
            oldest += 1
        intensity, integral = background + floor, background * area * gap
        for past in range(oldest, now):
            height, rate, before = sources[past, 0], sources[past, 1], decays[past]
            spent = rate * gap
            if spent > 1e-3:
                left = np.exp(-spent)
                share, share_slope = (1 - left) / spent, (left * (1 + spent) - 1) / spent**2
            else:
                share, share_slope = 1 - spent / 2 + spent**2 / 6, spent / 3 - 0.5
                left = 1 - spent * share
            mass = before * gap * share
            integral += height * mass
            slopes[past, 0] -= weight * mass
            slopes[past, 1] -= weight * height * (before * gap**2 * share_slope - ages[past] * mass)
            decays[past] = before * left if before >= _NEGLIGIBLE_DECAY else 0.0
            ages[past] += gap
            far = (places[now, 0] - sources[past, 2]) ** 2 + (
                places[now, 1] - sources[past, 3]
            ) ** 2
            far /= 2 * variance
            densities[past - oldest] = decays[past] * peak * np.exp(-far) if far < 200 else 0.0
            intensity += height * densities[past - oldest]
        logs[now], integrals[now] = np.log(intensity), integral
        by_background += weight * (1 / intensity - area * gap)
        for past in range(oldest, now if weight else oldest):
            credit = weight * densities[past - oldest] / intensity
            slopes[past, 0] += credit
            credit *= sources[past, 0]
            across, down = places[now, 0] - sources[past, 2], places[now, 1] - sources[past, 3]
            slopes[past, 1] -= credit * ages[past]
            slopes[past, 2] += credit * across / variance
            slopes[past, 3] += credit * down / variance
            by_variance += credit * ((across**2 + down**2) / (2 * variance) - 1) / variance
    return logs, integrals, slopes, by_background, by_variance
