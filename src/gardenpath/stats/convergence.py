"""Summaries of Markov chains."""

import numpy as np
import pandas as pd


def summarise(draws: np.ndarray) -> pd.DataFrame:
    """Summarise (n_chains, n_draws, n_parameters), with rank-normalised R̂ and bulk ESS."""
    from arviz_stats.base import array_stats

    chains = np.ascontiguousarray(np.moveaxis(draws, 2, 0), dtype=float)
    return pd.DataFrame(
        {
            "mean": chains.mean((1, 2)),
            "sd": chains.std((1, 2), ddof=1),
            "rhat": array_stats.rhat(chains),
            "ess": array_stats.ess(chains),
        }
    )
