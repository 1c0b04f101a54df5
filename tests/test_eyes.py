"""Reading measures, and the models of scanpaths."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import gardenpath as gp
from gardenpath.stats.scanpaths import saccades
from gardenpath.stats.scanpaths.durations import Durations, convolved, fit_durations
from gardenpath.stats.scanpaths.saccades import Events, Process

BOXES = pd.DataFrame({"word": ["One", "<b>two", "three", "four"], "left": [0, 40, 110, 170]})
BOXES = BOXES.assign(right=BOXES["left"] + 10 * BOXES["word"].str.len(), top=0, bottom=20)
GOLDEN = Process(0.01, 0.25, np.eye(2), np.array([[8.0, 14, 1, 0]]), 1, "relu")


def test_measures_of_a_worked_scanpath():
    fixations = pd.DataFrame({"x": [5, 32, 125, 45, 500, 115, 175, 12], "y": 10})
    fixations["duration"] = [100, 110, 120, 130, 140, 150, 160, 170]
    table = gp.measures(fixations, BOXES).astype({"regression_out": float, "regression_in": float})
    nan = np.nan
    assert_allclose(
        table.iloc[:, 5:14].astype(float),
        [
            [100, 210, 210, 210, 380, 3, 0, 0, 1],
            [nan, nan, nan, nan, 130, 1, 1, nan, 1],
            [120, 120, 540, 270, 270, 2, 0, 1, 0],
            [160, 160, 330, 160, 160, 1, 0, 1, 0],
        ],
    )
    located = gp.read_fixations(fixations, BOXES, space="before").fixations
    assert_allclose(located["character"], [1, 0, 2, 1, nan, 1, 1, 2])
    regions = gp.measures(fixations, BOXES.assign(part=list("abbc")), region="part")
    assert list(regions["gaze_duration"]) == [210, 250, 160]


def test_faults_are_named():
    fixations = pd.DataFrame(
        {"x": [5.0, 50, 120], "y": 10, "onset": [0, 300, 600], "duration": 200}
    )
    for change, message in [
        ({"duration": [200, 0, 200]}, "row 1: a fixation's duration"),
        ({"onset": [0, 0, 600]}, "onset twice"),
        ({"y": 900}, "100% of the fixations fall on no word"),
    ]:
        with pytest.raises(gp.InputError, match=message):
            gp.measures(fixations.assign(**change), BOXES)
    seconds = fixations.assign(onset=fixations["onset"] / 1000, duration=0.2)[::-1]
    pd.testing.assert_frame_equal(
        gp.read_fixations(seconds, BOXES).fixations, gp.read_fixations(fixations, BOXES).fixations
    )


def test_ucl_measures_equal_the_published_ones(data):
    published = gp.read_table(data / "behaviour/fixations_ucl/eyetracking_by_reader.csv.gz")
    words = published[["sent_id", "word_n", "word"]].drop_duplicates()
    table = gp.measures(data / "behaviour/fixations_ucl/fixations.csv.gz", words)
    table = table.astype({"reader": int}).merge(
        published, left_on=["reader", "sent_id", "word_n"], right_on=["subj", "sent_id", "word_n"]
    )
    ours = table[["first_fixation", "gaze_duration", "right_bounded", "go_past"]]
    assert len(ours) == 81_109
    assert_allclose(
        ours.fillna(0), table[["RTfirstfix", "RTfirstpass", "RTrightbound", "RTgopast"]]
    )


def test_eyelink_reports_give_data_viewers_own_measures(data):
    folder = data / "behaviour/fixations_onestop"
    paths = gp.read_fixations(folder / "fixations.csv", folder / "ia.csv.gz")
    assert list(paths.fixations["word"].fillna(".")) == list(
        paths.given["CURRENT_FIX_INTEREST_AREA_LABEL"]
    )
    table = gp.measures(folder / "fixations.csv", folder / "ia.csv.gz")
    theirs = table[["unique_trial_id", "IA_ID", "skip"]].merge(gp.read_table(folder / "ia.csv.gz"))
    assert_allclose(table["total_time"].fillna(0), theirs["IA_DWELL_TIME"])
    read = table["skip"] == 0
    assert (table["gaze_duration"] == theirs["IA_FIRST_RUN_DWELL_TIME"])[read].mean() > 0.99


def events_of(gaps, places, area=140.0):
    return Events(np.asarray(gaps, float), np.asarray(gaps) == 0, np.asarray(places, float), area)


def test_the_golden_values():
    logliks, integrals = GOLDEN.scores(events_of([0, 0.03], [[1, 1], [2, 1]]), np.ones((2, 1)))
    assert_allclose(
        [np.exp(logliks + integrals)[1], integrals[1], logliks[1]],
        [3.35631, 0.23797, 0.97287],
        atol=1e-5,
    )


@pytest.mark.parametrize("rate", [14, 1e-4, 0])
def test_the_integrated_intensity_matches_quadrature(rate):
    process = replace(GOLDEN, weights=np.array([[8.0, rate, 1, 0]]), variance=0.5)
    past = [[8, 3.5], [9, 3.2], [7, 3.6]]

    def over_the_screen(gap):
        x, y = (np.arange(n) / 2 + 0.25 for n in (40, 14))
        points = np.stack(np.meshgrid(x, y), -1).reshape(-1, 1, 2)
        places = np.concatenate([np.broadcast_to(past, (len(points), 3, 2)), points], 1).reshape(
            -1, 2
        )
        events = events_of([0, 0.02, 0.05, gap] * len(points), places)
        return np.exp(sum(process.scores(events, np.ones((len(places), 1)))))[3::4].sum() / 4

    integral = process.scores(events_of([0, 0.02, 0.05, 0.04], [*past, [0, 0]]), np.ones((4, 1)))[
        1
    ][3]
    assert integral == pytest.approx(integrate.quad(over_the_screen, 0, 0.04)[0], rel=1e-4)


def test_parameters_are_recovered_from_simulation():
    truth = Process(
        0.02, 0.09, np.array([[0.9, 0], [0, 0.8]]), np.array([[20.0, 24, 1.2, 0.7]]), 1, "relu"
    )
    rng, screen, one = np.random.default_rng(0), np.array([[0, 0], [20, 7]]), np.ones((1, 1))
    drawn = [
        saccades.simulate(truth, np.array([2, 3]), 300, screen, lambda *_: one, rng)
        for _ in range(20)
    ]
    events, features = events_of(*map(np.concatenate, zip(*drawn, strict=True))), np.ones((6000, 1))
    scored = ~events.is_first
    assert stats.kstest(truth.scores(events, features)[1][scored], "expon").pvalue > 0.05
    start = saccades.poisson(events, scored, published=False)
    assert start.background == pytest.approx(5980 / 140 / events.gaps.sum())
    process = saccades.self_exciting(start, "softplus")
    for free in (2, 4):
        process = saccades.fit(process, events, features, scored, free=free, priors=np.zeros(1))
    assert_allclose(process.linked(process.weights), truth.weights, rtol=0.06)
    assert_allclose([process.background, process.variance], [0.02, 0.09], rtol=0.08)
    assert_allclose(process.matrix, truth.matrix, atol=0.01)


def test_a_spillover_kernel_is_recovered_from_simulation():
    rng, count = np.random.default_rng(0), 8000
    onsets, ranks, mark = (
        np.cumsum(rng.uniform(0.1, 0.4, count)),
        np.arange(count) % 100,
        rng.normal(size=count),
    )
    kernel = stats.gamma(3, loc=-0.05, scale=1 / 6).pdf
    spilled = np.array(
        [
            mark[n - min(r, 20) : n] @ kernel(onsets[n] - onsets[n - min(r, 20) : n])
            for n, r in enumerate(ranks)
        ]
    )
    assert_allclose(
        convolved(mark, onsets, ranks, np.array([3, 6, 0.05]), np.log(108))[0], spilled, atol=1e-9
    )
    readers = np.arange(count) // 4000
    logs = 5 + 0.3 * readers + 0.1 * mark + 0.2 * spilled + 0.1 * rng.normal(size=count)
    fit = fit_durations(
        Durations(logs, onsets, ranks, readers), [mark], [mark], ranks > 0, lagged=False
    )
    assert_allclose(
        [*fit.intercepts, *fit.weights, fit.spread], [5, 5.3, 0.1, 0.2, 0.1], atol=0.015
    )
    shape, rate, delay = fit.kernels[0]
    times = np.linspace(0.15, 2, 20)
    assert_allclose(stats.gamma(shape, -delay, 1 / rate).pdf(times), kernel(times), atol=0.08)


def test_the_italian_readers_move_like_a_typewriter(data, cli, tmp_path, open_page):
    folder = data / "behaviour/fixations_drift"
    fixations, boxes = folder / "fixations.csv", folder / "word_boxes.csv"
    assert cli("scanpath", fixations, "--boxes", boxes, "--mark", "length", "-o", "out")[0] == 0
    models = gp.load_result("out")["models"].set_index("model")
    assert (models.loc[["hawkes", "shift", "reader"], "step_low"] > 0).all()
    assert models.loc["shift", "low"] > 1
    page = open_page(tmp_path / "out/report.html")
    before = page.locator(".gaze canvas").screenshot()
    page.locator(".gaze input").fill("40")
    assert page.locator(".gaze canvas").screenshot() != before
    simulated = gp.simulate_scanpaths("out", model="shift")
    assert 60 < simulated.groupby("reader")["x"].diff().median() < 140
    assert_allclose(
        gp.load_data("carr2022", "fixations")[["x", "y"]], gp.read_table(fixations)[["x", "y"]]
    )
    assert_allclose(gp.load_data("carr2022").iloc[:, 3:], gp.read_table(boxes).iloc[:, 4:])
