import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gardenpath as gp
from gardenpath.grammar.arc_hybrid import heads_of, oracle
from gardenpath.grammar.dependencies import lifted
from gardenpath.parsers.encoder import Encoder

VARIANTS = [
    f"syntactic_surprisal:variant={v},show=none,as={v}"
    for v in ("transitions", "prediction", "informed", "full")
]
PATH = "While the man hunted the deer ran into the woods."


def test_raw_text_gets_the_treebanks_tokens_tags_and_trees(cli, write):
    status, out, _ = cli("parse", write("a.txt", "Mr. Lee didn't see the dog. It left!"))
    first, second = gp.read_conllu(write("a.conllu", out))
    assert (status, first.text, second.text) == (0, "Mr. Lee didn't see the dog.", "It left!")
    assert first.forms == ["Mr.", "Lee", "did", "n't", "see", "the", "dog", "."]
    assert first.heads[2:] == [5, 5, 0, 7, 5, 5]
    assert first.tags[2:] == ["AUX", "PART", "VERB", "DET", "NOUN", "PUNCT"]
    _, out, _ = cli(
        "parse", write("b.txt", "She has left. early\nNo ."), "--tokenized", "--grammar", "sud"
    )
    kept, _ = gp.read_conllu(write("b.conllu", out))
    assert (kept.forms, kept.heads[:3]) == (["She", "has", "left.", "early"], [2, 0, 2])


def test_all_variants_come_from_one_pass_and_ignore_later_words(monkeypatch):
    passes, forward = [], Encoder.forward
    monkeypatch.setattr(Encoder, "forward", lambda *given: passes.append(1) or forward(*given))
    whole = gp.annotate(PATH, [*VARIANTS, "dlt"], cache=False)
    assert len(passes) == 1
    start = gp.annotate(PATH[: PATH.index(" into")], VARIANTS).filter(like="_k")
    assert start.shape == (7, 20)
    assert_allclose(whole[start.columns].head(7), start, atol=2e-3)
    assert (whole.filter(regex="(transitions|prediction|informed)_k").iloc[0] == 0).all()


def test_a_garden_path_costs_more_than_its_control():
    table = gp.annotate([PATH, PATH.replace("hunted", "hunted,")], VARIANTS)
    ambiguous, control = table[table["word"] == "ran"].filter(like="_k1").sum(axis=1)
    assert ambiguous > control


def test_a_sentence_past_the_limit_is_flagged_and_the_rest_goes_on(caplog):
    rows = pd.DataFrame({"word": ["dogs"] * 251 + ["Cats", "sleep."], "s": [1] * 251 + [2, 2]})
    stimuli = gp.read_stimuli(rows, sentence_column="s")
    table = gp.annotate(stimuli, ["syntactic_surprisal", "dlt"])
    values = table[list(table.attrs["provenance"])]
    assert values.head(251).isna().all(axis=None)
    assert values.tail(2).notna().all(axis=None)
    assert table.attrs["provenance"]["dlt_storage"]["unparsed"] == [["1", 1]]
    assert "1 sentence 1" in caplog.text
    assert [tree.comments.get("unparsed") for tree in gp.parse(stimuli)] == ["too long", None]


def test_chinese_is_segmented_and_both_scripts_agree():
    texts = ["我们昨天在学校买了三本书。", "我們昨天在學校買了三本書。"]
    simplified, traditional = (gp.annotate(text, VARIANTS, language="zh") for text in texts)
    assert ["".join(table["word"]) for table in (simplified, traditional)] == texts
    assert {"昨天", "学校", "。"} <= set(simplified["word"])
    assert_allclose(simplified.filter(like="_k"), traditional.filter(like="_k"))
    [tree] = gp.parse(texts[0], language="zh")
    assert (tree.forms[tree.heads.index(0)], tree.text) == ("买", texts[0])
    with pytest.raises(gp.InputError, match="--language"):
        gp.annotate(simplified[["word"]], "syntactic_surprisal")
    with pytest.raises(gp.InputError, match="No ud parser is shipped for 'de'"):
        gp.annotate("Guten Tag", "syntactic_surprisal", language="de")


def test_part_of_speech_similarity_forgives_a_word_of_the_expected_class(gpt2):
    chosen = ["similarity_surprisal:similarity=pos,samples=20", "surprisal:boundary=raw"]
    rows = pd.DataFrame({"context": ["She fed the"] * 2, "word": ["walrus", "although"]})
    table = gp.annotate(gp.read_stimuli(rows, context_column="context"), chosen)
    noun, conjunction = table["similarity_surprisal"]
    assert noun < 2 < 5 < conjunction
    assert (table["similarity_surprisal"] <= table["surprisal"] + 1e-3).all()


def test_the_report_steps_through_partial_trees(tmp_path, open_page):
    table = gp.annotate(
        [PATH, "The </script> <b>tag</b> fell."], "syntactic_surprisal:variant=informed"
    )
    gp.write_table(table, tmp_path / "words.tsv")
    gp.write_report(gp.read_table(tmp_path / "words.tsv"), tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    for token, trees in ((1, 1), (2, 2), (7, 5)):
        page.locator(".trees input").fill(str(token))
        assert page.locator(".trees .tree").count() == trees
    assert page.locator(".trees output").inner_text() == "ran"
    page.locator(".trees select").select_option(index=1)
    assert "<b>tag</b>" in "".join(page.locator(".trees .pick").all_text_contents())


@pytest.mark.parametrize(
    ("grammar", "language", "file", "least"),
    [
        ("ud", "en", "ud_english_ewt/en_ewt-ud-dev", 80.49),
        ("sud", "en", "sud_english_ewt/en_ewt-sud-dev", 78),
        ("ud", "zh", "ud_chinese_gsd/r2.3/zh_gsd-ud-dev", 65),
    ],
)
def test_accuracy_on_a_tenth_of_the_development_set(data, tmp_path, grammar, language, file, least):
    gp.write_conllu(
        gp.read_conllu(data / f"treebanks/{file}.conllu.gz")[::10], tmp_path / "a.conllu"
    )
    scores = gp.evaluate(grammar, tmp_path / "a.conllu", language=language)
    assert scores["las"][0] >= least
    assert scores["las"][1] >= least - 5
    assert scores["tokeniser_f1"][0] > 90


def test_lifting_the_english_development_set(data):
    trees = gp.read_conllu(data / "treebanks/ud_english_ewt/en_ewt-ud-dev.conllu.gz")
    projective = [lifted(tree.heads) for tree in trees]
    assert all(heads_of(oracle(heads)) == heads for heads in projective)
    moved = [np.not_equal(t.heads, heads).sum() for t, heads in zip(trees, projective, strict=True)]
    assert (sum(map(len, trees)), sum(moved), np.count_nonzero(moved)) == (25_147, 36, 31)
