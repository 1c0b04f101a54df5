import ast
import random

import numpy as np
import pytest

import gardenpath as gp
from gardenpath.grammar.ccg import rules
from gardenpath.grammar.ccg.branching import left_branching, right_branching
from gardenpath.grammar.ccg.categories import functor, parse_category
from gardenpath.grammar.ccg.derivations import parse_auto, read_auto
from gardenpath.grammar.ccg.revealing import replayed
from gardenpath.grammar.ccg.steps import Steps

VP, ADV = r"(S[dcl]\NP)", r"((S\NP)\(S\NP))"
LEXICON = dict.fromkeys(("Mary", "John", "papers", "books"), "NP")
LEXICON |= dict.fromkeys(("reads", "writes", "cite"), f"{VP}/NP")
LEXICON |= {"park": "N", "the": "NP[nb]/N", "gives": f"({VP}/NP)/NP", "says": f"{VP}/S[dcl]"}
LEXICON |= {"vanish": VP, "will": rf"{VP}/(S[b]\NP)", "read": r"(S[b]\NP)/NP", "daily": ADV}
LEXICON |= {"at": f"{ADV}/NP", "plus": "conj", "which": r"(NP\NP)/(S[dcl]/NP)"}
LEXICON |= {"that": rf"(NP\NP)/{VP}", "Ann": "N", "news": "N", "comma": ",", "stop": "."}
OPERATORS = {
    ast.Gt: rules.FORWARD,
    ast.Lt: rules.BACKWARD,
    ast.RShift: rules.Rule(">", 1),
    ast.BitAnd: rules.COORDINATION,
    ast.Add: rules.CONJUNCTION,
    ast.Sub: rules.RIGHT_MARK,
}


def auto(expression):
    """Write a bracketed formula as AUTO; T(x) raises, and NP(x) changes type."""

    def write(node):
        if isinstance(node, ast.Name):
            own = LEXICON[node.id]
            return parse_category(own), f"(<L {own} X X {node.id} {own}>)"
        if isinstance(node, ast.Call):
            own = parse_category(r"S/(S\NP)" if node.func.id == "T" else "NP")
            return own, f"(<T {own} 0 1> {write(node.args[0])[1]} )"
        operator, right = (
            (node.op, node.right) if isinstance(node, ast.BinOp) else (*node.ops, *node.comparators)
        )
        (first, a), (second, b) = write(node.left), write(right)
        own = rules.combine(OPERATORS[type(operator)], first, second)
        return own, f"(<T {own} 0 2> {a} {b} )"

    return write(ast.parse(expression, mode="eval").body)[1]


def counts(expression, **options):
    values = Steps(parse_auto(auto(expression)), **options).counts()[1]
    return " ".join("".join(map(str, column)) for column in values.T)


TEN = "Mary < ((will > (read > papers)) < daily)"
CASES = {
    "Mary < (reads > papers)": "002 111 111 000 001",
    "Mary < ((reads > papers) < daily)": "0012 0012 1111 0001 0010",
    "Mary < (will > (read > papers))": "0003 1111 1111 0000 0012",
    "Mary < ((reads > papers) & (plus + (writes > books)))": "001004 001004 111003 000001 001000",
    "Mary < ((reads > papers) < (at > (the > park)))": "001004 001004 111003 000001 001000",
    "(papers < (which > (T(Mary) >> reads))) < vanish": "00131 00131 00131 00010 00000",
    "Mary < (reads > (papers < (that > (cite > John))))": "000005 110013 111012 000001 001001",
    "John < (says > (Mary < (reads > papers)))": "00004 11211 11211 00000 00123",
    "Mary < ((gives > John) > papers)": "0012 1111 1111 0000 0011",
    TEN: "00022 00112 11111 00001 00120",
    "NP(Ann) < ((reads > NP(news)) < daily)": "1022 1022 2121 0001 0010",
    "((T(Mary) >> reads) > papers) - stop": "002 111 111 000 001",
}


@pytest.mark.parametrize("expression", CASES)
def test_worked_examples(expression):
    assert counts(expression) == CASES[expression]


def test_the_published_protocol_stops_early():
    assert counts(TEN, published=True).split()[2] == "10211"


def test_categories():
    assert parse_category(r"S[X]\NP[nb]/NP") is parse_category(r"(S\NP)/NP")
    assert str(parse_category(r"((S[b]\NP)/NP)/")) == r"(S[b]\NP)/NP"
    assert parse_category(r"S[dcl]\NP[conj]") is parse_category(VP).as_conjunct(True)
    assert rules.combine(rules.BACKWARD, parse_category(VP), parse_category(ADV)) is parse_category(
        VP
    )
    for bad in ("", "(S", "S)", "S/", "S//NP", "S[dcl", "(S)(NP)", "(" * 999):
        with pytest.raises(ValueError, match="not a CCG category"):
            parse_category(bad)


class Term:
    """A constant applied to arguments; with closures for λ, evaluating is β-reducing."""

    def __init__(self, name, *arguments):
        self.name, self.arguments = name, arguments

    def __call__(self, argument):
        return Term(self.name, *self.arguments, argument)


def meaning(node):
    parts = [meaning(child) for child in node.children]

    def compose(f, g, degree):
        return (lambda z: compose(f, g(z), degree - 1)) if degree else f(g)

    if node.rule.kind in ("<", ">"):
        return compose(*parts[:: 1 if node.rule.kind == ">" else -1], node.rule.degree)
    if node.rule == rules.RAISING:
        return lambda f: f(parts[0])
    return Term(node.rule.kind or node.first, *parts)


def normal_form(value, depth=0):
    if isinstance(value, Term):
        return (value.name, *(normal_form(one, depth) for one in value.arguments))
    body = normal_form(value(Term(f"x{depth}")), depth + 1)
    is_eta = body[0] != "λ" and body[-1] == (f"x{depth}",)
    return (
        body[:-1]
        if is_eta and f"'x{depth}'" not in repr(body[:-1]) and "λ" not in repr(body)
        else ("λ", body)
    )


def assert_invariants(derivation):
    steps = Steps(derivation)
    rebuilt = replayed(steps.revealing)[0]
    leaves = [node.category for node in steps.right.post_order() if not node.children]
    for root in (steps.left, steps.revealing, rebuilt):
        nodes = list(root.post_order())
        assert [(n.first, n.category) for n in nodes if not n.children] == list(enumerate(leaves))
        assert root.category is steps.right.category
    assert normal_form(meaning(steps.left)) == normal_form(meaning(steps.right))
    assert left_branching(steps.left) is steps.left
    for column, root in zip(
        steps.counts()[1].T, (steps.right, steps.left, steps.revealing), strict=False
    ):
        assert column.sum() == len(leaves) - 1 + sum(
            len(n.children) == 1 for n in root.post_order()
        )
    return steps, rebuilt


def random_auto(category, depth, chance):
    """Arguments and adjuncts, by application alone."""
    if not depth or chance.random() < 0.15:
        return f"(<L {category} X X w {category}>)"
    argument = parse_category(chance.choice(["NP", "NP", "PP", "S[em]", r"S[b]\NP"]))
    shapes = [
        (functor(category, "/", argument), argument),
        (category, functor(category, "\\", category)),
    ]
    if category.is_atom("S"):
        shapes += [(parse_category("NP"), functor(category, "\\", parse_category("NP")))] * 3
    left, right = (random_auto(one, depth - 1, chance) for one in chance.choice(shapes))
    return f"(<T {category} 0 2> {left} {right} )"


def test_invariants_of_random_derivations():
    chance = random.Random(0)
    for _ in range(300):
        steps, rebuilt = assert_invariants(
            parse_auto(random_auto(parse_category("S[dcl]"), 4, chance))
        )
        assert right_branching(steps.left) == right_branching(rebuilt) == steps.right
        assert normal_form(meaning(rebuilt)) == normal_form(meaning(steps.right))


@pytest.mark.parametrize("name", ["geo-train", "geo-dev.depccg_default", "wikipedia200.easyccg"])
def test_invariants_of_real_derivations(data, name):
    derivations = read_auto(data / f"treebanks/ccg_gold_eval/{name}.auto.gz")
    pairs = [assert_invariants(one) for one in derivations if one.root]
    assert len(pairs) > 60
    for steps, rebuilt in pairs:
        assert normal_form(meaning(rebuilt)) == normal_form(meaning(steps.right))


def test_dialects_punctuation_and_failed_parses(write, caplog):
    easy = (
        r"(<T S[dcl] ba 0 2> (<L NP Mary Mary NNP O O NP>) (<L S[dcl]\NP > > VBZ O O S[dcl]\NP>))"
    )
    assert parse_auto(easy).forms == ["Mary", ">"]
    listed = (
        auto("((Mary & (comma + John)) < vanish) - stop").replace("comma", ",").replace("stop", ".")
    )
    trees = write("a.auto", f"ID=1\n{listed}\nID=2\n\nID=3\n{auto('Mary < (reads > papers)')}\n")
    text = write("a.txt", "Mary, John vanish. Up we go. Mary reads papers")
    table = gp.annotate(gp.read_stimuli(text, trees=trees), "ccg")
    np.testing.assert_array_equal(table["ccg_left"], [0, 2, 1, *[np.nan] * 3, 1, 1, 1])
    assert "tree 2" in caplog.text
    with pytest.raises(gp.InputError, match="line 2"):
        gp.read_stimuli(write("b.auto", f"ID=1\n{listed[:-1]}"))


CONVERSIONS = {
    "(S (NP-SBJ-1 (NNS Owls)) (VP (VBP have) (VP (VBN been) (VP (VBN seen) (NP (-NONE- *-1)) "
    "(PP (IN by) (NP-LGS (DT the) (NN miller)))))) (. .))": r"N (S[dcl]\NP)/(S[pt]\NP) "
    r"(S[pt]\NP)/(S[pss]\NP) S[pss]\NP ((S\NP)\(S\NP))/NP NP/N N .",
    "(NP (NP (NNS maps)) (SBAR (WHNP-1 (WDT that)) (S (NP-SBJ (PRP she)) (VP (VBD gave) "
    "(NP (-NONE- *T*-1)) (PP-DTV (IN to) (NP (PRP us))) (NP-TMP (NN today))))))": r"N "
    r"(NP\NP)/(S[dcl]/NP) NP ((S[dcl]\NP)/NP)/PP PP/NP NP (S\NP)\(S\NP)",
    "(SBARQ (WHNP-1 (WP What)) (SQ (VBD did) (NP-SBJ (PRP he)) (VP (VB want) (S (NP-SBJ (PRP us)) "
    "(VP (TO to) (VP (VB buy) (NP (-NONE- *T*-1))))))))": r"S[wq]/(S[q]/NP) "
    r"(S[q]/(S[b]\NP))/NP NP ((S[b]\NP)/(S[to]\NP))/NP NP (S[to]\NP)/(S[b]\NP) (S[b]\NP)/NP",
    "(S (S-TPC-1 (NP-SBJ (EX There)) (VP (VBZ is) (NP-PRD (NN tea) (CC and) (NN cake)))) (, ,) "
    "(NP-SBJ (NP (NNP Jo) (POS 's)) (NN aunt)) (VP (VBD said) (S (-NONE- *T*-1))))": r"NP[thr] "
    r"(S[dcl]\NP[thr])/NP N conj N , N (NP/N)\NP N (S[dcl]\S[dcl])\NP",
}


def test_conversion_gives_ccgbanks_categories(write, cli):
    gapping = "(S (NP-SBJ=1 (PRP I)) (NP=2 (NN tea)))"
    status, out, notes = cli("convert", write("a.mrg", "\n".join([*CONVERSIONS, gapping])))
    *derivations, failed = read_auto(write("a.auto", out))
    assert (status, failed.root) == (0, None)
    assert "1 of 5 trees" in notes
    for derivation, expected in zip(derivations, CONVERSIONS.values(), strict=True):
        assert " ".join(map(str, derivation.categories)) == expected
        assert_invariants(derivation)
        assert_invariants(derivation.as_transcript())


def test_invariants_of_converted_derivations(data):
    trees = gp.read_trees(data / "treebanks/masc_constituency/masc-dev.tsv.gz")
    derivations = [one for one in gp.convert_trees(trees) if one.root]
    assert len(derivations) > 0.97 * len(trees)
    for derivation in derivations:
        steps, rebuilt = assert_invariants(derivation)
        assert normal_form(meaning(rebuilt)) == normal_form(meaning(steps.right))
