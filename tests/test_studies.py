"""Study files: their checks, grids and records; the cache, kills, and a real cluster."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gardenpath as gp
from gardenpath.core import files
from gardenpath.core.cache import Shelf
from gardenpath.predictors import computing, corpus
from gardenpath.predictors.base import Predictor

STUDY = """
[stimuli]
path = "texts.tsv"
text_column = "text"

[annotate]
model = "{model}"
predictors = [
    "length",
    "surprisal",
    "entropy",
]

[[compare]]
name = "main"
responses_file = "times.tsv"
responses = ["rt"]
baseline = "length"
add = ["surprisal"]
spillover = 1
"""


def invented_texts(count, seed=0):
    rng, words = (
        np.random.default_rng(seed),
        ["the", "owl", "saw", "a", "small", "ferry", "near", "it"],
    )
    return [" ".join(rng.choice(words, 9)).capitalize() + f" {n}." for n in range(count)]


@pytest.fixture
def study(tmp_path, tiny, monkeypatch):
    """Its reading times are simulated."""
    monkeypatch.setenv("GARDENPATH_CACHE", str(tmp_path / "cache"))
    pd.DataFrame({"text": (texts := invented_texts(40))}).to_csv(
        tmp_path / "texts.tsv", index=False
    )
    words = gp.annotate(texts, "surprisal", model=tiny, cache=False)
    words["rt"] = 200 + 9 * words["surprisal"] + np.random.default_rng(0).normal(0, 9, len(words))
    words[["stimulus_id", "word_index", "word", "rt"]].to_csv(tmp_path / "times.tsv", index=False)
    (tmp_path / "study.toml").write_text(STUDY.format(model=tiny))
    return tmp_path / "study.toml"


@pytest.fixture
def computed(monkeypatch):
    """Each task's predictors and number of words."""
    tasks, evaluate = [], computing._evaluate_part

    def spy(predictors, identities, stimuli, *rest):
        tasks.append(([one.name for one in predictors], sum(map(len, stimuli.texts))))
        return evaluate(predictors, identities, stimuli, *rest)

    monkeypatch.setattr(computing, "_evaluate_part", spy)
    return tasks


@pytest.mark.parametrize(
    ("right", "wrong", "line", "message"),
    [
        ('"entropy"', '"entorpy"', 11, "Did you mean 'entropy'"),
        ('"entropy"', '"entropy:window=wide"', 11, "window"),
        ('"texts.tsv"', '"text.tsv"', 3, "no file text.tsv"),
        ('add = ["surprisal"]', 'add = ["surprisl"]', 19, "Did you mean 'surprisal'"),
        ('["rt"]', '["time"]', 17, "no column 'time'"),
        ("spillover = 1", 'protocol = "mine"', 20, "cannot be 'mine'"),
        ("spillover = 1", 'random = "(1 | reader)"', 20, "no column 'reader'"),
        ("spillover = 1", "[grid]\nk = [1, 2]", 21, "write {k} where"),
        ("[[compare]]", "[[compair]]", 14, "Did you mean 'compare'"),
    ],
)
def test_a_fault_is_placed_before_any_work(study, computed, right, wrong, line, message):
    study.write_text(study.read_text().replace(right, wrong))
    with pytest.raises(gp.InputError, match=f"study.toml, line {line}: .*{message}"):
        gp.run_study(study, study.parent / "out")
    assert not computed
    assert not (study.parent / "out").exists()


def test_a_grid_compares_models(study, tiny, save_tiny, computed):
    text = study.read_text().replace(f'"{tiny}"', f'["{tiny}", "{save_tiny("llama")}"]')
    study.write_text(text.replace("spillover = 1", 'spillover = "{n}"\n[grid]\nn = [0, 1]'))
    outcome = gp.run_study(study, out := study.parent / "out")
    assert len(computed) == 2
    cells = outcome.results["grid"]["comparisons"]
    assert list(cells["n"]) == [400, 360] * 2
    assert cells["delta_r2"][:2].min() > cells["delta_r2"][2:].max()
    models = outcome.results["grid"]["models"]
    assert_allclose(
        models["perplexity"], 2 ** outcome.words.groupby("words", sort=False)["surprisal"].mean()
    )
    assert (models["parameters"] > 800_000).all()
    assert "Language models" in (out / "report.html").read_text("utf-8")


def test_a_rerun_does_nothing_and_a_record_guards_a_repeat(study, cli, computed, caplog):
    first = gp.run_study(study, out := study.parent / "out", seed=3)
    written = (out / "report.html").stat().st_mtime_ns
    again = gp.run_study(study, out, seed=3)
    assert (out / "report.html").stat().st_mtime_ns == written
    pd.testing.assert_frame_equal(again.words, first.words)
    pd.testing.assert_frame_equal(
        again.results["main"]["comparisons"], first.results["main"]["comparisons"]
    )
    (out / "main/comparisons.tsv").write_text("damaged")
    gp.run_study(study, out, seed=3)
    assert len(computed) == 1

    assert cli("cache", "--clear")[0] == 0
    assert gp.show_cache()["files"].sum() == 0
    assert cli("run", study, "--record", out / "record.json", "-o", "theirs")[0] == 0
    assert (
        Path("theirs/main/comparisons.tsv").read_text()
        == (out / "main/comparisons.tsv").read_text()
    )
    with (study.parent / "times.tsv").open("a") as times:
        times.write("\n")
    status, _, message = cli("run", study, "--record", out / "record.json", "-o", "theirs")
    assert (status, "times.tsv" in message) == (2, True)


def test_only_what_changed_is_computed(study, tiny, computed):
    texts = [" ".join(invented_texts(3, seed)) for seed in range(4)]
    chosen = ["surprisal", "surprisal:context=sentence,as=alone"]
    gp.annotate(texts, chosen, model=tiny)
    computed.clear()
    texts[2] = texts[2].replace(" 1.", " here 1.")
    table = gp.annotate(texts[::-1], [*chosen, "entropy"], model=tiny)
    sizes = {name: size for names, size in computed for name in names if name != "context_tokens"}
    assert sizes["entropy"] == 121
    assert sorted(size for names, size in computed if "surprisal" in names) == [11, 31]
    pd.testing.assert_frame_equal(
        table, gp.annotate(texts[::-1], [*chosen, "entropy"], model=tiny, cache=False), atol=1e-4
    )


def test_a_repeated_text_is_computed_once(study, tiny, computed):
    one, other = invented_texts(2)
    table = gp.annotate([one, other, one], "surprisal", model=tiny)
    assert [size for _, size in computed] == [20]
    assert list(table["surprisal"][20:]) == list(table["surprisal"][:10])


def test_predictors_of_one_task_are_cached_together(study, tiny, computed, monkeypatch):
    add, added = Shelf.add, []

    def interrupted(*arguments):
        if added:
            raise KeyboardInterrupt
        added.append(add(*arguments))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Shelf, "add", interrupted)
        gp.annotate(invented_texts(2), ["surprisal", "entropy"], model=tiny)
    gp.annotate(invented_texts(2), ["surprisal", "entropy"], model=tiny)
    assert computed[0] == computed[1]


def test_a_full_disk_loses_nothing_and_leaves_nothing(study, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    out = study.parent / "out"
    with monkeypatch.context() as patch:
        patch.setattr(files, "write_json", full)
        with pytest.raises(gp.InputError, match="No space left"):
            gp.run_study(study, out)
    assert not out.exists()
    assert not list(study.parent.rglob(".gardenpath-*"))
    assert gp.run_study(study, out).results["main"]["comparisons"]["p"].item() < 0.001


SERVER = """
import os, sys, torch, gardenpath as gp, gardenpath.studies.study, matplotlib.figure
from gardenpath.predictors.base import Predictor
torch.set_num_threads(1)
Predictor.words_a_task = 50
gp.run_study(sys.argv[1], sys.argv[1] + "-warm")
for line in sys.stdin:
    cache, out = line.split()
    if not (child := os.fork()):
        os.environ["GARDENPATH_CACHE"] = cache
        gp.run_study(sys.argv[1], out)
        os._exit(0)
    print(child, flush=True)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")
def test_a_killed_run_resumes_to_the_same_files(study):
    """Each run is forked from one server, which spares it the imports."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    with subprocess.Popen(
        [sys.executable, "-c", SERVER, study], **pipes, env=environment
    ) as server:

        def start(cache, out):
            print(
                study.parent / f"cache-{cache}", study.parent / out, file=server.stdin, flush=True
            )
            return int(server.stdout.readline())

        def wait(child):
            while Path(f"/proc/{child}/stat").read_text().split()[2] != "Z":
                time.sleep(0.005)

        def outputs(out):
            folder = study.parent / out
            return {
                str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()
            }

        child, began = start("whole", "whole"), time.monotonic()
        wait(child)
        seconds, expected = time.monotonic() - began, outputs("whole")
        for number, moment in enumerate(np.random.default_rng(0).uniform(0, seconds, 20)):
            child = start(number, out := f"run-{number}")
            time.sleep(moment)
            os.kill(child, signal.SIGKILL)
            wait(child)
            left = {name: own for name, own in outputs(out).items() if not name.startswith(".")}
            assert left.items() <= expected.items()
            wait(start(number, out))
            assert outputs(out) == expected
        for child in [start("shared", "one"), start("shared", "two")]:
            wait(child)
        assert outputs("one") == outputs("two") == expected
        assert not list(study.parent.glob(".gardenpath-*"))
        server.stdin.close()


def test_a_corpus_streams_and_resumes(tiny, write, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "_CHARACTERS_A_PART", 300)
    path, out = write("a.txt", "\n".join(texts := invented_texts(30))), tmp_path / "out"
    assert gp.annotate_corpus(path, "surprisal", out, model=tiny) == 300
    assert_allclose(
        pd.read_parquet(out)["surprisal"],
        gp.annotate(texts, "surprisal", model=tiny)["surprisal"],
        atol=1e-4,
    )
    first, *_, last = parts = sorted(out.glob("part-*"))
    written = first.stat().st_mtime_ns
    last.write_bytes(b"damaged")
    write("a.txt", "\n".join([*texts[:20], "Quite another line.", *texts[21:]]))
    assert (
        gp.annotate_corpus(path, "surprisal", out, model=tiny) == len(pd.read_parquet(out)) == 293
    )
    assert (first.stat().st_mtime_ns, len(parts) > 3) == (written, True)
    assert json.loads((out / "_corpus.json").read_text())["words"] == 293


def test_a_cluster_gives_the_same_values_also_when_a_worker_dies(cluster, tiny, toy, monkeypatch):
    monkeypatch.setattr(Predictor, "words_a_task", 50)
    texts, chosen = invented_texts(60), ["length", "surprisal", "entropy"]
    local = gp.annotate(texts, chosen, model=tiny, cache=False)
    killed = []

    def kill(task, done, total):
        if done == 2:
            killed.append(cluster.workers[0].pid)
            os.kill(killed[0], signal.SIGKILL)

    address = cluster.scheduler_address
    remote = gp.annotate(texts, chosen, model=tiny, cache=False, scheduler=address, progress=kill)
    assert killed
    pd.testing.assert_frame_equal(remote, local, atol=1e-5)
    sampled = (["a b a", "b a"] * 2, "sequence_entropy:samples=8")
    pd.testing.assert_frame_equal(
        gp.annotate(*sampled, model=toy, cache=False, scheduler=address),
        gp.annotate(*sampled, model=toy, cache=False),
        atol=1e-5,
    )
    with pytest.raises(gp.InputError, match="window"):
        gp.annotate(texts, "surprisal:window=1", model=tiny, scheduler=address)


def test_a_corpus_on_a_cluster(cluster, write, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "_CHARACTERS_A_PART", 300)
    path = write("a.txt", "\n".join(invented_texts(30)))
    for name, scheduler in (("here", None), ("there", cluster.scheduler_address)):
        gp.annotate_corpus(path, ["length", "position"], tmp_path / name, scheduler=scheduler)
    assert pd.read_parquet(tmp_path / "here").equals(pd.read_parquet(tmp_path / "there"))
