"""Every command and its Python call, on a usual input and on ten times as much.

GARDENPATH_DATA=… python benchmarks/paths.py [part of a job's name …]
"""

import os
import shlex
import shutil
import sys
import tempfile
from contextlib import chdir
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from timing import command, seconds

import gardenpath as gp

RANDOM = "(1 + surprisal | subj) + (1 | stimulus_id:word_index)"
PAIRED = {"condition": "ambiguity", "levels": "ambiguous,unambiguous", "critical": "critical_word"}


def parsing(grammar):
    return (
        f"parse stories.tsv --grammar {grammar} -o out/trees",
        lambda: gp.parse(Path("stories.tsv"), grammar=grammar),
    )


def counting(name, file):
    return f"annotate {file} -p {name} -o out/a.tsv", lambda: gp.annotate(Path(file), name)


JOBS = {
    "annotate, GPT-2": (
        "annotate stories.tsv --no-cache -o out/a.tsv --report out/a.html",
        lambda: gp.annotate(Path("stories.tsv"), "surprisal", cache=False),
    ),
    "annotate, Penn trees": counting("cfg", "trees.mrg"),
    "annotate, CCG derivations": counting("ccg", "trees.auto"),
    "corpus, no model": (
        "corpus corpus.txt -p length -p frequency -o out",
        lambda: gp.annotate_corpus("corpus.txt", ["length", "frequency"], "out"),
    ),
    "align": (
        "align speech.wav --transcript speech.txt --no-cache -o out/a.tsv",
        lambda: gp.align("speech.wav", "speech.txt", cache=False),
    ),
    **{f"parse, {grammar}": parsing(grammar) for grammar in ("ud", "cfg", "ccg")},
    "convert": ("convert trees.mrg -o out/a.auto", lambda: gp.convert_trees("trees.mrg")),
    "train cfg, one epoch": (
        "train cfg few.mrg --epochs 1 -o out",
        lambda: gp.train("cfg", "few.mrg", "out", epochs=1),
    ),
    "evaluate cfg": ("evaluate cfg few.mrg", lambda: gp.evaluate("cfg", "few.mrg")),
    "compare, predict's fit": (
        "compare words.tsv -r meanItemRT --add surprisal --spillover 2 -o fit",
        lambda: gp.compare("words.tsv", "meanItemRT", add="surprisal", spillover=2),
    ),
    "predict": ("predict fit words.tsv -o out/a.tsv", lambda: gp.predict("fit", "words.tsv")),
    "compare --random": (
        f"compare once.tsv --responses times.tsv -r log(RT) --add surprisal --random '{RANDOM}' "
        "--offset 1 -o out",
        lambda: gp.compare(
            "once.tsv",
            gp.read_responses("times.tsv", "log(RT)"),
            offset=1,
            add="surprisal",
            random=RANDOM,
        ),
    ),
    "conditions": (
        "conditions pairs.tsv --measure surprisal --by construction -o out "
        + shlex.join(f"--{key}={value}" for key, value in PAIRED.items()),
        lambda: gp.condition_effects(
            "pairs.tsv", measures="surprisal", by="construction", **PAIRED
        ),
    ),
    "measures": (
        "measures fixations.tsv --boxes boxes.tsv -o out/a.tsv",
        lambda: gp.measures("fixations.tsv", "boxes.tsv"),
    ),
    "scanpath, simulate's fit": (
        "scanpath fixations.tsv --boxes boxes.tsv -o process",
        lambda: gp.scanpath("fixations.tsv", "boxes.tsv"),
    ),
    "simulate": ("simulate process -o out/a.tsv", lambda: gp.simulate_scanpaths("process")),
    "fmri": (
        "fmri heard.tsv bold.tsv --add surprisal -o out",
        lambda: gp.fmri("heard.tsv", "bold.tsv", add="surprisal"),
    ),
    "contour": (
        "contour gum.tsv --rst rst.jsonl --group genre -o out",
        lambda: gp.contour("gum.tsv", rst="rst.jsonl", group="genre"),
    ),
    "locality": (
        "locality corpus.txt --perturbation original -o out",
        lambda: gp.locality("corpus.txt", perturbation="original"),
    ),
}


def at_each_size(measure, sizes):
    for size in sizes:
        with chdir(size):
            shutil.rmtree("out", ignore_errors=True)
            yield measure()


def calls(name):
    """The first call pays for imports and loading, and is not counted."""
    return list(at_each_size(lambda: seconds(JOBS[name][1]), ("1", "1", "10")))[1:]


def prepare():
    from workloads import write_inputs

    for size in (1, 10):
        write_inputs(Path(str(size)), size)


def apart(function, *arguments):
    """This process stays small, as a command's peak memory would include it."""
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["GARDENPATH_CACHE"] = folder
        apart(prepare)
        print("Job | command, s | call, s | peak GB")
        for name, (line, _) in JOBS.items():
            if any(part in name for part in sys.argv[1:] or [""]):
                times, peaks = zip(*at_each_size(partial(command, line), ("1", "10")), strict=True)
                pairs = (f"{a:.2f} / {b:.2f}" for a, b in (times, apart(calls, name), peaks))
                print(name, *pairs, sep=" | ", flush=True)
