"""A public data set, declared by its upstream files."""

import csv
import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from gardenpath.core import files
from gardenpath.core.errors import InputError, log


class Upstream(NamedTuple):
    """A file's pinned address (empty if only local copies have it), and its SHA-256."""

    url: str
    sha256: str


def declared(dataset: str) -> dict[str, Upstream]:
    """Return a data set's files from ``upstream.tsv``, by their names in a local copy."""
    with Path(__file__).with_name("upstream.tsv").open(encoding="utf-8") as manifest:
        rows = [
            row for row in csv.DictReader(manifest, delimiter="\t") if row["dataset"] == dataset
        ]
    return {row["name"]: Upstream(row["url"], row["sha256"]) for row in rows}


@dataclass(frozen=True)
class Dataset:
    """Pinned files, and the code that tidies them.

    Attributes
    ----------
    folder : its place inside ``GARDENPATH_DATA``
    parts : for each table or image, the function that makes it
    """

    name: str
    summary: str
    citation: str
    licence: str
    folder: str
    parts: dict[str, Callable[[Dataset], Any]]
    files: dict[str, Upstream] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.files.update(declared(self.name))

    def local(self, name: str) -> Path | None:
        """Return the checked file in ``GARDENPATH_DATA``, where it may be gzipped."""
        root = os.environ.get("GARDENPATH_DATA")
        for path in (Path(root, self.folder, name + ending) for ending in ("", ".gz") if root):
            if path.is_file():
                content = (
                    path.read_bytes() if path.name == Path(name).name else files.read_bytes(path)
                )
                if hashlib.sha256(content).hexdigest() != self.files[name].sha256:
                    raise InputError(
                        f"{path} differs from the published file (its checksum is wrong). "
                        "Restore it, or delete it to have it downloaded."
                    )
                return path
        return None

    def file(self, name: str) -> Path:
        """Return a checked file, downloading it if there is no local copy."""
        if path := self.local(name):
            return path
        if os.environ.get("GARDENPATH_DATA"):
            log.warning("GARDENPATH_DATA has no %s/%s; downloading it.", self.folder, name)

        return self.download(self.files[name].url, name, self.files[name].sha256)

    def checked(self, table: pd.DataFrame, sha256: str) -> pd.DataFrame:
        """Check a table whose many upstream files have no checksums of their own."""
        found = hashlib.sha256(table.to_csv(index=False, lineterminator="\n").encode()).hexdigest()
        if found != sha256:
            raise InputError(
                f"The data set {self.name} is not as published (its checksum is {found}). Run "
                "'gardenpath cache --clear data' to have it downloaded again."
            )
        return table

    def download(self, url: str, name: str, sha256: str | None = None) -> Path:
        import pooch

        target = files.cache_folder() / "data" / self.name / name
        try:
            return Path(
                pooch.retrieve(url, sha256 and f"sha256:{sha256}", target.name, target.parent)
            )
        except ValueError as error:
            raise InputError(f"{url} has the wrong checksum, so it was not kept.") from error
        except OSError as error:
            raise InputError(
                f"{url} cannot be downloaded ({type(error).__name__}). Check the connection, or "
                f"set GARDENPATH_DATA to a folder that holds {self.folder}/{name}."
            ) from error
