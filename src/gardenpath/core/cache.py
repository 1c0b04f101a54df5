"""Computed values on disk, found again by what they were computed from.

Every file is written whole under a new name and never changed, so runs can share a cache.
"""

import hashlib
import io
import json
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet

from gardenpath.core import files
from gardenpath.core.errors import InputError, check_choice, log

KINDS = {
    "predictors": "values of predictors, by text or sentence",
    "journals": "steps of sampling, character reading, alignment and training runs",
    "results": "analyses of studies",
    "data": "public data sets",
}
_PIECES = b"gardenpath"


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def entry(key: dict[str, Any], kind: str, ending: str = "") -> Path:
    return files.cache_folder() / kind / f"{digest(key)}{ending}"


class Shelf:
    """The values that one computation gave for pieces of text. A file's name is its checksum."""

    def __init__(self, key: dict[str, Any]) -> None:
        self._folder = entry(key, "predictors")

    def find(self, pieces: Sequence[str], edges: np.ndarray) -> list[pd.DataFrame]:
        """Return tables of the rows that are known, indexed by ``edges``, with facts in attrs."""
        missing, found = pd.Series(range(len(pieces)), pieces), []
        for path in sorted(self._folder.glob("*.parquet")):
            try:
                stored = json.loads(pyarrow.parquet.read_schema(path).metadata[_PIECES])
                starts = pd.Series(stored["starts"]).reindex(missing.index).to_numpy()
                if not (is_here := ~np.isnan(starts)).any() or not _is_sealed(stored.get("seal")):
                    continue
                if hashlib.sha256(content := path.read_bytes()).hexdigest() != path.stem:
                    raise ValueError("wrong checksum")
            except OSError, ValueError, KeyError, TypeError, pyarrow.ArrowException:
                log.warning("A damaged entry of the cache is computed again.")
                with suppress(OSError):
                    path.unlink()
                continue
            numbers, missing = missing[is_here].to_numpy(), missing[~is_here]
            sizes = edges[numbers + 1] - edges[numbers]
            steps = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
            rows = np.repeat(starts[is_here].astype(np.int64), sizes) + steps
            table = pd.read_parquet(io.BytesIO(content)).iloc[rows]
            found.append(table.set_axis(np.repeat(edges[numbers], sizes) + steps))
            found[-1].attrs = stored["facts"]
            if missing.empty:
                break
        return found

    def add(
        self, pieces: Sequence[str], sizes: np.ndarray, values: pd.DataFrame, seal: str = ""
    ) -> None:
        """With a ``seal`` from `together`, the values are found only once that block has ended."""
        starts = dict(zip(pieces, (np.cumsum(sizes) - sizes).tolist(), strict=True))
        plain, buffer = values.reset_index(drop=True), io.BytesIO()
        plain.attrs = {}
        table = pyarrow.Table.from_pandas(plain)
        stored = json.dumps({"starts": starts, "facts": values.attrs, "seal": seal})
        pyarrow.parquet.write_table(
            table.replace_schema_metadata(table.schema.metadata | {_PIECES: stored}), buffer
        )
        try:
            with files.staged(self._folder) as scratch:
                name = hashlib.sha256(buffer.getbuffer()).hexdigest()
                (scratch / f"{name}.parquet").write_bytes(buffer.getbuffer())
        except InputError as error:
            # The values are already computed; a full or read-only cache must not lose them.
            log.warning("%s The values were not cached.", error)


@contextmanager
def together() -> Iterator[str]:
    """Make several entries appear together or not at all."""
    yield (seal := uuid.uuid4().hex)
    with suppress(OSError):
        _seal_file(seal).touch()


def _seal_file(seal: str) -> Path:
    return files.cache_folder() / "predictors" / f"{seal}.seal"


def _is_sealed(seal: str | None) -> bool:
    return not seal or _seal_file(seal).exists()


def show_cache() -> pd.DataFrame:
    """Return the folder, the number of files and the megabytes of each kind of entry."""
    rows = []
    for kind, content in KINDS.items():
        folder = files.cache_folder() / kind
        sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
        rows.append((kind, len(sizes), sum(sizes) / 1e6, content, str(folder)))
    return pd.DataFrame(rows, columns=["kind", "files", "megabytes", "content", "folder"])


def clear_cache(kinds: Sequence[str] = ()) -> None:
    """Delete some kinds of entry; by default all that were computed, but no downloads."""
    for kind in kinds:
        check_choice("The kind of entry", kind, KINDS)
    for kind in kinds or KINDS.keys() - {"data"}:
        shutil.rmtree(files.cache_folder() / kind, ignore_errors=True)
