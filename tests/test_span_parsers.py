"""The constituency and CCG parsers: their charts, training, and the shipped weights."""

import json
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from test_ccg import assert_invariants

import gardenpath as gp
from gardenpath.grammar.ccg import rules
from gardenpath.grammar.penn import PhraseTree
from gardenpath.parsers.files import load_parser
from gardenpath.parsers.spans.accuracy import bracket_scores
from gardenpath.parsers.spans.averaging import averaged, renumbered
from gardenpath.parsers.spans.brackets import best_bracketing, marginals
from gardenpath.parsers.spans.ccg import CcgParser
from gardenpath.parsers.spans.parser import Scored
from gardenpath.parsers.store import locate_parser

SENTENCE = "Mary reads papers daily, but she didn't finish the well-known one."


def bracketings(start, stop):
    if stop - start == 1:
        return [[(start, stop)]]
    return [
        [(start, stop), *left, *right]
        for split in range(start + 1, stop)
        for left, right in product(bracketings(start, split), bracketings(split, stop))
    ]


@pytest.mark.parametrize("length", [1, 2, 6])
def test_marginals_and_the_best_bracketing_match_enumeration(length):
    scores = 3 * np.random.default_rng(length).normal(size=(length + 1, length + 1))
    trees = bracketings(0, length)
    weights = np.exp([sum(scores[span] for span in tree) for tree in trees])
    expected = np.zeros_like(scores)
    for tree, weight in zip(trees, weights, strict=True):
        expected[tuple(np.transpose(tree))] += weight / weights.sum()
    assert_allclose(marginals(scores), expected, atol=1e-12)
    assert sorted(map(tuple, best_bracketing(scores))) == sorted(trees[weights.argmax()])


def test_averaged_scores_are_the_mean_chances_of_labelled_spans():
    rng, spans = np.random.default_rng(0), np.array([[0, 2], [1, 3], [2, 3]])

    def opinion(kinds):
        tags, labels = (np.log(rng.dirichlet(np.ones(kinds), 3)) for _ in range(2))
        return Scored("abc", tags, rng.normal(size=(4, 4)), rng.random((4, 4)), lambda _: labels)

    def chances(scored):
        is_phrase = (scored.bracketed * expit(scored.spans))[tuple(spans.T)]
        return np.hstack([np.exp(scored.tags), is_phrase[:, None] * np.exp(scored.labels(spans))])

    first, second = opinion(3), opinion(2)
    both = averaged([first, renumbered(second, [1, -1, 0], [-1, 0, 1])])
    expected = chances(first)
    expected[:, [2, 0, 4, 5]] += chances(second)
    assert_allclose(chances(both), expected / 2, atol=1e-8)


def test_a_parser_partnered_with_itself_keeps_its_trees(tmp_path):
    alone = locate_parser("en-cfg")
    shutil.copytree(alone.folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "parser.json").write_text(json.dumps(alone.settings() | {"partner": "en-cfg"}))
    text = f"{SENTENCE} No! {' very' * 300}."
    paired, single = (gp.parse(text, grammar="cfg", parser=one) for one in (tmp_path, "en-cfg"))
    assert paired == single
    assert alone.revision in locate_parser(tmp_path).revision
    (tmp_path / "parser.json").write_text(json.dumps(alone.settings() | {"partner": "gone"}))
    with pytest.raises(gp.InputError, match="partner"):
        gp.parse(text, grammar="cfg", parser=tmp_path)


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("treebank") / "invented.mrg"
    ends = ("", "(NP (NNS fish))", "(PP-LOC (IN in) (NP (DT the) (NN barn)))")
    lines = [
        f"(S (NP-SBJ (DT The) (NN {noun})) (VP (VBD {verb}) {end}) (. .))"
        for noun, verb, end in product(("cat", "owl", "fox", "hen"), ("ate", "hid", "saw"), ends)
    ]
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="module")
def trained(treebank, save_tiny, tmp_path_factory):
    folder, encoder = tmp_path_factory.mktemp("parsers"), save_tiny("bert")
    settings = {"encoder": encoder, "epochs": 8, "batch_size": 64, "development": treebank}
    gp.train("cfg", treebank, folder / "cfg", first_adapted=2, rank=2, **settings)
    gp.train("ccg", treebank, folder / "ccg", **settings)
    return folder


def test_trained_parsers_learn_their_treebank(trained, treebank, cli, write):
    assert gp.evaluate(trained / "cfg", treebank)["f1"][0] == 100
    assert gp.evaluate(trained / "ccg", treebank)["category_accuracy"][0] == 100
    text = write("a.txt", "The owl ate fish.")
    _, out, _ = cli("parse", text, "--grammar", "cfg", "--parser", trained / "cfg")
    assert out == "(ROOT (S (NP (DT The) (NN owl)) (VP (VBD ate) (NP (NNS fish))) (. .)))\n"
    status, _, message = cli("annotate", text, "-p", f"ccg:parser={trained / 'cfg'}")
    assert (status, "is a cfg parser" in message) == (2, True)


def test_the_ccg_chart_finds_the_best_derivation(trained):
    parser = load_parser(locate_parser(trained / "ccg"))
    grammar, tables = parser.grammar, parser.grammar.tables
    for seed in range(10):
        rng = np.random.default_rng(seed)
        tags, spans = rng.normal(size=(4, len(parser.tags))) / 2, rng.normal(size=(5, 5))

        def derivations(start, stop, tags=tags, spans=spans):
            found = [(n, score, [n]) for n, score in enumerate(tags[start])] * (stop - start == 1)
            for split in range(start + 1, stop):
                for left, right in product(derivations(start, split), derivations(split, stop)):
                    row = tables.pairs[left[0], right[0]]
                    while tables.parents[row] >= 0:
                        score = left[1] + right[1] + tables.rule_scores[row]
                        found.append((tables.parents[row], score, left[2] + right[2]))
                        row += 1
            found += [
                (tables.tops[chain], score + tables.chain_scores[chain], leaves)
                for top, score, leaves in found
                for chain in range(*tables.chains_from[top : top + 2])
            ]
            is_plain = stop - start == 1
            return [
                (top, score + spans[start, stop], leaves)
                for top, score, leaves in found
                if tables.labels[top] >= 0 or (is_plain and top == leaves[0])
            ]

        _, _, leaves = max(derivations(0, 4), key=lambda one: one[1])
        flat = np.zeros((25, len(parser.labels)))
        best = CcgParser.decode(
            parser,
            Scored(
                "abcd",
                tags,
                spans,
                np.triu(np.ones((5, 5)), 1),
                lambda s, flat=flat: flat[: len(s)],
            ),
        )
        assert best.categories == [grammar.categories[leaf] for leaf in leaves]


def test_raw_text_gets_the_counts_of_its_own_parses(cli, write):
    text = write("a.txt", f"{SENTENCE}\nThen (at last) it rained.")
    for grammar, name in (("cfg", "a.mrg"), ("ccg", "a.auto")):
        assert cli("parse", text, "--grammar", grammar, "-o", name)[0] == 0
    parsed = gp.annotate(text, ["cfg", "ccg"])
    given = gp.annotate(gp.read_stimuli(text, trees=["a.mrg", "a.auto"]), ["cfg", "ccg"])
    pd.testing.assert_frame_equal(parsed, given)
    assert parsed.notna().all(axis=None)
    assert gp.read_trees("a.mrg")[0].forms[6:] == [
        "she",
        "did",
        "n't",
        "finish",
        "the",
        "well-known",
        "one",
        ".",
    ]
    for derivation in gp.read_trees("a.auto"):
        assert_invariants(derivation)
        assert all(
            n.rule != rules.TYPE_CHANGE for n in derivation.root.post_order() if n.children[1:]
        )


@pytest.mark.parametrize("text", ["Mary reads papers daily.", "mary reads papers daily"])
def test_the_papers_example_from_raw_text(text):
    table = gp.annotate(
        gp.read_stimuli(pd.DataFrame({"word": text.split(), "sentence": 1})), ["cfg", "ccg"]
    )
    assert list(table["ccg_left"]) == [1, 0, 2, 2]
    assert list(table["ccg_revealing"]) == [2, 1, 2, 1]
    assert list(table["cfg_bottom_up"]) == [2, 1, 2, 4]


def test_a_sentence_without_a_parse_is_flagged(caplog):
    rows = pd.DataFrame({"word": ["It", "rained.", *["very"] * 301], "part": [1] * 2 + [2] * 301})
    table = gp.annotate(gp.read_stimuli(rows, sentence_column="part"), "ccg")
    assert list(table["ccg_left"].notna()) == [True] * 2 + [False] * 301
    assert table.attrs["provenance"]["ccg_right"]["unparsed"] == [["1", 2]]
    assert "without values" in caplog.text


def test_the_scorer_gives_the_saved_parsers_published_f1(data):
    gold, saved = (
        gp.read_trees(data / f"treebanks/mctb_constituency/literature.{name}.txt.gz")
        for name in ("gold", "inorder_bert")
    )
    assert isinstance(gold[0], PhraseTree)
    assert bracket_scores(gold, saved)["f1"] == pytest.approx(84.96, abs=0.01)


def test_the_shipped_parsers_keep_their_accuracy(data, write):
    """On samples of other sets than those of the model cards' final scores."""
    derivations = data / "treebanks/ccg_gold_eval/geo-train.auto.gz"
    assert gp.evaluate("ccg", derivations)["category_accuracy"][0] > 85
    trees = gp.read_trees(data / "behaviour/naturalstories/all-parses.txt.penn")[::12]
    gp.write_trees(trees, path := write("sample.mrg", ""))
    assert (gp.evaluate("cfg", path)["f1"] > 85).all()
