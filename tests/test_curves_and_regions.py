import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline

import gardenpath as gp
from gardenpath.report.comparison_figures import straight_terms
from gardenpath.stats.codings import factor_columns


def texts(seed=0, count=60, length=12):
    rng = np.random.default_rng(seed)
    text, place = np.divmod(np.arange(count * length), length)
    table = pd.DataFrame({"stimulus_id": text.astype(str), "word_index": place + 1, "word": "w"})
    return table.assign(x=rng.uniform(0, 6, len(text)), noise=rng.normal(size=len(text)))


def test_the_basis_spans_the_natural_splines():
    x = np.random.default_rng(0).gamma(2, size=400)
    knots = np.quantile(x, np.linspace(0.05, 0.95, 6))
    inside = (x > knots[0]) & (x < knots[-1])
    curve = CubicSpline(knots, [0, 2, -1, 3, 1, 1], bc_type="natural")(x[inside])
    basis = np.column_stack([np.ones(400), *factor_columns("s(x, 5)", x, has_margin=True).values()])
    assert basis.shape[1] == 6
    assert_allclose(basis[inside] @ np.linalg.lstsq(basis[inside], curve)[0], curve, atol=1e-8)


@pytest.mark.parametrize("random", [None, "(1 | stimulus_id)"])
def test_a_bend_is_found_and_a_line_is_not_bent(random, tmp_path):
    table = texts().assign(
        bent=lambda t: 2 * np.sin(t.x / 2) + t.noise, line=lambda t: t.x + t.noise
    )
    result = gp.compare(
        table, ["bent", "line"], baseline="1", add="s(x)", spillover=1, random=random
    )
    bent, line = result["curvature"].itertuples()
    assert bent.p < 0.001 < 0.05 < line.p
    assert bent.low > 0 > line.low
    curve = result["curves"].query("response == 'bent'")
    truth = 2 * np.sin(curve["x"] / 2) - (2 * np.sin(table["x"] / 2)).mean()
    assert truth.between(curve["low"], curve["high"]).mean() > 0.8
    gp.write_results(result, tmp_path)
    assert (tmp_path / "figures/curves.svg").exists()


def test_only_a_splines_own_columns_count_as_its_curvature():
    table = texts().assign(k=lambda t: np.where(t.word_index % 2, "a", "b"))
    table["z"] = np.random.default_rng(1).normal(size=len(table))
    table["y"] = table["x"] + 3 * table["z"].abs() * (table["k"] == "b") + table["noise"]
    result = gp.compare(table, "y", baseline="1", add="s(x) + abs(z) * C(k)")
    assert result["comparisons"]["p"].item() < 0.01 < result["curvature"]["p"].item()


def test_regions_sum_their_words_and_need_them_all():
    words = texts(count=30, length=6).assign(region=["", "a", "a", "b", "b", "b"] * 30)
    times = pd.concat(
        [words.assign(participant=p, rt=300 + 10 * words["x"]) for p in "pq"], ignore_index=True
    )
    times = times.drop(columns=["x", "noise", "region"])
    times.loc[1, "rt"] = 0
    options = {"baseline": "region_words", "add": "x", "region": "region"}
    result = gp.compare(words, gp.read_reading_times(times, "rt"), **options)
    assert_allclose(result["coefficients"]["estimate"], [0, 300, 10], atol=1e-6)
    assert (result["comparisons"]["n"].item(), result["exclusions"]["count"].sum()) == (60, 1)
    whole = words.groupby(["stimulus_id", "region"])["x"].sum().mul(7).reset_index(name="rt")
    result = gp.compare(words, gp.read_reading_times(whole, "rt"), **options)
    assert_allclose(result["coefficients"]["estimate"], [0, 0, 7], atol=1e-6)


def test_a_fit_converts_a_difference_into_milliseconds(cli):
    table = texts()
    table["rt"] = (
        200 + 5 * table["x"] + 3 * table.groupby("stimulus_id")["x"].shift() + table["noise"] / 1e6
    )
    gp.compare(table, "rt", baseline="1", add="x", spillover=1).save("fit")
    items = texts(count=8, length=4).assign(item=lambda t: t.index // 8, critical=3, x=1.0)
    items["kind"] = np.tile(np.repeat(["hard", "easy"], 4), 4)
    items.loc[(items["kind"] == "hard") & (items["word_index"] == 3), "x"] += [1, 2, 2, 3]
    gp.write_table(items, "items.tsv")
    assert cli("predict", "fit", "items.tsv", "-o", "ms.tsv")[0] == 0
    options = "--condition kind --levels hard,easy --critical critical --spillover 1 -o out"
    assert cli("conditions", "ms.tsv", "--measure", "predicted_*", *options.split())[0] == 0
    assert_allclose(gp.load_result("out")["effects"]["difference"], [10, 6], atol=1e-4)
    assert gp.read_table("ms.tsv")["predicted_rt_x"].isna().sum() == 8


def test_no_column_of_a_spline_is_drawn_as_a_slope():
    terms = ["x", "s(x)[1]", "lag(x, 1)", "lag(s(x)[1], 1)", "abs(z)", "C(kind)[b]"]
    assert straight_terms(terms) == ["abs(z)", "C(kind)[b]"]
