"""Many related predictors at once: patterns, their figures, and differences between conditions."""

import numpy as np
import pandas as pd
import pytest
import simulation
from scipy import stats

import gardenpath as gp
from gardenpath.stats import patterns
from gardenpath.studies.plan import Plan
from gardenpath.studies.reproductions import RECIPES

COLUMNS = ["a_b", "c", "ias_h1_l0", "ias_h1_l1", "ias_h2_l0", "ias_h1_l0_se", "ias_context_tokens"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("all = c + ias_*", {"all": "c + ias_h1_l0 + ias_h1_l1 + ias_h2_l0"}),
        ("ias_h*_l0:c", {"ias_h*_l0:c": "(ias_h1_l0 + ias_h2_l0):c"}),
        ("each(ias_h1_*)", {name: name for name in COLUMNS[2:4]}),
        *((same, {same: same}) for same in ("a_b*c", "(a_b + c)**2", "I(a_b**2)", "I(c == 1)")),
    ],
)
def test_patterns(given, expected):
    assert patterns.candidates([given], COLUMNS) == expected


def test_a_pattern_that_fits_nothing_is_named():
    with pytest.raises(gp.InputError, match="isa_"):
        patterns.expand("isa_*", COLUMNS)


def test_the_report_maps_horizons_and_layers_and_shows_alternatives(toy, tmp_path, open_page):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(["a", "b", "ab", "bab"], 6)) for _ in range(30)]
    chosen = ["ias:samples=5,horizons=1-3", "alternatives:samples=5,length=3"]
    words = gp.annotate(texts, chosen, model=toy)
    words["simulated"] = words["ias_h2_l1"] + random.normal(0, 0.01, len(words))
    result = gp.compare(words, "simulated", baseline="word_index", add=["each(ias_*)"])
    assert result["comparisons"].nlargest(1, "delta_r2")["candidate"].item() == "ias_h2_l1"
    result.save(tmp_path)
    gp.write_report(gp.load_result(tmp_path), tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    assert "horizon" in page.locator("[data-name=horizons-and-layers] svg").text_content()
    page.locator(".texts p span").nth(1).hover()
    assert words["alternatives"][1].split(" | ")[0] in page.locator("#tip").text_content()


def test_fmri_predictors_one_at_a_time(tmp_path):
    random = np.random.default_rng(0)
    words = simulation.story(600, random)
    regions = ["L_0", "L_1", "R_0"]
    bold = simulation.region_table(
        {1: (words, 300)}, list("pqrstu"), regions, random, [("L_1", "a", 0.3)]
    )
    words = words.assign(fit_k1=words["b"], fit_k2=words["a"] + words["b"], fit_k3=words["a"])
    result = gp.fmri(words, bold, add="fit_k*", contrast=["fit_k3,fit_k1"], separately=True)
    effects = result["effects"].set_index(["region", "term"])
    assert effects.loc["L_1", "delta_r2"].is_monotonic_increasing
    assert list(effects.index[effects["reliable"]]) == [("L_1", "fit_k2"), ("L_1", "fit_k3")]
    assert result["contrasts"].set_index("region").loc["L_1", "reliable"]
    alone = gp.fmri(words, bold, add="fit_k2")["effects"].query("term == 'fit_k2'")
    assert effects.xs("fit_k2", level="term")["beta"].tolist() == pytest.approx(
        alone["beta"].tolist()
    )
    gp.write_results(result, tmp_path)
    assert (tmp_path / "figures/fit-against-k.svg").exists()


def test_condition_effects_are_paired_tests_at_each_texts_own_critical_word(tmp_path):
    index = pd.MultiIndex.from_product(
        [range(8), list("xy"), range(1, 5)], names=["item", "kind", "word_index"]
    )
    words = index.to_frame(index=False).assign(value=np.random.default_rng(0).normal(size=64))
    words["critical"] = np.where(words["kind"] == "x", 2, 3)
    options = {"condition": "kind", "levels": ["x", "y"], "critical": "critical"}
    result = gp.condition_effects(words, measures="value", spillover=1, **options)
    for row in result["effects"].itertuples():
        own = words[words["word_index"] == words["critical"] + row.offset]
        test = stats.ttest_rel(*(own.loc[own["kind"] == kind, "value"] for kind in "xy"))
        assert (row.p, row.low) == pytest.approx((test.pvalue, test.confidence_interval().low))
    gp.write_results(result, tmp_path)
    assert len(gp.load_result(tmp_path)["effects"]) == 2
    with pytest.raises(gp.InputError, match="valeu"):
        gp.condition_effects(words, measures="valeu", **options)


@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_is_a_valid_study(name):
    for path in sorted(RECIPES[name].glob("*.toml")) or [RECIPES[name]]:
        [annotation] = Plan(path, None, {}).study.annotations
        assert annotation.analyses
