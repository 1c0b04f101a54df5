"""The chart against enumeration, which shares no code with it."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from gardenpath.grammar.arc_hybrid import heads_of, oracle
from gardenpath.grammar.dependencies import DependencyTree, lifted
from gardenpath.grammar.memory import memory_costs
from gardenpath.parsers.dependency.chart import Best, Chart, Total, Weights
from gardenpath.parsers.dependency.surprisal import Derivations

VARIANTS = ("transitions", "prediction", "informed", "full")


def weights_of(tables, lengths, masks=True):
    reduce, left, word = torch.tensor(np.array(tables)).unbind(1)
    return Weights.of(reduce.logit(), left.logit(), word.log(), torch.tensor(lengths), masks=masks)


def enumerate_derivations(tables, n, masks=True, best_only=False):
    """Return (actions, T, word probabilities) at each shift, and for whole derivations."""
    reduce, left, word = tables
    partial, whole = {t: [] for t in range(1, n + 1)}, []

    def go(stack, j, actions, steps, words):
        i = stack[-1]
        if j == n + 1 and i == 0:
            whole.append((actions, steps, words))
            return
        if j <= n:
            shifted = steps * (1 if masks and i == 0 else 1 - reduce[i, j])
            partial[j].append((actions + "S", shifted, words))
            go([*stack, j], j + 1, actions + "S", shifted, [*words, word[i, j]])
        if i:
            arcs = {"L": reduce[i, j] * left[i, j], "R": reduce[i, j] * (1 - left[i, j])}
            if j == n + 1:
                arcs = {"R": 1 if masks else arcs["R"]}
            elif masks and stack[-2] == 0:
                arcs = {"L": reduce[i, j]}
            for action in [max(arcs, key=arcs.get)] if best_only else arcs:
                go(stack[:-1], j, actions + action, steps * arcs[action], words)

    go([0], 1, "", 1.0, [word[0, 0]])
    return partial, whole


def joint(derivation):
    return derivation[1] * math.prod(derivation[2])


RANKINGS = {
    "transitions": lambda d: d[1],
    "prediction": lambda d: d[1] * math.prod(d[2][:-1]),
    "informed": joint,
    "full": joint,
}


def brute_surprisal(partial, variant, k):
    def total(t, rank, score):
        return sum(map(score, sorted(partial[t], key=rank)[::-1][:k])) if t else 1.0

    rank = RANKINGS[variant]
    score = RANKINGS["transitions"] if variant == "informed" else rank
    before = (joint, joint) if variant == "prediction" else (rank, score)
    return [-math.log(total(t, rank, score) / total(t - 1, *before)) for t in partial]


@pytest.mark.parametrize(("masks", "best_only"), [(True, False), (False, False), (True, True)])
def test_every_quantity_equals_enumeration(masks, best_only):
    lengths = [1, 2, 3, 4, 5, 6]
    tables = np.random.default_rng(0).uniform(0.05, 0.95, (6, 3, 8, 8))
    weights = weights_of(tables, lengths, masks)
    weights = weights.with_best_directions() if best_only else weights
    summed, best, derivations = (
        Chart(weights, Total()),
        Chart(weights, Best(5)),
        Derivations(weights, 5),
    )
    for row, n in enumerate(lengths):
        partial, whole = enumerate_derivations(tables[row], n, masks, best_only)
        if masks and not best_only:
            assert len(whole) == len(partial[n]) == [1, 2, 7, 32, 169, 974][row]
            prefixes = [sum(map(joint, partial[t])) for t in partial]
            assert_allclose(summed.prefixes[row, :n].exp().flatten(), prefixes, rtol=1e-12)
        assert summed.sentences[row].exp().item() == pytest.approx(
            sum(map(joint, whole)), rel=1e-12
        )
        for rank, derivation in enumerate(sorted(whole, key=joint)[::-1][:5]):
            assert best.actions(row, rank) == derivation[0]
            assert best.sentences[row, rank].exp().item() == pytest.approx(joint(derivation))
        exact = Derivations(weights, None).surprisal("full")[row, :n, 0]
        assert_allclose(exact, brute_surprisal(partial, "full", None), atol=1e-12)
        for variant in VARIANTS:
            expected = np.transpose([brute_surprisal(partial, variant, k) for k in range(1, 6)])
            assert_allclose(derivations.surprisal(variant)[row, :n], expected, atol=1e-12)
            for t in partial:
                for rank, one in enumerate(sorted(partial[t], key=RANKINGS[variant])[::-1][:5]):
                    assert derivations.ranking(variant).partial_actions(row, t, rank) == one[0]


def test_worked_example():
    pairs = [(i, j) for j in range(1, 5) for i in range(j)]
    tables = np.full((3, 6, 6), 0.5)
    tables[:, *zip(*pairs, strict=True)] = [
        [0.5, 0.5, 0.7, 0.5, 0.1, 0.4, 0.5, 0.3, 0.2, 0.9],
        [0.5, 0.5, 0.5, 0.5, 0.5, 0.8, 0.5, 0.5, 0.8, 0.6],
        [0.1, 0.1, 0.3, 0.5, 0.5, 0.2, 0.5, 0.6, 0.1, 0.3],
    ]
    weights = weights_of([tables], [4])
    prefixes = Chart(weights, Total()).prefixes.exp().flatten()
    assert_allclose(prefixes, [0.5, 0.05, 0.008, 0.00256, 0.001010154], rtol=1e-6)
    best = Chart(weights, Best(1))
    assert (best.actions(0), heads_of(best.actions(0))) == ("SLSLSLSR", [2, 3, 4, 0])
    assert best.sentences.exp().item() == pytest.approx(0.000315)
    assert [best.partial_actions(0, t, 0) for t in (2, 3, 4)] == ["SLS", "SSS", "SLSLSLS"]
    expected = {
        "transitions": [[0.5146, 0.7370, 0.7370], [0, 0.5146, 0.6915], [0, 0.0174, 0.5305]],
        "prediction": [[0.5146, 0.7370, 1.0995], [0, 0.5146, 0.9842], [0, 0.0174, 0.7296]],
        "informed": [[0.5146, 1.9594, -0.4854], [0, 0.7370, 1.0757], [0, 0.0174, 0.8046]],
        "full": [[3.8365, 3.6963, 2.0995], [3.3219, 3.3808, 2.4558], [3.3219, 2.6767, 2.4282]],
    }
    for variant, bits in expected.items():
        found = Derivations(weights, 5).surprisal(variant)[0, 1:][:, [0, 1, 4]].T / math.log(2)
        assert_allclose(found, bits, atol=1e-4)


def test_oracle():
    assert oracle([2, 7, 7, 7, 7, 7, 0]) == "SLSSSSSLLLLLSR"
    assert oracle([2, 3, 0, 3, 3, 7, 5]) == "SLSLSSRSSLSRRR"


@st.composite
def trees(draw):
    order = draw(st.permutations(range(1, draw(st.integers(1, 9)) + 1)))
    heads = {t: draw(st.sampled_from(order[:n])) if n else 0 for n, t in enumerate(order)}
    return [heads[token] for token in sorted(heads)]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(trees())
def test_any_tree_is_rebuilt_once_lifted_and_its_lengths_sum_to_its_open_arcs(heads):
    projective = lifted(heads)
    assert heads_of(oracle(projective)) == projective == lifted(projective)
    assert projective.count(0) == 1
    costs = memory_costs(DependencyTree(heads, heads, heads, ["NOUN"] * len(heads)))
    assert costs[:, 0].sum() == costs[:, 3].sum()


def test_memory_costs():
    def costs(heads, tags):
        return memory_costs(DependencyTree(heads, heads, heads, tags.split())).T.tolist()

    assert costs([2, 7, 6, 5, 6, 2, 0, 9, 7], "DET NOUN PRON DET NOUN VERB VERB DET NOUN") == [
        [0, 1, 0, 0, 1, 8, 5, 0, 3],
        [0, 1, 0, 0, 1, 3, 3, 0, 1],
        [1, 2, 2, 3, 2, 1, 1, 1, 0],
        [1, 2, 3, 4, 4, 1, 1, 2, 0],
    ]
    subject = costs([2, 7, 4, 2, 6, 4, 0, 9, 7], "DET NOUN PRON VERB DET NOUN VERB DET NOUN")
    assert subject[1] == [0, 1, 0, 1, 0, 1, 3, 0, 1]
    assert_allclose(costs([2, 3, 0], "NOUN PUNCT VERB")[0], [0, np.nan, 1])
