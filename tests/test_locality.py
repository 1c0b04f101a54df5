from collections import Counter
from dataclasses import replace
from functools import cache
from math import log2

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gardenpath as gp
from gardenpath.analyses.locality.presets import PRESETS
from gardenpath.stats.locality.corpus import FIXED, RANDOM, Corpus, permutation
from gardenpath.stats.locality.kneser_ney import local_entropies

GOLDEN = gp.Automaton([1, 0], [[[0, 0.6], [0.2, 0]], [[0.2, 0], [0, 0.6]]], [0.2, 0.2])


def test_the_golden_values():
    assert_allclose([*GOLDEN.visits, GOLDEN.mean_length], [2, 3, 4])
    assert_allclose(
        [GOLDEN.string_entropy, GOLDEN.next_symbol_entropy], [6.85475, 1.37095], atol=1e-5
    )
    assert_allclose(
        gp.locality(GOLDEN, order=4)["local_entropy"]["entropy"],
        [1.48198, 1.45984, 1.44283],
        atol=1e-5,
    )
    with pytest.raises(gp.InputError, match="never stops"):
        gp.Automaton([1], [[[1]]], [0])


@pytest.mark.parametrize("automaton", [GOLDEN, gp.Automaton.random(5, 6)])
def test_exact_entropies_match_a_large_samples(automaton):
    sample = automaton.sample(int(1e6 / automaton.mean_length), np.random.default_rng(0))
    found = local_entropies(sample, 4, np.arange(len(sample.lengths)) % 2 == 0)
    exact = [automaton.local_entropy(m) for m in range(1, 5)]
    assert_allclose(found, np.transpose([exact, exact]), atol=0.007)
    assert automaton.cross_entropy(sample) == pytest.approx(
        automaton.next_symbol_entropy, abs=0.005
    )
    assert sample.lengths.mean() == pytest.approx(automaton.mean_length, rel=0.02)


def kneser_ney(strings, tested, m, size):
    padded = [["<", *string, ">"] for string in strings]
    raw = Counter(
        tuple(s[i : i + n]) for s in padded for n in range(1, m + 1) for i in range(len(s) - n + 1)
    )
    del raw["<",]
    before = Counter(gram[1:] for gram in raw)
    counts = {g: c if len(g) == m or g[0] == "<" else before[g] for g, c in raw.items()}

    @cache
    def discount(order, count):
        often = Counter(c for g, c in counts.items() if len(g) == order)
        if all(often[k] for k in range(1, 5)):
            own = [
                k - (k + 1) * often[1] / (often[1] + 2 * often[2]) * often[k + 1] / often[k]
                for k in (1, 2, 3)
            ]
            if min(own) > 0:
                return [0, *own][min(count, 3)]
        return min(count, 3) / 2

    @cache
    def chance(gram):
        if not gram:
            return 1 / (size + 1)
        seen = [counts.get((*gram[:-1], last), 0) for last in [*range(size), ">"]]
        spare, own = sum(discount(len(gram), c) for c in seen), counts.get(gram, 0)
        return (
            (own - discount(len(gram), own) + spare * chance(gram[1:])) / sum(seen)
            if any(seen)
            else chance(gram[1:])
        )

    return -np.mean(
        [log2(chance(tuple([*s, ">"][i : i + m]))) for s in tested for i in range(len(s) - m + 2)]
    )


def test_kneser_ney_matches_a_plain_implementation():
    corpus = gp.Automaton.random(4, 12).sample(40, np.random.default_rng(0))
    strings, found = (
        [s.tolist() for s in corpus.strings()],
        local_entropies(corpus, 4, np.arange(40) >= 32),
    )
    for m in (2, 3, 4):
        expected = (
            kneser_ney(strings, strings, m, 12),
            kneser_ney(strings[:32], strings[32:], m, 12),
        )
        assert_allclose(found[m - 1], expected)


@pytest.mark.parametrize("language", FIXED + RANDOM)
def test_perturbations_are_invertible(language):
    lengths = np.array([3, 1, 9, 0, 9, 20])
    corpus = Corpus(np.arange(42), lengths, 42)
    changed = corpus.perturbed(language, 3)
    assert list(changed.perturbed(language, 3, undo=True).symbols) == list(range(42))
    assert [sorted(s) for s in changed.strings()] == [list(s) for s in corpus.strings()]
    assert (list(changed.symbols) == list(range(42))) == (language == "original")
    if language.startswith("window"):
        assert list(permutation(language, 20, 3) // int(language[-1])) == list(
            np.arange(20) // int(language[-1])
        )
    assert list(permutation("even_odd", 5, 0)) == [0, 2, 4, 1, 3]


def test_shuffling_a_corpus_raises_its_local_entropy(cli, write):
    strings = gp.Automaton.random(6, 10).sample(400, np.random.default_rng(0)).strings()
    path = write("a.txt", "\n".join(" ".join(map(str, string)) for string in strings))
    assert cli("locality", path, "--order", "3", "-o", "out")[0] == 0
    entropy = (
        gp.read_table("out/local_entropy.tsv").query("m == 2").set_index("language")["entropy"]
    )
    assert entropy["reverse"] == pytest.approx(entropy["original"], abs=0.05)
    assert entropy["original"] < entropy["window3"] < entropy["shuffle"]


def test_both_learners_approach_the_automatons_own_entropy(tmp_path):
    tiny = replace(
        PRESETS["small"],
        states=(3,),
        symbols=(5,),
        topologies=4,
        strings=(1500, 50, 100),
        lstm=24,
        transformer=(1, 16, 2),
        learning_rate=0.02,
        batch=512,
        budget=40_000,
    )
    result = gp.locality(order=2, learn=True, preset=tiny)
    assert result["learning"]["excess"].between(0, 0.5).all()
    assert result["correlations"].eval("low < r < high").tolist() == [True, True]
    gp.write_results(result, tmp_path)
    assert (tmp_path / "figures/learning.svg").exists()
