"""What a predictor is, and what it is given."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args, get_origin

import numpy as np

from gardenpath.core.errors import InputError, check_choice

if TYPE_CHECKING:
    from gardenpath.predictors.batch import Batch

_MOST_SHOWN = 50
_LONGEST_SHOWN = 80

INFORMATION = "nats"
"""Columns in this unit are converted to the unit that the user asks for."""


@dataclass(frozen=True)
class Predictor:
    """A measure of each word. Dataclass fields are its settings.

    Attributes
    ----------
    units : each column that it returns, with its unit
    citations : keys of `gardenpath.report.references`
    version : raise it when values change, so that cached ones are not reused
    cached : whether its values are worth keeping on disk
    needs_spelling : whether a row with an empty word can have no value
    rename : a name for its column (``as=`` on the command line)
    """

    name: ClassVar[str]
    units: ClassVar[dict[str, str]]
    citations: ClassVar[tuple[str, ...]] = ()
    version: ClassVar[int] = 1
    cached: ClassVar[bool] = False
    needs_spelling: ClassVar[bool] = True

    _: KW_ONLY
    rename: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        for setting in fields(self):
            if isinstance(value := getattr(self, setting.name), list | tuple | range):
                object.__setattr__(self, setting.name, ",".join(map(str, value)))
            if get_origin(setting.type) is Literal:
                option = f"{self.name}:{setting.name}"
                check_choice(option, getattr(self, setting.name), get_args(setting.type))

    def __call__(self, batch: "Batch") -> dict[str, np.ndarray]:
        """Return one value for each of ``batch.words``, in each column."""
        raise NotImplementedError

    def columns(self) -> dict[str, str]:
        """Return each column's unit, where the settings decide which there are."""
        return self.units

    def declare(self, batch: "Batch") -> None:
        """Tell the batch what will be needed, so that shared work is done once."""

    def describe(self, batch: "Batch") -> dict[str, Any]:
        """Return facts for the provenance, after the values were computed."""
        return {}

    def inputs(self, batch: "Batch") -> dict[str, Any]:
        """Return whatever the values depend on besides the settings and the texts."""
        return {}

    def with_defaults(self, **defaults: Any) -> Self:
        """Fill settings such as ``model`` and ``language`` that were left as None."""
        unset = {name for name, value in self.settings().items() if value is None}
        return replace(self, **{name: defaults[name] for name in unset & set(defaults)})

    def settings(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "rename"}

    def recorded_settings(self) -> dict[str, Any]:
        return {k: str(v) if isinstance(v, Path) else v for k, v in self.settings().items()}

    def column_name(self, column: str) -> str:
        if self.rename is None:
            return column
        if column.startswith(self.name):
            return self.rename + column.removeprefix(self.name)
        return f"{self.rename}_{column}"


def shown_sentences(show: str, name: str, lengths: Sequence[int]) -> list[int]:
    """Read a ``show`` option. Return, from 0, those sentences that exist and can be drawn."""
    numbers = [] if show.lower() == "none" else number_list(show, f"{name}:show", 1, 10**6)
    if len(numbers) > _MOST_SHOWN:
        raise InputError(f"{name}: show at most {_MOST_SHOWN} sentences.")
    return [n - 1 for n in numbers if n <= len(lengths) and lengths[n - 1] <= _LONGEST_SHOWN]


def number_list(given: object, option: str, lowest: int, highest: int) -> list[int]:
    """Read whole numbers such as ``3``, ``"1-5"`` or ``"0,6,12"``."""
    parts = re.split(r"[,;+ ]+", str(given))
    numbers: set[int] = set()
    for part in parts:
        found = re.fullmatch(r"(\d{1,9})(?:(?:-|–|\.\.)(\d{1,9}))?", part)
        if not found or not lowest <= int(found[1]) <= int(found[2] or found[1]) <= highest:
            raise InputError(
                f"{option} cannot be {given!r}. Give numbers from {lowest} to {highest}, as in "
                f"{lowest}-{highest} or {lowest},{highest}."
            )
        numbers.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return sorted(numbers)
