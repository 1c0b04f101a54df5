"""Summaries of Markov chains."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd


def summarise(draws: np.ndarray) -> pd.DataFrame:
    """Summarise (n_chains, n_draws, n_parameters), with rank-normalised R̂ and bulk ESS."""
    from arviz_stats.base import array_stats

    chains = np.ascontiguousarray(np.moveaxis(draws, 2, 0), dtype=float)
    # Most of the time goes on sorting, which runs outside Python's lock.
    with ThreadPoolExecutor(2) as pool:
        rhat, ess = pool.map(lambda measure: measure(chains), (array_stats.rhat, array_stats.ess))
    return pd.DataFrame(
        {"mean": chains.mean((1, 2)), "sd": chains.std((1, 2), ddof=1), "rhat": rhat, "ess": ess}
    )
