"""The public data sets, by name."""

from pathlib import Path
from typing import Any

import pandas as pd

from gardenpath.core import files, tables
from gardenpath.core.errors import check_choice
from gardenpath.core.files import PathLike
from gardenpath.core.volume import Volume
from gardenpath.datasets import brain, corpora, eyes, reading

DATASETS = {
    dataset.name: dataset
    for dataset in (
        *(reading.DEVARDA, reading.NATURAL_STORIES, reading.FOCAL_AREAS, reading.SAP_BENCHMARK),
        *(eyes.CARR, corpora.GUM, corpora.MAP_TASK),
        *(brain.ALICE, brain.PIEMAN, brain.GLASSER),
    )
}


def list_data() -> pd.DataFrame:
    """Return each data set's name, content, parts, licence and citation."""
    rows = [
        (d.name, d.summary, ", ".join(d.parts), d.licence, d.citation) for d in DATASETS.values()
    ]
    return pd.DataFrame(rows, columns=["name", "content", "parts", "licence", "cite"])


def load_data(name: str, part: str | None = None) -> Any:
    """Return a data set's tidy table or atlas (its first by default), downloading it if need be."""
    check_choice("The data set", name, DATASETS)
    dataset = DATASETS[name]
    check_choice(f"The part of {name}", part := part or next(iter(dataset.parts)), dataset.parts)
    if isinstance(found := dataset.parts[part](dataset), pd.DataFrame):
        found.attrs["source"] = f"{name}/{part}"
    return found


def fetch_data(name: str, output: PathLike | None = None) -> list[Path]:
    """Write a data set's tables as TSV and its atlas as NIfTI, by default in the cache."""
    check_choice("The data set", name, DATASETS)
    folder, written = Path(output) if output else files.cache_folder() / "data" / name / "tidy", []
    with files.staged(folder) as scratch:
        for part in DATASETS[name].parts:
            if isinstance(found := load_data(name, part), Volume):
                found.write(scratch / (file := f"{part}.nii.gz"))
            else:
                tables.write_table(found, scratch / (file := f"{part}.tsv"))
            written.append(folder / file)
    return written
