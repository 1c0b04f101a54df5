"""Trained parsers on disk. Nothing here needs torch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import safetensors.numpy

from gardenpath.core import files
from gardenpath.core.errors import InputError, check_choice, listing
from gardenpath.core.files import PathLike
from gardenpath.core.script import base_language
from gardenpath.core.version import check_format
from gardenpath.parsers.grammars import GRAMMARS
from gardenpath.parsers.tokeniser import Tokeniser
from gardenpath.pretrained.source import folder_digest

SETTINGS = "parser.json"
WEIGHTS = "weights.safetensors"
TOKENISER = "tokeniser.safetensors"
LONGEST_SENTENCE = 250
_SHIPPED = Path(__file__).parent / "trained"
_BETTER = {"en-cfg": "en-cfg-pair"}


@dataclass(frozen=True)
class ParserSource:
    """A parser's folder, with a digest of its files."""

    name: str
    folder: Path
    revision: str

    def settings(self) -> dict[str, Any]:
        return dict(self._settings)

    @cached_property
    def _settings(self) -> dict[str, Any]:
        settings = files.read_json(self.folder / SETTINGS)
        check_format(settings.get("format_version"), self.folder / SETTINGS)
        return settings

    @cached_property
    def grammar(self) -> str:
        grammar = self.settings().get("grammar")
        check_choice(f"The grammar of {self.name}", grammar, GRAMMARS)
        return str(grammar)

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
    return locate_parser(parser, None, language).tokeniser().cut


def locate_parser(
    parser: PathLike | None = None, grammar: str | None = None, language: str = "en"
) -> ParserSource:
    """Find the folder that `train` wrote or, without one, a shipped parser.

    With ``grammar``, a folder must hold a parser whose trees are of that kind.
    """
    if grammar is not None or parser is None:
        check_choice("The grammar", grammar := grammar or "ud", GRAMMARS)
    usual = f"{base_language(language)}-{grammar}"
    name = _BETTER.get(usual, usual) if parser is None else str(parser)
    shipped = {path.parent.name: path.parent for path in sorted(_SHIPPED.glob(f"*/{SETTINGS}"))}
    folder = shipped.get(name, Path(name).expanduser())
    if parser is None and name not in shipped:
        raise InputError(
            f"No {grammar} parser is shipped for {language!r}; there are {listing(shipped)}. "
            "Make one with 'gardenpath train', and name its folder as the parser."
        )
    if not (folder / SETTINGS).is_file():
        raise InputError(f"{name} holds no {SETTINGS}. Name a folder that 'train' has finished.")
    source = ParserSource(name, folder, folder_digest(folder))
    if partner := source.settings().get("partner"):
        check_choice(f"The partner of {name}", partner, shipped)
        source = ParserSource(name, folder, f"{source.revision}+{folder_digest(shipped[partner])}")
    if grammar and GRAMMARS[source.grammar] is not GRAMMARS[grammar]:
        raise InputError(f"{name} is a {source.grammar} parser, and this needs one for {grammar}.")
    return source
