"""Computed columns on disk, found again by what they were computed from."""

import hashlib
import json
from pathlib import Path
from typing import Any

import pandas as pd

from gardenpath.core import files
from gardenpath.core.errors import InputError, log


def entry(key: dict[str, Any], folder: str = "predictors", ending: str = ".parquet") -> Path:
    digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
    return files.cache_folder() / folder / f"{digest}{ending}"


def load(key: dict[str, Any]) -> pd.DataFrame | None:
    """Return the stored columns, or None if they are absent or damaged."""
    try:
        return pd.read_parquet(entry(key), page_checksum_verification=True)
    except (OSError, ValueError):
        return None


def store(key: dict[str, Any], columns: pd.DataFrame) -> None:
    path = entry(key)
    try:
        with files.staged(path.parent) as scratch:
            columns.to_parquet(scratch / path.name, write_page_checksum=True)
    except InputError as error:
        # The values are already computed; a full or read-only cache must not lose them.
        log.warning("%s The values were not cached.", error)
