"""Each file in the shared ``inputs`` folder gives the result that its README states."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gardenpath as gp
from gardenpath.analyses.design import build_design
from gardenpath.analyses.observations import observe
from gardenpath.analyses.variables import Variables
from gardenpath.analyses.word_table import WordTable


@pytest.fixture
def annotated(data):
    def annotated(name, predictor="surprisal", **options):
        return gp.annotate(
            gp.read_stimuli(data / "inputs" / name), predictor, unit="nats", **options
        )

    return annotated


def test_curly(annotated):
    expected = [6.65, 3.13, 46.06, 3.77, 4.88, 18.18, 6.37, 4.76, 0.75]
    assert_allclose(
        annotated("text_curly.txt", "surprisal:boundary=raw")["surprisal"], expected, atol=0.01
    )


def test_layout(annotated):
    clean = gp.annotate("The cat sat on the mat.", "surprisal", unit="nats")
    assert_allclose(annotated("text_layout.txt")["surprisal"], clean["surprisal"])


@pytest.mark.parametrize("options", ["", ":window=33,overlap=5"])
def test_long(annotated, data, tiny, options):
    table = annotated("text_long.txt", "surprisal" + options, model=tiny)
    assert table["word"].tolist() == (data / "inputs/text_long.txt").read_text("utf-8").split()
    assert np.isfinite(table["surprisal"]).sum() == 680


def test_missing_lookalikes_and_lone_quotes(annotated):
    assert annotated("words_missing_lookalikes.csv", "length")["length"].tolist() == [
        4,
        2,
        2,
        4,
        7,
        4,
        5,
        2,
        2,
        3,
        2,
        3,
    ]
    assert (annotated("words_lone_quotes.tsv", "length")["word"] == '"').tolist() == [
        0,
        0,
        1,
        0,
        0,
        1,
        0,
    ]


def test_shuffled(annotated):
    table = annotated("words_shuffled.csv")
    texts = ["While the cook stirred the soup boiled over onto the floor.", "Nobody noticed."]
    expected = gp.annotate(texts, "surprisal", unit="nats")["surprisal"]
    assert table["position"].tolist()[:3] == [1, 1, 10]
    assert_allclose(table.sort_values(["text", "position"])["surprisal"], expected, atol=1e-4)


def test_textgrids(data, write):
    def timed(name, **options):
        return (
            gp.read_stimuli(data / "inputs" / name, **options)
            .rows[["word", "onset", "offset"]]
            .to_numpy()
            .tolist()
        )

    assert timed("grid_utf16.TextGrid") == [
        ["Zoë", 0.25, 0.6],
        ["said", 0.6, 0.9],
        ['"hush"', 1.1, 1.7],
    ]
    assert len(timed("grid_short_aligner.TextGrid")) == 4
    joined = timed("grid_short_aligner.TextGrid", transcript=write("a.txt", "Rose's dog barked."))
    assert joined == [["Rose's", 0.1, 0.5], ["dog", 0.5, 0.8], ["barked.", 1.0, 1.4]]


def test_zero_based_reading_times(annotated, data):
    table = annotated("words_shuffled.csv", "length")
    times = gp.read_responses(data / "inputs/rt_zero_based.csv", "rt")
    with pytest.raises(gp.InputError, match="--offset 1"):
        gp.compare(table, times, baseline="1", add="length")
    words = WordTable(table, stimulus_column=None, position_column=None)
    observed = observe(words, times, where=None, on=None, offset=1)
    assert observed.participants == 2
    assert sorted(observed.dropped) == [("rt", "empty", 1), ("rt", "zero or negative", 2)]
    assert_allclose(observed.means[:4, 0], [320, np.nan, 371, 432.5])
    design = build_design(Variables(words), "length", {}, spillover=1)
    assert design.baseline["lag(length, 1)"][2] == len("the")
