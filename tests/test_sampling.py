from collections import Counter
from dataclasses import dataclass
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from toys import next_log_probabilities

import gardenpath as gp
from gardenpath.lm import sampling
from gardenpath.lm.decoders import Distributions, noise_width
from gardenpath.lm.kernels import softmax_sums
from gardenpath.lm.sampler import Sampler
from gardenpath.lm.sites import sites
from gardenpath.lm.texts import Texts, Tokenised
from gardenpath.predictors import Entropy
from gardenpath.stats.distances import ngram_distances

TEXT = "ab ba a bab"


def annotate(text, predictors, model, **options):
    return gp.annotate(text, predictors, model=model, unit="nats", **{"cache": False} | options)


def draws_of(model, text, after=False, **options):
    words = text.split()
    places = np.arange(len(words))
    texts = Tokenised(gp.load_model(model), Texts(words, places > 0, places == 0))
    found = sites(texts, places.tolist(), Sampler(**options), after=after)
    return texts, sorted(found, key=lambda site: site.word)


@pytest.mark.parametrize(
    ("decoder", "warper"),
    [
        ({}, None),
        ({"temperature": 0.75}, transformers.TemperatureLogitsWarper(0.75)),
        ({"top_k": 50}, transformers.TopKLogitsWarper(50)),
        ({"top_p": 0.8}, transformers.TopPLogitsWarper(0.8)),
        ({"typical": 0.3}, transformers.TypicalLogitsWarper(0.3)),
    ],
)
def test_decoders_give_the_distributions_of_transformers(decoder, warper):
    torch.manual_seed(0)
    logits = 3 * torch.randn(2, 3072)
    expected = (warper(None, logits) if warper else logits).softmax(1)
    head = SimpleNamespace(
        logits=lambda _: logits.clone().split([2048, 1024], 1), sums=softmax_sums
    )
    found = Distributions(head, None, Sampler(samples=2, length=1, **decoder))
    every, noise = torch.arange(3072), torch.empty(40_000, noise_width(3072)).exponential_()
    given, log_probabilities = found.draw(every * 0, noise[:3072], every)
    assert given.equal(every)
    assert_allclose(log_probabilities.exp(), expected[0], atol=1e-6)
    assert_allclose(found.entropies, torch.special.entr(expected).sum(1), atol=1e-4)
    rows = torch.ones(40_000, dtype=int)
    shares = found.draw(rows, noise, -rows)[0].bincount(minlength=3072) / 40_000
    assert ((shares - expected[1]).abs() <= 5 * (expected[1] / 40_000).sqrt() + 1e-4).all()
    assert shares[expected[1] == 0].sum() == 0


def enumerated(model, context, length):
    """Every continuation, with its probability."""
    end = gp.load_model(model).vocabulary.end
    found = {(): 1.0}
    for _ in range(length):
        for tokens in [tokens for tokens in found if end not in tokens]:
            own, following = found.pop(tokens), next_log_probabilities(model, [*context, *tokens])
            found |= {(*tokens, t): own * np.exp(p) for t, p in enumerate(following)}
    return found


def test_samples_follow_the_model_and_stop_at_the_end_of_text(toy):
    texts, [_, site] = draws_of(toy, "ab ba", samples=8000, length=2)
    exact = enumerated(toy, [*texts.lead, *texts.spelled[0]], 2)
    drawn = site.before[0].alternatives
    rows = [tuple(t for t in row if t >= 0) for row in drawn.tokens.tolist()]
    counts = Counter(rows)
    assert set(counts) <= set(exact)
    assert all(abs(counts[t] / 8000 - p) < 4.5 * np.sqrt(p / 8000) + 3e-4 for t, p in exact.items())
    assert_allclose(drawn.log_probabilities, np.log([exact[row] for row in rows]), atol=1e-4)


def test_sequence_measures_match_enumeration(toy):
    names = ["sequence_entropy", "sequence_information_value", "responsive"]
    options = ":samples=4000,length=3"
    chosen = [names[0] + options, names[1] + options]
    row = annotate("ba", [*chosen, f"{chosen[1]},kind=responsive,as=responsive"], toy).iloc[0]
    model = gp.load_model(toy)
    exact = enumerated(toy, [model.vocabulary.start], 3)
    p, table = np.array(list(exact.values())), model.network.model.get_input_embeddings().weight

    def direction(tokens):
        kept = [t for t in tokens if t != model.vocabulary.end] or list(tokens)
        return torch.nn.functional.normalize(table[kept].mean(0), dim=0).numpy()

    mean = p @ np.array([direction(tokens) for tokens in exact])
    word = direction(model.vocabulary.encode(["ba"])[0])
    for name, value in zip(names, [-p @ np.log(p), 1 - mean @ mean, 1 - mean @ word], strict=True):
        assert abs(row[name] - value) < 4 * row[f"{name}_se"] < 0.1


@pytest.mark.parametrize(
    "name", ["entropy", "expected_probability", "information_value", "expected_information_value"]
)
def test_sampled_estimates_scatter_around_the_closed_form_as_their_errors_say(toy, name):
    sampled = [f"{name}:samples=300,seed={seed},as=s{seed}" for seed in range(25)]
    table = annotate(TEXT, [name, *sampled], toy)
    z = np.array([(table[f"s{n}"] - table[name]) / table[f"s{n}_se"] for n in range(25)])
    assert abs(z.mean()) < 0.35  # 100 values, so 3.5 standard errors
    assert 0.75 < z.std() < 1.25


def test_golden_values(gpt2):
    similar = [f"similarity_surprisal:alpha={a},as=a{a}" for a in (1, 8, 32)]
    sampled = [
        "sequence_entropy:samples=2,length=1",
        "information_value:protocol=published,samples=500",
        "ias:protocol=published,horizons=1,layers=0,calibration=none,samples=500,errors=true",
    ]
    row = annotate("Anne lost control", similar + sampled, gpt2.source.name).iloc[-1]
    assert_allclose(row[["a1", "a8", "a32"]].tolist(), [0.4611, 3.1700, 3.9466], atol=1e-3)
    assert row["sequence_entropy"] == pytest.approx(3.5904, abs=1e-3)
    for name in ("information_value", "ias_h1_l0"):
        assert abs(row[name] - 0.06505) < 4 * row[f"{name}_se"] < 0.01


def test_a_rerun_repeats_and_other_texts_change_nothing(tiny):
    chosen, text = "sequence_entropy:samples=20", "The ferry left early."
    alone = annotate(text, chosen, tiny)["sequence_entropy"]
    assert alone.equals(annotate(text, chosen, tiny)["sequence_entropy"])
    together = annotate(["Rain came.", "The ferry sank.", text], chosen, tiny)["sequence_entropy"]
    assert_allclose(together.tail(4), alone, atol=1e-4)
    assert not np.allclose(annotate(text, chosen, tiny, seed=1)["sequence_entropy"], alone)


def test_users_own_measure(toy):
    def starts_alike(alternatives, word):
        return alternatives.tokens[:, 0] == word.tokens[0, 0]

    own = gp.generalised_surprisal(
        "own", starts_alike, lambda p: -np.log(p), samples=5000, length=1
    )
    table = annotate("a a", [own, "surprisal:boundary=raw"], toy, cache=True)
    assert (abs(table["own"] - table["surprisal"]) < 4 * table["own_se"]).all()
    assert table.attrs["provenance"]["own"]["settings"]["scoring"] == "starts_alike"
    with pytest.raises(gp.InputError, match="one number for each"):
        annotate("a", gp.generalised_surprisal("bad", lambda a, w: 1.0), toy)


def test_a_users_subclass_is_never_served_from_the_cache(toy):
    for value in (1.0, 2.0):

        @dataclass(frozen=True)
        class Edited(Entropy):
            def score(self, alternatives, word, value=value):
                return np.full(len(alternatives), value)

        assert annotate("a", Edited(samples=2), toy, cache=True)["entropy"].item() == value


def test_contextual_states_are_those_of_a_plain_pass(toy):
    texts, [_, site] = draws_of(toy, "ab bab", samples=6, length=3, layer=1)
    context = [*texts.lead.tolist(), *texts.spelled[0]]
    for drawn in (site.before[0].alternatives, site.before[0].actual):
        for tokens, state in zip(drawn.sequences, drawn.states, strict=True):
            direct = texts.model.network.model(
                torch.tensor([context + tokens]), output_hidden_states=True
            )
            assert_allclose(state, direct.hidden_states[1][0, len(context) :].mean(0), atol=1e-4)


@pytest.mark.parametrize("similarity", ["static", "contextual", "orthographic"])
def test_similarity_surprisal_rises_with_alpha_to_raw_surprisal(toy, similarity):
    alphas = (0.25, 1, 8, 5000)
    chosen = [f"similarity_surprisal:similarity={similarity},alpha={a},as=a{a}" for a in alphas]
    table = annotate("ab ab ab", [*chosen, "surprisal:boundary=raw"], toy)
    values = table[[*(f"a{a}" for a in alphas), "surprisal"]].to_numpy()
    assert (np.diff(values, prepend=0) > -1e-5).all()
    # In the toy, other tokens can spell the same word, and so be as similar as itself.
    if similarity != "orthographic":
        assert_allclose(values[:, -2], values[:, -1], atol=1e-2)


def test_static_similarity_is_a_warped_information_value(toy):
    table = annotate("a a", ["similarity_surprisal", "information_value"], toy)
    assert_allclose(
        table["similarity_surprisal"], -np.log(1 - table["information_value"] / 2), atol=1e-5
    )


@pytest.mark.parametrize(
    ("unit", "summary", "distance"),
    [("tokens", "mean", "cosine"), ("words", "min", "cosine"), ("tokens", "max", "euclidean")],
)
def test_ias_equals_its_definition(toy, unit, summary, distance):
    from scipy.spatial.distance import cdist

    options = f"horizon_unit={unit},summary={summary},distance={distance},calibration=stimuli"
    chosen = gp.predictors.registry.parse(f"ias:samples=5,horizons=1,3,layers=0,2,{options}")
    text = "ab ba a bab b ab"
    table = annotate(text, chosen, toy)
    texts, found = draws_of(toy, text, after=True, **vars(chosen.sampler()))

    def edges(tokens):
        starts = texts.model.vocabulary.starts_word
        return [n for n, t in enumerate(tokens) if not n or unit == "tokens" or starts[t]] + [
            len(tokens)
        ]

    def cut(tokens, horizon):
        return tokens[: edges(tokens)[min(horizon, len(edges(tokens)) - 1)]]

    def states(tokens, layer):
        output = texts.model.network.model(torch.tensor([tokens]), output_hidden_states=True)
        return output.hidden_states[layer][0].numpy()

    for horizon, layer in product((1, 3), (0, 2)):
        whole, bounds = states(texts.tokens.tolist(), layer), edges(texts.tokens.tolist())
        windows = np.array(
            [whole[a:b].mean(0) for a, b in zip(bounds, bounds[horizon:], strict=False)]
        )
        for site in found:
            before = [cut(a, horizon) for a in site.before[0].alternatives.sequences]
            after = [
                texts.spelled[site.word] + cut(a, horizon - 1)
                for a in site.after.alternatives.sequences
            ]
            a, b = (
                (np.array([states(one, layer).mean(0) for one in side]) - windows.mean(0))
                / windows.std(0, ddof=1)
                for side in (before, after)
            )
            expected = getattr(cdist(a, b, distance), summary)()
            assert table[f"ias_h{horizon}_l{layer}"][site.word] == pytest.approx(
                expected, rel=1e-3, abs=1e-4
            )


def test_calibration_is_stored_and_can_be_used_again(toy, tmp_path):
    chosen = "ias:samples=4,horizons=1-2,calibration="
    first = annotate([TEXT, "b ab"], chosen + "stimuli", toy)
    gp.write_table(first, tmp_path / "words.tsv")
    again = annotate("b ab", chosen + str(tmp_path / "words.tsv"), toy)
    assert_allclose(again.filter(like="ias_"), first.filter(like="ias_").tail(2), atol=1e-5)
    with pytest.raises(gp.InputError, match="these horizons"):
        annotate("b", f"ias:horizons=3,calibration={tmp_path / 'words.tsv'}", toy)


def test_the_published_protocol_calibrates_on_the_stimuli_as_running_text(toy, write):
    chosen, texts = "ias:samples=4,horizons=1-2,protocol=published", [TEXT, "b ab"]
    joined = annotate(texts, f"{chosen},calibration={write('all.txt', ' '.join(texts))}", toy)
    assert_allclose(annotate(texts, chosen, toy).filter(like="ias_"), joined.filter(like="ias_"))


def test_texts_longer_than_the_model_are_sampled_to_their_end(toy):
    table = annotate(
        " ".join(["ab", "b"] * 200), ["sequence_entropy:samples=2,length=1", "entropy"], toy
    )
    same = np.isclose(table["sequence_entropy"], table["entropy"], atol=1e-4)
    assert table["sequence_entropy"].notna().all()
    assert (same == (table["context_tokens"] < 256 - 64)).mean() > 0.98


def test_an_interrupted_job_resumes(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("GARDENPATH_CACHE", str(tmp_path))
    text, chosen, totals = " ".join(["ab", "b"] * 10), "sequence_entropy:samples=8", []

    def stop(task, done, total):
        if done == 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        annotate(text, chosen, toy, cache=True, progress=stop)
    [journal] = tmp_path.rglob("*.jsonl")
    journal.write_bytes(journal.read_bytes()[:-4])
    resumed = annotate(text, chosen, toy, cache=True, progress=lambda _, d, n: totals.append(n))
    assert set(totals) == {9}
    pd.testing.assert_frame_equal(resumed, annotate(text, chosen, toy), atol=1e-5)


@pytest.mark.parametrize("calibration", ["none", "stimuli"])
def test_equal_samplers_share_one_round(toy, monkeypatch, calibration):
    rounds, draw = [], sampling.draw
    monkeypatch.setattr(sampling, "draw", lambda *given: rounds.append(1) or draw(*given))
    chosen = [f"ias:calibration={calibration}", "alternatives", "ias:calibration=none,as=m"]
    table = annotate(" ".join([TEXT] * 3), chosen, toy)
    assert len(rounds) == 1
    assert table["alternatives"].str.match(r"\d+% ").all()


def test_ngram_distances():
    pair = [["a", "b", "c"]], [["a", "b", "d"], ["a", "a"], []]
    assert_allclose(ngram_distances(*pair, 1), [[1 / 3, 2 / 5, 1]])
    assert_allclose(ngram_distances(*pair, 2), [[1 / 2, 1, 1]])
    assert np.isnan(ngram_distances(*pair, 4)).all()


def test_alternative_utterances_end_with_their_sentence(gpt2):
    _, [*_, site] = draws_of(
        gpt2.source.name, "It rained. We", samples=12, length=30, sentence=True
    )
    texts = site.before[0].alternatives.texts
    assert not any("\n" in text for text in texts)
    assert sum(text.rstrip('"”').endswith(tuple(".?!")) for text in texts) >= 7
    assert all(gp.annotate(text, "length")["sentence_index"].max() == 1 for text in texts if text)


@pytest.mark.parametrize(
    "options",
    [
        "n=2,top_p=0.9",
        "distance=syntactic",
        "distance=semantic,embedder=sentence-transformers/all-MiniLM-L6-v2",
    ],
)
def test_utterance_information_value(tiny, options):
    chosen = f"utterance_information_value:samples=6,length=5,{options}"
    table = annotate(
        "The ferry left. Nobody waved at it.",
        [f"{chosen},as=u", f"{chosen},summary=min,as=low"],
        tiny,
    )
    assert (table.groupby("sentence_index")["u"].nunique() == 1).all()
    assert ((table["low"] >= 0) & (table["low"] <= table["u"]) & (table["u"] <= 2)).all()
    assert_allclose(table["u_deviation"], abs(table["u"] - table["u_expected"]))
    assert_allclose(table["u_informativeness"], table["u_out_of_context"] - table["u"])
    # The first sentence has no context to lose.
    assert table["u_informativeness"][0] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    ("predictor", "message"),
    [
        ("sequence_entropy:samples=1", "2 to 10,000 samples"),
        ("sequence_entropy:length=200", "too few for continuations"),
        ("surprisal:samples=50", "is exact"),
        ("ias:layers=7", "from 0 to 2"),
        ("ias:horizons=two", "Give numbers"),
        ("ias:calibration=stimuli", "too short"),
        ("ias:calibration=absent.txt", "cannot be read"),
        ("information_value:layer=1", "embedding=contextual"),
        ("similarity_surprisal:alpha=0", "above 0"),
        ("utterance_information_value:top_p=2", "at most 1"),
    ],
)
def test_bad_settings_are_named(toy, predictor, message):
    with pytest.raises(gp.InputError, match=message):
        annotate("a b", predictor, toy)
