"""Files that earlier releases wrote must keep opening. Add a folder for each new format."""

from pathlib import Path

import pytest

import gardenpath as gp

FORMAT_1 = Path(__file__).with_name("stored") / "1"


@pytest.mark.parametrize("name", ["words.tsv", "words.parquet"])
def test_word_table(name):
    table = gp.read_table(FORMAT_1 / name)
    assert table["word"].tolist() == ["None", "of", "us", "said", "“007”."]
    assert table.attrs["provenance"]["length"]["unit"] == "characters"


def test_result(tmp_path):
    result = gp.load_result(FORMAT_1 / "result")
    assert result["comparisons"][["response", "n"]].to_numpy().tolist() == [["simulated_rt", 50]]
    gp.write_report(result, tmp_path / "report.html")
    assert "simulated_rt" in (tmp_path / "report.html").read_text("utf-8")


def test_study_file():
    assert gp.run_study(FORMAT_1 / "study.toml").words["letters"].tolist() == [4, 2, 2, 4, 3]
