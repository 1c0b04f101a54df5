import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from toys import TOKENS, next_log_probabilities

import gardenpath as gp
from gardenpath.lm.beam import Path, byte_surprisals
from gardenpath.lm.spellings import Spellings
from gardenpath.predictors.character_measure import CharacterMeasure, Letters

ANNE = "Anne lost control and laughed."


def independent(tokens, text, beam):
    """Read a text under a model whose tokens are independent."""
    spellings = Spellings(list(tokens))
    ordered = np.array(list(tokens.values()))[spellings.tokens]
    reader = byte_surprisals(Path(0.0, 0), len(text), beam)
    try:
        while True:
            for path in next(reader):
                path.node = 0
                path.learn(ordered, text, spellings)
    except StopIteration as done:
        return np.array(done.value)


def test_prefix_probabilities_of_independent_tokens():
    values = independent({b"a": 0.5, b"b": 0.3, b"ab": 0.2}, b"ab", np.inf)
    assert_allclose(np.exp(-values.cumsum()), [0.7, 0.35])


def test_a_dead_beam_is_widened_and_earlier_values_stay():
    tokens = {b"a": 0.01, b"b": 0.01, b"c": 0.01, b"abb": 0.97}
    values = independent(tokens, b"abc", 1)
    assert np.isfinite(values).all()
    assert_allclose(values[:2], independent(tokens, b"ab", 1))
    assert np.isnan(independent(tokens, b"azb", 1)).tolist() == [False, True, True]


def prefix_probability(model, text, tokens=(0,)):
    if not text:
        return 1.0
    total = 0.0
    for token, value in enumerate(next_log_probabilities(model, list(tokens))):
        piece = TOKENS[token].replace("Ġ", " ")
        if token and (piece.startswith(text) or text.startswith(piece)):
            total += np.exp(value) * prefix_probability(model, text[len(piece) :], (*tokens, token))
    return total


@pytest.mark.parametrize("text", ["abab ab", "bab a bab"])
def test_an_unlimited_beam_matches_enumeration(toy, text):
    found = gp.character_surprisal(text, model=toy, unit="nats", beam=0)
    exact = [-np.log(prefix_probability(toy, text[: n + 1])) for n in range(len(text))]
    assert "".join(found["character"]) == text
    assert_allclose(found["surprisal"].cumsum(), exact, atol=1e-4)


def test_next_characters_and_the_end_of_text_sum_to_one(toy):
    table = gp.character_surprisal(["aba", "abb", "ab a"], model=toy, unit="nats", beam=0)
    third = np.exp(-table.loc[table["character_index"] == 3, "surprisal"]).sum()
    ends = sum(
        np.exp(sum(next_log_probabilities(toy, path[:n])[path[n]] for n in range(1, len(path))))
        for path in ([0, 1, 2, 0], [0, 4, 0])
    )
    assert third + ends / prefix_probability(toy, "ab") == pytest.approx(1, abs=1e-4)


def test_golden_values_and_awkward_characters(gpt2):
    table = gp.character_surprisal([ANNE, "“Yes” 我们🦉 <|endoftext|>"], unit="nats")
    assert_allclose(table["surprisal"][:6], [2.817, 2.196, 3.244, 2.185, 0.481, 6.609], atol=1e-3)
    assert np.isfinite(table["surprisal"]).all()
    words = gp.annotate(ANNE, ["focal:space=trailing", "surprisal"], unit="nats")
    assert_allclose(words["focal"][:4], words["surprisal"][:4], atol=0.03)


@pytest.mark.parametrize("model", ["EleutherAI/pythia-70m", "HuggingFaceTB/SmolLM2-135M"])
def test_other_vocabularies_sum_to_about_their_token_surprisal(model):
    words = gp.annotate(
        "She saw the café.", ["focal", "surprisal:boundary=raw"], model=model, unit="nats"
    )
    assert -0.05 < words["surprisal"].sum() - words["focal"].sum() < 1.5


def test_any_length_and_any_batch(toy):
    text = " ".join(["ab", "bab", "a"] * 120)
    long = gp.character_surprisal([text, "b ab"], model=toy)["surprisal"]
    assert np.isfinite(long).all()
    assert_allclose(long[:98], gp.character_surprisal(text[:98], model=toy)["surprisal"], atol=1e-4)


@pytest.fixture
def area(monkeypatch, tiny):
    """Spell out the characters that each word's value sums."""
    read = CharacterMeasure._read

    def numbered(self, batch):
        own = read(self, batch)
        return Letters(
            own.text, 2.0 ** np.arange(len(own.text)), own.starts, own.stops, own.has_space
        )

    def area(options, given=ANNE, text=ANNE):
        values = gp.annotate(given, f"focal:beam=1,{options}", model=tiny, unit="nats", cache=False)
        return [
            None
            if np.isnan(value)
            else "".join(c for n, c in enumerate(text) if int(value) >> n & 1)
            for value in values["focal"]
        ]

    monkeypatch.setattr(CharacterMeasure, "_read", numbered)
    return area


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("area=fixed,space=trailing", ["Ann", "los", "con", "and", "lau"]),
        ("area=dynamic7,space=trailing", ["Anne ", "lost ", "contr", "and", "laugh"]),
        ("area=dynamic8,space=trailing", ["Anne ", "lost ", "contro", "and ", "laughe"]),
        ("area=full", ["Anne", " lost", " control", " and", " laughed."]),
        ("area=ahead3", ["Anne lo", " lost co", " control an", " and la", " laughed."]),
        (
            "area=ahead",
            ["Anne lost", " lost control", " control and", " and laughed.", " laughed."],
        ),
    ],
)
def test_focal_areas(area, options, expected):
    assert area(options) == expected


def test_regions_spans_and_the_ends_of_texts(area):
    rows = pd.DataFrame(
        {"word": ANNE.split(), "part": ["An", "", "-1:3", "and", "ed"], "block": [1, 1, 2, 2, 3]}
    )
    assert area("span=part", rows) == ["An", None, " con", "and", "ed"]
    assert area("region=block", rows) == [*["Anne lost"] * 2, *[" control and"] * 2, " laughed."]
    assert area("area=ahead7", ["a bc", "de f"], "a bcde f") == ["a bc", " bc", "de f", " f"]
    with pytest.raises(gp.InputError, match="2 times in 'Anne'"):
        area("span=part", rows.assign(part="n"))


def test_unspaced_words_sum_to_the_text(tiny):
    words = gp.annotate(pd.DataFrame({"word": ["我们", "买了", "书"]}), "focal", model=tiny)
    whole = gp.character_surprisal("我们买了书", model=tiny)
    assert words["focal"].sum() == pytest.approx(whole["surprisal"].sum(), abs=1e-3)


def test_published_character_surprisals(data, gpt2):
    folder = data / "behaviour/focal_areas"
    texts = (folder / "stimuli/ucl.txt").read_text().splitlines()[:12]
    lines = (folder / "char_surprisals/ucl_surprisals_k5.gpt2.txt").read_text().splitlines()
    published = [float(line.rsplit(" ", 1)[1]) for line in lines if line and "<EOS>" not in line]
    ours = gp.character_surprisal(texts, unit="nats")["surprisal"]
    assert np.quantile(abs(ours - published[: len(ours)]), 0.9) < 0.01
