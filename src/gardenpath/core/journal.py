"""Results of a long job, written down as they come, so that it can resume."""

import json
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gardenpath.core import cache
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import log


def resumable(
    key: dict[str, Any] | None,
    items: Sequence[int],
    compute: Callable[[list[int]], Iterable[tuple[int, Any]]],
    task: str,
    progress: Progress | None,
) -> dict[int, Any]:
    """Compute the items that an earlier run with this ``key`` did not finish.

    Results must be JSON. ``compute`` may leave items out. Without a key, nothing is kept.
    """
    path = cache.entry(key, "journals", ".jsonl") if key else None
    results = _read(path) if path else {}
    todo = [item for item in items if item not in results]
    if results and todo:
        log.info("%s: %d of %d were done before.", task, len(items) - len(todo), len(items))
    if progress:
        progress(task, 0, len(todo))
    for done, (item, result) in enumerate(compute(todo) if todo else (), 1):
        results[item] = result
        if path:
            _append(path, json.dumps([item, result]).encode())
        if progress:
            progress(task, done, len(todo))
    if progress:
        progress(task, len(todo), len(todo))
    return results


def _append(path: Path, entry: bytes) -> None:
    # A full or read-only cache must not stop the job. A line starts with its own line
    # break, which ends one that an interruption cut short.
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(b"\n%08x%b" % (zlib.crc32(entry), entry))


def _read(path: Path) -> dict[int, Any]:
    try:
        lines = path.read_bytes().split(b"\n")
    except OSError:
        return {}
    return dict(
        json.loads(line[8:]) for line in lines if line[:8] == b"%08x" % zlib.crc32(line[8:])
    )
