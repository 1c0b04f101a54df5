import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import signal, stats
from statsmodels.stats.multitest import multipletests

import gardenpath as gp
from gardenpath.stats import resampling
from gardenpath.stats.expressions import Evaluator
from gardenpath.stats.regression import Basis, Clusters, CrossValidation


def simulated(texts=40, length=12, seed=0):
    rng, n = np.random.default_rng(seed), texts * length
    table = pd.DataFrame(rng.normal(size=(n, 4)), columns=["a", "b", "x", "noise"])
    table["stimulus_id"] = np.repeat(np.arange(texts), length).astype(str)
    table["word_index"] = np.tile(np.arange(1, length + 1), texts)
    table["word"] = [f"w{number}" for number in rng.integers(1000, size=n)]
    table["group"] = rng.choice(list("pqr"), n)
    table["rt"] = 300 + 10 * table["a"] + 8 * table["x"] + rng.normal(0, 15, n)
    return table


def compare(table, responses="rt", **options):
    return gp.compare(table, responses, **{"baseline": "a + b", "add": "x"} | options)


@pytest.mark.parametrize("protocol", ["default", "published"])
def test_fits_agree_with_statsmodels(protocol):
    table = simulated()
    result = compare(
        table, baseline="(a + b)**2 + group", add="x + x:group + I(x**2)", protocol=protocol
    )
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": table["stimulus_id"].astype(int)}}
    full = smf.ols("rt ~ (a + b)**2 + group + x + x:group + I(x**2)", table).fit(
        **robust if protocol == "default" else {}
    )
    row = result["comparisons"].iloc[0]
    assert row["r2_baseline"] == pytest.approx(
        smf.ols("rt ~ (a + b)**2 + group", table).fit().rsquared
    )
    assert row["r2_candidate"] == pytest.approx(full.rsquared)
    ours = result["coefficients"].set_index("term").loc[full.params.index.str.replace("[T.", "[")]
    assert_allclose(ours["estimate"], full.params)
    assert_allclose(ours["se"], full.bse)


def test_held_out_scores_match_refitting_with_whole_clusters():
    table = simulated(texts=15, length=9)
    x, y = np.column_stack([np.ones(len(table)), table[["a", "x"]]]), table[["rt"]].to_numpy()
    clusters = Clusters(table["stimulus_id"].to_numpy())
    validation = CrossValidation(y, clusters, 4, 1, np.random.default_rng(3))
    held_out = validation.score(Basis.intercept(len(y)).extended(x[:, 1:]))
    folds = np.random.default_rng(3).permutation(15)[clusters.of_row] % 4
    for fold in range(4):
        test = folds == fold
        slopes = np.linalg.lstsq(x[~test], y[~test])[0]
        errors, sd = y[test] - x[test] @ slopes, (y[~test] - x[~test] @ slopes).std()
        assert held_out.fold_r2[fold, 0] == pytest.approx(1 - (errors**2).mean() / y[test].var())
        assert_allclose(held_out.log_density[test], stats.norm.logpdf(errors, scale=sd))
    assert 1 - held_out.r2_loss.sum() == pytest.approx(held_out.fold_r2.mean())


def test_flip_test_matches_enumeration_and_holm_matches_statsmodels():
    rng = np.random.default_rng(0)
    scores = rng.normal(0.5, 1, (11, 2))
    signs = 1 - 2 * (np.arange(2**11)[:, None] >> np.arange(11) & 1)
    sums = signs @ scores
    statistics = np.einsum("fi,ij,fj->f", sums, np.linalg.inv(scores.T @ scores), sums)
    exact = np.mean(statistics >= statistics[0] - 1e-9)
    assert resampling.flip_test([scores], 9999, rng)[0] == pytest.approx(
        exact, abs=4 * (exact / 9999) ** 0.5
    )
    p = rng.uniform(0, 0.1, 9)
    assert_allclose(resampling.holm(p), multipletests(p, method="holm")[1])


def test_a_planted_effect_is_found_and_beats_noise():
    result = compare(simulated(), add=["x", "noise"], contrast=["x,noise"])
    real, noise = result["comparisons"].itertuples()
    assert real.p_adjusted < 0.001 and 0 < real.low < real.delta_r2 < real.high
    assert noise.p > 0.05 and noise.low < 0
    contrast = result["contrasts"].iloc[0]
    assert contrast["p"] < 0.001 and contrast["delta_r2"] == pytest.approx(
        real.delta_r2 - noise.delta_r2
    )


def test_rescaling_row_order_and_other_candidates_change_nothing():
    table = simulated()
    changed = table.assign(x=1e6 + 0.01 * table["x"], a=-1e5 * table["a"]).sample(
        frac=1, random_state=0
    )
    first, second = (
        compare(table)["comparisons"],
        compare(changed, add=["x", "noise"])["comparisons"],
    )
    names = ["r2_candidate", "delta_r2", "delta_loglik", "low", "high"]
    assert_allclose(first[names], second[names].head(1), rtol=1e-5)


def test_duplicated_columns_add_nothing_and_constant_responses_are_undefined():
    table = simulated().assign(copy=lambda t: 2 * t["a"] + 1, flat=5.0)
    result = compare(table, ["rt", "flat"], add="copy")
    assert result["comparisons"].loc[0, ["delta_r2", "delta_loglik", "p"]].tolist() == [0, 0, 1]
    assert result["comparisons"].loc[1, ["delta_r2", "p"]].isna().all()
    assert np.isnan(result["coefficients"].set_index("term").loc["copy", "estimate"])


def test_spillover_precedes_exclusions_and_all_models_share_rows():
    table = simulated()
    table.loc[[5, 17], "rt"] = [np.nan, 0]
    table.loc[30, "noise"] = np.nan
    result = compare(table.drop(index=40), add=["x", "noise"], spillover=1, where="word_index != 4")
    lagged = table.groupby("stimulus_id")[["a", "b", "x", "noise"]].shift().add_prefix("earlier_")
    kept = table.join(lagged).drop(index=[40, 41]).query("rt > 0 and word_index != 4").dropna()
    expected = smf.ols("rt ~ a + b + x + earlier_a + earlier_b + earlier_x", kept).fit()
    assert result["comparisons"]["n"].tolist() == [len(kept)] * 2
    assert result["comparisons"].loc[0, "r2_candidate"] == pytest.approx(expected.rsquared)
    counts = result["exclusions"].set_index("reason")["count"]
    assert counts.sum() + len(kept) == len(table) - 1
    assert counts[
        ["empty", "zero or negative", "noise is missing", "excluded by --where"]
    ].tolist() == [1, 1, 1, 40]


def test_negative_values_stay_unless_they_are_reading_times():
    table = simulated().assign(N400=lambda t: t["noise"], rt_resid=lambda t: t["rt"] - 280)
    table.loc[0, "rt"] = -5
    result = compare(table, ["N400", "rt_resid", "rt", "log(rt)"])
    assert result["comparisons"]["n"].tolist() == [480, 480, 479, 479]


class TestJoin:
    words = simulated()
    readers = pd.concat(
        [
            simulated().assign(subject="07"),
            simulated().assign(subject="7", rt=lambda t: t["rt"] + 20),
        ]
    )[["subject", "stimulus_id", "word_index", "word", "rt"]].reset_index(drop=True)

    def join(self, readers, **options):
        return compare(
            self.words.drop(columns="rt"), gp.read_reading_times(readers, "rt"), **options
        )

    def test_by_key_and_averaged(self):
        renamed = self.readers.sample(frac=1, random_state=1).rename(
            columns={"stimulus_id": "story", "word_index": "zone"}
        )
        result = self.join(renamed)
        assert result.settings["participants"] == 2
        pd.testing.assert_frame_equal(result["comparisons"], compare(self.words)["comparisons"])

    @pytest.mark.parametrize("dropped", [[], ["word"]])
    def test_a_shift_is_an_error_that_suggests_the_offset(self, dropped):
        shifted = self.readers.assign(word_index=self.readers["word_index"] - 1).drop(
            columns=dropped
        )
        with pytest.raises(gp.InputError, match="--offset 1"):
            self.join(shifted)
        assert self.join(shifted, offset=1)["comparisons"].loc[0, "n"] == 480

    def test_a_chosen_offset_stands_if_no_words_contradict_it(self):
        result = self.join(self.readers.drop(columns="word"), offset=1)
        assert result["comparisons"].loc[0, "n"] == 440 and result["exclusions"]["count"][0] == 80

    def test_a_shift_in_one_text_stops_the_analysis(self):
        shifted = self.readers.assign(
            word_index=self.readers["word_index"] + (self.readers["stimulus_id"] == "3")
        )
        with pytest.raises(gp.InputError, match="text '3'"):
            self.join(shifted)

    def test_a_misprint_is_dropped_and_counted(self):
        readers = self.readers.copy()
        readers.loc[4, "word"] = "other"
        assert self.join(readers)["exclusions"]["count"].tolist() == [1]


@pytest.mark.parametrize("memory", [0, 0.99])
def test_meaningless_predictors_rarely_pass_even_if_they_drift(memory):
    rng, table = np.random.default_rng(1), simulated(texts=4, length=600)
    table["sentence_index"] = table["word_index"] // 12
    table["rt"] += signal.lfilter([2], [1, -0.99], rng.normal(size=len(table)))
    values = signal.lfilter([1], [1, -memory], rng.normal(size=(len(table), 400)), axis=0)
    meaningless = pd.DataFrame(values).add_prefix("m")
    p = compare(table.join(meaningless), add=list(meaningless))["comparisons"]["p"]
    assert 0.015 < np.mean(p < 0.05) <= 0.08


def test_equally_good_candidates_rarely_differ():
    p = []
    for seed in range(150):
        table = simulated(seed=seed).eval("first = x + noise").eval("second = x - noise")
        p.append(
            compare(table, add=["first", "second"], contrast=["first,second"])["contrasts"].loc[
                0, "p"
            ]
        )
    assert np.mean(np.array(p) < 0.05) <= 0.08


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cluster": "group"}, "too few clusters"),
        ({"add": "nois"}, "Did you mean 'noise'"),
        ({"add": "x +"}, "cannot understand"),
        ({"add": "rt"}, "also a response"),
        ({"baseline": "rt ~ a"}, "only the terms"),
        ({"baseline": "(a + b + x + noise)**40"}, "too many terms"),
        ({"where": "a > 99"}, "no word"),
        ({"where": "group > 1"}, "is text"),
        ({"where": "__import__('os').getcwd()"}, "cannot understand"),
        ({"add": "I(open('x'))"}, "cannot understand"),
        ({"contrast": ["x,b"]}, "--contrast"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gp.InputError, match=message):
        compare(simulated(), **options)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("n > 1 & kind == 'a&b'", [0, 1, 0]),
        ("not (1 < n <= 2)", [1, 0, np.nan]),
        ("kind in ['07', 'c'] or n == 2", [1, 1, 1]),
        ("`reading time` / 2 + log2(n)", [2, 4, np.nan]),
        ("missing(n) | matches(kind, '^\\d')", [1, 0, 1]),
    ],
)
def test_expressions(expression, expected):
    table = pd.DataFrame(
        {"n": [1, 2, np.nan], "kind": ["07", "a&b", "c"], "reading time": [4, 6, 8]}
    )
    assert_allclose(Evaluator(table, "test")(expression), expected)


def test_a_result_saves_and_reloads(tmp_path):
    result = compare(simulated().rename(columns={"x": "NA"}), add="NA", spillover=1)
    result.save(tmp_path)
    again = gp.load_result(tmp_path)
    for name, table in (result.tables | result.details).items():
        pd.testing.assert_frame_equal((again.tables | again.details)[name], table)
    assert again.settings == result.settings
    assert json.loads((tmp_path / "result.json").read_text())["format_version"] == 1
