"""The package's version and the version of the files it writes."""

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
