import gzip
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gardenpath as gp
from gardenpath.core.columns import numbers

CLEAN = "id,word,rt\n07,None,1.5\n7,Zoë,\n8,007,1200.25\n"
AWKWARD = ["None", "NA", "007", '"', '"hush"', "a,b", "=1+1", "1.10", "TRUE", "it's", "我们"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id;word;rt\r\n07;None;1,5\r\n7;Zoë;NA\r\n8;007;1.200,25\r\n"),
        ("a.csv", "\ufeffMy study, session 2\n\n" + CLEAN + "\n,,\n"),
        ("a.csv", "Title,,\n" + CLEAN.replace(",", ", ")),
        ("a.csv", CLEAN.replace(",", "\t").encode("utf-16")),
        ("a.csv", CLEAN.encode("cp1252")),
        ("a.TSV.GZ", gzip.compress(CLEAN.replace(",", "\t").encode())),
        ("a.tsv", '"id"\t"word"\t"rt"\n"07"\t"None"\t1.5\n"7"\t"Zoë"\tNA\n"8"\t"007"\t1200.25\n'),
    ],
    ids=range(7),
)
def test_files_as_people_save_them(write, name, content):
    expected = pd.DataFrame(
        {"id": ["07", "7", "8"], "word": ["None", "Zoë", "007"], "rt": [1.5, np.nan, 1200.25]}
    )
    pd.testing.assert_frame_equal(gp.read_table(write(name, content)), expected)


@pytest.mark.parametrize("extension", ["tsv", "csv", "csv.gz", "parquet", "xlsx"])
def test_words_and_provenance_survive_a_round_trip(tmp_path, extension):
    table = gp.annotate(pd.DataFrame({"word": AWKWARD}), "length")
    gp.write_table(table, path := tmp_path / f"words.{extension}")
    again = gp.read_table(path)
    pd.testing.assert_frame_equal(again, table)
    assert again.attrs["provenance"] == table.attrs["provenance"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.text("a\"',;\t1|", min_size=1, max_size=4), min_size=1, max_size=5),
    st.sampled_from(["tsv", "csv"]),
)
def test_any_word_survives_delimited_files(tmp_path_factory, words, extension):
    path = tmp_path_factory.mktemp("round") / f"words.{extension}"
    gp.write_table(pd.DataFrame({"word_index": range(len(words)), "word": words, "n": 1}), path)
    assert gp.read_table(path)["word"].tolist() == words


@pytest.mark.parametrize("separator", ["\t", ","])
def test_lone_quotation_marks_swallow_no_rows(write, separator):
    words = ["He", '"', "Run", 'home"', '"']
    text = "".join(
        f"{n}{separator}{word}\n"
        for n, word in zip(["n", *range(5)], ["word", *words], strict=True)
    )
    assert gp.read_table(write("a.csv", text))["word"].tolist() == words


def test_formulas_stay_text_in_a_workbook(tmp_path):
    gp.write_table(pd.DataFrame({"word": ["=1+1", "{=A1}"]}), tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells[1:]] == [("=1+1", "s"), ("{=A1}", "s")]


def test_an_ambiguous_comma_is_not_guessed(write):
    table = gp.read_table(write("a.tsv", "word\trt\na\t1,234\nb\t512\n"))
    with pytest.raises(gp.InputError, match="decimal comma or a thousands comma"):
        numbers(table, "rt")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "word,rt\na,1\nb,2\nc,3,4\n", "row 4"),
        ("a.csv", "word,word\na,b\n", "two columns"),
        ("a.csv", bytes(range(256)), "UTF-8"),
        ("a.xlsx", "word\na\n", "workbook"),
        ("a.parquet", "word\na\n", "Parquet"),
        ("a.csv.gz", "word\na\n", "cannot be read"),
    ],
    ids=range(7),
)
def test_bad_files_name_their_fault(write, name, content, message):
    with pytest.raises(gp.InputError, match=message):
        gp.read_table(write(name, content))


def test_a_later_format_is_refused(write):
    write("a.csv.json", json.dumps({"format_version": 99}))
    with pytest.raises(gp.InputError, match="Upgrade"):
        gp.read_table(write("a.csv", CLEAN))


@pytest.mark.parametrize("lines", [90, 150, 500])
def test_cells_of_many_lines(write, lines):
    cell = "\n".join(["1.5 2.5"] * lines)
    rows = "".join(f'{number},"{cell}",x\n' for number in range(3))
    table = gp.read_table(write("a.csv", "id,values,word\n" + rows))
    assert table.to_dict("list") == {"id": [0, 1, 2], "values": [cell] * 3, "word": ["x"] * 3}
