"""Trained parsers on disk. Nothing here needs torch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import safetensors.numpy

from gardenpath.core import files
from gardenpath.core.errors import InputError, check_choice, listing
from gardenpath.core.files import PathLike
from gardenpath.core.script import base_language
from gardenpath.core.version import check_format
from gardenpath.lm.source import folder_digest
from gardenpath.parsers.tokeniser import Tokeniser

SETTINGS = "parser.json"
WEIGHTS = "weights.safetensors"
TOKENISER = "tokeniser.safetensors"
LONGEST_SENTENCE = 250
GRAMMARS = ("ud", "sud")
_SHIPPED = Path(__file__).parent / "trained"


@dataclass(frozen=True)
class ParserSource:
    """A parser's folder, with a digest of its files."""

    name: str
    folder: Path
    revision: str

    def settings(self) -> dict[str, Any]:
        settings = files.read_json(self.folder / SETTINGS)
        check_format(settings.get("format_version"), self.folder / SETTINGS)
        return settings

    def tokeniser(self) -> Tokeniser:
        return _tokeniser(self)

    def damaged(self, error: Exception) -> InputError:
        return InputError(f"{self.name} is not a whole trained parser: {error}")


@lru_cache(maxsize=4)
def _tokeniser(source: ParserSource) -> Tokeniser:
    settings = source.settings()
    try:
        weights = safetensors.numpy.load_file(source.folder / TOKENISER)["weights"]
        return Tokeniser(settings["language"], weights, settings["expansions"])
    except (OSError, KeyError, safetensors.SafetensorError) as error:
        raise source.damaged(error) from error


def segmenter(language: str, parser: PathLike | None = None) -> Callable[[str], list[str]] | None:
    """Return the word segmenter of a trained parser, or the shipped one if the language has one."""
    if parser is None and base_language(language) != "zh":
        return None
    return locate_parser(parser, "ud", language).tokeniser().cut


def locate_parser(
    parser: PathLike | None = None, grammar: str = "ud", language: str = "en"
) -> ParserSource:
    """Find the folder that `train` wrote or, without one, a shipped parser."""
    check_choice("The grammar", grammar, GRAMMARS)
    name = f"{base_language(language)}-{grammar}" if parser is None else str(parser)
    shipped = {path.parent.name: path.parent for path in sorted(_SHIPPED.glob(f"*/{SETTINGS}"))}
    folder = shipped.get(name, Path(name).expanduser())
    if parser is None and name not in shipped:
        raise InputError(
            f"No {grammar} parser is shipped for {language!r}; there are {listing(shipped)}. "
            "Make one with 'gardenpath train', and name its folder as the parser."
        )
    if not (folder / SETTINGS).is_file():
        raise InputError(f"{name} holds no {SETTINGS}. Name a folder that 'train' has finished.")
    return ParserSource(name, folder, folder_digest(folder))
