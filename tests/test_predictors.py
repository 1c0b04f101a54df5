from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import oracle
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gardenpath as gp
from gardenpath.lm.model import LanguageModel
from gardenpath.predictors import Frequency, Length, Surprisal
from gardenpath.predictors.base import Predictor
from gardenpath.predictors.registry import registered

EXACT = [
    *("context_tokens", "entropy", "expected_information_value", "expected_probability"),
    *("information_value", "probability", "similarity_surprisal", "surprisal"),
]
QUICK = {
    "alternatives": "samples=4,length=2",
    "ias": "samples=4,horizons=1-2,calibration=none",
    "sequence_entropy": "samples=4",
    "sequence_information_value": "samples=4",
    "utterance_information_value": "samples=4,length=3",
}
# These depend on later words, as they read the whole sentence.
WHOLE_SENTENCE = ("cfg", "ccg")
EVERY = [f"{name}:{QUICK.get(name, '')}" for name in registered() if name not in WHOLE_SENTENCE]
STORY = "The ferry left early. Nobody waved, and the gulls followed it."


@pytest.fixture
def passes(monkeypatch):
    calls, measure = [], LanguageModel.measure
    monkeypatch.setattr(
        LanguageModel, "measure", lambda *a, **k: calls.append(1) or measure(*a, **k)
    )
    return calls


def test_all_exact_measures_come_from_one_pass_and_record_their_origin(tiny, passes):
    table = gp.annotate(STORY, EXACT, model=tiny, cache=False)
    assert len(passes) == 1
    assert set(table.attrs["provenance"]) == set(EXACT)
    record = table.attrs["provenance"]["surprisal"]
    assert (record["model"], record["unit"], record["settings"]["boundary"]) == (
        tiny,
        "bits",
        "corrected",
    )
    assert record["revision"].startswith("sha256:")
    assert_allclose(table["probability"], 2 ** -table["surprisal"])


def test_later_words_and_other_texts_change_nothing(tiny):
    short = gp.annotate(STORY, EVERY, model=tiny)
    longer = gp.annotate([STORY + " Then rain came.", "The ferry sank."], EVERY, model=tiny)
    pd.testing.assert_frame_equal(longer.head(len(short)), short, atol=2e-3)


def test_every_predictor_takes_an_empty_text_and_comes_back_from_the_cache(tiny, tmp_path):
    first = gp.annotate(STORY, EVERY, model=tiny)
    assert list(gp.annotate("", EVERY, model=tiny).columns) == list(first.columns)
    again = gp.annotate(STORY, EVERY, model=tiny)
    pd.testing.assert_frame_equal(first, again)
    assert first.attrs == again.attrs
    gp.write_report(first, tmp_path / "report.html")
    assert "Meister, Giulianelli" in (tmp_path / "report.html").read_text("utf-8")


def test_cache_follows_content_and_settings(tiny, passes, tmp_path, monkeypatch):
    monkeypatch.setenv("GARDENPATH_CACHE", str(tmp_path))
    first = gp.annotate(STORY, "surprisal", model=tiny)
    again = gp.annotate(STORY, "surprisal", model=tiny)
    pd.testing.assert_frame_equal(first, again)
    assert (len(passes), again.attrs) == (1, first.attrs)
    assert_allclose(
        gp.annotate(STORY, "surprisal", model=tiny, unit="nats")["surprisal"],
        first["surprisal"] * np.log(2),
    )
    assert len(passes) == 1
    gp.annotate(STORY + " x", "surprisal", model=tiny)
    gp.annotate(STORY, "surprisal:boundary=raw", model=tiny)
    assert len(passes) == 3
    for entry in tmp_path.rglob("*.parquet"):
        entry.write_bytes(entry.read_bytes()[:50])
    pd.testing.assert_frame_equal(gp.annotate(STORY, "surprisal", model=tiny), first)


def test_contexts(tiny):
    rows = pd.DataFrame({"word": STORY.split(), "line": [1] * 6 + [2] * 5})
    for context, cuts in {"sentence": [4], "line": [6], "none": range(1, 11)}.items():
        pieces = [" ".join(piece) for piece in np.split(STORY.split(), cuts)]
        table = gp.annotate(rows, Surprisal(tiny, context=context))
        assert_allclose(
            table["surprisal"], gp.annotate(pieces, Surprisal(tiny))["surprisal"], atol=1e-4
        )


def test_unspaced_rows_get_no_spaces_and_no_correction(tiny):
    words = ["我们", "昨天", "买了", "3", "本书", "。"]
    table = gp.annotate(pd.DataFrame({"word": words}), [Surprisal(tiny)], unit="nats")
    assert table["word"].tolist() == words
    assert table["surprisal"].sum() == pytest.approx(
        oracle.measures(tiny, "".join(words))["raw"].sum(), abs=1e-3
    )


def test_accents_stored_apart_give_the_same_values_in_their_own_spelling(tiny):
    chosen = ["length", "frequency", "surprisal", "focal:beam=2"]
    joined, apart = (gp.annotate(f"A caf{e} shut", chosen, model=tiny) for e in ("é", "e\u0301"))
    assert apart["word"][1] == "cafe\u0301"
    assert joined.drop(columns="word").equals(apart.drop(columns="word"))


def test_straightening_changes_the_values_and_not_the_labels(tiny):
    curly = gp.annotate("She didn’t “stop”.", "surprisal:straighten=true", model=tiny)
    straight = gp.annotate('She didn\'t "stop".', "surprisal", model=tiny)
    assert_allclose(curly["surprisal"], straight["surprisal"])
    assert curly["word"].tolist() == ["She", "didn’t", "“stop”."]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.text(st.sampled_from(" \t\n\u00a0aé’“—🦉.\u0301\u200b<|>"), max_size=30))
def test_every_word_returns_once_with_a_finite_value(tiny, text):
    table = gp.annotate([text], ["length", "surprisal"], model=tiny, cache=False)
    assert table["word"].tolist() == text.split()
    assert np.isfinite(table["surprisal"]).all()


def test_an_empty_cell_has_no_values_and_shifts_none(tiny):
    table = gp.annotate(pd.DataFrame({"word": ["The", None, "ferry"]}), EVERY, model=tiny)
    assert table.loc[1, list(table.attrs["provenance"])].isna().all()
    assert_allclose(
        table["surprisal"].dropna(),
        gp.annotate("The ferry", "surprisal", model=tiny)["surprisal"],
        atol=1e-4,
    )


def test_length_position_and_frequency():
    table = gp.annotate(
        "Zoe\u0308 saw THE xqzzyv. — “The” end",
        [
            Length(),
            "length:punctuation=false,as=letters",
            "position",
            "position:within=text,as=n",
            Frequency("en"),
        ],
    )
    assert table["length"].tolist() == [3, 3, 3, 7, 1, 5, 3]
    assert table["letters"].tolist() == [3, 3, 3, 6, 0, 3, 3]
    assert table["position"].tolist() == [1, 2, 3, 4, 1, 2, 3]
    assert table["n"].tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert_allclose(table["frequency"][2:6], [7.73, 1.0, np.nan, 7.73])


def test_subtlex_table(write):
    path = write("list.csv", "Word,FREQcount\nThe,4\nthe,90\nnull,2\n")
    table = gp.annotate("THE null, unseen", f"frequency:table={path}")
    assert_allclose(table["frequency"], np.log10(np.array([95, 3, 1]) / 98 * 1e9))


def test_another_script_needs_its_language():
    with pytest.raises(gp.InputError, match="--language"):
        gp.annotate("Мама мыла раму", "frequency")
    assert gp.annotate("Мама мыла раму", "frequency", language="ru")["frequency"].min() > 2
    assert (
        gp.annotate(pd.DataFrame({"word": ["我们"]}), "frequency", language="zh")["frequency"][0]
        > 5
    )


def test_a_transcript_without_times_gets_sentences_from_the_model():
    sentences = [
        "we drove to the coast on friday and slept in the car",
        "it was much colder than we had expected",
        "my brother wanted to go home right away",
        "i told him that we should wait until the morning",
        "there was nobody else on the beach",
        "we made a small fire and cooked some fish",
        "he has never asked me to take him camping again",
    ]
    found = gp.annotate(" ".join(sentences), "position")["sentence_index"]
    ends = set(np.cumsum([len(sentence.split()) for sentence in sentences[:-1]]))
    cuts = set(np.flatnonzero(np.diff(found)) + 1)
    assert len(cuts & ends) >= 3 and len(cuts - ends) <= 2


@pytest.mark.parametrize(
    ("predictors", "message"),
    [
        (["suprisal"], "Did you mean 'surprisal'"),
        (["surprisal:boundry=raw"], "Did you mean 'boundary'"),
        (["surprisal:boundary=none"], "corrected, raw"),
        (["surprisal:window=big"], "whole number"),
        (["surprisal:window=9999"], "2 to 1024"),
        (["surprisal:context=line"], "no column 'line'"),
        (["length", "length"], "already a column"),
        (["length:as=word"], "already a column"),
    ],
)
def test_bad_predictors(tiny, predictors, message):
    with pytest.raises(gp.InputError, match=message):
        gp.annotate(STORY, predictors, model=tiny)


def test_a_users_own_predictor():
    @dataclass(frozen=True)
    class Repetition(Predictor):
        """Number of earlier occurrences of the word."""

        name: ClassVar = "repetition"
        units: ClassVar = {"repetition": "count"}

        def __call__(self, batch):
            words = batch.words
            return {
                "repetition": words.groupby([words.stimulus_id, words.word.str.casefold()])
                .cumcount()
                .to_numpy()
            }

    assert gp.annotate(["A b a", "a"], Repetition())["repetition"].tolist() == [0, 0, 1, 0]
