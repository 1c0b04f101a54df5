"""Saving and loading a parser's weights."""

from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy
import safetensors.torch
from torch import Tensor

from gardenpath.core import files
from gardenpath.core.errors import InputError
from gardenpath.core.version import FORMAT_VERSION, __version__
from gardenpath.parsers.base import Parser
from gardenpath.parsers.store import SETTINGS, TOKENISER, WEIGHTS, ParserSource, locate_parser
from gardenpath.parsers.tokeniser import Tokeniser
from gardenpath.parsers.training import own_weights
from gardenpath.pretrained.devices import choose_device
from gardenpath.pretrained.source import locate

# Imported on use, so that a dependency parser does not wait for Numba.
_CLASSES = {"cfg": ("spans.constituency", "ConstituencyParser"), "ccg": ("spans.ccg", "CcgParser")}


def parser_class(grammar: str) -> Any:
    module, name = _CLASSES.get(grammar, ("dependency.parser", "DependencyParser"))
    return getattr(import_module(f"gardenpath.parsers.{module}"), name)


def save_parser(parser: Parser, tokeniser: Tokeniser, facts: dict[str, Any], folder: Path) -> None:
    """Write the adapters and heads in half precision, and the encoder's name and revision."""
    source = locate(parser.settings["encoder"])
    encoder = (
        str(Path(source.name).absolute())
        if source.is_folder
        else f"{source.name}@{source.revision}"
    )
    stamp = {"format_version": FORMAT_VERSION, "gardenpath": __version__}
    settings = stamp | facts | parser.settings | {"encoder": encoder}
    weights = {name: weight.half() for name, weight in own_weights(parser.network).items()}
    with files.staged(folder) as scratch:
        (scratch / WEIGHTS).write_bytes(safetensors.torch.save(weights))
        (scratch / TOKENISER).write_bytes(safetensors.numpy.save({"weights": tokeniser.weights}))
        files.write_json(settings | {"expansions": tokeniser.expansions}, scratch / SETTINGS)


def stored_weights(source: ParserSource) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load_file(source.folder / WEIGHTS)
    except (OSError, safetensors.SafetensorError) as error:
        raise source.damaged(error) from error


def load_parser(source: ParserSource, device: str | None = None) -> Any:
    """Load a parser for use. The last three stay in memory."""
    return _load(source, choose_device(device))


@lru_cache(maxsize=3)
def _load(source: ParserSource, device: str) -> Parser:
    parser = _frozen(source, device)
    if partner := parser.settings.get("partner"):
        parser.partner = _frozen(locate_parser(partner, "cfg"), device)
    return parser


def _frozen(source: ParserSource, device: str) -> Any:
    weights = stored_weights(source)
    try:
        parser = parser_class(source.grammar)(source.settings(), device)
        if weights.keys() != own_weights(parser.network).keys():
            raise InputError(f"The weights in {source.name} do not fit its {SETTINGS}.")
        parser.network.load_state_dict(weights, strict=False)
    except (KeyError, TypeError, RuntimeError) as error:
        raise source.damaged(error) from error
    parser.freeze()
    return parser
