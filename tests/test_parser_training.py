"""Training, storing and loading parsers, on tiny random encoders and an invented treebank."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose

import gardenpath as gp
from gardenpath.parsers import training

SMALL = {"epochs": 1, "batch_size": 64, "rank": 2}


def sentence(noun, verb, place):
    rows = [
        ("1", "The", "DET", 2, "det", "_"),
        ("2", noun, "NOUN", 3, "nsubj", "_"),
        ("3", verb, "VERB", 0, "root", "_"),
        ("4-5", "au", "_", "_", "_", "_"),
        ("4", "à", "ADP", 6, "case", "_"),
        ("5", "le", "DET", 6, "det", "_"),
        ("6", place, "NOUN", 3, "obl", "SpaceAfter=No"),
        ("6.1", "gap", "_", "_", "_", "_"),
        ("7", ".", "PUNCT", 3, "punct", "_"),
    ]
    return (
        "".join(f"{n}\t{f}\t_\t{t}\t_\t_\t{h}\t{r}\t_\t{m}\n" for n, f, t, h, r, m in rows) + "\n"
    )


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("treebank") / "invented.conllu"
    parts = ("cat", "owl", "fox", "hen"), ("sat", "ran", "hid"), ("pond", "barn", "gate")
    path.write_text("".join(sentence(*words) for words in product(*parts)), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def trained(treebank, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parser")
    gp.train("ud", treebank, folder, encoder=tiny, **SMALL | {"epochs": 6})
    return folder


def test_a_trained_parser_learns_its_treebank_and_its_tokens(trained, treebank, cli, write):
    scores = gp.evaluate(trained, treebank).iloc[0]
    assert (scores[["las", "tag_accuracy", "tokeniser_f1"]] > 95).all()
    assert sorted(path.suffix for path in trained.iterdir()) == [".json", *[".safetensors"] * 2]
    status, _, _ = cli(
        "parse", write("a.txt", "The owl ran au barn."), "--parser", trained, "-o", "a.conllu"
    )
    [tree] = gp.read_conllu("a.conllu")
    assert (status, tree.text) == (0, "The owl ran au barn.")
    assert (tree.forms[3:], tree.heads) == (["à", "le", "barn", "."], [2, 3, 0, 6, 6, 3, 3])


@pytest.mark.parametrize("kind", ["bloom", "bert", "xlm-roberta", "llama"])
def test_any_encoder_is_causal(kind, save_tiny, treebank, tmp_path):
    gp.train(
        "ud", treebank, tmp_path, encoder=save_tiny(kind), layer=2, masks=kind != "bloom", **SMALL
    )
    chosen = f"syntactic_surprisal:variant=full,show=none,parser={tmp_path}"
    short, long = (
        gp.annotate(text, chosen).filter(like="_k")
        for text in ("The cat sat", "The cat sat au pond.")
    )
    assert_allclose(long.head(3), short, atol=1e-4)
    from gardenpath.parsers.files import load_parser
    from gardenpath.parsers.store import locate_parser

    encoder = load_parser(locate_parser(tmp_path)).network.encoder
    whole = encoder.spell(["The", "cat", "hiccupped"])
    continued = encoder.continued(whole[:3], [whole[3:4], whole[1:2]])
    assert_allclose(continued[0], encoder([whole])[0, 3], atol=1e-3)


def test_an_interrupted_run_resumes_to_the_same_weights(treebank, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    options, steps = SMALL | {"encoder": tiny, "epochs": 2}, []

    def stop(task, done, total):
        if done == total - 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gp.train("ud", treebank, tmp_path / "a", progress=stop, **options)
    with pytest.raises(gp.InputError, match="other data or settings"):
        gp.train("ud", treebank, tmp_path / "a", seed=1, **options)
    resumed = gp.train(
        "ud", treebank, tmp_path / "a", progress=lambda *step: steps.append(step), **options
    )
    assert len(steps) == 2
    pd.testing.assert_frame_equal(resumed, gp.train("ud", treebank, tmp_path / "b", **options))
    a, b = (safetensors.numpy.load_file(tmp_path / name / "weights.safetensors") for name in "ab")
    assert all(np.array_equal(a[name], b[name]) for name in a)


def test_going_on_from_a_trained_parser_with_other_labels(trained, treebank, write, tmp_path):
    relabelled = write(
        "other.conllu", treebank.read_text(encoding="utf-8").replace("nsubj", "subj")
    )
    history = gp.train("sud", relabelled, tmp_path / "new", start_from=trained, epochs=1)
    assert history["uas"].item() > 95


def test_bad_folders_are_named(trained, treebank, tiny, tmp_path):
    with pytest.raises(gp.InputError, match="already holds"):
        gp.train("ud", treebank, trained, encoder=tiny)
    with pytest.raises(gp.InputError, match="holds no parser"):
        gp.parse("The cat sat.", parser=tmp_path)
    for path in trained.iterdir():
        (tmp_path / path.name).write_bytes(
            path.read_bytes()[: 99 if "weights" in path.name else None]
        )
    with pytest.raises(gp.InputError, match="not a whole trained parser"):
        gp.parse("The cat sat.", parser=tmp_path)
    (tmp_path / "parser.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(gp.InputError, match="Upgrade"):
        gp.parse("The cat sat.", parser=tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t0\troot", "\t2\troot", "cycle"),
        ("\t0\troot", "\t9\troot", "needs a HEAD"),
        ("\t0\troot", "\tx\troot", "line 11"),
        ("7\t.", "8\t.", "not numbered"),
        ("\t", ",", "line 11"),
    ],
)
def test_faults_in_conllu_name_their_sentence(write, old, new, message):
    good = sentence("cat", "sat", "pond")
    with pytest.raises(gp.InputError, match=message):
        gp.read_conllu(write("bad.conllu", good + good.replace(old, new)))


def test_memory_costs_from_the_users_trees(write, cli):
    trees = write("own.conllu", sentence("cat", "sat", "pond") + sentence("owl", "ran", "barn"))
    alone = gp.annotate(gp.read_stimuli(trees), "dlt")
    assert alone["word"].tolist()[:6] == ["The", "cat", "sat", "au", "pond", "."]
    assert_allclose(alone["dependency_length"][:6], [0, 1, 1, 0, 6, np.nan])
    assert_allclose(alone["open_dependencies"][:6], [1, 1, 1, 3, 0, np.nan])
    text = write("story.txt", "The Kat sat au pond. “The owl ran au barn.”")
    beside = gp.annotate(gp.read_stimuli(text, trees=trees), "dlt")
    assert_allclose(beside.iloc[:, -4:], alone.dropna().iloc[:, -4:])
    status, _, error = cli(
        "annotate", write("b.txt", "The cat sat au pond. The owl."), "--trees", trees, "-p", "dlt"
    )
    assert status == 2
    assert "tree 2 has 'ran au barn'" in error
