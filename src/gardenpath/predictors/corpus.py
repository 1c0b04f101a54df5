"""Annotating more text than fits in memory, into a folder of Parquet files."""

import gzip
import hashlib
import io
import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from gardenpath.core import cache, defaults, files
from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike
from gardenpath.core.version import FORMAT_VERSION
from gardenpath.core.workers import mapped
from gardenpath.parsers.store import segmenter
from gardenpath.predictors.annotation import Chosen, annotate, fingerprints
from gardenpath.stimuli.text import from_text, one_row_a_word

MANIFEST = "_corpus.json"
_CHARACTERS_A_PART = 200_000
_LONGEST_LINE = 10_000_000

_Text = tuple[str, str]


def annotate_corpus(
    paths: PathLike | Sequence[PathLike],
    predictors: Chosen,
    output: PathLike,
    *,
    model: str = defaults.MODEL,
    language: str = "en",
    unit: str = "bits",
    device: str | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    progress: defaults.Progress | None = None,
) -> int:
    """Annotate UTF-8 files, gzipped or not, with one text a line. Return the number of words.

    ``output`` gets ``part-….parquet`` files and, last, ``_corpus.json``. The same call resumes.
    """
    sources = [Path(paths)] if isinstance(paths, str | os.PathLike) else [*map(Path, paths)]
    if len({files.stem(path) for path in sources}) < len(sources):
        raise InputError("Two files have the same name, so their texts' ids would clash.")
    files.check_writable(folder := Path(output), MANIFEST)
    options: dict[str, Any] = {"model": str(model), "language": language, "seed": seed}
    identity = cache.digest([fingerprints(predictors, **options), unit])
    counts: dict[str, int] = {}
    names: list[str] = []

    def tasks() -> Iterator[tuple]:
        for number, (texts, share) in enumerate(_parts(sources)):
            if not number:
                (folder / MANIFEST).unlink(missing_ok=True)
            key = hashlib.sha256(repr((identity, texts)).encode()).hexdigest()[:12]
            names.append(name := f"part-{number:06}-{key}.parquet")
            if (known := _rows(folder / name)) is None:
                yield name, texts, predictors, options | {"unit": unit, "device": device}
            else:
                counts[name] = known
            if progress:
                progress("Annotating", round(1000 * share), 1000)

    for name, count, content in mapped(_annotated, tasks(), scheduler):
        with files.staged(folder) as scratch:
            (scratch / name).write_bytes(content)
        counts[name] = count
    for stale in {path.name for path in folder.glob("part-??????-????????????.parquet")} - set(
        names
    ):
        (folder / stale).unlink()
    with files.staged(folder) as scratch:
        manifest = {"format_version": FORMAT_VERSION, "words": sum(counts.values()), "parts": names}
        files.write_json(manifest, scratch / MANIFEST)
    return sum(counts.values())


def _annotated(
    name: str, texts: list[_Text], predictors: Chosen, options: dict[str, Any]
) -> tuple[str, int, bytes]:
    segment = segmenter(options["language"])
    stimuli = one_row_a_word(
        [from_text(key, text, f"The text {key}", segment) for key, text in texts]
    )
    table, buffer = annotate(stimuli, predictors, **options, cache=False), io.BytesIO()
    # Whether sentences were needed can differ between parts, and their columns must not.
    if "sentence_index" not in table:
        table.insert(3, "sentence_index", None)
    table = table.astype({"sentence_index": "Int64"})
    table.attrs["format_version"] = FORMAT_VERSION
    table.to_parquet(buffer)
    return name, len(table), buffer.getvalue()


def _rows(path: Path) -> int | None:
    try:
        return pyarrow.parquet.read_metadata(path).num_rows
    except OSError, pyarrow.ArrowException:
        return None


def _parts(paths: list[Path]) -> Iterator[tuple[list[_Text], float]]:
    """Yield each part's texts, named FILE/LINE, and the share of the input that is then read."""
    texts: list[_Text] = []
    size = before = 0
    try:
        total = sum((path := one).stat().st_size for one in paths)
        for path in paths:
            with path.open("rb") as raw:
                stream: Any = gzip.GzipFile(fileobj=raw) if path.suffix.lower() == ".gz" else raw
                reader = io.TextIOWrapper(stream, "utf-8-sig")
                for number, line in enumerate(iter(lambda: reader.readline(_LONGEST_LINE), ""), 1):  # noqa: B023
                    if len(line) == _LONGEST_LINE:
                        raise InputError(
                            f"{path}, line {number} is too long. Put one text on each line."
                        )
                    if line.strip():
                        texts.append((f"{files.stem(path)}/{number}", line.rstrip()))
                    if (size := size + len(line)) >= _CHARACTERS_A_PART and texts:
                        yield texts, (before + raw.tell()) / total
                        texts, size = [], 0
                before += raw.tell()
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        raise InputError(f"{path} cannot be read as UTF-8 text: {error}.") from error
    if texts:
        yield texts, 1.0
