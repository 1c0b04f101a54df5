"""Inputs at and far past the stated limits, in a process whose memory is capped."""

import gzip
import io
import os
import re
import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout
from multiprocessing import get_context

import pytest

from gardenpath.cli.main import main

CAP = 4 * 2**30
TABLE = "item,zone,y," + ",".join("abcdefghijklmn") + "\n"
TABLE += "".join(f"{n // 5},{n % 5},{n % 7}" + f",{n % 3}" * 14 + "\n" for n in range(200))
LEAF = "(<L N/N XX XX a N/N>)"


def penn(depth):
    return "(S (NP-SBJ a) " * depth + ")" * depth


def auto(depth):
    return f"(<T N 0 2> {LEAF} " * depth + "(<L N XX XX a N>)" + ")" * depth


def dis(depth):
    unit = "( Nucleus (leaf {}) (rel2par span) (text _!a_!) ) "
    nodes = (
        f"( Nucleus (span {n} {depth}) (rel2par span) {unit.format(n)}" for n in range(1, depth)
    )
    return "".join(nodes).replace("Nucleus", "Root", 1) + unit.format(depth) + ")" * (depth - 1)


def entities():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    body = '<rst><body><segment id="1">&e10;</segment></body></rst>'
    return f'<!DOCTYPE rst [<!ENTITY e0 "word ">{levels}]>{body}'


def conllu(size):
    return "".join(f"{n + 1}\ta\t_\tNOUN\t_\t_\t{n}\tdep\t_\t_\n" for n in range(size))


def grid():
    axes = "".join(f"{name} = {list(range(1, 100))}\n" for name in "abcdef")
    return f'[grid]\n{axes}[stimuli]\npath = "{{a}}{{b}}{{c}}{{d}}{{e}}{{f}}.txt"\n'


CONTOUR = "contour words.tsv --column word_index -o out --rst"
COMPARE = "compare a.csv -r y --baseline 1 -o out --add"
CASES = {
    "unpacked size": (
        "a.txt.gz",
        lambda: gzip.compress(b"a " * 2**20) * 2**12,
        "annotate {} -p length",
        "1 GiB",
    ),
    "word": ("a.txt", lambda: "a" * 10**7, "annotate {} -p length", "1,?000"),
    "deepest Penn tree": ("a.mrg", lambda: penn(299), "annotate {} -p cfg --report a.html", ""),
    "deepest conversion": ("a.mrg", lambda: penn(299), "convert {}", ""),
    "Penn tree": ("a.mrg", lambda: penn(10**5), "annotate {} -p cfg", "300 deep"),
    "largest derivation": ("a.auto", lambda: auto(399), "annotate {} -p ccg", ""),
    "derivation": ("a.auto", lambda: auto(10**4), "annotate {} -p ccg", ""),
    "category": (
        "a.auto",
        lambda: f"(<L {'(' * 10**5}N{'/N)' * 10**5} X X a N>)",
        "annotate {} -p ccg",
        "line 1",
    ),
    "longest CoNLL-U": ("a.conllu", lambda: conllu(2000), "annotate {} -p dlt", ""),
    "CoNLL-U": ("a.conllu", lambda: conllu(10**5), "annotate {} -p dlt", "2,?000"),
    "deep discourse": ("a.dis", lambda: dis(5000), CONTOUR + " {}", ""),
    "entities": ("a.rs3", entities, CONTOUR + " {}", "a.rs3"),
    "product": ("a.csv", lambda: TABLE, f"{COMPARE} {'*'.join('abcdefghijklmn')}", "--add"),
    "power": ("a.csv", lambda: TABLE, f"{COMPARE} ({'+'.join('abcdefghijklmn')})**14", "--add"),
    "brackets": ("a.csv", lambda: TABLE, f"{COMPARE} {'(' * 4000}a{')' * 4000}", ""),
    "grid": ("a.toml", grid, "run {}", "1,000 cells"),
    "study": ("a.toml", lambda: "a = " + "[" * 10**5, "run {}", "not valid TOML"),
    "automaton": ("a.json", lambda: "[" * 10**6, "locality {} -o out", "a.json"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))


def outcome(folder, arguments):
    with chdir(folder), redirect_stderr(io.StringIO()) as errors, redirect_stdout(io.StringIO()):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        return stop.value.code, errors.getvalue()


@pytest.fixture(scope="module")
def capped():
    with ProcessPoolExecutor(
        1, get_context("spawn"), cap if sys.platform == "linux" else None
    ) as pool:
        yield pool


@pytest.mark.parametrize("case", CASES)
def test_an_input_is_handled_or_refused(capped, write, tmp_path, case):
    name, content, line, message = CASES[case]
    write(name, content())
    write("words.tsv", "word_index\tword\n" + "".join(f"{n + 1}\ta\n" for n in range(5000)))
    status, errors = capped.submit(outcome, tmp_path, line.format(name).split()).result(120)
    assert status == (2 if message else 0), errors
    assert re.search(message, errors) and len(errors) < 2000


@pytest.mark.parametrize("predictor", ["surprisal", "cfg"])
def test_without_a_network_the_message_says_what_to_do(write, tmp_path, predictor):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "none")}
    line = [
        sys.executable,
        "-m",
        "gardenpath",
        "annotate",
        write("a.txt", "Hello."),
        "-p",
        predictor,
    ]
    done = subprocess.run(line, env=os.environ | offline, capture_output=True, text=True)
    assert done.returncode == 2 and "network" in done.stderr
