import numpy as np
import pandas as pd
import pytest
import simulation
import soundfile
from numpy.testing import assert_allclose

import gardenpath as gp
from gardenpath.analyses.fmri.story import Story
from gardenpath.analyses.fmri.timeline import Timeline
from gardenpath.responses.confounds import attach_confounds
from gardenpath.responses.scans import Run
from gardenpath.speech.acoustics import read_tracks
from gardenpath.stats import hrf

REGIONS = [f"{side}_{n}" for side in "LR" for n in range(4)]


@pytest.fixture(scope="module")
def study():
    """Two sections; some listeners heard one, some stopped early, and some series are empty."""
    rng = np.random.default_rng(0)
    parts = {n: (simulation.story(2 * scans, rng, n), scans) for n, scans in ((1, 260), (2, 240))}
    bold = simulation.region_table(
        parts, [f"{n:02}" for n in range(12)], REGIONS, rng, [("L_2", "a", 0.2)]
    )
    bold = bold.query(
        "not (subject == '00' and run == 1) and not (subject == '01' and time > 400)"
    ).copy()
    bold.loc[bold["subject"] == "02", "L_2"] = np.nan
    bold.loc[(bold["subject"] == "03") & (bold["run"] == 2), "R_0"] = 0
    return pd.concat([words for words, _ in parts.values()], ignore_index=True), bold


@pytest.fixture(scope="module")
def result(study):
    return gp.fmri(*study, add=["a", "b", "c"], contrast=["a,b"], family=["one=a", "rest=b,c"])


def timeline(words, *runs, terms=("wordrate",), shape="spm", audio=()):
    return Timeline(Story(words, audio), runs, list(terms), shape=shape, high_pass=128)


def test_a_planted_effect_is_found_in_its_region_alone(result):
    [found] = result["effects"].query("reliable and term == 'a'").itertuples()
    assert found.region == "L_2" and found.low < 0.2 < found.high
    assert found.delta_rmse_low > 0 and found.posterior_low > 0
    winners = result["contrasts"].query("p < 0.05 and difference > 0 and region == 'L_2'")
    assert winners["first"].tolist() == ["a", "one"]
    assert result["diagnostics"].groupby("model")["rhat"].max().lt(1.01).to_dict() == {
        "L": True,
        "R": True,
    }
    assert result.settings["missing_series"] == 3
    assert (
        result["regions"].set_index("region")[["r2", "noise_ceiling"]].idxmax().tolist()
        == ["L_2"] * 2
    )


def test_the_published_rule(study):
    result = gp.fmri(*study, add=["a", "b"], contrast=["a,b"], protocol="published")
    effects = result["effects"].set_index(["region", "term"])
    assert effects.loc[("L_2", "a"), "reliable"] and effects["p"].isna().all()
    assert effects["beta"].equals(effects["posterior_mean"])
    contrast = result["contrasts"].set_index("region")["difference"]
    assert_allclose(contrast[REGIONS], effects["delta_rmse"].unstack().eval("a - b")[REGIONS])
    assert contrast["(all)"] == pytest.approx(contrast[REGIONS].sum())
    assert result.settings["train_scans"] == result.settings["test_scans"] == (500 - 11 - 10) // 2


def test_the_result_reloads_and_draws(result, tmp_path, open_page):
    gp.write_results(result, tmp_path)
    pd.testing.assert_frame_equal(
        gp.load_result(tmp_path)["effects"], result["effects"], check_dtype=False
    )
    assert " ".join(gp.read_table(tmp_path / "effects.tsv")).startswith(
        "region term beta low high delta_rmse p p_fwe reliable"
    )
    page = open_page(tmp_path / "report.html")
    assert (
        page.locator("figure svg").count() == 6
        and "rotating" in page.locator(".methods").inner_text()
    )


@pytest.mark.parametrize("shape", ["spm", "glover"])
def test_regressors_agree_with_nilearn(study, shape):
    words, times = study[0].query("section == 1"), 1.5 * np.arange(300)
    ours = timeline(
        words, Run("s", "1", "1", times), terms=["wordrate", "a"], shape=shape
    ).regressors
    rate, plain = (
        simulation.regressor(words, h, times, shape) for h in (np.ones(len(words)), words["a"])
    )
    assert np.corrcoef(ours[:, 0], rate)[0, 1] > 0.999
    assert np.corrcoef(ours[:, 1], plain - rate * (plain @ rate) / (rate @ rate))[0, 1] > 0.999


def test_coincident_words_add(data):
    story, times = Story(gp.read_table(data / "inputs/bold_events.tsv"), []), 2.0 * np.arange(10)
    found = hrf.kernel(times, story.times, "spm") @ story.heights("surprisal")
    expected = sum(
        h * hrf.response(np.maximum(times - t, 0), "spm") for h, t in ((4, 1.3), (7, 3.1), (9, 3.6))
    )
    assert found.any()
    assert_allclose(found, expected)


def test_no_response_leaks_into_the_next_run(study):
    words = study[0].query("section == 1")
    first, second = (
        Run("s", "1", "1", 2.0 * np.arange(100)),
        Run("s", "2", "1", 200 + 2.0 * np.arange(100)),
    )
    line = timeline(words, first, second)
    assert not line.kernel[line.rows[second]].toarray()[:, words["offset"] <= 198].any()


def test_confounds_are_filled_only_at_the_first_scan(data):
    table = gp.read_table(data / "inputs/bold_confounds.tsv")
    [run], facts = attach_confounds([Run("s", "1", "1", np.arange(10.0))], [table], [], 0)
    assert run.confounds.notna().all(axis=None) and facts["confounds_filled"] == 1
    with pytest.raises(gp.InputError, match="10 rows for the 9 scans"):
        attach_confounds([Run("s", "1", "1", np.arange(9.0))], [table], [], 0)
    with pytest.raises(gp.InputError, match="first scan"):
        attach_confounds([Run("s", "1", "1", np.arange(10.0))], [table.iloc[::-1]], [], 0)


def test_a_confound_takes_its_effect_with_it(study):
    words, bold = study
    series = [
        simulation.effect(words[words["section"] == n], "a", 2.0 * np.arange(260)) for n in (1, 2)
    ]
    motion = np.array(series)[bold["run"] - 1, (bold["time"] // 2).astype(int)]
    confounds = bold[["subject", "run", "time"]].assign(
        rot_x=motion + np.random.default_rng(1).normal(0, 0.5, len(bold))
    )
    moved = bold.assign(R_3=bold["R_3"] + confounds["rot_x"])
    effects = gp.fmri(words, moved, add="a", confounds=confounds.sample(frac=1, random_state=0))[
        "effects"
    ]
    assert effects.query("region == 'R_3' and term == 'a'")["beta"].abs().item() < 0.15


def test_one_listener_with_sentences_as_stimuli_and_a_remarks_column(study):
    words, bold = study[0].query("section == 1"), study[1].query("subject == '05' and run == 1")
    sentences = words.drop(columns="section").assign(stimulus_id=np.arange(len(words)) // 10)
    first, second = (
        gp.fmri(words, bold, add="a"),
        gp.fmri(sentences, bold.assign(note="ok"), add="a"),
    )
    pd.testing.assert_frame_equal(first["effects"], second["effects"])
    assert first["effects"]["p"].notna().all() and first["regions"]["noise_ceiling"].isna().all()


def test_loudness_and_pitch(tmp_path):
    times = np.arange(32_000) / 16_000
    soundfile.write(tmp_path / "a.wav", 0.5 * np.sin(2 * np.pi * 200 * times) * (times > 1), 16_000)
    tracks = read_tracks(tmp_path / "a.wav")
    for name, level in (("rms", 0.5 / 2**0.5), ("f0", 200)):
        assert_allclose(
            np.interp([0.5, 1.5], tracks[name].times, tracks[name].values),
            [0, level],
            atol=0.01 * level,
        )


def test_a_short_story_gets_estimates_but_no_p():
    rng = np.random.default_rng(3)
    words = simulation.story(70, rng).head(150)
    effects = gp.fmri(
        words, simulation.region_table({1: (words, 35)}, "xyz", REGIONS, rng), add="a"
    )["effects"]
    assert (
        effects["beta"].notna().all()
        and effects["p"].isna().all()
        and not effects["reliable"].any()
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda w, b: (w.assign(offset=w["offset"] * 1000), b), {}, "milliseconds"),
        (
            lambda w, b: (w.eval("offset = offset + 500 * section").drop(columns="section"), b),
            {},
            "afresh",
        ),
        (lambda w, b: (w, b), {"tr": 1.5}, "2 s apart, but --tr is 1.5"),
        (lambda w, b: (w, b.assign(run=b["run"] + 10)), {}, "--sections"),
        (lambda w, b: (w, b.assign(L_0=b["L_0"].mask(b["time"] == 8))), {}, "empty for part"),
        (lambda w, b: (w, pd.concat([b, b[:1].assign(subject="Total")])), {}, "only this scan"),
        (lambda w, b: (w, b.drop(columns="run")), {}, "two scans at 0 s"),
        (lambda w, b: (w.drop(columns=["onset", "offset"]), b), {}, "no column 'onset'"),
        (lambda w, b: (w.assign(d=2 * w["a"]), b), {"add": "a,d"}, "repeats the others"),
        (lambda w, b: (w, b), {"add": "rms"}, "needs --audio"),
        (lambda w, b: (w, b), {"voxelwise": True}, "need images"),
    ],
)
def test_bad_input(study, change, options, message):
    with pytest.raises(gp.InputError, match=message):
        gp.fmri(*change(*study), **{"add": "a"} | options)
