"""The fMRI analyses on real scans."""

import fmri_calibration
import numpy as np
import pytest
import simulation

import gardenpath as gp

pytestmark = pytest.mark.usefixtures("data")


def reliable(result, term):
    return set(result["effects"].query(f"reliable and term == '{term}'")["region"])


def test_word_rate_in_alice(tmp_path):
    for result in gp.reproduce("alice", tmp_path).results.values():
        assert "LPTL" in reliable(result, "wordrate")
        assert result["diagnostics"]["rhat"].max() < 1.01


def test_word_rate_and_a_planted_effect_in_pie_man(tmp_path, open_page):
    words, bold = gp.annotate(gp.load_data("pieman"), "frequency"), gp.load_data("pieman", "bold")
    words["planted"] = words["frequency"].sample(frac=1, random_state=0).to_numpy()
    planted = simulation.effect(words, "planted", bold["time"].unique())
    bold["shen100"] += 0.2 * np.tile(planted, 48)
    result = gp.fmri(
        words,
        bold,
        add="planted",
        atlas=gp.load_data("pieman", "atlas"),
        regions=gp.load_data("pieman", "regions"),
    )
    assert "shen197" in reliable(result, "wordrate")
    assert reliable(result, "planted") == {"shen100"}
    assert result["regions"].set_index("region").loc[
        ["shen100", "shen197"], "hemisphere"
    ].tolist() == ["R", "L"]
    gp.write_results(result, tmp_path)
    assert (
        open_page(tmp_path / "report.html").locator("figure[data-name^=brain] image").count() >= 12
    )


@pytest.mark.parametrize("case", fmri_calibration.CASES[:4])
def test_meaningless_predictors_pass_at_the_stated_rates(case):
    """A short run of the benchmark, with room for its Monte Carlo error."""
    small_p, outside, any_hit, _ = fmri_calibration.error_rates("pieman", case, 100)
    assert small_p <= 0.02 and outside <= 0.03 and any_hit <= 0.11
