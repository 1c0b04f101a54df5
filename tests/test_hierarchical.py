import numpy as np
import pandas as pd
import pytest

from gardenpath.analyses.fmri.bayesian import _delta_rmse
from gardenpath.stats.convergence import summarise
from gardenpath.stats.hierarchical import CrossProducts, sample


def cross_products(x, y):
    """From (participants, regions, scans, columns) and (participants, regions, scans)."""
    return CrossProducts(x.mT @ x, np.einsum("prsk,prs->prk", x, y), (y**2).sum(2))


def test_posterior_agrees_with_brms(data):
    table = pd.read_csv(data / "reference_fits/brms_data.csv.gz").sort_values(
        ["subject", "roi", "volume"]
    )
    reference = pd.read_csv(data / "reference_fits/brms_summary.csv", index_col="parameter")
    terms = ["wordrate", "freq", "surprisal", "bottom_up"]
    x = table.assign(one=1.0)[["one", *terms]].to_numpy().reshape(10, 6, 180, 5)
    posterior = sample(
        cross_products(x, table["bold"].to_numpy().reshape(10, 6, 180)), np.random.default_rng(0)
    )
    draws = {"b_Intercept": posterior.population[..., 0], "sigma": posterior.sigma}
    for k, term in enumerate(terms, 1):
        draws[f"b_{term}"] = posterior.population[..., k]
        for group, sd, effects in (
            ("roi", posterior.region_sd, posterior.regions),
            ("subject", posterior.participant_sd, posterior.participants),
        ):
            draws[f"sd_{group}__{term}"] = sd[..., k]
            draws |= {
                f"r_{group}[{level},{term}]": effects[:, :, n, k]
                for n, level in enumerate(table[group].unique())
            }
    ours = summarise(np.stack(list(draws.values()), axis=2)).set_axis(list(draws))
    theirs = reference.loc[ours.index]
    errors = np.sqrt(theirs["mcse_mean"] ** 2 + ours["sd"] ** 2 / ours["ess"])
    assert len(ours) == 78 and ours["rhat"].max() < 1.01
    assert ((ours["mean"] - theirs["mean"]).abs() / errors).max() < 4
    # These posteriors have heavy tails, so an SD's own error is about twice the Gaussian one.
    sd_errors = np.sqrt(2 / theirs["ess_bulk"] + 2 / ours["ess"])
    assert (np.log(ours["sd"] / theirs["sd"]).abs() / sd_errors).max() < 3


@pytest.mark.parametrize("balanced", [True, False])
def test_90_percent_intervals_cover_planted_slopes(balanced):
    rng, covered = np.random.default_rng(1), []
    for _ in range(25):
        people, regions, scans = 12, 30, 80
        x = rng.normal(size=(1 if balanced else people, 1, scans, 4)) @ (np.eye(4) + 0.4)
        x = np.broadcast_to(x, (people, regions, scans, 4)).copy()
        x[..., 0] = 1
        slopes = rng.normal(0, 0.2, 4) + rng.normal(size=(regions, 4)) * [0, 0.05, 0.1, 0.2]
        slopes[:, 0] = 0
        own = slopes + rng.normal(size=(people, 1, 4)) * [0, 0.1, 0.03, 0.06]
        y = np.einsum("prsk,prk->prs", x, own) + rng.normal(size=x.shape[:3])
        if not balanced:
            kept = (rng.random((people, regions, 1)) > 0.2) & (
                np.arange(scans) < rng.integers(30, 81, (people, 1, 1))
            )
            x, y = x * kept[..., None], y * kept
        posterior = sample(cross_products(x, y), rng, draws=150, warmup=75)
        low, high = np.quantile(
            posterior.population[:, :, None] + posterior.regions, [0.05, 0.95], axis=(0, 1)
        )
        covered.append(((low < slopes) & (slopes < high))[:, 1:])
    assert 0.87 <= np.mean(covered) <= 0.93


def test_delta_rmse_matches_rotating_the_regressor():
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(3, 2, 20, 3)), rng.normal(size=(3, 2, 20))
    x[..., 0] = 1
    regions, people = rng.normal(size=(5, 2, 3)), rng.normal(size=(5, 3, 3))
    rotated = np.roll(x, 10, axis=2)
    found = _delta_rmse(
        cross_products(np.concatenate([x, (x - rotated)[..., 1:]], axis=3), y), regions, people
    )

    def rmse(design):
        predicted = np.einsum("prsk,dprk->dprs", design, regions[:, None] + people[:, :, None])
        return np.sqrt(((y - predicted) ** 2).mean((1, 3)))

    for term in (1, 2):
        np.testing.assert_allclose(
            found[..., term - 1], rmse(np.where(np.arange(3) == term, rotated, x)) - rmse(x)
        )
