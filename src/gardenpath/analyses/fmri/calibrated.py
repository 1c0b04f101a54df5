"""Each term's slope in each region, with an interval and a test that keep their error rates."""

import numpy as np
import scipy

from gardenpath.analyses.fmri.group import Group
from gardenpath.analyses.fmri.listeners import Listeners
from gardenpath.analyses.fmri.plan import ALPHA, INTERVAL, PEOPLE_FOR_A_T_TEST

_QUANTILE = (1 + INTERVAL) / 2


def rotation_margin() -> float:
    """Standard errors in half an interval. A short story's rotations are worth about 30 values."""
    return scipy.special.stdtrit(30, _QUANTILE)


def calibrated_effects(
    listeners: Listeners, group: Group, terms: list[str], tested: list[str]
) -> dict[str, np.ndarray]:
    """Return the columns of the effects table, each (n_regions, n_tested)."""
    own = [terms.index(term) for term in tested]
    people, *by_term = _pooled_slopes(listeners, terms)
    beta, between, is_widespread = (values[:, own] for values in by_term)
    # Where listeners lack a series, the mean of the others stands for the group.
    restore = np.divide(
        group.listeners,
        listeners.counts,
        out=np.zeros_like(listeners.counts),
        where=listeners.counts > 0,
    )
    sums, noise = listeners.sums * restore, listeners.disagreement * restore
    verdicts = []
    for term in tested:
        others = [other for other in terms if other != term]
        verdict, of_noise = (group.test(term, others, [series]) for series in (sums, noise))
        verdicts.append((verdict.p, verdict.p_fwe, verdict.se**2, np.nan_to_num(of_noise.se**2)))
    p, p_fwe, from_story, from_noise = np.transpose(verdicts, (1, 2, 0))
    # The rotations already hold the listeners' noise; only real differences between them are added.
    from_people = np.maximum(between - from_noise, 0)
    margin = np.sqrt(
        rotation_margin() ** 2 * from_story
        + scipy.special.stdtrit(np.maximum(people - 1, 1), _QUANTILE) ** 2 * from_people
    )
    reliable = (p_fwe < ALPHA) & is_widespread
    return {
        "beta": beta,
        "low": beta - margin,
        "high": beta + margin,
        "p": p,
        "p_fwe": p_fwe,
        "reliable": reliable,
    }


def _pooled_slopes(
    listeners: Listeners, terms: list[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return how many listeners there are, their pooled slopes, the variance between them,
    and whether each effect is widespread among them."""
    data = listeners.cross_products(np.ones(len(listeners.sums), bool), terms)
    xx, xy = data.xx[..., 1:, 1:], data.xy[..., 1:, None]
    inverse = np.linalg.pinv(xx.sum(0), hermitian=True)
    beta = inverse @ xy.sum(0)
    influence = (inverse @ (xy - xx @ beta))[..., 0]
    scans = data.xx[..., :1, 0]
    people = (scans > 0).sum(0)
    beta = np.where(people > 0, beta[..., 0], np.nan)
    between = (influence**2).sum(0) * people / np.maximum(people - 1, 1)
    with np.errstate(all="ignore"):
        own = beta + influence * scans.sum(0) / scans
        agreeing = (own * beta > 0).sum(0)
        critical = scipy.special.stdtrit(np.maximum(people - 1, 1), 1 - ALPHA / 2)
        passes = np.abs(beta) > critical * np.sqrt(between)
    is_widespread = np.where(
        people >= PEOPLE_FOR_A_T_TEST, passes & (2 * agreeing > people), agreeing == people
    )
    return people, beta, between, is_widespread


def calibrated_contrast(
    first: list[str], second: list[str], shared: list[str], listeners: Listeners, group: Group
) -> dict[str, np.ndarray]:
    """Return the columns of the contrasts table, for each region and last over all of them."""
    verdicts = [
        group.contrast(first, second, shared, [listeners.sums], pooled=pooled)
        for pooled in (False, True)
    ]
    difference, margin, p, p_fwe = np.hstack(
        [[v.estimate, rotation_margin() * v.se, v.p, v.p_fwe] for v in verdicts]
    )
    bounds = {"difference": difference, "low": difference - margin, "high": difference + margin}
    return bounds | {"p": p, "p_fwe": p_fwe, "reliable": p_fwe < ALPHA}
