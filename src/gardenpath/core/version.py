"""The package's version and the version of the files it writes."""

import hashlib
from functools import cache
from pathlib import Path

from gardenpath.core.errors import InputError

__version__ = "0.1.0"
FORMAT_VERSION = 1


def check_format(found: object, source: object) -> None:
    """Refuse a stored file that a later release wrote."""
    if not isinstance(found, int) or not 1 <= found <= FORMAT_VERSION:
        raise InputError(
            f"{source} has format version {found!r}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade gardenpath."
        )


@cache
def code_digest() -> str:
    """Tell apart installations with the same version number but other code."""
    root = Path(__file__).parents[1]
    paths = sorted(
        path for path in root.rglob("*") if path.suffix in (".py", ".js", ".html", ".css")
    )
    content = b"".join(path.read_bytes().replace(b"\r", b"") for path in paths)
    return hashlib.sha256(content).hexdigest()[:16]
