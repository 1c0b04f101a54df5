"""What a predictor is, and what it is given."""

import re
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args, get_origin

import numpy as np

from gardenpath.core.errors import InputError, check_choice

if TYPE_CHECKING:
    import pandas as pd

    from gardenpath.predictors.batch import Batch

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

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        """Return one value for each of ``batch.words``, in each column."""
        raise NotImplementedError

    def columns(self) -> dict[str, str]:
        """Return each column's unit, where the settings decide which there are."""
        return self.units

    def declare(self, batch: Batch) -> None:
        """Tell the batch what will be needed, so that shared work is done once."""

    def describe(self, batch: Batch) -> dict[str, Any]:
        """Return facts for the provenance that hold for any texts, after computing some."""
        return {}

    def inputs(self, batch: Batch) -> dict[str, Any] | None:
        """Return what the values depend on besides the settings and the words.

        An array has an item for each word. None means that the values are not to be kept.
        """
        return {}

    @property
    def piece(self) -> str | None:
        """``text`` or ``sentence``, if each one's values depend on no other; else None."""
        return "text"

    @property
    def shared_work(self) -> Hashable:
        """Predictors that are equal in this are computed in the same tasks."""
        return self

    @property
    def words_a_task(self) -> int:
        """About a quarter of a minute's work, after which the values are saved."""
        return 8000

    def review(self, batch: Batch, values: pd.DataFrame) -> dict[str, Any]:
        """Return facts about the values of all the texts, which may come from the cache."""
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
