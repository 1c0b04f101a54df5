"""Mixed models against their definition, against lme4, and through compare."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from scipy.stats import multivariate_normal

import gardenpath as gp
from gardenpath.stats.mixed.factors import Factor
from gardenpath.stats.mixed.linear import LinearModel
from gardenpath.stats.mixed.logistic import LogisticModel
from gardenpath.stats.regression import Basis

MAXIMAL = "(1 + x | reader) + (1 + x | item)"


def experiment(seed=0, effect=0.3, readers=40, items=24):
    """A simulated Latin square, one row a trial."""
    rng = np.random.default_rng(seed)
    reader, item = np.divmod(np.arange(readers * items), items)
    x = (reader + item) % 2 - 0.5
    z = np.column_stack([np.ones(len(x)), x])
    y = effect * x + (rng.normal(size=(readers, 2))[reader] * [0.7, 0.3] * z).sum(1)
    y += (rng.normal(size=(items, 2))[item] * [0.5, 0.3] * z).sum(1) + rng.normal(size=len(x))
    return pd.DataFrame({"reader": reader, "item": item, "x": x, "y": y, "yes": 1 * (y > 0.3)})


def fitted(table, response="y", random=MAXIMAL, **options):
    return gp.compare(table, response, **{"baseline": "1", "add": "x"} | options, random=random)


@pytest.mark.parametrize(
    ("response", "reml", "loglik", "estimates", "errors"),
    [
        ("y", False, -1435.24911, [-0.09462856, 0.40897402], [0.14792814, 0.09201478]),
        ("y", True, -1437.69484, [-0.09462856, 0.40897402], [0.14924749, 0.09381482]),
        ("yes", False, -533.487905, [-0.7376562, 0.8234188], [0.2774202, 0.2003135]),
    ],
)
def test_lme4_gives_the_same_fit(response, reml, loglik, estimates, errors):
    """Figures of lme4 1.1-31; for glmer, with tolPwrss = 1e-13."""
    result = fitted(experiment(), response, reml=reml)
    model = result["models"].iloc[1]
    assert model["reml_loglik" if reml else "loglik"] == pytest.approx(loglik, abs=1e-4)
    assert_allclose(result["coefficients"][["estimate", "se"]].T, [estimates, errors], rtol=2e-4)
    assert result["comparisons"]["p"].item() < 0.01


def three_factors(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(150, 2)) + [3, 0]  # noqa: RUF005
    one = np.ones((150, 1))
    factors = [
        Factor("a", np.arange(150) % 9, 9, "1x", np.hstack([one, x[:, :1]]), np.array([0, 0])),
        Factor("b", np.arange(150) // 25, 6, "1x", np.hstack([one, x[:, 1:]]), np.array([0, 1])),
        Factor("c", rng.permutation(150) % 5, 5, "1", one, np.array([0])),
    ]
    y = x @ [0.5, -1] + rng.normal(size=150)
    y += sum(f.times(rng.normal(size=(f.levels, len(f.terms)))) for f in factors)
    z = np.hstack(
        [
            np.einsum("nl,nq->nlq", np.eye(f.levels)[f.codes], f.columns).reshape(150, -1)
            for f in factors
        ]
    )
    return Basis.intercept(150).extended(x), np.hstack([one, x]), z, y, factors


def covariance_of_effects(model, fit):
    from scipy.linalg import block_diag

    pairs = zip(model.factors, model.covariances(fit), strict=True)
    return block_diag(*(np.kron(np.eye(factor.levels), own) for factor, own in pairs))


def test_a_linear_fit_is_the_peak_of_the_gaussian_likelihood():
    basis, x, z, y, factors = three_factors(1)
    fit = (model := LinearModel(basis, y, factors)).fit()
    effects = covariance_of_effects(model, fit)

    def loglik(scale):
        spread = z @ (effects * np.outer(scale, scale)) @ z.T + fit.variance * np.eye(150)
        return multivariate_normal(x @ fit.estimates, spread).logpdf(y)

    assert loglik(np.ones(35)) == pytest.approx(fit.loglik)
    for part in (
        slice(0, 18, 2),
        slice(1, 18, 2),
        slice(18, 30, 2),
        slice(19, 30, 2),
        slice(30, 35),
    ):
        for step in (0.97, 1.03):
            scale = np.ones(35)
            scale[part] = step
            assert loglik(scale) < fit.loglik + 1e-6
    spread = z @ effects @ z.T + fit.variance * np.eye(150)
    assert_allclose(fit.covariance, np.linalg.inv(x.T @ np.linalg.solve(spread, x)), rtol=1e-6)
    assert_allclose(
        sum(fit.random_parts),
        z @ effects @ z.T @ np.linalg.solve(spread, y - fit.fixed_part),
        atol=1e-8,
    )

    tested = factors[2].codes == 0
    kept, inverse = ~tested, np.linalg.inv(spread[np.ix_(~tested, ~tested)])
    fixed = x @ np.linalg.solve(x[kept].T @ inverse @ x[kept], x[kept].T @ inverse @ y[kept])
    expected = fixed[tested] + spread[np.ix_(tested, kept)] @ inverse @ (y - fixed)[kept]
    assert_allclose(model.held_out(fit, tested)[0], expected, atol=1e-5)


def test_a_logistic_fit_is_the_peak_of_the_laplace_approximation():
    basis, x, z, y, factors = three_factors(2)
    y = 1.0 * (y + 2 * np.random.default_rng(0).logistic(size=150) > np.median(y))
    fit = (model := LogisticModel(basis, y, factors)).fit()
    sizes, axes = np.linalg.eigh(covariance_of_effects(model, fit))

    def loglik(estimates, scale=1):
        root = z @ axes * np.sqrt(sizes.clip(0)) * scale

        def loss(u):
            predictor = x @ estimates + root @ u
            value = u @ u / 2 - log_expit(predictor * (2 * y - 1)).sum()
            return value, u - root.T @ (y - expit(predictor))

        mode = minimize(loss, np.zeros(35), jac=True, tol=1e-10)
        chances = expit(x @ estimates + root @ mode.x)
        return (
            -mode.fun
            - np.linalg.slogdet(root.T * chances * (1 - chances) @ root + np.eye(35))[1] / 2
        )

    assert loglik(fit.estimates) == pytest.approx(fit.loglik, abs=1e-6)
    nearby = [loglik(fit.estimates + step) for step in 0.01 * np.vstack([np.eye(3), -np.eye(3)])]
    assert max(*nearby, loglik(fit.estimates, 0.98), loglik(fit.estimates, 1.02)) < fit.loglik


def test_the_default_test_holds_when_item_slopes_are_forgotten():
    tables = (experiment(seed, effect=0, readers=120, items=16) for seed in range(80))
    rows = pd.concat(
        fitted(table, random="(1 | reader) + (1 | item)")["comparisons"] for table in tables
    )
    assert (rows["p_lr"] < 0.05).mean() > 0.2
    assert (rows["p"] < 0.05).mean() <= 0.1


def test_notation_singular_fits_and_faults(caplog):
    table = experiment().assign(half=lambda t: t.reader % 2)
    joined = fitted(table, random="(x || reader) + (1 | item/half)")
    apart = fitted(table, random="(1|reader) + (0 + x|reader) + (1|item) + (1|item:half)")
    assert_allclose(joined["models"]["loglik"], apart["models"]["loglik"])
    assert "correlation" not in set(joined["random_effects"]["statistic"])
    table["flat"] = table["y"] - table.groupby("item")["y"].transform("mean")
    assert fitted(table, "flat", "(1 | reader) + (1 | item)")["models"]["singular"].all()
    assert "singular fit" in caplog.text
    for random, message in {
        "x + (1 | reader)": "only the random terms",
        "(1 | raeder)": "Did you mean 'reader'",
        "(1 | reader:item)": "960 levels",
        "(x + I(2 * x) | reader)": "adds nothing",
    }.items():
        with pytest.raises(gp.InputError, match=message):
            fitted(table, random=random)


def test_conditions_are_the_cell_means_whatever_the_coding(tmp_path):
    table = experiment().assign(
        kind=lambda t: np.where(t.x > 0, "hard", "easy"),
        age=lambda t: np.where(t.reader < 20, "old", "young"),
    )
    cells = table.groupby(["age", "kind"])["y"].mean().unstack()
    differences = cells["easy"] - cells["hard"]
    for add in ("kind * age", "C(kind, sum) * C(age, diff)", "C(kind, 'hard') * age"):
        result = fitted(table, random="(1 | reader) + (1 | item)", add=add)
        found = result["conditions"].query("term == 'kind'")
        assert list(found["within"]) == ["(all)", "age = old", "age = young"]
        assert_allclose(found["estimate"], [differences.mean(), *differences], atol=1e-8)
    gp.write_results(result, tmp_path)
    assert "Likelihood-ratio tests" in (tmp_path / "report.html").read_text()


def test_natural_stories_agrees_with_lme4(data):
    times = pd.read_csv(data / "behaviour/naturalstories/rts_by_reader.csv.gz")
    result = gp.compare(
        data / "reference_fits/lme4_words.csv",
        gp.read_responses(times, "log(RT)"),
        baseline="length",
        add="frequency",
        random="(1 + length + frequency | subj) + (1 | item:zone)",
        where="100 < RT < 3000 and correct > 4",
        offset=1,
    )
    model = result["models"].iloc[1]
    assert (model["n"], model["loglik"]) == (848_009, pytest.approx(-144732.7213, abs=0.01))
    expected = [[5.6966635, 0.00613142, -0.00149629], [0.0201809, 0.00091567, 0.00110162]]
    assert_allclose(result["coefficients"][["estimate", "se"]].T, expected, rtol=1e-3)
    spreads = [0.083649, 0.248410, 0.00942064, 0.00642636, 0.1737, -0.4615, 0.5149, 0.283036]
    assert_allclose(result["random_effects"]["estimate"].tail(8), spreads, rtol=3e-3)


def test_people_slow_down_on_npz_garden_paths(data):
    table = pd.read_csv(data / "behaviour/sap_benchmark/spr_npz_agreement.csv.gz").query(
        "Type == 'NPZ'"
    )
    result = gp.compare(
        table.dropna(subset="Sentence"),
        "RT",
        baseline="1",
        add="AMBIG",
        random="(1 + AMBIG | participant) + (1 + AMBIG | item)",
        where="ROI == 1",
        stimulus_column="item,Sentence",
        cluster="item",
    )
    effect = result["conditions"].iloc[0]
    assert effect["low"] < 150 < effect["high"] < 200
    assert result["comparisons"]["p"].item() < 0.001
