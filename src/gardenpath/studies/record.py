"""What a run depended on, so that it can be repeated, and need not be."""

import platform
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

from gardenpath.core import cache, files
from gardenpath.core.errors import InputError, listing, log
from gardenpath.core.files import RECORD, PathLike
from gardenpath.core.result import Result, load_result
from gardenpath.core.version import FORMAT_VERSION, __version__, check_format, code_digest

_PACKAGES = (
    "numpy",
    "scipy",
    "pandas",
    "numba",
    "torch",
    "transformers",
    "tokenizers",
    "wordfreq",
    "nilearn",
)

Record = dict[str, Any]


def versions() -> dict[str, str]:
    own = {"gardenpath": f"{__version__}+{code_digest()}", "python": platform.python_version()}
    return own | {name: metadata.version(name) for name in _PACKAGES}


def read_record(path: PathLike) -> Record:
    record = files.read_json(path)
    check_format(record.get("format_version"), path)
    if not all(
        isinstance(record.get(key), dict) for key in ("versions", "inputs", "models", "parsers")
    ):
        raise InputError(f"{path} is not the record of a study.")
    return record


def check_against(now: Record, then: Record, path: PathLike) -> None:
    """Other inputs or models are an error. Other versions may only change the last digits."""

    def changed(key: str) -> list[str]:
        return sorted(
            n for n in now[key].keys() | then[key].keys() if now[key].get(n) != then[key].get(n)
        )

    if differing := changed("inputs") + changed("models") + changed("parsers"):
        raise InputError(f"These are not as {path} records them: {listing(differing)}.")
    if others := [f"{name} {then['versions'].get(name)}" for name in changed("versions")]:
        log.warning("The recorded run had other versions: %s.", listing(others))


def seal(folder: Path, record: Record) -> None:
    """Write the record, with the checksum of every file beside it."""
    written = sorted(path for path in folder.rglob("*") if path.is_file())
    outputs = {path.relative_to(folder).as_posix(): files.checksum(path) for path in written}
    files.write_json(
        {"format_version": FORMAT_VERSION} | record | {"outputs": outputs}, folder / RECORD
    )


def sealed(folder: Path, record: Record) -> Record | None:
    """Return a folder's record, if it has all of this one and its files are as they were."""
    try:
        found = files.read_json(folder / RECORD)
        is_same = all(found[key] == value for key, value in record.items())
        is_whole = is_same and all(
            files.checksum(folder / n) == own for n, own in found["outputs"].items()
        )
    except InputError, KeyError, AttributeError:
        return None
    return found if is_whole else None


def kept_result(key: dict[str, Any] | None, compute: Callable[[], Result]) -> Result:
    """Compute a result, unless the cache has it whole."""
    if key is None:
        return compute()
    if sealed(folder := cache.entry(key | versions(), "results"), {}):
        return load_result(folder)
    result = compute()
    try:
        with files.staged(folder) as scratch:
            result.save(scratch)
            seal(scratch, {})
    except InputError as error:
        log.warning("%s The result was not cached.", error)
    return result
