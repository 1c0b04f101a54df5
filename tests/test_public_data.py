"""Published values, on the public data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gardenpath as gp

pytestmark = pytest.mark.usefixtures("data")
DEVARDA = {
    "baseline": "(Subtlex_log10 + length + context_length)**2",
    "where": 'not matches(word, "[.,\']")',
}


@pytest.fixture(scope="module")
def reading(data, tmp_path_factory):
    return gp.reproduce("reading", tmp_path_factory.mktemp("reading"))


def test_surprisal_and_entropy_match_the_reference(data):
    folder = data / "behaviour/ias_reference/aligned"
    stimuli = gp.read_stimuli(folder / "texts.csv", text_column="text", stimulus_column="id")
    table = gp.annotate(stimuli, ["surprisal:boundary=raw", "entropy"], unit="nats")
    reference = gp.read_table(folder / "gpt2-small_surprisal.csv")
    for name in ("surprisal", "entropy"):
        expected = np.array(" ".join(reference[name].str.strip("[]")).split(), float)
        assert_allclose(table[name], expected, atol=1e-3, rtol=0)


def test_reference_r2(reading):
    table = gp.compare(reading.words, ["RTfirstpass", "N400"], add="surprisal", **DEVARDA)[
        "comparisons"
    ]
    assert table["n"].tolist() == [1466, 1466]
    expected = [[0.610994, 0.618253], [0.078497, 0.100250]]
    assert_allclose(table[["r2_baseline", "r2_candidate"]], expected, atol=1e-5, rtol=0)


def test_reproduction_matches_the_published_figures(reading):
    table = reading.results["published"]["reproduction"]
    assert len(table) == 39
    assert table.query("candidate != 'gpt2_no_start'")["difference"].abs().max() < 0.01


def test_words_of_several_tokens_explain_the_rest(reading):
    words = reading.words
    patched = words["s_GPT2"].where(words["is_multitoken_GPT2"] == 1, words["gpt2_no_start"])
    published = reading.results["published"]["reproduction"].query("candidate == 'gpt2_no_start'")
    table = gp.compare(
        words.assign(patched=patched), list(published["response"]), add="patched", **DEVARDA
    )["comparisons"]
    gains = table["n"] / 2 * np.log((1 - table["r2_baseline"]) / (1 - table["r2_candidate"]))
    assert_allclose(gains, published["published"], atol=0.01)


def test_meaningless_predictors_pass_at_the_stated_rate(reading):
    rng, words = np.random.default_rng(0), reading.words
    values = (
        rng.normal(size=(len(words), 2000))
        + rng.normal(size=(205, 2000))[pd.factorize(words["sent_id"])[0]]
    )
    meaningless = pd.DataFrame(values).add_prefix("m")
    responses = ["RTfirstpass", "N400", "self_paced_reading_time"]
    table = gp.compare(words.join(meaningless), responses, add=list(meaningless), **DEVARDA)[
        "comparisons"
    ]
    assert (table["p"] < 0.05).groupby(table["response"]).mean().between(0.03, 0.08).all()


def test_natural_stories(data):
    outcome = gp.reproduce("natural-stories")
    realigned = gp.read_table(data / "behaviour/naturalstories/word_rts_realigned.tsv")
    assert len(outcome.words) == 10_256 and outcome.words["word"].equals(realigned["word"])
    assert_allclose(outcome.words["meanItemRT"], realigned["meanItemRT"], atol=1e-3)
    assert np.isfinite(outcome.words["surprisal"]).all()
    surprisal = outcome.results["reading-times"]["comparisons"].iloc[0]
    assert surprisal["low"] > 0 and surprisal["p_adjusted"] < 0.01

    shifts = np.random.default_rng(0).integers(50, 10_200, 400)
    rotated = pd.DataFrame(
        {f"r{n}": np.roll(outcome.words["surprisal"], k) for n, k in enumerate(shifts)}
    )
    p = gp.compare(outcome.words.join(rotated), "meanItemRT", add=list(rotated))["comparisons"]["p"]
    assert np.mean(p < 0.05) <= 0.08


def test_real_frequency_tables_and_chinese_rows(data):
    folder = data / "behaviour/subtlex"
    english = gp.annotate("The null didn't", f"frequency:table={folder / 'subtlex_us.tsv.gz'}")
    assert (
        english["frequency"][0] == pytest.approx(7.48, abs=0.01) and english["frequency"].min() > 2
    )
    stimuli = gp.read_stimuli(
        data / "behaviour/chinese/BSC.Word.Info.v2.xlsx", stimulus_column="SN", position_column="NW"
    )
    assert len(stimuli.rows) == 1685 and not any(" " in text.text for text in stimuli.texts)
    characters = gp.annotate(
        pd.DataFrame({"word": ["我"]}), f"frequency:table={folder / 'SUBTLEX-CH-CHR'}"
    )
    assert characters["frequency"][0] == pytest.approx(7.64, abs=0.01)
