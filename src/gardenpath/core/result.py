"""What an analysis returns, and its folder on disk."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from gardenpath.core import files, tables
from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike
from gardenpath.core.version import FORMAT_VERSION, __version__, check_format
from gardenpath.core.volume import Volume

_MANIFEST = "result.json"


@dataclass(frozen=True, eq=False)
class Result:
    """The outcome of one analysis.

    Attributes
    ----------
    kind : which analysis, such as ``"compare"``
    tables : tidy estimates, also reached as ``result["comparisons"]``
    details : the data that the report draws
    settings : everything needed to repeat the analysis
    provenance : how each predictor column was computed
    images : brain maps
    """

    kind: str
    tables: dict[str, pd.DataFrame]
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    images: dict[str, Volume] = field(default_factory=dict)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    def __repr__(self) -> str:
        return f"Result({self.kind!r}, tables={list(self.tables)})"

    def _repr_html_(self) -> str:
        """What a notebook shows: the first table, and the others folded away."""
        return "".join(
            f"<details{' open' * (not number)}><summary>{html.escape(name)} ({len(table):,} rows)"
            f"</summary>{table.to_html(max_rows=20, index=False)}</details>"
            for number, (name, table) in enumerate(self.tables.items())
        )

    def save(self, folder: PathLike) -> None:
        """Write tables as TSV, details as Parquet, images as NIfTI, and ``result.json``."""
        with files.staged(folder) as scratch:
            (scratch / "details").mkdir()
            for name, table in self.tables.items():
                tables.write_delimited(table, scratch / f"{name}.tsv")
            for name, table in self.details.items():
                table.to_parquet(scratch / "details" / f"{name}.parquet")
            for name, image in self.images.items():
                image.write(scratch / f"{name}.nii.gz")
            manifest = {
                "format_version": FORMAT_VERSION,
                "gardenpath": __version__,
                "kind": self.kind,
                "tables": {name: tables.text_columns(rows) for name, rows in self.tables.items()},
                "details": list(self.details),
                "images": list(self.images),
                "settings": self.settings,
                "provenance": self.provenance,
            }
            files.write_json(manifest, scratch / _MANIFEST)


def load_result(folder: PathLike) -> Result:
    """Read a folder that `Result.save` wrote."""
    folder = Path(folder)
    manifest = files.read_json(folder / _MANIFEST)
    check_format(manifest.get("format_version"), folder / _MANIFEST)
    try:
        return Result(
            manifest["kind"],
            {
                name: pd.read_csv(
                    folder / f"{name}.tsv",
                    sep="\t",
                    dtype=dict.fromkeys(text, "str"),
                    keep_default_na=False,
                    na_values=[""],
                )
                for name, text in manifest["tables"].items()
            },
            {
                name: pd.read_parquet(folder / "details" / f"{name}.parquet")
                for name in manifest["details"]
            },
            manifest["settings"],
            manifest["provenance"],
            {name: Volume.read(folder / f"{name}.nii.gz") for name in manifest["images"]},
        )
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{folder} is not a complete result: {error}") from error
