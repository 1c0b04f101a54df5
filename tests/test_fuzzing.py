"""Whatever is typed, the parsers that we wrote give a result or a clear error."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from test_ccg import CONVERSIONS, TEN, auto
from test_contours import DIS, RS3

import gardenpath as gp
from gardenpath.grammar.ccg.categories import parse_category
from gardenpath.grammar.discourse import read_discourse
from gardenpath.grammar.writing import format_trees
from gardenpath.predictors import registry

seeded = settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"item": np.arange(120) // 10, "zone": np.arange(120) % 10, "kind": ["a", "b", "c"] * 40}
)
TABLE = TABLE.assign(x=rng.normal(size=120), y=rng.normal(size=120))


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=9).map("".join)


@st.composite
def damaged(draw, *texts):
    """A good file with a few of its pieces dropped, repeated or swapped."""
    pieces = draw(st.sampled_from(texts)).replace("(", " ( ").replace(")", " ) ").split()
    places = st.integers(0, len(pieces) - 1)
    for place, other in draw(
        st.lists(st.tuples(places, st.none() | places), min_size=1, max_size=3)
    ):
        pieces[place] = "" if other is None else pieces[other]
    return " ".join(pieces)


@st.composite
def penn_trees(draw, depth=4):
    if not depth or draw(st.integers(0, 3)) == 0:
        leaves = "NN x,VBD x,IN of,TO to,CC and,DT a,POS 's,JJ x,RB x,WP x,$ $,CD 1,"
        leaves += "-LRB- -LRB-,: :,-NONE- *T*-1,-NONE- *"
        return f"({draw(st.sampled_from(leaves.split(',')))})"
    labels = (
        "S S-TPC-1 NP NP-SBJ VP PP SBAR SBARQ SQ SINV WHNP-1 WHPP ADJP-PRD ADVP PRN QP UCP NML FRAG"
    )
    children = draw(st.lists(penn_trees(depth - 1), min_size=1, max_size=4))
    return f"({draw(st.sampled_from(labels.split()))} {' '.join(children)})"


@settings(seeded, max_examples=400)
@given(penn_trees())
def test_any_penn_tree_is_converted_or_refused(write, tree):
    trees = gp.read_trees(write("a.mrg", f"{tree}\n{next(iter(CONVERSIONS))}"))
    derivations = gp.convert_trees(trees)
    assert derivations[0].forms in ([], trees[0].forms)
    read = gp.read_trees(write("a.auto", format_trees(derivations)))
    assert read[0].categories == derivations[0].categories


@pytest.mark.parametrize(("name", "texts"), [("cfg.mrg", CONVERSIONS), ("ccg.auto", [auto(TEN)])])
@settings(seeded, max_examples=60)
@given(data=st.data())
def test_damaged_trees(write, name, texts, data):
    with suppress(gp.InputError):
        stimuli = gp.read_stimuli(write(name, data.draw(damaged(*texts))))
        assert len(gp.annotate(stimuli, name[:3])) == len(stimuli.rows)


@seeded
@given(damaged(DIS, RS3))
def test_damaged_discourse_trees(write, text):
    with suppress(gp.InputError):
        [tree] = read_discourse(write("a.rs3", text)).values()
        assert tree.nodes[0] == (0, len(tree.units), -1)


@seeded
@given(joined("S", "NP", "[dcl]", "[conj]", "/", "\\", "(", ")", "[", "]", ","))
def test_categories(text):
    with suppress(ValueError):
        category = parse_category(text)
        assert parse_category(str(category)) is category


@seeded
@given(
    joined(
        *[
            "surprisal:",
            "ias:",
            "cfg:",
            "focal:",
            "window",
            "as",
            "show",
            "k",
            "=",
            ",",
            "1",
            "-",
            "x",
            "nan",
        ],
        " ",
    )
)
def test_predictor_options(text):
    with suppress(gp.InputError):
        assert registry.parse(text).name in text


FORMULA = joined(
    *[
        "x",
        "kind",
        "zone",
        "s(",
        "C(",
        "log(",
        "lag(",
        ")",
        "(",
        ",",
        "2",
        "0",
        "sum",
        "'a'",
        "+",
        "*",
        ":",
        "**",
        "-",
        "|",
        "`",
        "=",
    ]
)


@seeded
@given(
    FORMULA,
    st.none()
    | st.builds(
        "({} {} {})".format, FORMULA, st.sampled_from(["|", "||"]), joined("item", "kind", ":", "/")
    ),
)
def test_formulas(formula, random):
    with suppress(gp.InputError):
        result = gp.compare(
            TABLE,
            "y",
            baseline="1",
            add=formula if random is None else "x",
            random=random,
            cluster="item",
        )
        assert 0 < result["comparisons"]["p"].item() <= 1
