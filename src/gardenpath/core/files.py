"""Reading files, and writing them whole or not at all."""

import gzip
import hashlib
import json
import os
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import filelock
import platformdirs

from gardenpath.core.errors import InputError, log

PathLike = str | os.PathLike[str]

MAX_BYTES = 2**30
RECORD = "record.json"
_PIECE = 2**22
_SCRATCH = ".gardenpath-"
# A short list: among many rare encodings, a file with one accent is guessed wrongly.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "gb18030", "cp1251"]


def extension(path: PathLike) -> str:
    """Return the lower-case extension, looking past ``.gz``."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def stem(path: PathLike) -> str:
    path = Path(path)
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def read_bytes(path: PathLike) -> bytes:
    """Read a file, gzipped or not, of at most ``MAX_BYTES``."""
    path = Path(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            pieces = iter(lambda: file.read(_PIECE), b"")
            data = b"".join(islice(pieces, MAX_BYTES // _PIECE + 1))
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {reason}.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} holds more than 1 GiB. Split it into smaller files.")
    return data


def read_text(path: PathLike) -> str:
    """Read a text file, with ``\\n`` line ends and no byte-order mark."""
    match = charset_normalizer.from_bytes(read_bytes(path), cp_isolation=_ENCODINGS).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    if not match.encoding.startswith(("utf", "ascii")):
        log.warning("%s is not UTF-8; it was read as %s.", path, match.encoding)
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: PathLike) -> dict[str, Any]:
    try:
        content = json.loads(read_bytes(path))
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} does not hold a JSON object.")
    return content


def write_json(content: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False), encoding="utf-8")


def checksum(path: PathLike) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def _nearest_existing(folder: Path) -> Path:
    return next(place for place in (folder, *folder.parents) if place.exists())


def check_writable(folder: PathLike, name: str) -> None:
    """Refuse a place for output before any work is spent on it."""
    nearest = _nearest_existing(Path(folder).absolute())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK) or Path(folder, name).is_dir():
        raise InputError(f"Cannot write {Path(folder, name)}. Choose another place.")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse files that cannot be written, or that would replace an input or each other."""
    taken = {path.resolve() for path in inputs if path}
    for target in filter(None, outputs):
        if target.resolve() in taken:
            raise InputError(f"{target} is also an input or another output. Choose another name.")
        check_writable(target.parent, target.name)
        taken.add(target.resolve())


@contextmanager
def staged(folder: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files move into ``folder`` only if nothing fails.

    None of them may replace one of the ``inputs``.
    """
    folder = Path(folder).absolute()
    try:
        with _scratch(_nearest_existing(folder)) as scratch:
            yield scratch
            # A manifest or sidecar follows the files that it describes.
            written = [path for path in scratch.rglob("*") if path.is_file()]
            written.sort(
                key=lambda path: (path.suffix == ".json", -len(path.parts), path.name == RECORD)
            )
            targets = [folder / path.relative_to(scratch) for path in written]
            protected = {Path(path).resolve() for path in inputs if path}
            if clash := next((path for path in targets if path.resolve() in protected), None):
                raise InputError(f"The output would replace the input {clash}. Choose another -o.")
            for path, target in zip(written, targets, strict=True):
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror or error}.") from error


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """A scratch folder is locked while in use, so one that a killed run left can be cleared."""
    for left in parent.glob(f"{_SCRATCH}*.lock"):
        with suppress(OSError, NotImplementedError), filelock.FileLock(left, timeout=0):
            _remove(left)
    lock = parent / f"{_SCRATCH}{uuid.uuid4().hex}.lock"
    with ExitStack() as held:
        held.callback(_remove, lock)
        # Some network file systems have no locks; nothing is then cleared.
        with suppress(NotImplementedError):
            held.enter_context(filelock.FileLock(lock))
        lock.with_suffix("").mkdir()
        yield lock.with_suffix("")


def _remove(lock: Path) -> None:
    shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    with suppress(OSError):
        lock.unlink()


def cache_folder() -> Path:
    return Path(os.environ.get("GARDENPATH_CACHE") or platformdirs.user_cache_path("gardenpath"))
