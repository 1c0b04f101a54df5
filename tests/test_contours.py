"""Information contours: golden values, planted effects and null contours."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import gardenpath as gp
from gardenpath.analyses.contours import structure
from gardenpath.analyses.contours.regressions import Regressions
from gardenpath.grammar.discourse import read_discourse

DIS = """( Root (span 1 3)
  ( Satellite (leaf 1) (rel2par condition) (text _!If it rains ( hard ) ,_!) )
  ( Nucleus (span 2 3) (rel2par span)
    ( Nucleus (leaf 2) (rel2par joint) (text _!we do n't go_!) )
    ( Nucleus (leaf 3) (rel2par joint) (text _!and we read ._!) ) ) )"""
RS3 = """<rst><header><relations><rel name="joint" type="multinuc"/>
<rel name="condition" type="rst"/>
</relations></header><body>
<segment id="1" parent="4" relname="condition">If it rains ( hard ) ,</segment>
<segment id="2" parent="4" relname="joint">we do n't go</segment>
<segment id="3" parent="4" relname="joint">and we read .</segment>
<group id="4" type="multinuc" parent="5" relname="span"/><group id="5" type="span"/></body></rst>"""


def simulated(texts=36, sentences=12, seed=0):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(6, 25, texts * sentences)
    sentence = np.repeat(np.arange(len(lengths)), lengths)
    table = pd.DataFrame(
        {"stimulus_id": (sentence // sentences).astype(str), "sentence_index": sentence}
    )
    table["word"] = [f"w{n}" for n in rng.integers(5000, size=len(table))]
    table["phase"] = table.groupby("sentence_index").cumcount() / lengths[sentence]
    return table.assign(noise=rng.normal(size=len(table)))


def test_the_golden_values():
    uid = gp.contour(pd.DataFrame({"stimulus_id": list("aaaab"), "surprisal": [1, 3, 1, 3, 7]}))[
        "uid"
    ]
    assert_allclose(uid[["global_variance", "local_variance"]], [[1, 3], [0, np.nan]], atol=1e-12)
    assert_allclose(
        uid.loc[0, ["global_relative", "maximum", "power_mean", "corpus_variance"]].astype(float),
        [0.25, 3, 5, 2],
    )
    said = ["so go due north", "Go due north! now", "then go due north", "go due north"]
    table = pd.DataFrame(
        {"sentence": np.repeat(range(4), [4, 4, 4, 3]), "word": " ".join(said).split()}
    )
    table["surprisal"] = np.where(table["word"].isin(["so", "now", "then"]), 8, 2)
    uses = gp.contour(table)["constructions"]
    assert (list(uses["use"]), list(uses["facilitation"])) == ([1, 2, 3, 4], [2, 2, 2, 0])


def test_a_planted_cycle_is_recovered(tmp_path):
    table = simulated()
    table["surprisal"] = 5 + 2 * np.cos(2 * np.pi * table["phase"])
    amplitudes = gp.contour(table)["amplitudes"].query("unit == 'sentence'")["amplitude"]
    assert_allclose(amplitudes, [2, 0, 0, 0, 0, 0], atol=1e-6)
    result = gp.contour(table.assign(surprisal=table["surprisal"] + table["noise"]))
    assert list(result["harmonics"]["p_adjusted"] < 0.05) == [False, True]
    assert (
        result["shuffled"].set_index(["scope", "measure"])["p"]["words in a text", "local_variance"]
        == 2 / 600
    )
    gp.write_results(result, tmp_path)
    assert (tmp_path / "figures/amplitudes.svg").exists()


def test_planted_positions_trends_and_groups_are_recovered():
    table = simulated()
    position = table["sentence_index"] % 12 + 1
    table["speaker"] = np.where(position % 2, "a", "b")
    table["genre"] = np.where(table["stimulus_id"].astype(int) < 18, "calm", "wild")
    table["surprisal"] = (10 - 2 * table["phase"]) * position ** np.where(position % 2, -0.1, 0)
    table["surprisal"] += table["noise"] * np.where(table["genre"] == "wild", 1.5, 1)
    result = gp.contour(table, speaker="speaker", group="genre")
    assert_allclose(result["rate"]["slope"][1:], [-0.1, 0], atol=0.012)
    assert result["structure"].set_index("group").loc["relative position", "low"] > 0.02
    groups = result["groups"].query("group == 'wild'").set_index("measure")["p_adjusted"]
    assert groups["global_variance"] < 0.01 < 0.05 < groups["mean"]


@pytest.mark.parametrize(("texts", "sentences"), [(30, 5), (3, 50)])
def test_rotated_contours_rarely_pass(texts, sentences):
    p = []
    for seed in range(30):
        table, rng = simulated(texts, sentences, seed), np.random.default_rng([seed, 1])
        signal = lfilter([0.3], [1, -0.95], table["noise"]) + 3 * (table["phase"] == 0)
        by_text = (signal + rng.gamma(2, size=len(table))).groupby(table["stimulus_id"])
        rows = table[["stimulus_id", "sentence_index"]].assign(length=1)
        rows["value"] = np.concatenate(
            [
                np.roll(v, rng.integers(len(v)))
                for _, v in sorted(by_text, key=lambda pair: int(pair[0]))
            ]
        )
        rows["previous"] = rows.groupby("stimulus_id")["value"].shift()
        opens = ~table["stimulus_id"].duplicated().to_numpy()
        prose = structure.nested(opens, {"sentence": table["sentence_index"]})
        regressions = Regressions(rows, 0, None)
        p += [
            *regressions.structured({"prose": prose})["p"],
            *regressions.harmonic(prose.levels, None)[0]["p"],
        ]
    assert np.mean(np.less(p, 0.05)) <= 0.08


def test_discourse_trees_in_each_format(write):
    [tree], [same] = (
        read_discourse(write(name, text)).values()
        for name, text in (("a.dis", DIS), ("a.rs3", RS3))
    )
    assert tree == same
    words = gp.annotate("If it rains (hard), we don't go and we read.", "length")
    found = structure.discourse(words, {"a": tree})
    assert list(found.pushes) == [2, 0, 0, 0, 2, 0, 0, 1, 0, 0]
    assert list(found.pops) == [0, 0, 0, 0, 1, 0, 0, 1, 0, 0]
    assert list(found.levels["edu"].lengths) == [4] * 4 + [3] * 6
    assert list(found.levels["edu"].shares) == [0] * 7 + [0.5] * 3
    assert list(found.levels["edu_parent"].offsets) == [0, 1, 2, 3, 0, 1, 2, 3, 4, 5]
    with pytest.raises(gp.InputError, match="it lacks snows"):
        structure.discourse(gp.annotate("If it snows all day we stay.", "length"), {"a": tree})


def test_gums_two_formats_agree_and_fit_its_words(data):
    import json

    from gardenpath.core.files import read_text
    from gardenpath.grammar.discourse import from_records

    path = data / "treebanks/gum_rst/gum-rst-dev.jsonl.gz"
    records = [json.loads(line) for line in read_text(path).splitlines()]
    binary, trees = (
        from_records([{"doc": r["doc"], "dis": r["dis"]} for r in records], path),
        read_discourse(path),
    )
    shared = [
        np.mean([node[:2] in {n[:2] for n in binary[name].nodes} for node in tree.nodes])
        for name, tree in trees.items()
    ]
    assert np.mean(shared) > 0.97
    words = gp.load_data("gum").query("stimulus_id in @trees").reset_index(drop=True)
    opens = structure.discourse(words, trees).levels["edu"].offsets == 0
    assert opens[words["sentence_index"].diff() != 0].mean() > 0.995


def test_paragraphs_are_found_in_plain_text():
    assert list(gp.annotate("\n\nOne two.\n \nThree\nfour.", "paragraph")["paragraph"]) == [
        1,
        1,
        2,
        2,
    ]
