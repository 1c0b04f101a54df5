"""The public data sets, by name."""

from pathlib import Path

import pandas as pd

from gardenpath.core import files, tables
from gardenpath.core.errors import check_choice
from gardenpath.core.files import PathLike
from gardenpath.datasets import reading

DATASETS = {
    dataset.name: dataset
    for dataset in (reading.DEVARDA, reading.NATURAL_STORIES, reading.SAP_BENCHMARK)
}


def list_data() -> pd.DataFrame:
    """Return each data set's name, content, licence and citation."""
    rows = [(one.name, one.summary, one.licence, one.citation) for one in DATASETS.values()]
    return pd.DataFrame(rows, columns=["name", "content", "licence", "cite"])


def load_data(name: str, table: str | None = None) -> pd.DataFrame:
    """Return one tidy table of a data set (its first by default), downloading it if need be."""
    found = _tables(name)
    check_choice(f"The table of {name}", table := table or next(iter(found)), found)
    found[table].attrs["source"] = name
    return found[table]


def fetch_data(name: str, output: PathLike | None = None) -> list[Path]:
    """Write a data set's tidy tables as TSV files, by default in the cache."""
    found = _tables(name)
    folder = Path(output) if output else files.cache_folder() / "data" / name / "tidy"
    with files.staged(folder) as scratch:
        for table, rows in found.items():
            tables.write_table(rows, scratch / f"{table}.tsv")
    return [folder / f"{table}.tsv" for table in found]


def _tables(name: str) -> dict[str, pd.DataFrame]:
    check_choice("The data set", name, DATASETS)
    return DATASETS[name].tables()
