"""A public data set, declared by its upstream files."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gardenpath.core import files
from gardenpath.core.errors import InputError, log


@dataclass(frozen=True)
class Upstream:
    """One file: its name in a local copy, its path in the repository, and its SHA-256."""

    name: str
    path: str
    sha256: str


@dataclass(frozen=True)
class Dataset:
    """Pinned files, and the code that makes tidy tables of them.

    Attributes
    ----------
    folder : its place inside ``GARDENPATH_DATA``
    url : where the files' paths start, with the commit pinned
    convert : from the files by name to tables by name
    """

    name: str
    summary: str
    citation: str
    licence: str
    folder: str
    url: str
    files: tuple[Upstream, ...]
    convert: Callable[[dict[str, Path]], dict[str, pd.DataFrame]]

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.convert({file.name: self._obtain(file) for file in self.files})

    def _obtain(self, file: Upstream) -> Path:
        if root := os.environ.get("GARDENPATH_DATA"):
            local = Path(root, self.folder, file.name)
            if local.is_file():
                if hashlib.sha256(local.read_bytes()).hexdigest() != file.sha256:
                    raise InputError(
                        f"{local} differs from the published file (its checksum is wrong). "
                        "Restore it, or delete it to have it downloaded."
                    )
                return local
            log.warning("GARDENPATH_DATA has no %s/%s; downloading it.", self.folder, file.name)
        return self._download(file)

    def _download(self, file: Upstream) -> Path:
        import pooch

        url, folder = f"{self.url}/{file.path}", files.cache_folder() / "data" / self.name
        try:
            return Path(pooch.retrieve(url, f"sha256:{file.sha256}", Path(file.name).name, folder))
        except ValueError as error:
            raise InputError(f"{url} has the wrong checksum, so it was not kept.") from error
        except OSError as error:
            raise InputError(
                f"{url} cannot be downloaded ({type(error).__name__}). Check the connection, or "
                f"set GARDENPATH_DATA to a folder that holds {self.folder}/{file.name}."
            ) from error


def on_github(repository: str, commit: str) -> str:
    return f"https://raw.githubusercontent.com/{repository}/{commit}"
