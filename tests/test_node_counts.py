import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import gardenpath as gp
from gardenpath.grammar.node_counts import Steps
from gardenpath.grammar.penn import Phrase, PhraseTree

A = "(S (NP (NNP Mary)) (VP (VP (VBZ reads) (NP (NNS papers))) (ADVP (RB daily))))"
B = "(S (NP (DT the) (JJ old) (NN man)) (VP (VBD gave) (NP (DT the) (NN boy)) (NP (NNS books))))"
C = "(S (NP (PRP I)) (VP (VBD did) (RB n't) (VP (VB try) (S (VP (TO to) (VP (VB leave)))))))"
C_WITH_TRACE = (
    "(ROOT " + C.replace("(S (VP", "(S (NP-SBJ (NP (-NONE- *-1))) (VP")[:-1] + "\n (. .)))"
)
C_COUNTS = "33232 22117 33223 12350 13456"


@pytest.fixture
def counts(write):
    def counts(trees, text, options=""):
        stimuli = gp.read_stimuli(write("a.txt", text), trees=write("a.mrg", trees))
        columns = gp.annotate(stimuli, f"cfg:{options}").filter(like="cfg_").to_numpy().T
        return " ".join("".join("-" if np.isnan(n) else f"{n:.0f}" for n in row) for row in columns)

    return counts


@pytest.mark.parametrize(
    ("tree", "text", "expected"),
    [
        (A, "Mary reads papers daily", "3322 2134 3232 1320 1233"),
        (B, "The old man gave the boy books.", "3112212 1121124 2122212 2212320 1232344"),
        (C, "I didn't try to leave", C_COUNTS),
        (C_WITH_TRACE, "“I didn’t try to leave.”", C_COUNTS),
    ],
)
def test_worked_examples(counts, tree, text, expected):
    assert counts(tree, text) == expected


def test_traces_punctuation_and_tags_as_options(counts):
    text = "I didn't try to leave."
    assert counts(C_WITH_TRACE, text, "keep_traces=true").startswith("33262 22147")
    assert counts(C_WITH_TRACE, text, "keep_punct=true").startswith("33233 22118")
    assert counts(C_WITH_TRACE, text, "count_pos=false").startswith("21121 10006")


def test_a_leaf_of_two_words_a_respelling_and_a_failed_parse(counts):
    assert counts(A, "Mary reads pa pers daily").startswith("33022 21034")
    assert counts(B, "the aged man gave the boy books").startswith("3112212")
    assert counts(
        f"{A}\n(())\n{C}", "Mary reads papers daily. No go. I didn't try to leave."
    ).startswith("3322--33232")


def test_equally_many_leaves_and_words_need_not_be_in_step(counts):
    text = "the old man gave the boy books " * 3 + "I didn't try to leave Mary reads pa pers daily"
    assert counts(B * 3 + C + A, text).startswith("3112212" * 3 + "33232" + "33022")


@pytest.mark.parametrize(
    ("trees", "message"),
    [
        (f"{A}\n{A[:-1]}", "line 2: this tree is never closed"),
        (f"{A})", "outside any tree"),
        ("(S (NP Mary) reads)", "with its tag"),
        ("(" * 400, "over 300 deep"),
        (A.replace("papers", "long) (JJ dull) (JJ old) (NNS books"), "where tree 1 has 'long dull"),
        (A + A, "has nothing where tree . has"),
    ],
)
def test_faults_are_named(counts, trees, message):
    with pytest.raises(gp.InputError, match=message):
        counts(trees, "Mary reads papers daily")


LEAVES = st.sampled_from([Phrase("NN", (), "dog"), Phrase(",", (), ","), Phrase("-NONE-", (), "*")])
PHRASES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, min_size=1, max_size=3).map(lambda own: Phrase("X", tuple(own))),
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(PHRASES, st.booleans(), st.booleans())
def test_every_strategy_counts_every_node_once(root, traces, marks):
    steps = Steps.of(PhraseTree(root), keep_traces=traces, keep_punct=marks)
    owners, values = steps.counts()
    assert all(PhraseTree(root).forms[owner] == "dog" for owner in owners)
    if len(owners):
        assert values[:, :3].sum(0).tolist() == [len(steps.nodes)] * 3
        assert values[-1, 3] == 0 <= values[:, 3].min()


def test_awkward_trees(data, counts):
    trees = (data / "inputs/trees_traces.mrg").read_text()
    found = counts(trees, "The dog we fed didn't bark. Your guest(s) left.", "count_pos=false")
    assert found.startswith("303111201 011403012")


def test_the_published_counts_of_le_petit_prince(data):
    folder = data / "brain/lpp_annotations/EN"
    stimuli = gp.read_stimuli(
        folder / "lppEN_word_information.csv", trees=folder / "lppEN_tree.csv"
    )
    # One tree has a word too many and then one too few, and the published counts slip with it.
    with pytest.raises(gp.InputError, match="one phew phew then"):
        gp.annotate(stimuli, "cfg")
    table = gp.annotate(stimuli, "cfg:align=position")
    assert len(table) == 15_376
    assert_array_equal(table[["cfg_top_down", "cfg_bottom_up"]], table[["top_down", "bottom_up"]])


def test_natural_stories_trees_meet_its_words(data):
    folder = data / "behaviour/naturalstories"
    trees = [folder / "all-parses.txt.penn", folder / "stories-aligned.conllx"]
    stimuli = gp.read_stimuli(gp.load_data("naturalstories"), trees=trees)
    table = gp.annotate(stimuli, ["cfg", "dlt"])
    assert table[["cfg_top_down", "dlt_storage"]].notna().all(axis=None)
    assert table["cfg_top_down"].sum() == table["cfg_bottom_up"].sum()


def test_the_report_steps_through_each_strategy(write, tmp_path, open_page):
    table = gp.annotate(gp.read_stimuli(write("a.mrg", A)), "cfg")
    gp.write_report(table, tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    page.locator(".steps input").fill("3")
    for strategy in ("top-down", "bottom-up", "left-corner"):
        page.locator(".steps select").nth(1).select_option(strategy)
        own = table[f"cfg_{strategy.replace('-', '_')}"]
        assert page.locator(".steps .count").all_text_contents() == [f"{n:.0f}" for n in own]
        assert page.locator(".steps .node.now").count() == own[2]
